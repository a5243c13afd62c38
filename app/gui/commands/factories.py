"""Factories that create a `Command` for a given dataset, tool, learner, layer, view mode or panel."""

from collections.abc import Callable
from functools import partial

from marginlab.app.document.document import Document
from marginlab.app.document.view_state import DRAWER_TITLES, PANEL_TITLES, VIEW_MODE_TITLES
from marginlab.app.gui.commands.command import Command, create_choice_entries
from marginlab.app.gui.commands.context import CommandContext
from marginlab.app.gui.panels.drawer import DRAWER_PAGE_TYPES
from marginlab.app.plotting.layers import LAYERS, get_available_layers
from marginlab.app.plotting.linked_views import (
    get_available_linked_views,
    get_enabled_linked_view,
    is_feature_space_shown,
)
from marginlab.app.plotting.presentations import PRESENTATIONS
from marginlab.core.datasets import DATASET_TITLES, create_blank_dataset
from marginlab.core.datasets.noisy_sine import SINE_SHAPE
from marginlab.core.learners import LEARNERS, get_learner_groups
from marginlab.core.tasks import REGRESSION

_SINE_EPSILON = 0.4  # At the default noise level, this ε-tube contains most of the points.


def _load_built_in_dataset(dataset_name: str, document: Document) -> Document:
    """Return `document` with the dataset `dataset_name`, and with a regression learner if that is `SINE_SHAPE`."""
    document = document.with_built_in(dataset_name)
    if dataset_name == SINE_SHAPE and document.problem.task is not REGRESSION:
        learner = PRESENTATIONS[REGRESSION].default_learner.with_settings(epsilon=_SINE_EPSILON)
        return document.with_problem(learner=learner).with_view(timeline=None)
    return document


def create_dataset_command(dataset_name: str) -> Command:
    return Command(
        f"data {dataset_name}",
        DATASET_TITLES[dataset_name],
        lambda context: context.session.store.load_document("Load data", partial(_load_built_in_dataset, dataset_name)),
    )


def load_blank_page(context: CommandContext, feature_count: int = 2) -> None:
    """Load an empty dataset with `feature_count` features in the slice projection, where points can be added."""
    data = create_blank_dataset(feature_count)
    context.session.store.load_document(
        "Load data", lambda document: document.with_new_data(data).with_projection("slice")
    )


def create_tool_command(tool_name: str, shortcut_key: str, icon_name: str) -> Command:
    return Command(
        tool_name,
        tool_name.capitalize(),
        lambda context: context.toolbox.set_active_tool(tool_name),
        [shortcut_key],
        icon_name,
        is_checked=lambda context: context.toolbox.active_tool == tool_name,
    )


def create_learner_commands() -> list[Command | None]:
    """Return one command per learner, with None after each group. Shortcut digits follow the order of `LEARNERS`."""
    shortcut_digits = {name: digit for digit, name in enumerate(LEARNERS, 1)}
    return [
        command
        for learner_names in get_learner_groups().values()
        for command in (*(create_learner_command(shortcut_digits[name], name) for name in learner_names), None)
    ]


def create_learner_command(shortcut_digit: int, learner_name: str) -> Command:
    return Command(
        f"algorithm {learner_name}",
        LEARNERS[learner_name].title,
        lambda context: context.session.store.switch_learner(learner_name),
        [f"Ctrl+{shortcut_digit % 10}"] if shortcut_digit <= 10 else [],
        is_checked=lambda context: context.session.store.document.problem.learner.name == learner_name,
    )


def create_layer_command(layer_name: str) -> Command:
    def get_layer_title(context: CommandContext) -> str:
        return get_available_layers(context.session.store.document).get(layer_name, LAYERS[layer_name]).title

    return Command(
        f"layer {layer_name}",
        LAYERS[layer_name].title,
        lambda context: context.session.store.set_view(
            layers=context.session.store.document.view.layers ^ {layer_name}
        ),
        is_enabled=lambda context: layer_name in get_available_layers(context.session.store.document),
        is_checked=lambda context: layer_name in context.session.store.document.view.layers,
        get_text=get_layer_title,
    )


def create_mode_command(mode_name: str) -> Command:
    return Command(
        f"mode {mode_name}",
        VIEW_MODE_TITLES[mode_name],
        lambda context: context.player.set_view_mode(mode_name),
        is_enabled=lambda context: mode_name in context.session.scheduler.view_model.available_modes,
        is_checked=lambda context: context.session.scheduler.view_model.mode == mode_name,
    )


def create_panel_command(panel_name: str) -> Command:
    return Command(
        f"panel {panel_name}",
        PANEL_TITLES[panel_name],
        lambda context: context.show_panel(panel_name),
        is_checked=lambda context: context.session.store.document.view.panel == panel_name,
    )


def create_drawer_command(page_name: str) -> Command:
    return Command(
        f"drawer {page_name}",
        DRAWER_TITLES[page_name],
        lambda context: context.toggle_drawer_page(page_name),
        is_enabled=lambda context: (
            context.session.store.document.view.drawer == page_name
            or DRAWER_PAGE_TYPES[page_name].is_applicable(context.session.scheduler.view_model)
        ),
        is_checked=lambda context: context.session.store.document.view.drawer == page_name,
    )


def create_arrow_key_commands(
    action_name: str, modifier: str, handler: Callable[[CommandContext, int, int], object]
) -> list[Command]:
    def create_command(key: str, x_steps: int, y_steps: int) -> Command:
        return Command(
            f"{action_name.lower()} {key}",
            f"{action_name} {key}",
            lambda context: handler(context, x_steps, y_steps),
            [f"{modifier}+{key}"],
        )

    return [
        create_command("left", -1, 0),
        create_command("right", 1, 0),
        create_command("up", 0, -1),
        create_command("down", 0, 1),
    ]


def create_linked_view_commands(context: CommandContext) -> list[Command]:
    document = context.session.store.document
    titles = {None: "Nothing"} | {name: view.title for name, view in get_available_linked_views(document).items()}
    enabled_view = get_enabled_linked_view(document)
    get_view_commands = create_choice_entries(
        lambda _: titles,
        lambda context, name: context.player.set_linked_view(name),
        lambda _: enabled_view and enabled_view.name,
    )
    animate_command = Command("", "Animate x → φ(x)", lambda context: context.player.animate_lift())
    return [
        *get_view_commands(context),
        *([animate_command] if is_feature_space_shown(document) else []),
        Command("", "Enlarge it…", lambda context: context.enlarge_linked_view(), is_enabled=lambda _: enabled_view),
    ]
