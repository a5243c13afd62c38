"""Repeated experiments on fresh draws from a source whose ground truth is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import create_source
from marginlab.core.datasets.ground_truth import RANDOM_LINE, DataSource, Sample
from marginlab.core.datasets.random_streams import create_trial_rng
from marginlab.core.learners import SVM, Learner
from marginlab.core.model_selection.simulation.experiment import Experiment, TrainingSet, collect_learners
from marginlab.core.model_selection.simulation.results import SimulationResult
from marginlab.core.progress import Monitor


@dataclass(frozen=True)
class Simulation(Experiment):
    """An experiment whose trials are independent samples from `source`. The class codes index `class_names`."""

    source: DataSource
    class_names: tuple[str, ...] = ("A", "B")

    def draw_trial(self, sample_size: int, trial_number: int) -> Sample:
        """Return the `sample_size` points and the ground truth of trial `trial_number`, which counts from 1."""
        return self.source.draw_sample(create_trial_rng(self.seed, trial_number), sample_size)

    def iter_training_sets(self, trial_number: int) -> Iterator[TrainingSet]:
        classes = np.array(self.class_names)
        for sample_size in self.sample_sizes:
            sample = self.draw_trial(sample_size, trial_number)
            yield TrainingSet(sample.X, sample.codes, classes, sample.truth.compute_model_error)


def run_simulation(
    learner: Learner | None = None,
    *,
    compare: Learner | Sequence[Learner] = (),
    boundary: str = RANDOM_LINE,
    label_noise: float = 0.0,
    sample_size: int | Sequence[int] = 100,
    trials: int = 1000,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> SimulationResult:
    """Fit learners to many random samples with a known true boundary, as `marginlab simulate` does.

    Each trial draws points uniformly from [−1, 1]², and labels them by their side of `boundary`.

    Parameters
    ----------
    learner : Learner, default=SVM()
        The first learner, against which the win rates are measured.
    compare : Learner or sequence of Learner, optional
        More learners, which are fitted to the same samples.
    boundary : str, default="random-line"
        An equation in x1 and x2, or "random-line" for the line through two uniform points, drawn in each trial.
    label_noise : float, default=0
        The probability that a label is flipped.
    sample_size : int or sequence of int, default=100
        The number of training points in a trial.
    trials : int, default=1000
        The number of trials at each sample size, up to a million.
    seed : int, default=0
        The seed of every random choice. It also replaces the `seed` of a randomized learner.
    monitor : Monitor, optional
        Reports progress to another thread. If that thread cancels the run, the finished trials are returned.

    Returns
    -------
    SimulationResult
        Its `to_dict()` is the output of `marginlab simulate --json`.

    Raises
    ------
    Refusal
        If an argument is invalid. A `Refusal` from a fit is not propagated, and is counted in `refused_count`.

    Examples
    --------
    >>> from marginlab.core import MaximalMargin
    >>> summary = run_simulation(MaximalMargin(), sample_size=10, trials=20).get_summary()
    >>> summary.means["training_error"], summary.refused_count
    (0.0, 0)
    """
    learners = collect_learners(SVM() if learner is None else learner, compare)
    source = create_source(GeneratorConfig("uniform", boundary=boundary, label_noise=label_noise))
    sample_sizes = tuple(np.atleast_1d(sample_size).tolist())
    simulation = Simulation(source, learners=learners, sample_sizes=sample_sizes, trial_count=trials, seed=seed)
    return simulation.run_trials(monitor)
