"""Tests of `copy_shared_params`, which copies parameter values between learners."""

from marginlab.app.document.learner_settings import copy_shared_params, format_learner_label
from marginlab.core import SVM, Adaline, KernelPerceptron, Perceptron


def test_parameters_are_copied_only_if_inherited_from_a_common_base():
    assert copy_shared_params(KernelPerceptron(), SVM(kernel="radial", gamma=3)) == KernelPerceptron(
        kernel="radial", gamma=3
    )
    assert copy_shared_params(KernelPerceptron(), Perceptron(epochs=7)).epochs == 7
    assert copy_shared_params(Adaline(), Perceptron(eta=5, epochs=7, standardize=True)) == Adaline(standardize=True)


def test_label_names_radial_kernel_rbf():
    assert format_learner_label(SVM(kernel="radial", gamma=0.5, cost=10)) == "SVM, RBF, γ 0.5, cost 10"
