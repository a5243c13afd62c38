"""Edits of the data from typed or pasted table cells.

The table's columns are the selected features, the class, the set (train or test), and the weight if there are weights.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marginlab.app.document.document import Document
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets import create_blank_dataset
from marginlab.core.datasets.dataset import NO_CLASS, Dataset, find_matching_names
from marginlab.core.errors import Refusal
from marginlab.core.expressions import parse_number
from marginlab.core.formatting import format_count, format_feature_name, truncate_text
from marginlab.core.validation import check_size, sort_in_natural_order

TRAIN, TEST, HELD_OUT, LEFT_OUT, PREDICT = "train", "test", "held out", "left out", "predict"
CellRows = Sequence[Sequence[str]]
# A leading tuple such as "(sqrt(2), 1)", as opposed to the start of an expression such as "(1 + 2)/3".
_COORDINATES_PATTERN = re.compile(r"^\s*\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)(?!\s*[*/^])[\s,]*(?=(.?))")
_AMBIGUOUS_CELL_PATTERN = re.compile(r"(?P<date>\d+[-/]\d+[-/]\d+|\d{4}-\d\d)|\([\d.,]+\)")


def write_cells(document: Document, rows: IntArray, first_column: int, cells: CellRows) -> Document:
    """Return `document` with `cells` written over `rows`, starting at `first_column`. Extra rows are appended.

    If any cell is invalid, raise `Refusal`.
    """
    features, row_count = document.problem.selection.features, len(document.data)
    rows, added_count = rows[: len(cells)], max(len(cells) - len(rows), 0)
    columns = dict(enumerate(zip(*cells, strict=True), first_column))
    if added_count and (
        missing_features := [feature for index, feature in enumerate(features) if index not in columns]
    ):
        raise Refusal(f"A new point needs a value of {_format_feature_title(document.data, missing_features[0])} too.")
    check_size(row_count + added_count, len(features))
    rows = np.append(rows, np.arange(row_count, row_count + added_count))

    class_names = columns.get(len(features), ())
    document = _add_missing_classes(document, list(dict.fromkeys(class_names)))
    data = document.data.with_points(np.tile(document.slice_point, (added_count, 1)), NO_CLASS)
    X, codes, is_test = data.X.copy(), data.codes.copy(), data.is_test.copy()
    for index, feature in enumerate(features):
        if index in columns:
            X[rows, feature] = _parse_number_column(columns[index], rows, _format_feature_title(data, feature))
    if class_names:
        code_by_name = {
            name: NO_CLASS if _is_unlabeled(name) else data.get_class_index(name.strip()) for name in set(class_names)
        }
        codes[rows] = [code_by_name[name] for name in class_names]
    if document.problem.task.has_target:  # The class column is hidden, and an unlabeled row would not be fitted.
        left_out, added_codes = document.problem.selection.left_out, codes[row_count:]
        added_codes[added_codes == NO_CLASS] = [name in left_out for name in data.classes].index(False)
    if set_names := columns.get(len(features) + 1):
        is_test[rows] = [is_test_set_name(text) for text in set_names]
        document = document.with_layer("test", True) if is_test[rows].any() else document
    if weight_texts := columns.get(len(features) + 2):
        data = data.with_rows_weighted(
            rows, _parse_number_column([text or "1" for text in weight_texts], rows, "weight")
        )
    # Clear `generator_config`, or the generator's sliders would discard the edits.
    return document.with_problem(data=replace(data, X=X, codes=codes, is_test=is_test, generator_config=None))


def rename_column(document: Document, column: int, name: str) -> Document:
    data, features = document.data, document.problem.selection.features
    if column < len(features):
        data = data.with_feature_renamed(features[column], name)
    else:
        data = data.with_label_renamed(name)
    return document.with_problem(data=replace(data, generator_config=None))


def paste_cells(document: Document, rows: IntArray, first_column: int, text: str, column_count: int) -> Document:
    """Return `document` with the cells in `text` pasted over `rows`, starting at `first_column`.

    `column_count` is the table's width. Cells in computed columns are ignored, so that whole rows can be copied.
    """
    feature_count = len(document.problem.selection.features)
    editable_count = feature_count + 2 + (document.data.weights is not None)
    cells = parse_cells(text, has_several_columns=feature_count > 1 and not len(rows))
    if not cells:
        raise Refusal("The clipboard contains no cells. Copy cells before pasting.")
    if first_column >= editable_count:
        raise Refusal(
            f"Column {first_column + 1} is computed from the fit, and is read-only."
            " Paste into a feature, class or set column."
        )
    if first_column + len(cells[0]) > max(column_count, editable_count):
        raise Refusal(
            f"The pasted cells have {format_count(len(cells[0]), 'column')}, and exceed the table's last column."
            " Use Data → Paste cells as new data."
        )
    titles = cells[0][: max(feature_count - first_column, 0)]
    # A title such as "e" also parses as a constant, so a header needs at least one non-numeric title.
    is_header = all(title.isalpha() or (title and not _is_number(title)) for title in titles)
    if len(cells) > 1 and is_header and not all(map(_is_number, titles)):
        header, *cells = cells
        if not len(document.data) and len(set(names := header[: feature_count + 1])) == len(names) and all(names):
            document = _apply_header(document, names)
    return write_cells(document, rows, first_column, [line[: editable_count - first_column] for line in cells])


def parse_cells(text: str, *, has_several_columns: bool = False) -> list[list[str]]:
    r"""Split `text` into rows of equal length. A line's only comma is a decimal mark, unless `has_several_columns`.

    >>> parse_cells("0,5\n1,5"), parse_cells("3,4", has_several_columns=True), parse_cells("(3, 4) R\n(2, 1)")
    ([['0,5'], ['1,5']], [['3', '4']], [['3', '4', 'R'], ['2', '1', '']])
    """
    lines = [line for line in text.splitlines() if line.strip()]
    if "\t" in text or ";" in text:
        delimiter = "\t" if "\t" in text else ";"
    elif has_several_columns or any(line.count(",") > 1 or ", " in line for line in lines):
        lines = [re.sub(_COORDINATES_PATTERN, _strip_parentheses, line) for line in lines]
        delimiter = "," if "," in text else " "
    else:
        delimiter = "\t"
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"))
    except csv.Error:
        raise Refusal(
            f"Cannot parse the pasted text: a cell exceeds the length limit of {csv.field_size_limit():,} characters."
        ) from None
    column_count = max(map(len, rows), default=0)
    check_size(len(rows) - 1, 0)
    if column_count * len(rows) > 10 * len(text) + 1000:
        raise Refusal(
            f"Cannot parse the pasted text: its rows have from {min(map(len, rows)):,} to {column_count:,} cells."
        )
    # A leading apostrophe is a spreadsheet's text marker, and not part of the value.
    return [
        [re.sub(r"^'(?=[-+=@])", "", cell.strip()) for cell in row] + [""] * (column_count - len(row)) for row in rows
    ]


def parse_cell_number(text: str) -> float:
    """Parse `text` as a number or an expression. Raise `Refusal` if it could be a date or an accounting negative."""
    if match := _AMBIGUOUS_CELL_PATTERN.fullmatch(text.strip()):
        alternative_text = "a date" if match["date"] else "a negative amount"
        raise Refusal(f"“{truncate_text(text)}” could be {alternative_text} or an expression. Type its value.")
    return parse_number(text)


def is_test_set_name(text: str) -> bool:
    set_name = text.strip().lower()
    if set_name not in ("", TRAIN, "training", TEST, HELD_OUT, LEFT_OUT, PREDICT):
        raise Refusal(f"A point's set is {TRAIN} or {TEST}, not “{truncate_text(text)}”.")
    return set_name == TEST


def _strip_parentheses(match: re.Match[str]) -> str:
    return match[1] + ("," if match[2] else "")


def _format_feature_title(data: Dataset, feature: int) -> str:
    return truncate_text(format_feature_name(data.features[feature]))


def _is_unlabeled(name: str) -> bool:
    return name.strip() in ("", "?")


def _is_number(text: str) -> bool:
    try:
        parse_number(text)
    except Refusal:
        return False
    return True


def _parse_number_column(texts: Sequence[str], rows: IntArray, column_title: str) -> FloatArray:
    parsed_numbers = np.empty(len(texts))
    for index, text in enumerate(texts):
        try:
            parsed_numbers[index] = parse_cell_number(text)
        except Refusal as refusal:
            reason = str(refusal) if text.strip() else "It needs a number."
            raise Refusal(f"Row {rows[index] + 1:,}, {column_title}: {reason}") from None
    return parsed_numbers


def _apply_header(document: Document, names: Sequence[str]) -> Document:
    data, selected_features = document.data, document.problem.selection.features
    name_by_feature = dict(zip(selected_features, names, strict=False))
    features = tuple(name_by_feature.get(index, name) for index, name in enumerate(data.features))
    label = names[len(selected_features)] if len(names) > len(selected_features) else data.label
    is_distinct = len({*features, label}) > len(features)
    return document.with_problem(data=replace(data, features=features, label=label)) if is_distinct else document


def _add_missing_classes(document: Document, names: Sequence[str]) -> Document:
    """Return `document` with a class for each new name in `names`.

    Default classes (A, B) that have no rows are renamed before any class is added.
    """
    for name in names:
        data = document.data
        if _is_unlabeled(name) or find_matching_names(name.strip(), data.classes):
            continue
        unused_codes = [
            code
            for code, old_name in enumerate(data.classes)
            if old_name in create_blank_dataset().classes
            and not (data.codes == code).any()
            and not find_matching_names(old_name, names)
        ]
        if unused_codes:
            document = document.with_class_renamed(unused_codes[0], name)
            # Keep the classes in natural sort order, unless a rename has already changed that order.
            data = (
                document.data.sort_classes() if data.classes == sort_in_natural_order(data.classes) else document.data
            )
        else:
            data = data.with_class(name)
        document = document.with_problem(data=data)
    return document
