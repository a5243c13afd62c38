"""Row weights, class weights and ν in the window."""

import numpy as np
from PySide6.QtWidgets import QInputDialog
from pytest import approx
from sklearn.svm import SVC, NuSVC

from marginlab.app.document.document import Document
from marginlab.app.document.table_edits import paste_cells
from marginlab.core.datasets import built_in


def open_lab_data(gui):
    """Load the built-in dataset "lab" in `gui`, expand the advanced settings, and return the training X and codes."""
    gui.window.session.store.edit_document("Open", lambda _: Document.from_dataset(built_in("lab")))
    gui.wait_until_idle()
    gui.click_button("More")
    return gui.data.X[~gui.data.is_test], gui.data.codes[~gui.data.is_test]


def test_weight_of_the_selection_changes_the_fit_and_the_marker_area(gui):
    X, codes = open_lab_data(gui)
    gui.window.session.store.select_rows(np.array([0, 3]))
    gui.trigger_command("weight")
    dialog = gui.wait_for_dialog(QInputDialog)
    dialog.setTextValue("4")
    dialog.accept()
    gui.wait_until_idle()
    sample_weights = np.where(np.isin(np.arange(len(X)), [0, 3]), 4, 1)
    expected_w = SVC(kernel="linear", tol=1e-9).fit(X, codes, sample_weight=sample_weights).coef_[0]
    assert gui.view_model.model.w == approx(expected_w, abs=1e-4)
    marks = gui.view_model.projected_points.build_marks()
    assert np.vstack([mark.points for mark in marks if mark.size == 2]) == approx(X[[0, 3]])

    document = paste_cells(gui.window.session.store.document, np.array([1, 2]), 4, "0\n1/2", 6)
    assert document.data.weights[:4].tolist() == [4, 0, 0.5, 4]
    assert 1 in document.visible_rows
    assert 1 not in document.problem.split.train_rows


def test_class_weight_field_multiplies_the_cost_of_its_class(gui):
    X, codes = open_lab_data(gui)
    gui.select_option("Class weights", "Custom")
    gui.fill_field("Weight of 1", "5")
    expected_w = SVC(kernel="linear", class_weight={1: 5}, tol=1e-9).fit(X, codes).coef_[0]
    assert gui.view_model.model.w == approx(expected_w, abs=1e-4)
    assert dict(gui.window.session.store.document.with_class_renamed(1, "b").problem.learner.class_weight)["b"] == 5


def test_nu_field_sets_the_cost_and_shows_its_card(gui):
    X, codes = open_lab_data(gui)
    gui.fill_field("Nu ν", "0.65")
    expected_cost = abs(NuSVC(kernel="linear", nu=0.65, tol=1e-9).fit(X, codes).dual_coef_).max()
    assert gui.view_model.model.equivalent_cost == approx(expected_cost, rel=1e-4)
    assert "ν and its bounds" in [card.title for card in gui.view_model.model.build_explanation().cards]
