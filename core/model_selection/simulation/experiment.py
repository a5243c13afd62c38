"""The trial loop: fit every learner to the same training sets, and accumulate the statistics."""

import contextlib
import itertools
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.errors import Canceled, Refusal
from marginlab.core.jit.runner import prefer_cached_loops
from marginlab.core.learners import Learner
from marginlab.core.model_selection.simulation.results import (
    LearnerSummary,
    SimulationResult,
    TrialOutcome,
    get_retained_model_count,
)
from marginlab.core.models import Model
from marginlab.core.parameters import SEED_RANGE, NumericRange
from marginlab.core.progress import Monitor
from marginlab.core.validation import MAX_ROWS

TRIAL_COUNT_RANGE = NumericRange(1, 1_000_000, is_integer=True)
SAMPLE_SIZE_RANGE = NumericRange(2, MAX_ROWS, is_integer=True)
_MAX_FITS_PER_TRIAL = 200
_BATCH_SIZE = 250  # Fixed, so that the rounding of the statistics does not depend on when updates are reported.
_MIN_COMPILED_FIT_COUNT = 200  # Interpreting this many small fits takes longer than loading the compiled loops.
_UPDATE_INTERVAL_S = 0.1  # In CPU time, so that redrawing takes a bounded fraction of the run time under load.
_BLOCK_DURATION_S, _MAX_BLOCK_SIZE = 0.04, 32
_SEED_STRIDE = 1_000_003  # Above the largest trial number, so that consecutive seeds share no learner seed.

UpdateCallback = Callable[[SimulationResult], None]


class TrainingSet(NamedTuple):
    """The training points of one trial, and the function that returns the error of a model on new points."""

    X: FloatArray
    codes: IntArray
    classes: LabelArray
    compute_true_error: Callable[[Model, Monitor], float]
    sample_weights: FloatArray | None = None


def collect_learners(learner: Learner, compare: Learner | Sequence[Learner]) -> tuple[Learner, ...]:
    """Return `learner` followed by the learners in `compare`. Raise `Refusal` if any is not a `Learner`."""
    learners = (learner, *np.atleast_1d(np.array(compare, object)))
    for candidate in learners:
        if not isinstance(candidate, Learner):
            raise Refusal(f"learner and compare take learners, such as SVM(cost=10), not {candidate!r}.")
    return learners


def seed_learner(learner: Learner, seed: int, trial_number: int) -> Learner:
    """Return `learner`, with its `seed` parameter (if active) derived from `seed` and `trial_number`.

    A randomized learner has a different seed in each trial, so that the means also average over its randomness.
    """
    if "seed" not in learner.get_active_parameters():
        return learner
    return learner.with_settings(seed=(seed * _SEED_STRIDE + trial_number) % int(SEED_RANGE.high + 1))


@dataclass(frozen=True, kw_only=True)
class Experiment(ABC):
    """Repeated fits of `learners` at each of `sample_sizes`. A subclass defines the training sets of a trial."""

    learners: tuple[Learner, ...]
    sample_sizes: tuple[int, ...] = (100,)
    trial_count: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < len(self.learners) * len(self.sample_sizes) <= _MAX_FITS_PER_TRIAL:
            raise Refusal(
                f"A trial needs 1 to {_MAX_FITS_PER_TRIAL} fits, but the number of learners is {len(self.learners)}"
                f" and the number of sample sizes is {len(self.sample_sizes)}."
            )
        for learner in self.learners:
            if not learner.task.has_classes:
                raise Refusal(f"A simulation needs a classifier, and the learner {learner.name} is not one.")
        sample_sizes = (SAMPLE_SIZE_RANGE.validate_value("The sample size", size) for size in self.sample_sizes)
        vars(self).update(
            learners=tuple(self.learners),
            sample_sizes=tuple(dict.fromkeys(sample_sizes)),
            trial_count=TRIAL_COUNT_RANGE.validate_value("The number of trials", self.trial_count),
            seed=SEED_RANGE.validate_value("The seed", self.seed),
        )

    @abstractmethod
    def iter_training_sets(self, trial_number: int) -> Iterator[TrainingSet]:
        """Yield a training set for each of `sample_sizes`. Its randomness depends only on `seed` and `trial_number`."""

    def run_trials(self, monitor: Monitor | None = None, on_update: UpdateCallback | None = None) -> SimulationResult:
        """Run the trials in order, from number 1.

        Parameters
        ----------
        monitor : Monitor, optional
            Reports progress to another thread, which can also cancel the run.
        on_update : callable, optional
            Receives the partial result about ten times a second, on the calling thread.

        Returns
        -------
        SimulationResult
            The statistics of all trials or, if `monitor` was canceled, of the trials that had finished.
        """
        monitor = monitor or Monitor()
        summaries = tuple(LearnerSummary(learner, size) for size in self.sample_sizes for learner in self.learners)
        if len(summaries) * self.trial_count >= _MIN_COMPILED_FIT_COUNT:
            prefer_cached_loops()
        result = SimulationResult(summaries, len(self.learners), self.trial_count)
        pending_trials: list[Sequence[TrialOutcome]] = []
        last_update_time = time.thread_time()
        with contextlib.suppress(Canceled):
            for block in self._iter_blocks(monitor):
                pending_trials += block
                if len(pending_trials) >= _BATCH_SIZE:
                    result = result.with_trials(pending_trials[:_BATCH_SIZE])
                    del pending_trials[:_BATCH_SIZE]
                if on_update and time.thread_time() - last_update_time > _UPDATE_INTERVAL_S:
                    on_update(result.with_trials(pending_trials))
                    last_update_time = time.thread_time()
        return result.with_trials(pending_trials)

    def _iter_blocks(self, monitor: Monitor) -> Iterator[list[Sequence[TrialOutcome]]]:
        """Yield the outcomes of all trials, in blocks of about `_BLOCK_DURATION_S`, and report to `monitor`."""
        completed_count, block_size, fit_monitor = 0, 1, monitor.create_child()
        while completed_count < self.trial_count:
            monitor.report_progress("Simulating", completed_count / self.trial_count)
            trial_numbers = range(completed_count + 1, min(completed_count + block_size, self.trial_count) + 1)
            start_time = time.thread_time()
            block = self._run_block(trial_numbers, fit_monitor)
            is_fast = time.thread_time() - start_time < _BLOCK_DURATION_S
            block_size = min(2 * block_size, _MAX_BLOCK_SIZE) if is_fast else max(1, block_size // 2)
            completed_count += len(block)
            yield block

    def _run_block(self, trial_numbers: range, monitor: Monitor) -> list[Sequence[TrialOutcome]]:
        """Return the outcomes of each of `trial_numbers`, in the order of `SimulationResult.summaries`.

        Each stage (drawing, fitting, scoring) covers the whole block before the next starts. Small trials then run up
        to twice as fast, because one stage's code stays in the CPU's caches.
        """
        learner_lists = [
            [seed_learner(learner, self.seed, trial_number) for trial_number in trial_numbers]
            for learner in self.learners
        ]
        outcome_lists = []
        for training_sets in zip(*map(self.iter_training_sets, trial_numbers), strict=True):
            for learners in learner_lists:
                fits = list(map(_fit_model, learners, training_sets, itertools.repeat(monitor)))
                outcome_lists.append(
                    list(map(_measure_fit, fits, training_sets, trial_numbers, itertools.repeat(monitor)))
                )
        return list(zip(*outcome_lists, strict=True))


def _fit_model(learner: Learner, training_set: TrainingSet, monitor: Monitor) -> Model | str:
    """Return the model of `learner` on `training_set`, or the message of the `Refusal` that the fit raised."""
    X, codes, classes, _, sample_weights = training_set
    monitor.raise_if_canceled()
    try:
        return learner.fit_encoded(X, codes, classes, None, monitor, sample_weights=sample_weights)
    except Refusal as refusal:
        return str(refusal)


def _measure_fit(fit: Model | str, training_set: TrainingSet, trial_number: int, monitor: Monitor) -> TrialOutcome:
    """Return the measurements of `fit`, the result of `_fit_model` on `training_set` in trial `trial_number`."""
    if isinstance(fit, str):
        return TrialOutcome(refusal_message=fit)
    try:
        true_error = training_set.compute_true_error(fit, monitor)
    except Refusal as refusal:
        return TrialOutcome(refusal_message=str(refusal))
    binary_models, sample_size = fit.binary_models, len(training_set.X)
    update_counts = [count for binary_model in binary_models if (count := binary_model.update_count) is not None]
    return TrialOutcome(
        fit.training_errors / sample_size,
        true_error,
        sum(update_counts) if update_counts else math.nan,
        len(fit.support) or math.nan,  # Only a model without margins has no support vector.
        any(binary_model.is_stopped_by_epoch_cap for binary_model in binary_models),
        model=fit if trial_number <= get_retained_model_count(sample_size) else None,
    )
