"""An automatic γ is estimated inside each cross-validation fold, so that held-out rows do not affect it."""

import numpy as np
import pytest
from pytest import approx
from sklearn.svm import SVC

from marginlab.app.document.evaluation import CrossValidationAnalysis
from marginlab.app.document.fitting import fit_split, tune_default_grid
from marginlab.core import SVM, Monitor
from tests.support.view_models import create_document, make_gaussian_classes


def create_outlier_document(learner):
    """Return a document with `learner` whose row 0 is an outlier that dominates the automatic `gamma`."""
    X, y = make_gaussian_classes(1.0)
    X[0] = 40
    return create_document(X, y).with_problem(learner=learner)


def compute_reference_scores(split, folds, gamma=None):
    """Return the accuracy of `SVC` on each of `folds`. If `gamma` is None, it is 1 / the fold's total variance."""
    fold_accuracies = []
    for is_held_out in folds == np.unique(folds)[:, None]:
        X, codes = split.X[~is_held_out], split.codes[~is_held_out]
        reference_model = SVC(gamma=gamma or 1 / X.var(axis=0, ddof=1).sum(), tol=1e-8).fit(X, codes)
        fold_accuracies.append(reference_model.score(split.X[is_held_out], split.codes[is_held_out]))
    return fold_accuracies


@pytest.mark.parametrize("case_name", ["current fit", "pin", "moved point", "explicit gamma"])
def test_results_table_estimates_only_an_automatic_gamma_per_fold(case_name):
    gamma = 0.001 if case_name == "explicit gamma" else None
    document = create_outlier_document(SVM(kernel="radial", gamma=gamma)).with_view(folds=3)
    learner = document.problem.learner
    if case_name == "pin":
        document = document.with_pin().with_params(kernel="linear")
    elif case_name == "moved point":
        document = document.with_problem(data=document.data.with_rows_moved(np.array([0]), np.array([[30.0, 30]])))
    split = document.problem.split
    tuning = CrossValidationAnalysis.from_document(document)(fit_split(split, learner, None, Monitor()), Monitor())
    expected_scores = compute_reference_scores(split, tuning.folds, gamma)
    assert tuning.fold_scores == approx(expected_scores)
    assert gamma or expected_scores != compute_reference_scores(split, tuning.folds, learner.gamma)


def test_cost_search_on_a_slide_keeps_gamma_automatic():
    problem = create_outlier_document(SVM(kernel="radial")).problem
    assert (
        tune_default_grid(fit_split(problem.split, problem.learner, None, Monitor()), Monitor()).learner.gamma is None
    )
