"""Reader for files of named arrays (MATLAB, NumPy, R) that hold a data frame, or a matrix and its labels."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.app.io.readers.common import (
    ColumnHeader,
    ParseOptions,
    check_column_count,
    check_table_shape,
    format_cell,
    select_sheet,
)
from marginlab.app.io.readers.header_detection import LABEL_NAME_PATTERN
from marginlab.app.io.readers.matlab import load_matlab_arrays
from marginlab.app.io.readers.number_parsing import CELL_SEPARATOR
from marginlab.app.io.readers.r_data import is_r_data, load_r_arrays
from marginlab.app.io.readers.table import ParsedTable, TableColumn
from marginlab.app.io.readers.table_builder import convert_numeric_columns
from marginlab.app.io.readers.workbooks import check_unpacked_size
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list

AnyArray = NDArray[Any]
_HELD_OUT_NAMES = re.compile(
    r"(?i:.*test.*|(.*[_.])?x?(val|valid|validation|cv|dev|eval|holdout|te|tst)[_.x\d]*([_.].*)?|xt)|.*[a-z]Val.*"
)


def is_matrix_file(content: bytes) -> bool:
    signature = rb"(?s)\x93NUMPY|MATLAB 5\.0 MAT|PK\x03\x04.{26}[^/\0]{1,200}?\.npy"
    return re.match(signature, content[:300]) is not None or is_r_data(content)


def parse_matrix_file(content: bytes, parse_options: ParseOptions) -> ParsedTable:
    arrays, notes = _load_arrays(content)
    try:
        table = _build_table(arrays, parse_options)
    except Refusal as refusal:
        refusal.args = (" ".join([str(refusal), *notes]),)
        raise
    # The labels may be in a skipped variable.
    if notes and not table.find_columns_by_role("label") and not parse_options.label_file:
        raise Refusal(" ".join(["No variable with labels was found.", *notes]))
    return replace(table, ambiguities=(*table.ambiguities, *notes))


def _load_arrays(content: bytes) -> tuple[dict[str, AnyArray], list[str]]:
    """Return the arrays in `content` by name, and warnings about any that were skipped."""
    try:
        if content.startswith(b"MATLAB"):
            return load_matlab_arrays(content)
        return load_r_arrays(content) if is_r_data(content) else _load_numpy_arrays(content), []
    except Refusal:
        raise
    except Exception as error:  # A damaged file can fail anywhere in zipfile, zlib, NumPy or rdata.
        if "allow_pickle" in str(error):
            raise Refusal(
                "The file contains pickled Python objects, and loading them could run code."
                " Save the labels as numbers, or with .astype(str)."
            ) from None
        raise Refusal(f"The array file is damaged: {error}.") from None


def _build_table(arrays: dict[str, AnyArray], parse_options: ParseOptions) -> ParsedTable:
    data_frames = {name: array.ravel() for name, array in arrays.items() if array.dtype.names}
    unstructured_arrays = {name: array for name, array in arrays.items() if name not in data_frames}
    vectors = {name: array.ravel() for name, array in unstructured_arrays.items() if 1 < array.size == max(array.shape)}
    matrices = {name: array for name, array in unstructured_arrays.items() if array.ndim == 2 and min(array.shape) > 1}
    # With a single feature, X and Xtest are vectors.
    single_feature_matrices = {
        name: vector[:, None] for name, vector in vectors.items() if _get_label_name(name, vectors)
    }
    if len(single_feature_matrices) > 1 or any(map(_HELD_OUT_NAMES.fullmatch, single_feature_matrices)):
        matrices = matrices or single_feature_matrices
    if not (names := [*matrices, *data_frames]):
        if not vectors:
            raise Refusal(
                f"The file contains no matrix with one row per point. Its arrays: {format_list(arrays) or 'nothing'}."
            )
        row_count = max(map(len, vectors.values()))
        return _build_table_from_columns(
            [(ColumnHeader(name), vector) for name, vector in vectors.items() if len(vector) == row_count],
            parse_options,
        )

    sheet_name = select_sheet(
        parse_options.get_sheet(names), names, _get_candidate_names(names, parse_options.is_test_set)
    )
    if sheet_name in data_frames:
        frame = data_frames[sheet_name]
        columns = [(ColumnHeader(field), frame[field]) for field in frame.dtype.names or () if frame[field].ndim == 1]
    else:
        # Exclude the label vectors of other matrices: y must not label Xval even if their lengths are equal.
        reserved_names = {_get_label_name(name, vectors) for name in matrices if name != sheet_name} | set(matrices)
        reserved_names.discard(_get_label_name(sheet_name, vectors))
        columns = _get_matrix_columns(
            sheet_name, matrices, {name: vectors[name] for name in vectors if name not in reserved_names}
        )
    other_names = [name for name in names if name != sheet_name]
    notes = (
        (f"The points were read from {sheet_name}. The file also holds {format_list(other_names)}.",)
        if other_names
        else ()
    )
    return replace(
        _build_table_from_columns(columns, parse_options),
        sheet_names=tuple(names),
        sheet_name=sheet_name,
        ambiguities=() if parse_options.sheet else notes,
    )


def _get_candidate_names(names: list[str], is_test_set: bool) -> list[str]:
    """Return the `names` that could hold the test set if `is_test_set`, and otherwise the training set."""
    held_out_names = [name for name in names if _HELD_OUT_NAMES.fullmatch(name)]
    if is_test_set:
        return held_out_names or names
    return (
        [name for name in names if name in ("X", "x")]
        or [name for name in names if name not in held_out_names]
        or names
    )


def _get_matrix_columns(
    matrix_name: str, matrices: dict[str, AnyArray], vectors: dict[str, AnyArray]
) -> list[tuple[ColumnHeader, AnyArray]]:
    X = matrices[matrix_name]
    if len(X) not in map(len, vectors.values()) and X.shape[1] in map(
        len, _find_label_arrays(matrix_name, vectors).values()
    ):
        X = X.T
    check_table_shape(*X.shape)
    matching_vectors = {vector_name: vector for vector_name, vector in vectors.items() if len(vector) == len(X)}
    label_vectors = _find_label_arrays(matrix_name, matching_vectors) or matching_vectors
    if not label_vectors and (
        label_names := list(_find_label_arrays(matrix_name, vectors | matrices).keys() - {matrix_name})
    ):
        raise Refusal(f"{label_names[0]} must contain one label for each of the {len(X):,} rows of {matrix_name}.")
    return [
        *(
            (ColumnHeader(f"x{index + 1}", role="feature") if label_vectors else ColumnHeader(), column_values)
            for index, column_values in enumerate(X.T)
        ),
        *((ColumnHeader(label_name, role="label"), vector) for label_name, vector in label_vectors.items()),
    ]


def _get_label_name(matrix_name: str, arrays: dict[str, AnyArray]) -> str | None:
    """Return the name in `arrays` of the labels for `matrix_name`, such as y for X or y_test for X_test."""
    expected_name = re.sub("x", "y", matrix_name.lower(), count=1)
    return next((name for name in arrays if name.lower() == expected_name != matrix_name.lower()), None)


def _find_label_arrays(matrix_name: str, arrays: dict[str, AnyArray]) -> dict[str, AnyArray]:
    if label_name := _get_label_name(matrix_name, arrays):
        return {label_name: arrays[label_name]}
    return {name: array for name, array in arrays.items() if name in ("y", "Y") or LABEL_NAME_PATTERN.fullmatch(name)}


def _build_table_from_columns(
    named_arrays: list[tuple[ColumnHeader, AnyArray]], parse_options: ParseOptions
) -> ParsedTable:
    check_column_count(len(named_arrays), parse_options.min_column_count)
    check_table_shape(row_count := len(named_arrays[0][1]), len(named_arrays))
    columns = [
        TableColumn.from_numbers(header, column_values.astype(np.float64))
        if column_values.dtype.kind in "iuf"
        else TableColumn(header, CELL_SEPARATOR.join(map(_format_element, column_values.tolist())), None)
        for header, column_values in named_arrays
    ]
    return convert_numeric_columns(ParsedTable.from_columns(columns, np.arange(1, row_count + 1)), "point")


def _format_element(value: object) -> str:
    return format_cell(value.decode(errors="replace") if isinstance(value, bytes) else value).strip()


def _load_numpy_arrays(content: bytes) -> dict[str, AnyArray]:
    if not content.startswith(b"PK"):
        return {"array": np.load(io.BytesIO(content), allow_pickle=False)}
    check_unpacked_size(zipfile.ZipFile(io.BytesIO(content)))
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return {name: array for name, array in archive.items() if isinstance(array, np.ndarray)}
