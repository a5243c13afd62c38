"""The legend uses the requested position or a free corner."""

import numpy as np
import pytest
from PySide6.QtCore import QRectF

from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.figure_layout import lay_out_figure
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.core.charts.marks import Lines, Markers
from tests.support.figure_layouts import PAGE, create_scene

pytestmark = pytest.mark.usefixtures("desktop")


def get_legend_and_plot_rects(scene, position="auto"):
    group = lay_out_figure(PAGE, [scene], RenderContext(LIGHT_THEME, figure=FigureOptions(legend=position))).groups[0]
    return group.legend and group.legend.rect, group.subplots[0].viewport.rect


def test_legend_uses_free_corner_or_moves_outside():
    three_corner_markers = Markers(np.array([[0.05, 0.96], [0.95, 0.96], [0.05, 0.04]]), "point", 0)
    legend_rect, plot_rect = get_legend_and_plot_rects(create_scene(three_corner_markers))
    assert QRectF(plot_rect.center(), plot_rect.bottomRight()).contains(legend_rect)
    legend_rect, plot_rect = get_legend_and_plot_rects(
        create_scene(three_corner_markers, Lines([np.array([[0.9, -1], [0.95, 2]])], "boundary"))
    )
    assert not legend_rect.intersects(plot_rect)


def test_legend_uses_requested_position():
    assert get_legend_and_plot_rects(create_scene(), "none")[0] is None
    legend_rect, plot_rect = get_legend_and_plot_rects(create_scene(), "outside")
    assert not legend_rect.intersects(plot_rect)
    legend_rect, plot_rect = get_legend_and_plot_rects(create_scene(), "bottom-right")
    assert QRectF(plot_rect.center(), plot_rect.bottomRight()).contains(legend_rect)
    legend_rect, plot_rect = get_legend_and_plot_rects(create_scene(), (0.5, 0.5))
    assert (legend_rect.center() - plot_rect.center()).manhattanLength() < 0.01
