"""An interactive slide with its text, plot and controls, used by both the presenter and the editor."""

from typing import Any

from PySide6.QtCore import QRect, QRectF, QSizeF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QRegion,
    QResizeEvent,
)
from PySide6.QtWidgets import QLayout, QWidget

from marginlab.app.document.lesson import create_slide
from marginlab.app.gui.canvas.plot_canvas import PlotCanvas
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.panels.bindings import (
    build_layer_rows,
    build_lift_rows,
    build_member_rows,
    build_setting_rows,
    create_algorithm_binding,
)
from marginlab.app.gui.panels.charts import find_chart_target
from marginlab.app.gui.panels.form import FormRows, SettingsForm
from marginlab.app.gui.panels.question_panel import QuestionPanel
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import set_threshold
from marginlab.app.gui.widgets import SessionPanel
from marginlab.app.lessons.pages import SlidePage, build_default_page
from marginlab.app.rendering import theme
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.overlays import paint_banner
from marginlab.app.rendering.scenes import configure_painter
from marginlab.app.rendering.slides.content_layout import (
    SlideContentLayout,
    SlideLayout,
    lay_out_slide_content,
    paint_slide_page,
)
from marginlab.app.rendering.slides.elements import WidgetPlaceholder
from marginlab.app.rendering.slides.slide_layout import choose_mark_scale
from marginlab.core.charts.chart import Chart


class _SlideControls(SettingsForm):
    def build_rows(self) -> FormRows:
        session, document = self.session, self.session.store.document
        lesson_session = session.store.lesson_session
        slide = lesson_session.slide or create_slide(document)
        control_names = () if lesson_session.is_awaiting_prediction else slide.controls
        return {
            **({"algorithm": create_algorithm_binding(session)} if "algorithm" in control_names else {}),
            **build_setting_rows(document, control_names),
            **(build_member_rows(session) if "member" in control_names else {}),
            **build_lift_rows(session),
            **build_layer_rows(
                document, {name.removeprefix("show ") for name in control_names if name.startswith("show ")}
            ),
        }


class SlideView(QWidget):
    def __init__(self, toolbox: Toolbox, player: TimelinePlayer) -> None:
        super().__init__()
        self.setObjectName("presenter")
        self._session, self._player = toolbox.session, player
        self._content_layout = SlideContentLayout({}, 0)
        self._content_layout_cache: dict[object, SlideContentLayout] = {}
        self.canvas = PlotCanvas(toolbox, self)
        self.canvas.setMinimumSize(0, 0)  # In a small editor, the default minimum would cover the caption.
        self._scale = 0.0
        self._dragged_chart: tuple[QRectF, Chart] | None = None  # Set while a chart's handle is dragged.
        self._panels: list[SessionPanel] = []
        self._restyle_timer = QTimer(self, singleShot=True)  # Coalesces consecutive size and theme changes.
        self._restyle_timer.timeout.connect(self._restyle_panels)
        self.setFocusProxy(self.canvas)
        self._last_synced: object = None
        self._session.scheduler.view_model_changed.connect(self._on_session_changed)
        self._session.store.state_changed.connect(self._on_session_changed)
        self.canvas.notice_changed.connect(self.update)

    @property
    def slide_layout(self) -> SlideLayout:
        state, lesson_session = self._session.store.state, self._session.store.lesson_session
        slide = lesson_session.slide or create_slide(state.document)
        return SlideLayout.from_slide(
            QSizeF(self.size()), slide, state.document, is_question_open=lesson_session.is_question_open
        )

    @property
    def panes(self) -> tuple[QWidget, ...]:
        """The plot, the question and the controls, in tab order."""
        return self.canvas, *self._panels

    def find_layout_problems(self) -> list[str]:
        """Return a message for each part of the displayed slide that is omitted or illegible."""
        return self._content_layout.find_layout_warnings()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (scale := self.slide_layout.scale) != self._scale:
            self._scale = self.canvas.scale = scale
            if self._panels:
                self._restyle_timer.start()
            else:
                self._create_panels()
        self._update_slide()

    def _restyle_panels(self) -> None:
        self._create_panels()
        self._update_slide()

    def _create_panels(self) -> None:
        for panel in self._panels:
            panel.hide()
            panel.deleteLater()
        session, scale = self._session, self._scale
        self._panels = [QuestionPanel(session, scale=scale), _SlideControls(session, margins=(0, 0), scale=scale)]
        for panel in self._panels:
            panel.setObjectName("presenter")
            panel.setStyleSheet(theme.build_slide_style_sheet(theme.get_current_theme(), scale))
            panel.setParent(self)
            panel.lower()

    def _on_session_changed(self) -> None:
        session = self._session
        sync_key = session.store.state, session.scheduler.view_model
        if not (
            session.store.is_in_gesture and self._last_synced == sync_key
        ):  # Each frame of a drag emits both signals.
            self._last_synced = sync_key
            self._update_slide()

    def _update_slide(self) -> None:
        state, layout = self._session.store.state, self.slide_layout
        self._set_plot_visible(not layout.plot_rect.isEmpty())
        if not self._session.store.is_in_gesture:
            self.canvas.mark_scale = choose_mark_scale(state.document)
        if not layout.plot_rect.isEmpty():
            self.canvas.setGeometry(self._to_pixel_rect(layout.plot_rect))
        if not self._panels:
            return
        question_panel, controls_panel = self._panels
        slide = state.lesson_session.slide
        question_panel.setVisible(bool(slide and slide.question and self._session.scheduler.slide_page))
        controls_panel.show()
        placeholders = [self._create_placeholder(panel) for panel in self._panels]
        slide_content = slide and (slide.caption, slide.show, slide.controls, slide.question)
        cache_key = (
            slide_content,
            state.lesson_session.is_question_open,
            layout.caption_rect.getRect(),
            state.document.view.step is None,
        )
        self._content_layout = lay_out_slide_content(
            layout, self._get_slide_page(), placeholders[0], placeholders[1], self._content_layout_cache.get(cache_key)
        )
        if (view_model := self._session.scheduler.view_model).document is state.document and view_model.is_complete:
            self._content_layout_cache = {cache_key: self._content_layout}
        for panel, placeholder in zip(self._panels, placeholders, strict=True):
            panel.setGeometry(
                self._to_pixel_rect(self._content_layout.placements[placeholder][0]) if placeholder else QRect()
            )
        # During a drag, the canvas schedules its own partial repaint.
        is_dragging = self._session.store.is_in_gesture and self.canvas.isVisible()
        self.update(QRegion(self.rect()) - (self.canvas.geometry() if is_dragging else QRect()))

    def _set_plot_visible(self, is_visible: bool) -> None:
        """Set the canvas visibility to `is_visible`, and prevent Qt from moving the keyboard focus to a control."""
        had_focus = self.hasFocus()
        if is_visible:
            self.canvas.show()
        self.setFocusProxy(self.canvas if is_visible else None)  # type: ignore[arg-type]  # The stub omits None.
        if had_focus:
            self.setFocus()
        self.canvas.setVisible(is_visible)

    def _create_placeholder(self, panel: SessionPanel) -> WidgetPlaceholder | None:
        panel.sync_with_session()
        for child in (*panel.findChildren(QWidget), panel):
            child.ensurePolished()
        for layout in panel.findChildren(QLayout):
            layout.invalidate()  # A nested layout would keep the size cached for the previous slide's buttons.

        def compute_height(width: float) -> float:
            wrapped_height = panel.heightForWidth(round(width * self._scale))
            return (wrapped_height if wrapped_height > 0 else panel.sizeHint().height()) / self._scale

        return None if panel.isHidden() or panel.sizeHint().height() <= 1 else WidgetPlaceholder(compute_height)

    def _to_pixel_rect(self, rect: QRectF) -> QRect:
        return QRectF(rect.topLeft() * self._scale, rect.size() * self._scale).toRect()

    def _get_slide_page(self) -> SlidePage:
        session = self._session
        if slide := session.store.lesson_session.slide:
            return session.scheduler.slide_page or SlidePage(slide.title, "")
        return build_default_page(session.scheduler.view_model)

    def paintEvent(self, event: QPaintEvent) -> None:
        lesson_session, layout = self._session.store.lesson_session, self.slide_layout
        render_context = RenderContext(theme.get_current_theme(), is_screen=True)
        slide_number_text = (
            f"{lesson_session.slide_index + 1} / {len(lesson_session.slides)}" if lesson_session.lesson else ""
        )
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(render_context.theme.background))
            configure_painter(painter, layout.scale)
            paint_slide_page(
                painter, layout, self._get_slide_page(), slide_number_text, render_context, self._content_layout
            )
            if self.canvas.isHidden() and self.canvas.notice:
                banner_rect = layout.slide_rect.adjusted(0, 0, 0, -4)
                paint_banner(painter, banner_rect, banner_rect.bottom(), self.canvas.notice, render_context.theme)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        slide_position = event.position() / self._scale
        self._dragged_chart = None
        for rect, chart in self._content_layout.chart_rects:
            if not rect.contains(slide_position):
                continue
            if chart.drag_handle is None:
                self._activate_chart_target(find_chart_target(chart, rect, slide_position))
            elif event.button() == Qt.MouseButton.LeftButton and not self._session.store.lesson_session.active_question:
                self._dragged_chart = rect, chart

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_chart:
            rect, chart = self._dragged_chart
            if isinstance(threshold := find_chart_target(chart, rect, event.position() / self._scale), float):
                set_threshold(self._session, threshold)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_chart = None

    def _activate_chart_target(self, target: Any) -> None:
        """Handle a click on `target`: seek to a step (int), apply a tuning cell (tuple), or select rows (array)."""
        if isinstance(target, int):
            self._player.seek_to_step(target)
        elif isinstance(target, tuple) and (tuning := self._get_slide_page().tuning):
            params = tuning.get_cell_params(target)
            self._session.store.edit_document("Use tuned settings", lambda document: document.with_params(**params))
        elif target is not None and self._session.scheduler.is_idle:
            self._session.store.select_rows(target)
