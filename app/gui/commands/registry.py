"""The registry of all commands, from which the menus, shortcuts and toolbar buttons are built."""

from PySide6.QtGui import QGuiApplication

from marginlab.app.document.document import Document
from marginlab.app.document.ground_truth import draw_new_sample
from marginlab.app.document.simulation_spec import SIMULATION_PAGE_NAME
from marginlab.app.document.view_state import PANEL_TITLES, VIEW_MODE_TITLES
from marginlab.app.gui.commands import factories
from marginlab.app.gui.commands.command import Command, MenuSpec, StandardKey, create_choice_entries
from marginlab.app.gui.commands.edit_menu import EDIT_MENU, FREEZE_COMMAND
from marginlab.app.gui.commands.lessons_menu import LESSONS_MENU
from marginlab.app.gui.commands.predicates import has_classifier, has_lesson, has_steps, is_unlocked
from marginlab.app.gui.file_controller import get_recent_files
from marginlab.app.gui.panels.drawer import DRAWER_PAGE_TYPES
from marginlab.app.gui.session.player import PLAYBACK_SPEEDS
from marginlab.app.plotting.layers import LAYERS
from marginlab.app.rendering import theme
from marginlab.core.datasets import BUILT_IN_TABLES
from marginlab.core.datasets.generators import ALL_GENERATORS
from marginlab.core.formatting import format_count, format_number, truncate_text

_OPEN_COMMAND = Command("open", "Open…", lambda context: context.file_controller.prompt_open_file(), [StandardKey.Open])
_PASTE_COMMAND = Command(
    "paste",
    "Paste cells as new data",
    lambda context: context.file_controller.open_mime_data(QGuiApplication.clipboard().mimeData()),
    [StandardKey.Paste],
)
_GRAPH_PAPER_COMMAND = Command(
    "layer paper",
    LAYERS["paper"].title,
    lambda context: context.toolbox.toggle_graph_paper(),
    ["G"],
    "grid",
    is_checked=lambda context: "paper" in context.session.store.document.view.layers,
    help_text=LAYERS["paper"].help,
)

MENUS = [
    MenuSpec(
        "&File",
        [
            Command("new window", "New window", lambda context: context.open_window(), [StandardKey.New]),
            _OPEN_COMMAND,
            MenuSpec(
                "Open recent",
                create_choice_entries(
                    lambda context: {path: truncate_text(path.name, 50) for path in get_recent_files()},
                    lambda context, path: context.file_controller.open_file(path),
                ),
            ),
            None,
            Command("save", "Save", lambda context: context.file_controller.save_project(), [StandardKey.Save]),
            Command(
                "save as",
                "Save as…",
                lambda context: context.file_controller.save_project(prompt_for_path=True),
                ["Ctrl+Shift+S"],
            ),
            None,
            MenuSpec(
                "Export",
                [
                    Command(
                        "export", "Figure…", lambda context: context.export_figure(), ["Ctrl+E"], is_enabled=is_unlocked
                    ),
                    Command(
                        "copy",
                        "Copy the plot",
                        lambda context: context.copy_figure(),
                        [StandardKey.Copy],
                        is_enabled=is_unlocked,
                    ),
                    None,
                    Command(
                        "export points",
                        "Points as CSV…",
                        lambda context: context.file_controller.export_points(),
                        is_enabled=is_unlocked,
                    ),
                    Command(
                        "copy script",
                        "Copy as scikit-learn code",
                        lambda context: context.file_controller.copy_script(),
                        is_enabled=is_unlocked,
                    ),
                    None,
                    Command(
                        "handout",
                        "Lesson…",
                        lambda context: context.lesson_controller.show_export_dialog(),
                        is_enabled=has_lesson,
                    ),
                ],
            ),
            None,
            Command("close", "Close window", lambda context: context.close(), [StandardKey.Close, StandardKey.Quit]),
        ],
    ),
    EDIT_MENU,
    MenuSpec(
        "&Data",
        [
            Command("blank", "A blank page", factories.load_blank_page),
            MenuSpec(
                "A blank page with",
                create_choice_entries(
                    lambda _: {count: format_count(count, "feature") for count in range(1, 11)},
                    factories.load_blank_page,
                ),
            ),
            None,
            *map(factories.create_dataset_command, BUILT_IN_TABLES),
            None,
            *map(factories.create_dataset_command, ALL_GENERATORS),
            Command(
                "new sample",
                "New sample",
                lambda context: context.session.store.edit_document("New sample", draw_new_sample),
                ["M"],
                is_enabled=lambda context: context.session.store.document.data.generator_config,
                help_text="Draws new points from the same generator.",
            ),
            None,
            _OPEN_COMMAND,
            _PASTE_COMMAND,
            Command(
                "open test",
                "Open test points…",
                lambda context: context.file_controller.table_importer.prompt_import_test_set(),
            ),
            Command(
                "review",
                "How the file was read…",
                lambda context: context.file_controller.table_importer.review_last_import(),
                is_enabled=lambda context: context.file_controller.table_importer.has_reviewable_import,
                help_text="Choose another label, other features or another encoding.",
            ),
        ],
        is_unlocked,
    ),
    MenuSpec(
        "&Model",
        [
            *factories.create_learner_commands(),
            Command(
                "pin",
                "Pin this fit",
                lambda context: context.session.store.edit_document("Pin", Document.with_pin),
                ["P"],
                "pin",
            ),
            Command(
                "unpin",
                "Remove all pins",
                lambda context: context.session.store.edit_document(
                    "Remove pins", lambda document: document.with_problem(pins=())
                ),
                is_enabled=lambda context: context.session.store.document.problem.pins,
            ),
            FREEZE_COMMAND,
            None,
            Command(
                "tune",
                "Cross-validate",
                lambda context: context.toggle_cross_validation(),
            ),
            Command(
                "simulate",
                "Simulate",
                lambda context: context.toggle_drawer_page(SIMULATION_PAGE_NAME),
                is_enabled=has_classifier,
                help_text=DRAWER_PAGE_TYPES[SIMULATION_PAGE_NAME].help_text,
            ),
            Command("use best", "Use the best settings", lambda context: context.tuning_panel.apply_best_settings()),
            Command(
                "cancel",
                "Cancel the running job",
                lambda context: context.session.jobs.cancel_active_job(),
                ["Ctrl+."],
            ),
        ],
        is_unlocked,
    ),
    MenuSpec(
        "&Steps",
        [
            Command(
                "play", "Play or pause", lambda context: context.player.toggle_playback(), ["Space"], "play", has_steps
            ),
            Command(
                "back", "Step back", lambda context: context.player.move_by_steps(-1), ["Left"], "step-back", has_steps
            ),
            Command(
                "forward",
                "Step forward",
                lambda context: context.player.move_by_steps(1),
                ["Right"],
                "step-forward",
                has_steps,
            ),
            Command(
                "first", "First step", lambda context: context.player.seek_to_step(0), ["Home"], "skip-back", has_steps
            ),
            Command(
                "last",
                "The finished fit",
                lambda context: context.player.seek_to_step(None),
                ["End"],
                "skip-forward",
                has_steps,
            ),
            None,
            Command("faster", "Faster", lambda context: context.player.change_speed(1), ["]"]),
            Command("slower", "Slower", lambda context: context.player.change_speed(-1), ["["]),
            MenuSpec(
                "Speed",
                create_choice_entries(
                    lambda context: {speed: f"{format_number(speed)}×" for speed in PLAYBACK_SPEEDS},
                    lambda context, speed: context.player.set_speed(speed),
                    lambda context: context.player.speed,
                ),
            ),
            MenuSpec(
                "Timeline",
                create_choice_entries(
                    lambda context: context.session.scheduler.view_model.timeline_position.units,
                    lambda context, unit: context.player.set_step_unit(unit),
                    lambda context: context.session.scheduler.view_model.timeline_position.unit,
                ),
            ),
        ],
        is_unlocked,
    ),
    MenuSpec(
        "&View",
        [
            Command(
                "fit view",
                "Fit the view",
                lambda context: context.session.store.set_view(frame=None, zoom=None),
                ["F"],
                "scan",
            ),
            Command("zoom in", "Zoom in", lambda context: context.active_canvas.zoom_view(2), ["+", "="]),
            Command("zoom out", "Zoom out", lambda context: context.active_canvas.zoom_view(-2), ["-"]),
            None,
            *map(factories.create_mode_command, VIEW_MODE_TITLES),
            None,
            _GRAPH_PAPER_COMMAND,
            MenuSpec("Second view", factories.create_linked_view_commands, is_unlocked),
            MenuSpec("Show", [factories.create_layer_command(name) for name in LAYERS if name != "paper"], is_unlocked),
            MenuSpec("Side panel", [factories.create_panel_command(name) for name in PANEL_TITLES], is_unlocked),
            MenuSpec(
                "Under the plot", [factories.create_drawer_command(name) for name in DRAWER_PAGE_TYPES], is_unlocked
            ),
            Command("next pane", "Next pane", lambda context: context.focus_navigator.focus_next_pane(1), ["F6"]),
            Command(
                "previous pane",
                "Previous pane",
                lambda context: context.focus_navigator.focus_next_pane(-1),
                ["Shift+F6"],
            ),
            None,
            Command(
                "dark",
                "Dark theme",
                lambda context: context.toggle_theme(),
                ["Ctrl+D"],
                is_checked=lambda context: theme.get_current_theme() is theme.DARK_THEME,
            ),
        ],
    ),
    LESSONS_MENU,
    MenuSpec(
        "&Help",
        [
            Command("manual", "The manual", lambda context: context.show_manual(), ["F1"]),
            Command("keys", "Keyboard shortcuts", lambda context: context.show_shortcuts(), ["?"]),
        ],
    ),
]

# The commands whose keys also work in presenter mode. None of them opens a dialog.
PRESENTER_COMMAND_NAMES = (
    *("undo", "redo", "add", "spray", "select", "erase", "pan", "delete", "next class", "test points", "pin", "cancel"),
    *("play", "first", "last", "faster", "slower", "fit view", "zoom in", "zoom out"),
    *("layer paper", "freeze", "new sample"),
    *("present", "click on", "click back", "next", "previous", "restore", "click", "other click"),
    *(f"{action_name} {key}" for action_name in ("cursor", "drag") for key in ("left", "right", "up", "down")),
)
