"""Logistic regression and LDA, compared with scikit-learn and with the SVM."""

import numpy as np
import pytest
from pytest import approx
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression as SklearnLogisticRegression

from marginlab.core import LDA, SVM, LogisticRegression
from tests.support.reference_data import load_table, make_blobs


def test_outlier_sensitivity_is_highest_for_lda_and_zero_for_svm():
    X, labels = load_table("lab_train.csv")

    def compute_rotation_degrees(learner):
        initial_weights, shifted_weights = learner.fit(X, labels).w, learner.fit([*X, [-1, 5]], [*labels, "1"]).w
        return abs(np.degrees(np.arctan2(*initial_weights) - np.arctan2(*shifted_weights)))

    assert (
        compute_rotation_degrees(SVM())
        < 1e-9
        < compute_rotation_degrees(LogisticRegression())
        < 0.1
        < 3
        < compute_rotation_degrees(LDA())
    )


@pytest.mark.parametrize("feature_count", [1, 4])
def test_logistic_regression_and_lda_agree_with_scikit_learn(feature_count):
    X, y = make_blobs(2, 201, feature_count, 1)
    reference_estimator = SklearnLogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert LogisticRegression().fit(X, y).decision_function(X) == approx(
        reference_estimator.decision_function(X), abs=1e-6
    )
    # Versions of scikit-learn differ in whether they divide the pooled scatter by n or by n − 2.
    reference_estimator, model = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y), LDA().fit(X, y)
    assert model.w == approx(reference_estimator.coef_[0] * 199 / 201)
    assert (model.predict(X) == reference_estimator.predict(X)).all()


def test_logistic_regression_reports_quasi_complete_separation():
    X, y = np.array([[0, 0], [1, 2], [2, 0], [2, 1], [2, 2], [3, 1], [4, 0.0]]), [0, 0, 1, 0, 1, 1, 1]
    assert LogisticRegression().fit(X, y).build_explanation().headline == "No best fit exists."
    X[3, 0] = 2.01
    assert LogisticRegression().fit([*X, [1e6, 0]], [*y, 1]).build_explanation().headline == "Maximum likelihood."
