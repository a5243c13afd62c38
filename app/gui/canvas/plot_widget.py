"""A widget that lays out, hit-tests and paints the current view model."""

import functools
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QImage,
    QPainter,
    QPaintEvent,
    QRegion,
    QResizeEvent,
    QShowEvent,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from marginlab.app.document.figure_options import FigureOptions, LegendPosition
from marginlab.app.gui.canvas.pointer import PointerEvent
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.plotting.view_model import ViewModel
from marginlab.app.rendering import theme
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.figure_layout import FigureLayout, lay_out_figure
from marginlab.app.rendering.scenes import configure_painter, paint_background, paint_layout
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Point


@functools.lru_cache(maxsize=8)  # The render context is requested several times per frame.
def _create_render_context(
    base_theme: theme.Theme, mark_scale: float, legend: LegendPosition | Point, panel_titles: str
) -> RenderContext:
    figure_options = FigureOptions(legend=legend, panel_titles=panel_titles)
    return RenderContext(replace(base_theme, mark_scale=mark_scale), is_screen=True, figure=figure_options)


class PlotWidget(QWidget):
    """The base class of `PlotCanvas`. Pixel positions are in layout units: widget coordinates divided by `scale`."""

    def __init__(self, toolbox: Toolbox, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._toolbox, self._session = toolbox, toolbox.session
        self.scale = self.mark_scale = 1.0
        self._backdrop, self._backdrop_key = QImage(), object()
        self._painted_in_gesture: tuple[FigureLayout, str] | None = None  # The layout and the banner text.
        self._layout: FigureLayout | None = None
        self._last_painted: FigureLayout | None = None
        self._painted_view_model: ViewModel | None = None
        self._layout_key, self._is_layout_locked = object(), False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(300, 200)

    def _is_in_gesture(self) -> bool:
        return self._session.store.is_in_gesture

    @property
    def available_rect(self) -> QRectF:
        return QRectF(0, 0, self.width() / self.scale, self.height() / self.scale)

    def get_viewports(self) -> list[Viewport]:
        """Return the viewports of the main plots, excluding the linked view."""
        return self._get_all_viewports()[: len(self._session.scheduler.view_model.scenes)]

    def get_linked_viewport(self) -> Viewport | None:
        return self._get_all_viewports()[-1] if self._session.scheduler.view_model.linked_view else None

    def _get_all_viewports(self) -> list[Viewport]:
        return [subplot.viewport for subplot in self.get_figure_layout().subplots]

    def get_figure_layout(self) -> FigureLayout:
        """Return the cached `FigureLayout`. During a gesture, the plot rectangles are fixed even if labels change."""
        scenes, render_context = self._session.scheduler.view_model.all_scenes, self._get_render_context()
        is_locked = self._is_in_gesture()
        layout_key = scenes, self.available_rect, render_context
        if not self._layout or layout_key != self._layout_key or (self._is_layout_locked and not is_locked):
            self._layout = lay_out_figure(
                self.available_rect,
                scenes,
                render_context,
                is_interactive=True,
                locked_layout=self._layout if is_locked else None,
            )
            self._layout_key, self._is_layout_locked = layout_key, is_locked
        return self._layout

    def _get_render_context(self) -> RenderContext:
        """Return the on-screen `RenderContext`, with the figure's legend position and, on a slide, its panel titles."""
        store = self._session.store
        figure_options = store.document.view.figure
        has_slide_panels = store.lesson_session.lesson and self._session.scheduler.view_model.mode == "panels"
        return _create_render_context(
            theme.get_current_theme(),
            self.mark_scale,
            "auto" if figure_options.legend == "none" else figure_options.legend,
            figure_options.panel_titles if has_slide_panels else "",
        )

    def find_legend_at(self, pixel: QPointF) -> QRectF | None:
        """Return the legend's rectangle, or None if `pixel` is outside the legend or over a data point."""
        legend, viewport = self.get_figure_layout().groups[0].legend, self.find_viewport_at(pixel)
        is_on_point = viewport and len(self._toolbox.find_rows_at(PointerEvent(pixel, viewport)))
        return legend.rect if legend and legend.rect.contains(pixel) and not is_on_point else None

    def find_linked_view_pointer(self, pixel: QPointF | None, is_secondary: bool = False) -> PointerEvent | None:
        viewport = self.get_linked_viewport()
        return (
            PointerEvent(pixel, viewport, is_secondary)
            if pixel and viewport and viewport.rect.contains(pixel)
            else None
        )

    def find_viewport_at(self, pixel: QPointF) -> Viewport | None:
        return next((viewport for viewport in self.get_viewports() if viewport.rect.contains(pixel)), None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.isVisible():
            self._session.scheduler.set_plot_rect(self.available_rect)

    def showEvent(self, event: QShowEvent) -> None:
        self._session.scheduler.set_plot_rect(self.available_rect)

    def schedule_repaint(self) -> None:
        """Call `update`, restricted to the plot rectangles if a gesture has left the decorations unchanged."""
        scheduler = self._session.scheduler
        if scheduler.is_frame_pending and scheduler.view_model is self._painted_view_model:
            return  # Painting the same frame again would delay the next frame.
        if self.isVisible() and self._has_same_decorations():
            self.update(self._compute_plot_region(self.scale))
        else:
            self.update()

    def _has_same_decorations(self) -> bool:
        if not (self._painted_in_gesture and self._session.store.is_in_gesture):
            return False
        layout, banner_text = self._painted_in_gesture
        return self.get_figure_layout().has_same_decorations(layout) and self._get_banner_text() == banner_text

    def _compute_plot_region(self, scale: float) -> QRegion:
        region, transform = QRegion(), QTransform.fromScale(scale, scale)
        for subplot in self.get_figure_layout().subplots:
            region += transform.mapRect(subplot.viewport.rect).toAlignedRect()
        return region

    def paintEvent(self, event: QPaintEvent) -> None:
        layout, render_context = self.get_figure_layout(), self._get_render_context()
        with QPainter(self) as painter:
            if not self._is_layout_locked and self._is_image_cacheable(layout):
                painter.drawImage(0, 0, self._get_cached_image(layout, render_context))
                self._painted_in_gesture = None
            elif self._has_same_decorations() and (event.region() - self._compute_plot_region(self.scale)).isEmpty():
                for subplot_layout in layout.iter_subplot_layouts():
                    self._paint_scenes(painter, subplot_layout, render_context)
            else:  # The frame may be painted only once, as in a gesture, so caching it would waste time.
                self._paint_scenes(painter, layout, render_context)
                self._painted_in_gesture = (
                    (layout, self._get_banner_text()) if self._session.store.is_in_gesture else None
                )
            configure_painter(painter, self.scale)
            self._paint_overlays(painter, render_context)
        self._last_painted, self._painted_view_model = layout, self._session.scheduler.view_model

    def _is_image_cacheable(self, layout: FigureLayout) -> bool:
        """Return whether `layout` is `_last_painted` or `_backdrop` has the widget's size.

        Allocating an image is slow, so caching is skipped on the first paint after a resize.
        """
        return layout is self._last_painted or self._backdrop.size() == self.size() * self.devicePixelRatioF()

    def _get_cached_image(self, layout: FigureLayout, render_context: RenderContext) -> QImage:
        """Return `layout` rendered into `_backdrop`, so that a hover event repaints only the overlays."""
        pixel_ratio = self.devicePixelRatioF()
        if self._backdrop_key != (cache_key := (layout, self.size(), pixel_ratio, self.scale, render_context)):
            if self._backdrop.size() != self.size() * pixel_ratio:
                self._backdrop = QImage(self.size() * pixel_ratio, QImage.Format.Format_RGB32)
            self._backdrop.setDevicePixelRatio(pixel_ratio)
            with QPainter(self._backdrop) as painter:
                self._paint_scenes(painter, layout, render_context)
            self._backdrop_key = cache_key
        return self._backdrop

    def _paint_scenes(self, painter: QPainter, layout: FigureLayout, render_context: RenderContext) -> None:
        painter.save()
        configure_painter(painter, self.scale)
        paint_background(painter, layout, render_context)
        paint_layout(painter, layout, render_context)
        painter.restore()

    def _paint_overlays(self, painter: QPainter, render_context: RenderContext) -> None:
        """Paint the overlays with `painter`. Overlays change on every mouse move, so `_backdrop` excludes them."""
        raise NotImplementedError

    def _get_banner_text(self) -> str:
        """Return the text of the banner below the plots, or an empty string."""
        raise NotImplementedError
