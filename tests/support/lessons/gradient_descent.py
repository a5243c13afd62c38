"""The caption claims and question answers of the lesson `gradient-descent`."""

import numpy as np
from pytest import approx
from scipy.optimize import minimize

from tests.support.oracles import fit_reference_svc, get_training_data
from tests.support.question_answers import answer_with_text, create_choice_case


def compute_objective(weights, X, y, regularization=0.1):
    """Return J for the hinge loss at `weights`, which are b and then w."""
    b, w = weights[0], weights[1:]
    return regularization / 2 * w @ w + np.maximum(0, 1 - y * (X @ w + b)).mean()


def get_weights(model):
    return np.append(model.b, model.w)


def compute_optimal_weights(view_model, regularization=0.1):
    model = fit_reference_svc(view_model, C=1 / (len(view_model.model.rows) * regularization))
    return np.append(model.intercept_, model.coef_)


def compute_suboptimality(view_model, weights):
    X, y = get_training_data(view_model)
    return compute_objective(weights, X, y) - compute_objective(compute_optimal_weights(view_model), X, y)


def run_reference_sgd(X, y, compute_eta, epoch_count, regularization=0.1):
    """Return the weights (b, w) after each update. `compute_eta` maps the update number, from 1, to η."""
    b, w, history = 0.0, np.zeros(X.shape[1]), []
    for update_index in range(epoch_count * len(X)):
        x, label, eta = X[update_index % len(X)], y[update_index % len(X)], compute_eta(update_index + 1)
        step = eta * label * (label * (x @ w + b) < 1)
        b, w = b + step, (1 - eta * regularization) * w + step * x
        history.append(np.append(b, w))
    return history


def compute_final_suboptimality(view_model, compute_eta):
    """Return the mean of J − min J over the last of 25 epochs, for each of 5 row orders."""
    X, y = get_training_data(view_model)
    min_objective = compute_objective(compute_optimal_weights(view_model), X, y)
    row_orders = (np.random.default_rng(seed).permutation(len(X)) for seed in range(5))
    last_epochs = (run_reference_sgd(X[order], y[order], compute_eta, 25)[-len(X) :] for order in row_orders)
    return np.array([np.mean([compute_objective(w, X, y) for w in epoch]) for epoch in last_epochs]) - min_objective


def is_svm_objective_minimizer(view_model, _):
    result = minimize(compute_objective, np.zeros(3), get_training_data(view_model), "Nelder-Mead", tol=1e-9)
    return get_weights(view_model.model) == approx(result.x, abs=0.01)


def expect_reference_sgd(regularization):
    return lambda view_model, _: (
        get_weights(view_model.model)
        == approx(run_reference_sgd(*get_training_data(view_model), lambda _: 0.5, 1, regularization)[-1])
    )


def is_suboptimal_with_constant_rate(view_model, _):
    large_gaps, small_gaps = (compute_final_suboptimality(view_model, lambda _, eta=eta: eta) for eta in (0.3, 0.03))
    return (
        compute_suboptimality(view_model, get_weights(view_model.model)) > 0.01
        and large_gaps.min() > 0.02 > small_gaps.max()
    )


def is_pegasos_converged(view_model, _):
    reference_gaps = compute_final_suboptimality(view_model, lambda update_number: 1 / (0.1 * update_number))
    return max(*reference_gaps, compute_suboptimality(view_model, get_weights(view_model.model))) < 0.01


def is_divergent(view_model, _):
    """Return whether `eta` > 2/λ_max, where λ_max is the largest eigenvalue of J's Hessian, and J exceeds 100."""
    design_matrix = np.insert(get_training_data(view_model)[0], 0, 1, axis=1)
    hessian = design_matrix.T @ design_matrix / len(design_matrix) + np.diag([0, 0.1, 0.1])
    return (
        view_model.fit.learner.eta > 2 / np.linalg.eigvalsh(hessian)[-1]
        and view_model.model.figures()["objective"] > 100
    )


CLAIMS = [
    ("the same solution as the soft margin", is_svm_objective_minimizer),
    (
        "uses all 6 points",
        lambda view_model, _: compute_suboptimality(view_model, get_weights(view_model.model)) < 0.01,
    ),
    ("one point per update", expect_reference_sgd(0.5)),
    ("above its minimum", is_suboptimal_with_constant_rate),
    ("converges to its minimum", is_pegasos_converged),
    ("diverges", is_divergent),
    ("(1.4, 0.4)", expect_reference_sgd(0.2)),
    (
        "$C = {0.5}$",
        lambda view_model, _: (
            get_weights(view_model.model) == approx(compute_optimal_weights(view_model, 0.05), abs=0.1)
        ),
    ),
]

ANSWERS = [
    create_choice_case(2, "mean gradient is 0"),
    (answer_with_text("(1.5, 0.5)"), "multiplies w by", answer_with_text("(1.4, 0.4)")),
    (answer_with_text("20"), "Scale J", answer_with_text("1/(40*0.05)")),
]
