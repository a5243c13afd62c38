"""The probability layer, the probability scores and the decision threshold, from a document to its view model."""

import numpy as np
import pytest
from pytest import approx
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, log_loss

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Slide
from marginlab.app.io.serialization import load_project, save_project
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.options.command_builder import build_plot_command
from marginlab.app.plotting.effective_settings import build_setting_chips
from marginlab.app.plotting.hover import build_hover_info
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.plotting.reports.score_charts import build_calibration_chart, build_roc_chart
from marginlab.core import SVM, LogisticRegression, Monitor, Perceptron
from marginlab.core.charts.marks import Lines, Markers, TextMark
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import Dataset
from tests.core.learners.test_probabilities import create_blobs


def create_document(learner=None, class_count=2, row_count=90):
    X, y = create_blobs(class_count, row_count)
    data = Dataset.from_arrays("Blobs", ("x1", "x2"), X, list("abc")[:class_count], y)
    document = Document.from_dataset(data, learner or SVM()).with_layer("probability", True)
    return document.with_view(panel="score", drawer="points")


def find_marks(view_model, mark_type, role):
    scene = view_model.scenes[-1]
    marks = (*scene.background_marks, *scene.foreground_marks)
    return [mark for mark in marks if isinstance(mark, mark_type) and mark.role == role]


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("learner", [SVM(), SVM(kernel="radial"), LogisticRegression()])
def test_contours_table_hover_and_scores_match_model_fitted_without_test_rows(learner, class_count):
    document = create_document(learner, class_count).with_selection(test_share=0.3)
    view_model, split = PlotPipeline().build_view_model(document), document.problem.split
    model = learner.fit(split.X[split.train_rows], split.codes[split.train_rows])
    expected, test_codes = model.predict_proba(split.X), split.codes[split.test_rows]

    assert view_model.row_results.columns["probability of b"].values == approx(expected[:, 1])
    assert f"P(b) = {expected[0, 1]:.3f}" in " ".join(build_hover_info(view_model, split.X[0], 0).lines)
    assert view_model.metrics[1].log_loss == approx(log_loss(test_codes, expected[split.test_rows]))
    frequencies, probabilities = calibration_curve(test_codes == 1, expected[split.test_rows, 1], n_bins=5)
    chart = build_calibration_chart(view_model.metrics[1], 1)
    assert chart.data.positions == approx(np.column_stack([probabilities, frequencies]))
    labels = find_marks(view_model, TextMark, "contour")
    assert len(labels) >= 3
    for label in labels:
        [label_probabilities] = model.predict_proba([label.point])
        probability = label_probabilities[1] if class_count == 2 else label_probabilities.max()
        assert probability == approx(float(label.text), abs=0.02)


def test_platt_scaling_does_not_run_without_layer():
    view_model = PlotPipeline().build_view_model(create_document().with_layer("probability", False))
    assert view_model.metrics[0].probabilities is None
    assert not [analysis for analysis in view_model.fit.analysis_results if "calibrate" in str(analysis)]


def test_training_step_does_not_use_sigmoid_of_finished_fit():
    view_model = PlotPipeline().build_view_model(create_document(Perceptron()).with_view(step=2))
    assert view_model.probability_model is None
    assert "only to the finished fit" in view_model.scenes[0].footnote


def test_sweep_step_is_calibrated_at_the_displayed_cost():
    view_model = PlotPipeline().build_view_model(create_document(row_count=30).with_view(timeline="cost", step=10))
    split = view_model.fit.split
    expected = view_model.sweep_fit.learner.fit(split.X, split.codes).predict_proba(split.X)
    assert view_model.row_results.columns["probability of b"].values == approx(expected[:, 1], abs=1e-6)


def test_calibration_with_too_few_rows_shows_warning():
    assert "at least two folds" in PlotPipeline().build_view_model(create_document(row_count=3)).scenes[0].warnings[0]


@pytest.mark.parametrize("visibility", ["points", "boundary"])
def test_open_question_hides_probabilities_and_threshold(visibility):
    document = create_document(LogisticRegression()).with_view(threshold=1.0)
    view_model = PlotPipeline().build_view_model(document, visibility=visibility)
    assert not any([view_model.probability_model, view_model.row_results, *view_model.metrics])
    assert not find_marks(view_model, Lines, "contour") + find_marks(view_model, Lines, "dotted")
    assert build_hover_info(view_model, np.zeros(2), None) is None


def test_threshold_moves_boundary_error_marks_and_confusion_matrix():
    document = create_document().with_view(threshold=0.8)
    view_model, split = PlotPipeline().build_view_model(document), document.problem.split
    model = SVM().fit(split.X, split.codes)
    is_predicted_positive = model.decision_function(split.X) >= 0.8
    [boundary], [error_markers] = (
        find_marks(view_model, Lines, "boundary"),
        find_marks(view_model, Markers, "misclassified"),
    )
    assert model.decision_function(boundary.paths[0]) == approx(0.8)
    assert error_markers.points == approx(split.X[is_predicted_positive != split.codes])
    assert (
        view_model.metrics[0].confusion_matrix.tolist() == confusion_matrix(split.codes, is_predicted_positive).tolist()
    )
    assert "f ≥ 0.8" in view_model.scenes[0].footnote
    assert view_model.fit.model.training_errors == model.training_errors


def test_slide_charts_use_threshold_and_include_calibration():
    document, pipeline = create_document().with_view(threshold=100.0), PlotPipeline()
    slide = Slide(document, "Scores", show=("confusion", "calibration"))
    page = SlidePageBuilder(pipeline).build_page(slide, pipeline.build_view_model(document), Monitor())
    confusion_chart, calibration_chart = page.charts
    assert confusion_chart.data.columns[2].tolist() == [0, 45, 0, 45]
    assert calibration_chart.data.columns[2].sum() == 90


def test_plot_command_includes_layer_and_threshold():
    document = Document.from_dataset(built_in("lab")).with_layer("probability", True).with_view(threshold=-0.4)
    command = build_plot_command(document, None, []).replace("=", " ")
    assert "--show probability" in command
    assert "--threshold -0.4" in command


def test_roc_drag_targets_match_rates_at_their_thresholds():
    document = create_document()
    view_model, split = PlotPipeline().build_view_model(document), document.problem.split
    chart, decision_values = build_roc_chart(view_model.metrics[0], 1), view_model.model.decision_function(split.X)
    for position, threshold in zip(chart.target_positions, chart.targets, strict=True):
        assert [np.mean(decision_values[split.codes == code] >= threshold) for code in (0, 1)] == approx(position)
    assert chart.find_target(chart.drag_handle) == 0


def test_threshold_is_saved_and_shown_as_chip(tmp_path):
    save_project(create_document().with_view(threshold=-0.25), tmp_path / "threshold.marginlab")
    document = load_project(tmp_path / "threshold.marginlab")
    [chip] = build_setting_chips(document, "plane")
    assert chip.text == "Threshold f = −0.25"
    assert chip.reset_setting(document).view.threshold == 0
