"""Announcements for screen readers, the dimming of stale results, and labels that depend on the task."""

import threading

import pytest
from PySide6.QtTest import QTest

from marginlab.app.document.document import create_example_document
from marginlab.app.gui import plot_announcer
from marginlab.app.gui.stale_result_overlay import StaleResultOverlay
from marginlab.app.plotting import pipeline
from marginlab.core.model_selection.validation_set import VALIDATION_SET
from tests.support.example_documents import create_four_point_document
from tests.support.gui_driver import LEFT_BUTTON, wait_until
from tests.support.view_models import build_view_model


@pytest.fixture
def announcements(monkeypatch):
    announced_texts = []
    monkeypatch.setattr(plot_announcer, "announce_text", lambda widget, text: announced_texts.append(text))
    return announced_texts


def test_drag_is_announced_once_after_release_and_is_not_dimmed(create_gui, announcements):
    gui = create_gui(create_four_point_document())
    wait_until(lambda: "margin M: 1," in gui.canvas.accessibleDescription(), 10)
    gui.drag_on_plot((3, 3), (4, 3), release=False)
    gui.wait_until_idle()
    QTest.qWait(450)
    assert announcements == []
    assert not gui.canvas.findChild(StaleResultOverlay).isVisible()
    QTest.mouseRelease(gui.canvas, LEFT_BUTTON, pos=gui.to_canvas_pixel((4, 3)))
    wait_until(lambda: announcements, 10)
    [announcement] = announcements
    assert "margin M: 1.5" in announcement or "margin M: 1.49" in announcement  # The drag ends on a whole pixel.
    assert gui.canvas.accessibleDescription().startswith(announcement)


def test_stale_result_is_dimmed_until_refit_finishes(gui, monkeypatch):
    fit_release_event, fit_or_reuse = threading.Event(), pipeline.fit_or_reuse

    def fit_after_release(*arguments):
        fit_release_event.wait(10)
        return fit_or_reuse(*arguments)

    monkeypatch.setattr(pipeline, "fit_or_reuse", fit_after_release)
    overlay = gui.canvas.findChild(StaleResultOverlay)
    gui.session.store.edit_document("Change cost", lambda document: document.with_params(cost=7))
    assert not overlay.isVisible()
    wait_until(overlay.isVisible, 5)
    fit_release_event.set()
    gui.wait_until_idle()
    assert not overlay.isVisible()


def test_show_menu_uses_layer_titles_of_current_task(gui):
    margins_action = gui.window.menu_manager.actions["layer margins"]
    gui.trigger_command("algorithm svr")
    assert "tube" in margins_action.text().lower()
    gui.trigger_command("algorithm svm")
    assert margins_action.text() == "Margins"


@pytest.mark.parametrize(("folds", "expected_title"), [(5, "Test accuracy"), (VALIDATION_SET, "Validation accuracy")])
def test_sweep_chart_names_held_out_rows(folds, expected_title):
    document = create_example_document().with_selection(test_share=0.25)
    view_model = build_view_model(document, timeline="cost", folds=folds)
    assert expected_title in [chart.scene.title for chart in view_model.charts]
