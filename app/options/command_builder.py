"""Builds the `marginlab plot` command that reproduces a document's figure."""

import csv
import io
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import msgspec

from marginlab.app import platform_info
from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.document.learner_settings import copy_shared_params
from marginlab.app.document.probabilities import get_effective_threshold
from marginlab.app.document.simulation_spec import TRIALS_LAYER_NAME, SimulationSpec
from marginlab.app.document.sweep import get_sweep_titles
from marginlab.app.document.view_state import ViewState
from marginlab.app.io.serialization import encode_project
from marginlab.app.options.data_panels import build_comparison_documents, build_panel_documents
from marginlab.app.options.figure import build_figure_arguments, format_option
from marginlab.app.options.generators import GENERATOR_OPTION_FIELDS
from marginlab.app.options.problem import add_problem_options, build_document, is_built_in
from marginlab.app.options.view import add_view_options, apply_view_options
from marginlab.core import Learner, Refusal
from marginlab.core.datasets import BLANK_DATASET_NAME, DATASET_TITLES
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.formatting import format_full_precision
from marginlab.core.model_selection.simulation.results import get_retained_model_count
from marginlab.core.parameters import ClassWeight


def build_plot_command(
    document: Document, saved_path: Path | None, output_arguments: list[str], panel_sources: Sequence[str] = ()
) -> str | None:
    """Return a command that reproduces the figure of `document` from a built-in data set or `saved_path`.

    Each candidate is verified by parsing it back into documents. Return None if none reproduces the figure.
    `output_arguments` are appended, and specify the output file and its format. `panel_sources` names the data of
    additional panels.
    """
    for source_arguments in _iter_source_arguments(document, saved_path):
        try:
            arguments = (
                _build_comparison_arguments(document, source_arguments, panel_sources)
                if panel_sources
                else _build_plot_arguments(document, source_arguments)
            )
        except (Refusal, click.ClickException):
            continue  # The file is missing, or its data no longer matches the document.
        if arguments:
            return format_command_line([*arguments, *output_arguments])
    return None


def format_command_line(arguments: Iterable[str]) -> str:
    """Return the `plot` command line, quoted for a POSIX shell or, on Windows, for PowerShell.

    Neither shell expands $ inside single quotes.
    """

    def quote_for_powershell(text: str) -> str:
        is_shell_safe = re.fullmatch(r"[\w\\/:=-]+", text)
        return text if is_shell_safe else "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"

    if not platform_info.IS_WINDOWS:
        return shlex.join(["marginlab", "plot", *arguments])
    program = "marginlab"
    # Only pip installs marginlab.exe. A .cmd file passes its arguments through cmd.exe, which interprets ^, & and %.
    if not (shutil.which(program) or "").lower().endswith(".exe"):
        console_python = re.sub(r"(?i)pythonw\.exe$", "python.exe", sys.executable)
        program = f"& {quote_for_powershell(console_python)} -P -m marginlab.app.cli"
    return " ".join([program, "plot", *map(quote_for_powershell, arguments)])


def _iter_source_arguments(document: Document, saved_path: Path | None) -> Iterator[list[str]]:
    data = document.data
    if config := data.generator_config:
        default_config, arguments = GeneratorConfig(config.shape), [config.shape]
        for option_name, field_name in (GENERATOR_OPTION_FIELDS | {"seed": "seed"}).items():
            if (value := getattr(config, field_name)) != getattr(default_config, field_name):
                arguments += _build_option_arguments(option_name, value)
        yield arguments
    elif not len(data):
        yield [BLANK_DATASET_NAME]
    else:
        yield from ([name] for name, title in DATASET_TITLES.items() if title == data.name)
    if saved_path:
        yield [str(saved_path.resolve())]


def _build_plot_arguments(document: Document, source_arguments: list[str]) -> list[str] | None:
    """Return `source_arguments` and the options that reproduce `document`, or None if no options do."""
    arguments = [*source_arguments, *_build_changed_arguments(document, _parse_document(source_arguments))]
    return arguments if _extract_figure_state(_parse_document(arguments)) == _extract_figure_state(document) else None


def _build_comparison_arguments(
    document: Document, source_arguments: list[str], panel_sources: Sequence[str]
) -> list[str] | None:
    """Return the arguments that draw `document` beside `panel_sources`, or None if no arguments do."""
    files = [source if is_built_in(source) else str(Path(source).resolve()) for source in panel_sources]
    expected_documents = build_comparison_documents(document, files, [])
    baseline_documents = [_parse_document(source_arguments), *(_parse_document([file]) for file in files)]
    arguments = source_arguments + build_figure_arguments(document.view.figure, FigureOptions())
    # The layer options apply to every panel, and a saved document has its own layers.
    layers, baseline_layers = document.view.layers, [baseline.view.layers for baseline in baseline_documents]
    shown_layers = layers - frozenset.intersection(*baseline_layers)
    hidden_layers = frozenset.union(*baseline_layers) - layers
    for name, layer_names in (("show", shown_layers), ("hide", hidden_layers)):
        arguments += _build_option_arguments(name, tuple(sorted(layer_names))) if layer_names else []
    for panel_index, panel_document in enumerate(expected_documents):
        row = panel_index // (document.pin_panel_count + 1)
        params = _get_changed_params(
            panel_document.problem.requested_learner, baseline_documents[row].problem.requested_learner
        )
        arguments += _build_panel_option(
            panel_document.problem.learner, ({"file": files[row - 1]} if row else {}) | params
        )
    options = _parse_options(arguments)
    actual_states, expected_states = (
        [_extract_figure_state(panel.to_single_plot()) for panel in documents]
        for documents in (build_panel_documents(options["file"], options, []), expected_documents)
    )
    return arguments if actual_states == expected_states else None


def _parse_options(arguments: list[str]) -> dict[str, Any]:
    command = click.command()(add_problem_options(add_view_options(lambda **_: None)))
    return command.make_context("plot", list(arguments)).params


def _parse_document(arguments: list[str]) -> Document:
    options = _parse_options(arguments)
    return apply_view_options(build_document(options["file"], options)[0], options, [])


def _extract_figure_state(document: Document) -> object:
    """Return a comparable value that holds all the state on which the figure of `document` depends."""
    ui_only_defaults = {
        name: getattr(ViewState(), name) for name in ("panel", "drawer", "roc_class", "folds", "fold_seed")
    }
    view = replace(
        document.view, axes=document.axes, threshold=float(get_effective_threshold(document)), **ui_only_defaults
    )
    if TRIALS_LAYER_NAME not in view.layers or view.simulation.trial_count >= get_retained_model_count(1):
        view = replace(view, simulation=SimulationSpec())  # Only a smaller trial count changes the plot.
    problem = document.problem
    target = problem.selection.target_feature if problem.task.has_target else None
    problem = replace(problem, selection=replace(problem.selection, target=target))
    if problem.split.split_grouping is None:  # Without a test split, legacy_validation affects only the folds.
        problem = replace(problem, selection=replace(problem.selection, legacy_validation=False))
    return msgspec.json.decode(encode_project(Document(problem, view)))  # Decoded, so that 1 equals 1.0.


def _build_changed_arguments(document: Document, baseline_document: Document) -> list[str]:
    """Return the command-line arguments that convert `baseline_document` to `document`."""
    problem, view, data = document.problem, document.view, document.data
    selection, baseline_selection = problem.selection, baseline_document.problem.selection
    has_new_panels = view.mode == "panels" and problem.pins and problem.pins != baseline_document.problem.pins
    option_values: dict[str, object] = (
        {} if has_new_panels else _get_changed_params(problem.learner, baseline_document.problem.learner)
    )
    if (selection.features, document.axes) != (baseline_selection.features, baseline_document.axes):
        option_values["features"] = tuple(data.features[feature] for feature in selection.features)
    if problem.task.has_target:
        option_values["target"] = data.features[selection.target_feature]
    if selection.left_out != baseline_selection.left_out:
        option_values["classes"] = tuple(name for name in data.classes if name not in selection.left_out)
    if selection.positive != baseline_selection.positive:
        option_values["positive"] = selection.positive
    layers = baseline_document.view.layers
    if selection.test_share != baseline_selection.test_share:
        option_values |= {"test_share": selection.test_share, "seed": selection.test_seed or option_values.get("seed")}
        layers |= {"test"}
    option_values["show"] = tuple(sorted(view.layers - layers)) or None
    option_values["hide"] = tuple(sorted(layers - view.layers)) or None
    option_values["beside"] = view.beside if view.beside != baseline_document.view.beside else None
    option_values["member"] = None if view.member in (None, baseline_document.view.member) else (view.member or 0) + 1
    if (threshold := get_effective_threshold(document)) != get_effective_threshold(baseline_document):
        option_values["threshold"] = threshold
    if view.timeline in get_sweep_titles(problem.learner) and view.timeline != baseline_document.view.timeline:
        option_values["sweep"] = view.timeline
    option_values["step"] = view.step if view.step != baseline_document.view.step else None

    arguments = [
        argument
        for name, value in option_values.items()
        if value is not None
        for argument in _build_option_arguments(name, value)
    ]
    for equation in problem.equations[len(baseline_document.problem.equations) :]:
        arguments += format_option("--equation", equation.text)
    for learner in (*(pin.learner for pin in problem.pins), problem.learner) if has_new_panels else ():
        arguments += _build_panel_option(learner, _get_changed_params(learner, baseline_document.problem.learner))
    return arguments + build_figure_arguments(view.figure, baseline_document.view.figure)


def _get_changed_params(learner: Learner, baseline_learner: Learner) -> dict[str, object]:
    is_same_class = type(learner) is type(baseline_learner)
    default_params: Mapping[str, Any] = vars(
        baseline_learner if is_same_class else copy_shared_params(type(learner)(), baseline_learner)
    )
    changed_params = {name: value for name, value in vars(learner).items() if value != default_params[name]}
    return changed_params if is_same_class else {"learner": learner.name} | changed_params


def _build_panel_option(learner: Learner, entries: Mapping[str, object]) -> list[str]:
    """Return --panel with the name=value pairs in `entries`, or with the name of `learner` if `entries` is empty."""
    entries = entries or {"learner": learner.name}
    return ["--panel", shlex.join(f"{name}={_format_option_value(value)}" for name, value in entries.items())]


def _build_option_arguments(name: str, value: object) -> list[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{'' if value else 'no-'}{flag}"]
    return format_option(f"--{flag}", _format_option_value(value))


def _format_option_value(value: object) -> str:
    if isinstance(value, ClassWeight):
        return f"{value.name}={format_full_precision(value.weight)}"
    if not isinstance(value, tuple):
        return format_full_precision(value)
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="").writerow(map(_format_option_value, value))
    return buffer.getvalue()
