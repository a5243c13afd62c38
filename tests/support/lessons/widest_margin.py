"""The caption claims and question answers of the lesson `widest-margin`."""

from pytest import approx

from marginlab.core import MaximalMargin
from tests.support.oracles import (
    compute_last_point_rotations,
    compute_reference_margin,
    fit_reference_svc,
    get_training_data,
    has_inseparable_conflict_rows,
    run_reference_perceptron,
)
from tests.support.question_answers import (
    answer_with_line,
    answer_with_new_point,
    answer_with_points,
    create_choice_case,
)
from tests.support.slide_claims import (
    compute_functional_margins,
    expect_margin,
    is_separated_in_every_order,
)


def has_canonical_weights(view_model, _):
    """Return whether `view_model` has the analytic solution w = (2/3, 1/3), b = −8/3, with functional margin 1."""
    return [*view_model.model.w, view_model.model.b, compute_functional_margins(view_model).min()] == approx(
        [2 / 3, 1 / 3, -8 / 3, 1]
    )


def is_mistake_bound_satisfied(view_model, _):
    """Return whether R² = 17, M² = 2, and a perceptron without a bias makes 2 updates."""
    update_rows, _ = run_reference_perceptron(view_model, 100, is_zero_a_mistake=True, has_bias=False)
    squared_radius = (get_training_data(view_model)[0] ** 2).sum(axis=1).max()
    return [squared_radius, compute_reference_margin(view_model) ** 2, len(update_rows)] == approx([17, 2, 2], rel=1e-4)


CLAIMS = [
    ("1.34", expect_margin(3 / 5**0.5)),
    ("All of them separate", is_separated_in_every_order),
    ("These 3", lambda view_model, _: sorted(fit_reference_svc(view_model, C=1e6).support_) == [3, 4, 6]),
    ("functional margin", has_canonical_weights),
    ("1.34", expect_margin(3 / 5**0.5)),
    ("1.34", has_canonical_weights),
    (
        "minimum is 0.278",
        lambda view_model, _: (fit_reference_svc(view_model, C=1e6).coef_ ** 2).sum() / 2 == approx(5 / 18, rel=1e-4),
    ),
    ("is now 1", expect_margin(1)),
    (
        "only 0.18",
        lambda view_model, _: (
            compute_last_point_rotations(view_model, MaximalMargin())[0] > 20
            and view_model.document.problem.frozen
            and compute_reference_margin(view_model) == approx(0.18, abs=1e-3)
        ),
    ),
    ("No line classifies", lambda view_model, _: has_inseparable_conflict_rows(view_model)),
    ("bound is 8, and it makes 2", is_mistake_bound_satisfied),
]

ANSWERS = [
    (answer_with_line((1, 5), (4, 1)), "only 1.2 away", answer_with_line((4, 0), (1, 6))),
    (answer_with_points(4, 5, 8), "Point 8 is outside the margin", answer_with_points(7, 4, 5)),
    create_choice_case(2, "Where is"),
    (answer_with_new_point((2, 2)), "is 1.5 now", answer_with_new_point((3, 3))),
    create_choice_case(3, "every point"),
]
