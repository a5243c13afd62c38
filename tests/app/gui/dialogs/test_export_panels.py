"""The export dialog draws other data sets as panels, and animates a selected sweep."""

import shlex

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QGuiApplication

from marginlab.app import platform_info
from marginlab.app.cli.commands import run_cli
from marginlab.app.document.figure_options import FigureOptions, PageSize
from marginlab.app.gui.dialogs.export import ExportDialog
from marginlab.app.io.serialization import encode_project


def open_export_dialog(gui):
    gui.window.session.store.load_document("Load", lambda document: document.with_built_in("circles"))
    gui.window.session.store.set_view(figure=FigureOptions(size=PageSize(600, 400), fps=5))
    gui.wait_until_idle()
    gui.trigger_command("export")
    return gui.wait_for_dialog(ExportDialog)


def trigger_add_action(gui, dialog, title):
    [action] = [action for action in dialog.form.panel_sources_field.menu.actions() if action.text() == title]
    action.trigger()
    gui.wait_until_idle()


def test_additional_datasets_are_exported_as_panels_and_not_saved(gui, tmp_path):
    (table_path := tmp_path / "four;points.csv").write_text("a,b,label\n0,0,no\n0,1,no\n2,0,yes\n2,1,yes\n")
    dialog = open_export_dialog(gui)
    trigger_add_action(gui, dialog, "Moons")
    trigger_add_action(gui, dialog, "File…")
    gui.select_file(table_path)
    assert dialog.format_dropdown.findText("Animated GIF") == -1
    gui.select_option("Format", "SVG drawing", dialog)
    gui.click_button("Export…", dialog)
    gui.select_file(output_path := tmp_path / "panels.svg")
    for expected_title in ("Circles", "Moons", "four;points"):
        assert expected_title in output_path.read_text("utf-8")
    assert b"four;points" not in encode_project(gui.window.session.store.document)


@pytest.mark.parametrize("is_edited", [False, True])
def test_copied_command_reproduces_panels_with_other_data(gui, tmp_path, monkeypatch, is_edited):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(platform_info, "IS_WINDOWS", False)  # `shlex` parses only POSIX quoting.
    (table_path := tmp_path / "four points.csv").write_text("a,b,label\n0,0,no\n0,1,no\n2,0,yes\n2,1,yes\n")
    store = gui.session.store
    store.load_document("Load", lambda document: document.with_built_in("circles"))
    if is_edited:
        store.edit_document(
            "Delete", lambda document: document.with_problem(data=document.data.without_rows(np.array([0])))
        )
    store.edit_document("Pin", lambda document: document.with_pin().with_params(kernel="radial", cost=3))
    store.set_view(mode="panels", layers=store.document.view.layers - {"support"} | {"slack"})
    store.set_view(figure=FigureOptions(size=PageSize(600, 600)))
    gui.trigger_command("export")
    dialog = gui.wait_for_dialog(ExportDialog)
    trigger_add_action(gui, dialog, "Moons")
    trigger_add_action(gui, dialog, "File…")
    gui.select_file(table_path)
    gui.click_button("Copy as command", dialog)
    if is_edited:
        gui.select_file(tmp_path / "copy.marginlab")
    _, *arguments, _ = shlex.split(QGuiApplication.clipboard().text())
    assert arguments[1] == (str(tmp_path / "copy.marginlab") if is_edited else "circles")
    dialog.export_to_path(tmp_path / "window.png")
    gui.wait_until_idle()
    assert run_cli([*arguments, "command.png"]) == 0
    with Image.open("window.png") as window_image, Image.open("command.png") as command_image:
        assert np.array_equal(window_image, command_image)


def test_missing_panel_file_disables_export(gui):
    dialog = open_export_dialog(gui)
    gui.fill_field("Other data", "missing.csv")
    assert "no file called missing.csv" in dialog.message_label.text()
    assert not dialog.export_button.isEnabled()


def test_selected_sweep_is_animated_and_copied_as_command(gui, tmp_path, monkeypatch):
    monkeypatch.setattr("marginlab.app.rendering.export.figure_drawings.MAX_FRAMES", 3)
    dialog = open_export_dialog(gui)
    assert not dialog.timeline_dropdown.isVisible()
    gui.select_option("Format", "Animated GIF", dialog)
    gui.select_option("Animate", "Sweep cost", dialog)
    gui.click_button("Copy as command", dialog)
    assert "--sweep cost" in QGuiApplication.clipboard().text()
    gui.click_button("Export…", dialog)
    gui.select_file(output_path := tmp_path / "sweep.gif")
    with Image.open(output_path) as animation:
        assert (animation.n_frames, animation.info["duration"]) == (3, 200)
    assert gui.window.session.store.document.view.timeline is None
