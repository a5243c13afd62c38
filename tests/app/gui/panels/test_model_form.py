"""Tests of the Model tab."""

import numpy as np
import pytest
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLabel,
)
from pytest import approx
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.core import SVM, Perceptron
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.learners import LEARNERS
from tests.support.gui_driver import process_events
from tests.support.mixed_scale_data import create_mixed_scale_document
from tests.support.widget_queries import get_control_names


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_model_tab_does_not_scroll_at_1366_by_700(gui, algorithm):
    gui.window.resize(1366, 700)
    gui.trigger_command("data lab-three-classes")
    gui.trigger_command(f"algorithm {algorithm}")
    process_events()
    assert gui.window.model_form.height() <= gui.window.model_form.parentWidget().height()


def test_collapsed_setting_shows_removable_chip(gui):
    gui.click_button("More")
    gui.click_button("Standardize")
    gui.fill_field("Slack budget", "2")
    gui.click_button("More")
    assert get_control_names(gui, "chip") == ["Remove Slack budget 2", "Remove Standardize"]
    gui.click_button("Remove Standardize")
    gui.click_button("Remove Slack budget 2")
    assert (gui.session.store.document.problem.learner, get_control_names(gui, "chip")) == (SVM(), [])


def test_nonstandard_perceptron_convention_shows_chips(gui):
    gui.select_option("Algorithm", "Perceptron")
    gui.select_option("Convention", "Strict f > 0, y = 0, 1")
    assert gui.session.store.document.problem.learner == Perceptron(rule="zero-one", at_zero="negative")
    assert get_control_names(gui, "chip") == []
    gui.click_button("More")
    gui.select_option("When f is zero", "It is a mistake")
    assert (len(get_control_names(gui, "chip")), gui.find_widget("Convention", QComboBox).currentText()) == (
        2,
        "Another, set under More",
    )
    gui.click_button("Remove When f is zero: it is a mistake")
    assert gui.find_widget("Convention", QComboBox).currentText().startswith("CS229")


def test_settings_of_other_tabs_show_chips(gui):
    gui.trigger_command("data iris")
    gui.click_button("Model")
    gui.click_button("Remove 2 of 4 features")
    gui.trigger_command("mode normal")
    assert get_control_names(gui, "chip") == ["Remove Without virginica", "Remove Along the normal"]
    gui.click_button("Remove Along the normal")
    gui.click_button("Remove Without virginica")
    assert (gui.view_model.mode, gui.view_model.fit.split.X[gui.view_model.fit.split.train_rows].shape) == (
        "plane",
        (150, 4),
    )


def test_auto_gamma_is_constant_while_points_move(create_gui):
    gui = create_gui(Document.from_dataset(built_in("moons")).with_params(kernel="radial"))
    original_data, gamma = gui.data, gui.view_model.fit.learner.gamma
    gui.drag_on_plot(original_data.X[0], original_data.X.mean(axis=0))
    assert (gui.data.X != original_data.X).any()
    assert gui.view_model.fit.learner.gamma == gamma == approx(1 / original_data.X.var(axis=0, ddof=1).sum())


def test_standardize_is_visible_only_if_scale_mismatch_affects_learner(create_gui):
    gui = create_gui(create_mixed_scale_document().with_params(kernel="polynomial"))

    def is_checkbox_visible():
        gui.wait_until_idle()
        return any(
            checkbox.isVisible() and checkbox.text() == "Standardize" for checkbox in gui.window.findChildren(QCheckBox)
        )

    gui.click_button("Standardize")
    assert gui.view_model.fit.learner.standardize
    assert is_checkbox_visible()
    gui.trigger_command("algorithm lda")
    assert not is_checkbox_visible()
    gui.trigger_command("algorithm svm")
    gui.trigger_command("data moons")
    assert not is_checkbox_visible()


def test_balanced_fit_matches_sklearn(create_gui):
    codes = (np.arange(80) % 8 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(80, 2)) + codes[:, None]
    gui = create_gui(Document.from_dataset(Dataset.from_arrays("Rare", ("x1", "x2"), X, "AB", codes), SVM()))
    gui.click_button("More")
    gui.select_option("Class weights", "Balanced")
    assert gui.view_model.fit.model.w == approx(
        SVC(kernel="linear", class_weight="balanced", tol=1e-8).fit(X, codes).coef_[0], rel=1e-4
    )


def test_switching_learners_preserves_parameters(gui):
    gui.select_option("Kernel", "RBF")
    gui.fill_field("Cost C", "10")
    gui.select_option("Algorithm", "Perceptron")
    gui.select_option("Algorithm", "Support vector machine")
    assert gui.session.store.document.problem.requested_learner == SVM(kernel="radial", cost=10)


def test_gamma_slider_labels_depend_on_kernel(gui):
    expected_labels = {"RBF": "local", "Polynomial": "high-order terms", "Sigmoid": "saturated"}
    for kernel_label, expected_label in expected_labels.items():
        gui.select_option("Kernel", kernel_label)
        visible_texts = {label.text() for label in gui.window.findChildren(QLabel) if label.isVisible()}
        assert visible_texts & set(expected_labels.values()) == {expected_label}
