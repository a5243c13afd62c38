"""Size limits, validation of the arrays that callers pass in, and the ordering of classes."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from marginlab.core.arrays import FloatArray, IntArray, LabelArray, create_empty_indices
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_list, truncate_text

ColumnNames = tuple[Hashable, ...]

MAX_ROWS = 200_000
MAX_FEATURES = 2_500
MAX_TABLE_COLUMNS = 25_000  # Columns in a file, from which up to MAX_FEATURES can be selected.
MAX_CLASSES = 32
MAX_CATEGORIES = 100
MAX_FILE_BYTES = 100_000_000
MAX_ABS_VALUE = 1e100
MAX_CELLS = 10_000_000  # Keeps the table, the GUI and a fit's copies within 2 GB of memory.
MAX_JSON_VALUES = 6_000_000  # Each value is a Python object while the file is parsed.
MAX_DOCUMENT_BYTES = 1_000_000_000
_MAX_FLOAT_LEVELS = 10


def get_natural_sort_key(label: Any) -> tuple[Any, ...]:
    """Return a sort key that puts numbers first, by value, and compares digits within text numerically.

    >>> sorted(["10", "b", "+1", "9", "-1", "A10", "A9"], key=get_natural_sort_key)
    ['-1', '+1', '9', '10', 'A9', 'A10', 'b']
    """
    label_text = str(label)
    try:
        if math.isfinite(value := float(label_text.replace("−", "-"))):
            return (0, value, label_text)
    except ValueError:
        pass
    text_parts = re.split(r"(\d{1,30})", label_text.casefold())
    return (1, [int(part) if index % 2 else part for index, part in enumerate(text_parts)], label_text)


def sort_in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(names, key=get_natural_sort_key))


def get_column_names(X: object) -> ColumnNames | None:
    """Return the column names of a data frame (pandas, Polars or Arrow), or None for any other `X`."""
    if type(X) is np.ndarray:
        return None
    attribute_name = next((name for name in ("column_names", "columns") if hasattr(type(X), name)), None)
    return tuple(getattr(X, attribute_name)) if attribute_name else None


def validate_points(
    X: ArrayLike, feature_count: int | None = None, feature_names: ColumnNames | None = None
) -> FloatArray:
    """Return `X` as a new float64 matrix, or raise `Refusal` if its shape or a value is invalid.

    The result is always a copy, so that a model does not change when the caller's array does. The columns of a data
    frame are matched by name to `feature_names`, if given.
    """
    cells, column_names = _convert_to_array(X), get_column_names(X)
    if cells.size == 0 and cells.ndim == 1:
        return np.empty((0, feature_count or 1))
    if cells.ndim != 2 or cells.shape[1] == 0:
        raise Refusal(
            f"The points must have one row per point and one column per feature, not the shape {cells.shape}."
        )
    if feature_names and column_names and (column_indices := _match_columns(column_names, feature_names)):
        cells, column_names = cells[:, column_indices], feature_names
    if feature_count not in (None, cells.shape[1]):
        raise Refusal(f"The model was fitted on {feature_count} features, but these points have {cells.shape[1]}.")
    points = _convert_to_floats(cells, column_names)
    if not has_small_norm(points) and len(invalid_cells := np.argwhere(~(np.abs(points) <= MAX_ABS_VALUE))):
        row, column = invalid_cells[0]
        raise Refusal(_describe_invalid_cell(cells, row, column, column_names))
    return points


def has_small_norm(array: NDArray[Any]) -> bool:
    """Return whether the L2 norm of `array` is below `MAX_ABS_VALUE` / 2, which bounds every entry in one pass."""
    return math.sqrt(np.vdot(array, array)) < MAX_ABS_VALUE / 2


def convert_to_row(point: Any) -> Any:
    """Return `point` as a table with one row. The index of a pandas Series becomes the column names."""
    if hasattr(type(point), "to_frame") and hasattr(type(point), "index"):
        return point.to_frame().T
    return point if get_column_names(point) else np.atleast_2d(_convert_to_array(point))


def _convert_to_array(X: Any) -> NDArray[Any]:
    """Return `X` as a dense array of any dtype."""
    if type(X) is np.ndarray:
        return X
    if hasattr(type(X), "toarray"):  # A SciPy sparse matrix.
        if (cell_count := math.prod(X.shape)) > MAX_CELLS:
            raise Refusal(
                f"The sparse matrix of shape {X.shape} has {cell_count:,} cells when dense, and the limit is "
                f"{MAX_CELLS:,}. Use fewer rows or features."
            )
        return np.asarray(X.toarray())
    if hasattr(type(X), "filled"):  # A masked array, whose mask np.asarray would drop.
        return np.where(X.mask, np.array(None), X.data)
    try:
        return np.asarray(X)
    except (TypeError, ValueError):
        raise Refusal("The points must be a table of numbers, with the same length in every row.") from None


def _match_columns(column_names: ColumnNames, feature_names: ColumnNames) -> list[int] | None:
    """Return the index in `column_names` of each of `feature_names`, or None if the columns match by position."""
    if column_names == feature_names:
        return None
    column_counts, feature_counts = Counter(column_names), Counter(feature_names)
    if missing_names := [str(name) for name in feature_counts if name not in column_counts]:
        # pandas numbers the columns of a frame that has no names.
        has_default_names = any(names == tuple(range(len(names))) for names in (column_names, feature_names))
        if has_default_names and column_counts.keys().isdisjoint(feature_counts):
            return None
        raise Refusal(
            f"The model was fitted on columns that these points lack: {format_list(missing_names)}. "
            f"They have {format_list(column_names)}."
        )
    if duplicate_names := [str(name) for name in feature_counts if max(column_counts[name], feature_counts[name]) > 1]:
        raise Refusal(
            f"The columns cannot be matched by name, because of duplicate names: {format_list(duplicate_names)}."
        )
    index_by_name = {name: index for index, name in enumerate(column_names)}
    return [index_by_name[name] for name in feature_names]


def _convert_to_floats(cells: NDArray[Any], column_names: ColumnNames | None) -> FloatArray:
    if cells.dtype.kind in "biuf":
        return np.array(cells, dtype=np.float64, order="C")
    if cells.dtype.kind == "c":
        raise Refusal("The points are complex numbers. Give the real and imaginary parts as separate features.")
    if cells.dtype.kind in "mM":
        return np.where(np.isnat(cells), np.nan, cells.astype(np.float64)).copy(order="C")
    points = np.empty(cells.shape)
    for column, column_values in enumerate(cells.T):
        try:
            points[:, column] = column_values
        except (TypeError, ValueError, OverflowError):
            row = next(row for row, value in enumerate(column_values) if not _is_float_convertible(value))
            raise Refusal(_describe_invalid_cell(cells, row, column, column_names)) from None
    return points


def _is_float_convertible(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _is_missing(value: Any) -> bool:
    """Return whether `value` is None, NaN, NaT or pandas.NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True
    except ValueError:  # An array has no single truth value.
        return False


def _describe_invalid_cell(cells: NDArray[Any], row: int, column: int, column_names: ColumnNames | None) -> str:
    value, location = cells[row, column], f"X[{row}, {column}]"
    if column_names:
        location += f", in column “{truncate_text(str(column_names[column]))}”,"
    if _is_missing(value):
        return f"{location} is {value}, a missing value. Drop that row, or impute the value."
    if isinstance(value, int) or _is_float_convertible(value):
        value_text = "too large" if isinstance(value, int) else str(value)
        return f"{location} is {value_text}: values must be finite, and within ±1e100."
    type_description = "the text" if isinstance(value, str) else f"the {type(value).__name__}"
    value_text = f"{type_description} “{truncate_text(str(value))}”"
    return f"{location} is {value_text}, not a number. Encode that column as numbers, or drop it."


def check_size(row_count: int, feature_count: int) -> None:
    """Raise `Refusal` if `row_count` or `feature_count` exceeds its limit."""
    if row_count > MAX_ROWS:
        raise Refusal(f"There are more than {MAX_ROWS:,} rows, which is the limit. Try a sample of them.")
    if feature_count > MAX_FEATURES:
        raise Refusal(
            f"There are {feature_count:,} features, and the limit is {MAX_FEATURES:,}. Select fewer features."
        )


def validate_labels(labels: ArrayLike, row_count: int) -> LabelArray:
    """Return `labels` as an array, or raise `Refusal` unless there are `row_count` of them and none is missing."""
    label_array = _convert_labels(labels)
    if label_array.shape != (row_count,):
        raise Refusal(
            f"There must be one label for each of the {row_count} points, not an array of shape {label_array.shape}."
        )
    if len(missing_rows := _find_missing_labels(label_array)):
        raise Refusal(
            f"{_describe_labels(labels)} have {format_count(len(missing_rows), 'missing value')}, "
            f"the first at index {missing_rows[0]}. Remove those rows, or label them."
        )
    return label_array


def validate_targets(y: ArrayLike, row_count: int) -> FloatArray:
    """Return `y` as a new float64 vector, or raise `Refusal` unless it holds `row_count` finite numbers."""
    cells = _convert_labels(y)
    if cells.shape != (row_count,):
        raise Refusal(f"y has the shape {cells.shape}, but it needs one target for each of {row_count:,} points.")
    if cells.dtype.kind not in "biuf":
        for row, value in enumerate(cells.tolist()):
            if isinstance(value, str | bytes) or not _is_float_convertible(value):
                raise Refusal(f"y[{row}] is {truncate_text(repr(value))}, but regression needs a numeric target.")
    targets = np.array(cells, np.float64)
    if not has_small_norm(targets) and len(invalid_rows := np.flatnonzero(~(np.abs(targets) <= MAX_ABS_VALUE))):
        row = invalid_rows[0]
        raise Refusal(f"y[{row}] is {targets[row]}, but a target must be finite, and within ±1e100.")
    return targets


def encode_labels(labels: ArrayLike, row_count: int) -> tuple[LabelArray, IntArray]:
    """Return the classes in natural order, and the class index of each of the `row_count` `labels`."""
    label_array = validate_labels(labels, row_count)
    differs_from_first = label_array != label_array[:1]
    second_row = differs_from_first.argmax() if row_count else 0
    if second_row and not np.count_nonzero(differs_from_first & (label_array != label_array[second_row])):
        classes, codes = label_array.take((0, second_row)), differs_from_first.astype(np.int64)  # No sort is needed.
    else:
        try:
            classes, codes = np.unique(label_array, return_inverse=True)
        except TypeError:
            raise Refusal(f"{_describe_labels(labels)} cannot be sorted: they are of mixed types.") from None
    if _is_continuous(classes, row_count):
        raise Refusal(
            f"{_describe_labels(labels)} appear to be continuous values, not classes: {len(classes):,} distinct "
            f"values in {row_count:,} rows. Bin them into classes or, if each value is a class, convert them to "
            "strings."
        )
    if len(classes) > MAX_CLASSES:
        raise Refusal(
            f"There are {len(classes):,} classes, and the limit is {MAX_CLASSES}. Bin continuous labels into classes."
        )
    class_labels = classes.tolist()
    sort_keys = (
        [get_natural_sort_key(name) for name in class_labels]
        if all(isinstance(name, str) for name in class_labels)
        else class_labels
    )
    try:
        sort_indices = sorted(range(len(class_labels)), key=sort_keys.__getitem__)
    except TypeError:
        raise Refusal(f"{_describe_labels(labels)} cannot be sorted: they are of mixed types.") from None
    if sort_indices == sorted(sort_indices):
        return classes, codes
    class_order = np.array(sort_indices)
    return classes[class_order], class_order.argsort()[codes]


def _describe_labels(labels: ArrayLike) -> str:
    column_name = getattr(labels, "name", None)
    return "The labels" if column_name in (None, "") else f"The labels in column “{truncate_text(str(column_name))}”"


def _convert_labels(labels: Any) -> NDArray[Any]:
    try:
        label_array = _convert_to_array(labels)
    except Refusal:
        raise Refusal("The labels must be a flat sequence, with one label for each point.") from None
    # numpy converts every item of a list that contains a string, so NaN would become the class "nan".
    is_coerced = label_array.dtype.kind in "US" and label_array.ndim == 1 and not isinstance(labels, np.ndarray)
    if is_coerced and not all(issubclass(label_type, str | bytes) for label_type in set(map(type, labels))):
        return np.array(labels, dtype=object)
    return label_array


def _find_missing_labels(label_array: NDArray[Any]) -> IntArray:
    if label_array.dtype.kind in "fmM":
        return np.flatnonzero(label_array != label_array)
    if label_array.dtype.kind not in "OT" or set(map(type, label_array)) <= {str, int, bool}:
        return create_empty_indices()
    return np.flatnonzero([_is_missing(value) for value in label_array])


def _is_continuous(classes: LabelArray, row_count: int) -> bool:
    """Return whether the distinct labels `classes` of `row_count` rows are a continuous regression target.

    At most `_MAX_FLOAT_LEVELS` float values that occur twice or more on average are treated as classes.
    """
    if len(classes) <= 2 or not (
        float_labels := [value for value in classes if isinstance(value, float | np.floating)]
    ):
        return False
    has_many_values, has_few_repeats = len(classes) > _MAX_FLOAT_LEVELS, row_count < 2 * len(classes)
    if all(float(value).is_integer() for value in float_labels):
        return has_many_values and has_few_repeats
    return has_many_values or has_few_repeats
