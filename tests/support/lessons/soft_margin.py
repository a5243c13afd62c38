"""The caption claims and question answers of the lesson `soft-margin`."""

import numpy as np
from pytest import approx
from sklearn.svm import SVC

from marginlab.core import SVM
from tests.support.oracles import (
    compute_reference_margin,
    compute_reference_slack,
    count_reference_vectors_and_errors,
    fit_reference_svc,
    get_training_data,
    is_decreasing,
)
from tests.support.question_answers import (
    create_choice_case,
)


def has_reference_objective(view_model, _):
    """Return whether the objective equals nC·(mean hinge loss + λ/2·‖w‖²) of the reference fit, with λ = 1/(nC)."""
    cost = view_model.fit.learner.cost
    slack, squared_norm = compute_reference_slack(view_model, cost), compute_reference_margin(view_model, cost) ** -2
    scale = len(slack) * cost
    return view_model.model.objective == approx(scale * (slack.mean() + squared_norm / (2 * scale)), rel=1e-4)


def has_higher_variance_at_large_cost(view_model, _):
    """Return whether C = 100 gives a higher variance of w's angle and fewer support vectors than C = 0.01."""
    y = np.tile([-1, 1], 10)
    samples = np.outer(y, [0.9, 0.7]) + np.random.default_rng(0).normal(scale=0.6, size=(100, 20, 2))
    angle_stds = [
        np.std([np.arctan2(*SVC(kernel="linear", C=cost).fit(X, y).coef_[0]) for X in samples]) for cost in (0.01, 100)
    ]
    vector_counts = [count_reference_vectors_and_errors(view_model, C=cost)[0] for cost in (0.01, 100)]
    return angle_stds[1] > 1.5 * angle_stds[0] and vector_counts[1] < vector_counts[0]


def is_majority_class_predicted(view_model, _):
    X, y = get_training_data(view_model)
    return (fit_reference_svc(view_model, C=0.01).predict(X) == np.sign(y.sum())).all()


CLAIMS = [
    ("add up to 5.48", lambda view_model, _: compute_reference_slack(view_model, 1).sum() == approx(5.48, abs=0.01)),
    ("5.48", has_reference_objective),
    (
        "0.446",
        lambda view_model, _: (
            compute_reference_margin(view_model, 10) == approx(0.446, abs=1e-3)
            and compute_reference_margin(view_model, 0.1) > 1
        ),
    ),
    ("regularization", has_reference_objective),
    (
        "fewer support vectors",
        lambda view_model, steps: (
            is_decreasing([step.model.margin for step in steps]) and len(view_model.model.support) == 7
        ),
    ),
    (
        "total slack of 10",
        lambda view_model, _: (
            compute_reference_slack(view_model, view_model.model.equivalent_cost).sum() == approx(10, abs=0.01)
            and compute_reference_margin(view_model, view_model.model.equivalent_cost)
            > SVM(budget=5.5).fit(*get_training_data(view_model)).margin
        ),
    ),
    ("fewer support vectors", has_higher_variance_at_large_cost),
    ("majority class", is_majority_class_predicted),
]

ANSWERS = [
    create_choice_case(2, "100 times"),
    create_choice_case(1, "violate"),
    create_choice_case(2, "Count"),
]
