"""Exporting and importing rows that have no class."""

import pytest

from marginlab.app.document.document import Document
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.readers import build_dataset, build_matching_dataset, read_table_file
from marginlab.core.datasets import built_in
from tests.support.pasted_points import create_pasted_document


@pytest.mark.parametrize("text", ["0 0 0\n5 1\n1 1 1\n6 2\n7 3", "5 1\n6 2"])
def test_csv_round_trip_preserves_unlabeled_rows(tmp_path, text):
    document = create_pasted_document(text)
    (path := tmp_path / "points.csv").write_bytes(encode_points_csv(document.data, document.problem.split, None))
    reloaded_data = (import_result := build_dataset(read_table_file(path))).data
    assert import_result.is_unambiguous
    assert (reloaded_data.X.tolist(), reloaded_data.codes.tolist()) == (
        document.data.X.tolist(),
        document.data.codes.tolist(),
    )
    assert reloaded_data.classes == document.data.classes


def test_unlabeled_rows_of_test_file_become_query_rows(tmp_path):
    (path := tmp_path / "test.csv").write_text("x1,x2,y,fit: set\n1,1,1,train\n5,1,,predict\n0,0,0,train\n")
    data = built_in("and").with_test_set(build_matching_dataset(read_table_file(path), built_in("and")).data)
    split = Document.from_dataset(data).problem.split
    assert (split.test_rows.tolist(), split.query_rows.tolist(), data.codes[4:].tolist()) == ([4, 6], [5], [1, -1, 0])
