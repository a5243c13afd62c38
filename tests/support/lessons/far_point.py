"""The caption claims and question answers of the lesson `far-point`."""

from marginlab.core import LDA
from tests.support.oracles import (
    compute_reference_rotations,
    compute_weight_angle_degrees,
    count_reference_vectors_and_errors,
)
from tests.support.question_answers import (
    create_choice_case,
)

CLAIMS = [
    (
        "similar decision boundaries",
        lambda view_model, _: (
            max(compute_weight_angle_degrees(view_model.model, pin.model) for pin in view_model.pinned_fits) < 13
        ),
    ),
    (
        "Every point contributes",
        lambda view_model, _: (
            compute_reference_rotations(view_model)[2] > 10 and isinstance(view_model.fit.learner, LDA)
        ),
    ),
    ("almost 0", lambda view_model, _: 0 < compute_reference_rotations(view_model)[1] < 0.5),
    (
        "only on its 10",
        lambda view_model, _: (
            compute_reference_rotations(view_model)[0] < 1e-4
            and count_reference_vectors_and_errors(view_model)[0] == 10
        ),
    ),
]

ANSWERS = [create_choice_case(3, "mean")]
