"""The caption claims and question answers of the lesson `nu-one-class`."""

import numpy as np
from pytest import approx
from sklearn.svm import NuSVC, OneClassSVM

from marginlab.core.datasets.generators import GeneratorConfig, generate_dataset
from tests.support.oracles import fit_reference_svc, get_training_data
from tests.support.question_answers import answer_with_params, create_choice_case

MARGIN_TOLERANCE = 1e-4


def fit_reference_nu_svc(view_model):
    return NuSVC(nu=view_model.fit.learner.nu, kernel="linear", tol=1e-8).fit(*get_training_data(view_model))


def has_expected_equivalent_cost(view_model, _):
    return fit_reference_nu_svc(view_model).coef_ == approx(fit_reference_svc(view_model, C=0.442).coef_, abs=0.01)


def satisfies_nu_bounds(view_model, _):
    (X, y), model = get_training_data(view_model), fit_reference_nu_svc(view_model)
    margin_error_count = np.sum(y * model.decision_function(X) < 1 - MARGIN_TOLERANCE)
    return (
        margin_error_count <= view_model.fit.learner.nu * len(X) <= len(model.support_) == len(view_model.model.support)
    )


def fit_reference_one_class(view_model):
    learner = view_model.fit.learner
    return OneClassSVM(nu=learner.nu, gamma=learner.gamma, tol=1e-8).fit(get_training_data(view_model)[0])


def has_reference_one_class_counts(view_model, _):
    """Return whether the outlier and support vector counts equal scikit-learn's, and bracket νn."""
    X, model = get_training_data(view_model)[0], fit_reference_one_class(view_model)
    outlier_count, support_count = np.sum(model.decision_function(X) < -1e-6), len(model.support_)
    is_bracketed = outlier_count <= view_model.fit.learner.nu * len(X) <= support_count
    return is_bracketed and (view_model.model.outlier_count, len(view_model.model.support)) == (
        outlier_count,
        support_count,
    )


def has_smaller_inlier_region(view_model, view_models):
    probe_points = np.random.default_rng(0).uniform(-4, 4, (2000, 2))
    initial_model = OneClassSVM(nu=0.1, gamma=0.5).fit(get_training_data(view_model)[0])
    initial_area, area = (
        np.mean(model.predict(probe_points) > 0) for model in (initial_model, fit_reference_one_class(view_model))
    )
    return area < initial_area and has_reference_one_class_counts(view_model, view_models)


def is_overfitted(view_model, view_models):
    new_points = generate_dataset(GeneratorConfig("moons", 1000, 0.25, seed=1)).X
    outlier_rate = np.mean(fit_reference_one_class(view_model).predict(new_points) < 0)
    return outlier_rate > 3 * view_model.fit.learner.nu and has_reference_one_class_counts(view_model, view_models)


CLAIMS = [
    ("$C = {0.442}$", has_expected_equivalent_cost),
    ("at most the fraction of support vectors", satisfies_nu_bounds),
    ("28 support vectors", satisfies_nu_bounds),
    ("novelty detection", has_reference_one_class_counts),
    ("45 of the 100 points are outliers, and 56", has_smaller_inlier_region),
    ("57 of the 100 points", is_overfitted),
    ("24 outliers", has_reference_one_class_counts),
    ("35 outliers and 46 support vectors", has_reference_one_class_counts),
]

ANSWERS = [
    create_choice_case(2, "they sum to ν"),
    create_choice_case(2, "lie outside it"),
    (answer_with_params(nu=0.15), "at most νn", answer_with_params(nu=0.35)),
    create_choice_case(3, "Compare both counts"),
]
