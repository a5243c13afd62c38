"""Text tables and workbooks in common variants, missing values, ambiguities and size limits."""

import contextlib
import csv
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.readers import AmbiguousInputError, ColumnOptions, ParseOptions, build_dataset, read_table_file
from marginlab.core import Refusal
from marginlab.core.datasets.dataset import Dataset

X = [[1.5, 1250.5], [2.25, 980.0], [-3.5, 2100.25], [4.0, 1500.75], [0.5, 30.5], [6.75, 12.0]]
LABELS = ["café", "tea", "café", "tea", "café", "tea"]


def format_rows(template, header=None, format_number=str):
    lines = [
        template.format(x=format_number(x), y=format_number(y), label=label, i=index + 1)
        for index, ((x, y), label) in enumerate(zip(X, LABELS, strict=True))
    ]
    return "\n".join(([header] if header else []) + lines) + "\n"


def format_decimal_comma(value):
    return str(value).replace(".", ",")


CLEAN_CSV = format_rows("{x},{y},{label}", "size,price,drink")
TABLE_VARIANTS = {
    "clean": CLEAN_CSV,
    "no header": format_rows("{x},{y},{label}"),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "doubled tabs": CLEAN_CSV.replace(",", "\t").replace("2.25\t", "2.25\t\t"),
    "bars": CLEAN_CSV.replace(",", "|"),
    "aligned with spaces": format_rows("  {x:>6} {y:>9}   {label}", "size price drink"),
    "a commented-out row": format_rows("{x} {y} {label}") + "# 9.5 9.5 tea\n",
    "numpy's header": format_rows("{x} {y} {label}", "# size price drink"),
    "spaces after commas": CLEAN_CSV.replace(",", ", "),
    "decimal commas": format_rows("{x};{y};{label}", "size;price;drink", format_decimal_comma),
    "decimal commas, no header": format_rows("{x};{y};{label}", None, format_decimal_comma),
    "decimal commas and spaces": format_rows("{x} {y} {label}", None, format_decimal_comma),
    "quoted decimal commas": format_rows('"{x}","{y}","{label}"', "size,price,drink", format_decimal_comma),
    "thousands commas": format_rows('{x},"{y}",{label}', "size,price,drink", "{:,}".format),
    "thousands points": format_rows(
        "{x};{y};{label}", "size;price;drink", lambda value: f"{value:,}".translate(str.maketrans(",.", ".,"))
    ),
    "thousands spaces": format_rows(
        "{x};{y};{label}", "size;price;drink", lambda value: f"{value:,}".replace(",", "\xa0")
    ),
    "currency and minus signs": format_rows("{x},${y},{label}", "size,price,drink").replace("-", "−"),
    "byte-order mark": CLEAN_CSV.encode("utf-8-sig"),
    "Windows": CLEAN_CSV.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN_CSV.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN_CSV.replace("\n", "\r"),
    "title": "Drinks, as sold in 2020\n\n" + CLEAN_CSV,
    "padded title and empty rows": "Drinks,,\n,,\n" + CLEAN_CSV.replace("tea\n", "tea\n,,\n\n"),
    "trailing separators": CLEAN_CSV.replace("\n", ",\n"),
    "case and spaces in labels": CLEAN_CSV.replace("tea\n", " Tea  \n", 1),
    "other forms of letters and digits": CLEAN_CSV.replace("café", "cafe\u0301.", 1).replace("2.25", "２.２５"),
    "a row of units": CLEAN_CSV.replace("drink\n", "drink\ncl,cents,\n"),
    "a column of remarks": format_rows("{x},{y},{label},seen on day {i}", "size,price,drink,remark"),
    "label first": format_rows("{label},{x},{y}", "drink,size,price"),
    "id": format_rows("{i},{x},{y},{label}", "Id,size,price,drink"),
    "id, no header": format_rows("{i},{x},{y},{label}"),
    "pandas index": format_rows("{i},{x},{y},{label}", ",size,price,drink"),
    "R row names": format_rows('"r{i}" {x} {y} "{label}"', '"size" "price" "drink"'),
    "missing values in an unused column": format_rows("{x},{y},NA,{label}", "size,price,note,drink").replace(
        "NA", "hot", 1
    ),
    "a remark beside a row": CLEAN_CSV.replace("tea\n", "tea,check this\n", 1),
    "ARFF": "% drinks\n@RELATION d\n@attribute size real\n"
    "@attribute 'the price'\tREAL\n@attribute drink {café,tea}\n@DATA\n" + format_rows("{x},{y},'{label}'") + "%\n",
    "LIBSVM": format_rows("{label} 1:{x} 2:{y} "),
}


@pytest.fixture
def import_content(tmp_path):
    def import_content(content, parse_options=None, **column_options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return build_dataset(read_table_file(path, parse_options), ColumnOptions(**column_options))

    return import_content


def create_xlsx(**sheets):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def create_ods(rows):
    def format_cell(value):
        type_attributes = (
            'office:value-type="string"'
            if isinstance(value, str)
            else f'office:value-type="float" office:value="{value}"'
        )
        return f"<table:table-cell {type_attributes}><text:p>{value}</text:p></table:table-cell>"

    table_xml, buffer = (
        "".join(f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>" for row in rows),
        io.BytesIO(),
    )
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f'<office:body><table:table table:name="a">{table_xml}</table:table></office:body>'
        )
    return buffer.getvalue()


SHEET_ROWS = [["size", "price", "drink"], *([*point, label] for point, label in zip(X, LABELS, strict=True))]
TABLE_VARIANTS |= {
    "xlsx": create_xlsx(notes=[["about"]], data=[["Drinks"], [], *SHEET_ROWS]),
    "ods": create_ods(SHEET_ROWS),
}


@pytest.mark.parametrize("variant", TABLE_VARIANTS)
def test_format_variant_parses_to_expected_dataset(import_content, variant):
    data = import_content(TABLE_VARIANTS[variant]).data
    assert data.X.tolist() == X
    assert [data.classes[code] for code in data.codes] == LABELS
    assert data.dropped_rows == 0


@pytest.mark.parametrize("missing_token", ["", "NA", "?", "#DIV/0!", "14.6 9", "inf"])
def test_row_with_missing_value_is_dropped_and_reported(import_content, missing_token):
    import_result = import_content(CLEAN_CSV.replace("980.0", missing_token))
    assert (len(import_result.data), import_result.data.dropped_rows) == (5, 1)
    assert "line 3, where price is" in import_result.warnings[0]
    assert import_content(CLEAN_CSV.replace("980.0", missing_token), features=["size"]).data.dropped_rows == 0


def test_subtitle_repeated_header_and_total_rows_are_dropped(import_content):
    csv_text = format_rows("{label},{x},{y}", "drink,size,price")
    data = import_content(f"{csv_text}Second shop,,\n{csv_text}Total,23,11748\n").data
    assert (len(data), data.dropped_rows, data.classes) == (12, 3, ("café", "tea"))


def test_year_is_not_the_label_and_serial_number_is_not_a_feature(import_content):
    rng = np.random.default_rng(0)
    bird_rows = "".join(f"{'ab'[i % 2]},{rng.random():.2f},{rng.random():.2f},{2007 + i % 3}\n" for i in range(30))
    data = import_content("bird,bill,wing,year\n" + bird_rows).data
    assert (data.label, data.features) == ("bird", ("bill", "wing"))
    data = import_content(
        "".join(f"{rng.integers(10**5, 10**6)},{i % 7},{i % 5},{2 + i % 2 * 2}\n" for i in range(30))
    ).data
    assert (data.features, data.classes) == (("column 1", "column 2"), ("2", "4"))


def test_omitted_libsvm_entry_is_zero(import_content):
    data = import_content("+1 1:0.5 3:2\n-1 2:1\n+1\n").data
    assert (data.X.tolist(), data.classes) == ([[0.5, 0, 2], [0, 1, 0], [0, 0, 0]], ("-1", "+1"))


@pytest.mark.parametrize(
    ("content", "option_name", "parse_options", "column_options", "expected_first_value"),
    [
        ("x;kind\n1,234;a\n2,500;b\n", "decimal", ParseOptions(decimal="comma"), {}, 1.234),
        ("x;kind\n1,234;a\n2,500;b\n", "decimal", ParseOptions(decimal="point"), {}, 1234),
        ("x;kind\n1.234;a\n980;b\n", "decimal", ParseOptions(decimal="comma"), {}, 1234),
        ("shop,x,drink\n" + "n,1.5,a\ns,2.5,b\n" * 3, "label", None, {"label": "drink"}, 1.5),
        ("2019,2020,group\n" + "1.5,2,a\n2.5,3,b\n" * 3, "header", ParseOptions(header=True), {}, 1.5),
        ("Class,age,Survived\n" + "1,30.5,0\n2,3.5,1\n" * 3, "label", None, {"label": "Survived"}, 30.5),
        (create_xlsx(one=SHEET_ROWS, two=SHEET_ROWS), "sheet", ParseOptions(sheet="two"), {}, 1.5),
    ],
    ids=range(7),
)
def test_ambiguous_file_raises_until_the_option_is_set(
    import_content, content, option_name, parse_options, column_options, expected_first_value
):
    with pytest.raises(AmbiguousInputError) as exception_info:
        import_content(content)
    assert exception_info.value.option_name == option_name
    assert import_content(content, parse_options, **column_options).data.X[0, 0] == expected_first_value


def create_oversized_archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(101_000_000))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("create_content", "column_options", "expected_message"),
    [
        (lambda: "", {}, "empty"),
        (lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "Unsupported file format"),
        (lambda: b"PK\x03\x04 cut short", {}, "damaged"),
        (lambda: "a,b,label\n", {}, "no rows"),
        (lambda: CLEAN_CSV.replace("2100.25", "2,100.25"), {}, "Line 4 has more cells"),
        (lambda: CLEAN_CSV, {"label": "price"}, "price has 6 distinct values, so it contains continuous values"),
        (lambda: CLEAN_CSV, {"label": "colour"}, "no column called colour"),
        (lambda: CLEAN_CSV, {"features": ["drink"], "label": "drink"}, "cannot be a feature"),
        (lambda: "x,label\n" + "1,a\n2,b\n" * 100_001, {}, "200,000 rows"),
        (lambda: ("1," * 2501 + "a\n") * 3, {}, "limit is 2,500"),
        (lambda: "+1 1:1 999999999:1\n-1 1:2\n", {}, "limit is 25,000"),
        (lambda: "x,label\n" + "".join(f"{i}.5,c{i % 33}\n" for i in range(99)), {}, "limit is 32"),
        (lambda: bytes(100_000_001), {}, "100 MB"),
        (create_oversized_archive, {}, "100 MB"),
    ],
)
def test_invalid_table_error_names_the_cause(import_content, create_content, column_options, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        import_content(create_content(), **column_options)


name_strategy = st.sampled_from(
    ["=1+1", "<b>x</b>", '"); x("', "NA", "na", "a,b", "'q'", "-1", "+A", "@x", "1.0", "1", "é; ü", "id"]
)


@given(st.lists(name_strategy, min_size=5, max_size=5, unique=True), st.integers(0, 999))
def test_csv_export_round_trip_preserves_the_dataset(import_content, names, seed):
    rng = np.random.default_rng(seed)
    points = np.column_stack([np.arange(12), rng.normal(size=12) * 10.0 ** rng.integers(-9, 9)])
    data = Dataset.from_arrays("points", names[:2], points, names[2:], np.arange(12) % 3).with_points(
        np.ones((1, 2)), 0, is_test=True
    )
    problem = Document.from_dataset(data).problem
    content = encode_points_csv(data, problem.split, fit_problem(problem).model)
    reimported_data = import_content(content).data
    assert (reimported_data.features, reimported_data.classes) == (data.features, data.classes)
    for field in ("X", "codes", "is_test"):
        assert getattr(reimported_data, field).tolist() == getattr(data, field).tolist()
    cells = [cell for row in csv.reader(content.decode("utf-8-sig").splitlines()) for cell in row]
    assert not any(cell.startswith(("=", "@", "+A")) for cell in cells)


@given(st.sampled_from(list(TABLE_VARIANTS)), st.data())
def test_corrupted_table_parses_to_finite_data_or_raises_refusal(import_content, variant, data):
    content = bytearray(
        TABLE_VARIANTS[variant] if isinstance(TABLE_VARIANTS[variant], bytes) else TABLE_VARIANTS[variant].encode()
    )
    assert import_content(bytes(content)).data.X.tolist() == X  # The uncorrupted content must parse.
    for _ in range(data.draw(st.integers(1, 4))):
        start_index = data.draw(st.integers(0, len(content)))
        content[start_index : start_index + data.draw(st.integers(0, 60))] = data.draw(
            st.sampled_from([b"", b'"', b",,", b"\n", b"\xff", b":", b"e9"])
        )
    with contextlib.suppress(Refusal):
        assert np.isfinite(import_content(bytes(content)).data.X).all()


@pytest.mark.parametrize("row_index", range(1, len(X)))
@pytest.mark.parametrize("template", ["{x},,{label}", "{x},NA,{label}", ",,"])
def test_corrupted_row_is_dropped_and_other_rows_are_unchanged(import_content, row_index, template):
    lines = CLEAN_CSV.splitlines()
    lines[1 + row_index] = template.format(x=X[row_index][0], label=LABELS[row_index])
    assert import_content("\n".join(lines)).data.X.tolist() == X[:row_index] + X[row_index + 1 :]
