"""The scikit-learn script reproduces the probabilities and the threshold."""

import pytest
from pytest import approx

from marginlab.app.document.fitting import fit_problem
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.script_probabilities import generate_probability_source
from marginlab.core import LDA, SVM, Monitor
from tests.app.plotting.test_probability_layer import create_document


@pytest.mark.parametrize("learner", [LDA(), SVM(standardize=True), SVM(kernel="radial")])
def test_script_reproduces_probabilities_and_threshold(learner):
    fit, variables = fit_problem(create_document(learner).problem), {}
    exec(generate_sklearn_script(fit, 0.5) + generate_probability_source(fit, Monitor()), variables)
    assert variables["predict_proba"](variables["X"]) == approx(fit.model.predict_proba(fit.split.X), abs=1e-3)
    assert variables["predicted"].tolist() == (fit.model.decision_function(fit.split.X) >= 0.5).tolist()


def test_multiclass_script_states_that_probabilities_are_omitted():
    fit = fit_problem(create_document(LDA(), 3).problem)
    assert generate_probability_source(fit, Monitor()).startswith("# Probabilities are omitted")
