"""The learners. Adding a class to `LEARNERS` makes it available in the GUI, the CLI and the file format."""

from marginlab.core.jit import register_warm_up_module
from marginlab.core.learners.adaline import Adaline
from marginlab.core.learners.base import Learner
from marginlab.core.learners.gradient_descent.learner import GradientDescent
from marginlab.core.learners.kernel_perceptron import KernelPerceptron
from marginlab.core.learners.lda import LDA
from marginlab.core.learners.logistic import LogisticRegression
from marginlab.core.learners.one_class import OneClassSVM
from marginlab.core.learners.perceptron.learner import Perceptron
from marginlab.core.learners.regression.least_squares import LeastSquares
from marginlab.core.learners.regression.svr import SVR
from marginlab.core.learners.svm.learner import SVM, MaximalMargin

__all__ = [
    "CLASSIFIERS",
    "LDA",
    "LEARNERS",
    "SVM",
    "SVR",
    "Adaline",
    "GradientDescent",
    "KernelPerceptron",
    "Learner",
    "LeastSquares",
    "LogisticRegression",
    "MaximalMargin",
    "OneClassSVM",
    "Perceptron",
    "get_learner_groups",
]

LEARNERS: dict[str, type[Learner]] = {
    learner.name: learner
    for learner in (
        Perceptron,
        MaximalMargin,
        SVM,
        LogisticRegression,
        LDA,
        KernelPerceptron,
        Adaline,
        GradientDescent,
        OneClassSVM,
        SVR,
        LeastSquares,
    )
}
CLASSIFIERS = {name: learner for name, learner in LEARNERS.items() if learner.model_type.task.has_classes}

_NAMED_GROUPS: dict[str, tuple[type[Learner], ...]] = {
    "Perceptrons": (Perceptron, KernelPerceptron, Adaline),
    "SVMs": (MaximalMargin, SVM),
}


def get_learner_groups() -> dict[str, list[str]]:
    """Return the names of the learners in each group of a menu, by the group's title."""
    groups = {title: [learner.name for learner in learners] for title, learners in _NAMED_GROUPS.items()}
    groups["Others"] = [name for name in CLASSIFIERS if not any(name in names for names in groups.values())]
    return groups | {"Without classes": [name for name in LEARNERS if name not in CLASSIFIERS]}


register_warm_up_module("marginlab.core.learners.warm_up")
