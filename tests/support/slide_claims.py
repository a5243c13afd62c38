"""Claim predicates that several lessons share."""

from pytest import approx

from marginlab.core import Perceptron
from tests.support.oracles import (
    compute_reference_margin,
    compute_weight_angle_degrees,
    get_training_data,
    is_separable,
)
from tests.support.view_models import find_marks


def has_separable_data(view_model, _=None):
    return is_separable(*get_training_data(view_model))


def expect_margin(expected_margin, cost=1e6):
    return lambda view_model, _: compute_reference_margin(view_model, cost) == approx(expected_margin, rel=5e-3)


def compute_functional_margins(view_model):
    X, y = get_training_data(view_model)
    return y * view_model.model.decision_function(X)


def is_separated_in_every_order(view_model, _):
    models = [Perceptron(epochs=100, shuffle=True, seed=seed).fit(*get_training_data(view_model)) for seed in range(30)]
    return (
        not any(model.training_errors for model in models)
        and max(compute_weight_angle_degrees(models[0], model) for model in models) > 3
    )


def count_test_error_markers(view_model):
    split = view_model.fit.split
    return sum(
        position in split.X[split.test_rows].tolist()
        for position in find_marks(view_model, "misclassified")[0].points.tolist()
    )


def get_fit_and_pin_errors(view_model):
    return view_model.model.training_errors, view_model.pinned_fits[0].model.training_errors
