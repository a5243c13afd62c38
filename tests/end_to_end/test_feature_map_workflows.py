"""Choosing a feature map in the window, and viewing the feature space."""

from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QScrollArea
from pytest import approx

from marginlab.app.gui.commands.factories import load_blank_page
from marginlab.core import SVM, MaximalMargin
from tests.support.gui_driver import wait_until
from tests.support.view_models import create_document


def create_xor_document(learner):
    X = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
    return create_document(X, -X.prod(axis=1)).with_problem(learner=learner)


def test_custom_feature_map_separates_xor_and_undefined_map_is_rejected(create_gui):
    gui, notice_messages = create_gui(create_xor_document(MaximalMargin())), []
    gui.session.store.notice_posted.connect(notice_messages.append)
    assert gui.view_model.model is None
    gui.click_button("More")
    gui.select_option("Feature map", "Custom φ(x)")
    gui.fill_field("φ(x)", "x1, x1*x2")
    assert np.abs(gui.view_model.model.w) == approx([0, 1])

    gui.fill_field("φ(x)", "x1, log(x2)")
    assert "log(x₂) is undefined" in notice_messages[-1]
    assert gui.view_model.fit.learner.feature_map == "x1, x1*x2"


def test_dropdown_sets_the_square_and_product_parameters(create_gui):
    gui = create_gui(create_xor_document(SVM(polynomial_features=3)))
    gui.click_button("More")
    gui.select_option("Feature map", "Add squares and products")
    assert gui.view_model.fit.learner == SVM(square_terms=True, product_terms=True)
    gui.select_option("Feature map", "None")
    assert gui.view_model.fit.learner == SVM()


def test_feature_space_view_animates_updates_on_drag_and_rotates(create_gui):
    gui = create_gui(create_xor_document(SVM(feature_map="x1, x1*x2")))
    gui.window.player.set_linked_view("features")
    assert gui.session.store.document.view.lift.height == 0
    wait_until(lambda: gui.session.store.document.view.lift.height == 1)
    gui.wait_until_idle()

    start_pixel, end_pixel = (
        gui.canvas.get_viewports()[0].to_pixel(np.array(x)) * gui.canvas.scale for x in ([1, 1], [0.5, 0.5])
    )
    gui.drag_on_widget(gui.canvas, start_pixel.toPoint(), end_pixel.toPoint())
    x1, x2 = gui.data.X.T
    assert x1.sum() == approx(-0.5, abs=0.1)
    assert gui.view_model.linked_view.positions == approx(np.column_stack([x1, x1 * x2]))

    gui.session.store.edit_document("Change map", lambda document: document.with_params(feature_map="x1, x2, x1*x2"))
    azimuth = gui.view_model.document.view.lift.azimuth
    start_pixel = QPoint(gui.canvas.width() * 3 // 4, gui.canvas.height() * 3 // 4)
    gui.drag_on_widget(gui.canvas, start_pixel, start_pixel + QPoint(40, 0))
    assert gui.view_model.document.view.lift.azimuth != azimuth


@pytest.mark.parametrize("feature_count", [1, 3])
def test_clicks_add_points_to_a_blank_page_with_any_feature_count(gui, feature_count):
    load_blank_page(SimpleNamespace(session=gui.session), feature_count)
    gui.wait_until_idle()
    gui.click_plot([-1, 0])
    gui.wait_until_idle()
    gui.click_plot([1, 0])
    assert gui.data.X.shape == (2, feature_count)
    assert np.isfinite(gui.data.X).all()


def test_drag_outside_feature_map_domain_keeps_last_valid_fit(create_gui):
    gui, notice_messages = create_gui(create_xor_document(SVM(feature_map="log(x1 + x2 + 2.1), x1*x2"))), []
    gui.session.store.notice_posted.connect(notice_messages.append)
    gui.drag_on_plot([1, 1], [-1.1, -1.1])
    assert "is undefined" in notice_messages[-1]
    assert gui.view_model.model is not None
    assert -2.1 < gui.data.X[3].sum() < 0


@pytest.mark.parametrize(
    "learner",
    [SVM(feature_map="x1, x1*x2"), SVM(polynomial_features=3), SVM(kernel="sigmoid"), SVM(kernel="polynomial")],
)
def test_model_tab_does_not_scroll_with_advanced_settings_expanded(create_gui, learner):
    gui = create_gui(create_xor_document(learner).with_view(beside="features"))
    gui.window.resize(1366, 768)
    gui.click_button("More")
    pin_button = gui.find_widget("Pin this fit")
    [scroll_area] = [area for area in gui.window.findChildren(QScrollArea) if area.isAncestorOf(pin_button)]
    assert scroll_area.verticalScrollBar().maximum() == 0
