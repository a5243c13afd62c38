"""The caption claims and question answers of the lesson `perceptron`."""

import numpy as np
from pytest import approx

from tests.support.oracles import (
    compute_mistake_bound,
    compute_signed_points,
    get_training_data,
    run_integer_perceptron,
    run_reference_perceptron,
)
from tests.support.question_answers import (
    answer_with_line,
    answer_with_text,
    create_choice_case,
)
from tests.support.slide_claims import (
    has_separable_data,
    is_separated_in_every_order,
)
from tests.support.view_models import find_marks


def is_arrow_along_w(view_model, _):
    [arrow] = find_marks(view_model, "arrow")
    direction = arrow.tip - arrow.tail
    return direction / np.linalg.norm(direction) == approx(view_model.model.w / np.linalg.norm(view_model.model.w))


def satisfies_proof_inequalities(view_model, _):
    """Return whether k·M ≤ w·w* ≤ ‖w‖ ≤ R√k after each update k on AND, where w* = (−3, 2, 2)/√17."""
    signed_points, unit_normal = compute_signed_points(*get_training_data(view_model)), np.array([-3, 2, 2]) / 17**0.5
    weights = signed_points[run_reference_perceptron(view_model, 20)[0]].cumsum(axis=0)
    k, margin = np.arange(1, len(weights) + 1), (signed_points @ unit_normal).min()
    terms = [k * margin, weights @ unit_normal, np.linalg.norm(weights, axis=1), np.sqrt(3 * k)]
    return margin == approx(17**-0.5) and (np.diff(terms, axis=0) > -1e-12).all()


CLAIMS = [
    ("100 flowers", has_separable_data),
    (
        "subtracts it",
        lambda view_model, steps: steps[1].model.w == approx([-5.1, -1.4]) and find_marks(steps[3], "faint arrow"),
    ),
    ("never change again", lambda view_model, _: run_integer_perceptron(view_model, 7)[0] == [2, 2, 3, 2, 1, 0, 0]),
    ("({-}3.4, 9.1)", is_arrow_along_w),
    ("Each faint line", is_separated_in_every_order),
    (
        "The bound is 389",
        lambda view_model, _: (
            int(compute_mistake_bound(view_model)) == 389 and sum(run_integer_perceptron(view_model, 7)[0]) == 10
        ),
    ),
    ("Cauchy-Schwarz", satisfies_proof_inequalities),
    (
        "There are 11",
        lambda view_model, _: (
            compute_mistake_bound(view_model) == approx(51, rel=1e-4)
            and len(run_reference_perceptron(view_model, 20)[0]) == 11
        ),
    ),
]

ANSWERS = [
    (answer_with_line((4, 4), (7, 4)), "The point at (", answer_with_line((4, 2), (7, 3))),
    create_choice_case(2, "no mistake"),
    (answer_with_text("7"), "too small", answer_with_text("51")),
]
