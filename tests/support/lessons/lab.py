"""The caption claims and question answers of the lesson `lab`."""

import numpy as np
from scipy.stats import norm
from sklearn.svm import SVC

from tests.support.oracles import (
    compute_reference_roc_area,
    count_reference_test_errors,
    count_reference_vectors_and_errors,
    find_reference_best_cost,
)
from tests.support.question_answers import (
    create_choice_case,
)
from tests.support.slide_claims import (
    count_test_error_markers,
    has_separable_data,
)


def overfits_at_large_cost(view_model, _):
    """Return whether `SVC` has a higher mean true error and angle variance at the pin's cost, on independent draws."""
    config, rng = view_model.document.data.generator_config, np.random.default_rng(0)
    y, class_mean, std = np.resize([-1, 1], config.size), np.array([0.9, 0.7]), 3 * config.noise
    samples = np.outer(y, class_mean) + std * rng.normal(size=(200, config.size, 2))

    def compute_error_and_angle_std(cost):
        models = [SVC(kernel="linear", C=cost).fit(X, y) for X in samples]
        w, b = np.vstack([model.coef_ for model in models]), np.hstack([model.intercept_ for model in models])
        true_errors = norm.sf((w @ class_mean + [b, -b]) / (std * np.linalg.norm(w, axis=1)))
        return true_errors.mean(), np.arctan2(*w.T).std()

    costs = view_model.pinned_fits[0].learner.cost, view_model.fit.learner.cost
    return np.greater(*map(compute_error_and_angle_std, costs)).all()


CLAIMS = [
    (
        "{0.446}$, with 7",
        lambda view_model, _: (
            not has_separable_data(view_model) and count_reference_vectors_and_errors(view_model, C=10)[0] == 7
        ),
    ),
    (
        "7 support vectors at $C = 10$, and all 20",
        lambda view_model, _: (
            [count_reference_vectors_and_errors(view_model, C=cost)[0] for cost in (10, 0.01)] == [7, 20]
        ),
    ),
    ("C = {0.0992}", lambda view_model, _: round(find_reference_best_cost(view_model), 4) == 0.0992),
    (
        "3 test errors",
        lambda view_model, _: (
            count_reference_test_errors(view_model, 0.0992) == count_test_error_markers(view_model) == 3
        ),
    ),
    ("falls to 0.70", lambda view_model, _: count_reference_test_errors(view_model, 0.01) == 6),
    ("0.92, is the probability", lambda view_model, _: compute_reference_roc_area(view_model) == 0.92),
    (
        "0 training errors, but the margin is only 0.143",
        lambda view_model, _: has_separable_data(view_model) and count_reference_test_errors(view_model, 1e5) == 3,
    ),
    (
        "1 training error, for a margin of 0.759. There are 2 test errors",
        lambda view_model, _: (
            (count_reference_vectors_and_errors(view_model)[1], count_reference_test_errors(view_model, 1)) == (1, 2)
        ),
    ),
    ("its boundaries vary more", overfits_at_large_cost),
]

ANSWERS = [create_choice_case(3, "penalty on slack"), create_choice_case(2, "fewer support vectors")]
