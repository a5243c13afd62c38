"""Tests of pasting text into the points table."""

import pytest

from marginlab.app.document.table_edits import paste_cells
from marginlab.core import Refusal
from marginlab.core.arrays import create_empty_indices
from tests.support.pasted_points import create_pasted_document


@pytest.mark.parametrize(
    "text", ["3\t4\tR\n2\t-1\t", "3,4,R\n2,-1", "3;4;R\n2;-1", "(3, 4) R\n(2, -1)", "3  4 R\r\n2 -1 ?\r\n"]
)
def test_points_are_pasted_with_any_delimiter(text):
    data = create_pasted_document(text).data
    assert (data.X.tolist(), data.classes[data.codes[0]], data.codes[1]) == ([[3, 4], [2, -1]], "R", -1)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (" ", "contains no cells"),
        ("1\n2", "x₂"),
        ("1 2 A maybe", "train or test"),
        ("1 2 3 4 5 6", "6 columns"),
        ("1 inf", "finite"),
    ],
)
def test_invalid_cells_are_refused(text, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        create_pasted_document(text)


def test_pasted_class_does_not_replace_a_class_with_points():
    document = paste_cells(create_pasted_document("0 0 A"), create_empty_indices(), 0, "1 1 yes\n2 2 no", 5)
    assert [document.data.classes[code] for code in document.data.codes] == ["A", "yes", "no"]
