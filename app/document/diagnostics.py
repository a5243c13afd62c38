"""Diagnostics as analyses of a `FitResult`, and their insertion into the explanation under the plot."""

from dataclasses import replace

from marginlab.app.document.fitting import FitResult
from marginlab.core.datasets.split import DataSplit
from marginlab.core.diagnostics.checks import TrainingRun, detect_diagnostics
from marginlab.core.diagnostics.diagnose import diagnose_encoded_tuning
from marginlab.core.diagnostics.fix_candidates import propose_fixes
from marginlab.core.diagnostics.fix_search import add_suggested_fix
from marginlab.core.formatting import Explanation, join_sentences
from marginlab.core.learners.diagnostic import Diagnostic
from marginlab.core.model_selection.grid_search import Tuning
from marginlab.core.models import Model
from marginlab.core.progress import Monitor


def detect_fit_diagnostics(fit: FitResult, monitor: Monitor) -> list[Diagnostic]:
    """Return the diagnostics of `fit` without suggested fixes, which would require refits."""
    return detect_diagnostics(_get_training_run(fit), monitor) if fit.model else []


def diagnose_fit(fit: FitResult, monitor: Monitor) -> list[Diagnostic]:
    """Return the diagnostics of `fit` with a suggested fix, which is verified by refitting."""
    diagnostics = fit.with_analysis(detect_fit_diagnostics, monitor).get_analysis_result(detect_fit_diagnostics)
    return add_suggested_fix(diagnostics, _get_training_run(fit), monitor) if diagnostics else []


def has_fix_candidates(fit: FitResult) -> bool:
    """Return whether `diagnose_fit` would refit. `fit` must have the result of `detect_fit_diagnostics`."""
    diagnostics = fit.get_analysis_result(detect_fit_diagnostics) or []
    return bool(diagnostics) and any(propose_fixes(diagnostics[0].kind, _get_training_run(fit)))


def diagnose_sample_tuning(
    tuning: Tuning, split: DataSplit, monitor: Monitor, best_model: Model | None = None
) -> list[Diagnostic]:
    """Call `diagnose_encoded_tuning` with the training rows of `split`."""
    task = tuning.learner.task
    X, codes = task.get_training_inputs(split), task.get_targets(split)[split.train_rows]
    return diagnose_encoded_tuning(tuning, X, codes, task.get_classes(split), monitor, best_model)


def _get_training_run(fit: FitResult) -> TrainingRun:
    split, task = fit.split, fit.learner.task
    X, codes = task.get_training_inputs(split), task.get_targets(split)[split.train_rows]
    return TrainingRun(fit.learner.with_available_classes(split.classes), fit.require_model(), X, codes)


def add_warnings(explanation: Explanation, diagnostics: list[Diagnostic], model: Model) -> Explanation:
    """Return `explanation` extended with the warnings in `diagnostics` that it does not already contain.

    The first warning replaces the headline, unless `model.is_iterative` or the headline is already a warning.
    """
    warnings = [diagnostic for diagnostic in diagnostics if diagnostic.is_warning]
    unreported_warnings = [warning for warning in warnings if warning.headline != explanation.headline]
    if not unreported_warnings:
        return explanation
    first_warning, *other_warnings = unreported_warnings
    if model.is_iterative or unreported_warnings != warnings:
        return replace(
            explanation,
            sentence=join_sentences(*(warning.message for warning in unreported_warnings), explanation.sentence),
        )
    has_zero_weights = model.has_margins and model.is_constant
    detail_sentences = (
        first_warning.detail,
        *(warning.message for warning in other_warnings),
        explanation.sentence if has_zero_weights else "",
    )
    return replace(explanation, headline=first_warning.headline, sentence=join_sentences(*detail_sentences))
