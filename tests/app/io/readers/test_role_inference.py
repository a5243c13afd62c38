"""Inference of the label, id and group columns and of the header row, and labels from a separate file."""

import itertools

import numpy as np
import pytest

from marginlab.app.io.readers import (
    AmbiguousInputError,
    ParseOptions,
    build_dataset,
    build_matching_dataset,
    read_table_text,
)
from marginlab.core import Refusal

ROW_COUNT = 24
ROW_INDICES = np.arange(ROW_COUNT)
U, V = np.random.default_rng(0).normal(5, 2, (2, ROW_COUNT)).round(2)
Y = ROW_INDICES % 2
LABELS = np.array(["oak", "elm"])[Y]


def format_csv(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))]) + "\n"


def import_columns(header, *columns):
    return build_dataset(read_table_text(format_csv(header, *columns)))


@pytest.mark.parametrize("name", ["hours", "UV index", "body_mass_index", "rank", "day"])
def test_sequential_integer_column_with_descriptive_header_is_a_feature(name):
    assert import_columns(f"{name},u,v,class", ROW_INDICES + 1, U, V, LABELS).data.features == (name, "u", "v")


@pytest.mark.parametrize("name", ["index", "row", "No."])
def test_row_id_header_is_dropped_only_if_its_values_are_unique(name):
    import_result = import_columns(f"{name},u,v,class", ROW_INDICES, U, V, LABELS)
    assert (import_result.data.features, import_result.data.groups) == (("u", "v"), None)
    assert import_result.column_notes == (f"Not used as features: {name} (an id).",)
    assert import_columns(f"{name},u,v,class", ROW_INDICES % 9, U, V, LABELS).data.features == (name, "u", "v")


@pytest.mark.parametrize("name", ["subject", "patient_id", "ID", "Participant No", "userId", "sample"])
def test_id_column_with_duplicates_is_used_as_group_column(name):
    ids = [f"{index // 3 + 100}" for index in ROW_INDICES[:-1]] + ["NA"]
    content = format_csv(f"{name},u,v,class", ids, U, V, LABELS)
    data = build_dataset(read_table_text(content)).data
    assert (data.features, data.group_name) == (("u", "v"), name)
    assert data.groups.tolist() == [*(ROW_INDICES[:-1] // 3), -1]
    assert build_matching_dataset(read_table_text(content), data).data.groups.tolist() == data.groups.tolist()


def test_subject_id_takes_precedence_over_other_repeating_ids():
    import_result = import_columns("trial_id,subject,u,class", ROW_INDICES % 4, ROW_INDICES // 4, U, LABELS)
    assert (import_result.data.group_name, import_result.data.features, import_result.is_unambiguous) == (
        "subject",
        ("u",),
        False,
    )


def test_column_note_lists_every_unused_column():
    column_names = [f"a long descriptive header {letter}" for letter in "abcdefghijkl"]
    import_result = import_columns(
        ",".join([*column_names, "u", "class"]), *[[f"w{i}" for i in ROW_INDICES]] * len(column_names), U, Y
    )
    assert all(name in import_result.column_notes[0] for name in column_names)


@pytest.mark.parametrize(
    ("header", "columns", "alternative"),
    [
        ("Species,u,adopted", (LABELS, U, ROW_INDICES // 2 % 2), "adopted"),
        ("Class,u,upgraded", (ROW_INDICES % 3 + 1, U, np.where(Y, "yes", "no")), "upgraded"),
        ("u,faults,v,speed", (U, ROW_INDICES % 4, V, ROW_INDICES % 3 + 1), "faults"),
        ("grade,u,Q1,Q2", (ROW_INDICES % 4, U, ROW_INDICES % 3, Y), "grade"),
        ("y,u,v,smoker", (Y, U, V, ROW_INDICES // 2 % 2), "y, smoker"),
        ("u,failed,v,speed", (U, Y, V, 30 * 2 ** (ROW_INDICES % 3)), "failed"),
        ("u,true_class,v,smoker", (U, Y, V, ROW_INDICES % 3), "true_class"),
    ],
)
def test_label_with_a_plausible_alternative_raises(header, columns, alternative):
    with pytest.raises(AmbiguousInputError, match=alternative):
        import_columns(header, *columns)


@pytest.mark.parametrize("input_count", [2, 3, 4])
@pytest.mark.parametrize("output_name", ["verdict", "result"])
def test_truth_table_with_a_text_output_is_unambiguous(input_count, output_name):
    rows = list(itertools.product([True, False], repeat=input_count))
    outputs = ["open" if all(row) else "shut" for row in rows]
    import_result = import_columns(",".join([*"pqrs"[:input_count], output_name]), *zip(*rows, strict=True), outputs)
    assert (import_result.data.label, import_result.is_unambiguous) == (output_name, True)
    assert import_result.data.X.tolist() == np.array(rows, float).tolist()


def test_truth_table_of_letters_is_not_ambiguous():
    data = import_columns("p,q,lamp", "TTFF", "TFTF", ["on", "off", "off", "off"]).data
    assert (data.label, data.X.tolist()) == ("lamp", [[1, 1], [1, 0], [0, 1], [0, 0]])


def test_class_codes_take_precedence_over_a_binary_feature():
    assert import_columns("u,smoker,cluster", U, Y, ROW_INDICES % 3).data.label == "cluster"


def test_first_row_of_placeholders_and_a_class_is_ambiguous():
    with pytest.raises(AmbiguousInputError, match="first row"):
        import_columns("n.d.,n.d.,oak", U, V, LABELS)


@pytest.mark.parametrize("first_row", ["target,6.5,7.25", "label,0,1", "oak,low,high"])
def test_data_row_below_the_header_is_not_the_header(first_row):
    table = read_table_text(format_csv(f"kind,u,v\n{first_row}", LABELS, U, V))
    assert (table.column_names, len(table)) == (["kind", "u", "v"], ROW_COUNT + 1)


def test_first_row_of_numbers_with_a_label_name_is_ambiguous():
    content = format_csv("target,6.5,7.25", LABELS, U, V)
    with pytest.raises(AmbiguousInputError, match="first row"):
        read_table_text(content)
    assert len(read_table_text(content, ParseOptions(header=False))) == ROW_COUNT + 1
    assert read_table_text(format_csv("label,0,1", LABELS, U, V)).column_names == ["label", "0", "1"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LABELS),
        "\r\n".join(["kind", *LABELS, ""]),
        " ".join(LABELS),
        ", ".join(LABELS),
        format_csv(",kind", ROW_INDICES, LABELS),
    ],
    ids=["lines", "header", "spaces", "commas", "index"],
)
@pytest.mark.parametrize("header", ["u,v", ""])
def test_label_file_is_matched_by_row_order(tmp_path, content, header):
    (path := tmp_path / "labels").write_bytes(content.encode())
    data = build_dataset(read_table_text(format_csv(header, ROW_INDICES % 5, V), ParseOptions(label_file=path))).data
    assert data.X.tolist() == np.column_stack([ROW_INDICES % 5, V]).tolist()
    assert [data.classes[code] for code in data.codes] == LABELS.tolist()


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("\n".join(["oak", *LABELS]), "25 labels"),
        (format_csv("id,kind", ROW_INDICES[::-1], LABELS), "id matches no column"),
    ],
    ids=["surplus label", "reordered ids"],
)
def test_misaligned_label_file_is_rejected(tmp_path, content, expected_message):
    (path := tmp_path / "labels").write_text(content)
    with pytest.raises(Refusal, match=expected_message):
        read_table_text(format_csv("id,u", ROW_INDICES, U), ParseOptions(label_file=path))
