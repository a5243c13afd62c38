"""The central area of the window, which shows the plot, a text-only slide or the lesson editor."""

from collections.abc import Mapping
from functools import cached_property

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QWidget

from marginlab.app.gui.canvas.plot_canvas import PlotCanvas
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.editor.editor_bar import EditorBar
from marginlab.app.gui.editor.question_form import QuestionForm
from marginlab.app.gui.editor.slide_editor import SlideEditor
from marginlab.app.gui.editor.slide_list import SlideList
from marginlab.app.gui.presenter.slide_view import SlideView
from marginlab.app.gui.session.lesson_editor import LessonEditor
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.widgets import create_hbox, create_vbox, wrap_in_frame, wrap_in_scroll_area

_MIN_WIDTH_FOR_SLIDE_LIST_PX = 600  # The editor is narrower only on a small screen with the Score or Tune panel open.


class LessonEditorWidget(QWidget):
    def __init__(
        self, lesson_editor: LessonEditor, toolbox: Toolbox, player: TimelinePlayer, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__()
        self.editor_bar, self.slide_editor = (
            EditorBar(lesson_editor, actions),
            SlideEditor(lesson_editor, toolbox, player),
        )
        self.slide_list = SlideList(lesson_editor, actions)
        slide_row = create_hbox(self.slide_editor, self.slide_list, spacing=0)
        slide_row.setStretch(0, 1)
        layout = create_vbox(self.editor_bar, slide_row, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.slide_list.setVisible(self.width() >= _MIN_WIDTH_FOR_SLIDE_LIST_PX)


class CentralStack(QWidget):
    def __init__(
        self,
        canvas: PlotCanvas,
        lesson_editor: LessonEditor,
        toolbox: Toolbox,
        player: TimelinePlayer,
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self._main_canvas, self._session, self._editor_arguments = (
            canvas,
            lesson_editor.session,
            (lesson_editor, toolbox, player, actions),
        )
        self._current_widget: QWidget = canvas
        self._question_layout = create_vbox()
        self.question_page = wrap_in_frame(self._question_layout)  # The main window adds it to the settings tabs.
        self._layout = create_vbox(canvas, spacing=0)
        self.setLayout(self._layout)
        self.setFocusProxy(canvas)
        self._session.store.state_changed.connect(self._on_state_changed)
        lesson_editor.slide_added.connect(self._focus_slide_title)

    @cached_property
    def editor(self) -> LessonEditorWidget:
        """The lesson editor widget, created on first use to keep startup fast."""
        self._layout.addWidget(editor := LessonEditorWidget(*self._editor_arguments))
        return editor

    @property
    def canvas(self) -> PlotCanvas:
        return (
            self.editor.slide_editor.slide_view.canvas
            if self._session.store.lesson_session.is_editing
            else self._main_canvas
        )

    def _on_state_changed(self) -> None:
        lesson_session = self._session.store.lesson_session
        if (
            lesson_session.is_editing
            and lesson_session.slide
            and lesson_session.slide.question
            and not self._question_layout.count()
        ):
            self._question_layout.addWidget(wrap_in_scroll_area(QuestionForm(self._editor_arguments[0])))
        if lesson_session.is_text_only_slide:
            if not isinstance(self._current_widget, SlideView):
                self._set_current_widget(SlideView(*self._editor_arguments[1:3]))
        elif (widget := self.editor if lesson_session.is_editing else self._main_canvas) is not self._current_widget:
            self._set_current_widget(widget)

    def _set_current_widget(self, widget: QWidget) -> None:
        self._current_widget.hide()
        if isinstance(self._current_widget, SlideView):
            self._current_widget.deleteLater()
        self._current_widget = widget
        # Apply the pending layout first. Otherwise a slide would create its controls at two sizes.
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._layout.addWidget(widget)
        widget.show()
        self.setFocusProxy(self.editor.slide_editor.slide_view if isinstance(widget, LessonEditorWidget) else widget)
        self.setFocus()

    def _focus_slide_title(self) -> None:
        title_edit = self.editor.slide_editor.slide_view.title_edit
        title_edit.setFocus()
        title_edit.selectAll()
