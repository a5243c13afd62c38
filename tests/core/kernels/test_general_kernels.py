"""The general polynomial, Laplacian, sigmoid and custom kernels, against scikit-learn and hand calculation."""

import json
import math

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, sigmoid_kernel
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.core import SVM, KernelPerceptron, MaximalMargin, Monitor, Refusal, tune
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.decision_functions.grids import FeatureGrid
from marginlab.core.kernels.definiteness import find_counterexample
from marginlab.core.solvers import indefinite


def compute_custom_gram_matrix(A, B):
    return np.outer(A[:, 0], B[:, 0]) + (A @ B.T) ** 2 + 1 / (1 + np.square(A[:, None] - B).sum(axis=2))


CASES = {
    "homogeneous": ({"kernel": "poly", "degree": 2, "coef0": 0}, lambda A, B: polynomial_kernel(A, B, 2, 1, 0)),
    "cubic": ({"kernel": "poly", "gamma": 0.3, "coef0": 2.5}, lambda A, B: polynomial_kernel(A, B, 3, 0.3, 2.5)),
    "degree 1": ({"kernel": "poly", "degree": 1, "gamma": 0.1}, lambda A, B: polynomial_kernel(A, B, 1, 0.1, 1)),
    "laplacian": ({"kernel": "laplacian", "gamma": 0.7}, lambda A, B: laplacian_kernel(A, B, 0.7)),
    "custom": (
        {"kernel": "custom", "kernel_formula": "x1*z1 + dot^2 + 1/(1 + distance^2)"},
        compute_custom_gram_matrix,
    ),
}
SIGMOID = {"kernel": "sigmoid", "gamma": 1, "coef0": -1}


def make_concentric_data(row_count=70, feature_count=3, class_count=2):
    """Return noisy concentric classes. The first two points are at the origin, where a homogeneous K(x, x) is 0."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, feature_count))
    X[:2] = 0.0
    radii = np.square(X[:, :2] + 0.4).sum(axis=1) + 0.5 * rng.normal(size=row_count)
    return X, np.argsort(np.argsort(radii)) * class_count // row_count


def create_document(learner):
    X, y = make_concentric_data()
    return Document.from_dataset(Dataset.from_arrays("Rings", ("a", "b", "c"), X, ("0", "1"), y), learner)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("shape", [(70, 3), (300, 2), (40, 50)])
def test_decision_values_and_intercept_match_scikit_learn(name, shape):
    (params, compute_gram), (X, y) = CASES[name], make_concentric_data(*shape)
    model, reference_estimator = SVM(**params).fit(X, y), SVC(kernel=compute_gram, tol=1e-9).fit(X, y)
    assert model.decision_function(X + 0.1) == approx(reference_estimator.decision_function(X + 0.1), abs=2e-3)
    assert model.b == approx(reference_estimator.intercept_[0], abs=2e-3)
    assert model.build_explanation().headline == "Optimal."


@pytest.mark.parametrize("params", [SIGMOID, {"kernel": "poly", "coef0": -1}, *(case[0] for case in CASES.values())])
def test_grid_values_equal_point_values(params):
    function = SVM(**params).fit(*make_concentric_data()).function
    for hidden_value in 0.5, 0.5, -1.0:  # The repeated `hidden_value` is a cache hit; the last is a miss.
        grid = FeatureGrid(np.linspace(-2, 2, 9), np.linspace(-1, 3, 7), (2, 0), np.array([0, hidden_value, 0]))
        assert function.evaluate_grid(grid).ravel() == approx(function(grid.get_points()), abs=1e-8)


@pytest.mark.parametrize("name", CASES)
def test_multiclass_and_leave_one_out_match_scikit_learn(name):
    (params, compute_gram), (X, y) = CASES[name], make_concentric_data(45, class_count=3)
    reference_estimator = SVC(kernel=compute_gram, tol=1e-5, break_ties=True)
    assert SVM(**params).fit(X, y).predict(X).tolist() == reference_estimator.fit(X, y).predict(X).tolist()
    y, is_correct = y > 0, []
    for row in range(len(y)):
        is_correct.append(
            reference_estimator.fit(np.delete(X, row, 0), np.delete(y, row)).predict(X[[row]])[0] == y[row]
        )
    assert tune(SVM(**params), X, y, {"cost": [1.0]}, len(y), group_duplicates=False).scores[0] == approx(
        np.mean(is_correct)
    )


@pytest.mark.parametrize("learner_class", [SVM, KernelPerceptron])
@pytest.mark.parametrize("name", CASES)
def test_script_and_saved_file_reproduce_fit(name, learner_class):
    document, namespace = create_document(learner_class(**CASES[name][0])), {}
    fit = fit_problem(document.problem, Monitor())
    exec(generate_sklearn_script(fit), namespace)
    assert namespace["predicted"].tolist() == fit.model.predict(document.data.X).astype(int).tolist()
    assert decode_project(encode_project(document)).problem.learner == document.problem.learner


@pytest.mark.parametrize("cost", [0.1, 1, 1e4])
def test_indefinite_fit_is_a_kkt_point_without_margin(cost):
    X, y = make_concentric_data()
    model, gram_matrix, signs = SVM(**SIGMOID, cost=cost).fit(X, y), sigmoid_kernel(X, X, 1, -1), 2 * y - 1
    margins = signs * (gram_matrix @ (model.alpha * signs) + model.b)
    assert model.alpha @ signs == approx(0, abs=1e-9 * cost)
    assert (margins[model.alpha < cost] > 1 - 1e-6).all()
    assert (margins[model.alpha > 0] < 1 + 1e-6).all()
    assert model.min_eigenvalue == approx(np.linalg.eigvalsh(gram_matrix)[0])
    assert model.build_explanation().headline == "Stationary point."
    assert math.isnan(model.margin)
    assert not model.has_margins
    assert "margin" not in model.figures()
    warm_model = SVM(**SIGMOID, cost=cost).fit(X, y, start=SVM(kernel="rbf").fit(X, y))
    assert warm_model.alpha.tolist() == model.alpha.tolist()


def test_indefinite_fit_reports_its_step_limit(monkeypatch):
    monkeypatch.setattr(indefinite, "_ROUND_COUNT", 1)
    monkeypatch.setattr(indefinite, "_MIN_STEPS_PER_ROUND", 1)
    model = SVM(kernel="custom", kernel_formula="exp(-distance^2) - 0.5", cost=100).fit(*make_concentric_data())
    assert model.build_explanation().headline == "Stopped at the step limit."


def test_indefinite_matrix_is_detected_outside_the_sample():
    X, y = make_concentric_data(600)
    X[:, 2] = 0.0
    X[1, 2] = 1.0  # K(x, x) is negative only at this row, which the evenly spaced samples omit.
    model = SVM(kernel="custom", kernel_formula="exp(-distance^2) - 3*x3*z3").fit(X, y)
    assert model.build_explanation().headline == "Stationary point."


@pytest.mark.parametrize(
    "learner", [MaximalMargin(**SIGMOID), SVM(**SIGMOID, budget=3), SVM(**SIGMOID, loss="squared-hinge")]
)
def test_formulations_without_a_stationary_point_are_refused(learner):
    X, y = make_concentric_data()
    with pytest.raises(Refusal, match="indefinite"):
        learner.fit(X[1:], y[1:])  # Without the duplicate point.


@pytest.mark.parametrize("size", [2, 3, 12])
def test_counterexample_has_the_smallest_size(size):
    # With 1 on the diagonal and −r elsewhere, k points have the eigenvalue 1 − (k − 1)·r.
    r = 1 / (size - 1.5)
    assert len(find_counterexample((1 + r) * np.eye(30) - r)) == size
    assert len(find_counterexample(np.ones((30, 30)))) == 0


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x1*z2", "not symmetric"),
        ("dot + max(0, -x1)", "not symmetric"),
        ("1/distance", "not finite"),
        ("sqrt(dot)", "not finite"),
        ("(10 + dot)^120", "too large"),
        ("x4*z4", "feature 4, but the data has 3"),
        ("2", "needs a variable"),
    ],
)
def test_invalid_formula_raises_refusal_in_fit_and_with_params(formula, message):
    with pytest.raises(Refusal, match=message):
        SVM(kernel="custom", kernel_formula=formula).fit(*make_concentric_data())
    with pytest.raises(Refusal, match=message):
        create_document(SVM(kernel="custom")).with_params(kernel_formula=formula)


def test_custom_kernel_has_a_row_limit():
    with pytest.raises(Refusal, match="limited to 5,000 training rows"):
        SVM(kernel="custom").fit(*make_concentric_data(5001))


def test_sigma_sets_gamma():
    assert SVM(kernel="rbf", sigma=0.1).gamma == approx(50)
    assert create_document(SVM(kernel="rbf", gamma=3)).with_params(sigma=0.5).problem.learner.gamma == 2
    assert SVM(kernel="poly", sigma=0.1) == SVM(kernel="polynomial")
    with pytest.raises(Refusal, match="not both"):
        SVM(kernel="rbf", sigma=1, gamma=1)


@pytest.mark.parametrize("gamma", [None, 7])
@pytest.mark.parametrize("kernels", [["polynomial"], ["linear", "sigmoid"], ["laplacian", "polynomial"]])
def test_switch_from_rbf_resets_gamma(gamma, kernels):
    document = create_document(SVM(kernel="radial", gamma=gamma))
    for kernel in kernels:
        document = document.with_params(kernel=kernel)
    assert document.problem.learner.kernel_function.gamma == 1


@pytest.mark.parametrize("version", [1, 2])
def test_unused_gamma_of_an_old_file_does_not_change_the_polynomial_kernel(version):
    learner_fields = {"name": "svm", "kernel": "polynomial", "degree": 2, "gamma": 7.0}
    document_fields = {"data": "lab", "learner": learner_fields, "pins": [{"name": "pin", "learner": learner_fields}]}
    content = json.loads(encode_project(create_document(SVM()))) | {"version": version, "document": document_fields}
    problem = decode_project(json.dumps(content).encode()).problem
    assert {problem.learner.kernel_function.formula, problem.pins[0].learner.kernel_function.formula} == {"(1 + x·z)²"}
