"""A fitted model with a sigmoid for each of its binary classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.grouping import encode_groups, find_grouping
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.probabilities.coupling import COUPLING_METHODS
from marginlab.core.learners.probabilities.platt import BinaryFitter, Sigmoid, compute_log_sigmoid, fit_platt_sigmoid
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

_MAX_BATCH_VALUES = 2_000_000
_MAX_LOG_ODDS = 1e300  # Replaces an overflowed f, so that differences of log probabilities stay defined.


@dataclass(frozen=True, eq=False)
class ProbabilityModel:
    """The class probabilities of `model`. `sigmoids` has an entry for each of `model.binary_models`."""

    model: Model
    sigmoids: Sequence[Sigmoid]

    @classmethod
    def from_log_odds(cls, model: Model) -> "ProbabilityModel":
        """Return the probabilities of a `model` whose f is in log odds."""
        return cls(model, [Sigmoid()] * len(model.binary_models))

    def compute_probabilities(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        """Return the probability of each class at each row of `X`, with shape (row count, class count)."""
        batches = np.array_split(X, 1 + len(X) * len(self.model.classes) ** 2 // _MAX_BATCH_VALUES)
        return np.vstack([self.convert_values(self.model.compute_member_values(batch, monitor)) for batch in batches])

    def convert_values(self, member_values: FloatArray) -> FloatArray:
        """Return the class probabilities for `member_values`, which has shape (classifier count, point count)."""
        log_odds = np.array([*map(Sigmoid.compute_log_odds, self.sigmoids, member_values)])
        log_odds = np.nan_to_num(log_odds, posinf=_MAX_LOG_ODDS, neginf=-_MAX_LOG_ODDS)
        if self.model.as_binary:
            return np.exp(compute_log_sigmoid(np.column_stack([-log_odds[0], log_odds[0]])))
        assert isinstance(self.model, MulticlassModel)
        strategy = self.model.strategy
        batches = np.array_split(log_odds, 1 + log_odds.size * 2 // _MAX_BATCH_VALUES, axis=1)
        return np.vstack([COUPLING_METHODS[type(strategy)](strategy, batch) for batch in batches])


def fit_platt_sigmoids(
    fit_binary: BinaryFitter, model: Model, groups: IntArray | None, monitor: Monitor
) -> list[Sigmoid]:
    """Return a sigmoid for each of `model.binary_models`. `groups` has an entry for each training row."""
    sigmoids = []
    for index, member in enumerate(model.binary_models):
        monitor.report_progress("Fitting probabilities", index / len(model.binary_models))
        member_groups = None if groups is None else groups[member.rows]
        sigmoids.append(fit_platt_sigmoid(fit_binary, member.problem, member_groups, monitor))
    return sigmoids


@dataclass(frozen=True, eq=False)
class LazyCalibrator:
    """The `ProbabilityEstimator` of a fit to `X` and `codes`, which fits and caches Platt sigmoids on first use."""

    fit_binary: BinaryFitter
    has_log_odds: bool
    X: FloatArray
    codes: IntArray
    _sigmoids: dict[tuple[object, ...], list[Sigmoid]] = field(default_factory=dict)

    def __call__(self, model: Model, X: FloatArray, training_groups: ArrayLike | None) -> FloatArray:
        if self.has_log_odds:
            return ProbabilityModel.from_log_odds(model).compute_probabilities(X)
        group_ids = None if training_groups is None else encode_groups(training_groups, len(self.X))
        cache_key = (
            *(member.problem for member in model.binary_models),
            None if group_ids is None else group_ids.tobytes(),
        )
        if cache_key not in self._sigmoids:
            group_indices = find_grouping(self.X, self.codes, group_ids).indices
            self._sigmoids[cache_key] = fit_platt_sigmoids(self.fit_binary, model, group_indices, Monitor())
        return ProbabilityModel(model, self._sigmoids[cache_key]).compute_probabilities(X)
