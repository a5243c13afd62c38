"""The simulations that a document specifies, and the loading of one trial as the document's data.

A request holds every input of its output. It is therefore the cache key, and an output is current only while the
document yields an equal request.
"""

import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from marginlab.app.document.document import Document, PinnedLearner
from marginlab.app.document.ground_truth import find_generator_config, has_ground_truth, is_class_order_reversed
from marginlab.app.document.point_edits import regenerate_points
from marginlab.app.document.simulation_spec import LEARNING_CURVE, VALIDATION_CURVE
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import create_source
from marginlab.core.datasets.split import DataSplit
from marginlab.core.errors import Refusal
from marginlab.core.learners import Learner
from marginlab.core.model_selection.simulation import (
    ErrorCurve,
    Simulation,
    SimulationResult,
    compute_learning_curve,
    seed_learner,
    simulate_parameter_curve,
)
from marginlab.core.model_selection.simulation.results import get_retained_model_count
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

T = TypeVar("T")
DEFAULT_SAMPLE_SIZES = (5, 10, 20, 50, 100, 200, 500)
_MAX_CACHE_ENTRIES = 16


class _LruCache(Generic[T]):
    """A thread-safe mapping that keeps the `_MAX_CACHE_ENTRIES` most recently used entries."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()

    def get_value(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def set_value(self, key: Hashable, value: T) -> None:
        with self._lock:
            self._entries[key] = value
            if len(self._entries) > _MAX_CACHE_ENTRIES:
                self._entries.popitem(last=False)


class SimulationOutput(NamedTuple):
    """The `result` of the completed trials. `curve` is set only for a learning or validation curve request."""

    result: SimulationResult
    curve: ErrorCurve | None = None

    @classmethod
    def from_curve(cls, curve: ErrorCurve) -> "SimulationOutput":
        return cls(curve.result, curve)


OutputCallback = Callable[[SimulationOutput], None]
TrialModels = tuple[Model | None, ...]  # Index 0 is trial 1. The entry is None if the trial's fit raised `Refusal`.

# The Simulate page, the plot's layer, slides and exports run on different threads, and share these results.
_complete_outputs: _LruCache[SimulationOutput] = _LruCache()
_trial_models: _LruCache[TrialModels] = _LruCache()


class SimulationRequest(ABC):
    """The hashable inputs of a simulation."""

    @abstractmethod
    def _compute_output(self, monitor: Monitor, on_update: OutputCallback) -> SimulationOutput: ...

    def get_cached_output(self) -> SimulationOutput | None:
        return _complete_outputs.get_value(self)

    def run_trials(self, monitor: Monitor, on_update: OutputCallback = lambda output: None) -> SimulationOutput:
        """Return the output, which is partial if `monitor` is canceled. `on_update` receives partial outputs."""
        output = self.get_cached_output() or self._compute_output(monitor, on_update)
        if output.result.is_complete:
            _complete_outputs.set_value(self, output)
        return output


@dataclass(frozen=True)
class TrialsRequest(SimulationRequest):
    """A request to fit each of `learners` to `trial_count` samples from the generator `config`."""

    config: GeneratorConfig
    learners: tuple[Learner, ...]
    trial_count: int
    class_names: tuple[str, ...]  # By the generator's class code. Class weights refer to these names.

    @property
    def boundary_count(self) -> int:
        """The number of trials whose decision boundaries are drawn."""
        return min(self.trial_count, get_retained_model_count(self.config.size))

    def create_simulation(self) -> Simulation:
        return Simulation(
            create_source(self.config),
            self.class_names,
            learners=self.learners,
            sample_sizes=(self.config.size,),
            trial_count=self.trial_count,
            seed=self.config.seed,
        )

    def _get_model_key(self, learner: Learner) -> Hashable:
        return self.config, self.class_names, learner

    def get_cached_models(self) -> TrialModels:
        """Return the cached trial models of `learners[0]`, at most `boundary_count` of them."""
        return (_trial_models.get_value(self._get_model_key(self.learners[0])) or ())[: self.boundary_count]

    def fit_models(self, monitor: Monitor) -> TrialModels:
        """Return the models of `learners[0]` from the first `boundary_count` trials.

        Raise `Canceled` if `monitor` is canceled.
        """
        if len(models := self.get_cached_models()) < self.boundary_count:
            request = replace(self, learners=self.learners[:1], trial_count=self.boundary_count)
            models = request.run_trials(monitor).result.get_summary().models
            monitor.raise_if_canceled()
        return models

    def _compute_output(self, monitor: Monitor, on_update: OutputCallback) -> SimulationOutput:
        def cache_models(result: SimulationResult) -> SimulationOutput:
            for summary in result.summaries:
                model_key = self._get_model_key(summary.learner)
                if len(summary.models) > len(_trial_models.get_value(model_key) or ()):
                    _trial_models.set_value(model_key, summary.models)
            return SimulationOutput(result)

        simulation = self.create_simulation()
        return cache_models(simulation.run_trials(monitor, lambda result: on_update(cache_models(result))))


@dataclass(frozen=True)
class _LearningCurveRequest(SimulationRequest):
    trials: TrialsRequest
    sample_sizes: tuple[int, ...]

    def _compute_output(self, monitor: Monitor, on_update: OutputCallback) -> SimulationOutput:
        def create_output(result: SimulationResult) -> SimulationOutput:
            return SimulationOutput.from_curve(ErrorCurve.from_sample_sizes(result))

        simulation = replace(self.trials.create_simulation(), sample_sizes=self.sample_sizes)
        return create_output(simulation.run_trials(monitor, lambda result: on_update(create_output(result))))


@dataclass(frozen=True)
class _ValidationCurveRequest(SimulationRequest):
    trials: TrialsRequest
    parameter: str
    parameter_values: tuple[float, ...]

    def _compute_output(self, monitor: Monitor, on_update: OutputCallback) -> SimulationOutput:
        curve = simulate_parameter_curve(
            self.trials.create_simulation(),
            self.parameter,
            self.parameter_values or None,
            monitor,
            lambda partial_curve: on_update(SimulationOutput.from_curve(partial_curve)),
        )
        return SimulationOutput.from_curve(curve)


@dataclass(frozen=True)
class SubsampleCurveRequest(SimulationRequest):
    """The learning curve of each of `learners` on the training rows of `split`. The test rows are never used."""

    split: DataSplit
    learners: tuple[Learner, ...]
    trial_count: int
    sample_sizes: tuple[int, ...]
    seed: int = 0

    def _compute_output(self, monitor: Monitor, on_update: OutputCallback) -> SimulationOutput:
        split, rows = self.split, self.split.train_rows
        learner, *pinned_learners = (learner.with_available_classes(split.classes) for learner in self.learners)
        curve = compute_learning_curve(
            learner,
            split.X[rows],
            split.classes[split.codes[rows]],
            groups=split.find_training_grouping().indices,
            sample_sizes=self.sample_sizes or None,
            repeats=self.trial_count,
            seed=self.seed,
            monitor=monitor,
            on_update=lambda partial_curve: on_update(SimulationOutput.from_curve(partial_curve)),
            compare=pinned_learners,
            sample_weight=split.get_weights(rows),
            group_duplicates=False,  # `groups` already assigns duplicate rows to one group.
        )
        return SimulationOutput.from_curve(curve)


def get_simulated_pins(document: Document) -> list[PinnedLearner]:
    """Return the pins of `document` whose task is `document.problem.task`, so that their errors are comparable."""
    return [pin for pin in document.problem.pins if pin.learner.task is document.problem.task]


def get_simulated_learners(document: Document) -> tuple[Learner, ...]:
    """Return the current and pinned learners of `document`, with their automatic parameters unset."""
    return document.problem.unresolved_learner, *(pin.unresolved_learner for pin in get_simulated_pins(document))


def create_trials_request(document: Document, learners: tuple[Learner, ...] = ()) -> TrialsRequest:
    """Return the `TrialsRequest` for `learners` on the generator of `document`.

    `learners` defaults to `get_simulated_learners(document)`. The trial number and the learners' seeds are reset, so
    that `load_trial` does not change the request.
    """
    split = document.problem.split
    if (config := find_generator_config(split)) is None:
        raise Refusal(f"A simulation needs unedited generated data with both features, not {document.data.name}.")
    seeded_learners = tuple(
        seed_learner(learner, 0, 0).with_available_classes(split.classes)
        for learner in learners or get_simulated_learners(document)
    )
    class_names = tuple(map(str, split.classes[::-1] if is_class_order_reversed(split) else split.classes))
    return TrialsRequest(replace(config, trial=0), seeded_learners, document.view.simulation.trial_count, class_names)


def get_curve_parameter_labels(document: Document) -> dict[str, str]:
    """Return the label of each parameter of the current learner that a validation curve can vary, by name."""
    specs = document.problem.learner.get_active_parameters()
    return {name: spec.label for name, spec in specs.items() if spec.sweep_range or spec.grid}


def get_effective_chart(document: Document) -> str:
    """Return `document.view.simulation.chart`, or `LEARNING_CURVE` if that chart does not apply."""
    spec = document.view.simulation
    has_invalid_parameter = spec.chart == VALIDATION_CURVE and spec.parameter not in get_curve_parameter_labels(
        document
    )
    return LEARNING_CURVE if has_invalid_parameter or not has_ground_truth(document) else spec.chart


def create_chart_request(document: Document) -> SimulationRequest:
    """Return the request for the chart that `get_effective_chart` selects for `document`."""
    spec, problem, chart = document.view.simulation, document.problem, get_effective_chart(document)
    if not has_ground_truth(document):
        return SubsampleCurveRequest(
            problem.split, get_simulated_learners(document), spec.curve_trial_count, spec.sample_sizes
        )
    trials = create_trials_request(document)
    curve_trials = replace(trials, trial_count=spec.curve_trial_count)
    if chart == LEARNING_CURVE:
        return _LearningCurveRequest(curve_trials, spec.sample_sizes or DEFAULT_SAMPLE_SIZES)
    if chart == VALIDATION_CURVE:
        return _ValidationCurveRequest(curve_trials, spec.parameter, spec.parameter_values)
    return trials


def load_trial(document: Document, trial_number: int) -> Document:
    """Return `document` with the points and learner seeds of trial `trial_number`, which reproduce the trial's fits."""
    config = replace(create_trials_request(document).config, trial=trial_number)
    trial_document = regenerate_points(document, config).with_selection(test_share=0.0, positive=None)
    split = trial_document.problem.split

    def resolve_pin(pin: PinnedLearner) -> PinnedLearner:
        pinned_learner = seed_learner(pin.unresolved_learner, config.seed, trial_number)
        X = pinned_learner.task.get_training_inputs(split)
        return pin.with_learner(pinned_learner.for_data(X, split.training_weights))

    learner = seed_learner(document.problem.unresolved_learner, config.seed, trial_number)
    pins = tuple(map(resolve_pin, document.problem.pins))
    return trial_document.with_problem(learner=learner, pins=pins).with_view(threshold=0.0)
