"""The legend entries of the two classes of a binary classifier."""

import pytest

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core.datasets import built_in
from tests.support.slide_pages import create_three_point_document


@pytest.mark.parametrize(
    ("class_names", "expected_labels"),
    [
        (("1", "2"), ["label = 1 (negative class)", "label = 2 (positive class)"]),
        (("0", "1"), ["label = 0 (negative class)", "label = 1 (positive class)"]),
        (("-1", "1"), ["label = −1", "label = 1"]),
        (("A", "B"), ["A (−1)", "B (+1)"]),
    ],
)
def test_legend_omits_numeric_sign_suffix_for_numeric_class_names(class_names, expected_labels):
    [scene] = PlotPipeline().build_view_model(create_three_point_document(classes=class_names)).scenes
    assert [entry.label for entry in scene.legend[:2]] == expected_labels


def test_legend_omits_label_column_named_y():
    [scene] = PlotPipeline().build_view_model(Document.from_dataset(built_in("and"))).scenes
    assert [entry.label for entry in scene.legend[:2]] == ["class 0 (negative class)", "class 1 (positive class)"]
