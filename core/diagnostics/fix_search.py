"""The search for a suggested fix for a diagnostic, which refits with each candidate until a timeout."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from marginlab.core.diagnostics.checks import TrainingRun, detect_diagnostics
from marginlab.core.diagnostics.fix_candidates import collect_figure, propose_fixes
from marginlab.core.errors import Canceled, Refusal
from marginlab.core.learners.diagnostic import Diagnostic, SuggestedFix
from marginlab.core.progress import Monitor

_TIMEOUT_S = 4.0
# Refits to small data take milliseconds, so any delay is JIT compilation, which must not cause a timeout.
_SMALL_DATA_SIZE, _SMALL_DATA_TIMEOUT_S = 5000, 60.0
_ATTEMPT_COUNT = 2  # JIT compilation cannot be interrupted, and may exhaust the first attempt's timeout.
_POLL_INTERVAL_S = 0.005
_SUFFICIENT_IMPROVEMENT = 0.1  # An improvement in balanced accuracy, or in relative loss, that ends the search.
_MIN_IMPROVEMENT = 0.01


def add_suggested_fix(
    diagnostics: list[Diagnostic],
    run: TrainingRun,
    monitor: Monitor,
    is_allowed: Callable[[SuggestedFix], bool] = lambda _: True,
) -> list[Diagnostic]:
    """Return `diagnostics` with a fix, verified by refitting `run`, attached to the first diagnostic.

    Only candidates that satisfy `is_allowed` are tested. The fix is None if none is verified before the timeout.
    """
    if not diagnostics:
        return diagnostics
    first_diagnostic, *other_diagnostics = diagnostics
    pending_fixes = deque(filter(is_allowed, propose_fixes(first_diagnostic.kind, run)))
    best_fix, best_improvement = None, _MIN_IMPROVEMENT
    timeout_s = _SMALL_DATA_TIMEOUT_S if run.X.size <= _SMALL_DATA_SIZE else _TIMEOUT_S
    for _ in range(_ATTEMPT_COUNT if pending_fixes else 0):
        monitor.report_progress("Checking a suggested fix", 0.0)
        with _create_timeout_monitor(timeout_s, monitor) as timed_monitor:
            while pending_fixes and best_improvement < _SUFFICIENT_IMPROVEMENT:
                improvement = _measure_improvement(pending_fixes[0], diagnostics, run, timed_monitor)
                candidate_fix = pending_fixes.popleft()
                if improvement > best_improvement:
                    best_fix, best_improvement = candidate_fix, improvement
    return [replace(first_diagnostic, fix=best_fix), *other_diagnostics]


def _measure_improvement(fix: SuggestedFix, diagnostics: list[Diagnostic], run: TrainingRun, monitor: Monitor) -> float:
    """Refit `run` with `fix`, and return the improvement on `diagnostics[0]`, which is ≤ 0 if `fix` fails."""
    monitor.raise_if_canceled()
    sample_weights = run.model.sample_weights
    try:
        learner = run.learner.with_settings(**fix.settings)
        if learner.for_data(run.X, sample_weights) == run.learner.for_data(run.X, sample_weights):
            return 0.0
        model = learner.fit_encoded(run.X, run.codes, run.model.classes, None, monitor, sample_weights=sample_weights)
    except Refusal:
        return 0.0
    refit_run, kind = replace(run, learner=learner, model=model), diagnostics[0].kind
    tolerated_kinds = {diagnostic.kind for diagnostic in diagnostics[1:]}
    warning_kinds = {diagnostic.kind for diagnostic in detect_diagnostics(refit_run, monitor) if diagnostic.is_warning}
    # Separation means that the added terms classify every row correctly.
    if warning_kinds - tolerated_kinds - {"separation"}:
        # A fix that stops divergence is accepted, but ranks below a candidate without warnings.
        return 2 * _MIN_IMPROVEMENT if kind == "divergence" and kind not in warning_kinds else 0.0
    if not learner.task.has_classes:  # There are no recalls, so the fix only has to remove the warning.
        return 1.0
    match kind:
        case "divergence":
            return 1.0
        case "non_convergence":
            figure_name = "objective" if collect_figure(model, "objective") else "loss"
            return 1 - sum(collect_figure(model, figure_name)) / sum(collect_figure(run.model, figure_name))
        case "overfitting":  # An overfitted model's training accuracy is inflated, so the baseline is chance.
            return float(refit_run.recalls.mean()) - 1 / len(model.classes)
    return float(refit_run.recalls.mean() - run.recalls.mean())


@contextlib.contextmanager
def _create_timeout_monitor(timeout_s: float, parent: Monitor) -> Iterator[Monitor]:
    """Yield a monitor that is canceled when `parent` is canceled or after `timeout_s` seconds.

    `Canceled` propagates only if `parent` was canceled. A timeout exits the block without an exception.
    """
    child_monitor, finished_event, deadline = Monitor(), threading.Event(), time.monotonic() + timeout_s

    def poll_until_finished() -> None:
        while not parent.cancel_flag[0] and time.monotonic() < deadline:
            if finished_event.wait(_POLL_INTERVAL_S):
                return
        child_monitor.cancel()

    threading.Thread(target=poll_until_finished, daemon=True).start()
    try:
        yield child_monitor
    except Canceled:
        parent.raise_if_canceled()
    finally:
        finished_event.set()
