"""Lays out and paints a slide's title and elements, at the largest sizes at which all of them fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from marginlab.app.lessons.pages import SlidePage
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.slides.elements import (
    AnswerBoxElement,
    CardElement,
    ChartElement,
    ChoicesElement,
    ElementSizes,
    HighlightedParagraphElement,
    ParagraphElement,
    SlideElement,
    StatsElement,
    TableElement,
    WidgetPlaceholder,
)
from marginlab.app.rendering.slides.slide_layout import MIN_COLUMN_WIDTH, MIN_FONT_SIZE, SLIDE_MARGIN, SlideLayout
from marginlab.app.rendering.text.layout import TextStyle, paint_aligned_text, paint_text_runs
from marginlab.app.rendering.text.rich_text import lay_out_rich_text
from marginlab.core.charts.chart import Chart
from marginlab.core.formatting import format_list, join_sentences

__all__ = ["SlideContentLayout", "SlideLayout", "lay_out_slide_content", "paint_slide_page"]

_SIZE_LEVELS = (
    *map(ElementSizes, (21, 19, 17, 16, 15, 14, 13, MIN_FONT_SIZE), (1.25, 1.15, 1.1, 1, 1, 1, 1, 1)),
    # These levels can scale items below `MIN_FONT_SIZE`, which is preferable to omitting them.
    *(ElementSizes(MIN_FONT_SIZE, zoom, min_table_zoom=0.4) for zoom in (1, 0.85, 0.7)),
)
_FIRST_LEVEL_WITH_PLOT, _LAST_LEVEL_FOR_OPTIONAL_CHARTS = 2, 4  # Indices into `_SIZE_LEVELS`.
_COLUMN_GAP = 20

ElementPlacements = dict[SlideElement, tuple[QRectF, ElementSizes]]


@dataclass(frozen=True)
class SlideContentLayout:
    placements: ElementPlacements
    shrink_level: int  # The index into `_SIZE_LEVELS`.
    omitted_names: tuple[str, ...] = ()
    optional_chart_count: int = 0

    def find_layout_warnings(self) -> list[str]:
        """Return warnings for `omitted_names` and for the elements whose text is smaller than `MIN_FONT_SIZE`."""
        warning_messages = (
            [f"Left off the slide, for lack of space: {format_list(self.omitted_names)}."] if self.omitted_names else []
        )
        undersized_names = [
            element.name
            for element, (rect, sizes) in self.placements.items()
            if element.compute_text_scale(rect.width(), sizes) < 1
        ]
        if item_names := [*filter(None, undersized_names)]:
            warning_messages.append(f"Too small for a projector, for lack of space: {format_list(item_names)}.")
        if "" in undersized_names:  # Paragraphs have no name.
            warning_messages.append("A formula is too wide to be legible. Split it into several lines.")
        return warning_messages

    @property
    def chart_rects(self) -> list[tuple[QRectF, Chart]]:
        return [
            (element.compute_chart_rect(rect), element.chart)
            for element, (rect, _) in self.placements.items()
            if isinstance(element, ChartElement)
        ]


def lay_out_slide_content(
    layout: SlideLayout,
    page: SlidePage,
    question_placeholder: WidgetPlaceholder | None = None,
    controls_placeholder: WidgetPlaceholder | None = None,
    previous_layout: SlideContentLayout | None = None,
) -> SlideContentLayout:
    """Position the elements of `page` in `layout`, reducing their size and then omitting elements until they fit.

    If `question_placeholder` is None, the question is laid out for print. `shrink_level` is at least that of
    `previous_layout`, so that the font size does not alternate between steps.
    """
    text_elements, side_elements = _build_elements(
        page, question_placeholder, controls_placeholder, has_sidebar=layout.sidebar_rect is not None
    )
    first_level = max(
        previous_layout.shrink_level if previous_layout else 0,
        0 if layout.plot_rect.isEmpty() else _FIRST_LEVEL_WITH_PLOT,
    )
    optional_charts = [
        *map(ChartElement, page.optional_charts[: previous_layout.optional_chart_count if previous_layout else None])
    ]
    for chart_count in range(len(optional_charts), 0, -1):
        if content_layout := _fit_elements(
            layout,
            text_elements,
            [*side_elements, *optional_charts[:chart_count]],
            first_level,
            _LAST_LEVEL_FOR_OPTIONAL_CHARTS,
        ):
            return replace(content_layout, optional_chart_count=chart_count)
    omitted_names: list[str] = []
    while not (content_layout := _fit_elements(layout, text_elements, side_elements, first_level)):
        removable_elements = [element for element in side_elements if element.name]
        if not removable_elements:
            return SlideContentLayout(
                _lay_out_overflow(layout, text_elements, side_elements),
                len(_SIZE_LEVELS) - 1,
                (*omitted_names, "Some of the text"),
            )
        available_rect = layout.sidebar_rect or layout.caption_rect
        oversized_elements = [
            element
            for element in removable_elements
            if element.compute_min_height(available_rect.width(), _SIZE_LEVELS[-1]) > available_rect.height()
        ]
        side_elements.remove(omitted_element := (oversized_elements or removable_elements)[-1])
        omitted_names.insert(0, omitted_element.name)
    return replace(content_layout, omitted_names=tuple(omitted_names))


def _build_elements(
    page: SlidePage,
    question_placeholder: WidgetPlaceholder | None,
    controls_placeholder: WidgetPlaceholder | None,
    *,
    has_sidebar: bool,
) -> tuple[list[SlideElement], list[SlideElement]]:
    """Return the text elements and the side elements of `page`, each in reading order."""
    caption_elements: list[SlideElement] = (
        [ParagraphElement(page.caption, passed_pause_count=page.passed_pause_count)] if page.caption else []
    )
    step_description: list[SlideElement] = (
        [HighlightedParagraphElement(page.step_description)] if page.step_description else []
    )
    card_elements: list[SlideElement] = [*map(CardElement, page.cards)]
    stats_elements: list[SlideElement] = [StatsElement(page.stats)] if page.stats else []
    tables_and_charts: list[SlideElement] = [*map(TableElement, page.tables), *map(ChartElement, page.charts)]
    control_elements = [*filter(None, [controls_placeholder])]
    question_elements: list[SlideElement] = (
        [question_placeholder] if question_placeholder else _build_printed_question(page)
    )
    if page.student_answer:
        question_elements.insert(0, ParagraphElement(page.student_answer, 0.88))
    if page.is_question_open:
        if page.permitted_changes:
            caption_elements.append(ParagraphElement(page.permitted_changes, 0.88, "muted"))
        return caption_elements, [
            *stats_elements,
            *card_elements,
            *control_elements,
            *question_elements,
            *tables_and_charts,
        ]
    if page.prompt and not question_placeholder:
        prompt_elements: list[SlideElement] = [ParagraphElement(page.prompt, 0.88, "muted")]
        leading_elements, following_elements = (
            (caption_elements, []) if page.prompt == page.caption else (prompt_elements, caption_elements)
        )
        if has_sidebar:
            return leading_elements + following_elements + step_description, [
                *question_elements,
                *control_elements,
                *stats_elements,
                *card_elements,
                *tables_and_charts,
            ]
        return leading_elements, [
            *question_elements,
            *following_elements,
            *step_description,
            *control_elements,
            *stats_elements,
            *card_elements,
            *tables_and_charts,
        ]
    return caption_elements + step_description, [
        *question_elements,
        *control_elements,
        *stats_elements,
        *card_elements,
        *tables_and_charts,
    ]


def _build_printed_question(page: SlidePage) -> list[SlideElement]:
    if page.choices:
        return [ChoicesElement(page.choices, page.correct_choice_index)]
    if page.answer_box_label:
        return [AnswerBoxElement(page.answer_box_label)]
    return [HighlightedParagraphElement(page.solution_markup)] if page.solution else []


def _fit_elements(
    layout: SlideLayout,
    text_elements: list[SlideElement],
    side_elements: list[SlideElement],
    first_level: int,
    last_level: int = len(_SIZE_LEVELS),
) -> SlideContentLayout | None:
    """Return the layout at the first size level from `first_level` to `last_level` that fits, or None.

    If `layout` has a sidebar, the size level of `text_elements` is chosen independently.
    """
    for shrink_level, sizes in list(enumerate(_SIZE_LEVELS))[first_level : last_level + 1]:
        candidate_placements = (
            _stack_elements(text_elements, layout.caption_rect, text_sizes)
            for text_sizes in (_SIZE_LEVELS[first_level:] if layout.sidebar_rect else [sizes])
        )
        if (
            text_placements := next((placements for placements in candidate_placements if placements is not None), None)
        ) is None:
            continue
        remaining_rect = QRectF(layout.sidebar_rect or layout.caption_rect)
        if text_placements and not layout.sidebar_rect:
            remaining_rect.setTop(text_placements[text_elements[-1]][0].bottom() + _compute_gap(sizes))
        if (side_placements := _stack_in_columns(side_elements, remaining_rect, sizes)) is not None:
            return SlideContentLayout(text_placements | side_placements, shrink_level)
    return None


def _lay_out_overflow(
    layout: SlideLayout, text_elements: list[SlideElement], side_elements: list[SlideElement]
) -> ElementPlacements:
    """Return placements with `side_elements` aligned to the bottom and `text_elements` clipped above them."""
    available_rect, sizes = QRectF(layout.sidebar_rect or layout.caption_rect), _SIZE_LEVELS[-1]
    available_rect.setTop(
        max(
            available_rect.top(),
            available_rect.bottom()
            - sum(
                element.compute_min_height(available_rect.width(), sizes) + _compute_gap(sizes)
                for element in side_elements
            ),
        )
    )
    unbounded_rects = (rect.adjusted(0, 0, 0, 1e6) for rect in (layout.caption_rect, available_rect))
    text_placements, side_placements = (
        _stack_elements(elements, rect, sizes) or {}
        for elements, rect in zip((text_elements, side_elements), unbounded_rects, strict=True)
    )
    visible_rect = (
        QRectF(layout.caption_rect)
        if layout.sidebar_rect
        else QRectF(layout.caption_rect.topLeft(), available_rect.topRight())
    )
    return {
        element: (rect & visible_rect, sizes)
        for element, (rect, _) in text_placements.items()
        if rect.intersects(visible_rect)
    } | side_placements


def _compute_gap(sizes: ElementSizes) -> float:
    return sizes.font_size - 3


def _stack_elements(
    elements: Sequence[SlideElement], available_rect: QRectF, sizes: ElementSizes
) -> ElementPlacements | None:
    """Stack `elements` vertically in `available_rect`, or return None if they do not fit.

    The remaining height is distributed among the elements that can expand.
    """
    heights = [element.compute_min_height(available_rect.width(), sizes) for element in elements]
    free_height = available_rect.height() - sum(heights) - _compute_gap(sizes) * (len(elements) - 1)
    if elements and free_height < 0:
        return None
    extra_heights = [
        element.compute_max_height(available_rect.width(), sizes) - height
        for element, height in zip(elements, heights, strict=True)
    ]
    growth_fraction, placements, top = min(1.0, free_height / (sum(extra_heights) or 1)), {}, available_rect.top()
    for element, height, extra_height in zip(elements, heights, extra_heights, strict=True):
        placements[element] = (
            QRectF(available_rect.left(), top, available_rect.width(), height + extra_height * growth_fraction),
            sizes,
        )
        top += height + extra_height * growth_fraction + _compute_gap(sizes)
    return placements


def _stack_in_columns(
    elements: list[SlideElement], available_rect: QRectF, sizes: ElementSizes
) -> ElementPlacements | None:
    """Stack `elements` in the minimum number of columns, or return None if they exceed `available_rect`."""
    for column_count in range(1, max(int(available_rect.width() // (MIN_COLUMN_WIDTH * sizes.zoom)), 1) + 1):
        width = (available_rect.width() - _COLUMN_GAP * (column_count - 1)) / column_count
        remaining_elements = elements
        placements = ElementPlacements()
        for column_index in range(column_count):
            rect = QRectF(
                available_rect.left() + column_index * (width + _COLUMN_GAP),
                available_rect.top(),
                width,
                available_rect.height(),
            )
            candidate_placements = (
                _stack_elements(remaining_elements[:end], rect, sizes) for end in range(len(remaining_elements), 0, -1)
            )
            column_placements = next(filter(None, candidate_placements), ElementPlacements())
            placements, remaining_elements = (
                placements | column_placements,
                remaining_elements[len(column_placements) :],
            )
        if not remaining_elements:
            return placements
    return None


def paint_slide_page(
    painter: QPainter,
    layout: SlideLayout,
    page: SlidePage,
    slide_number_text: str,
    context: RenderContext,
    content_layout: SlideContentLayout | None = None,
) -> None:
    """Paint everything on the slide except its plot. `slide_number_text` has the form "3 / 12"."""
    theme, right = context.theme, layout.slide_rect.right() - SLIDE_MARGIN
    slide_number_position = QPointF(right, layout.title_rect.center().y() + 2)
    paint_aligned_text(
        painter, slide_number_position, slide_number_text, TextStyle(color_name="muted"), theme, anchor_x=1
    )
    content_layout = content_layout or lay_out_slide_content(layout, page)
    footer_text = join_sentences(
        f"No space for: {format_list(content_layout.omitted_names)}." if content_layout.omitted_names else "",
        page.modified_notice if context.is_screen else page.score_text,
    )
    footer_position = QPointF(right, layout.slide_rect.bottom() - 9)
    paint_aligned_text(painter, footer_position, footer_text, TextStyle(color_name="muted"), theme, anchor_x=1)

    title_layouts = (
        lay_out_rich_text(page.title, size, layout.title_rect.width(), is_bold=True) for size in range(22, 13, -1)
    )
    title_layout = next(
        (text_layout for text_layout in title_layouts if text_layout.height <= layout.title_rect.height()), None
    )
    title_layout = title_layout or lay_out_rich_text(page.title, 14, layout.title_rect.width(), is_bold=True)
    painter.save()
    painter.setClipRect(layout.title_rect.adjusted(-4, 0, 4, 0), Qt.ClipOperation.IntersectClip)
    top = max(layout.title_rect.center().y() - title_layout.height / 2, layout.title_rect.top())
    paint_text_runs(painter, QPointF(SLIDE_MARGIN, top), title_layout.runs, theme)
    painter.restore()

    for element, (rect, sizes) in content_layout.placements.items():
        painter.save()
        if isinstance(element, ParagraphElement):
            painter.setClipRect(rect.adjusted(-4, -2, 8, 2), Qt.ClipOperation.IntersectClip)
        element.paint_element(painter, rect, sizes, context)
        painter.restore()
