"""Lays out an axis's tick labels and title, and computes the margin that they need."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from marginlab.app.document.figure_syntax import DECIMAL_POINT, replace_decimal_points
from marginlab.app.plotting.ticks import compute_ticks
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.text.layout import TextStyle
from marginlab.app.rendering.text.text_box import TextBox
from marginlab.app.rendering.viewport import Viewport
from marginlab.core.charts.marks import Axis, Box

TICK_LENGTH, LABEL_GAP = 4.0, 4.0
_MIN_LABEL_SPACING = 7.0  # Between adjacent labels on the x axis.
_MIN_CATEGORY_WIDTH = 24.0
_THREE_LINE_TITLE_MIN_LENGTH = 180.0


class AxisLayout:
    """The ticks and the title of one axis, for a plot of `size` pixels."""

    def __init__(self, axis: Axis, data_bounds: Box, size: QSizeF, is_vertical: bool, context: RenderContext) -> None:
        self.is_vertical, is_serif = is_vertical, context.figure.serif
        self._decimal_separator = context.figure.decimal_separator
        self.tick_style = TextStyle(color_name="muted", is_serif=is_serif)
        user_title = context.figure.y_title if is_vertical else context.figure.x_title
        self._title_style = TextStyle(13, is_serif=is_serif, has_formulas=user_title is not None)
        axis = axis if user_title is None else replace(axis, title=user_title)
        if is_vertical:
            self._length = size.height()
            tick_spacing = self.tick_style.line_height + 1 if axis.ticks else min(75, 16 + self._length / 10)
            self.ticks, self._title = self._choose_ticks(
                axis, data_bounds.bottom, data_bounds.top, tick_spacing, lambda _: self.tick_style.line_height
            )
        else:
            self._length = size.width()
            tick_spacing = _MIN_CATEGORY_WIDTH if axis.ticks else min(90, 24 + self._length / 14)
            measure_extent = (
                (lambda _: 0.0)
                if axis.is_categorical
                else lambda label: self.tick_style.measure_width(label) + _MIN_LABEL_SPACING
            )
            self.ticks, self._title = self._choose_ticks(
                axis, data_bounds.left, data_bounds.right, tick_spacing, measure_extent
            )
            if axis.is_categorical:
                max_label_width = self._length / max(len(self.ticks), 1) - 2
                self.ticks = [(value, self.tick_style.elide_text(name, max_label_width)) for value, name in self.ticks]

    def _choose_ticks(
        self, axis: Axis, low: float, high: float, tick_spacing: float, measure_extent: Callable[[str], float]
    ) -> tuple[list[tuple[float, str]], str]:
        """Return the ticks in [`low`, `high`] and the title, reducing the tick count until no labels overlap."""
        max_ticks, pixels_per_unit = self._length / tick_spacing, self._length / (high - low)
        while True:
            ticks, title = compute_ticks(axis, low, high, max_ticks)
            if self._decimal_separator != DECIMAL_POINT:
                ticks = [(value, replace_decimal_points(label, self._decimal_separator)) for value, label in ticks]
            tick_pairs = itertools.pairwise(ticks)
            if max_ticks <= 1 or all(
                abs(second_value - first_value) * pixels_per_unit
                >= (measure_extent(first_label) + measure_extent(second_label)) / 2
                for (first_value, first_label), (second_value, second_label) in tick_pairs
            ):
                return [(value, label) for value, label in ticks if low <= value <= high], title.lstrip(", ")
            max_ticks /= 1.25

    @property
    def _title_lines(self) -> tuple[str, ...]:
        return self._title_style.wrap_text(
            self._title, self._length + 16, 3 if self._length > _THREE_LINE_TITLE_MIN_LENGTH else 2
        )

    @property
    def required_margin(self) -> float:
        """The margin, in pixels, that the ticks, their labels and the title need."""
        max_label_width = max((self.tick_style.measure_width(label) for _, label in self.ticks), default=0.0)
        labels_size = max_label_width if self.is_vertical else self.tick_style.line_height * bool(self.ticks)
        title_size = self._title_style.measure_height(self._title_lines)
        return (
            TICK_LENGTH
            + LABEL_GAP
            + labels_size
            + (title_size + LABEL_GAP * (1 + self.is_vertical) if title_size else 0.0)
        )

    def compute_tick_positions(self, viewport: Viewport) -> list[float]:
        tick_values = np.array([value for value, _ in self.ticks], float)
        return list(viewport.to_pixels(np.column_stack([tick_values, tick_values]))[:, int(self.is_vertical)].tolist())

    def lay_out_tick_labels(self, viewport: Viewport) -> list[TextBox]:
        plot_rect, offset = viewport.rect, TICK_LENGTH + LABEL_GAP
        return [
            TextBox.from_anchor(label, self.tick_style, QPointF(plot_rect.left() - offset + 1, pixel), anchor_x=1)
            if self.is_vertical
            else TextBox.from_anchor(
                label, self.tick_style, QPointF(pixel, plot_rect.bottom() + offset - 0.5), anchor_y=0
            )
            for pixel, (_, label) in zip(self.compute_tick_positions(viewport), self.ticks, strict=True)
        ]

    def lay_out_title(self, plot_rect: QRectF, margin: float) -> list[TextBox]:
        """Return the lines of the title, at the outer edge of a `margin` around `plot_rect`."""
        style, text_boxes = self._title_style, []
        for line in self._title_lines if self.is_vertical else reversed(self._title_lines):
            size = style.measure_size(line)
            length, height = min(size.width(), self._length + 16), size.height()
            if self.is_vertical:
                line_rect = QRectF(plot_rect.left() - margin, plot_rect.center().y() - length / 2, height, length)
            else:
                line_rect = QRectF(
                    plot_rect.center().x() - length / 2, plot_rect.bottom() + margin - height, length, height
                )
            text_boxes.append(TextBox(line, line_rect, style, self.is_vertical))
            margin -= height
        return text_boxes
