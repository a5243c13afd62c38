"""The learning curve of a fixed table, from repeated stratified subsamples.

Each trial first holds out a stratified test set of whole groups, and then draws nested training sets from the other
rows. Standardization and γ are estimated inside each fit, so no test row influences a model.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.datasets.group_splits import select_test_groups
from marginlab.core.datasets.grouping import encode_groups, find_grouping
from marginlab.core.datasets.random_streams import create_trial_rng, draw_stratified_test_mask
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count
from marginlab.core.learners.base import Learner, require_two_classes
from marginlab.core.model_selection.simulation.curves import ErrorCurve, run_curve_experiment
from marginlab.core.model_selection.simulation.experiment import Experiment, TrainingSet, collect_learners
from marginlab.core.model_selection.simulation.results import SimulationResult
from marginlab.core.models import Model
from marginlab.core.parameters import NumericRange
from marginlab.core.progress import Monitor
from marginlab.core.validation import check_size, encode_labels, validate_points
from marginlab.core.weighting import drop_zero_weight_classes, select_weights, validate_sample_weights

TEST_FRACTION = 0.25
_DEFAULT_SIZE_COUNT = 8


@dataclass(frozen=True, eq=False)
class SubsampleExperiment(Experiment):
    """An experiment on the rows of `X`, whose `codes` index `classes`. No split divides a group of `group_indices`."""

    X: FloatArray
    codes: IntArray
    classes: LabelArray
    group_indices: IntArray | None
    sample_weights: FloatArray | None = None

    def draw_split(self, trial_number: int) -> tuple[IntArray, IntArray]:
        """Return the training rows and the test rows of trial `trial_number`.

        The training rows are in a random order in which every prefix is stratified, and starts with each class.
        """
        rng = create_trial_rng(self.seed, trial_number)
        is_test = (
            draw_stratified_test_mask(self.codes, TEST_FRACTION, rng)
            if self.group_indices is None
            else select_test_groups(self.codes, self.group_indices, TEST_FRACTION, rng)
        )
        training_rows = rng.permutation(np.flatnonzero(~is_test))
        training_codes, quantiles = self.codes[training_rows], np.empty(len(training_rows))
        for code, class_size in enumerate(np.bincount(training_codes).tolist()):
            ranks = np.arange(class_size)
            quantiles[training_codes == code] = np.where(ranks, ranks + 0.5, 0) / max(class_size, 1)
        return training_rows[np.argsort(quantiles, kind="stable")], np.flatnonzero(is_test)

    def iter_training_sets(self, trial_number: int) -> Iterator[TrainingSet]:
        training_rows, test_rows = self.draw_split(trial_number)
        compute_error = functools.partial(_compute_test_error, self.X[test_rows], self.codes[test_rows])
        for sample_size in self.sample_sizes:
            rows = np.sort(training_rows[:sample_size])  # A perceptron visits the rows in the table's order.
            sample_weights = select_weights(self.sample_weights, rows)
            yield TrainingSet(self.X[rows], self.codes[rows], self.classes, compute_error, sample_weights)

    def compute_max_sample_size(self, monitor: Monitor) -> int:
        """Return the minimum training row count over all trials.

        Raise `Refusal` if a trial has no test row, or if its training rows lack a class.
        """
        max_sample_size = len(self.X)
        for trial_index in range(1 if self.group_indices is None else self.trial_count):
            monitor.report_progress("Splitting the rows", trial_index / self.trial_count)
            training_rows, test_rows = self.draw_split(trial_index + 1)
            if not len(test_rows) or len(np.unique(self.codes[training_rows])) < len(self.classes):
                unit_indices = np.arange(len(self.X)) if self.group_indices is None else self.group_indices
                unit_text = format_count(int(unit_indices.max()) + 1, "row" if self.group_indices is None else "group")
                raise Refusal(f"X has {unit_text}: too few to hold some out and still train on every class.")
            max_sample_size = min(max_sample_size, len(training_rows))
        return max_sample_size


def _compute_test_error(X: FloatArray, codes: IntArray, model: Model, monitor: Monitor) -> float:
    """Return the fraction of the rows of `X` for which `model` does not predict `codes`."""
    return float(np.mean(model.predict_indices(model.compute_scores(X, monitor)) != codes))


def _choose_sample_sizes(requested_sizes: Sequence[int] | None, class_count: int, max_size: int) -> tuple[int, ...]:
    """Return `requested_sizes`, validated to lie in [`class_count`, `max_size`], or a geometric sequence if None."""
    if requested_sizes is None:
        sizes = np.geomspace(min(2 * class_count, max_size), max_size, _DEFAULT_SIZE_COUNT)
        return tuple(np.rint(sizes).astype(int).tolist())
    size_range = NumericRange(class_count, max_size, is_integer=True)
    return tuple(size_range.validate_value("Each of sample_sizes", size) for size in requested_sizes)


def compute_learning_curve(
    learner: Learner,
    X: ArrayLike,
    labels: ArrayLike,
    groups: ArrayLike | None = None,
    sample_sizes: Sequence[int] | None = None,
    repeats: int = 50,
    seed: int = 0,
    monitor: Monitor | None = None,
    on_update: Callable[[ErrorCurve], None] | None = None,
    *,
    compare: Learner | Sequence[Learner] = (),
    group_duplicates: bool = True,
    sample_weight: ArrayLike | None = None,
) -> ErrorCurve:
    """Measure the training error and the held-out error of a learner on subsamples of a table.

    Parameters
    ----------
    learner : Learner
        The learner, with any automatic parameter still unresolved.
    X : array-like of shape (n_rows, n_features)
        The points.
    labels : array-like of shape (n_rows,)
        The class of each row.
    groups : array-like of shape (n_rows,), optional
        An id for each row. Rows with equal ids are held out together.
    sample_sizes : sequence of int, optional
        The training row counts. The default is up to eight sizes, from two rows per class to all training rows.
    repeats : int, default=50
        The number of trials. Each holds out a quarter of the rows.
    seed : int, default=0
        The seed of every random choice.
    monitor : Monitor, optional
        Reports progress to another thread. If that thread cancels the fits, the finished trials are returned.
    on_update : callable, optional
        Receives the partial curve about ten times a second.
    compare : Learner or sequence of Learner, optional
        More learners, which are fitted to the same subsamples.
    group_duplicates : bool, default=True
        Whether duplicate rows are held out together, as in `tune`.
    sample_weight : array-like of shape (n_rows,), optional
        The weight of each row in the fits. The errors count each row once. Rows of weight 0 are dropped first.

    Returns
    -------
    ErrorCurve
        Its column "true_error" is the error on the held-out rows.

    Raises
    ------
    Refusal
        If an argument is invalid, or the table is too small to split.
    """
    points, monitor = validate_points(X), monitor or Monitor()
    check_size(*points.shape)
    classes, codes = encode_labels(labels, len(points))
    group_ids = None if groups is None else encode_groups(groups, len(points))
    if (sample_weights := validate_sample_weights(sample_weight, len(points))) is not None:
        classes, codes = drop_zero_weight_classes(classes, codes, sample_weights)
        rows = sample_weights.nonzero()[0]
        points, codes, sample_weights = points[rows], codes[rows], sample_weights[rows]
        group_ids = None if group_ids is None else group_ids[rows]
    require_two_classes(classes)
    grouping = find_grouping(points, codes, group_ids, group_duplicates=group_duplicates)
    learners = collect_learners(learner, compare)
    experiment = SubsampleExperiment(
        points, codes, classes, grouping.indices, sample_weights, learners=learners, trial_count=repeats, seed=seed
    )
    sizes = _choose_sample_sizes(sample_sizes, len(classes), experiment.compute_max_sample_size(monitor))

    def create_curve(result: SimulationResult) -> ErrorCurve:
        return replace(ErrorCurve.from_sample_sizes(result), error_name="held-out error")

    return run_curve_experiment(replace(experiment, sample_sizes=sizes), create_curve, monitor, on_update)
