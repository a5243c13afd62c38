"""Dragging the legend, and dragging points under it."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from pytest import approx

from tests.support.figure_layouts import assert_no_occlusion, create_two_cluster_document
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER


def test_legend_can_be_dragged_moved_outside_and_reset(gui):
    def get_legend_rect():
        gui.wait_until_idle()
        return gui.canvas.get_figure_layout().groups[0].legend.rect

    original_document, plot_rect = gui.session.store.document, gui.canvas.get_viewports()[0].rect
    target_pixel = plot_rect.center().toPoint() + QPoint(0, -120)
    gui.drag_on_widget(gui.canvas, get_legend_rect().center().toPoint(), target_pixel)
    x_fraction, y_fraction = gui.session.store.document.view.figure.legend
    assert (
        plot_rect.left() + x_fraction * plot_rect.width(),
        plot_rect.top() + y_fraction * plot_rect.height(),
    ) == approx(target_pixel.toTuple(), abs=2)
    gui.drag_on_widget(gui.canvas, get_legend_rect().topLeft().toPoint() + QPoint(3, 3), QPoint(2, 2))
    assert not get_legend_rect().intersects(gui.canvas.get_viewports()[0].rect)
    QTest.mouseDClick(gui.canvas, LEFT_BUTTON, NO_MODIFIER, get_legend_rect().center().toPoint())
    assert gui.session.store.document == original_document


def test_layout_is_locked_while_point_is_dragged_under_legend(create_gui):
    gui = create_gui(create_two_cluster_document())
    plot_rect, legend_rect = gui.canvas.get_viewports()[0].rect, gui.canvas.get_figure_layout().groups[0].legend.rect
    assert plot_rect.contains(legend_rect)
    target_pixel = legend_rect.center().toPoint()
    gui.drag_on_widget(gui.canvas, gui.to_canvas_pixel(gui.data.X[0]), target_pixel, release=False)
    gui.wait_until_idle()
    assert gui.canvas.get_viewports()[0].rect == plot_rect
    assert gui.canvas.get_figure_layout().groups[0].legend.rect.topLeft() == legend_rect.topLeft()
    QTest.mouseRelease(gui.canvas, LEFT_BUTTON, NO_MODIFIER, target_pixel)
    gui.wait_until_idle()
    assert_no_occlusion(gui.canvas.get_figure_layout())
