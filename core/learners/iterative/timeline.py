"""The timeline of every iterative learner, in steps of an update, a row or an epoch.

The number of checkpoints is limited by `_MAX_CHECKPOINTS`. Other states are recomputed from the preceding checkpoint.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import Chart, Series, build_line_chart
from marginlab.core.formatting import Explanation, Stat, format_count, join_sentences
from marginlab.core.learners.iterative.trainer import Trainer, TrainingStep
from marginlab.core.learners.timeline import Timeline, TimelineFrame, TraceTable, WeightPath, WeightUpdate
from marginlab.core.models import BinaryModel, Model
from marginlab.core.progress import Monitor

_MAX_CHECKPOINTS, _MAX_CHECKPOINT_VALUES = 200, 4_000_000
_MAX_KEYFRAMES = 20
_MAX_PATH_VERTICES = 150  # A path through weight space with more updates is subsampled.
_LOG_SCALE_GROWTH = 1e4  # A history that grows by more than this factor is charted as its logarithm.


PathChartBuilder = Callable[[WeightPath, int | None], Chart]  # Builds a learner-specific chart at a given update count.


def get_step_units(trainer: Trainer) -> dict[str, str]:
    """Return the title of each step unit that `trainer` supports, by name."""
    if trainer.row_order is None:
        return {"epochs": "Epochs"}
    return {"updates": "Updates", "beats": "Mistake, then update", "rows": "Rows", "epochs": "Epochs"}


class TrainingReplay(TraceTable):
    """Recomputes any state or step of a finished training run. As a trace table, it has a row for each step."""

    def __init__(self, trainer: Trainer, history: FloatArray, row_numbers: IntArray, monitor: Monitor) -> None:
        self.trainer, self.history, self._row_numbers = trainer, history, row_numbers
        stride = math.ceil(
            len(history) / min(_MAX_CHECKPOINTS, max(1, _MAX_CHECKPOINT_VALUES // trainer.initial_state.size))
        )
        self.checkpoint_epochs = np.append(np.arange(0, len(history), stride), len(history))
        self.checkpoints = [trainer.initial_state]
        for epoch, epoch_count in zip(
            self.checkpoint_epochs.tolist(), np.diff(self.checkpoint_epochs).tolist(), strict=False
        ):
            monitor.report_progress("Recording the steps", epoch / len(history))
            self.checkpoints.append(self.checkpoints[-1].copy())
            trainer.run_epochs(self.checkpoints[-1], epoch_count, monitor.create_child())
        self.row_count = len(history) * trainer.visits_per_epoch
        self.titles = ("epoch", *(() if trainer.row_order is None else ("row",)), *trainer.trace_titles)

    def compute_state_after(self, epoch_count: int) -> FloatArray:
        index = int(np.searchsorted(self.checkpoint_epochs, epoch_count, side="right")) - 1
        state = self.checkpoints[index].copy()
        self.trainer.run_epochs(state, epoch_count - int(self.checkpoint_epochs[index]), Monitor())
        return state

    def iter_steps(self, start_index: int, stop_index: int) -> Iterator[TrainingStep]:
        """Yield the steps in [`start_index`, `stop_index`), which are 0-based indices across all the epochs."""
        completed_epochs, visit_index = divmod(start_index, self.trainer.visits_per_epoch)
        state_after = self.compute_state_after(completed_epochs)
        if visit_index:
            self.trainer.run_visits(state_after, 0, visit_index)
        for step_index in range(start_index, min(stop_index, self.row_count)):
            completed_epochs, visit_index = divmod(step_index, self.trainer.visits_per_epoch)
            state_before, state_after = state_after, state_after.copy()
            yield TrainingStep(
                completed_epochs + 1,
                visit_index,
                state_before,
                state_after,
                self.trainer.run_visits(state_after, visit_index, visit_index + 1),
            )

    def find_update_visit(self, epoch: int, update_number: int) -> int:
        """Return the index of the visit that made the 1-based `update_number` of `epoch`, by bisection."""
        state, low_index, high_index = self.compute_state_after(epoch - 1), 0, self.trainer.visits_per_epoch
        while high_index - low_index > 1:
            middle_index, advanced_state = (low_index + high_index) // 2, state.copy()
            if (update_count := int(self.trainer.run_visits(advanced_state, low_index, middle_index))) < update_number:
                state, low_index, update_number = advanced_state, middle_index, update_number - update_count
            else:
                high_index = middle_index
        return low_index

    def collect_update_states(self, state: FloatArray, start_index: int, stop_index: int) -> list[FloatArray]:
        """Return the state after each update in the visits in [`start_index`, `stop_index`), by bisection."""
        advanced_state = state.copy()
        if (update_count := self.trainer.run_visits(advanced_state, start_index, stop_index)) < 2:
            return [advanced_state] if update_count else []
        first_half_states = self.collect_update_states(state, start_index, (start_index + stop_index) // 2)
        return first_half_states + self.collect_update_states(
            first_half_states[-1] if first_half_states else state, (start_index + stop_index) // 2, stop_index
        )

    def get_training_row(self, step: TrainingStep) -> int | None:
        row_order = self.trainer.row_order
        return (
            None if row_order is None else int(self.trainer.problem.rows[row_order[self.trainer.get_order_index(step)]])
        )

    def format_rows(self, start_index: int, stop_index: int) -> Iterator[tuple[str, ...]]:
        for step in self.iter_steps(start_index, stop_index):
            row = self.get_training_row(step)
            yield (
                str(step.epoch),
                *(() if row is None else (self.format_row_number(row),)),
                *self.trainer.format_trace_cells(step),
            )

    def format_row_number(self, row: int) -> str:
        return str(self._row_numbers[row])

    def get_step_for_row(self, row: int) -> tuple[str, int]:
        return "epochs" if self.trainer.row_order is None else "rows", row + 1


class TrainingTimeline(Timeline):
    """The timeline of a training run. Step 0 is the initial state, and the last step is the finished fit."""

    def __init__(
        self,
        final_model: BinaryModel,
        replay: TrainingReplay,
        unit: str,
        monitor: Monitor,
        path_chart_builder: PathChartBuilder | None = None,
    ) -> None:
        self._path_chart_builder = path_chart_builder
        self._final_model, self._replay, self._trainer, self._unit = final_model, replay, replay.trainer, unit
        self.trace = replay
        epochs = np.arange(len(replay.history) + 1)
        is_batch = self._trainer.row_order is None
        self._updates_by_epoch = epochs if is_batch else np.append(0, np.cumsum(replay.history)).astype(np.int64)
        self._steps_by_epoch = {
            "updates": self._updates_by_epoch,
            "beats": 2 * self._updates_by_epoch,
            "rows": epochs * self._trainer.visits_per_epoch,
            "epochs": epochs,
        }[unit]
        self.last_step = int(self._steps_by_epoch[-1]) + 1
        self._checkpoint_error_counts = []
        for state in replay.checkpoints[1:]:
            monitor.raise_if_canceled()
            self._checkpoint_error_counts.append(self._trainer.build_model(state).training_errors)

    def compute_frame(self, step: int, monitor: Monitor, warm_start_model: Model | None = None) -> TimelineFrame:
        if step == self.last_step:
            return self.build_final_frame(
                TimelineFrame(self._final_model, self._final_model.build_explanation(), "the fit")
            )
        if step == 0:
            model = self._trainer.build_model(self._trainer.initial_state)
            explanation = self._build_explanation("The start.", self._trainer.describe_start(), model, 0, 0)
            return TimelineFrame(
                model,
                explanation,
                self._format_step_label(step),
                charts=self._build_charts(None, 0),
                trace_row=-1,
                update_count=0,
            )
        epoch = int(np.searchsorted(self._steps_by_epoch, step))
        is_whole_epoch = self._unit == "epochs" and self._trainer.row_order is not None
        frame = self._build_epoch_frame(epoch) if is_whole_epoch else self._build_visit_frame(epoch, step)
        return replace(
            frame, step_label=self._format_step_label(step), charts=self._build_charts(epoch, frame.update_count)
        )

    def build_final_frame(self, frame: TimelineFrame) -> TimelineFrame:
        return replace(frame, charts=self._build_charts(None, None))

    def get_keyframe_models(self) -> list[BinaryModel]:
        states = self._path_vertices[0] if self._updates_by_epoch[-1] <= _MAX_KEYFRAMES else self._replay.checkpoints
        return [self._trainer.build_model(state) for state in states[:: 1 + len(states) // (_MAX_KEYFRAMES + 2)]]

    @functools.cached_property
    def _path_vertices(self) -> tuple[Sequence[FloatArray] | FloatArray, IntArray]:
        """The states on the weight path, and their cumulative update counts.

        The states are the checkpoints in batch training or above `_MAX_PATH_VERTICES` updates, else one per update.
        """
        replay, trainer = self._replay, self._trainer
        if trainer.row_order is None or self._updates_by_epoch[-1] > _MAX_PATH_VERTICES:
            return replay.checkpoints, self._updates_by_epoch[replay.checkpoint_epochs]
        states = [trainer.initial_state]
        for _ in replay.history.nonzero()[0]:
            states += replay.collect_update_states(states[-1], 0, trainer.visits_per_epoch)
        return states, np.arange(len(states))

    @functools.cached_property
    def weight_path(self) -> WeightPath | None:
        if self._trainer.update_symbol is None:
            return None
        states, update_counts = self._path_vertices
        functions = [self._trainer.build_model(state).fitted_function.require_hyperplane() for state in states]
        return WeightPath(np.array([[function.offset, *function.weights] for function in functions]), update_counts)

    def _format_step_label(self, step: int) -> str:
        if self._unit == "beats":
            return f"{'mistake' if step % 2 else 'update'} {(step + 1) // 2:,} of {self.last_step // 2:,}"
        return f"{self._unit[:-1]} {step:,} of {self.last_step - 1:,}"

    def _find_trace_row(self, epoch: int, step: int) -> int:
        step_in_epoch, visit_count = step - int(self._steps_by_epoch[epoch - 1]), self._trainer.visits_per_epoch
        if self._unit in ("updates", "beats"):
            visit_index = self._replay.find_update_visit(
                epoch, step_in_epoch if self._unit == "updates" else (step_in_epoch + 1) // 2
            )
        else:
            visit_index = step_in_epoch - 1 if self._unit == "rows" else visit_count - 1
        return (epoch - 1) * visit_count + visit_index

    def _build_epoch_frame(self, epoch: int) -> TimelineFrame:
        state_before, state_after = self._replay.compute_state_after(epoch - 1), self._replay.compute_state_after(epoch)
        model = self._trainer.build_model(state_after)
        updates_text = format_count(int(self._replay.history[epoch - 1]), "update")
        description_text = (
            f"made {updates_text}, and ends with {format_count(model.training_errors, 'point')} misclassified."
        )
        return TimelineFrame(
            model,
            self._build_explanation(
                f"Epoch {epoch:,}", description_text, model, int(self._updates_by_epoch[epoch]), epoch
            ),
            previous_model=self._trainer.build_model(state_before),
            trace_row=epoch * self._trainer.visits_per_epoch - 1,
            update_count=int(self._updates_by_epoch[epoch]),
            retained_model=self._trainer.build_retained_model(state_after),
        )

    def _build_visit_frame(self, epoch: int, step_index: int) -> TimelineFrame:
        trainer, trace_row = self._trainer, self._find_trace_row(epoch, step_index)
        [step] = self._replay.iter_steps(trace_row, trace_row + 1)
        row, (observation, consequence, card) = self._replay.get_training_row(step), trainer.describe_step(step)
        headline = f"Epoch {epoch:,}" + ("" if row is None else f", row {self._replay.format_row_number(row)}")
        focus_rows = np.array([] if row is None else [row], np.int64)
        update_count = int(self._updates_by_epoch[epoch - 1])
        update_count += (
            1
            if row is None
            else int(trainer.run_visits(self._replay.compute_state_after(epoch - 1), 0, step.visit_index + 1))
        )

        if self._unit == "beats" and step_index % 2:
            model = trainer.build_model(step.state_before)
            explanation = self._build_explanation(
                headline, join_sentences(observation, "What happens next?"), model, update_count - 1, epoch
            )
            explanation = replace(
                explanation, cards=(replace(card, title="A mistake", lines=card.lines[:1]), *explanation.cards)
            )
            return TimelineFrame(
                model,
                explanation,
                focus_rows=focus_rows,
                trace_row=trace_row - 1,
                update_count=update_count - 1,
                retained_model=trainer.build_retained_model(step.state_before),
            )
        model = trainer.build_model(step.state_after)
        explanation = self._build_explanation(
            headline, join_sentences(observation, consequence), model, update_count, epoch
        )
        return TimelineFrame(
            model,
            replace(explanation, cards=(card, *explanation.cards)),
            previous_model=trainer.build_model(step.state_before) if step.metric else None,
            focus_rows=focus_rows,
            trace_row=trace_row,
            update_count=update_count,
            update=WeightUpdate(trainer.update_symbol, row) if step.metric and trainer.update_symbol else None,
            retained_model=trainer.build_retained_model(step.state_after),
        )

    def _build_explanation(
        self, headline: str, description_text: str, model: BinaryModel, update_count: int, epoch: int
    ) -> Explanation:
        stats = [] if self._trainer.row_order is None else [Stat.from_count(update_count, "update")]
        stats += [Stat(f"{epoch:,}", "epoch" if epoch else "epochs"), model.build_error_stat()]
        return Explanation(headline, description_text, tuple(stats), (model.build_formula_card(),))

    def _build_charts(self, epoch: int | None, update_count: int | None) -> tuple[Chart, ...]:
        epochs = self._replay.checkpoint_epochs[1:]
        title, history, steps = (
            self._trainer.history_title,
            self._replay.history[epochs - 1],
            self._steps_by_epoch[epochs],
        )
        if self._trainer.row_order is None and history[-1] > _LOG_SCALE_GROWTH * history[0] > 0:
            title, history = f"{title}, as a power of 10", np.log10(history)
        charts = tuple(
            build_line_chart(
                title,
                "epoch",
                epochs,
                [Series(epoch_values)],
                steps=steps,
                cursor=epoch,
                y_min=min(epoch_values.min(), 0),
            )
            for title, epoch_values in (
                (title, history),
                ("Misclassified after each epoch", np.array(self._checkpoint_error_counts, float)),
            )
        )
        return (
            (*charts, self._path_chart_builder(self.weight_path, update_count))
            if self._path_chart_builder and self.weight_path
            else charts
        )
