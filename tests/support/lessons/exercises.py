"""The caption claims and question answers of the lesson `exercises`."""

import numpy as np
from pytest import approx

from tests.support.oracles import (
    compute_reference_margin,
    compute_reference_slack,
    count_reference_rbf_errors,
    count_reference_vectors_and_errors,
    fit_reference_svc,
    get_training_data,
    run_reference_perceptron,
)
from tests.support.question_answers import (
    answer_with_line,
    answer_with_new_point,
    answer_with_params,
    answer_with_points,
    answer_with_text,
    create_choice_case,
)
from tests.support.slide_claims import (
    expect_margin,
    has_separable_data,
)


def compute_reference_alpha(view_model, cost=1e6):
    model, alpha = fit_reference_svc(view_model, C=cost), np.zeros(len(view_model.document.data))
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    return alpha


def compute_reference_dual_objective(view_model, cost=1e6):
    (X, y), alpha = get_training_data(view_model), compute_reference_alpha(view_model, cost)
    return alpha.sum() - np.square((alpha * y) @ X).sum() / 2


def has_reference_weights(view_model, cost, expected_b, expected_w):
    model = fit_reference_svc(view_model, C=cost)
    return [*model.intercept_, *model.coef_[0]] == approx([expected_b, *expected_w], abs=1e-5)


CLAIMS = [
    ("Any line", has_separable_data),
    (
        "is misclassified where",
        lambda view_model, _: [view_model.model.b, *view_model.model.w] == run_reference_perceptron(view_model, 1)[1],
    ),
    ("continues from", lambda view_model, _: run_reference_perceptron(view_model, 1)[0][:3] == [0, 1, 2]),
    ("(4, 5)", lambda view_model, _: run_reference_perceptron(view_model, 1)[1] == [-1, 4, 5]),
    (
        "It makes 5 updates",
        lambda view_model, _: (
            (len(run_reference_perceptron(view_model, 20)[0]), run_reference_perceptron(view_model, 20)[1])
            == (5, [-1, 1, 1])
        ),
    ),
    (
        "twice as large",
        lambda view_model, _: (
            [view_model.model.b / 2, *view_model.model.w / 2] == run_reference_perceptron(view_model, 20)[1]
        ),
    ),
    ("bisects", expect_margin(2**0.5)),
    ("1.66 from the decision boundary", expect_margin(6 / 13**0.5)),
    (
        "same line",
        lambda view_model, _: view_model.model.margin == approx(compute_reference_margin(view_model), rel=1e-4),
    ),
    ("({-}0.5, 0.5)", expect_margin(2**0.5)),
    ("(0.4, 0.8)", lambda view_model, _: fit_reference_svc(view_model, C=1e6).coef_[0] == approx([0.4, 0.8], abs=1e-4)),
    ("Point 7 is outside", lambda view_model, _: 6 not in fit_reference_svc(view_model, C=1e6).support_),
    ("is now 0.5", expect_margin(0.5)),
    (
        "add up to 2.5",
        lambda view_model, _: (
            fit_reference_svc(view_model).coef_[0] == approx([0.5, 0], abs=1e-5) and view_model.model.b == approx(-1)
        ),
    ),
    ("all 20 points", lambda view_model, _: count_reference_vectors_and_errors(view_model, C=0.01)[0] == 20),
    ("0 test errors", lambda view_model, _: count_reference_rbf_errors(view_model, 1)[1] == 0),
    (
        "holds with equality",
        lambda view_model, _: (
            fit_reference_svc(view_model, C=1e6).decision_function([[2, 1]]) == approx([-1], abs=1e-5)
        ),
    ),
    (
        "the objective is 0.75",
        lambda view_model, _: (
            has_reference_weights(view_model, 0.5, -2, [0, 1])
            and compute_reference_slack(view_model, 0.5) == approx([0, 0, 0, 0.5, 0, 0], abs=1e-5)
            and compute_reference_dual_objective(view_model, 0.5) == approx(0.75)
        ),
    ),
    ("(0.5, 0.5)", lambda view_model, _: compute_reference_alpha(view_model) == approx([0.25, 0.25])),
    ("(1, 2)", lambda view_model, _: compute_reference_alpha(view_model) == approx([2.5, 0.5, 2, 0, 0], abs=1e-5)),
    (
        "= {1}$, with",
        lambda view_model, _: (
            compute_reference_dual_objective(view_model) == approx(1)
            and compute_reference_margin(view_model) == approx(2**-0.5)
        ),
    ),
    (
        "three cases",
        lambda view_model, _: (
            has_reference_weights(view_model, 1, -2, [1, 0]) and compute_reference_alpha(view_model, 1)[3] == 1
        ),
    ),
    (
        "b = {4}",
        lambda view_model, _: (
            has_reference_weights(view_model, 0.5, 4, [0, -1])
            and compute_reference_alpha(view_model, 0.5)[2:4] == approx([1 / 8, 1 / 2], abs=1e-5)
        ),
    ),
]

ANSWERS = [
    (answer_with_line((0, 2), (6, 2)), "Point 3 is on the wrong side", answer_with_line((0, 5), (5, 0))),
    (answer_with_points(2), "Point 2 is classified correctly", answer_with_points(5)),
    (answer_with_points(4), "Point 4 is classified correctly", answer_with_points(3)),
    (answer_with_text("-4, -5"), "sign", answer_with_text("[4; 5]")),
    (answer_with_text("4"), "too small", answer_with_text("5")),
    create_choice_case(3, "sign"),
    (answer_with_line((1, 0), (7, 6)), "only 0.707 away", answer_with_line((1, 1), (5, 5))),
    (answer_with_points(1), "Point 1 is outside the margin", answer_with_points(2, 3, 5)),
    (answer_with_text("x1 + x2 = 5"), "slope", answer_with_text("y = 25/6 - 2x/3")),
    (answer_with_text("2*sqrt(2)"), "twice", answer_with_text("2/sqrt(2)")),
    (answer_with_text("3, 2"), "entry 1", answer_with_text("2/5, 0.8")),
    create_choice_case(3, "nearest"),
    (answer_with_new_point((3, 2)), "is 1 now", answer_with_new_point((4, 2))),
    (answer_with_text("2"), "too small", answer_with_text("5/2")),
    (answer_with_params(cost=0.1), "is 16 now", answer_with_params(cost=0.005)),
    (answer_with_params(gamma=50.0), "at most 0", answer_with_params(gamma=2.0)),
    create_choice_case(3, "at least 1"),
    (answer_with_text("1"), "Each slack", answer_with_text("3/4")),
    create_choice_case(2, "equality constraint"),
    (answer_with_text("6, 7"), "entry 1", answer_with_text("1, 2")),
    (answer_with_text("2"), "primal objective", answer_with_text("1")),
    create_choice_case(3, "complementary slackness"),
    (answer_with_text("4.5"), "on the margin", answer_with_text("4")),
]
