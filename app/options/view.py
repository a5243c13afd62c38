"""The `plot` options that set the view state: projection, layers, equations, panels and the linked view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import click

from marginlab.app.document.document import MAX_PINS, Document
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.document.sweep import get_sweep_titles
from marginlab.app.document.view_state import PROJECTION_TITLES, THRESHOLD_RANGE
from marginlab.app.options.figure import add_figure_options, apply_figure_options
from marginlab.app.options.learner import parse_learner_variant
from marginlab.app.options.number_types import IntegerExpression
from marginlab.core import Refusal
from marginlab.core.datasets.dataset import find_name_index
from marginlab.core.expressions import Equation
from marginlab.core.formatting import format_list
from marginlab.core.parameters import NameListDomain

F = TypeVar("F", bound=Callable[..., Any])


def add_view_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.option(
            "--plane",
            type=click.Choice(list(PROJECTION_TITLES)),
            help="The projection of data with more than two features.",
        ),
        click.option(
            "--axes", type=NameListDomain().parse_text, metavar="X,Y", help="Draws the slice along these two features."
        ),
        click.option(
            "--beside", metavar="VIEW", help="A second view beside the plot: loss, weights, features or kernel."
        ),
        click.option(
            "--show", type=NameListDomain().parse_text, metavar="LAYER,…", help="Adds layers, such as hulls or slack."
        ),
        click.option(
            "--hide", type=NameListDomain().parse_text, metavar="LAYER,…", help="Hides layers, such as regions."
        ),
        click.option(
            "--equation", "equations", multiple=True, metavar="TEXT", help="Draws a line or curve. Repeatable."
        ),
        click.option(
            "--member",
            type=IntegerExpression(1),
            help="Shows one binary classifier of a multiclass model, numbered from 1.",
        ),
        click.option(
            "--threshold",
            type=THRESHOLD_RANGE.parse_text,
            metavar="F",
            help="Predicts the +1 class above this value of f, instead of 0. It needs two classes.",
        ),
        click.option("--step", type=IntegerExpression(0), help="Draws this training step instead of the final model."),
        click.option("--sweep", metavar="SETTING", help="Uses a sweep of this parameter for a GIF or for --step."),
        click.option(
            "--panel",
            "panels",
            multiple=True,
            metavar="'NAME=VALUE …'",
            help="One of 2 to 4 plots side by side, with these parameters changed. With file=PATH, up to 25.",
        ),
        add_figure_options,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def apply_view_options(document: Document, options: Mapping[str, Any], notes: list[str]) -> Document:
    # Imported lazily, to keep the startup of `fit` and `tune` fast.
    from marginlab.app.plotting.layers import LAYERS, get_available_layers
    from marginlab.app.plotting.linked_views import LINKED_VIEWS, get_available_linked_views
    from marginlab.app.plotting.user_curves import build_user_curves

    document = document.with_view(figure=apply_figure_options(document.view.figure, options))
    if options["panels"] and document.view.figure.panel_grid:
        raise Refusal(f"--panel cannot be combined with --panel-grid {document.view.figure.panel_grid!r}.")
    if options["panels"]:
        document = _apply_panel_options(document, options["panels"], notes)
    if options["member"]:
        document = document.with_view(member=options["member"] - 1)
    for text in options["equations"]:
        document = document.with_equation(len(document.problem.equations), Equation(text))
    if options["sweep"]:
        parameter_names = list(get_sweep_titles(document.problem.learner))
        parameter_index = find_name_index(options["sweep"].replace("-", "_"), parameter_names, "--sweep setting")
        document = document.with_view(timeline=parameter_names[parameter_index])
    if options["step"] is not None:
        document = document.with_view(step=options["step"])
    if options["threshold"] is not None:
        document = document.with_view(threshold=THRESHOLD_RANGE.validate_value("--threshold", options["threshold"]))
        if options["threshold"] and len(document.problem.split.classes) > 2:
            raise Refusal("--threshold needs two classes. Select them with --classes or --positive.")
    document = _apply_plane_options(document, options, notes)
    for curve in build_user_curves(document)[-len(options["equations"]) :] if options["equations"] else ():
        if curve.error_message:
            raise Refusal(f"--equation {curve.text}: {curve.error_message}")
    shown_layers, hidden_layers = (
        {list(LAYERS)[find_name_index(layer_name, list(LAYERS), "layer")] for layer_name in options[key] or ()}
        for key in ("show", "hide")
    )
    document = document.with_view(layers=(document.view.layers | shown_layers) - hidden_layers)
    if unavailable_layers := sorted(shown_layers - get_available_layers(document).keys()):
        notes.append(
            f"These layers do not apply here: {format_list(unavailable_layers)}. "
            "Some need two classes, or two --features."
        )
    if options["beside"] is None:
        return document
    view_name = list(LINKED_VIEWS)[find_name_index(options["beside"], list(LINKED_VIEWS), "second view")]
    if view_name not in (available_views := get_available_linked_views(document)):
        learner_label = format_learner_label(document.problem.learner)
        raise Refusal(
            f"--beside {view_name} does not apply to this learner ({learner_label}). "
            f"It has: {format_list(available_views)}."
        )
    return document.with_view(beside=view_name)


def _apply_panel_options(document: Document, panels: Sequence[str], notes: list[str]) -> Document:
    """Return `document` in panel mode. The last entry of `panels` sets the learner, and the others become pins."""
    if not 2 <= len(panels) <= MAX_PINS + 1:
        raise Refusal(f"Give --panel from 2 to {MAX_PINS + 1} times, once for each plot.")
    problems = [parse_learner_variant(document, "--panel", text, notes) for text in panels]
    learners = [problem.learner for problem in problems]
    pins = tuple(
        problem.create_pin(format_learner_label(problem.learner, compared_with=learners)) for problem in problems[:-1]
    )
    return document.with_problem(learner=learners[-1], pins=pins).with_view(mode="panels")


def _apply_plane_options(document: Document, options: Mapping[str, Any], notes: list[str]) -> Document:
    projection, features = options["plane"], document.problem.selection.features
    if projection not in (None, "slice"):
        if options["axes"] or options["equations"]:
            raise Refusal(
                f"--axes and --equation draw on the slice, so they cannot be combined with --plane {projection}."
            )
        if len(features) <= 2:
            notes.append(f"--plane {projection} has no effect: it needs more than two features.")
    if options["axes"] is None:
        return document.with_projection(projection) if projection else document
    axes = tuple(map(document.data.get_feature_index, options["axes"]))
    if len(axes) != 2 or len(set(axes) & set(features)) != 2:
        raise Refusal("--axes takes two different features, from among the training features.")
    return document.with_view(axes=axes, projection="slice").with_zoom_reset()
