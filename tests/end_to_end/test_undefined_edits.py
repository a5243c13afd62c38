"""Tests that moving a point outside the domain of a custom feature map or kernel keeps the last valid fit."""

import numpy as np
import pytest

from marginlab.core import SVM
from tests.support.view_models import create_document

POINTS = np.array([[0.2, 1], [1, 3], [4, 1], [5, 3]])
LEARNERS = [SVM(feature_map="sqrt(x1), x2"), SVM(kernel="custom", kernel_formula="sqrt(x1*z1) + x2*z2")]


def open_document(create_gui, learner, X=POINTS):
    """Return a `GuiDriver` that fits `learner` to `X`, and a list that collects its notice messages."""
    gui, notice_messages = create_gui(create_document(X, np.array([-1, -1, 1, 1])).with_problem(learner=learner)), []
    gui.session.store.notice_posted.connect(notice_messages.append)
    return gui, notice_messages


def edit_first_cell(gui, text):
    """Enter `text` as the first feature of the first row in the table of `gui`."""
    gui.window.toggle_drawer_page("points")
    gui.wait_until_idle()
    table_model = gui.points_page.model
    table_model.setData(table_model.index(0, 0), text)
    gui.wait_until_idle()


@pytest.mark.parametrize("learner", LEARNERS)
def test_table_edit_to_undefined_point_is_refused(create_gui, learner):
    gui, notice_messages = open_document(create_gui, learner)
    edit_first_cell(gui, "-1")
    assert np.array_equal(gui.data.X, POINTS)
    assert gui.view_model.model is not None
    assert "undefined" in notice_messages[-1] or "not finite" in notice_messages[-1]


@pytest.mark.parametrize("learner", LEARNERS)
def test_one_of_several_undefined_points_is_editable(create_gui, learner):
    gui, _ = open_document(create_gui, learner, POINTS - [2, 0])
    edit_first_cell(gui, "0.5")
    assert gui.data.X[0, 0] == 0.5


def test_drag_stops_at_kernel_domain_boundary(create_gui):
    gui, notice_messages = open_document(create_gui, LEARNERS[1])
    gui.drag_on_plot((1, 3), (-0.2, 3))
    gui.wait_until_idle()
    assert 0 <= gui.data.X[1, 0] < 1
    assert gui.view_model.model is not None
    assert "not finite" in notice_messages[-1]
