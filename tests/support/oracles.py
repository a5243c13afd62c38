"""Reference values for a slide's view model, computed with scikit-learn, SciPy or NumPy."""

import numpy as np
from scipy.optimize import LinearConstraint, linprog, milp
from scipy.stats import zscore
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from marginlab.core import SVM, NotSeparable, tune
from marginlab.core.charts.marks import Lines
from tests.support.reference_data import EXPECTED


def get_training_data(view_model):
    split = view_model.fit.split
    return split.X[split.train_rows], 2 * split.codes[split.train_rows] - 1


def compute_signed_points(X, y):
    """Return the matrix whose rows are y·(1, x), for each row x of `X` and its label in `y`."""
    return np.column_stack([np.ones(len(X)), X]) * y[:, None]


def is_separable(X, y):
    return (
        linprog(np.zeros(X.shape[1] + 1), -compute_signed_points(X, y), -np.ones(len(X)), bounds=(None, None)).status
        == 0
    )


def compute_min_error_count(X, y):
    """Return the minimum error count on `X` and `y` over all hyperplanes, by mixed-integer programming."""
    A, weight_count = compute_signed_points(X, y), X.shape[1] + 1
    is_indicator = np.append(np.zeros(weight_count), np.ones(len(X)))
    constraint = LinearConstraint(np.hstack([A, 1e4 * np.eye(len(X))]), lb=1)
    return round(
        milp(
            is_indicator,
            constraints=constraint,
            integrality=is_indicator,
            bounds=(1e4 * (is_indicator - 1), 1e4 - 9999 * is_indicator),
        ).fun
    )


def has_inseparable_conflict_rows(view_model):
    X, y = get_training_data(view_model)
    return isinstance(view_model.fit.refusal, NotSeparable) and not is_separable(
        X[view_model.fit.refusal.rows], y[view_model.fit.refusal.rows]
    )


def compute_weight_angle_degrees(first_model, second_model):
    """Return the angle in degrees between the weight vectors of `first_model` and `second_model`."""
    return abs(np.degrees(np.arctan2(*first_model.w) - np.arctan2(*second_model.w)))


def compute_last_point_rotations(view_model, *learners):
    """Return, for each of `learners`, the angle in degrees by which the last point rotates its boundary."""
    X, y = get_training_data(view_model)
    return [compute_weight_angle_degrees(learner.fit(X, y), learner.fit(X[:-1], y[:-1])) for learner in learners]


def is_decreasing(values):
    return (np.diff(values) <= 1e-9).all() and values[-1] < values[0]


def fit_reference_svc(view_model, **params):
    return SVC(**{"kernel": "linear", "tol": 1e-7} | params).fit(*get_training_data(view_model))


def count_reference_vectors_and_errors(view_model, X=None, **params):
    """Return the support vector count and training error count of `SVC(**params)`.

    If `X` is not None, it replaces the training points of `view_model`.
    """
    X, y = get_training_data(view_model)[0] if X is None else X, get_training_data(view_model)[1]
    model = SVC(**{"kernel": "linear", "tol": 1e-7} | params).fit(X, y)
    return len(model.support_), int((model.predict(X) != y).sum())


def count_reference_test_errors(view_model, cost):
    split = view_model.fit.split
    return int(
        (
            fit_reference_svc(view_model, C=cost).predict(split.X[split.test_rows])
            != 2 * split.codes[split.test_rows] - 1
        ).sum()
    )


def find_reference_best_cost(view_model):
    X, y = get_training_data(view_model)
    grid_search = GridSearchCV(
        SVC(kernel="linear"), {"C": EXPECTED["cost_grid"]}, cv=PredefinedSplit(tune(SVM(), X, y).folds)
    )
    return grid_search.fit(X, y).best_params_["C"]


def run_integer_perceptron(view_model, epochs):
    """Run a perceptron for `epochs` epochs. Return the update count of each epoch, and the final error count."""
    (X, y), update_counts = get_training_data(view_model), [0] * epochs
    inputs = np.column_stack([np.full(len(X), 10), np.rint(10 * X)])  # Integers avoid rounding error.
    w = np.zeros(inputs.shape[1])
    for epoch, row in np.ndindex(epochs, len(y)):
        if (inputs[row] @ w >= 0) != (y[row] > 0):
            w, update_counts[epoch] = w + y[row] * inputs[row], update_counts[epoch] + 1
    return update_counts, int(((inputs @ w >= 0) != (y > 0)).sum())


def count_multiclass_vectors_and_errors(view_model):
    learner, (X, y) = view_model.fit.learner, get_training_data(view_model)
    X = zscore(X, ddof=1) if learner.standardize else X
    model = SVC(gamma=learner.gamma, C=learner.cost, tol=1e-7, break_ties=True).fit(X, y)
    return len(model.support_), int((model.predict(X) != y).sum())


def compute_test_accuracy(view_model):
    split = view_model.fit.split
    return np.mean((view_model.model.decision_function(split.X[split.test_rows]) >= 0) == split.codes[split.test_rows])


def compute_mistake_bound(view_model):
    """Return the mistake bound (R/M)², with M from an `SVC` fit to the points ±y·(1, x) of `view_model`."""
    signed_points = compute_signed_points(*get_training_data(view_model))
    w = (
        SVC(kernel="linear", C=1e6, tol=1e-8)
        .fit([*signed_points, *-signed_points], [1] * len(signed_points) + [0] * len(signed_points))
        .coef_
    )
    return np.square(signed_points).sum(axis=1).max() * np.square(w).sum()


def run_reference_perceptron(view_model, epochs, is_zero_a_mistake=False, has_bias=True):
    """Run `epochs` epochs of the update y·(1, x). Return the row index of each update, and the final (b, w)."""
    (X, y), update_rows = get_training_data(view_model), []
    inputs = np.column_stack([np.full(len(X), has_bias), X])
    w = np.zeros(inputs.shape[1])
    for _, row in np.ndindex(epochs, len(y)):
        f = inputs[row] @ w
        if (f >= 0) != (y[row] > 0) or (is_zero_a_mistake and f == 0):
            w, update_rows = w + y[row] * inputs[row], [*update_rows, row]
    return update_rows, w.tolist()


def run_reference_adaline(view_model, eta, epochs):
    """Return Adaline's losses and weights after each of `epochs` epochs with the learning rate `eta`."""
    X, y = get_training_data(view_model)
    inputs, w, weight_history = np.column_stack([np.ones(len(X)), X]), np.zeros(X.shape[1] + 1), []
    for _ in range(epochs):
        weight_history.append(w := w + eta * (y - inputs @ w) @ inputs / len(y))
    return [np.mean((y - inputs @ w) ** 2) / 2 for w in weight_history], np.array(weight_history)


def compute_reference_margin(view_model, cost=1e6):
    return 1 / np.linalg.norm(fit_reference_svc(view_model, C=cost).coef_)


def compute_reference_slack(view_model, cost):
    X, y = get_training_data(view_model)
    return np.maximum(0, 1 - y * fit_reference_svc(view_model, C=cost).decision_function(X))


def compute_reference_rotations(view_model):
    """Return the boundary rotation in degrees caused by the last point, for an SVM, logistic regression and LDA."""
    X, y = get_training_data(view_model)
    estimators = SVC(kernel="linear", tol=1e-9), LogisticRegression(C=np.inf, tol=1e-10), LinearDiscriminantAnalysis()
    angles = [[np.arctan2(*estimator.fit(X[:end], y[:end]).coef_[0]) for end in (-1, None)] for estimator in estimators]
    return np.degrees(np.abs(np.diff(angles))).ravel()


def count_reference_rbf_errors(view_model, gamma):
    """Return the training and test error counts of an RBF `SVC` with `gamma` and C = 10."""
    split, model = view_model.fit.split, fit_reference_svc(view_model, kernel="rbf", gamma=gamma, C=10)
    return [
        int((model.predict(split.X[rows]) != 2 * split.codes[rows] - 1).sum())
        for rows in (split.train_rows, split.test_rows)
    ]


def compute_reference_roc_area(view_model):
    split, model = view_model.fit.split, fit_reference_svc(view_model, C=view_model.fit.learner.cost)
    return round(roc_auc_score(split.codes[split.test_rows], model.decision_function(split.X[split.test_rows])), 2)


def get_series_values(chart):
    [y_values] = [mark.paths[0][:, 1] for mark in chart.scene.background_marks if isinstance(mark, Lines)]
    return y_values.tolist()
