"""The statistics of finished trials. Every object is immutable, so another thread can read a partial result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.formatting import format_count
from marginlab.core.learners import Learner
from marginlab.core.model_selection.simulation.statistics import RunningMoments, StreamingHistogram
from marginlab.core.models import Model

COLUMN_TITLES = {
    "training_error": "Training error",
    "true_error": "True error",
    "updates": "Updates",
    "support_vectors": "Support vectors",
}
MAX_TRIAL_ROWS = 1000
_MAX_MODELS = 100
_MAX_MODEL_POINTS = 200_000  # A model references its training points, so large samples retain fewer models.
_TRUE_ERROR_RESOLUTION = 1e-6
_TIE_TOLERANCE = 1e-9  # True errors that differ by less than this tolerance count as a tie.


class TrialOutcome(NamedTuple):
    """The measurements of one learner in one trial. A measurement that does not apply is NaN."""

    training_error: float = math.nan
    true_error: float = math.nan
    updates: float = math.nan
    support_vectors: float = math.nan
    is_capped: bool = False
    refusal_message: str | None = None
    model: Model | None = None


def get_retained_model_count(sample_size: int) -> int:
    """Return the number of initial trials whose models are retained at `sample_size`."""
    return min(_MAX_MODELS, max(1, _MAX_MODEL_POINTS // sample_size))


@dataclass(frozen=True, eq=False)
class LearnerSummary:
    """The statistics of one learner at one sample size.

    Attributes
    ----------
    learner : Learner
        The learner that was fitted in each trial.
    sample_size : int
        The number of training points in each trial.
    means, standard_errors : dict
        The statistics of the trials whose fit did not raise `Refusal`, under the applicable keys of `COLUMN_TITLES`.
    win_rate : float or None
        The fraction of trials in which the true error is below that of the first learner, among the trials that
        neither fit raised `Refusal`. It is None for the first learner.
    trial_count, refused_count, capped_count : int
        The number of finished trials, of those in which the fit raised `Refusal`, and of those in which `epochs`
        stopped a perceptron that still misclassified a training point.
    refusal_message : str
        The message of the first refusal, or "".
    trial_rows : ndarray of shape (n_rows, 4)
        The columns of `COLUMN_TITLES` for the first `MAX_TRIAL_ROWS` trials. An undefined value is NaN.
    models : tuple of Model or None
        The models of up to the first 100 trials. The entry is None if the fit raised `Refusal`.
    """

    learner: Learner
    sample_size: int
    trial_count: int = 0
    refused_count: int = 0
    capped_count: int = 0
    refusal_message: str = ""
    moments: Mapping[str, RunningMoments] = field(default_factory=dict, repr=False)
    histograms: Mapping[str, StreamingHistogram] = field(default_factory=dict, repr=False)
    win_moments: RunningMoments | None = field(default=None, repr=False)
    trial_rows: FloatArray = field(default_factory=lambda: np.empty((0, len(COLUMN_TITLES))), repr=False)
    models: tuple[Model | None, ...] = field(default=(), repr=False)

    @property
    def fitted_count(self) -> int:
        return self.trial_count - self.refused_count

    @property
    def means(self) -> dict[str, float]:
        return {column: moments.mean for column, moments in self.moments.items()}

    @property
    def standard_errors(self) -> dict[str, float]:
        return {column: moments.standard_error for column, moments in self.moments.items()}

    @property
    def win_rate(self) -> float | None:
        return self.win_moments.mean if self.win_moments and self.win_moments.count else None

    @property
    def win_rate_standard_error(self) -> float:
        return self.win_moments.standard_error if self.win_moments else math.nan

    def with_outcomes(
        self, outcomes: Sequence[TrialOutcome], reference_outcomes: Sequence[TrialOutcome] | None
    ) -> "LearnerSummary":
        """Return a copy that includes `outcomes`.

        `reference_outcomes` are the first learner's outcomes in the same trials, or None for the first learner itself.
        """
        rows = np.array([outcome[: len(COLUMN_TITLES)] for outcome in outcomes], float).reshape(-1, len(COLUMN_TITLES))
        moments, histograms = dict(self.moments), dict(self.histograms)
        for column, column_values in zip(COLUMN_TITLES, rows.T, strict=True):
            if len(defined_values := column_values[~np.isnan(column_values)]):
                moments[column] = moments.get(column, RunningMoments()).with_values(defined_values)
                histograms[column] = (histograms.get(column) or self._create_histogram(column)).with_values(
                    defined_values
                )
        refusal_messages = [outcome.refusal_message for outcome in outcomes if outcome.refusal_message is not None]
        new_models = [outcome.model for outcome in outcomes]
        return replace(
            self,
            trial_count=self.trial_count + len(outcomes),
            refused_count=self.refused_count + len(refusal_messages),
            capped_count=self.capped_count + sum(outcome.is_capped for outcome in outcomes),
            refusal_message=self.refusal_message or next(iter(refusal_messages), ""),
            moments=moments,
            histograms=histograms,
            win_moments=None if reference_outcomes is None else self._count_wins(outcomes, reference_outcomes),
            trial_rows=np.vstack([self.trial_rows, rows])[:MAX_TRIAL_ROWS],
            models=(*self.models, *new_models)[: get_retained_model_count(self.sample_size)],
        )

    def _create_histogram(self, column: str) -> StreamingHistogram:
        resolutions = {"training_error": 1 / self.sample_size, "true_error": _TRUE_ERROR_RESOLUTION}
        return StreamingHistogram(resolutions.get(column, 1.0))

    def _count_wins(
        self, outcomes: Sequence[TrialOutcome], reference_outcomes: Sequence[TrialOutcome]
    ) -> RunningMoments:
        outcome_pairs = zip(outcomes, reference_outcomes, strict=True)
        differences = np.array([reference.true_error - outcome.true_error for outcome, reference in outcome_pairs])
        is_win = differences[~np.isnan(differences)] > _TIE_TOLERANCE
        return (self.win_moments or RunningMoments()).with_values(is_win.astype(float))

    def to_dict(self) -> dict[str, Any]:
        """Return the summary as one entry of `simulate --json`. A statistic that does not exist is None."""
        means, standard_errors = dict.fromkeys(COLUMN_TITLES) | self.means, self.standard_errors
        if self.win_moments:
            means["win_rate"], standard_errors["win_rate"] = self.win_rate, self.win_rate_standard_error
        defined_errors = {column: error for column, error in standard_errors.items() if not math.isnan(error)}
        return {
            "sample_size": self.sample_size,
            "learner": self.learner.name,
            **means,
            "standard_errors": dict.fromkeys(means) | defined_errors,
            "trials": self.trial_count,
            "refused_trials": self.refused_count,
            "capped_trials": self.capped_count,
        }

    def describe_failures(self, label: str) -> list[str]:
        """Return one message for each of `refused_count` and `capped_count` that is nonzero, prefixed with `label`."""
        subject = f"{label}, {format_count(self.sample_size, 'point')}:"
        total_text, messages = format_count(self.trial_count, "trial"), []
        if self.refused_count:
            messages.append(
                f"{subject} {self.refused_count:,} of {total_text} refused, and left out of the means. "
                f"{self.refusal_message}"
            )
        if self.capped_count:
            messages.append(
                f"{subject} {self.capped_count:,} of {total_text} stopped by the epoch cap before converging, "
                "and included in the means."
            )
        return messages


@dataclass(frozen=True, eq=False)
class SimulationResult:
    """The statistics of a complete or a partial simulation.

    Attributes
    ----------
    summaries : tuple of LearnerSummary
        One summary for each sample size and learner. The learner varies fastest.
    learner_count : int
        The number of learners.
    requested_trial_count, completed_trial_count : int
        The number of requested trials, and the number of completed trials that the statistics include.
    is_complete : bool
        Whether every requested trial has finished.
    """

    summaries: tuple[LearnerSummary, ...]
    learner_count: int
    requested_trial_count: int

    @property
    def completed_trial_count(self) -> int:
        return self.summaries[0].trial_count

    @property
    def is_complete(self) -> bool:
        return self.completed_trial_count == self.requested_trial_count

    def get_summary(self, size_index: int = 0, learner_index: int = 0) -> LearnerSummary:
        """Return the summary of the learner at `learner_index`, for the sample size at `size_index`."""
        return self.summaries[size_index * self.learner_count + learner_index]

    def with_trials(self, trials: Sequence[Sequence[TrialOutcome]]) -> "SimulationResult":
        """Return a copy that includes `trials`, each of which has one outcome for each of `summaries`."""
        outcome_lists = [[trial[index] for trial in trials] for index in range(len(self.summaries))]
        summaries = []
        for index, summary in enumerate(self.summaries):
            learner_index = index % self.learner_count
            reference_outcomes = outcome_lists[index - learner_index] if learner_index else None
            summaries.append(summary.with_outcomes(outcome_lists[index], reference_outcomes))
        return replace(self, summaries=tuple(summaries))

    def get_labeled_summaries(self, labels: Sequence[str] | None = None) -> list[tuple[str, LearnerSummary]]:
        """Pair each summary with its learner's entry in `labels`, which default to the learners' titles."""
        return [
            (labels[index % self.learner_count] if labels else summary.learner.title, summary)
            for index, summary in enumerate(self.summaries)
        ]

    def describe_failures(self, labels: Sequence[str] | None = None) -> list[str]:
        """Return `LearnerSummary.describe_failures` of all `summaries`. `labels` has one name for each learner."""
        labeled_summaries = self.get_labeled_summaries(labels)
        return [message for label, summary in labeled_summaries for message in summary.describe_failures(label)]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `marginlab simulate --json` prints."""
        return {"results": [summary.to_dict() for summary in self.summaries]}
