"""Displays the slide as it will be presented, with an editable title and caption."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QShowEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit, QWidget

from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.editor.fields import is_undo_redo_shortcut
from marginlab.app.gui.panels.question_panel import QuestionPanel
from marginlab.app.gui.presenter.slide_view import SlideView
from marginlab.app.gui.session.lesson_editor import LessonEditor
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.widgets import create_label, set_properties
from marginlab.app.lessons.pages import SlidePage
from marginlab.app.lessons.question_templates import get_question_quantities
from marginlab.app.rendering import theme
from marginlab.app.rendering.slides.elements import ParagraphElement
from marginlab.app.rendering.text.math_text import find_formula_errors

_ASPECT_RATIO = QSize(1600, 900)
_MARGIN_PX, _STATUS_HEIGHT_PX = 10, 20
_TITLE_FONT_SIZE, _CAPTION_FONT_SIZE, _INSET = 22, 16, 4  # In slide units.


class _InlineTextEdit(QTextEdit):
    """An editor overlaid on a slide's title or caption. It displays the markup source only while it has focus."""

    focus_changed = Signal()
    clicked_outside = Signal()
    return_pressed = Signal()

    def __init__(
        self, parent: QWidget, accessible_name: str, on_edited: Callable[[str], None], *, is_one_line: bool = False
    ) -> None:
        super().__init__(parent, acceptRichText=False, tabChangesFocus=True)
        self._is_one_line, self._style_sheet = is_one_line, ""
        set_properties(
            self, accessibleName=accessible_name, verticalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.document().setUndoRedoEnabled(False)
        self.textChanged.connect(lambda: on_edited(self.toPlainText()))

    def sync_text(self, text: str, placeholder: str, rect: QRect, font_size: int, inset: int) -> None:
        """Display `text` in `rect`. If the editor has focus, it expands to fit `text` within the parent widget."""
        with QSignalBlocker(self):
            font_weight = 600 if self._is_one_line else 400
            font_rules = f"font-size: {font_size}px; font-weight: {font_weight};"
            style_sheet = f"QTextEdit {{ background: transparent; border: none; {font_rules} }}"
            if style_sheet != self._style_sheet:
                self._style_sheet = style_sheet
                self.setStyleSheet(style_sheet)
                self.document().setDocumentMargin(inset)
            if text != self.toPlainText():
                self.setPlainText(text)
                self.moveCursor(QTextCursor.MoveOperation.End)
        self.setPlaceholderText(placeholder)
        rect, parent = rect.adjusted(-inset, -inset, inset, inset), self.parentWidget()
        if self.hasFocus() and parent:
            self.resize(rect.width(), self.height())
            rect.setHeight(min(max(rect.height(), round(self.document().size().height()) + 2), parent.height()))
            rect.moveBottom(min(rect.bottom(), parent.height() - 1))
        self.setGeometry(rect)
        self.raise_()

    def paintEvent(self, event: QPaintEvent) -> None:
        current_theme, has_focus = theme.get_current_theme(), self.hasFocus()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if has_focus:
                set_properties(painter, pen=QColor(current_theme.focus), brush=QColor(current_theme.background))
            else:
                painter.setPen(QPen(QColor(current_theme.border), 1, Qt.PenStyle.DashLine))
            if has_focus or self.underMouse() or self.document().isEmpty():
                painter.drawRoundedRect(QRectF(self.viewport().rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        if has_focus or self.document().isEmpty():
            super().paintEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._is_one_line and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.return_pressed.emit()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.focus_changed.emit()
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            self.clicked_outside.emit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focus_changed.emit()

    def event(self, event: QEvent) -> bool:
        return False if is_undo_redo_shortcut(event) else super().event(event)


class _EditableSlideView(SlideView):
    refreshed = Signal()

    def __init__(self, lesson_editor: LessonEditor, toolbox: Toolbox, player: TimelinePlayer) -> None:
        self._theme = theme.get_current_theme()
        super().__init__(toolbox, player)
        self.title_edit = _InlineTextEdit(self, "Title of the slide", lesson_editor.set_slide_title, is_one_line=True)
        self.caption_edit = _InlineTextEdit(self, "Caption", lesson_editor.set_slide_caption)
        self.setTabOrder(self.title_edit, self.caption_edit)
        self.title_edit.return_pressed.connect(self.caption_edit.setFocus)
        for text_edit in (self.title_edit, self.caption_edit):
            text_edit.focus_changed.connect(self._update_slide)
            text_edit.clicked_outside.connect(self._on_clicked_outside)
        self._ignores_next_press = False
        self.canvas.installEventFilter(self)

    def _on_clicked_outside(self) -> None:
        self._ignores_next_press = self.canvas.hasFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Consume the canvas click that ends text editing, so that it does not also add a point."""
        if event.type() != QEvent.Type.MouseButtonPress:
            return False
        is_ignored, self._ignores_next_press = self._ignores_next_press, False
        return is_ignored

    @property
    def warning(self) -> str:
        page = self._get_slide_page()
        return next(
            iter([*self.find_layout_problems(), *find_formula_errors(page.title, page.caption, *page.choices)]), ""
        )

    def _get_slide_page(self) -> SlidePage:
        """Return the `SlidePage` to edit. An empty caption occupies one line, unless `caption_rect` is empty."""
        page, slide = super()._get_slide_page(), self._session.store.lesson_session.slide
        if page.is_question_open and slide and slide.question and slide.question.shows != "everything":
            page = SlidePage(page.title, page.caption, prompt=page.prompt, choices=page.choices, is_question_open=True)
        has_caption = page.caption and (page.is_question_open or (slide and slide.caption))
        return page if has_caption or self.slide_layout.caption_rect.isEmpty() else replace(page, caption="\N{ZWSP}")

    def _update_slide(self) -> None:
        lesson_session = self._session.store.lesson_session
        if lesson_session.is_editing and lesson_session.slide and self.isVisible():
            self._content_layout_cache.clear()  # Invalidate the cache, so that a removed item frees its space.
            super()._update_slide()
            for panel in self.findChildren(QuestionPanel):
                panel.setEnabled(False)
            self.setFocusProxy(self.canvas if lesson_session.slide.has_plot else None)  # type: ignore[arg-type]
            self._position_text_edits(lesson_session.slide)
            self.refreshed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._update_slide()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._theme is not theme.get_current_theme():
            self._theme = theme.get_current_theme()
            self._restyle_timer.start()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Focus the canvas or, on a slide without a plot, the caption editor."""
        (self.caption_edit if self.canvas.isHidden() else self.canvas).setFocus()
        super().mousePressEvent(event)

    def _position_text_edits(self, slide: Slide) -> None:
        layout = self.slide_layout
        scale, inset = layout.scale, round(_INSET * layout.scale)
        title_rect = self._to_pixel_rect(layout.title_rect.adjusted(0, 5, 0, -5))
        self.title_edit.sync_text(slide.title, "Title", title_rect, round(_TITLE_FONT_SIZE * scale), inset)
        fallback_rect = QRectF(layout.caption_rect.left(), layout.slide_rect.bottom() - 30, 150, 22)
        paragraph_placements = (
            placement
            for element, placement in self._content_layout.placements.items()
            if type(element) is ParagraphElement
        )
        rect, sizes = next(paragraph_placements, (fallback_rect, None))
        if slide.question and self._session.store.lesson_session.is_question_open:
            text, placeholder = slide.question.prompt, "Question"
        else:
            text, placeholder = slide.caption, "Explanation" if slide.question else "Caption"
        font_size = round((sizes.font_size if sizes else _CAPTION_FONT_SIZE) * scale)
        self.caption_edit.sync_text(text, placeholder, self._to_pixel_rect(rect), font_size, inset)


class SlideEditor(QWidget):
    def __init__(self, lesson_editor: LessonEditor, toolbox: Toolbox, player: TimelinePlayer) -> None:
        super().__init__()
        self._session = lesson_editor.session
        self.slide_view = _EditableSlideView(lesson_editor, toolbox, player)
        self.slide_view.setParent(self)
        self.status_label = set_properties(
            create_label("", "muted"), parent=self, alignment=Qt.AlignmentFlag.AlignCenter
        )
        self.setMinimumSize(300, 200)
        self.slide_view.refreshed.connect(self._update_status_label)

    def _update_status_label(self) -> None:
        warning = self.slide_view.warning
        self.status_label.setText(
            self.status_label.fontMetrics().elidedText(
                warning or self._get_status_hint(), Qt.TextElideMode.ElideRight, self.width() - 8
            )
        )
        if self.status_label.objectName() != (role := "fault" if warning else "muted"):
            self.status_label.setObjectName(role)
            self.status_label.style().polish(self.status_label)

    def _get_status_hint(self) -> str:
        session = self._session
        if self.slide_view.caption_edit.hasFocus() or self.slide_view.title_edit.hasFocus():
            placeholders_text = "  ".join(
                f"{{{name}}}" for name in get_question_quantities(session.scheduler.view_model.final_fit)
            )
            return f"**bold**   *italic*   $x^2$   >> line on the next click   From the fit: {placeholders_text}"
        if (slide := session.store.state.effective_slide) and slide.answer != StudentAnswer():
            return "This question has been answered, and the answer is saved with it. R clears it."
        if (step := session.store.document.view.step) is not None and not session.store.lesson_session.is_question_open:
            step_text = "its last step" if step < 0 else f"step {step}"
            return f"The slide opens at {step_text}, and the clicker goes on from there."
        return ""

    def resizeEvent(self, event: QResizeEvent) -> None:
        available_rect = self.rect().adjusted(_MARGIN_PX, _MARGIN_PX, -_MARGIN_PX, -_STATUS_HEIGHT_PX - 2)
        rect = QRect(
            available_rect.topLeft(), _ASPECT_RATIO.scaled(available_rect.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        rect.moveCenter(available_rect.center())
        self.slide_view.setGeometry(rect)
        self.status_label.setGeometry(0, rect.bottom() + 3, self.width(), _STATUS_HEIGHT_PX)
        self._update_status_label()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.get_current_theme().panel_background))
            painter.fillRect(
                self.slide_view.geometry().adjusted(-1, -1, 1, 1), QColor(theme.get_current_theme().border)
            )
