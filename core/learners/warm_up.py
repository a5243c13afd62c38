"""Small fits that call every JIT-compiled loop of the learners, the solvers and the kernels."""

import importlib

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.jit.warm_up import CompilePhase
from marginlab.core.kernels import CustomKernel, RBFKernel, to_feature_major
from marginlab.core.learners import CLASSIFIERS, SVM, MaximalMargin, Perceptron
from marginlab.core.learners.one_class import OneClassSVM
from marginlab.core.progress import Monitor
from marginlab.core.solvers.dual.cost_path import cross_validate_cost_path
from marginlab.core.solvers.dual.perturbation_bound import PerturbationBound


def _generate_points() -> tuple[FloatArray, IntArray]:
    return np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2


def _warm_up_dual_solver() -> None:
    """Call every loop that includes the dual solver, so that its JIT helpers are compiled in only one process."""
    X, labels = _generate_points()
    SVM(kernel="radial", cost=1000).fit(X, labels)
    cross_validate_cost_path(X, 2.0 * labels - 1, RBFKernel(1.0), [1.0], [X[:, 0] > 0], Monitor())
    SVM(kernel="radial", gamma=1, nu=0.5).fit(X, labels)
    SVM(kernel="sigmoid").fit(X, labels)
    OneClassSVM().fit(X)


def _warm_up_other_learners() -> None:
    """Call the JIT-compiled loops that do not depend on the dual solver."""
    X, labels = _generate_points()
    for learner_class in CLASSIFIERS.values():
        if learner_class is not MaximalMargin:
            learner_class().fit(X, labels)
    Perceptron(sampling="random-mistake").fit(X, labels)
    PerturbationBound(X, np.ones(len(X)), RBFKernel(1.0))
    RBFKernel(1.0).compute_block(X, to_feature_major(X))
    CustomKernel("cos(dot)").compute_weighted_sum(to_feature_major(X), X, np.ones(len(X)))


def _warm_up_refits() -> None:
    """Call the JIT-compiled loops of warm starts, which depend on both the primal and the dual solver."""
    X, labels = _generate_points()
    moved_X = np.vstack([X[:1] + 1, X[1:]])
    for learner in SVM(), SVM(kernel="radial", gamma=1):
        learner.fit(moved_X, labels, start=learner.fit(X, labels))
    importlib.import_module("scipy.optimize")  # The first slack budget or separability test would wait for this import.


WARM_UP_CALLS = {
    CompilePhase.FIRST_PROCESS: _warm_up_dual_solver,
    CompilePhase.SECOND_PROCESS: _warm_up_other_learners,
    CompilePhase.FINAL: _warm_up_refits,
}
