"""The fast path for plain delimited text returns exactly the result of the row-by-row parser."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marginlab.app.io.readers import plain_text, table_builder
from marginlab.app.io.readers.format_detection import read_table_text
from marginlab.app.io.readers.number_parsing import CELL_SEPARATOR, parse_numeric_columns
from marginlab.core import Refusal

CELLS = st.sampled_from(["1", "-2.5", "3e2", "0,5", "1_0", "١", "nan", "NA", "", " ", " 4 ", "\xa07", "café", '"a"'])
ROWS = st.lists(CELLS, min_size=3, max_size=3)


def read_table_fields(text):
    """Return the comparable fields of the table in `text`, or the message of its `Refusal`."""
    try:
        table = read_table_text(text)
    except Refusal as refusal:
        return str(refusal)
    columns = [
        (column.header, column.joined_text, column.numbers is not None and column.numbers.tobytes())
        for column in table.columns
    ]
    return columns, table.line_numbers.tolist(), table.ambiguities, table.empty_column_names


def assert_parsers_agree(text):
    with mock.patch.object(table_builder, "get_plain_body", return_value=None):
        expected_fields = read_table_fields(text)
    with mock.patch.object(plain_text, "BLOCK_LENGTH", 40):
        assert read_table_fields(text) == expected_fields


@given(
    st.sampled_from(["", "x,y,label\n", "A title\n\nx,y,label\n"]),
    st.lists(ROWS, max_size=8),
    st.lists(st.lists(CELLS, max_size=5), max_size=2),
    st.sampled_from(",;\t|"),
    st.sampled_from(["", "\n", "\n\n"]),
)
def test_fast_path_matches_row_parser(header, regular_rows, irregular_rows, separator, suffix):
    rows = [["1.5", "2", "a"], ["2.5", "3", "b"]] * 4 + irregular_rows + regular_rows
    assert_parsers_agree(header.replace(",", separator) + "\n".join(map(separator.join, rows)) + suffix)


@pytest.mark.parametrize(
    "irregular_lines", ["1,2\n3,4,a,\n", "\n", ",,\n", " ,2,a\n", "1,2,a,5\n", "1" * 50 + ",2,a\n"]
)
def test_irregular_lines_after_header_sample_match_row_parser(irregular_lines):
    assert_parsers_agree("x,y,label\n" + "1.5,2,a\n2.5,3,b\n" * 150 + irregular_lines + "4,5,b\n")


def test_plain_file_does_not_use_row_parser():
    with mock.patch.object(table_builder, "_join_columns", side_effect=AssertionError):
        table = read_table_text("x,y,label\n" + "1.5, 2,a\n2.5, 3,b\n" * 5000)
    assert table.columns[1].get_cells() == ["2", "3"] * 5000
    assert table.line_numbers.tolist() == list(range(2, 10_002))


@given(st.lists(st.from_regex(r"[-+]?[0-9]{1,20}(\.[0-9]{0,25})?(e-[0-9]{1,3})?", fullmatch=True), min_size=1))
def test_numbers_are_rounded_like_builtin_float(cells):
    [numbers] = parse_numeric_columns([("x", CELL_SEPARATOR.join(cells))], "point", ",")
    assert numbers.tobytes() == np.array([float(cell) for cell in cells]).tobytes()
