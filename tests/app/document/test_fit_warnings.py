"""The warnings and suggested fixes for a document's fit."""

import pytest

from marginlab.app.document.diagnostics import diagnose_fit
from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.core import SVM, Monitor, Perceptron
from marginlab.core.datasets import built_in
from tests.support.mixed_scale_data import create_mixed_scale_document

RBF_SVM = SVM(kernel="radial")


def get_first_warning(document):
    diagnostics = diagnose_fit(fit_problem(document.problem), Monitor())
    return next((diagnostic for diagnostic in diagnostics if diagnostic.is_warning), None)


@pytest.mark.parametrize(
    ("document", "expected_headline"),
    [
        (create_mixed_scale_document().with_params(gamma=1, standardize=False), "Overfitting."),
        (Document.from_dataset(built_in("moons"), SVM(kernel="radial", gamma=1e4)), "Overfitting."),
        (
            Document.from_dataset(built_in("iris"), SVM(cost=1e-4)).with_selection(positive="setosa"),
            "Constant prediction.",
        ),
        (Document.from_dataset(built_in("lab-radial")), "Constant prediction."),
    ],
)
def test_suggested_fix_removes_warning_of_degenerate_fit(document, expected_headline):
    warning = get_first_warning(document)
    assert warning.headline == expected_headline
    assert get_first_warning(document.with_params(**warning.fix.settings)) is None


@pytest.mark.parametrize("name", ["iris", "moons", "circles", "spirals", "lab-radial"])
def test_default_rbf_fit_has_no_warning(name):
    assert get_first_warning(Document.from_dataset(built_in(name), RBF_SVM)) is None


def test_fix_for_unconverged_perceptron_is_more_epochs():
    document = Document.from_dataset(built_in("and"), Perceptron(epochs=1))
    fix = get_first_warning(document).fix
    assert list(fix.settings) == ["epochs"]
    assert get_first_warning(document.with_params(**fix.settings)) is None
