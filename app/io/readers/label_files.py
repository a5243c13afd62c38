"""Labels from a separate file, matched to a table's rows by order."""

import csv
import re
from dataclasses import replace

import numpy as np

from marginlab.app.io.readers.common import ColumnHeader
from marginlab.app.io.readers.number_parsing import CELL_SEPARATOR, is_text_cell
from marginlab.app.io.readers.table import ParsedTable, TableColumn
from marginlab.app.io.readers.table_builder import convert_numeric_columns
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_list, truncate_text


def parse_label_list(text: str, row_count: int) -> ParsedTable | None:
    """Parse `text` as one label per line, or as one line of labels. Return None if `text` has several columns.

    `row_count` is the expected label count, which determines whether `text` has a header or missing labels.
    """
    lines = text.strip().splitlines()
    if len(lines) == 1:
        delimiter = next((delimiter for delimiter in ",;\t" if delimiter in text), " ")
        cells = next(csv.reader([lines[0].strip("[]")], delimiter=delimiter, skipinitialspace=True))
    elif any(re.search(r'[,;\t]|^\s*[\[{]|^"?\d+"? +\S+$', line) for line in lines[:2]):
        return None
    else:
        cells = [line.strip().strip('"') for line in lines]
    if len(cells) > row_count + 1:  # Blank lines are missing labels only if the row count requires them.
        cells = list(filter(None, cells))
    # The header must be text that never recurs. Otherwise an extra label would shift every row by one.
    has_header = len(cells) > 1 and is_text_cell(cells[0]) and cells[0] not in cells[1:] and len(cells) > row_count
    header_name = cells.pop(0) if has_header else ""
    column = TableColumn(ColumnHeader(header_name), CELL_SEPARATOR.join(map(str.strip, cells)), None)
    return convert_numeric_columns(ParsedTable.from_columns([column], np.arange(1, len(cells) + 1)), "point")


def append_label_column(table: ParsedTable, label_table: ParsedTable) -> ParsedTable:
    """Return `table` with the last column of `label_table` appended as its label.

    Any other column of `label_table` must be a row number or an id that matches a column of `table`.
    """
    if len(label_table) != len(table):
        raise Refusal(
            f"It has {format_count(len(label_table), 'label')}, but the data has {format_count(len(table), 'row')}."
        )
    *id_columns, label_column = label_table.columns
    for id_column in id_columns:
        ids = id_column.get_cells()
        is_shared = id_column.is_named and id_column.name in table.column_names
        is_row_number = not is_shared and ids in ([str(row + start) for row in range(len(ids))] for start in (0, 1))
        if not is_row_number and all(column.get_cells() != ids for column in table.columns):
            raise Refusal(
                f"It has the columns {format_list(label_table.column_names)}, and {truncate_text(id_column.name)}"
                " matches no column of the data row by row."
                " Give one column of labels, in the order of the data's rows."
            )
    columns = [
        replace(column, header=replace(column.header, role="unused")) if column.header.role == "label" else column
        for column in table.columns
    ]
    name = label_column.name if label_column.is_named else "label"
    header = replace(
        label_column.header, name=name if table.has_header else "", role="label"
    )  # Preserves `has_header`.
    return replace(
        table,
        columns=ParsedTable.from_columns(
            [*columns, replace(label_column, header=header, is_named=True)], table.line_numbers
        ).columns,
    )
