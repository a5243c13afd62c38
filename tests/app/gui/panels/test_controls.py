"""Tests of the sliders and number fields."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QSlider

from marginlab.app.cli.commands import run_cli
from marginlab.app.io.serialization import save_project
from marginlab.core import SVM
from tests.support.mixed_scale_data import create_mixed_scale_document
from tests.support.widget_queries import trigger_refit


@pytest.mark.parametrize("moves_slider_first", [False, True])
def test_typed_gamma_matches_gamma_option(create_gui, capsys, tmp_path, moves_slider_first):
    save_project(create_mixed_scale_document(), project_path := tmp_path / "uneven.marginlab")
    assert run_cli(["fit", str(project_path), "--gamma", "0.002", "--json"]) == 0
    cli_report = json.loads(capsys.readouterr().out)

    gui = create_gui(create_mixed_scale_document())
    if moves_slider_first:
        QTest.mouseClick(gui.find_widget("Gamma γ", QSlider), Qt.MouseButton.LeftButton)
        assert gui.view_model.fit.learner.gamma != 0.5
    assert gui.view_model.fit.learner.standardize
    gui.fill_field("Gamma γ", "0.002")
    assert not gui.view_model.fit.learner.standardize
    assert len(gui.view_model.fit.model.support) == cli_report["support_vectors"]
    assert gui.view_model.fit.model.objective == pytest.approx(cli_report["objective"])


def test_typed_gamma_preserves_explicit_standardization(create_gui):
    gui = create_gui(create_mixed_scale_document().with_params(standardize=True))
    gui.fill_field("Gamma γ", "2")
    assert (gui.view_model.fit.learner.gamma, gui.view_model.fit.learner.standardize) == (2, True)


def test_slider_drag_refits_and_is_one_undo_step(gui):
    slider = gui.find_widget("Cost C", QSlider)
    gui.drag_on_widget(slider, QPoint(70, 8), QPoint(0, 8))
    assert gui.view_model.model.equivalent_cost == 1e-4
    gui.trigger_command("undo")
    assert gui.session.store.document.problem.learner == SVM()


@pytest.mark.parametrize(
    ("typed_text", "expected_message"),
    [("-3", "Cost C must be a number from"), ("lots", "not a number"), ("1,000", "comma")],
)
def test_invalid_number_posts_notice_and_preserves_learner(gui, qtbot, typed_text, expected_message):
    with qtbot.waitSignal(gui.session.store.notice_posted) as notice:
        gui.fill_field("Cost C", typed_text)
    assert expected_message in notice.args[0]
    assert gui.session.store.document.problem.learner == SVM()
    gui.fill_field("Cost C", "0,5")
    assert gui.view_model.model.equivalent_cost == 0.5


def test_enter_returns_focus_to_plot_without_adding_point(gui):
    gui.fill_field("Cost C", "10")
    gui.press_keys("Return")
    gui.press_keys("Space")
    assert (len(gui.data), gui.window.player.is_playing) == (24, True)


def test_refit_preserves_number_field_selection_and_cursor(gui):
    gui.click_button("More")
    (line_edit := gui.find_widget("Slack budget", QLineEdit)).setFocus(Qt.FocusReason.TabFocusReason)
    trigger_refit(gui)
    gui.type_text("5\n")
    assert gui.session.store.document.problem.learner.budget == 5
    line_edit.setFocus()
    line_edit.setCursorPosition(0)
    trigger_refit(gui)
    gui.type_text("1\n")
    assert gui.session.store.document.problem.learner.budget == 15
