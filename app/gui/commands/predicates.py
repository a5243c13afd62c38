"""Predicates that decide whether a command is enabled."""

from marginlab.app.gui.commands.context import CommandContext


def is_editable(context: CommandContext) -> bool:
    return not context.session.store.lesson_session.is_awaiting_prediction


def has_editable_selection(context: CommandContext) -> bool:
    return len(context.session.store.selected_rows) > 0 and is_editable(context)


def has_classifier(context: CommandContext) -> bool:
    return context.session.store.document.problem.task.has_classes


def has_steps(context: CommandContext) -> bool:
    return context.session.scheduler.view_model.timeline_position.unit is not None


def is_unlocked(context: CommandContext) -> bool:
    return not context.session.store.lesson_session.is_locked


def has_lesson(context: CommandContext) -> bool:
    return context.session.store.lesson_session.lesson is not None


def is_editing(context: CommandContext) -> bool:
    return context.session.store.lesson_session.is_editing
