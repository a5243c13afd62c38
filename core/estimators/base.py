"""`KernelEstimator`, which implements fitting and prediction for `SVC`, `NuSVC`, `SVR` and `OneClassSVM`."""

import functools
import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils.validation import check_array

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.decision_functions.batch_evaluation import create_batch_evaluator
from marginlab.core.decision_functions.kernel_expansions import KernelExpansion
from marginlab.core.errors import Refusal
from marginlab.core.estimators.precomputed import LearnerT, PrecomputedKernel, create_precomputed_learner
from marginlab.core.estimators.validation import is_plain_array, validate_features
from marginlab.core.learners import Learner
from marginlab.core.models import BinaryModel, BinaryProblem
from marginlab.core.preprocessing import Preprocessor
from marginlab.core.progress import Monitor
from marginlab.core.validation import MAX_CELLS, MAX_FEATURES, check_size, has_small_norm, validate_points
from marginlab.core.weighting import RowWeights, validate_sample_weights

_MAX_GRAM_ROWS = 15_000  # The row limit of an internally computed Gram matrix, which then occupies 1.8 GB.
_MAX_BATCH_VALUES = 4_000_000
_MAX_DEGREE = 10  # The largest degree that the learners accept.
_KERNEL_PARAMETER_NAMES = {
    "linear": (),
    "poly": ("gamma", "degree", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
_SIGN_CLASSES = np.array([-1, 1])
_SCALAR_TYPES = frozenset({str, bool, int, float, np.float64, np.int64, type(None)})
_valid_parameter_keys: set[tuple[Any, ...]] = set()
_MAX_PARAMETER_KEYS = 10_000


class FittedFunction(NamedTuple):
    """One decision function f = `intercept` + Σ coefficient·K, fitted to the training `rows`."""

    function: DecisionFunction
    rows: IntArray
    coefficients: FloatArray  # One for each of `rows`.
    intercept: float
    tolerance: float  # A smaller |f| is 0 within rounding error.
    gap: float
    has_converged: bool


class KernelEstimator(BaseEstimator):
    """A mixin that precedes a class of `sklearn.svm`, which contributes only its parameters and tags."""

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """Return the parameter names, cached because `clone` and `get_params` would parse the signature each time."""
        return list(super()._get_param_names())

    def _validate_parameters(self) -> None:
        """Call `_validate_params`, unless the current parameter values are cached in `_valid_parameter_keys`."""
        parameter_values = [getattr(self, name) for name in self._get_param_names()]
        parameter_types = list(map(type, parameter_values))
        key = (type(self), *parameter_values, *parameter_types) if _SCALAR_TYPES.issuperset(parameter_types) else None
        if key not in _valid_parameter_keys:
            self._validate_params()
            if key and len(_valid_parameter_keys) < _MAX_PARAMETER_KEYS:
                _valid_parameter_keys.add(key)

    def _prepare_fit(self, X: Any, learner_type: type[LearnerT], **settings: Any) -> tuple[Any, FloatArray, LearnerT]:
        """Return the validated `X`, the points to fit, and a `learner_type` with `settings` and this kernel."""
        self.__dict__.pop("fit_status_", None)  # If this fit raises an exception, the estimator must be unfitted.
        if self.kernel == "precomputed" and sparse.issparse(X):
            raise TypeError(f'kernel="precomputed" needs a dense matrix, but X is a sparse {type(X).__name__}.')
        if not callable(self.kernel):
            X = validate_features(self, X, is_training=True)
        self.shape_fit_ = X.shape if hasattr(X, "shape") else (len(X),)
        self._kernel, self._is_sparse = self.kernel, not (callable(self.kernel) or isinstance(X, np.ndarray))
        self._kernel_inputs = X if callable(self.kernel) else None
        self._gamma = self._compute_gamma(X) if self._has_named_kernel else 0.0
        self._kernel_settings = {"gamma": self._gamma, "degree": self.degree, "coef0": self.coef0}
        self._uses_gram_matrix = not (self._has_named_kernel and self._is_within_learner_limits(X))
        if not self._uses_gram_matrix:
            kernel_settings = {name: self._kernel_settings[name] for name in _KERNEL_PARAMETER_NAMES[self.kernel]}
            return X, _validate_dense_points(X), learner_type(kernel=self.kernel, **kernel_settings, **settings)
        if self._has_named_kernel and X.shape[0] > _MAX_GRAM_ROWS:
            raise Refusal(
                f"X of shape {X.shape} with kernel={self.kernel!r}, degree={self.degree} and gamma={self._gamma:g}"
                f" needs the whole Gram matrix, which is limited to {_MAX_GRAM_ROWS:,} rows. Use fewer rows."
            )
        gram_matrix = X if self.kernel == "precomputed" else self._compute_gram_matrix(X, X)
        is_semidefinite = self.kernel in ("linear", "rbf") or (self.kernel == "poly" and self.coef0 >= 0)
        kernel = PrecomputedKernel(gram_matrix, is_semidefinite=is_semidefinite)
        indices = np.arange(self.shape_fit_[0], dtype=np.float64)[:, None]
        return X, indices, create_precomputed_learner(learner_type, settings, kernel)

    @property
    def _has_named_kernel(self) -> bool:
        """Whether the fitted kernel is a formula, and neither a callable nor "precomputed"."""
        return not callable(self._kernel) and self._kernel != "precomputed"

    def _compute_gamma(self, X: Any) -> float:
        """Return the value of `gamma` for the training points `X`."""
        if self.gamma == "scale":
            variance = X.multiply(X).mean() - X.mean() ** 2 if self._is_sparse else _compute_variance(X)
            return float(1 / (X.shape[1] * variance)) if variance else 1.0
        return float(1 / X.shape[1] if self.gamma == "auto" else self.gamma)

    def _is_within_learner_limits(self, X: Any) -> bool:
        """Return whether a learner accepts the size of `X` and the parameters of the named kernel."""
        parameter_names = _KERNEL_PARAMETER_NAMES[self.kernel]
        return (
            X.shape[1] <= MAX_FEATURES
            and not (self._is_sparse and math.prod(X.shape) > MAX_CELLS)
            and ("gamma" not in parameter_names or self._gamma > 0)
            and ("degree" not in parameter_names or 1 <= self.degree <= _MAX_DEGREE)
        )

    def _compute_gram_matrix(self, A: Any, B: Any) -> FloatArray:
        """Return the dense, finite matrix of the named or callable kernel between the samples `A` and `B`."""
        if callable(self._kernel):
            gram_matrix = self._kernel(A, B)
        elif self._kernel == "poly":  # `polynomial_kernel` rejects degree=0.
            coef0, degree = self._kernel_settings["coef0"], self._kernel_settings["degree"]
            gram_matrix = (self._gamma * _to_dense(A @ B.T) + coef0) ** degree
        else:
            gram_matrix = pairwise_kernels(A, B, self._kernel, filter_params=True, **self._kernel_settings)
        if not is_plain_array(gram_matrix, 2, "f"):
            gram_matrix = check_array(_to_dense(gram_matrix), dtype=np.float64, input_name="kernel")
        expected_shape = tuple(samples.shape[0] if hasattr(samples, "shape") else len(samples) for samples in (A, B))
        if gram_matrix.shape != expected_shape:
            raise Refusal(f"kernel returned the shape {gram_matrix.shape}, but it must return {expected_shape}.")
        return np.ascontiguousarray(gram_matrix, np.float64)

    def _store_fit(self, X: Any, fits: Sequence[FittedFunction], support: IntArray, dual_coef: FloatArray) -> None:
        """Set the attributes that all estimators have, for the `fits` to `X` whose support vectors are `support`."""
        if self._uses_gram_matrix:  # A function of row indices cannot evaluate new points, and references the matrix.
            fits = [fit._replace(function=fit.function.get_linear_part()) for fit in fits]
        self._fits = tuple(fits)
        self.support_ = support.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0))
        if self._has_named_kernel:
            self.support_vectors_ = self._convert_container(X[support]) if self._is_sparse else X.take(support, axis=0)
        self.dual_coef_ = self._convert_container(dual_coef)
        self.intercept_ = np.array([self._function_sign * fit.intercept + 0.0 for fit in fits])
        self.duality_gap_ = max(fit.gap for fit in fits)
        self.fit_status_ = int(not all(fit.has_converged for fit in fits))
        if self.fit_status_:
            message = f"kernel={self.kernel!r} is indefinite on X, and SMO reached its step limit. Scale the features."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _convert_container(self, matrix: Any) -> Any:
        """Return `matrix` in scikit-learn's configured CSR class after a sparse fit, and otherwise unchanged."""
        if not self._is_sparse:
            return matrix
        return (sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix)(matrix)

    @property
    def _function_sign(self) -> float:
        """The factor that converts each fitted f to scikit-learn's sign convention."""
        return 1.0

    def __sklearn_is_fitted__(self) -> bool:
        return "fit_status_" in vars(self)

    def _check_fitted(self) -> None:
        """Raise `NotFittedError`, which is also an AttributeError, unless `fit` has succeeded."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call `fit` first.")

    @property
    def n_support_(self) -> Any:
        """The number of support vectors of each class, or a single count if there are no classes."""
        self._check_fitted()
        return np.array([len(self.support_)], np.int32)

    @property
    def coef_(self) -> Any:
        """The read-only weights of each decision function. Only the linear kernel has them."""
        if self.kernel != "linear":
            raise AttributeError(f'coef_ is only available with kernel="linear", but kernel={self.kernel!r}.')
        self._check_fitted()
        if self._uses_gram_matrix:
            weights = _to_dense(self._build_coefficient_matrix() @ self.support_vectors_)
        else:
            weights = np.array([fit.function.require_hyperplane().w for fit in self._fits])
        weights = self._function_sign * weights + 0.0
        weights.flags.writeable = False
        return self._convert_container(weights)

    def _build_coefficient_matrix(self) -> Any:
        """Return a sparse matrix of dual coefficients, with a row per function and a column per support vector."""
        row_offsets = np.cumsum([0, *(len(fit.rows) for fit in self._fits)])
        coefficients = np.concatenate([fit.coefficients for fit in self._fits])
        rows = np.concatenate([fit.rows for fit in self._fits])
        shape = len(self._fits), self.shape_fit_[0]
        return sparse.csr_array((coefficients, rows, row_offsets), shape=shape)[:, self.support_]

    def _evaluate_functions(self, X: Any) -> FloatArray:
        """Validate `X`, and return each fitted f at each of its rows, with shape (function count, row count)."""
        self._check_fitted()
        if callable(self._kernel):
            return self._sum_kernel_values(self._compute_gram_matrix(X, self._kernel_inputs)[:, self.support_])
        X = validate_features(self, X, is_training=False)
        if self._kernel == "precomputed":
            return self._sum_kernel_values(_to_dense(X[:, self.support_]))
        evaluate_batch, values_per_row = self._evaluate_each_function, X.shape[1]
        if self._uses_gram_matrix or self._has_shared_dot_products:
            evaluate_batch, values_per_row = self._evaluate_kernel_expansions, len(self.support_)
        batch_size = max(1, _MAX_BATCH_VALUES // max(values_per_row, 1))
        return np.hstack([evaluate_batch(X[start : start + batch_size]) for start in range(0, X.shape[0], batch_size)])

    @property
    def _has_shared_dot_products(self) -> bool:
        """Whether `_fits` has several "poly" or "sigmoid" kernel expansions, which can share one Gram matrix."""
        return (
            self._kernel in ("poly", "sigmoid")
            and len(self._fits) > 1
            and all(isinstance(fit.function, KernelExpansion) for fit in self._fits)
        )

    def _evaluate_kernel_expansions(self, X: Any) -> FloatArray:
        """Return each fitted f at each row of the validated `X`, from its Gram matrix with `support_vectors_`."""
        if not len(self.support_):
            return self._sum_kernel_values(np.empty((X.shape[0], 0)))
        return self._sum_kernel_values(self._compute_gram_matrix(X, self.support_vectors_))

    def _evaluate_each_function(self, X: Any) -> FloatArray:
        """Return each fitted f at each row of the validated `X`, as the learner's model evaluates it."""
        functions = [fit.function for fit in self._fits]
        if len(functions) == 1:
            return functions[0](_to_dense(X))[None]
        return create_batch_evaluator(functions, [fit.rows for fit in self._fits]).evaluate_points(_to_dense(X), None)

    def _sum_kernel_values(self, kernel_values: FloatArray) -> FloatArray:
        """Return each fitted f from `kernel_values`, which has a row per point and a column per support vector."""
        intercepts, tolerances = np.array([(fit.intercept, fit.tolerance) for fit in self._fits]).T[:, :, None]
        decision_values = self._build_coefficient_matrix() @ kernel_values.T + intercepts
        return np.where(np.abs(decision_values) <= tolerances, 0.0, decision_values)


def fit_validated_points(
    learner: Learner, points: FloatArray, y: FloatArray, weights: FloatArray | None
) -> BinaryModel:
    """Fit `learner` to the validated `points`, their targets or signs `y`, and their `weights`.

    Unlike `Learner.fit`, this function does not validate, copy or encode `points` and `y` again.
    """
    check_size(*points.shape)
    row_weights, rows = RowWeights(validate_sample_weights(weights, len(y))), np.arange(len(y))
    problem = BinaryProblem(points, y, _SIGN_CLASSES, Preprocessor(points.shape[1]), rows, weights=row_weights)
    if row_weights.sample is not None:
        problem = problem.select_rows(row_weights.sample > 0)
    return learner.fit_binary(problem, None, Monitor())


def _validate_dense_points(X: Any) -> FloatArray:
    """Return the float64 matrix `X` as a writable, aligned C array. Raise `Refusal` if an entry is too large."""
    points = _to_dense(X)
    return points if points.flags.carray and has_small_norm(points) else validate_points(points)


def _compute_variance(X: FloatArray) -> float:
    """Return the variance of all entries of `X`, with less call overhead than `X.var()`."""
    deviations = X - np.add.reduce(X, axis=None) / X.size
    return float(np.vdot(deviations, deviations)) / X.size


def _to_dense(matrix: Any) -> FloatArray:
    """Return the sparse or dense `matrix` as an ndarray."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
