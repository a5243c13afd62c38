"""The scikit-learn estimators in exported scripts."""

from dataclasses import dataclass

import pytest
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.sklearn_estimators import generate_estimator_source
from marginlab.core import SVM, LogisticRegression, Monitor, Refusal
from marginlab.core.datasets.dataset import Dataset
from tests.support.imbalanced_data import make_imbalanced_data


@pytest.mark.parametrize("learner", [SVM(balance=True), LogisticRegression(balance=True)])
def test_script_reproduces_fit_with_balanced_class_weights(learner):
    X, y = make_imbalanced_data(70)
    document = Document.from_dataset(Dataset.from_arrays("Rare", ("x1", "x2"), X, "AB", (y > 0).astype(int)), learner)
    fit, variables = fit_problem(document.problem, Monitor()), {}
    exec(generate_sklearn_script(fit), variables)
    assert variables["model"].coef_[0] == approx(fit.model.w, rel=1e-3)


def test_learner_without_source_generator_raises_refusal():
    @dataclass(frozen=True, kw_only=True)
    class CustomSVM(SVM):
        title = "Custom SVM"

    with pytest.raises(Refusal, match=r"no scikit-learn script.*Custom SVM"):
        generate_estimator_source(CustomSVM(), CustomSVM().fit(*make_imbalanced_data(70)))
