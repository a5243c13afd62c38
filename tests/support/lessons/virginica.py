"""The caption claims and question answers of the lesson `virginica`."""

import numpy as np

from tests.support.oracles import (
    compute_min_error_count,
    get_training_data,
    has_inseparable_conflict_rows,
    run_integer_perceptron,
)
from tests.support.question_answers import (
    create_choice_case,
)
from tests.support.view_models import find_marks


def count_pocket_and_last_errors(view_model, epochs):
    """Return the minimum training error count over a perceptron's updates, and the count after the last update."""
    X, y = get_training_data(view_model)
    inputs = np.column_stack([np.full(len(X), 10), np.rint(10 * X)])  # Integers avoid rounding error.
    w, error_counts = np.zeros(inputs.shape[1]), []
    for _, row in np.ndindex(epochs, len(y)):
        if (inputs[row] @ w >= 0) != (y[row] > 0):
            w += y[row] * inputs[row]
            error_counts.append(((inputs @ w >= 0) != (y > 0)).sum())
    return min(error_counts), error_counts[-1]


CLAIMS = [
    (
        "Epoch 50 still makes 2",
        lambda view_model, _: (
            run_integer_perceptron(view_model, 50)[0][-1] == 2
            and len(find_marks(view_model, "misclassified")[0].points) == 20
        ),
    ),
    ("20", lambda view_model, _: run_integer_perceptron(view_model, 50)[1] == 20),
    (
        "moves in every epoch",
        lambda view_model, steps: (
            min(run_integer_perceptron(view_model, 50)[0]) > 0
            and all((step.projected_points.positions == view_model.projected_points.positions).all() for step in steps)
        ),
    ),
    ("Epoch 1,000", lambda view_model, _: min(run_integer_perceptron(view_model, 1000)[0]) > 0),
    (
        "minimum here is 1",
        lambda view_model, _: (
            has_inseparable_conflict_rows(view_model) and compute_min_error_count(*get_training_data(view_model)) == 1
        ),
    ),
    (
        "make 2 errors, and the last weights make 7",
        lambda view_model, _: count_pocket_and_last_errors(view_model, 1000) == (2, 7),
    ),
]

ANSWERS = [create_choice_case(2, "meet"), create_choice_case(3, "during the epoch")]
