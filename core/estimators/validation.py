"""Input validation with scikit-learn's rules, and a fast path for finite NumPy arrays that skips its checks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from marginlab.core.arrays import FloatArray
from marginlab.core.errors import Refusal
from marginlab.core.validation import has_small_norm
from marginlab.core.weighting import MIN_WEIGHT

_MAX_UNCHECKED_CLASS_FRACTION = 0.5  # With more classes per row, scikit-learn warns that y may be a regression target.


def is_plain_array(array: Any, dimension_count: int, dtype_kinds: str) -> bool:
    """Return whether `array` is a nonempty, finite ndarray with `dimension_count` axes and a kind in `dtype_kinds`."""
    return (
        type(array) is np.ndarray
        and array.ndim == dimension_count
        and array.size > 0
        and array.dtype.kind in dtype_kinds
        and (array.dtype.kind != "f" or has_small_norm(array))
    )


def validate_features(estimator: Any, X: Any, *, is_training: bool) -> Any:
    """Return `X` as a float64 array or CSR matrix. If `is_training`, record its features on `estimator`."""
    if is_plain_array(X, 2, "fiub") and "feature_names_in_" not in vars(estimator):
        if is_training:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == estimator.n_features_in_:
            return np.ascontiguousarray(X, np.float64)
    return validate_data(estimator, X, reset=is_training, dtype=np.float64, order="C", accept_sparse="csr")


def validate_target_vector(estimator: Any, y: Any, row_count: int) -> NDArray[Any]:
    """Return the targets `y` of `estimator` as a vector of `row_count` entries, none of which is NaN or infinite."""
    if y is None:
        raise Refusal(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    if not is_plain_array(y, 1, "fiubU"):
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y", estimator=estimator)
    if len(y) != row_count:
        raise Refusal(f"X and y have inconsistent numbers of samples: X has {row_count:,}, and y has {len(y):,}.")
    return np.asarray(y)


def encode_classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes of the vector `y`, and each row's class index. Raise ValueError for continuous `y`."""
    is_discrete = y.dtype.kind in "iubU" or (y.dtype.kind == "f" and not (y % 1).any())
    if not is_discrete:
        check_classification_targets(y)
    sorted_labels = np.sort(y)  # `np.unique` is several times slower on a short vector.
    classes = np.concatenate([sorted_labels[:1], sorted_labels[1:][sorted_labels[1:] != sorted_labels[:-1]]])
    if is_discrete and len(classes) > _MAX_UNCHECKED_CLASS_FRACTION * len(y):
        check_classification_targets(y)
    if len(classes) < 2:
        raise Refusal(f"y must have at least 2 classes, but it has 1 class: {classes[0]}.")
    return classes, classes.searchsorted(y)


def validate_row_weights(sample_weight: Any, row_count: int) -> FloatArray | None:
    """Return `sample_weight` as `row_count` floats, or None if it is None. As in LIBSVM, a negative weight is 0."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (row_count,):
        raise Refusal(f"sample_weight has the shape {weights.shape}, but X has {row_count:,} rows.")
    if len(invalid_rows := np.flatnonzero(~np.isfinite(weights))):
        raise Refusal(f"sample_weight[{invalid_rows[0]}] is {weights[invalid_rows[0]]}, but it must be finite.")
    if weights.max() < MIN_WEIGHT:
        raise Refusal(
            f"Every sample_weight is zero, negative or below {MIN_WEIGHT:g}: the maximum is {weights.max():g}."
        )
    return zero_negligible_weights(weights)


def zero_negligible_weights(weights: FloatArray) -> FloatArray:
    """Return `weights` with 0 in place of each entry below `MIN_WEIGHT`. Boosting produces such entries."""
    return np.where(weights < MIN_WEIGHT, 0.0, weights)
