"""Tests of the conditions under which a document re-estimates γ and standardization."""

from pytest import approx

from marginlab.app.document.document import Document
from marginlab.core import Perceptron
from marginlab.core.datasets import built_in
from marginlab.core.learners import LEARNERS
from tests.support.mixed_scale_data import create_mixed_scale_document


def compute_expected_gamma(document):
    split = document.problem.split
    return approx(1 / split.X[split.train_rows].var(axis=0, ddof=1).sum())


def test_gamma_is_reestimated_for_new_training_rows_until_it_is_set():
    document = Document.from_dataset(built_in("iris")).with_params(kernel="radial")
    for document_variant in (
        document,
        document.with_selection(test_share=0.3),
        document.with_new_data(built_in("moons")),
    ):
        assert document_variant.problem.learner.gamma == compute_expected_gamma(document_variant)
    fixed_gamma_document = document.with_params(gamma=document.problem.learner.gamma).with_new_data(built_in("moons"))
    assert fixed_gamma_document.problem.learner.gamma == document.problem.learner.gamma


def test_auto_standardization_is_kept_on_gamma_change_and_reset_on_kernel_change():
    document = create_mixed_scale_document()
    assert document.with_params(gamma=2).with_selection(test_share=0.3).problem.learner.standardize
    assert document.with_learner(LEARNERS["kernel-perceptron"]()).problem.learner.standardize
    assert not document.with_params(kernel="linear").problem.learner.standardize
    assert not document.with_learner(Perceptron()).problem.learner.standardize
    unstandardized_document = document.with_params(standardize=False)
    assert unstandardized_document.problem.learner.gamma == compute_expected_gamma(unstandardized_document)
