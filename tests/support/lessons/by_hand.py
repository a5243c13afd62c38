"""The caption claims and question answers of the lesson `by-hand`."""

from tests.support.oracles import (
    compute_weight_angle_degrees,
    run_reference_perceptron,
)
from tests.support.question_answers import (
    answer_with_line,
    answer_with_points,
    answer_with_text,
    create_choice_case,
)
from tests.support.slide_claims import (
    has_separable_data,
)

CLAIMS = [
    ("computes AND", has_separable_data),
    (
        "no mistake",
        lambda view_model, _: [view_model.model.b, *view_model.model.w] == run_reference_perceptron(view_model, 20)[1],
    ),
    ("(1, 1)", lambda view_model, _: run_reference_perceptron(view_model, 1) == ([0, 3], [0, 1, 1])),
    ("Point 1 has $f(x) = 0$", lambda view_model, _: run_reference_perceptron(view_model, 2)[0][2] == 0),
    (
        "one update",
        lambda view_model, _: (
            len(run_reference_perceptron(view_model, 20)[0]) + 1 == view_model.timeline_position.last_step
            and view_model.fit.learner.rule == "y-times-x"
        ),
    ),
    (
        "11 updates in the first plot, and 18 in the second",
        lambda view_model, _: (
            [len(run_reference_perceptron(view_model, 20, is_zero_a_mistake)[0]) for is_zero_a_mistake in (False, True)]
            == [11, 18]
            and compute_weight_angle_degrees(view_model.model, view_model.pinned_fits[0].model) > 5
        ),
    ),
    (
        "4 updates in every epoch",
        lambda view_model, _: (
            not has_separable_data(view_model)
            and run_reference_perceptron(view_model, 9)[1] == run_reference_perceptron(view_model, 10)[1]
        ),
    ),
]

ANSWERS = [
    (answer_with_line((0, 0.5), (1, 0.5)), "Point 2 is on the wrong side", answer_with_line((0, 1.9), (1.9, 0))),
    (answer_with_text("(1, 0)"), "entry 2", answer_with_text("w = (1, 2/2)")),
    (answer_with_points(2), "not visited next", answer_with_points(1)),
    create_choice_case(1, "integer coordinates"),
    create_choice_case(3, "draw a line"),
]
