"""Labels stay near their anchors and avoid obstacles."""

import numpy as np
import pytest

from marginlab.app.document.document import Document
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.figure_layout import lay_out_figure
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.core.charts.marks import Lines, Markers, TextMark
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.learners.svm.learner import SVM
from tests.support.figure_layouts import PAGE, assert_no_occlusion, create_scene, lay_out_document

pytestmark = pytest.mark.usefixtures("desktop")


def test_labels_avoid_boundary_and_each_other():
    center = np.array([0.5, 0.5])
    marks = Lines([np.array([[0.5, 0], [0.5, 1]])], "boundary"), Markers(center[None], "point", 0)
    layout = lay_out_figure(
        PAGE,
        [create_scene(*marks, TextMark(center, "M = 1"), TextMark(center, "α = 2", "below"))],
        RenderContext(LIGHT_THEME),
    )
    assert_no_occlusion(layout)
    subplot = layout.subplots[0]
    assert [label.text_box.text for label in subplot.labels] == ["M = 1", "α = 2"]
    for text_box, _ in subplot.labels:
        assert not text_box.rect.left() <= subplot.viewport.rect.center().x() <= text_box.rect.right()
        assert (text_box.rect.center() - subplot.viewport.rect.center()).manhattanLength() < 70


def test_row_number_is_nearest_to_its_point():
    points = np.array([[0.5, 0.5], [0.535, 0.56]])
    subplot = lay_out_figure(
        PAGE,
        [create_scene(Markers(points, "point", 0), TextMark(points[0], "1", "number"))],
        RenderContext(LIGHT_THEME),
    ).subplots[0]
    distance_to_anchor, distance_to_neighbor = np.hypot(
        *(subplot.viewport.to_pixels(points) - subplot.labels[0].text_box.rect.center().toTuple()).T
    )
    assert distance_to_anchor < distance_to_neighbor


def test_row_number_is_outside_selection_ring_radius():
    X = np.array([[0.0, 0], [1, 3], [4, 1], [5, 4]])
    document = Document.from_dataset(
        Dataset.from_arrays("four", ("x1", "x2"), X, ["a", "b"], np.array([0, 0, 1, 1])), SVM()
    )
    (subplot,) = lay_out_document(document.with_view(layers=frozenset({"paper"}))).subplots
    assert len(subplot.labels) == 4
    for text_box, _ in subplot.labels:
        center, box = subplot.viewport.to_pixels(X[int(text_box.text) - 1]), text_box.rect
        nearest_point = np.clip(center, [box.left(), box.top()], [box.right(), box.bottom()])
        assert np.linalg.norm(nearest_point - center) > 12  # The outer radius of a selected point's ring.
