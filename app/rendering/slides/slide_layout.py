"""Divides a slide into its title, plot, caption and sidebar.

The division uses size estimates from the slide's definition, so the plot does not move during playback.
"""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, QSizeF

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import CHART_ITEM_PREFIX, Slide
from marginlab.app.lessons.markup import count_pauses, parse_markup
from marginlab.app.plotting.linked_views import is_feature_space_shown
from marginlab.app.plotting.pipeline import count_panels
from marginlab.app.plotting.redaction import redact_document
from marginlab.app.rendering.theme import SMALL_FONT_SIZE

MIN_FONT_SIZE = SMALL_FONT_SIZE  # The size of ticks and legends.
# The minimum size in logical pixels. `MIN_FONT_SIZE` is 1/36 of the height of a slide that is 4:3 or wider.
_MIN_LOGICAL_SIZE = QSizeF(48, 36) * MIN_FONT_SIZE
SLIDE_MARGIN = 22
_FOOTER_WIDTH = 210  # Reserved at the bottom right for the notice that a slide is modified.
_TOP_MARGIN, _BOTTOM_MARGIN, _GUTTER = 48, 18, 16
_MAX_ENLARGED_POINTS = 40
_MAX_NARROW_FORMULA_LENGTH = 50  # In characters of LaTeX.
_SUBPLOT_MARGINS = QSizeF(85, 95)  # For the axes, title and footer.
_ASPECT_RATIO_RANGE, _DEFAULT_ASPECT_RATIO = (0.8, 1.6), 1.15

# Estimated heights in the sidebar, in logical pixels.
_ITEM_HEIGHTS = {
    "stats": 55,
    "charts": 125,
    "confusion": 160,
    "roc": 160,
    "calibration": 160,
    "tuning": 125,
    "grid search": 200,
    "worked": 400,
    "simulation chart": 200,
}
_TABLE_ITEMS = {"simulation table", "points", "trace", "results", "weights"}
_CARD_HEIGHT, _TABLE_HEIGHT, _CONTROL_HEIGHT, _STEP_HEIGHT, _CHOICE_HEIGHT, _BUTTONS_HEIGHT = 80, 140, 48, 55, 26, 76
_VERDICT_HEIGHT = 24
MIN_COLUMN_WIDTH = 180  # For sidebar elements.


@dataclass(frozen=True)
class SlideLayout:
    scale: float
    slide_rect: QRectF
    plot_rect: QRectF  # Empty if the slide has no plot.
    caption_rect: QRectF
    sidebar_rect: QRectF | None = None  # If None, the other elements follow the caption.

    @classmethod
    def from_slide(
        cls,
        size: QSizeF,
        slide: Slide,
        document: Document | None = None,
        *,
        is_question_open: bool = False,
        is_printed: bool = False,
    ) -> "SlideLayout":
        """Lay out `slide` for a device of `size` pixels. `document` defaults to `slide.document`."""
        scale = max(min(size.width() / _MIN_LOGICAL_SIZE.width(), size.height() / _MIN_LOGICAL_SIZE.height()), 1e-3)
        slide_rect = QRectF(0, 0, size.width() / scale, size.height() / scale)
        body_rect = slide_rect.adjusted(SLIDE_MARGIN, _TOP_MARGIN, -SLIDE_MARGIN, -_BOTTOM_MARGIN)
        document = document or slide.document
        if not slide.has_plot:
            return cls(scale, slide_rect, QRectF(), body_rect.adjusted(0, 18, 0, 0))
        plot_rect = slide_rect.adjusted(SLIDE_MARGIN - 18, _TOP_MARGIN - 8, 12 - SLIDE_MARGIN, -4)
        visibility = slide.question.shows if slide.question and is_question_open else "everything"
        is_redacted = visibility != "everything"
        text_area = _estimate_text_area(slide, is_question_open, is_printed)
        item_heights = _estimate_item_heights(slide, is_question_open, is_redacted)
        if not (text_area or item_heights):
            return cls(scale, slide_rect, plot_rect, QRectF(body_rect.left(), body_rect.bottom(), body_rect.width(), 0))
        subplot_count = count_panels(redact_document(document, visibility))
        if slide_rect.height() > slide_rect.width():
            plot_rect.setHeight(plot_rect.width() * (0.5 if subplot_count > 1 or len(document.axes) == 1 else 0.75))
            return cls(scale, slide_rect, plot_rect, body_rect.adjusted(0, plot_rect.height() + _GUTTER, 0, 0))
        has_table = not is_redacted and bool({*_TABLE_ITEMS, "worked"} & set(slide.show))
        horizontal_split = _split_horizontally(
            plot_rect,
            body_rect,
            text_area,
            sum(item_heights),
            0.5
            if has_table or (subplot_count == 1 and _has_wide_formula(slide))
            else 0.385
            if subplot_count == 1
            else 0.315,
        )
        vertical_split = _split_vertically(plot_rect, body_rect, text_area, item_heights)
        aspect_ratio = _estimate_aspect_ratio((None if is_question_open else slide.outcome) or slide.document)
        height_if_below, height_if_beside = (
            _compute_subplot_height(split[0], subplot_count, aspect_ratio)
            for split in (vertical_split, horizontal_split)
        )
        needs_width = (
            subplot_count > 1
            and height_if_below > height_if_beside
            and (is_question_open or not count_pauses(slide.caption))
        )
        return cls(scale, slide_rect, *(vertical_split if needs_width or len(document.axes) == 1 else horizontal_split))

    @property
    def title_rect(self) -> QRectF:
        return QRectF(SLIDE_MARGIN, 4, self.slide_rect.width() - 2 * SLIDE_MARGIN - 54, 38)


def choose_mark_scale(document: Document) -> float:
    """Return the mark scale: 1.12 if `document` has one panel and at most `_MAX_ENLARGED_POINTS` points, else 1."""
    return 1.12 if len(document.data) <= _MAX_ENLARGED_POINTS and count_panels(document) == 1 else 1.0


def _has_wide_formula(slide: Slide) -> bool:
    """Return whether `slide.caption` has a pause mark or a formula longer than `_MAX_NARROW_FORMULA_LENGTH`."""
    formula_lengths = (len(span.text) for span in parse_markup(slide.caption) if span.is_formula)
    return count_pauses(slide.caption) > 0 or max(formula_lengths, default=0) > _MAX_NARROW_FORMULA_LENGTH


def _estimate_aspect_ratio(document: Document) -> float:
    """Return the ratio of width to height of the points of `document` on its axes, within `_ASPECT_RATIO_RANGE`."""
    if len(document.axes) < 2 or not len(document.data) or document.view.beside:
        return _DEFAULT_ASPECT_RATIO
    x_extent, y_extent = np.ptp(document.data.X[:, list(document.axes[:2])], axis=0)
    return float(np.clip(x_extent / y_extent, *_ASPECT_RATIO_RANGE)) if y_extent else _ASPECT_RATIO_RANGE[1]


def _compute_subplot_height(plot_rect: QRectF, subplot_count: int, aspect_ratio: float) -> float:
    """Return the height of the largest subplots of `aspect_ratio` that fit in a grid in `plot_rect`."""
    free_size = plot_rect.size() - _SUBPLOT_MARGINS
    return max(
        min(
            free_size.width() / column_count / aspect_ratio,
            free_size.height() / math.ceil(subplot_count / column_count),
        )
        for column_count in range(1, subplot_count + 1)
    )


def _split_horizontally(
    plot_rect: QRectF, body_rect: QRectF, text_area: float, items_height: float, width_fraction: float
) -> tuple[QRectF, QRectF, QRectF | None]:
    """Return the plot, caption and sidebar rectangles, with a column to the right of the plot.

    If `text_area` and `items_height` exceed the capacity of that column, the caption is placed below the plot.
    """
    column_rect = body_rect.adjusted(round(body_rect.width() * (1 - width_fraction)), 0, 0, 0)
    plot_rect = plot_rect.adjusted(0, 0, column_rect.left() - _GUTTER + 4 - plot_rect.right(), 0)
    if not items_height or text_area / column_rect.width() + items_height <= column_rect.height() * 1.2:
        if plot_rect.right() > body_rect.right() - _FOOTER_WIDTH:
            plot_rect.setBottom(body_rect.bottom())
        return plot_rect, column_rect, None
    width = column_rect.left() - _GUTTER - body_rect.left()
    height = min(max(text_area / width + 10, 50), body_rect.height() * 0.36)
    caption_rect = QRectF(body_rect.left(), body_rect.bottom() - height, width, height)
    return plot_rect.adjusted(0, 0, 0, caption_rect.top() - 6 - plot_rect.bottom()), caption_rect, column_rect


def _split_vertically(
    plot_rect: QRectF, body_rect: QRectF, text_area: float, item_heights: list[float]
) -> tuple[QRectF, QRectF, QRectF | None]:
    """Return the plot, caption and sidebar rectangles, with a row of minimal height below the plot."""

    def estimate_height(width: float) -> float:
        column_count = max((body_rect.width() - width - 2 * _GUTTER) // MIN_COLUMN_WIDTH, 1)
        stacked_height = max(
            sum(item_heights)
            if column_count == 1
            else sum(item_heights) / column_count + min(item_heights, default=0) / 4,
            *item_heights,
            0,
        )
        return max(text_area / width * 1.3 + 12, stacked_height + 8, 54)

    width = min(
        (round(body_rect.width() * width_fraction) for width_fraction in ((0.58, 0.4) if item_heights else (1,))),
        key=estimate_height,
    )
    height = min(estimate_height(width), body_rect.height() * 0.45)
    caption_rect = QRectF(body_rect.left(), body_rect.bottom() - height, width, height)
    sidebar_rect = QRectF(
        caption_rect.right() + 2 * _GUTTER, caption_rect.top(), body_rect.width() - width - 2 * _GUTTER, height
    )
    return (
        plot_rect.adjusted(0, 0, 0, caption_rect.top() - 6 - plot_rect.bottom()),
        caption_rect,
        sidebar_rect if item_heights else None,
    )


def _estimate_text_area(slide: Slide, is_question_open: bool, is_printed: bool) -> float:
    """Return the estimated text area of `slide` in square pixels. If `is_printed`, an answer includes the prompt."""
    prompt = slide.question.prompt if slide.question else ""
    text = (prompt if is_question_open else slide.caption + prompt * is_printed) or prompt or slide.caption
    has_steps = slide.document.view.step is not None and not is_question_open
    return 135.0 * (len(text) + 30 * text.count("\n")) + 300 * _STEP_HEIGHT * has_steps


def _estimate_item_heights(slide: Slide, is_question_open: bool, is_redacted: bool) -> list[float]:
    item_names = [
        "charts" if name.startswith(CHART_ITEM_PREFIX) else name for name in (() if is_redacted else slide.show)
    ]
    heights: list[float] = [
        _ITEM_HEIGHTS.get(name, _TABLE_HEIGHT if name in _TABLE_ITEMS else _CARD_HEIGHT) for name in item_names
    ]
    document = slide.document if is_question_open else slide.outcome or slide.document
    has_feature_map_slider = is_feature_space_shown(document) and not is_redacted
    control_count = len(slide.controls) + has_feature_map_slider
    heights += [_CONTROL_HEIGHT * control_count] if control_count else []
    if question := slide.question:
        # If the answer does not change the plot, the height is constant so that `plot_rect` does not move.
        is_constant_height = question.shows == "everything" and question.outcome is None
        buttons_height = _BUTTONS_HEIGHT if is_question_open or is_constant_height else _VERDICT_HEIGHT
        heights += [_CARD_HEIGHT] * (is_question_open and question.kind == "line") + [
            buttons_height + _CHOICE_HEIGHT * len(question.choices)
        ]
    return heights
