"""The simulation results that a slide displays: placeholder values, the table of means and the chart."""

from dataclasses import dataclass, replace

from marginlab.app.document.document import Document
from marginlab.app.document.ground_truth import has_ground_truth
from marginlab.app.document.lesson import SIMULATION_CHART_ITEM, SIMULATION_TABLE_ITEM, Slide
from marginlab.app.document.simulation import (
    SimulationOutput,
    SimulationRequest,
    create_chart_request,
    create_trials_request,
    get_simulated_pins,
)
from marginlab.app.lessons.captions import SIMULATION_PLACEHOLDERS, find_placeholders
from marginlab.app.lessons.slide_tables import SlideTable
from marginlab.app.plotting.reports.results_table import PENDING_TEXT
from marginlab.app.plotting.reports.simulation_report import build_means_table, build_simulation_chart
from marginlab.core.charts.chart import Chart
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Card, truncate_text
from marginlab.core.model_selection.simulation import LearnerSummary
from marginlab.core.models import FigureDict
from marginlab.core.progress import Monitor


@dataclass(frozen=True)
class SlideSimulation:
    """The placeholder values, table, chart and cards that a simulation contributes to a `SlidePage`."""

    placeholder_values: tuple[FigureDict, ...] = ()  # For the current learner, and then for each pin.
    table: SlideTable | None = None
    chart: Chart | None = None
    cards: tuple[Card, ...] = ()  # A card with the `Refusal` message, if the simulation failed.
    is_complete: bool = True  # False if a draft skipped the trials.


def compute_slide_simulation(slide: Slide, document: Document, monitor: Monitor, is_draft: bool) -> SlideSimulation:
    """Return the results that `slide` needs for `document`. If `is_draft`, use only cached results."""
    placeholder_names = {name for text in (slide.title, slide.caption) for _, name in find_placeholders(text)}
    has_table, has_chart = SIMULATION_TABLE_ITEM in slide.show, SIMULATION_CHART_ITEM in slide.show
    requests: dict[str, SimulationRequest] = {}
    if has_ground_truth(document) and (has_table or placeholder_names & set(SIMULATION_PLACEHOLDERS)):
        requests["means"] = create_trials_request(document)
    if has_chart or (has_table and not requests):
        requests["chart"] = create_chart_request(document)
    try:
        outputs = {name: _get_output(request, monitor, is_draft) for name, request in requests.items()}
    except Refusal as refusal:
        return SlideSimulation(cards=(Card("No simulation", (str(refusal),)),))
    if None in outputs.values():
        pending_values = dict.fromkeys(SIMULATION_PLACEHOLDERS, PENDING_TEXT)
        return SlideSimulation((pending_values,) * (1 + len(document.problem.pins)), is_complete=False)
    means_output, chart_output = outputs.get("means"), outputs.get("chart")
    table_output = means_output or chart_output
    chart = build_simulation_chart(document, chart_output) if has_chart and chart_output else None
    return SlideSimulation(
        _collect_values_per_fit(document, means_output) if means_output else (),
        _build_slide_table(document, table_output) if has_table and table_output else None,
        chart and replace(chart, targets=()),  # A slide would interpret a trial number as a timeline step.
    )


def _get_output(request: SimulationRequest, monitor: Monitor, is_draft: bool) -> SimulationOutput | None:
    if is_draft:
        return request.get_cached_output()
    output = request.run_trials(monitor)
    monitor.raise_if_canceled()
    return output


def _collect_values_per_fit(document: Document, output: SimulationOutput) -> tuple[FigureDict, ...]:
    """Return the placeholder values in `output` for the current learner, and then for each pin of `document`."""
    current_values, *pin_values = map(_collect_placeholder_values, output.result.summaries)
    values_by_pin = dict(zip(get_simulated_pins(document), pin_values, strict=True))
    return current_values, *(values_by_pin.get(pin, {}) for pin in document.problem.pins)


def _collect_placeholder_values(summary: LearnerSummary) -> FigureDict:
    return {f"mean_{column}": mean for column, mean in summary.means.items()} | {
        "win_rate": summary.win_rate,
        "trials": summary.trial_count,
        "refused_trials": summary.refused_count,
        "capped_trials": summary.capped_count,
    }


def _build_slide_table(document: Document, output: SimulationOutput) -> SlideTable:
    titles, rows = build_means_table(document, output)
    first_title = titles[0] if output.curve else f"{output.result.completed_trial_count:,} trials"
    return SlideTable("The simulation", (first_title, *map(truncate_text, titles[1:])), tuple(rows), len(rows))
