"""The toolbar above the edited slide, with the lesson title and the menus for the slide's contents."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QSizePolicy, QTextEdit, QWidget

from marginlab.app.document.questions import Question
from marginlab.app.gui.editor.fields import BoundLineEdit
from marginlab.app.gui.session.lesson_editor import LessonEditor
from marginlab.app.gui.widgets import (
    OptionSelector,
    SessionPanel,
    create_action_button,
    create_button,
    create_hbox,
    create_menu_button,
    escape_mnemonics,
    set_properties,
)
from marginlab.app.lessons.pages import get_available_controls, get_available_items
from marginlab.app.lessons.question_templates import build_question_templates
from marginlab.app.lessons.session import SlideMode

_MODE_TITLES = {"slide": "Question", "outcome": "After “Show me”"}


def _focus_text_field(widget: QWidget, global_position: QPoint) -> None:
    """If `widget` is a text field or its viewport, focus the field with its cursor at `global_position`."""
    position = widget.mapFromGlobal(global_position)
    if isinstance(widget, QLineEdit):
        widget.setFocus()
        widget.setCursorPosition(widget.cursorPositionAt(position))
    elif isinstance(text_edit := widget.parentWidget(), QTextEdit):
        text_edit.setFocus()
        text_edit.setTextCursor(text_edit.cursorForPosition(position))


class _ChecklistMenu(QMenu):
    """A menu that stays open when an item is toggled, so that the user sees the slide update."""

    def add_checkable_action(self, text: str, is_checked: bool, on_toggled: Callable[[], object]) -> None:
        set_properties(self.addAction(escape_mnemonics(text)), checkable=True, checked=is_checked).triggered.connect(
            lambda: on_toggled()
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Close the menu on a click outside it, and deliver a click on a text field to that field.

        Qt discards that click on some platforms, and the text that the user then types would trigger shortcuts.
        """
        global_position = event.globalPosition().toPoint()
        parent = self.parentWidget()
        window = parent.window() if parent else self
        clicked_widget = window.childAt(window.mapFromGlobal(global_position))
        is_over_menu = any(
            menu.isVisible() and menu.geometry().contains(global_position) for menu in window.findChildren(QMenu)
        )
        super().mousePressEvent(event)
        if clicked_widget and not is_over_menu:
            _focus_text_field(clicked_widget, global_position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        action = self.actionAt(event.position().toPoint())
        if action and action.isCheckable() and event.button() == Qt.MouseButton.LeftButton:
            action.trigger()
        else:
            super().mouseReleaseEvent(event)


class EditorBar(SessionPanel):
    def __init__(self, lesson_editor: LessonEditor, actions: Mapping[str, QAction]) -> None:
        super().__init__(lesson_editor.session)
        self.setObjectName("bar")
        self.setProperty("edge", "bottom")
        self._lesson_editor = lesson_editor
        self._title_edit = set_properties(
            BoundLineEdit("Title of the lesson", lesson_editor.set_lesson_title), objectName="lesson", maximumWidth=250
        )
        self._title_edit.setToolTip("The title of the lesson")
        self.contents_menu, self.questions_menu = _ChecklistMenu(self), QMenu(self)
        self.controls_menu = _ChecklistMenu("Controls when presenting", self)
        self.contents_menu.aboutToShow.connect(self._populate_contents_menu)
        self.questions_menu.aboutToShow.connect(self._populate_questions_menu)
        self._mode_selector = set_properties(OptionSelector(_MODE_TITLES, "Question or solution"), minimumWidth=250)
        self._mode_selector.value_selected.connect(lambda value: lesson_editor.set_slide_mode(SlideMode(value)))
        widgets = (
            self._title_edit,
            create_menu_button("On the slide", self.contents_menu),
            create_menu_button("Ask", self.questions_menu),
            self._mode_selector,
            None,
            create_action_button(actions["duplicate slide"], "Duplicate"),
            create_action_button(actions["delete slide"], "Delete"),
            create_button("Done", actions["edit slide"].trigger),
        )
        self.setLayout(layout := create_hbox(*widgets, spacing=3, margins=(10, 4)))
        layout.setStretch(0, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sync_with_session(self) -> None:
        lesson_session = self.session.store.lesson_session
        if lesson_session.lesson and lesson_session.slide:
            self._title_edit.sync_text(lesson_session.lesson.title)
            self._mode_selector.setVisible(lesson_session.slide.question is not None)
            self._mode_selector.set_value(lesson_session.mode.value)

    def _populate_contents_menu(self) -> None:
        session, lesson_editor = self.session, self._lesson_editor
        self.contents_menu.clear()
        self.controls_menu.clear()
        if not (slide := session.store.state.effective_slide):
            return
        self.contents_menu.add_checkable_action("The plot", slide.has_plot, lesson_editor.toggle_plot)
        if session.scheduler.view_model.timeline_position.unit:
            self.contents_menu.add_checkable_action(
                "Training steps, one per click",
                session.store.document.view.step is not None,
                lesson_editor.toggle_steps,
            )
        self.contents_menu.addSeparator()
        for name, text in get_available_items(slide, session.scheduler.view_model).items():
            self.contents_menu.add_checkable_action(text, name in slide.show, partial(lesson_editor.toggle_item, name))
        self.contents_menu.addSeparator()
        self.contents_menu.add_checkable_action("On the core path", slide.is_core, lesson_editor.toggle_core)
        self.contents_menu.addMenu(self.controls_menu)
        for name, text in get_available_controls(session.store.document).items():
            self.controls_menu.add_checkable_action(
                text, name in slide.controls, partial(lesson_editor.toggle_control, name)
            )

    def _populate_questions_menu(self) -> None:
        def add_question_action(text: str, question: Question | None) -> None:
            self.questions_menu.addAction(text).triggered.connect(lambda: self._lesson_editor.set_question(question))

        self.questions_menu.clear()
        for text, question in build_question_templates(self.session.scheduler.view_model.final_fit).items():
            add_question_action(text, question)
        if (slide := self.session.store.lesson_session.slide) and slide.question:
            self.questions_menu.addSeparator()
            add_question_action("No question", None)
