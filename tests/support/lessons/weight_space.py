"""The caption claims and question answers of the lesson `weight-space`."""

import numpy as np

from tests.support.oracles import (
    is_decreasing,
    run_reference_adaline,
    run_reference_perceptron,
)
from tests.support.question_answers import (
    create_choice_case,
)
from tests.support.slide_claims import (
    compute_functional_margins,
    has_separable_data,
)


def has_oscillating_descent(view_model, _):
    weight_updates = np.diff(run_reference_adaline(view_model, 0.35, 12)[1], axis=0)
    return ((weight_updates[:4] * weight_updates[1:5]).sum(axis=1) < 0).all() and is_decreasing(
        run_reference_adaline(view_model, 0.35, 12)[0]
    )


CLAIMS = [
    ("two numbers", lambda view_model, _: view_model.model.b == 0 and view_model.linked_view.can_edit_weights),
    (
        "cannot grow",
        lambda view_model, _: len(view_model.document.data) == 4 and (compute_functional_margins(view_model) > 0).all(),
    ),
    (
        "ends in the feasible region",
        lambda view_model, _: [0, *view_model.model.w] == run_reference_perceptron(view_model, 20, has_bias=False)[1],
    ),
    ("all five constraints", lambda view_model, _: not has_separable_data(view_model)),
    ("oscillates", has_oscillating_descent),
]

ANSWERS = [create_choice_case(2, "new point"), create_choice_case(3, "all five")]
