"""Feature maps in commands, saved files and scikit-learn scripts."""

import shlex

import numpy as np
import pytest
from pytest import approx
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.app.options.command_builder import build_plot_command
from marginlab.core import SVM, tune
from marginlab.core.datasets import built_in
from tests.support.view_models import create_document, make_gaussian_classes

LEARNERS = [SVM(feature_map="-x1^2, exp(x2/3), 1, x1*x2", standardize=True), SVM(polynomial_features=3, cost=0.1)]


@pytest.mark.parametrize("learner", LEARNERS)
def test_script_reproduces_the_decision_values(learner):
    fit, script_globals = fit_problem(Document.from_dataset(built_in("lab-radial"), learner).problem), {}
    exec(generate_sklearn_script(fit), script_globals)
    expected_decision_values = script_globals["model"].decision_function(script_globals["X_test"])
    assert fit.model.decision_function(fit.split.X[fit.split.test_rows]) == approx(expected_decision_values, abs=2e-3)


@pytest.mark.parametrize("learner", LEARNERS)
def test_feature_map_and_linked_view_are_in_saved_file_and_plot_command(learner):
    document = Document.from_dataset(built_in("lab-radial"), learner).with_view(beside="features")
    reopened_document = decode_project(encode_project(document))
    assert (reopened_document.problem.learner, reopened_document.view.beside) == (learner, "features")
    arguments = " ".join(shlex.split(build_plot_command(document, None, [])))
    assert (learner.feature_map or "--polynomial-features 3") in arguments
    assert "--beside features" in arguments


def test_undefined_term_is_reported_with_the_row_number_of_the_dataset():
    X, y = np.column_stack([[1.0, 2, 3, 4, 5, -6], np.zeros(6)]), np.array([-1, 1] * 3)
    document = create_document(X, y).with_selection(test_count=2).with_params(feature_map="sqrt(x1)")
    assert str(fit_problem(document.problem).refusal).startswith("At row 6,")


def test_degree_can_be_tuned():
    X, y = make_gaussian_classes(0.5, size=20)
    expected_errors = [
        1 - cross_val_score(SVC(kernel="linear", tol=1e-8), points, y, cv=LeaveOneOut()).mean()
        for points in (PolynomialFeatures(degree, include_bias=False).fit_transform(X) for degree in (1, 2, 3))
    ]
    tuning = tune(SVM(), X, y, grid={"polynomial_features": [1, 2, 3]}, folds="all")
    assert 1 - np.ravel(tuning.scores) == approx(expected_errors)
