"""The caption claims and question answers of the lesson `learning-rate`."""

from pytest import approx

from tests.support.oracles import (
    get_series_values,
    run_reference_adaline,
)
from tests.support.question_answers import (
    answer_with_params,
    create_choice_case,
)

CLAIMS = [
    ("Still 10 updates", lambda view_model, _: view_model.model.w == approx([-3.4, 9.1])),
    (
        "it is constant",
        lambda view_model, _: (
            set(get_series_values(view_model.charts[0])) == {10} and view_model.charts[0].scene.title == "Updates"
        ),
    ),
    (
        "60 updates at",
        lambda view_model, _: (
            get_series_values(view_model.charts[0])[0] == 60 > get_series_values(view_model.charts[0])[-1]
        ),
    ),
    (
        "above 0.0494",
        lambda view_model, _: (
            run_reference_adaline(view_model, 0.0493, 9000)[0][-1]
            < 0.1
            < run_reference_adaline(view_model, 0.0495, 9000)[0][-1]
        ),
    ),
    (
        "loss is 0.0304",
        lambda view_model, _: run_reference_adaline(view_model, 0.04, 50)[0][-1] == approx(0.0304, abs=1e-4),
    ),
]

ANSWERS = [
    create_choice_case(2, "Multiply"),
    create_choice_case(3, "overshoot"),
    (answer_with_params(eta=0.01), "0.177", answer_with_params(eta=0.03)),
]
