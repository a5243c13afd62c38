"""The Edit menu: commands that add, select and annotate points."""

from dataclasses import replace

from marginlab.app.gui.canvas.annotations import freeze_current_boundary
from marginlab.app.gui.commands import factories
from marginlab.app.gui.commands.command import Command, MenuSpec, StandardKey, create_choice_entries
from marginlab.app.gui.commands.predicates import (
    has_classifier,
    has_editable_selection,
    is_editable,
)
from marginlab.app.gui.dialogs.row_weights import prompt_row_weight
from marginlab.core.formatting import truncate_text

_CLASS_ENTRIES = create_choice_entries(
    lambda context: {
        code: truncate_text(context.session.store.document.data.classes[code])
        for code in context.toolbox.get_included_class_codes()
    },
    lambda context, code: context.toolbox.set_active_class(code),
    lambda context: context.toolbox.get_active_class_code(),
)
_SPRAY_COMMAND = replace(factories.create_tool_command("spray", "S", "spray-can"), is_enabled=is_editable)
FREEZE_COMMAND = Command(
    "freeze",
    "Freeze this boundary",
    lambda context: freeze_current_boundary(context.session),
    ["Shift+P"],
    is_enabled=lambda context: context.session.scheduler.view_model.model,
    help_text="Keeps a copy of the decision boundary that later edits do not change.",
)
_DRAW_MENU = MenuSpec(
    "Draw",
    [
        Command(
            "equation",
            "Type an equation",
            lambda context: context.focus_equation_input(),
            ["Q"],
            is_enabled=lambda context: is_editable(context) and has_classifier(context),
        ),
        Command(
            "line",
            "A line to drag",
            lambda context: context.toolbox.add_line(),
            is_enabled=lambda context: len(context.session.store.document.axes) > 1 and has_classifier(context),
        ),
        Command(
            "remove equations",
            "Remove all equations and lines",
            lambda context: context.toolbox.remove_equations(),
            is_enabled=lambda context: (
                context.session.store.document.problem.equations or "hand" in context.session.store.document.view.layers
            ),
        ),
        None,
        Command(
            "note",
            "A note, an arrow or a point label",
            lambda context: context.toolbox.set_adding_note(not context.toolbox.is_adding_note),
            ["N"],
            is_enabled=lambda context: context.session.scheduler.view_model.mode != "lift",
        ),
        FREEZE_COMMAND,
        Command(
            "remove notes",
            "Remove all notes and frozen boundaries",
            lambda context: context.session.store.edit_document(
                "Remove notes", lambda document: document.with_annotations(notes=(), frozen=())
            ),
            is_enabled=lambda context: (
                context.session.store.document.problem.notes or context.session.store.document.problem.frozen
            ),
        ),
        None,
        _SPRAY_COMMAND,
    ],
)

EDIT_MENU = MenuSpec(
    "&Edit",
    [
        Command(
            "undo",
            "Undo",
            lambda context: context.session.store.undo(),
            [StandardKey.Undo],
            "undo-2",
            lambda context: context.session.store.history.undo_stack,
        ),
        Command(
            "redo",
            "Redo",
            lambda context: context.session.store.redo(),
            [StandardKey.Redo, "Ctrl+Y"],
            "redo-2",
            lambda context: context.session.store.history.redo_stack,
        ),
        None,
        factories.create_tool_command("add", "A", "plus"),
        _SPRAY_COMMAND,
        replace(factories.create_tool_command("select", "V", "mouse-pointer-2"), is_enabled=is_editable),
        replace(factories.create_tool_command("erase", "E", "eraser"), is_enabled=is_editable),
        factories.create_tool_command("pan", "H", "hand"),
        _DRAW_MENU,
        Command(
            "test points",
            "Add test points",
            lambda context: context.toolbox.set_adding_test_points(not context.toolbox.is_adding_test_points),
            ["T"],
            is_checked=lambda context: context.toolbox.is_adding_test_points,
        ),
        None,
        Command(
            "select all",
            "Select all",
            lambda context: context.toolbox.select_all(),
            [StandardKey.SelectAll],
            is_enabled=is_editable,
        ),
        Command("deselect", "Select none", lambda context: context.clear_selection(), ["Esc"]),
        Command(
            "delete",
            "Delete selected points",
            lambda context: context.toolbox.delete_selected(),
            [StandardKey.Delete, "Backspace"],
            is_enabled=has_editable_selection,
        ),
        Command(
            "relabel",
            "Assign the active class to the selection",
            lambda context: context.toolbox.relabel_selected(),
            is_enabled=has_editable_selection,
        ),
        Command(
            "weight",
            "Set the weight of the selection…",
            lambda context: prompt_row_weight(context.active_canvas, context.session),
            ["W"],
            is_enabled=has_editable_selection,
        ),
        Command(
            "clear",
            "Clear all points",
            lambda context: context.toolbox.clear_points(),
            is_enabled=lambda context: len(context.session.store.document.data) and is_editable(context),
        ),
        None,
        MenuSpec("Class to place", _CLASS_ENTRIES),
        Command(
            "next class",
            "Next class",
            lambda context: context.toolbox.set_active_class(context.toolbox.get_active_class_code(is_secondary=True)),
            ["C"],
        ),
        Command(
            "add class",
            "Add a class",
            lambda context: context.toolbox.add_class(),
            icon_name="plus",
            is_enabled=is_editable,
        ),
        Command(
            "rename class",
            "Rename the class…",
            lambda context: context.prompt_rename_class(),
            ["F2"],
            is_enabled=is_editable,
        ),
        Command(
            "remove class", "Remove the class", lambda context: context.toolbox.remove_class(), is_enabled=is_editable
        ),
        None,
        MenuSpec(
            "Keyboard cursor",
            [
                *factories.create_arrow_key_commands(
                    "Cursor",
                    "Shift",
                    lambda context, x_steps, y_steps: context.active_canvas.move_cursor(x_steps, y_steps),
                ),
                Command(
                    "click",
                    "Click at the cursor",
                    lambda context: context.active_canvas.click_at_cursor(is_secondary=False),
                    ["Return", "Enter"],
                ),
                Command(
                    "other click",
                    "Right-click at the cursor",
                    lambda context: context.active_canvas.click_at_cursor(is_secondary=True),
                    ["Shift+Return"],
                ),
                *factories.create_arrow_key_commands(
                    "Drag",
                    "Alt",
                    lambda context, x_steps, y_steps: context.active_canvas.drag_at_cursor(x_steps, y_steps),
                ),
            ],
        ),
    ],
)
