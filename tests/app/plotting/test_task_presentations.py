"""One-class and regression fits can be plotted with every layer, view and timeline, and exported."""

import numpy as np
import pytest

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.lessons.captions import collect_placeholder_values
from marginlab.app.lessons.question_templates import build_question_templates
from marginlab.app.plotting.frozen_boundaries import freeze_boundary
from marginlab.app.plotting.hover import build_hover_info
from marginlab.app.plotting.layers import LAYERS
from marginlab.app.plotting.linked_views import get_available_linked_views
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.learners import SVM, SVR, LeastSquares, OneClassSVM

TABLE = np.random.default_rng(0).normal(size=(16, 3))


def create_document(learner, column_count):
    """Return a document with three classes, test rows, an unlabeled row and a pinned classifier."""
    feature_names = ("a", "b", "c")[:column_count]
    dataset = Dataset.from_arrays("", feature_names, TABLE[:, :column_count], "ABC", np.arange(16) % 3)
    document = Document.from_dataset(dataset.with_points(np.zeros((1, column_count)), -1), SVM())
    return document.with_pin().with_problem(learner=learner).with_selection(test_share=0.25)


@pytest.mark.parametrize("column_count", [2, 3])
@pytest.mark.parametrize(
    "learner", [OneClassSVM(), SVR(kernel="radial"), LeastSquares()], ids=lambda learner: learner.name
)
def test_every_view_has_a_model_and_a_tooltip(learner, column_count):
    document = create_document(learner, column_count).with_pin()
    document = document.with_view(layers=frozenset(LAYERS), drawer="points", panel="score")
    pipeline = PlotPipeline()
    view_changes = [{"mode": "panels"}, {"projection": "slice"}, {"projection": "components"}]
    view_changes += [{"beside": view_name} for view_name in get_available_linked_views(document)]
    view_changes += [
        {"timeline": unit, "step": step}
        for unit in pipeline.build_view_model(document).timeline_position.units
        for step in (0, 2)
    ]
    for changes in view_changes:
        view_model = pipeline.build_view_model(document.with_view(**changes))
        assert view_model.model.task is learner.task
        assert view_model.score_summary.stats
        assert build_hover_info(view_model, np.zeros(2), 0).lines[0].startswith("Row 1")


def test_regression_with_one_column_reports_the_missing_input():
    view_model = PlotPipeline().build_view_model(create_document(SVR(), 1))
    assert "needs an input and a target" in view_model.scenes[-1].message


def test_frozen_regression_path_matches_least_squares_line():
    document = Document.from_dataset(
        Dataset.from_arrays("", ("x", "t"), TABLE[:, :2], "AB", np.zeros(16, int)), LeastSquares()
    )
    xs, heights = np.vstack(freeze_boundary(PlotPipeline().build_view_model(document), "f").path_arrays).T
    assert heights == pytest.approx(np.polyval(np.polyfit(*TABLE[:, :2].T, 1), xs), abs=1e-4)


def test_a_slide_caption_reports_the_rmse():
    # The least-squares line through these points is t = 1, so the residuals are −1, 2 and −1.
    points = np.array([[0.0, 0.0], [1.0, 3.0], [2.0, 0.0]])
    dataset = Dataset.from_arrays("", ("x", "t"), points, "AB", np.zeros(3, int))
    fit = fit_problem(Document.from_dataset(dataset, LeastSquares()).problem)
    assert collect_placeholder_values(fit)["training_rmse"] == pytest.approx(2**0.5)
    assert list(build_question_templates(fit)) == ["A choice", "A number"]
