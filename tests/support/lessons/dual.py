"""The caption claims and question answers of the lesson `dual`."""

import numpy as np
from pytest import approx

from tests.support.oracles import (
    fit_reference_svc,
    get_training_data,
    is_decreasing,
)
from tests.support.question_answers import (
    answer_with_line,
    answer_with_points,
    create_choice_case,
)
from tests.support.slide_claims import (
    compute_functional_margins,
    has_separable_data,
)
from tests.support.view_models import find_marks


def is_hull_segment_bisected(view_model, _):
    [[endpoints]] = [mark.paths for mark in find_marks(view_model, "hull distance")]
    return fit_reference_svc(view_model, C=1e6).decision_function(endpoints) == approx([-1, 1], abs=1e-4)


def has_reference_multipliers(view_model, _):
    """Return whether the α of `view_model` equals that of `SVC`, and satisfies stationarity and strong duality."""
    (X, y), model = get_training_data(view_model), view_model.model
    reference = fit_reference_svc(view_model, C=min(model.equivalent_cost, 1e6))
    alpha = np.zeros(len(y))
    alpha[reference.support_] = np.abs(reference.dual_coef_[0])
    w = (alpha * y) @ X
    return [*model.alpha, *model.w, model.alpha @ y, model.objective] == approx(
        [*alpha, *w, 0, alpha.sum() - w @ w / 2], abs=1e-3
    )


def has_three_kkt_cases(view_model, _):
    alpha, margins = view_model.model.alpha, compute_functional_margins(view_model)
    is_zero, is_at_cost = np.isclose(alpha, 0), np.isclose(alpha, 1)
    return (
        has_reference_multipliers(view_model, _)
        and margins[is_zero].min() > 1 - 1e-6
        and margins[is_at_cost].max() < 1
        and np.abs(margins[~is_zero & ~is_at_cost] - 1).max() < 1e-6
    )


def is_duality_gap_closed(view_model, steps):
    X, _ = get_training_data(view_model)
    dual_values = [np.abs(step.model.beta).sum() - np.square(step.model.beta @ X).sum() / 2 for step in steps[:-1]]
    reference = fit_reference_svc(view_model, C=view_model.fit.learner.cost)
    optimum = np.abs(reference.dual_coef_).sum() - np.square(reference.coef_).sum() / 2
    return is_decreasing(-np.array([*dual_values, optimum + 1e-5])) and view_model.model.objective == approx(
        optimum, rel=1e-4
    )


CLAIMS = [
    ("Lagrange multiplier", has_reference_multipliers),
    ("same total", has_reference_multipliers),
    ("maximum, 0.278", has_reference_multipliers),
    ("the 3 support vectors", has_reference_multipliers),
    ("box constraint", has_three_kkt_cases),
    ("falls to 0", is_duality_gap_closed),
    ("three cases", has_three_kkt_cases),
    ("bisects", is_hull_segment_bisected),
    (
        "do not overlap",
        lambda view_model, _: not has_separable_data(view_model) and len(find_marks(view_model, "hull distance")) == 1,
    ),
]

ANSWERS = [
    (answer_with_points(4), "2 points to go", answer_with_points(4, 5, 6)),
    create_choice_case(2, "lower bound"),
    (answer_with_line((2, 5), (3, 0)), "wider margin", answer_with_line((2, 4), (3, 2))),
]
