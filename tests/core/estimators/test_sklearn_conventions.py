"""Tests of the estimators' compatibility with scikit-learn, input validation and documented differences."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from marginlab.core import estimators
from marginlab.core.estimators import SVC, SVR, NuSVC, OneClassSVM

X, y = load_iris(return_X_y=True)


def find_failed_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    return {result["check_name"] for result in results if result["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("class_name", estimators.__all__)
def test_estimator_fails_no_check_that_sklearn_passes(class_name):
    estimator, reference = getattr(estimators, class_name)(), getattr(svm, class_name)()
    assert estimator.get_params() == reference.get_params()
    assert find_failed_checks(estimator) <= find_failed_checks(reference)


@pytest.mark.parametrize("class_name", ["SVC", "NuSVC", "SVR"])
def test_model_selection_matches_sklearn(class_name):
    folds, scores = KFold(3, shuffle=True, random_state=0), []
    for module in (estimators, svm):
        estimator = getattr(module, class_name)(tol=1e-10)
        grid = {f"{class_name.lower()}__gamma": [0.1, 1]}
        search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, cv=folds).fit(X, y)
        precomputed_estimator = clone(estimator).set_params(kernel="precomputed")
        precomputed_scores = cross_val_score(precomputed_estimator, rbf_kernel(X), y, cv=folds)
        scores.append([*search.cv_results_["mean_test_score"], *precomputed_scores])
    assert_allclose(*scores, atol=1e-5)


@pytest.mark.parametrize("estimator", [SVC(), NuSVC(), SVR(), OneClassSVM()])
def test_decision_boundary_display_plots_predictions(estimator):
    estimator = clone(estimator).fit(X[:, :2], y)
    display = DecisionBoundaryDisplay.from_estimator(
        estimator, X[:, :2], response_method="predict", grid_resolution=8, ax=Figure().subplots()
    )
    assert_array_equal(display.response.ravel(), estimator.predict(np.c_[display.xx0.ravel(), display.xx1.ravel()]))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "precomputed", rbf_kernel])
def test_pickle_preserves_outputs_and_omits_gram_matrix(kernel):
    inputs = rbf_kernel(X) if kernel == "precomputed" else X
    estimator = SVC(kernel=kernel, probability=True).fit(inputs, y)
    serialized_estimator = pickle.dumps(estimator)
    assert_allclose(pickle.loads(serialized_estimator).predict_proba(inputs), estimator.predict_proba(inputs))
    assert len(serialized_estimator) < 8 * len(X) ** 2 / 3


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (SVC(C=-1), (X, y), "'C' parameter"),
        (SVC(degree=3.0), (X, y), "'degree' parameter"),
        (SVC(), (X * np.nan, y), "NaN"),
        (SVC(), (X, y[1:]), "X has 150, and y has 149"),
        (SVC(), (X, y + 0.5), "continuous"),
        (SVC(), (X, y, 1.0 * (y == 1)), r"leave \[1\]"),
        (SVC(class_weight={0: -1}), (X, y), "class_weight"),
        (SVR(), (X, y, np.full(150, np.inf)), r"sample_weight\[0\] is inf"),
        (SVC(kernel="precomputed"), (X, y), r"square matrix.*\(150, 4\)"),
        (SVC(kernel="precomputed"), (np.tril(rbf_kernel(X)), y), "symmetric"),
        (SVC(kernel=lambda A, B: A), (X, y), r"returned the shape \(150, 4\)"),
        (SVC(kernel="linear", C=np.inf), (X, y), "Class 2 against class 1.*not separable"),
        (NuSVC(nu=0.9), (X[:110], y[:110]), "nu=0.9 is infeasible"),
    ],
)
def test_invalid_input_raises_value_error(estimator, arguments, message):
    SVC().fit(X, y)  # Caches the default parameters as valid.
    with pytest.raises(ValueError, match=message):
        estimator.fit(*arguments)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_support_indexes_original_rows_despite_zero_weights():
    weights = 1.0 * (y > 0)
    estimator, reference = SVC(gamma=1).fit(X, y, weights), svm.SVC(gamma=1, tol=1e-10).fit(X[50:], y[50:])
    assert_array_equal(estimator.support_vectors_, X[estimator.support_])
    assert_array_equal(estimator.n_support_, [0, *reference.n_support_])
    assert_array_equal(estimator.predict(X), reference.predict(X))


def test_non_unique_intercept_is_midpoint():
    # Every α is C, so w = 0.01·(3 + 6 − 0 − 1) = 0.08, and b is optimal from −1 to 1 − 6w.
    assert SVC(kernel="linear", C=0.01).fit([[0], [1], [3], [6]], [0, 0, 1, 1]).intercept_ == pytest.approx([-0.24])


@pytest.mark.parametrize("kernel", ["rbf", rbf_kernel])
def test_one_class_boundary_points_are_inliers(kernel):
    estimator = OneClassSVM(kernel=kernel, nu=0.2, gamma=1).fit(X)
    boundary_rows = estimator.support_[estimator.dual_coef_[0] < 1 - 1e-9]
    assert len(boundary_rows) > 2
    assert (estimator.predict(X[boundary_rows]) == 1).all()


def test_missing_sklearn_fails_only_estimators_import_with_install_hint():
    source = "import sys; sys.modules['sklearn'] = None; import marginlab.core; import marginlab.core.estimators"
    process = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert 'pip install "marginlab[sklearn]"' in process.stderr.splitlines()[-1]
