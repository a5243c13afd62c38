"""The `simulate` subcommand."""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from marginlab.app.cli import SIGINT_EXIT_STATUS
from marginlab.app.cli.progress import run_with_progress
from marginlab.app.document.document import Document
from marginlab.app.document.ground_truth import has_ground_truth
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.document.simulation import (
    SimulationOutput,
    SubsampleCurveRequest,
    create_trials_request,
    get_curve_parameter_labels,
)
from marginlab.app.document.simulation_spec import SimulationSpec
from marginlab.app.gui.startup.launch import ensure_application
from marginlab.app.io.filesystem import check_writable, write_bytes
from marginlab.app.io.simulation_export import encode_simulation_csv
from marginlab.app.io.table_formatting import format_table
from marginlab.app.options.learner import parse_grid, parse_learner_variant
from marginlab.app.options.number_types import FloatExpression, IntegerExpression
from marginlab.app.options.problem import add_learner_and_data_options, build_document
from marginlab.app.plotting.reports.simulation_report import build_curve_table
from marginlab.core import Learner, Monitor, Refusal
from marginlab.core.charts.chart import Chart
from marginlab.core.datasets.generators import GENERATOR_PARAMETERS
from marginlab.core.datasets.ground_truth import RANDOM_LINE
from marginlab.core.expressions import parse_integer
from marginlab.core.formatting import format_list
from marginlab.core.model_selection.simulation import (
    TRIAL_COUNT_RANGE,
    build_overview_charts,
    build_summary_table,
    simulate_parameter_curve,
)

_OUTPUT_SUFFIXES = (".csv", ".png", ".svg", ".pdf")
_FIGURE_LOGICAL_SIDE = 480

SimulationJob = Callable[[Monitor], SimulationOutput]


@click.command("simulate")
@click.argument("file", default="uniform")
@click.option(
    "--boundary",
    metavar=f"{RANDOM_LINE}|EQUATION",
    help=f"The true boundary: a new random line in each trial, or an equation in x1 and x2.  [default: {RANDOM_LINE}]",
)
@click.option(
    "--label-noise", type=FloatExpression(0, 0.5), metavar="P", help="The probability that a label is flipped."
)
@click.option("--noise", metavar="NUMBER", help=f"For a generator such as moons. {GENERATOR_PARAMETERS['noise'].help}")
@click.option(
    "--sample-size",
    metavar="N1,N2,…",
    help="The numbers of training points.  [default: 100; for a table, up to eight sizes]",
)
@click.option(
    "--sweep",
    metavar="SETTING[=V1,V2,…]",
    help="Measures the errors at each value of a setting, such as cost or gamma=0.1,1,10.",
)
@click.option(
    "--trials",
    type=IntegerExpression(1, int(TRIAL_COUNT_RANGE.high)),
    metavar="NUMBER",
    help=f"The number of trials at each sample size or value.  [default: {SimulationSpec.trial_count};"
    f" {SimulationSpec.curve_trial_count} for a table or --sweep]",
)
@add_learner_and_data_options
@click.option(
    "--compare",
    multiple=True,
    metavar="'NAME=VALUE …'",
    help="Also fits the first learner with these changes, such as 'learner=maximal-margin'. Repeatable.",
)
@click.option("--json", "as_json", is_flag=True, help="Prints one JSON object.")
@click.option(
    "-o",
    "--output",
    "output_path",
    type=Path,
    metavar="OUT",
    help="Writes the table (.csv) or a figure (.png, .svg or .pdf): "
    "the curve for several sample sizes or values, and otherwise histograms of the true error.",
)
def run_simulate_command(
    file: str,
    label_noise: float | None,
    sample_size: str | None,
    sweep: str | None,
    trials: int | None,
    compare: tuple[str, ...],
    as_json: bool,
    output_path: Path | None,
    **options: Any,
) -> int:
    """Fits learners to many random samples, and prints the mean errors.

    Without FILE, the points are uniform and labeled by --boundary. FILE is another generator, such as moons, or a
    table, whose learning curve comes from subsamples of its training rows.
    """
    if output_path:
        _check_output_path(output_path)
    notes, sample_sizes = click.get_current_context().obj, _parse_sample_sizes(sample_size)
    options["label_noise"] = None if label_noise is None else repr(label_noise)
    document, document_notes = run_with_progress(lambda _: build_document(file, options))
    notes += filter(None, [*document_notes, document.problem.split.describe_split()])
    problems = [document.problem, *(parse_learner_variant(document, "--compare", text, notes) for text in compare)]
    learners = tuple(problem.requested_learner for problem in problems)
    is_generated = has_ground_truth(document)
    trials = trials or (SimulationSpec.trial_count if is_generated and not sweep else SimulationSpec.curve_trial_count)
    if is_generated:
        job = _create_generator_job(document, learners, sample_sizes, trials, sweep)
    elif sweep:
        raise Refusal(f"--sweep {sweep} needs generated data. For {document.data.name}, use marginlab tune --grid.")
    else:
        job = SubsampleCurveRequest(
            document.problem.split, learners, trials, sample_sizes, options["seed"] or 0
        ).run_trials
    result, curve = _run_until_interrupted(job)

    labels = [format_learner_label(learner, learners) for learner in learners]
    curve = curve and replace(curve, labels=tuple(labels))
    report = (curve or result).to_dict()
    if as_json:
        click.echo(json.dumps(report, allow_nan=False))
    else:
        titles, rows = build_curve_table(curve, labels) if curve else build_summary_table(result, labels)
        click.echo(format_table(titles, rows, "columns"), nl=False)
    notes += curve.describe_failures() if curve else result.describe_failures(labels)
    if not result.is_complete:
        notes.append(f"Interrupted after {result.completed_trial_count:,} of {trials:,} trials.")
        return SIGINT_EXIT_STATUS
    if output_path and output_path.suffix.lower() == ".csv":
        variant_labels = [label for label in labels for _ in range(result.learner_count // len(labels))]
        entry_labels = [label for label, _ in result.get_labeled_summaries(variant_labels)]
        write_bytes(output_path, encode_simulation_csv(report, entry_labels))
    elif output_path:
        _write_figure(output_path, [curve.build_chart()] if curve else build_overview_charts(result, labels))
    return 0


def _parse_sample_sizes(text: str | None) -> tuple[int, ...]:
    """Return the comma-separated integers in `text`, or none if it is None."""
    try:
        return () if text is None else tuple(parse_integer(entry) for entry in text.split(","))
    except Refusal as refusal:
        raise Refusal(f"--sample-size {text}: {refusal}") from None


def _create_generator_job(
    document: Document,
    learners: tuple[Learner, ...],
    sample_sizes: tuple[int, ...],
    trial_count: int,
    sweep: str | None,
) -> SimulationJob:
    """Return a job that fits `learners` to samples from the generator of `document`, at each value of `sweep`."""
    simulation = create_trials_request(document, learners).create_simulation()
    simulation = replace(simulation, sample_sizes=sample_sizes or simulation.sample_sizes, trial_count=trial_count)
    if not sweep:
        return lambda monitor: SimulationOutput(simulation.run_trials(monitor))
    if len(sample_sizes) > 1:
        raise Refusal(f"--sweep {sweep} takes one --sample-size, not {len(sample_sizes)}.")
    name, values = _parse_sweep(document, sweep)
    return lambda monitor: SimulationOutput.from_curve(simulate_parameter_curve(simulation, name, values, monitor))


def _parse_sweep(document: Document, text: str) -> tuple[str, list[float] | None]:
    """Return the parameter that `text`, such as "cost=1,10", names, and its values or None for the default ones."""
    name, names = text.partition("=")[0].strip().replace("-", "_"), list(get_curve_parameter_labels(document))
    try:
        if name not in names:
            raise Refusal(f"This learner can vary {format_list(names) or 'no setting'}.")
        if "=" not in text:
            return name, None
        values = parse_grid(document.problem.learner, (text,))[name]
        if not values or not all(isinstance(value, int | float) for value in values):
            raise Refusal("The values must be numbers.")
    except Refusal as refusal:
        raise Refusal(f"--sweep {text}: {refusal}") from None
    return name, values


def _run_until_interrupted(job: SimulationJob) -> SimulationOutput:
    """Return the output of `job`, partial after SIGINT. Raise `click.Abort` if no trial completed."""
    outputs: list[SimulationOutput] = []
    with contextlib.suppress(click.Abort):
        run_with_progress(lambda monitor: outputs.append(job(monitor)))
    if not (outputs and outputs[0].result.completed_trial_count):
        raise click.Abort
    return outputs[0]


def _check_output_path(output_path: Path) -> None:
    """Raise `Refusal` if `output_path` has an unknown suffix or is not writable."""
    if output_path.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise Refusal(f"--output {output_path.name}: the suffix must be one of {format_list(_OUTPUT_SUFFIXES)}.")
    check_writable(output_path)


def _write_figure(output_path: Path, charts: Sequence[Chart]) -> None:
    ensure_application(headless=True)
    from marginlab.app.rendering.export.figure_drawings import FigureDrawing
    from marginlab.app.rendering.export.output_settings import OutputSettings
    from marginlab.app.rendering.export.writers import write_drawings

    output_settings = OutputSettings()
    scenes = tuple(chart.scene for chart in charts)
    scale, rect = output_settings.compute_logical_rect_for_text(_FIGURE_LOGICAL_SIDE)
    write_drawings(output_path, [FigureDrawing.from_scenes(scenes, scale, rect, output_settings)], output_settings)
