"""The parameter changes that might resolve each kind of diagnostic. `fix_search` tests them by refitting."""

from collections.abc import Iterator

import numpy as np

from marginlab.core.diagnostics.checks import TrainingRun
from marginlab.core.formatting import format_number
from marginlab.core.learners.diagnostic import DiagnosticKind, SuggestedFix
from marginlab.core.learners.kernel_learner import AUTO_PARAMS, KernelLearner
from marginlab.core.models import Model
from marginlab.core.preprocessing import compute_nonconstant_stds, has_scale_mismatch

_SUFFICIENT_EPOCHS = 100
_MAX_FEATURES_FOR_PRODUCTS = 10
_IMBALANCED_MAJORITY_RATIO = 1.2  # The size of the largest class over that of the smallest.


def propose_fixes(kind: DiagnosticKind, run: TrainingRun) -> Iterator[SuggestedFix]:
    """Yield untested fixes for a diagnostic of `kind`, in order of preference."""
    match kind:
        case "divergence" | "non_convergence":
            yield from _propose_learning_rates(run)
        case "overfitting":
            yield from _propose_gammas(run)
        case "one_class":
            yield from _propose_one_class_fixes(run)
        case "underfitting":
            for factor in 1, 10:
                cost = _round_parameter(factor * float(run.codes.std()))
                yield SuggestedFix(f"Set C to {format_number(cost)}", {"cost": cost})
        case "constant_function" if run.learner.task.has_target:
            epsilon = _round_parameter(float(run.codes.std()) / 10)
            yield SuggestedFix(f"Set ε to {format_number(epsilon)}", {"epsilon": epsilon})
        case "constant_function":
            yield SuggestedFix("Use the RBF kernel", {"kernel": "radial"})
        case "chance_accuracy" if run.learner.task.has_classes:
            # A more flexible model always fits the training rows better, so a refit cannot verify one here.
            yield from (fix for fix in _propose_one_class_fixes(run) if "balance" in fix.settings)


def collect_figure(model: Model, name: str) -> list[float]:
    """Return `figures()[name]` of each binary classifier in `model`, skipping classifiers without that key."""
    all_figures = (member.figures() for member in model.binary_models)
    return [figures[name] for figures in all_figures if name in figures]


def _round_parameter(value: float) -> float:
    """Round `value` to two significant digits, so that the displayed value equals the tested value."""
    return float(f"{value:.2g}")


def _propose_learning_rates(run: TrainingRun) -> Iterator[SuggestedFix]:
    if "schedule" in run.learner.get_active_parameters():
        yield from _propose_gradient_descent_fixes(run)
    if not (eta_limits := collect_figure(run.model, "largest_stable_eta")):
        return
    eta = _round_parameter(min(eta_limits) / 2)
    yield SuggestedFix(f"Set η to {format_number(eta)}", {"eta": eta})
    if not run.learner.standardize:
        # The eigenvalues of d standardized features sum to less than d, so η = 1/d is stable.
        eta = _round_parameter(1 / len(run.learner.fit_preprocessor(run.X).get_feature_symbols()))
        yield SuggestedFix(f"Standardize, with η = {format_number(eta)}", {"standardize": True, "eta": eta})


def _propose_gradient_descent_fixes(run: TrainingRun) -> Iterator[SuggestedFix]:
    """Yield fixes for gradient descent, which has no closed-form upper bound on the learning rate η."""
    if not run.learner.standardize and has_scale_mismatch(compute_nonconstant_stds(run.X)):
        yield SuggestedFix("Standardize", {"standardize": True})
    yield SuggestedFix("Shuffle the rows", {"shuffle": True})
    for eta in 0.01, 0.001, 0.0001:
        yield SuggestedFix(f"Set η to {format_number(eta)}", {"schedule": "constant", "eta": eta})
    if not run.learner.standardize:
        yield SuggestedFix("Standardize, with η = 0.01", {"standardize": True, "schedule": "constant", "eta": 0.01})


def _propose_gammas(run: TrainingRun) -> Iterator[SuggestedFix]:
    learner = run.learner.for_data(run.X, run.model.sample_weights)
    if not (isinstance(learner, KernelLearner) and learner.has_estimable_gamma and learner.gamma):
        return
    yield SuggestedFix("Estimate γ from the data", dict(AUTO_PARAMS))
    for divisor in 10, 100:
        settings = {"gamma": _round_parameter(learner.gamma / divisor)}
        yield SuggestedFix("Lower γ", settings | ({"standardize": True} if learner.standardize else {}))


def _propose_one_class_fixes(run: TrainingRun) -> Iterator[SuggestedFix]:
    learner, class_sizes = run.learner, np.bincount(run.codes)
    active_parameters, cost = learner.get_active_parameters(), getattr(learner, "cost", None)
    has_estimable_gamma = isinstance(learner, KernelLearner) and learner.has_estimable_gamma
    if has_estimable_gamma:
        yield SuggestedFix("Estimate γ from the data", dict(AUTO_PARAMS))
    elif learner.is_scale_sensitive and not learner.standardize and has_scale_mismatch(compute_nonconstant_stds(run.X)):
        yield SuggestedFix("Standardize", {"standardize": True})
    if getattr(learner, "epochs", _SUFFICIENT_EPOCHS) < _SUFFICIENT_EPOCHS:
        yield SuggestedFix("Train for longer", {"epochs": _SUFFICIENT_EPOCHS})
    if cost is not None and (cost < 1 or getattr(learner, "budget", None) is not None):
        yield SuggestedFix("Raise the cost C", {"cost": max(cost, 1.0)})
    is_imbalanced = class_sizes.max() > _IMBALANCED_MAJORITY_RATIO * class_sizes.min()
    if is_imbalanced and "balance" in active_parameters and not learner.is_balanced:
        yield SuggestedFix("Balance the classes", {"balance": True})
        if cost is not None and cost < 1:
            yield SuggestedFix("Balance, with C = 1", {"balance": True, "cost": 1.0})
    yield from _propose_learning_rates(run)
    if "kernel" in active_parameters and not has_estimable_gamma:
        yield SuggestedFix("Use the RBF kernel", {"kernel": "radial"})
    if cost is not None and cost < 1e6:
        yield SuggestedFix("Raise the cost C", {"cost": _round_parameter(100 * max(cost, 1.0))})
    if "square_terms" in active_parameters and run.X.shape[1] <= _MAX_FEATURES_FOR_PRODUCTS:
        yield SuggestedFix("Add squares and products", {"square_terms": True, "product_terms": True})
