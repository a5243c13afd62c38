"""The timeline of gradient descent, in steps of an update or an epoch.

The number of checkpoints is bounded. The weights at any other update are recomputed from the preceding checkpoint.
"""

import copy
import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import Chart
from marginlab.core.charts.convergence import ConvergenceCurve, build_convergence_chart
from marginlab.core.formatting import Card, Explanation, Stat, format_list, format_number, format_vector, join_sentences
from marginlab.core.learners.gradient_descent.objective import Optimum
from marginlab.core.learners.gradient_descent.trainer import DescentTrainer, DescentUpdate, build_linear_model
from marginlab.core.learners.timeline import (
    TRACE_DIGITS,
    Timeline,
    TimelineFrame,
    TraceTable,
    WeightPath,
    WeightUpdate,
    format_trace_number,
)
from marginlab.core.models import BinaryModel, Model
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import SOLVER_RTOL

_UNIFORM_CHECKPOINT_COUNT = 200
_EARLY_CHECKPOINT_COUNT = 40  # Spaced geometrically, because the weights move farthest in the first updates.
_MAX_KEYFRAMES = 20
_MAX_LISTED_ROWS = 3


class DescentReplay(TraceTable):
    """Recomputes any update of a finished run. As a trace table, it has a row for each update."""

    titles = ("epoch", "update", "rows", "η", "shrinkage −ηλw", "step −η∇loss", "(b, w) after")

    def __init__(self, trainer: DescentTrainer, update_count: int, row_numbers: IntArray, monitor: Monitor) -> None:
        self.trainer, self.row_count, self._row_numbers = trainer, update_count, row_numbers
        uniform_counts = np.linspace(0, update_count, _UNIFORM_CHECKPOINT_COUNT + 1)
        early_counts = np.geomspace(1, max(uniform_counts[4], 1), _EARLY_CHECKPOINT_COUNT)
        update_counts = np.unique(np.append(uniform_counts, early_counts).round().astype(np.int64))
        checkpoints = np.tile(trainer.create_initial_weights(), (len(update_counts), 1))
        for index in range(1, len(update_counts)):
            first_index, last_index = update_counts[index - 1 : index + 1].tolist()
            monitor.report_progress("Recording the steps", first_index / update_count)
            checkpoints[index] = checkpoints[index - 1]
            trainer.run_updates(checkpoints[index], first_index, last_index, monitor.create_child())
        self.checkpoints = WeightPath(checkpoints, update_counts)

    def compute_weights_after(self, update_count: int, monitor: Monitor) -> FloatArray:
        index = int(np.searchsorted(self.checkpoints.update_counts, update_count, side="right")) - 1
        weights: FloatArray = self.checkpoints.weights[index].copy()
        self.trainer.run_updates(weights, int(self.checkpoints.update_counts[index]), update_count, monitor)
        return weights

    def format_batch(self, update: DescentUpdate) -> str:
        """Return the displayed row numbers of the batch of `update`, abbreviated if they exceed `_MAX_LISTED_ROWS`."""
        indices = update.batch_indices
        if len(indices) == len(self.trainer.objective.problem.y):
            return "all"
        row_numbers = self._row_numbers[self.trainer.objective.problem.rows[indices]]
        if len(row_numbers) > 2 and (np.diff(row_numbers) == 1).all():
            return f"{row_numbers[0]} to {row_numbers[-1]}"
        return format_list(row_numbers[: _MAX_LISTED_ROWS + 1], _MAX_LISTED_ROWS)

    def format_rows(self, start_index: int, stop_index: int) -> Iterator[tuple[str, ...]]:
        weights = self.compute_weights_after(min(start_index, self.row_count), Monitor())
        for index in range(start_index, min(stop_index, self.row_count)):
            update = self.trainer.compute_update(weights, index)
            weights = update.weights_after
            yield (
                str(update.epoch),
                str(update.number),
                self.format_batch(update),
                format_trace_number(update.eta),
                *(format_vector(vector, TRACE_DIGITS) for vector in (update.shrinkage, update.gradient_step, weights)),
            )

    def get_step_for_row(self, row: int) -> tuple[str, int]:
        return "updates", row + 1


class DescentTimeline(Timeline):
    """The timeline of a run of gradient descent. Step 0 is w = 0, and the last step is the finished fit."""

    def __init__(
        self, final_model: BinaryModel, replay: DescentReplay, optimum: Optimum, unit: str, monitor: Monitor
    ) -> None:
        self._final_model, self._replay, self._optimum, self._unit = final_model, replay, optimum, unit
        self._trainer, self._objective, self.trace = replay.trainer, replay.trainer.objective, replay
        self._updates_per_step = self._trainer.updates_per_epoch if unit == "epochs" else 1
        self.last_step = -(-replay.row_count // self._updates_per_step) + 1
        self._pinned_curves: tuple[tuple[int, str, ConvergenceCurve], ...] = ()
        self._objective_values = np.empty(len(replay.checkpoints.weights))
        for index, weights in enumerate(replay.checkpoints.weights):
            monitor.raise_if_canceled()
            self._objective_values[index] = self._objective.compute_value(weights)

    @property
    def weight_path(self) -> WeightPath:
        return self._replay.checkpoints

    @functools.cached_property
    def convergence_curve(self) -> ConvergenceCurve | None:
        if self._optimum.value is None:
            return None
        epochs = self.weight_path.update_counts / self._trainer.updates_per_epoch
        return ConvergenceCurve(epochs, self._objective_values - self._optimum.value)

    def with_pins(self, pins: Sequence[tuple[int, str, Timeline]]) -> Timeline:
        timeline = copy.copy(self)
        timeline._pinned_curves = tuple(
            (number, name, curve) for number, name, pin_timeline in pins if (curve := pin_timeline.convergence_curve)
        )
        return timeline

    def get_keyframe_models(self) -> list[BinaryModel]:
        keyframes = self.weight_path.weights[:: 1 + len(self.weight_path.weights) // _MAX_KEYFRAMES]
        return [self._build_model(weights) for weights in keyframes]

    def build_final_frame(self, frame: TimelineFrame) -> TimelineFrame:
        comparison_text = self._format_optimum_comparison(float(self._objective_values[-1]))
        card = Card("The exact optimum", tuple(filter(None, [comparison_text, self._optimum.note])))
        explanation = replace(frame.explanation, cards=(*frame.explanation.cards, card))
        return replace(frame, explanation=explanation, charts=self._build_charts(None))

    def compute_frame(self, step: int, monitor: Monitor, warm_start_model: Model | None = None) -> TimelineFrame:
        if step == self.last_step:
            final_frame = TimelineFrame(self._final_model, self._final_model.build_explanation(), "the fit")
            return self.build_final_frame(final_frame)
        update_count = min(step * self._updates_per_step, self._replay.row_count)
        if step == 0:
            description_text = (
                f"Training begins from w = 0, where the objective is {format_number(self._objective.initial_value)}."
            )
            frame = self._build_frame(self._trainer.create_initial_weights(), 0, "The start.", description_text)
        elif self._updates_per_step == 1:
            frame = self._build_update_frame(update_count - 1, monitor)
        else:
            frame = self._build_epoch_frame(step, update_count, monitor)
        return replace(frame, step_label=f"{self._unit[:-1]} {step:,} of {self.last_step - 1:,}")

    def _build_model(self, weights: FloatArray) -> BinaryModel:
        return build_linear_model(self._objective.problem, weights)

    def _build_frame(
        self, weights: FloatArray, update_count: int, headline: str, description_text: str, *cards: Card
    ) -> TimelineFrame:
        model = self._build_model(weights)
        stats = (
            Stat(format_number(self._objective.compute_value(weights)), "objective"),
            Stat.from_count(update_count, "update"),
            model.build_error_stat(),
        )
        return TimelineFrame(
            model,
            Explanation(headline, description_text, stats, (*cards, model.build_formula_card())),
            charts=self._build_charts(update_count),
            trace_row=update_count - 1,
            update_count=update_count,
        )

    def _build_epoch_frame(self, epoch: int, update_count: int, monitor: Monitor) -> TimelineFrame:
        weights_before = self._replay.compute_weights_after((epoch - 1) * self._updates_per_step, monitor)
        weights_after = self._replay.compute_weights_after(update_count, monitor)
        description_text = f"takes the objective {self._format_objective_change(weights_before, weights_after)}."
        frame = self._build_frame(weights_after, update_count, f"Epoch {epoch:,}", description_text)
        return replace(frame, previous_model=self._build_model(weights_before))

    def _build_update_frame(self, update_index: int, monitor: Monitor) -> TimelineFrame:
        update = self._trainer.compute_update(self._replay.compute_weights_after(update_index, monitor), update_index)
        problem, batch_size = self._objective.problem, len(update.batch_indices)
        is_full_batch = batch_size == len(problem.y)
        batch_label = "" if is_full_batch else f", row{'s' * (batch_size > 1)} {self._replay.format_batch(update)}"
        batch_loss = self._objective.compute_mean_loss(update.weights_before, update.batch_indices)
        effect_text = "so w only shrinks" if update.shrinkage.any() else "so w does not change"
        description_text = join_sentences(
            f"The {'mean ' * (batch_size > 1)}loss is {format_number(batch_loss, 4)}.",
            "" if update.gradient_step.any() else f"Its gradient is 0, {effect_text}.",
            f"The objective goes {self._format_objective_change(update.weights_before, update.weights_after)}.",
        )
        formula_lines = (
            f"w ← w − ηλw − η∇loss, η = {format_number(update.eta)}",
            f"= {format_vector(update.weights_before)}",
            *(f"\N{EM SPACE}+ {format_vector(term)}" for term in (update.shrinkage, update.gradient_step)),
            f"= {format_vector(update.weights_after)}",
        )
        headline, card = f"Epoch {update.epoch:,}{batch_label}.", Card("This update", formula_lines, "formula")
        batch_rows, shrunk_weights = problem.rows[update.batch_indices], update.weights_after - update.gradient_step
        return replace(
            self._build_frame(update.weights_after, update.number, headline, description_text, card),
            previous_model=self._build_model(update.weights_before),
            focus_rows=batch_rows[:0] if is_full_batch else batch_rows,
            update=WeightUpdate(
                "−η∇loss", int(batch_rows[0]) if batch_size == 1 else None, self._build_model(shrunk_weights)
            ),
        )

    def _format_objective_change(self, weights_before: FloatArray, weights_after: FloatArray) -> str:
        previous_text, current_text = (
            format_number(self._objective.compute_value(w), 4) for w in (weights_before, weights_after)
        )
        return f"from {previous_text} to {current_text}"

    def _format_optimum_comparison(self, final_objective: float) -> str:
        if self._optimum.value is None or self._optimum.is_unattained:
            return ""
        suboptimality, minimum_text = final_objective - self._optimum.value, format_number(self._optimum.value, 4)
        outcome_text = (
            f"ends {format_number(suboptimality)} above it"
            if suboptimality > SOLVER_RTOL * final_objective
            else "reaches it"
        )
        return f"The minimum of J is {minimum_text}. This run {outcome_text}."

    def _build_charts(self, update_count: int | None) -> tuple[Chart, ...]:
        if self.convergence_curve is None:
            return ()
        title = f"Objective minus its {'infimum' if self._optimum.is_unattained else 'minimum'}"
        steps = -(-self.weight_path.update_counts // self._updates_per_step)
        cursor = None if update_count is None else update_count / self._trainer.updates_per_epoch
        return (build_convergence_chart(title, self.convergence_curve, self._pinned_curves, steps, cursor),)
