"""Tests of RBF expansions with a zero intercept, where the kernels' tails determine the class."""

from pathlib import Path

import mpmath
import numpy as np
import pytest

from marginlab.app.io.serialization import load_project

PROBLEM = load_project(Path(__file__).parents[2] / "data" / "reported" / "kernel_tails.marginlab").problem
X, CODES = PROBLEM.split.X, PROBLEM.split.codes


def compute_exact_decision_value(member, point):
    """Return the decision value of the binary classifier `member` at `point`, using mpmath to avoid underflow."""
    exponents = -PROBLEM.learner.gamma * np.square(member.problem.X - point).sum(axis=1)
    weights = (member.alpha * member.problem.y).tolist()
    assert sum(weights) == 0
    return mpmath.fsum(
        weight * mpmath.exp(exponent) for weight, exponent in zip(weights, exponents, strict=True) if weight
    )


@pytest.mark.parametrize("extent", [6, 60])
def test_one_versus_all_predicts_the_exact_argmax(extent):
    model, axis = PROBLEM.learner.fit(X, CODES), np.linspace(-extent, extent, 15)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    exact_values = [[compute_exact_decision_value(member, point) for member in model.members] for point in points]
    # Scores within a relative 1e-9 are tied. For scores below 1e-280, the tolerance applies to their logarithms.
    is_untied = np.array(
        [
            max_value - second_largest_value > 1e-3 * abs(max_value)
            for *_, second_largest_value, max_value in map(sorted, exact_values)
        ]
    )
    expected = np.array([class_scores.index(max(class_scores)) for class_scores in exact_values])[is_untied]
    assert is_untied.mean() > 0.8
    assert (model.predict(points)[is_untied] == expected).all()
    assert (model.field(axis, axis).argmax(axis=-1).ravel()[is_untied] == expected).all()


@pytest.mark.parametrize("multiclass", ["one-vs-all", "one-vs-one", "cascade"])
def test_grid_batch_and_single_point_scores_agree(multiclass):
    model, axis = PROBLEM.learner.with_settings(multiclass=multiclass).fit(X, CODES), np.linspace(-7, 7, 40)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    scores, grid_values = model.decision_function(points), model.field(axis, axis).reshape(-1, 3)
    np.testing.assert_allclose(grid_values, scores, rtol=1e-8)
    assert (grid_values.argmax(axis=1) == model.predict(points)).all()
    assert [model.predict([point])[0] for point in points[::7]] == model.predict(points)[::7].tolist()
