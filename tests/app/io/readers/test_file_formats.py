"""Tables with unusual layouts, and the formats other than delimited text."""

import bz2
import contextlib
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from marginlab.app.document.document import Document
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.readers import (
    AmbiguousInputError,
    ColumnOptions,
    ParseOptions,
    build_dataset,
    build_matching_dataset,
    read_table_file,
    read_table_text,
)
from marginlab.core import Refusal
from marginlab.core.datasets.dataset import Dataset

ROW_COUNT = 24
X = np.random.default_rng(0).normal(5, 2, (ROW_COUNT, 2)).round(2)
Y = np.arange(ROW_COUNT) % 2
LABELS = np.array(["oak", "elm"])[Y]
SHUFFLED_IDS = np.random.default_rng(1).permutation(400)[:ROW_COUNT]
BINARY_FEATURE = np.arange(ROW_COUNT) // 2 % 2


def format_csv(header, *columns, separator=","):
    lines = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *lines] if header else lines) + "\n"


def save_to_bytes(save_function, *arguments, **keywords):
    save_function(buffer := io.BytesIO(), *arguments, **keywords)
    return buffer.getvalue()


def create_xlsx(rows, edit_sheet=lambda sheet: None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    edit_sheet(workbook.active)
    return save_to_bytes(workbook.save)


def create_zip(member_name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(member_name, "a,b\n")
    return buffer.getvalue()


@pytest.fixture
def parse_content(tmp_path):
    def parse_content(content, **parse_options):
        (path := tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table_file(path, ParseOptions(**parse_options))

    return parse_content


CLEAN_CSV = format_csv("u,v,kind", *X.T, LABELS)
RECORDS = [{"u": u, "v": v, "kind": kind} for (u, v), kind in zip(X.tolist(), LABELS.tolist(), strict=True)]
ROWS = [["u", "v", "kind"], *(list(record.values()) for record in RECORDS)]
ARFF_HEADER = "@relation r\n@attribute u real\n@attribute v real\n@attribute kind {oak, 'elm'} % two\n@data\n"
TABLE_VARIANTS = {
    "an index that repeats": format_csv(",u,v,kind", SHUFFLED_IDS % 9, *X.T, LABELS),
    "an index of two levels": format_csv(",,u,v,kind", Y, SHUFFLED_IDS, *X.T, LABELS),
    "an index saved twice": format_csv("Unnamed: 0.1,Unnamed: 0,u,v,kind", SHUFFLED_IDS, SHUFFLED_IDS, *X.T, LABELS),
    "R's X": format_csv("X,u,v,kind", SHUFFLED_IDS, *X.T, LABELS),
    "R's short header": format_csv("u v kind", SHUFFLED_IDS, *X.T, LABELS, separator=" "),
    "short serials": format_csv("", SHUFFLED_IDS + 1000, LABELS, *X.T),
    "codes": format_csv("u,v,seat,kind", *X.T, [f"{n}B" if n % 4 == 0 else n for n in SHUFFLED_IDS], LABELS),
    "settings above": "Operator,Ann,Lab\nRun,3,2\nGain,1.5\n\n" + CLEAN_CSV,
    "settings right above": "Gain,1.5\nRun,3\n" + CLEAN_CSV,
    "a remark of two lines": format_csv(
        "u,note,v,kind", X[:, 0], ['"a,\nb"', *SHUFFLED_IDS.astype(str)[1:] + "x"], X[:, 1], LABELS
    ),
    "spaces around quotes": format_csv("u,v,kind", *X.T, [f' "{kind}" ' for kind in LABELS]),
    "Orange, long words": "kind\tu\tv\tw\noak elm\tcontinuous\tcontinuous\tc\nclass\t\t\tweight\n"
    + format_csv("", LABELS, *X.T, Y + 0.5, separator="\t"),
    "Orange, no flags": "u\tv\tkind\nc\tc\td\n\t\t\n" + format_csv("", *X.T, LABELS, separator="\t"),
    "Orange, prefixes": format_csv("C#u,cD#kind,v,mD#class", X[:, 0], LABELS, X[:, 1], BINARY_FEATURE),
    "ARFF with weights": ARFF_HEADER + format_csv("", *X.T, LABELS, ["{2}"] * ROW_COUNT),
    "ARFF with spaces": ARFF_HEADER + format_csv("", *X.T, [f'"{kind}"' for kind in LABELS], separator=" "),
    "sparse ARFF": ARFF_HEADER + "".join(f"{{0 {u}, 1 {v}{', 2 elm' * y}}}\n" for (u, v), y in zip(X, Y, strict=True)),
    "JSON records": json.dumps(RECORDS, indent=2),
    "JSON in a code block": f"```json\n{json.dumps(RECORDS)}\n```\n",
    "JSON lines": "\n".join(map(json.dumps, RECORDS)),
    "JSON under a key": json.dumps({"title": "Trees", "data": RECORDS}),
    "JSON rows": json.dumps({"columns": ROWS[0], "index": list(range(ROW_COUNT)), "data": ROWS[1:]}),
    "JSON columns": json.dumps({name: dict(enumerate(record[name] for record in RECORDS)) for name in ROWS[0]}),
    "npz": save_to_bytes(np.savez_compressed, X=X, y=LABELS, feature_names=["u", "v"]),
    "npz without names": save_to_bytes(np.savez, X, LABELS),
    "npy of records": save_to_bytes(np.save, np.rec.fromarrays([*X.T, LABELS], names="u,v,kind")),
    "npy of text": save_to_bytes(np.save, np.column_stack([X, LABELS])),
    "mat with a cell array": save_to_bytes(scipy.io.savemat, {"meas": X, "species": LABELS.astype(object)}),
    "mat with points as columns": save_to_bytes(scipy.io.savemat, {"X": X.T, "Y": LABELS}),
    "mat with a second set": save_to_bytes(scipy.io.savemat, {"X": X, "y": LABELS, "Xval": -X, "yval": Y}),
    "sparse mat": save_to_bytes(scipy.io.savemat, {"X": scipy.sparse.csc_array(X), "y": LABELS}, do_compression=True),
    "gzip": gzip.compress(CLEAN_CSV.encode()),
    "bzip2": bz2.compress(CLEAN_CSV.encode()),
    "xz": lzma.compress(CLEAN_CSV.encode()),
    "spaces, then a tab": format_csv("", [f"{u} {v}" for u, v in X], LABELS, separator="\t"),
    "JSON data and target": json.dumps({"data": X.tolist(), "target": Y.tolist(), "target_names": ["oak", "elm"]}),
    "a sheet that starts at C3": create_xlsx(ROWS, lambda sheet: sheet.move_range(sheet.dimensions, 2, 2)),
}
MATLAB_VARIANTS = [variant for variant in TABLE_VARIANTS if "mat" in variant.split()]


@pytest.mark.parametrize("variant", TABLE_VARIANTS)
def test_format_variant_parses_to_expected_points(parse_content, variant):
    data = build_dataset(parse_content(TABLE_VARIANTS[variant])).data
    assert data.X.tolist() == X.tolist()
    assert ([data.classes[code] for code in data.codes], data.dropped_rows) == (LABELS.tolist(), 0)


@pytest.mark.parametrize("variant", MATLAB_VARIANTS)
def test_truncated_matlab_file_is_rejected(parse_content, variant):
    for length in range(len("MATLAB 5.0 MAT"), 400, 7):
        with pytest.raises(Refusal):
            build_dataset(parse_content(TABLE_VARIANTS[variant][:length]))


# Excludes MATLAB files, because each starts a subprocess. test_matrices.py corrupts those.
@given(st.sampled_from([variant for variant in TABLE_VARIANTS if variant not in MATLAB_VARIANTS]), st.data())
def test_corrupted_file_parses_to_finite_data_or_raises_refusal(parse_content, variant, data):
    content = bytearray(
        TABLE_VARIANTS[variant] if isinstance(TABLE_VARIANTS[variant], bytes) else TABLE_VARIANTS[variant].encode()
    )
    start_index = data.draw(st.integers(0, len(content)))
    content[start_index : start_index + data.draw(st.integers(0, 60))] = data.draw(
        st.sampled_from([b"", b"'", b"{", b"\n", b"]"])
    )
    with contextlib.suppress(Refusal):
        assert np.isfinite(build_dataset(parse_content(bytes(content))).data.X).all()


def test_label_is_inferred_within_a_single_matrix(parse_content):
    data = build_dataset(parse_content(save_to_bytes(np.save, np.column_stack([X, 2.0 * Y - 1])))).data
    assert (data.X.tolist(), data.classes) == (X.tolist(), ("-1", "1"))


def test_sheet_option_selects_one_of_several_matrices(parse_content):
    content = save_to_bytes(np.savez, X_old=X, y_old=Y, X_new=-X, y_new=1 - Y)
    with pytest.raises(AmbiguousInputError, match="X_old, X_new"):
        parse_content(content)
    data = build_dataset(parse_content(content, sheet="X_new")).data
    assert (data.X.tolist(), data.codes.tolist()) == ((-X).tolist(), (1 - Y).tolist())


def test_merged_cell_fills_its_rows_in_an_offset_table(parse_content):
    def merge_cells(sheet):
        sheet.merge_cells("B3:B5")
        sheet.merge_cells("B6:B7")

    rows = [[], [None, "tree", "u"], *([None, tree, u] for tree, u in zip("ooo" + "ee", X[:5, 0], strict=True))]
    import_result = build_dataset(parse_content(create_xlsx(rows, merge_cells)))
    assert (import_result.data.classes, import_result.data.codes.tolist()) == (("e", "o"), [1, 1, 1, 0, 0])


def test_skip_option_skips_leading_lines(parse_content):
    content = "1,2,oak\n3,4,elm\n5,6,oak\n" + CLEAN_CSV
    assert build_dataset(parse_content(content, skip=3)).data.X.tolist() == X.tolist()
    assert build_dataset(parse_content(create_xlsx([[1, 2, "oak"]] * 3 + ROWS), skip=3)).data.X.tolist() == X.tolist()


@pytest.mark.parametrize(
    ("content", "expected_name"),
    [
        (format_csv("u,paid,member", X[:, 0], np.where(Y, "Yes", "No"), np.where(BINARY_FEATURE, "Yes", "No")), "paid"),
        (format_csv("u,kind,plan_a,plan_b", X[:, 0], LABELS, BINARY_FEATURE == 1, BINARY_FEATURE == 0), "kind"),
        (format_csv("sex,u,default,v", np.where(BINARY_FEATURE, "m", "f"), X[:, 0], Y, X[:, 1]), "default"),
        (format_csv("bought,u,gender", Y, X[:, 0], np.where(BINARY_FEATURE, "m", "f")), "bought"),
    ],
)
def test_ambiguous_label_raises(parse_content, content, expected_name):
    with pytest.raises(AmbiguousInputError, match=expected_name):
        build_dataset(parse_content(content))


def test_alternative_label_is_reported_as_ambiguous(parse_content):
    assert build_dataset(parse_content(CLEAN_CSV)).is_unambiguous
    import_result = build_dataset(parse_content(format_csv("u,smoker,kind", X[:, 0], BINARY_FEATURE, LABELS)))
    assert (import_result.data.label, import_result.is_unambiguous) == ("kind", False)
    assert "It could also be smoker" in import_result.warnings[-1]


def test_empty_label_column_is_reported(parse_content):
    content = format_csv("u,smoker,target", X[:, 0], BINARY_FEATURE, [""] * ROW_COUNT)
    with pytest.raises(AmbiguousInputError, match="The label column target is empty"):
        build_dataset(parse_content(content))
    assert build_dataset(parse_content(content), ColumnOptions(label="smoker")).warnings == (
        "Not used as features: target (empty).",
    )


def test_last_column_of_a_large_truth_table_is_the_label(parse_content):
    inputs = (np.arange(16)[:, None] >> np.arange(4)) & 1
    assert (
        build_dataset(parse_content(format_csv("a,b,c,d,odd", *inputs.T, inputs.sum(axis=1) % 2))).data.label == "odd"
    )


def test_test_set_uses_the_training_one_hot_encoding(parse_content):
    content = "color,wet,u,label\nred,no,1.5,a\nblue,yes,2.5,b\ngreen,no,3.5,a\n,no,4.5,b\nred,yes,5.5,b\n"
    data = build_dataset(parse_content(content), ColumnOptions(features=["color", "wet", "u"])).data
    assert data.features == ("color=blue", "color=green", "color=red", "wet=yes", "u")
    assert data.X.tolist() == [[0, 0, 1, 0, 1.5], [1, 0, 0, 1, 2.5], [0, 1, 0, 0, 3.5], [0, 0, 1, 1, 5.5]]
    test_data = build_matching_dataset(parse_content("u,wet,color,label\n7.5,no,Red,a\n8.5,no,pink,b\n"), data).data
    assert test_data.X.tolist() == [[0, 0, 1, 0, 7.5], [0, 0, 0, 0, 8.5]]


def test_booleans_are_parsed_as_one_and_zero(parse_content):
    data = build_dataset(parse_content("hot,u,label\nTRUE,1.5,a\nfalse,2.5,b\n,3.5,a\nTrue,4.5,b\n")).data
    assert (data.X.tolist(), data.dropped_rows) == ([[1, 1.5], [0, 2.5], [1, 4.5]], 1)


@pytest.mark.parametrize(
    ("train", "test_data", "expected"),
    [
        ("1 0:1 1:2 2:3\n-1 1:5\n", "1 1:7\n-1 2:8\n", [[0, 7, 0], [0, 0, 8]]),
        ("1 1:2 2:3\n-1 1:5\n", "+1 0:9 1:7\n-1 3:8\n", [[7, 0], [0, 0]]),
    ],
)
def test_libsvm_test_set_is_matched_by_feature_index(parse_content, train, test_data, expected):
    data = build_matching_dataset(parse_content(test_data), build_dataset(parse_content(train)).data).data
    assert (data.X.tolist(), data.classes) == (expected, ("-1", "1"))


def test_headerless_table_matches_training_classes_and_column_order(parse_content):
    training_data = build_dataset(
        parse_content("u,v,gene\n" + "1.5,2,AA\n2.5,3,Aa\n" * 3), ColumnOptions(spelling="exact")
    ).data
    data = build_matching_dataset(read_table_text("9.5\t8\tAa\n7.5\t6\tAA\n"), training_data).data
    assert (data.features, data.X.tolist()) == (("u", "v"), [[9.5, 8], [7.5, 6]])
    assert [data.classes[code] for code in data.codes] == ["Aa", "AA"]


def test_table_with_thousands_of_columns_supports_import_and_feature_selection(parse_content):
    def generate_gene_table(gene_count):
        gene_values = np.random.default_rng(0).normal(size=(gene_count, 6)).round(3)
        return gene_values, format_csv(
            ",".join([*(f"g{gene_index}" for gene_index in range(gene_count)), "tumor"]), *gene_values, "ababab"
        )

    gene_values, content = generate_gene_table(2308)
    assert build_dataset(parse_content(content)).data.X.tolist() == gene_values.T.tolist()
    gene_values, content = generate_gene_table(7129)
    assert (
        build_dataset(parse_content(content), ColumnOptions(features=["g7000", "g3"])).data.X.tolist()
        == gene_values[[7000, 3]].T.tolist()
    )


@pytest.mark.parametrize("name", ["label", "Class", "target", "Total", "NA", "?", "1,234", "1.50", "fit: set", "a\nb"])
@pytest.mark.parametrize("row_index", [0, 5])
def test_csv_export_round_trip_preserves_any_class_name(parse_content, name, row_index):
    codes = (np.arange(6) == row_index).astype(np.int64)
    data = Dataset.from_arrays("points", ["1", "2"], X[:6], ["other", name], codes)
    reimported_data = build_dataset(
        parse_content(encode_points_csv(data, Document.from_dataset(data).problem.split, None))
    ).data
    assert (reimported_data.features, reimported_data.X.tolist()) == (("1", "2"), X[:6].tolist())
    assert [reimported_data.classes[code] for code in reimported_data.codes] == [
        ("other", name)[code] for code in codes
    ]


def create_sqlite_database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table points (x)")
        return connection.serialize()


@pytest.mark.parametrize(
    ("create_content", "expected_message"),
    [
        (lambda: pickle.dumps(RECORDS), "pickle"),
        (lambda: save_to_bytes(np.savez, X=X, y=LABELS.astype(object)), "pickled"),
        (lambda: save_to_bytes(np.savez, X=X, y=Y[:5]), "one label for each of the 24 rows"),
        (lambda: save_to_bytes(np.savez, X=X, y=Y)[:300], "damaged"),
        (lambda: gzip.compress(CLEAN_CSV.encode())[:-20], "compressed file is damaged"),
        (lambda: gzip.compress(bytes(101_000_000), 1), "100 MB"),
        (create_sqlite_database, "SQLite"),
        (lambda: create_zip("iris.csv"), "zip archive"),
        (lambda: create_zip("word/document.xml"), "Word"),
        (lambda: "<!DOCTYPE html>\n<html>", "web page"),
        (lambda: '{"cells": 3}', "contains no table"),
        (lambda: json.dumps(RECORDS)[:-9], "damaged"),
        (lambda: ARFF_HEADER + "1,2,oak\n1,elm\n", "line 7 has 2 values"),
        (lambda: CLEAN_CSV.replace("oak", '"oak', 1), "quotation mark on line 2"),
        (lambda: CLEAN_CSV.replace("oak", '"oak', 1).replace("elm", 'elm"', 1), "quotation mark on line 2"),
        (lambda: create_xlsx(ROWS, lambda sheet: sheet.cell(90_000, 16_000, "x")), "stray cells"),
        (lambda: "1 1:1\n" + "-1 2000:1\n" * 10_000, "10,000,000 cells"),
    ],
)
def test_error_message_names_the_format_or_the_defect(parse_content, create_content, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        build_dataset(parse_content(create_content()))


def test_declared_label_selected_as_a_feature_is_rejected():
    table = read_table_text(
        "".join(f"{2 * y - 1} 0:{flag} 1:{x}\n" for y, flag, x in zip(Y, BINARY_FEATURE, X[:, 0], strict=True))
    )
    with pytest.raises(Refusal, match=r'column 0 is the label.*"index 0"'):
        build_dataset(table, ColumnOptions(features=["0", "1"]))
    assert build_dataset(table, ColumnOptions(features=["index 0", "1"])).data.classes == ("-1", "1")
