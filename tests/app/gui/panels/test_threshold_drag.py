"""Dragging the decision threshold along the ROC curve."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtTest import QTest
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.gui.panels.chart_dialog import ChartDialog
from marginlab.app.rendering.scenes import compute_chart_viewport
from marginlab.core.datasets import built_in
from tests.app.plotting.test_probability_layer import create_document
from tests.support.gui_driver import LEFT_BUTTON, to_chart_pixel, wait_until


def test_drag_on_roc_curve_sets_threshold_and_chip_resets_it(create_gui):
    gui = create_gui(create_document().with_view(drawer=None))
    view = gui.window.score_panel.chart_stack.chart_views[1]
    viewport = compute_chart_viewport(view.chart.scene, QRectF(view.rect()))
    start_pixel, end_pixel = (
        viewport.to_pixel(point).toPoint() for point in (view.chart.drag_handle, np.array([1.02, 1.02]))
    )
    gui.drag_on_widget(view, start_pixel, end_pixel)
    assert gui.view_model.metrics[0].confusion_matrix.tolist() == [[0, 45], [0, 45]]
    assert not gui.window.findChild(ChartDialog)
    gui.click_button(f"Remove Threshold f = {gui.session.store.document.view.threshold:g}".replace("-", "−"))
    assert gui.view_model.model.threshold == 0


def test_drag_in_enlarged_roc_chart_sets_threshold_without_panning(create_gui):
    gui = create_gui(create_document().with_view(drawer=None))
    QTest.mouseClick(gui.window.score_panel.chart_stack.chart_views[1], LEFT_BUTTON)
    wait_until(lambda: gui.window.findChild(ChartDialog))
    dialog = gui.window.findChild(ChartDialog)
    gui.wait_until_idle()
    start_pixel, end_pixel = (to_chart_pixel(dialog, point).toPoint() for point in (dialog.chart.drag_handle, (0, 0)))
    gui.drag_on_widget(dialog.plot_widget.viewport(), start_pixel, end_pixel)
    assert gui.view_model.metrics[0].confusion_matrix.tolist() == [[45, 0], [45, 0]]
    assert dialog.plot_widget.viewRange()[0] == approx([-0.03, 1.03])


def test_drag_on_roc_curve_in_presenter_updates_boundary_and_confusion_matrix(gui):
    slide = Slide(create_document().with_view(drawer=None), "Threshold", show=("confusion", "roc"))
    gui.window.lesson_controller.open_lesson(Lesson("Threshold", (slide,)))
    gui.trigger_command("present")
    presenter = gui.window.presenter
    rect, chart = presenter._content_layout.chart_rects[1]
    start_pixel, end_pixel = (
        (compute_chart_viewport(chart.scene, rect).to_pixel(point) * presenter.slide_layout.scale).toPoint()
        for point in (chart.drag_handle, np.array([1.02, 1.02]))
    )
    gui.drag_on_widget(presenter, start_pixel, end_pixel)
    assert set(gui.view_model.model.predict(gui.data.X)) == {"b"}
    assert gui.session.scheduler.slide_page.charts[1].drag_handle == approx([1, 1])
    gui.press_keys("R")
    assert gui.view_model.model.threshold == 0


def test_threshold_with_many_classes_refits_the_roc_class_against_the_rest(create_gui):
    gui = create_gui(Document.from_dataset(built_in("iris")).with_view(drawer=None, panel="score"))
    chart_stack = gui.window.score_panel.chart_stack
    assert chart_stack.chart_views[1].chart.drag_handle is None
    gui.select_option("ROC curve for", "setosa against the rest")
    gui.click_button("Set a threshold for this class")
    assert chart_stack.chart_views[1].chart.drag_handle is not None
    gui.fill_field("Threshold on f", "-1000")
    assert gui.view_model.metrics[0].confusion_matrix.tolist() == [[0, 100], [0, 50]]
    gui.trigger_command("undo")
    assert len(gui.view_model.model.classes) == 3
