"""Parser for JSON tables: a list of records or rows, JSON Lines, or columns keyed by name."""

import json
import re
from typing import Any

from marginlab.app.io.readers.common import ColumnHeader, ParseOptions, check_table_shape, format_cell
from marginlab.app.io.readers.table import ParsedTable
from marginlab.app.io.readers.table_builder import build_table, build_table_with_headers
from marginlab.core.errors import Refusal
from marginlab.core.validation import MAX_JSON_VALUES


def is_json(text: str) -> bool:
    return re.match(r'\s*(\[\s*[\[{\]]|\{\s*("|\}|$))', text) is not None


def parse_json_table(text: str, parse_options: ParseOptions) -> ParsedTable:
    if text.count(",") + 3 * (text.count("{") + text.count("[")) > MAX_JSON_VALUES:
        raise Refusal(
            f"The JSON has more than {MAX_JSON_VALUES:,} values, which is the limit. Convert the file to CSV."
        )
    if re.search(r"\}\s*\n\s*\{", text):
        text = "[" + re.sub(r"\}(?=\s*\n\s*\{)", "},", text) + "]"
    try:
        content = json.loads(text, object_hook=lambda record: record)  # A Python hook lets the GUI thread take the GIL.
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The JSON is damaged ({error}).") from None
    if isinstance(content, dict) and (table := _parse_data_and_target(content, parse_options)):
        return table
    rows = _extract_rows(content)
    if rows and all(isinstance(row, list) for row in rows):
        return build_table(
            ((line_number, list(map(format_cell, row))) for line_number, row in enumerate(rows, 1)), parse_options
        )
    if not rows or not all(isinstance(row, dict) and row for row in rows):
        raise Refusal('The JSON contains no table. Expected a list of records, such as [{"x": 1.5, "label": "a"}].')
    column_names = list(dict.fromkeys(name for row in rows for name in row))
    numbered_rows = (
        (line_number, [format_cell(row.get(name)) for name in column_names]) for line_number, row in enumerate(rows, 1)
    )
    return build_table_with_headers(
        [ColumnHeader(format_cell(name)) for name in column_names], numbered_rows, parse_options.decimal
    )


def _parse_data_and_target(content: dict[str, Any], parse_options: ParseOptions) -> ParsedTable | None:
    """Parse scikit-learn's layout: a matrix, labels, and optional `feature_names` and `target_names`.

    Return None if `content` has another layout.
    """
    matrix_key = next((key for key in ("data", "X", "x", "features") if _is_nested_list(content.get(key))), None)
    label_keys = [key for key in content if key.lower() in ("target", "targets", "y", "label", "labels")]
    if matrix_key is None or len(label_keys) != 1 or not isinstance(labels := content[label_keys[0]], list):
        return None
    rows = content[matrix_key]
    if len(labels) != len(rows):
        raise Refusal(f"{label_keys[0]} has {len(labels):,} labels, but {matrix_key} has {len(rows):,} rows.")
    feature_names = (
        content.get("feature_names") or content.get("columns") or [f"x{index + 1}" for index in range(len(rows[0]))]
    )
    if not isinstance(feature_names, list) or any(len(row) != len(feature_names) for row in rows):
        raise Refusal(f"Every row of {matrix_key} must have one value for each feature.")
    class_names = content.get("target_names")
    if isinstance(class_names, list) and all(label in range(len(class_names)) for label in labels):
        labels = [class_names[int(label)] for label in labels]
    headers = [*(ColumnHeader(format_cell(name)) for name in feature_names), ColumnHeader(label_keys[0], role="label")]
    text_rows = ([*map(format_cell, row), format_cell(label)] for row, label in zip(rows, labels, strict=True))
    return build_table_with_headers(headers, enumerate(text_rows, 1), parse_options.decimal)


def _is_nested_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _extract_rows(content: Any) -> list[Any]:
    """Return the rows of `content`, which is a pandas JSON orientation or an object with one list of rows."""
    if isinstance(content, list):
        return content
    members = list(content.values())
    tables = [
        member for member in members if isinstance(member, list) and member and isinstance(member[0], dict | list)
    ]
    if len(tables) == 1:
        column_names = content.get("columns")
        return (
            [column_names, *tables[0]]
            if isinstance(column_names, list) and isinstance(tables[0][0], list)
            else tables[0]
        )
    if tables or not all(isinstance(member, dict | list) for member in members):
        return []
    if all(map(str.isdecimal, content)):  # Records keyed by row number.
        return members
    columns = {
        name: member if isinstance(member, dict) else dict(enumerate(member)) for name, member in content.items()
    }
    row_keys = dict.fromkeys(key for column in columns.values() for key in column)
    check_table_shape(len(row_keys), len(columns))
    return [{name: column.get(key) for name, column in columns.items()} for key in row_keys]
