"""Reader for xlsx, xls and ods workbooks."""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import replace

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from marginlab.app.io.readers.common import (
    NumberedRows,
    ParseOptions,
    check_table_shape,
    create_unsupported_format_error,
    format_cell,
    select_sheet,
)
from marginlab.app.io.readers.compression import check_decompressed_size
from marginlab.app.io.readers.number_parsing import is_number
from marginlab.app.io.readers.table import ParsedTable
from marginlab.app.io.readers.table_builder import build_table
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list
from marginlab.core.validation import MAX_CELLS

_SAMPLE_ROW_COUNT = 60
_UNSUPPORTED_ARCHIVES = {"word/": "a Word document", "ppt/": "a PowerPoint file", "Index/": "an Apple Numbers file"}
_CELL_WITH_VALUE = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*+(?<!/)>\s*<(?!/)')


def parse_workbook(content: bytes, parse_options: ParseOptions) -> ParsedTable:
    try:
        if content.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(content)))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheet_names = [sheet.name for sheet in sheets]
        visible_names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or sheet_names
        requested_name = parse_options.get_sheet(sheet_names)
        selected_name = select_sheet(
            requested_name,
            sheet_names,
            visible_names if requested_name or len(visible_names) == 1 else _find_data_sheets(workbook, visible_names),
        )
        supports_merged_cells = (
            not content.startswith(b"PK") or b"xl/workbook" in content
        )  # calamine lacks this for ods.
        sheet = workbook.get_sheet_by_name(selected_name, load_merged_cells=supports_merged_cells)
        merged_ranges = sheet.merged_cell_ranges if supports_merged_cells else []
    except (Refusal, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # A damaged archive can fail anywhere in zipfile, or panic in calamine.
        raise Refusal(f"The workbook is damaged, protected by a password, or not a workbook: {error}.") from None
    check_table_shape(0, sheet.width)
    rows = (
        (line_number, row)
        for line_number, row in _iter_sheet_rows(sheet, merged_ranges)
        if line_number > parse_options.skip
    )
    return replace(build_table(rows, parse_options), sheet_names=tuple(sheet_names), sheet_name=selected_name)


def _find_data_sheets(workbook: CalamineWorkbook, names: list[str]) -> list[str]:
    """Return the `names` of the sheets that have numeric rows, or else the name of the sheet with the most rows."""
    row_counts, data_sheet_names = {}, []
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        rows, row_counts[name] = sheet.to_python(nrows=_SAMPLE_ROW_COUNT), sheet.height
        if sheet.width > 1 and sum(any(is_number(str(cell).strip()) for cell in row) for row in rows) > 3:
            data_sheet_names.append(name)
    return data_sheet_names or [max(names, key=row_counts.__getitem__)]


def _iter_sheet_rows(
    sheet: CalamineSheet, merged_ranges: list[tuple[tuple[int, int], tuple[int, int]]]
) -> NumberedRows:
    """Yield the rows of `sheet`, repeating the value of a vertically merged cell in each row that it spans."""
    if not sheet.start or not sheet.height:
        return
    merges_by_top_row = defaultdict(list)
    for (top, left), (bottom, _) in merged_ranges:
        if 0 <= (column_index := left - sheet.start[1]) < sheet.width:
            merges_by_top_row[top].append((column_index, bottom))
    active_merges: dict[int, tuple[str, int]] = {}
    for row_index, cell_values in enumerate(sheet.iter_rows()):
        row = [str(value).upper() if isinstance(value, bool) else format_cell(value) for value in cell_values]
        active_merges = {column_index: merge for column_index, merge in active_merges.items() if row_index <= merge[1]}
        for column_index, (cell, _) in active_merges.items() if any(row) else ():
            row[column_index] = cell
        active_merges |= {
            column_index: (row[column_index], bottom) for column_index, bottom in merges_by_top_row.get(row_index, ())
        }
        yield row_index + 1, row


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    check_decompressed_size(sum(entry.file_size for entry in archive.infolist()))


def _check_archive(archive: zipfile.ZipFile) -> None:
    names = archive.namelist()
    if not any(name.startswith("xl/") or name == "content.xml" for name in names):
        descriptions = (
            description
            for directory, description in _UNSUPPORTED_ARCHIVES.items()
            if any(name.startswith(directory) for name in names)
        )
        description = next(descriptions, f"a zip archive (of {format_list(names, 3)})")
        raise create_unsupported_format_error(description)
    check_unpacked_size(archive)
    for name in names:
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            _check_sheet_extent(archive.read(name))


def _check_sheet_extent(sheet_xml: bytes) -> None:
    """Raise `Refusal` if the used range of `sheet_xml` exceeds `MAX_CELLS`.

    calamine allocates the whole range and aborts if memory runs out. The sheet's declared dimension can be stale, so
    the range is computed from the cell references.
    """
    column_letters, last_row = {b"A"}, 0
    for cell_match in _CELL_WITH_VALUE.finditer(sheet_xml):
        column_letters.add(cell_match[1])
        last_row = max(last_row, int(cell_match[2]))
    last_column = max(column_letters, key=_parse_column_number)
    if _parse_column_number(last_column) * last_row > MAX_CELLS:
        raise Refusal(
            f"A sheet has values as far as column {last_column.decode()} and row {last_row:,}."
            f" That exceeds the limit of {MAX_CELLS:,} cells. Clear any stray cells."
        )


def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * int(26**exponent) for exponent, letter in enumerate(reversed(letters)))
