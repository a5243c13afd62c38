"""The fast path for columns of decimal numbers returns exactly the result of the row-by-row parser."""

import random
from unittest import mock

import pytest

from marginlab.app.io.readers import ParseOptions, build_dataset, decimal_columns, read_table_text, table_builder
from marginlab.core import Refusal

IRREGULAR_CELLS = [
    "",
    " ",
    "NA",
    "nan",
    "inf",
    "1e999",
    "-0",
    " 4 ",
    "\xa07",
    "1_0",
    "١",
    "1.234",
    "1,234",
    "Total",
    "#",
]
IRREGULAR_LINES = ["", " ", "1", "# A comment", "{0}{0}{0}", "1{0}2{0}3{0}4{0}5{0}6"]


def generate_text(seed):
    """Return a table of 260 rows with random column types, and up to two irregular cells or lines."""
    rng = random.Random(seed)
    separator = rng.choice(",;\t|")
    decimal_mark = "." if separator == "," else rng.choice(".,")
    cell_factories = [
        lambda: f"{rng.gauss(0, 9):.5f}".replace(".", decimal_mark),
        lambda: f" {rng.gauss(0, 9)!r}".replace(".", decimal_mark),
        lambda: f"{rng.uniform(1, 9):.3f}".replace(".", decimal_mark),  # The mark could separate thousands.
        lambda: str(rng.randrange(1000)),
        lambda: rng.choice(["a", " b", f"c{decimal_mark}d"]),
    ]
    factories = rng.sample([cell_factories[0], *rng.choices(cell_factories, k=3)], 4)
    rows = [[*(create_cell() for create_cell in factories), rng.choice(["no", "yes"])] for _ in range(260)]
    for _ in range(rng.randrange(3)):
        row = rng.choice([rng.randrange(260), rng.randrange(199, 203), 259])
        if rng.random() < 0.8:
            rows[row][rng.randrange(len(rows[row]))] = rng.choice(IRREGULAR_CELLS)
        else:
            rows[row] = [rng.choice(IRREGULAR_LINES).format(separator)]
    header = rng.choice(["", separator.join(["p", "q", "r", "s", "label\n"])])
    return header + "\n".join(map(separator.join, rows)) + "\n"


def read_fields(text, parse_options):
    """Return the comparable fields of the table and the dataset in `text`, or the message of a `Refusal`."""
    try:
        imported_dataset = build_dataset(table := read_table_text(text, parse_options))
    except Refusal as refusal:
        return str(refusal)
    columns = [
        (column.header, column.get_cells(), column.numbers is not None and column.numbers.tobytes())
        for column in table.columns
    ]
    return columns, table.line_numbers.tolist(), imported_dataset.data.X.tobytes(), imported_dataset.warnings


@pytest.mark.parametrize("seed", range(60))
def test_fast_path_matches_row_parser(seed):
    text, parse_options = generate_text(seed), ParseOptions(decimal=[None, None, None, "point", "comma"][seed % 5])
    with mock.patch.object(table_builder, "get_plain_body", return_value=None):
        expected_fields = read_fields(text, parse_options)
    with mock.patch.multiple(decimal_columns, _MIN_ROW_COUNT=0, _BATCH_CELL_COUNT=180):
        assert read_fields(text, parse_options) == expected_fields


@pytest.mark.parametrize(("separator", "decimal_mark"), [(",", "."), (";", ",")])
def test_import_and_preview_do_not_extract_the_text_of_decimal_columns(separator, decimal_mark):
    lines = [f"{row}{decimal_mark}25{separator} {-row}{decimal_mark}5{separator}{'ab'[row % 2]}" for row in range(3000)]
    with mock.patch.object(decimal_columns._PlainLines, "column_texts", property(pytest.fail)):
        table = read_table_text("\n".join(lines))
        assert build_dataset(table).data.X[2999].tolist() == [2999.25, -2999.5]
        assert table.columns[1].create_cell_getter()(2999) == f"-2999{decimal_mark}5"
    assert [type(column.content).__name__ for column in table.columns] == ["DecimalCells", "DecimalCells", "str"]
