"""The legend entry of the held-out rows."""

from marginlab.core.charts.marks import LegendEntry
from tests.app.plotting.test_probability_layer import create_document
from tests.support.view_models import build_view_model


def test_legend_names_the_validation_rows():
    document = create_document().with_selection(test_share=0.3).with_layer("test", True)
    for folds, expected_label in ((10, "test point"), ("validation", "validation point")):
        assert LegendEntry(expected_label, "test") in build_view_model(document, folds=folds).scenes[-1].legend
