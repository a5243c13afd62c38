"""Diagnostics of fitted models and tuning results, and the verification of suggested fixes."""

import threading
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import SVC

from marginlab.app.document.diagnostics import diagnose_fit
from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import (
    LDA,
    SVM,
    Adaline,
    Canceled,
    LogisticRegression,
    Monitor,
    Perceptron,
    Refusal,
    diagnose_model,
    diagnose_tuning,
    tune,
)
from marginlab.core.datasets import built_in
from marginlab.core.diagnostics import fix_search


def make_blobs(seed, class_sizes=(30, 30), distance=1.5, scales=(1, 1)):
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    return (np.random.default_rng(seed).normal(size=(len(labels), 2)) + distance * labels[:, None]) * scales, labels


def fit_and_diagnose(learner, X, labels, monitor=None):
    return diagnose_model(learner.fit(X, labels), learner, X, labels, monitor)


def get_diagnostic_kinds(diagnostics):
    return [diagnostic.kind for diagnostic in diagnostics]


def compute_stability_limit(X):
    return 2 * len(X) / np.linalg.norm(np.column_stack([np.ones(len(X)), X]), 2) ** 2


@pytest.mark.parametrize("learner", [SVM(), SVM(kernel="radial"), LDA(), LogisticRegression(), Adaline(eta=0.3)])
def test_well_fitted_model_has_no_warning(learner):
    assert not any(diagnostic.is_warning for diagnostic in fit_and_diagnose(learner, *make_blobs(0)))


@pytest.mark.parametrize("scales", [(1, 1), (1, 300)])
@pytest.mark.parametrize("factor", [1.02, 5, 1e4])
def test_divergence_is_the_only_diagnostic_and_its_fix_lowers_the_loss(factor, scales):
    X, labels = make_blobs(1, scales=scales)
    learner = Adaline(eta=factor * compute_stability_limit(X))
    (diagnostic,) = fit_and_diagnose(learner, X, labels)
    assert diagnostic.kind == "divergence"
    losses = learner.with_settings(**diagnostic.fix.settings).fit(X, labels).loss_per_epoch
    assert losses[-1] <= losses[0] < 0.5


def test_near_the_stability_limit_only_a_fix_that_lowers_the_loss_is_suggested():
    X, labels = np.array([[3, 1], [2, -2], [1, 3], [-2, 0]]), [1, 0, 1, 0]
    learner = Adaline(eta=0.35, epochs=12)
    model = learner.fit(X, labels)
    (diagnostic,) = diagnose_model(model, learner, X, labels)
    assert (diagnostic.kind, diagnostic.severity) == ("non_convergence", "note")
    assert "larger η" not in model.build_explanation().text
    assert learner.with_settings(**diagnostic.fix.settings).fit(X, labels).loss_per_epoch[-1] < model.loss_per_epoch[-1]


def test_perceptron_at_epoch_limit_reports_non_convergence():
    (diagnostic,) = fit_and_diagnose(Perceptron(), *make_blobs(0))
    assert (diagnostic.kind, diagnostic.severity) == ("non_convergence", "note")


@pytest.mark.parametrize("seed", range(60))
def test_separation_is_reported_exactly_when_a_linear_program_finds_it(seed):
    rng = np.random.default_rng(seed)
    X, labels = make_blobs(seed, rng.integers(6, 40, 2), rng.uniform(0, 3), 10.0 ** rng.integers(-2, 4, 2))
    indicator = rng.random(len(X)) < 0.2
    X = np.column_stack([X, indicator & (labels == 1) if seed % 2 else indicator])
    signed_points = np.column_stack([np.ones(len(X)), X / np.maximum(X.std(axis=0), 1e-9)]) * (2 * labels[:, None] - 1)
    is_separated = -linprog(-signed_points.sum(axis=0), -signed_points, np.zeros(len(X)), bounds=(-1, 1)).fun > 1e-6
    messages = [diagnostic.message for diagnostic in fit_and_diagnose(LogisticRegression(), X, labels)]
    assert any("No best fit" in message for message in messages) == is_separated


def test_lda_reports_a_singular_within_class_covariance():
    X, labels = make_blobs(2)
    singular_points = np.column_stack([X, 7 * labels + X[:, 0] - 2 * X[:, 1]])
    assert get_diagnostic_kinds(fit_and_diagnose(LDA(), singular_points, labels)) == ["singular_covariance"]
    assert get_diagnostic_kinds(fit_and_diagnose(LDA(), np.column_stack([X, X.sum(axis=1)]), labels)) == [
        "collinearity"
    ]


@pytest.mark.parametrize(
    ("learner", "kind", "member_indices"),
    [(LogisticRegression(), "separation", (0, 1)), (Adaline(eta=0.1), "divergence", (0, 1, 2))],
)
def test_a_multiclass_model_reports_its_binary_classifiers(learner, kind, member_indices):
    iris_data = built_in("iris")  # Only setosa, the first class, is linearly separable from the others.
    (diagnostic,) = fit_and_diagnose(learner, iris_data.X, iris_data.codes)
    assert (diagnostic.kind, diagnostic.member_indices) == (kind, member_indices)
    document = Document.from_dataset(iris_data, learner).with_selection(features=(0, 1, 2, 3))
    assert "of 3 binary classifiers" in PlotPipeline().build_view_model(document).explanation.text


def test_never_predicted_class_produces_warning():
    X, labels = make_blobs(3, (60, 60, 5), 4.0)
    X[labels == 2] = X[labels == 1][:5] / 2 + 2
    diagnostic = fit_and_diagnose(SVM(), X, labels)[0]
    assert (diagnostic.kind, diagnostic.severity, diagnostic.member_indices) == ("one_class", "warning", (2,))
    assert 2 in SVM(**diagnostic.fix.settings).fit(X, labels).predict(X)


@pytest.mark.parametrize("seed", range(5))
def test_standardization_is_not_suggested_if_ineffective(seed):
    X, labels = make_blobs(seed, (80, 15), 0.4, (1, 30))
    assert (
        not SVC(kernel="linear")
        .fit(standardized_points := X / X.std(axis=0), labels)
        .predict(standardized_points)
        .any()
    )
    assert fit_and_diagnose(SVM(), X, labels)[0].fix.settings == {"balance": True}


def test_no_fix_is_suggested_if_no_candidate_resolves_the_diagnostic():
    X, labels = [[0.0], [0.0], [1.0], [1.0]], [0, 1, 0, 1]
    (diagnostic,) = fit_and_diagnose(SVM(), X, labels)
    assert (diagnostic.kind, diagnostic.fix) == ("one_class", None)


@dataclass(frozen=True, kw_only=True)
class BlockingSVM(SVM):
    """An SVM with a `fit_binary` that blocks until cancellation if any parameter differs from its default."""

    def fit_binary(self, problem, start, monitor):
        while self != BlockingSVM():
            monitor.raise_if_canceled()
            threading.Event().wait(0.001)
        return super().fit_binary(problem, start, monitor)


def test_diagnostic_has_no_fix_if_refit_times_out(monkeypatch):
    monkeypatch.setattr(fix_search, "_SMALL_DATA_TIMEOUT_S", 0.02)
    (diagnostic,) = fit_and_diagnose(BlockingSVM(), *make_blobs(0, (80, 15), 0.4))
    assert (diagnostic.kind, diagnostic.fix) == ("one_class", None)


def test_a_refit_can_be_canceled():
    X, labels = make_blobs(0, (80, 15), 0.4)
    model, monitor = BlockingSVM().fit(X, labels), Monitor()
    threading.Timer(0.05, monitor.cancel).start()
    with pytest.raises(Canceled):
        diagnose_model(model, BlockingSVM(), X, labels, monitor)


def test_draft_view_model_shows_the_warning_without_refitting():
    pipeline, document = PlotPipeline(), Document.from_dataset(built_in("lab-radial"))
    draft_view_model = pipeline.build_view_model(document, is_draft=True)
    assert draft_view_model.explanation.headline == "Constant prediction."
    assert (draft_view_model.is_complete, draft_view_model.fit.get_analysis_result(diagnose_fit)) == (False, None)
    assert pipeline.build_view_model(document).fit.get_analysis_result(diagnose_fit)[0].fix


def test_diagnosing_non_training_rows_raises_refusal():
    X, labels = make_blobs(0)
    with pytest.raises(Refusal, match="the model's training data"):
        diagnose_model(SVM().fit(X, labels), SVM(), X[1:], labels[1:])


def test_a_tuned_model_that_predicts_one_class_is_reported():
    X, labels = make_blobs(0, (95, 5), 0.3)
    tuning = tune(SVM(), X, labels, grid={"cost": [0.01, 1]}, folds=5)
    diagnostics = diagnose_tuning(tuning, X, labels)
    assert get_diagnostic_kinds(diagnostics) == ["one_class", "chance_accuracy"]
    assert tuning.best.with_settings(**diagnostics[0].fix.settings).fit(X, labels).predict(X).any()


def test_leave_one_out_below_chance_is_explained():
    X, labels = make_blobs(0, (15, 15))
    (diagnostic,) = diagnose_tuning(tune(SVM(), X, labels, grid={"cost": [1e-4]}, folds="all"), X, labels)
    assert diagnostic.headline == "Below chance."
    assert "Leaving a row out" in diagnostic.detail
    assert diagnostic.fix is None


@pytest.mark.parametrize("costs", [[1e-4, 1e-3, 1], [1e-4, 1, 1e-3]])
def test_optimum_at_grid_boundary_is_reported(costs):
    X, labels = make_blobs(0, (40, 20), 3)
    assert get_diagnostic_kinds(diagnose_tuning(tune(SVM(), X, labels, grid={"cost": costs}), X, labels)) == [
        "grid_edge"
    ]
