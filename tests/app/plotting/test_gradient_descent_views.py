"""The arrows, the exact optimum and the pins of gradient descent, in the plot, in weight space and in its chart."""

import numpy as np
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import GradientDescent
from marginlab.core.charts.marks import Arrow, Lines
from marginlab.core.datasets.dataset import Dataset

DATA = Dataset.from_arrays("Two points", ("x1", "x2"), np.array([[-1.0, 0.0], [1.0, 2.0]]), ["a", "b"], np.arange(2))
DOCUMENT = Document.from_dataset(DATA, GradientDescent(regularization=0.5, eta=0.5, epochs=3))


def find_paths(scene, role):
    marks = (*scene.background_marks, *scene.foreground_marks)
    return [path for mark in marks if isinstance(mark, Lines) and mark.role == role for path in mark.paths]


def test_update_is_drawn_as_shrinkage_and_gradient_step():
    # Update 1 gives w = (0.5, 0). Update 2 adds −ηλw = (−0.125, 0), and ηyx = (0.5, 1).
    view_model = PlotPipeline().build_view_model(DOCUMENT.with_view(timeline="updates", step=2, beside="weights"))
    for scene in view_model.scenes[-1], view_model.linked_content.chart.scene:
        vectors = [(mark.tip - mark.tail).tolist() for mark in scene.foreground_marks if isinstance(mark, Arrow)]
        assert approx([-0.125, 0]) in vectors
        assert approx([0.5, 1]) in vectors


def test_exact_optimum_bisects_two_points():
    [path] = find_paths(PlotPipeline().build_view_model(DOCUMENT).scenes[-1], "optimum boundary")
    assert path.sum(axis=1) == approx(1)


def test_objective_without_minimum_shows_message_and_no_optimum_boundary():
    scene = PlotPipeline().build_view_model(DOCUMENT.with_params(loss="logistic", regularization=0)).scenes[-1]
    assert not find_paths(scene, "optimum boundary")
    assert "No minimum exists" in scene.footnote + scene.message


def test_pinned_fit_adds_weight_path_and_convergence_curve():
    view_model = PlotPipeline().build_view_model(DOCUMENT.with_pin().with_params(eta=0.1).with_view(beside="weights"))
    [path] = find_paths(view_model.linked_content.chart.scene, "pin 1")
    assert path[:3].tolist() == [[0, 0], [0.5, 0], [0.875, 1]]
    # J is 1 at w = 0. Its minimum is ½λ‖w‖² = 0.125, at the maximal margin w = (0.5, 0.5).
    [curve] = find_paths(view_model.charts[0].scene, "pin 1")
    assert curve[0] == approx([0, np.log10(0.875)])


def test_sweep_from_zero_regularization_has_no_cursor_on_its_log_axis():
    document = DOCUMENT.with_params(regularization=0).with_view(timeline="regularization")
    roles_by_title = {
        chart.scene.title: [mark.role for mark in chart.scene.background_marks]
        for chart in PlotPipeline().build_view_model(document).charts
    }
    assert roles_by_title.pop("Each weight") == ["line", "training error"]  # The line styles of w₁ and w₂.
    assert set(map(tuple, roles_by_title.values())) == {("series",)}
    charts_with_cursor = PlotPipeline().build_view_model(document.with_params(regularization=0.5)).charts
    assert {chart.scene.background_marks[0].role for chart in charts_with_cursor} == {"cursor"}
