"""The view models and charts of training steps and parameter sweeps."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, MaximalMargin, Perceptron
from marginlab.core.charts.marks import Arrow, Box, Lines
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import Dataset
from tests.support.reference_data import compute_gram_matrix, load_table, make_blobs
from tests.support.view_models import (
    build_view_model,
    create_iris_perceptron_document,
    find_marks,
    fit_reference_svc,
    fit_view_model,
    make_gaussian_classes,
)


@pytest.mark.parametrize(
    "learner", [Perceptron(eta=0.5, epochs=3), Perceptron(eta=0.5, epochs=3, shuffle=True, random_start=True)]
)
def test_perceptron_steps_match_update_rule_in_every_unit(learner):
    X, y = make_blobs(0, 12)
    document, pipeline = (
        Document.from_dataset(Dataset.from_arrays("", ("x1", "x2"), X, "AB", (y > 0) * 1), learner),
        PlotPipeline(),
    )
    w = np.random.default_rng(0).standard_normal(3) if learner.random_start else np.zeros(3)
    expected_weights_by_unit = {"rows": [w], "updates": [w], "epochs": [w]}
    for _ in range(3):
        for row in np.random.default_rng(0).permutation(12) if learner.shuffle else range(12):
            error = y[row] - (1 if w[0] + w[1:] @ X[row] >= 0 else -1)
            w = w + 0.5 * error * np.append(1, X[row])
            expected_weights_by_unit["rows"].append(w)
            expected_weights_by_unit["updates"] += [w] * bool(error)
        expected_weights_by_unit["epochs"].append(w)
    for unit, weights in expected_weights_by_unit.items():
        for step in reversed(range(len(weights))):
            view_model = pipeline.build_view_model(document.with_view(timeline=unit, step=step))
            assert view_model.timeline_position.last_step == len(weights)  # The last step is the summary.
            assert [view_model.model.b, *view_model.model.w] == approx(weights[step])


def test_boundary_is_visible_at_every_step_or_indicated_by_arrow():
    for step in range(1, 11):
        assert find_marks(build_view_model(create_iris_perceptron_document(), step=step), "boundary")[0].paths
    view_model = build_view_model(
        create_iris_perceptron_document().with_layer("update", False), step=2, zoom=Box(4, 7, 1, 5)
    )
    [arrow] = [mark for mark in view_model.scenes[0].foreground_marks if isinstance(mark, Arrow)]
    tail_value, tip_value = np.abs(view_model.model.decision_function([arrow.tail, arrow.tip]))
    assert tip_value < tail_value


@pytest.mark.parametrize("learner", [SVM(), SVM(kernel="radial", gamma=1), MaximalMargin(kernel="polynomial")])
def test_smo_step_changes_one_pair_and_increases_dual_objective(learner):
    document, pipeline = Document.from_dataset(built_in("lab-separable"), learner), PlotPipeline()
    (X, _), final_view_model = load_table("lab_separable_train.csv"), pipeline.build_view_model(document)
    K, beta, dual_objective = compute_gram_matrix(learner, X, X), np.zeros(len(X)), 0
    for step in range(1, min(final_view_model.timeline_position.last_step, 40)):
        view_model = pipeline.build_view_model(document.with_view(step=step))
        changed_rows, beta, previous_objective = (
            np.flatnonzero(view_model.model.beta != beta),
            view_model.model.beta,
            dual_objective,
        )
        dual_objective = np.abs(beta).sum() - beta @ K @ beta / 2
        assert sorted(find_marks(view_model, "focus")[0].points.tolist()) == sorted(X[changed_rows].tolist())
        assert len(changed_rows) == 2
        assert previous_objective < dual_objective <= final_view_model.model.objective * (1 + 1e-9)
    assert (
        pipeline.build_view_model(document.with_view(step=final_view_model.timeline_position.last_step)).model
        is final_view_model.model
    )


def test_truncated_smo_timeline_ends_with_jump_to_optimum():
    view_model = build_view_model(Document.from_dataset(built_in("overlapping"), SVM(cost=1e6)), step=-1)
    assert view_model.explanation.headline == "Jump to the optimum."
    assert view_model.model.gap <= 1e-6


def test_margin_decreases_along_cost_sweep():
    view_model = build_view_model(Document.from_dataset(built_in("lab")), timeline="cost", step=0)
    [margins] = [mark.paths[0][:, 1] for mark in view_model.charts[0].scene.background_marks if isinstance(mark, Lines)]
    assert [chart.scene.title for chart in view_model.charts] == [
        "Geometric margin M",
        "Support vectors",
        "Each point's α, as a share of the cost",
        "Misclassified",
        "Test accuracy",
    ]
    assert len(margins) == 50
    assert (np.diff(margins) <= 1e-9).all()
    assert margins[-1] == approx(0.4463338, rel=1e-4)


def test_stepping_multiclass_fit_selects_first_binary_classifier():
    view_model = build_view_model(Document.from_dataset(built_in("iris"), Perceptron()), step=1)
    assert (view_model.member, view_model.timeline_position.unit, view_model.explanation.headline) == (
        0,
        "updates",
        "Epoch 1, row 1",
    )


def test_perceptron_weight_norm_is_between_mistake_bound_curves():
    X, y = make_gaussian_classes(1.9)
    view_model = fit_view_model(X, y, Perceptron(), step=1)
    [chart] = [chart for chart in view_model.charts if "bound" in chart.scene.title]
    update_counts, upper_bound, weight_norm, projection, lower_bound = chart.data.columns
    signed_points = np.column_stack([y, X * y[:, None]])
    max_margin_solution = minimize(
        lambda w: w @ w, np.ones(3), constraints={"type": "ineq", "fun": lambda w: signed_points @ w - 1}
    )
    assert upper_bound == approx(np.linalg.norm(signed_points, axis=1).max() * np.sqrt(update_counts))
    assert lower_bound == approx(update_counts / np.linalg.norm(max_margin_solution.x), rel=1e-4)
    is_recorded = ~np.isnan(weight_norm)
    assert is_recorded.sum() > 1
    assert (
        np.diff(
            [lower_bound[is_recorded], projection[is_recorded], weight_norm[is_recorded], upper_bound[is_recorded]],
            axis=0,
        )
        >= -1e-9
    ).all()


def test_alpha_chart_matches_sklearn_along_cost_sweep():
    X, y = make_gaussian_classes(0.8, size=10)
    view_model = fit_view_model(X, y, SVM(), timeline="cost", step=0)
    [chart] = [chart for chart in view_model.charts if "α" in chart.scene.title]
    costs, *alphas = chart.data.columns
    for step in (0, len(costs) // 2):
        plotted_alpha = np.array(alphas)[:, step]
        expected = np.abs(fit_reference_svc(X, y, costs[step]).dual_coef_[0])
        assert np.sort(plotted_alpha[plotted_alpha > 1e-9]) == approx(np.sort(expected) / costs[step], abs=1e-4)
