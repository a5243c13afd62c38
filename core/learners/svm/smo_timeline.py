"""The timeline of SMO, recorded in a separate run of at most `MAX_RECORDED_STEPS` steps, then the certified fit."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, TypeVar

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import Chart, Series, build_line_chart
from marginlab.core.formatting import Card, Explanation, Stat, format_count, format_number
from marginlab.core.kernels import Kernel
from marginlab.core.learners.timeline import Timeline, TimelineFrame, TraceTable, format_trace_number
from marginlab.core.models import BinaryModel, BinaryProblem, Model
from marginlab.core.progress import Monitor
from marginlab.core.solvers import CertifiedSolution
from marginlab.core.solvers.dual.smo_recording import MAX_RECORDED_STEPS, SmoIterate, SmoRecording
from marginlab.core.solvers.problem import SvmProblem

IterateModelT = TypeVar("IterateModelT", bound=BinaryModel)

_MAX_CHART_POINTS = 60


@dataclass(frozen=True, eq=False)
class SmoIterateModel(BinaryModel):
    """The model at one SMO step, with the signed dual coefficients `beta` = α·y."""

    beta: FloatArray

    has_margins: ClassVar[bool] = True

    @property
    def support(self) -> IntArray:
        return self.beta.nonzero()[0]


def build_kernel_card(kernel: Kernel, problem: BinaryProblem, intercept: float, terms_text: str) -> Card:
    """Return the formula card of f as an expansion in `kernel`. `terms_text` describes the summed rows."""
    lines = f"f(x) = {format_number(intercept)} + Σ αᵢyᵢK(x, xᵢ)", f"over {terms_text}, with"
    return Card(
        "The classifier", (*lines, *kernel.format_definition(is_standardized=problem.is_standardized)), "formula"
    )


class _SmoTrace(TraceTable):
    """The trace table of SMO: each step's pair of rows, their new α, and the dual objective."""

    def __init__(self, value_titles: tuple[str, ...], row_pairs: IntArray, trace_values: FloatArray) -> None:
        self.titles = ("step", "row i", "row j", *value_titles)
        self._row_pairs, self._trace_values, self.row_count = row_pairs, trace_values, len(row_pairs)

    def format_rows(self, start_index: int, stop_index: int) -> Iterator[tuple[str, ...]]:
        for row in range(self.row_count)[start_index:stop_index]:
            yield (
                str(row + 1),
                *map(str, self._row_pairs[row]),
                *map(format_trace_number, self._trace_values[row].tolist()),
            )

    def get_step_for_row(self, row: int) -> tuple[str, int]:
        return "solver", row + 1


class SmoTimeline(Timeline, Generic[IterateModelT]):
    """Replays the `recording` of SMO on the problem of `model`, whose optimal value is `objective`.

    A subclass must define `_build_model` and `_build_formula_card`. The other members default to classification.
    """

    start_sentence = "Every α is 0, so there is no boundary yet."
    invariant_text = "Σα·y stays 0"
    coefficient_symbol = "α"
    support_label = "with α > 0"
    pair_titles = ("αᵢ after", "αⱼ after")
    progress_title = "dual objective"  # The quantity that every step improves.
    chart_title = "Primal and dual objectives"
    upper_bound_title = "primal"
    lower_bound_title = "dual"

    def __init__(
        self, model: BinaryModel, recording: SmoRecording, objective: float, row_numbers: IntArray, monitor: Monitor
    ) -> None:
        self._model, self._recording, self._objective = model, recording, objective
        self._row_numbers = row_numbers[model.rows]
        self.last_step = recording.step_count + 1
        steps = np.unique(np.linspace(0, recording.step_count, _MAX_CHART_POINTS).round().astype(np.int64))
        bounds = self._convert_bounds(recording.compute_bounds_at_steps(steps, monitor))
        self._chart_steps, self._chart_bounds = np.append(steps, self.last_step), np.vstack([bounds, [objective] * 2])
        pair_coefficients = self._convert_coefficients(recording.compute_pair_coefficients())
        self.trace = _SmoTrace(
            (*self.pair_titles, self.progress_title),
            self._row_numbers[recording.row_pairs],
            np.column_stack([pair_coefficients, self._convert_dual_values(recording.dual_values)]),
        )

    @abstractmethod
    def _build_model(self, iterate: SmoIterate) -> IterateModelT:
        """Return the intermediate model that has the coefficients of `iterate`."""

    @abstractmethod
    def _build_formula_card(self, model: IterateModelT) -> Card:
        """Return the card with the formula of the decision function of the intermediate `model`."""

    def _convert_coefficients(self, coefficients: FloatArray) -> FloatArray:
        """Return the values of `coefficient_symbol` for the signed `coefficients`."""
        return np.abs(coefficients)

    def _convert_dual_values(self, dual_values: FloatArray) -> FloatArray:
        """Return the values of `progress_title` for the `dual_values` of the recording."""
        return dual_values

    def _convert_bounds(self, bounds: FloatArray) -> FloatArray:
        """Return the upper and lower bound on the objective. The last axis of `bounds` is (primal, dual)."""
        return bounds

    def compute_frame(self, step: int, monitor: Monitor, warm_start_model: Model | None = None) -> TimelineFrame:
        step_label, charts = f"step {step:,} of {self.last_step:,}", (self._build_chart(step),)
        previous_iterate = self._recording.build_iterate(step - 1) if step else None
        previous_model = self._build_model(previous_iterate) if previous_iterate else None
        if step == self.last_step:
            step_label = "jump to the fit" if self._recording.is_truncated else step_label
            return TimelineFrame(self._model, self._explain_last_step(), step_label, previous_model, charts=charts)

        iterate = self._recording.build_iterate(step)
        model, bounds = self._build_model(iterate), np.array(iterate.objective_bounds)
        stats = (
            Stat(f"{np.count_nonzero(iterate.coefficients):,}", self.support_label),
            Stat(format_number(float(self._convert_dual_values(bounds)[1])), self.progress_title),
            model.build_error_stat(),
        )
        cards = self._build_bounds_card(*self._convert_bounds(bounds).tolist()), self._build_formula_card(model)
        if previous_iterate is None:
            explanation = Explanation("The start.", self.start_sentence, stats, cards)
            return TimelineFrame(model, explanation, step_label, charts=charts)
        row_pair = self._recording.row_pairs[step - 1]
        explanation = Explanation(
            "Rows {:,} and {:,}".format(*self._row_numbers[row_pair]),
            f"are the pair that can improve the fit most. Their α change together, so that {self.invariant_text}.",
            stats,
            (self._build_step_card(row_pair, previous_iterate, iterate), *cards),
        )
        return TimelineFrame(
            model, explanation, step_label, previous_model, model.rows[row_pair], charts, trace_row=step - 1
        )

    def _explain_last_step(self) -> Explanation:
        explanation = self._model.build_explanation()
        if self._recording.is_truncated:
            truncation_note = (
                f"SMO needs more than the {MAX_RECORDED_STEPS} steps kept here,"
                " so this step skips to the certified fit."
            )
            return replace(explanation, headline="Jump to the optimum.", sentence=truncation_note)
        description_text = "No pair of points can improve the fit, and one exact solve has refined the last digits."
        return replace(explanation, sentence=description_text)

    def _build_step_card(self, row_pair: IntArray, previous_iterate: SmoIterate, iterate: SmoIterate) -> Card:
        """Return the card with the coefficients of `row_pair` in `previous_iterate` and in `iterate`."""
        coefficients = self._convert_coefficients(np.array([previous_iterate.coefficients, iterate.coefficients]))
        lines = tuple(
            f"Row {self._row_numbers[row]:,}\t{self.coefficient_symbol}\t"
            + " → ".join(map(format_number, coefficients[:, row].tolist()))
            for row in row_pair
        )
        return Card("This step", lines, "table")

    def _build_bounds_card(self, upper_bound: float, lower_bound: float) -> Card:
        lines = (
            f"{self.upper_bound_title.capitalize()}\tfrom above\t{format_number(upper_bound, 5)}",
            f"The optimum\t\t{format_number(self._objective, 5)}",
            f"{self.lower_bound_title.capitalize()}\tfrom below\t{format_number(lower_bound, 5)}",
        )
        return Card("Bounds on the optimum", lines, "table")

    def _build_chart(self, step: int) -> Chart:
        steps, bounds = self._chart_steps, self._chart_bounds
        series = [Series(bounds[:, 0], self.upper_bound_title), Series(bounds[:, 1], self.lower_bound_title, "margin")]
        y_max = 3 * self._objective or float(bounds.max()) or 1.0
        return build_line_chart(self.chart_title, "step", steps, series, steps=steps, cursor=step, y_max=y_max)


class ClassifierSmoTimeline(SmoTimeline[SmoIterateModel]):
    """The SMO timeline of the two-class `model`, which has the certified `solution` with `kernel`."""

    def __init__(
        self, model: BinaryModel, kernel: Kernel, solution: CertifiedSolution, row_numbers: IntArray, monitor: Monitor
    ) -> None:
        self._kernel = kernel
        problem = SvmProblem.from_labels(model.problem.X, model.problem.y, solution.row_weights, kernel, solution.cost)
        super().__init__(model, SmoRecording(problem, 1.0, monitor), solution.objective, row_numbers, monitor)

    def _build_model(self, iterate: SmoIterate) -> SmoIterateModel:
        return SmoIterateModel(self._model.problem, iterate.function, iterate.coefficients)

    def _build_formula_card(self, model: SmoIterateModel) -> Card:
        if self._model.is_linear:
            return model.build_formula_card()
        terms_text = f"the {format_count(len(model.support), 'point')} with α > 0"
        return build_kernel_card(self._kernel, model.problem, model.b, terms_text)
