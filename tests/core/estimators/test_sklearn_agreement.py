"""Tests that each estimator's outputs and fitted attributes match those of its scikit-learn counterpart."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.preprocessing import scale

from marginlab.core import estimators

CLASS_NAMES = ("SVC", "NuSVC", "SVR", "OneClassSVM")
KERNEL_PARAMS = (
    {},
    {"gamma": "auto"},
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 2, "coef0": 1.0},
    {"kernel": "poly", "gamma": 0.2},
    {"kernel": laplacian_kernel},
)


def make_blobs(class_count, row_count=90, feature_count=4):
    X, y = datasets.make_blobs(row_count, feature_count, centers=class_count, cluster_std=5, random_state=0)
    return X / 5 + 1, y


def to_dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def fit_estimator_pair(class_name, X, y, sample_weight=None, **params):
    return [
        getattr(module, class_name)(tol=1e-10, **params).fit(X, y, sample_weight=sample_weight)
        for module in (estimators, svm)
    ]


def assert_arrays_close(actual, expected):
    """Assert that `actual` equals `expected` to the precision of LIBSVM's float32 kernel cache."""
    assert type(actual) is type(expected)
    actual, expected = to_dense(actual), to_dense(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert_allclose(actual, expected, atol=1e-3 * np.abs(expected).max(initial=0))


def assert_same_outputs(estimator, reference, X_test):
    for method_name in ("predict", "decision_function", "score_samples"):
        assert hasattr(estimator, method_name) == hasattr(reference, method_name)
        if hasattr(reference, method_name):
            assert_arrays_close(getattr(estimator, method_name)(X_test), getattr(reference, method_name)(X_test))


def assert_same_fit(estimator, reference, X_test):
    assert_same_outputs(estimator, reference, X_test)
    assert_array_equal(estimator.support_, reference.support_, strict=True)
    for name in ("support_vectors_", "n_support_", "dual_coef_", "intercept_", "coef_", "offset_", "class_weight_"):
        assert hasattr(estimator, name) == hasattr(reference, name), name
        if hasattr(reference, name):
            assert_arrays_close(getattr(estimator, name), getattr(reference, name))
    assert (estimator.shape_fit_, estimator.fit_status_) == (reference.shape_fit_, reference.fit_status_)
    assert np.shape(estimator.n_iter_) == np.shape(reference.n_iter_)
    assert {name for name in vars(reference) if not name.startswith("_")} <= {*dir(estimator), "nu", "C", "epsilon"}
    assert estimator.duality_gap_ < 1e-6


@pytest.mark.parametrize("params", KERNEL_PARAMS)
@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_fit_matches_sklearn(class_name, class_count, params):
    X, y = make_blobs(class_count)
    X = X + 1 if class_name == "OneClassSVM" else X  # Away from the origin, where a linear f would be 0.
    targets = y + np.sin(X[:, 0]) if class_name == "SVR" else y
    params = params | ({"nu": 0.61} if class_name in ("NuSVC", "OneClassSVM") else {"C": 2.3})
    assert_same_fit(*fit_estimator_pair(class_name, X, targets, **params), X[::2] + 0.1)


@pytest.mark.parametrize("load_dataset", [datasets.load_wine, datasets.load_breast_cancer, datasets.load_iris])
@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_outputs_match_sklearn_on_real_data(class_name, load_dataset):
    X, y = load_dataset(return_X_y=True)
    X = scale(X)
    assert_same_outputs(*fit_estimator_pair(class_name, X[::2], y[::2]), X[1::2] + 0.01)


@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_weighted_precomputed_and_sparse_fits_match_sklearn(class_name):
    X, y = make_blobs(3)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    assert_same_fit(*fit_estimator_pair(class_name, X, y, weights), X + 0.1)
    gram_matrix = laplacian_kernel(X)
    assert_same_fit(
        *fit_estimator_pair(class_name, gram_matrix, y, weights, kernel="precomputed"), laplacian_kernel(X + 0.1, X)
    )
    assert_array_equal(gram_matrix, laplacian_kernel(X))
    assert_same_fit(*fit_estimator_pair(class_name, sparse.csr_matrix(X), y, weights), sparse.csr_matrix(X + 0.1))


@pytest.mark.parametrize("class_name", ["SVC", "SVR"])
def test_decomposed_fit_on_gram_submatrix_matches_sklearn(class_name):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=1000)
    X, weights = rng.normal(size=(1000, 2)) + y[:, None], np.where(np.arange(1000) < 990, 1.0, 0.0)
    estimator = getattr(estimators, class_name)(kernel="precomputed").fit(laplacian_kernel(X), y, weights)
    baseline = getattr(svm, class_name)(kernel="precomputed", tol=1e-9).fit(laplacian_kernel(X[:990]), y[:990])
    method_name, kernel_values = "predict" if class_name == "SVR" else "decision_function", laplacian_kernel(X + 0.1, X)
    expected_outputs = getattr(baseline, method_name)(kernel_values[:, :990])
    assert_allclose(getattr(estimator, method_name)(kernel_values), expected_outputs, atol=1e-4)


@pytest.mark.parametrize("invalid_value", [1e101, -1e300])
@pytest.mark.parametrize("class_name", ["SVC", "SVR", "OneClassSVM"])
def test_out_of_range_feature_value_raises_value_error(class_name, invalid_value):
    with pytest.raises(ValueError, match=r"X\[1, 0\] is .* within ±1e100"):
        getattr(estimators, class_name)(kernel="linear").fit(np.array([[0.0], [invalid_value]]), np.arange(2))


@pytest.mark.parametrize("params", [{"kernel": "poly"}, {"kernel": "sigmoid", "gamma": 0.002, "C": 50}])
def test_multiclass_dot_product_kernels_match_sklearn(params):
    X, y = make_blobs(3, feature_count=60)
    assert_same_outputs(*fit_estimator_pair("SVC", X, y, **params), X + 0.1)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_wide_sparse_fit_matches_sklearn(kernel):
    X, y = sparse.random_array((80, 6000), density=0.05, format="csr", rng=0), np.arange(80) % 3
    assert_same_fit(*fit_estimator_pair("SVC", X[:60], y[:60], kernel=kernel, C=5), X[60:])


@pytest.mark.parametrize("params", [{"kernel": "poly", "degree": 11, "gamma": 0.01, "coef0": 1}, {"C": np.inf}])
def test_parameters_outside_learner_ranges_match_sklearn(params):
    X, y = make_blobs(2, 40)
    assert_same_fit(*fit_estimator_pair("SVC", X, y, **params), X + 0.1)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.5, 2: 0.4}])
@pytest.mark.parametrize("class_name", ["SVC", "NuSVC"])
def test_class_weight_matches_sklearn(class_name, class_weight):
    X, y = make_blobs(3, 120)
    weights = np.random.default_rng(0).uniform(0.5, 2, 80)
    assert_same_fit(*fit_estimator_pair(class_name, X[:80], y[:80], weights, class_weight=class_weight), X[80:])


@pytest.mark.parametrize("params", [{}, {"break_ties": True}, {"decision_function_shape": "ovo"}])
def test_tied_votes_match_sklearn(params):
    rng = np.random.default_rng(0)
    X, y, X_test = rng.normal(size=(60, 2)), np.arange(60) % 5, rng.normal(size=(300, 2))
    estimator, reference = fit_estimator_pair("SVC", X, y, rng.uniform(1, 2, 60), C=10, **params)
    assert_same_outputs(estimator, reference, X_test)
    reference.set_params(break_ties=False, decision_function_shape="ovr")
    assert (reference.predict(X_test) != reference.decision_function(X_test).argmax(axis=1)).any()


def test_many_string_classes_in_data_frame_match_sklearn():
    X, y = make_blobs(34, 170)
    frame, labels = pd.DataFrame(X, columns=list("abcd")), pd.Series(y).map("class {}".format)
    estimator, reference = fit_estimator_pair("SVC", frame, labels, C=1000, decision_function_shape="ovo")
    assert_array_equal(estimator.classes_, reference.classes_)
    assert_array_equal(estimator.feature_names_in_, list("abcd"))
    assert_arrays_close(estimator.decision_function(frame + 0.1), reference.decision_function(frame + 0.1))
    assert estimator.score(frame + 0.1, labels) == reference.score(frame + 0.1, labels)


def test_callable_kernel_accepts_strings():
    def count_shared_letters(first_words, second_words):
        return np.array([[len(set(first) & set(second)) for second in second_words] for first in first_words])

    words, labels = ["abc", "abd", "bcx", "xyz", "wxy", "ayz", "zw"], [0, 0, 0, 1, 1, 1, 1]
    assert_same_outputs(*fit_estimator_pair("SVC", words, labels, kernel=count_shared_letters), ["cab", "zyx", "ab"])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("class_count", [2, 3])
def test_probabilities_match_sklearn_within_fold_noise(class_count):
    X, y = make_blobs(class_count, 300)
    estimator, reference = fit_estimator_pair("SVC", X, y, probability=True, random_state=0)
    probabilities = estimator.predict_proba(X)
    assert np.abs(probabilities - reference.predict_proba(X)).mean() < 0.02
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(estimator.predict_log_proba(X), np.log(probabilities))
    assert_allclose(estimator.probA_, reference.probA_, rtol=0.25)
    assert not hasattr(estimators.SVC(), "predict_proba")
