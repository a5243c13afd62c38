"""Tests that batched, warm-started and threaded multiclass computations match unoptimized reference results."""

import itertools

import numpy as np
import pytest
from sklearn.svm import SVC

from marginlab.core import SVM, MaximalMargin, Refusal
from marginlab.core.charts.marks import Axis, Box
from marginlab.core.decision_functions import FeatureGrid
from marginlab.core.geometry.contours import FrameCache, SamplingGrid
from marginlab.core.geometry.plane import Plane
from marginlab.core.learners.multiclass.strategies import OneVsOne
from tests.support.reference_data import make_multiclass_blobs


@pytest.mark.parametrize("strategy", ["one-vs-one", "one-vs-all", "cascade"])
@pytest.mark.parametrize("params", [{"gamma": 0.5}, {"gamma": 300}, {"gamma": 0.5, "standardize": True}])
def test_batch_prediction_matches_single_point_prediction(strategy, params):
    X, codes = make_multiclass_blobs(120, 4)
    X = X.round()  # Integers produce duplicates and ties.
    model = SVM(kernel="radial", multiclass=strategy, **params).fit(X, codes)
    points = np.vstack([X, X + 0.5])
    single_predictions = np.array([model.predict([x])[0] for x in points])
    assert (model.predict(points) == single_predictions).all()
    assert (model.is_misclassified == (single_predictions[:120] != codes)).all()


def test_warm_start_matches_sklearn_after_point_or_cost_change():
    X, codes = make_multiclass_blobs(90, 5)
    model = SVM(kernel="radial", gamma=0.5).fit(X, codes)
    moved_points = X + (np.arange(90) == model.support[0])[:, None]
    for points, cost in ((moved_points, 1), (moved_points, 1e4), (moved_points, 1e6), (X, 1e6), (X, 2)):
        model = SVM(kernel="radial", gamma=0.5, cost=cost).fit(points, codes, start=model)
        reference_estimator = SVC(gamma=0.5, C=cost, tol=1e-9, decision_function_shape="ovo").fit(points, codes)
        assert model.compute_member_values(X) == pytest.approx(-reference_estimator.decision_function(X).T, abs=1e-3)


def test_warm_start_matches_cold_start_after_preprocessing_change():
    X, codes = make_multiclass_blobs(90, 4)
    codes %= 3  # One class has twice the rows.
    model = SVM().fit(X, codes)
    for params in ({"standardize": True}, {"square_terms": True}, {}, {"balance": True}):
        model = SVM(**params).fit(X, codes, start=model)
        assert model.decision_function(X) == pytest.approx(SVM(**params).fit(X, codes).decision_function(X))


@pytest.mark.parametrize("params", [{"gamma": 0.5}, {"gamma": 30, "cost": 0.01}, {"gamma": 1, "standardize": True}])
def test_batched_grid_values_match_sklearn(params):
    (X, codes), learner = make_multiclass_blobs(150, 5), SVM(kernel="radial", **params)
    grid = FeatureGrid(np.linspace(-4, 4, 21), np.linspace(-3, 5, 17), (2, 0), np.array([0.0, 0.4, 0.0]))
    points = grid.get_points(np.ones((17, 21), bool))
    center, scale = (X.mean(axis=0), X.std(axis=0, ddof=1)) if learner.standardize else (0, 1)
    reference_estimator = SVC(gamma=learner.gamma, C=learner.cost, tol=1e-9, decision_function_shape="ovo")
    expected = -reference_estimator.fit((X - center) / scale, codes).decision_function((points - center) / scale).T
    assert learner.fit(X, codes).batch_evaluator.evaluate_grid(grid).reshape(10, -1) == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("kernel", ["radial", "polynomial"])
def test_grid_values_after_moving_a_point_combine_cached_and_new_members(kernel):
    (X, codes), learner = make_multiclass_blobs(150, 5), SVM(kernel=kernel, gamma=0.5)
    plane, window = Plane((0, 1), np.zeros(3), (Axis(), Axis())), Box(-4, 4, -3, 5)
    model, first_grid = learner.fit(X, codes), SamplingGrid.from_window(plane, window, 300)
    first_grid.evaluate_batch(model.batch_evaluator)
    moved_X = X.copy()
    moved_X[np.flatnonzero(codes == 2)[0]] = X.mean(axis=0)
    moved_model = learner.fit(moved_X, codes, start=model)
    assert sum(member in model.members for member in moved_model.members) == 6
    grid = SamplingGrid.from_window(plane, window, 300, cache=FrameCache(first_grid.cache.used_entries))
    points = plane.build_grid(grid.xs, grid.ys).get_points(np.ones((len(grid.ys), len(grid.xs)), bool))
    expected = np.array([member.function(points) for member in moved_model.members])
    assert grid.evaluate_batch(moved_model.batch_evaluator).reshape(10, -1) == pytest.approx(expected, abs=1e-6)
    assert len(grid.cache.used_entries) == 10


def test_one_vs_one_prediction_matches_direct_vote_count():
    strategy, pairs = OneVsOne(tuple(range(5))), list(itertools.combinations(range(5), 2))
    decision_values = np.random.default_rng(0).normal(size=(10, 300))
    decision = strategy.compute_decision(decision_values)
    for index, point_values in enumerate(decision_values.T):
        votes, value_sums = [0] * 5, [0.0] * 5
        for (negative_class, positive_class), f in zip(pairs, point_values, strict=True):
            votes[positive_class if f >= 0 else negative_class] += 1
            value_sums[positive_class], value_sums[negative_class] = (
                value_sums[positive_class] + f,
                value_sums[negative_class] - f,
            )
        assert decision.predicted_indices[index] == max(
            range(5), key=lambda class_index: (votes[class_index], value_sums[class_index])
        )
        assert decision.is_tied[index] == (votes.count(max(votes)) > 1)


def test_predicted_class_changes_at_zero_of_deciding_classifier():
    strategy, rng = OneVsOne(tuple(range(4))), np.random.default_rng(0)
    initial_values = rng.normal(size=(6, 2000))
    decision_values = np.hstack([initial_values, initial_values + 0.7 * rng.normal(size=initial_values.shape)])
    decision = strategy.compute_decision(decision_values)
    changed_indices = (decision.predicted_indices[:2000] != decision.predicted_indices[2000:]).nonzero()[0]
    deciding_members = strategy.find_deciding_members(decision, changed_indices, changed_indices + 2000)
    changed_indices, deciding_members = changed_indices[deciding_members >= 0], deciding_members[deciding_members >= 0]
    start_values, end_values = decision_values[:, changed_indices], decision_values[:, changed_indices + 2000]
    assert len(changed_indices) > 30
    for fraction in np.linspace(0, 1, 41):
        interpolated_values = start_values + fraction * (end_values - start_values)
        has_crossed = (interpolated_values * start_values)[deciding_members, np.arange(len(changed_indices))] < 0
        assert (
            strategy.compute_scores(interpolated_values).argmax(axis=0)
            == decision.predicted_indices[changed_indices + 2000 * has_crossed]
        ).all()


def test_threaded_fits_preserve_classifier_order_and_refusals():
    X, codes = make_multiclass_blobs(400, 4, feature_count=40)
    model = SVM(kernel="radial", gamma=0.01).fit(X, codes)
    reference_estimator = SVC(gamma=0.01, tol=1e-9, decision_function_shape="ovo")
    assert model.compute_member_values(X) == pytest.approx(
        -reference_estimator.fit(X, codes).decision_function(X).T, abs=1e-3
    )
    X[1] = X[3]
    with pytest.raises(Refusal, match="3 against 1: The classes are not separable") as error_info:
        MaximalMargin().fit(X, codes)
    assert error_info.value.rows.tolist() == [1, 3]
