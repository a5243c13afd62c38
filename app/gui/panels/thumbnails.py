"""A list of slide thumbnails that are rendered on a worker thread."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QPointF, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QImage, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from marginlab.app.document.lesson import Slide
from marginlab.app.gui.session.window_session import Session
from marginlab.app.lessons.markup import strip_markup
from marginlab.app.rendering import theme
from marginlab.app.rendering.export.drawings import render_image
from marginlab.app.rendering.export.lesson_drawings import create_slide_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.text.layout import TextRun, paint_text_runs
from marginlab.app.rendering.text.rich_text import lay_out_rich_text
from marginlab.core import Monitor

_PADDING, _LABEL_HEIGHT = 5, 18
_DEBOUNCE_MS = 250  # Delays rendering while the user types or drags.
_OVERSAMPLING = 3
_LABEL_FONT_SIZE, _LABEL_BASELINE = 11, 14
_MARKUP_ROLE = Qt.ItemDataRole.UserRole


def _lay_out_label(markup: str, width: int, *, is_bold: bool) -> list[TextRun]:
    """Lay out `markup` in `width` pixels, and return the text runs of its first line with the baseline at y = 0.

    An ellipsis is appended if the text wraps.
    """
    runs = lay_out_rich_text(markup, _LABEL_FONT_SIZE, width - _LABEL_FONT_SIZE, is_bold=is_bold).runs
    first_line = [run._replace(baseline=0.0) for run in runs if run.baseline == runs[0].baseline]
    if len(first_line) < len(runs):
        last_run = first_line[-1]
        first_line.append(TextRun.from_text("…", last_run.style, last_run.left + last_run.width, 0.0))
    return first_line


class _ThumbnailDelegate(QStyledItemDelegate):
    def __init__(self, thumbnail_list: "ThumbnailList") -> None:
        super().__init__(thumbnail_list)
        self._thumbnail_list = thumbnail_list

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self._thumbnail_list.tile_size

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        render_theme, is_selected = theme.get_current_theme(), bool(option.state & QStyle.StateFlag.State_Selected)
        image_rect = QRect(option.rect.topLeft(), self._thumbnail_list.tile_size).adjusted(
            _PADDING, _PADDING, -_PADDING, -_LABEL_HEIGHT
        )
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillRect(image_rect, QColor(render_theme.background))
        if image := self._thumbnail_list.get_thumbnail(index.row()):
            painter.drawImage(image_rect, image)
        border_color = (
            render_theme.focus if has_focus else render_theme.foreground if is_selected else render_theme.border
        )
        painter.setPen(QPen(QColor(border_color), 2.5 if is_selected else 1))
        painter.drawRoundedRect(QRectF(image_rect).adjusted(-0.5, -0.5, 0.5, 0.5), 3, 3)
        label_runs = _lay_out_label(index.data(_MARKUP_ROLE) or "", image_rect.width(), is_bold=is_selected)
        label_color = QColor(render_theme.foreground if is_selected else render_theme.muted)
        paint_text_runs(
            painter, QPointF(image_rect.left(), image_rect.bottom() + _LABEL_BASELINE), label_runs, label_color
        )
        painter.restore()


class ThumbnailList(QListWidget):
    """A list that displays each slide in its initial state, so that no answer is revealed."""

    _thumbnail_rendered = Signal(object, object, QImage)

    def __init__(self, session: Session, name: str, width: int) -> None:
        super().__init__()
        self._session, self._image_size = session, QSize(width, width * 9 // 16)
        self.tile_size = self._image_size + QSize(2 * _PADDING, _PADDING + _LABEL_HEIGHT)
        self.slides: tuple[Slide, ...] = ()
        self._images: dict[Slide, QImage] = {}
        self._stale_images: dict[int, QImage] = {}  # Keyed by slide index. Displayed until the new image is ready.
        self._theme = theme.get_current_theme()
        self._worker = session.jobs.create_worker()
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._render_missing_thumbnails)
        self._thumbnail_rendered.connect(self._store_thumbnail)
        self.setAccessibleName(name)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setItemDelegate(_ThumbnailDelegate(self))
        self.setUniformItemSizes(True)

    def show_slides(self, slides: Sequence[Slide]) -> None:
        slides = tuple(slides)
        if self._theme is not theme.get_current_theme():
            self._theme, self._images = theme.get_current_theme(), {}
        elif slides == self.slides:
            return
        is_same_count = len(slides) == len(self.slides)
        self._stale_images = {
            index: image for index in range(len(slides)) if is_same_count and (image := self.get_thumbnail(index))
        }
        self._images = {slide: self._images[slide] for slide in slides if slide in self._images}
        self.slides = slides
        while self.count() > len(slides):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(slides) - self.count()))
        for index, slide in enumerate(slides):
            self.item(index).setText(f"{index + 1}  {strip_markup(slide.title)}")
            self.item(index).setData(_MARKUP_ROLE, f"{index + 1}{' ★' * slide.is_core}  {slide.title}")
        self.viewport().update()
        self._debounce_timer.start(_DEBOUNCE_MS if self._stale_images else 0)

    def get_thumbnail(self, index: int) -> QImage | None:
        return self._images.get(self.slides[index]) or self._stale_images.get(index)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._debounce_timer.start(0)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._debounce_timer.stop()
        self._worker.cancel_jobs()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.show_slides(self.slides)

    def clear_slides(self) -> None:
        self._worker.cancel_jobs()
        self.show_slides(())

    def dispose(self) -> None:
        self._debounce_timer.stop()
        self._worker.shut_down()
        self._worker.dispose()

    def _render_missing_thumbnails(self) -> None:
        indices_by_distance = sorted(range(len(self.slides)), key=lambda index: abs(index - self.currentRow()))
        missing_slides = [self.slides[index] for index in indices_by_distance if self.slides[index] not in self._images]
        render_theme, image_size = self._theme, self._image_size * self.devicePixelRatioF()
        output_settings = OutputSettings(
            _OVERSAMPLING * image_size.width(), _OVERSAMPLING * image_size.height(), theme=render_theme
        )

        def render_thumbnails(monitor: Monitor) -> None:
            for slide in dict.fromkeys(missing_slides):
                monitor.raise_if_canceled()
                image = render_image(
                    create_slide_drawing(slide, "", output_settings, monitor, is_question_open=True), output_settings
                )
                self._thumbnail_rendered.emit(
                    slide, render_theme, image.scaled(image_size, mode=Qt.TransformationMode.SmoothTransformation)
                )

        if missing_slides and self.isVisible():
            self._session.jobs.submit_jit_job(render_thumbnails, lambda _: None, self._worker)

    def _store_thumbnail(self, slide: Slide, render_theme: theme.Theme, image: QImage) -> None:
        if render_theme is self._theme:
            self._images[slide] = image
            self.viewport().update()
