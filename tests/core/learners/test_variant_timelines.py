"""SMO steps of the one-class SVM and of support vector regression."""

import numpy as np
import pytest
from pytest import approx

from marginlab.core.learners.one_class import OneClassSVM
from marginlab.core.learners.regression.svr import SVR
from marginlab.core.progress import Monitor

KERNEL_SETTINGS = [
    {"kernel": "linear"},
    {"kernel": "polynomial", "degree": 2},
    {"kernel": "radial", "gamma": 0.5},
    {"kernel": "custom", "kernel_formula": "1/(1 + distance^2)"},
]


def compute_timeline_frames(model):
    timeline = model.build_timeline("solver", np.arange(1, 100), Monitor())
    return timeline, [timeline.compute_frame(step, Monitor()) for step in range(timeline.last_step + 1)]


def test_first_regression_step_matches_hand_calculation():
    # With β = (−a, a), the dual is 3a − 2a², which is largest at a = 0.75. Then w = 1.5.
    timeline, frames = compute_timeline_frames(SVR(cost=100, epsilon=0.5).fit([[0.0], [2.0]], [10.0, 14.0]))
    assert list(timeline.trace.format_rows(0, 9)) == [("1", "2", "1", "0.75", "−0.75", "1.125")]
    assert frames[0].model.predict([[0.0], [2.0]]) == approx([12, 12])
    assert frames[1].model.predict([[0.0], [2.0]]) == approx([10.5, 13.5])


def test_first_one_class_step_matches_hand_calculation():
    # α moves from the first row to the row nearest to the origin, so that ½αᵀKα falls from 4.5 to 0.5.
    timeline, frames = compute_timeline_frames(OneClassSVM(kernel="linear", nu=0.5).fit([[3.0], [1.0]]))
    assert list(timeline.trace.format_rows(0, 9)) == [("1", "2", "1", "1", "0", "0.5")]
    assert [frame.explanation.stats[1].value for frame in frames[:2]] == ["4.5", "0.5"]


@pytest.mark.parametrize("settings", KERNEL_SETTINGS)
@pytest.mark.parametrize("is_regression", [False, True])
def test_iterates_are_feasible_and_converge_to_certified_fit(settings, is_regression):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(2, 1, (12, 1)), np.arange(12) % 3
    if is_regression:
        model = SVR(**settings).fit(X, 1e6 + np.sin(2 * X[:, 0]), sample_weight=weights)
    else:
        model = OneClassSVM(nu=0.4, **settings).fit(X, sample_weight=weights)
    _, frames = compute_timeline_frames(model)
    for frame in frames:
        assert frame.model.coefficients.sum() == approx(0 if is_regression else 0.4 * 12, abs=1e-9)
        assert (np.abs(frame.model.coefficients) <= weights[weights > 0]).all()
        assert weights[frame.focus_rows].all()
    assert frames[-2].model.decision_function(X) == approx(model.decision_function(X), abs=0.02)
    upper_bounds, lower_bounds = frames[0].charts[0].data.columns[1:]
    assert lower_bounds.max() - 1e-9 <= model.objective <= upper_bounds.min() + 1e-9


def test_constant_target_has_no_step():
    timeline, frames = compute_timeline_frames(SVR().fit([[0.0], [1.0]], [3.0, 3.0]))
    assert timeline.trace.row_count == 0
    assert frames[0].model.predict([[5.0]]) == approx([3])
