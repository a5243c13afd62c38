"""The fast path for delimited text whose data rows are unquoted and have equal width."""

import numpy as np

from marginlab.app.io.readers.common import check_table_shape
from marginlab.app.io.readers.number_parsing import CELL_SEPARATOR
from marginlab.core.arrays import IntArray
from marginlab.core.errors import Refusal

BLOCK_LENGTH = 50_000  # In characters. The cells of one block fit in the CPU cache.
_ASCII_WHITESPACE = [character for character in map(chr, range(128)) if character.isspace() and character != "\n"]


def get_plain_body(text: str, separator: str, first_line_number: int, column_count: int) -> tuple[str, IntArray] | None:
    """Return the lines of `text` from `first_line_number` onward, without trailing line breaks, and their numbers.

    Return None if the row-by-row parser is required: if `text` has a quotation mark or exceeds a size limit.
    """
    if separator == " " or '"' in text:
        return None
    body_start, body_end = 0, len(text)
    for _ in range(first_line_number - 1):
        body_start = text.index("\n", body_start) + 1
    while text[body_end - 1] == "\n":
        body_end -= 1
    row_count = text.count("\n", body_start, body_end) + 1
    try:
        check_table_shape(row_count, column_count)
    except Refusal:
        return None
    return text[body_start:body_end], np.arange(first_line_number, first_line_number + row_count)


def split_plain_columns(text: str, separator: str, column_count: int) -> list[str] | None:
    """Return the joined cells of each column of `text`, whose lines are unquoted data rows.

    Return None if a row is blank, is not shorter than `BLOCK_LENGTH`, has an empty first cell or does not have
    `column_count` cells between occurrences of `separator`.
    """
    block_start, text_end = 0, len(text)
    column_chunks: list[list[str]] = [[] for _ in range(column_count)]
    while block_start < text_end:
        max_block_end = block_start + BLOCK_LENGTH
        block_end = text.rfind("\n", block_start, max_block_end) if max_block_end < text_end else text_end
        if block_end < 0 or not (columns := _split_block(text[block_start:block_end], separator, column_count)):
            return None
        for chunks, cells in zip(column_chunks, columns, strict=True):
            chunks.append(CELL_SEPARATOR.join(cells))
        block_start = block_end + 1
    return [CELL_SEPARATOR.join(column_chunks.pop(0)) for _ in range(column_count)]


def _split_block(block: str, separator: str, column_count: int) -> list[list[str]] | None:
    """Return the stripped cells of each of the `column_count` columns of `block`, or None if a row is irregular."""
    # Each line break becomes a cell, so the rows have equal width exactly if the line breaks are `stride` cells apart.
    cells, stride = block.replace("\n", f"{separator}\n{separator}").split(separator), column_count + 1
    line_break_count = block.count("\n")
    if len(cells) != line_break_count * stride + column_count:
        return None
    if cells[column_count::stride].count("\n") != line_break_count:
        return None
    if not block.isascii() or any(character in block for character in _ASCII_WHITESPACE if character != separator):
        cells = list(map(str.strip, cells))
    columns = [cells[column_index::stride] for column_index in range(column_count)]
    return columns if all(columns[0]) else None
