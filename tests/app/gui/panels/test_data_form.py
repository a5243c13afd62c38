"""Tests of the Data tab."""

import numpy as np
from PySide6.QtWidgets import QAbstractButton, QDialog

from marginlab.app.document.document import Document
from marginlab.app.gui.panels import data_form
from marginlab.core.datasets.dataset import Dataset
from tests.support.widget_queries import find_visible_controls


def test_review_button_opens_import_preview(gui, tmp_path):
    gui.click_button("Data", parent=gui.window.left_tabs)
    assert [
        widget.text()
        for widget in find_visible_controls(gui.window.data_form, QAbstractButton)
        if "read" in widget.text()
    ] == []
    (path := tmp_path / "a.csv").write_text("u,v,label\n1.5,2.5,a\n2.5,1.5,b\n3.5,3.2,a\n4.5,0.5,b\n")
    gui.window.file_controller.open_file(path)
    gui.click_button("How the file was read")
    assert type(gui.wait_for_dialog(QDialog)).__name__ == "ImportPreviewDialog"


def test_drag_does_not_rebuild_feature_list(create_gui, monkeypatch):
    X = np.random.default_rng(0).normal(size=(20, 2300))
    data = Dataset.from_arrays("Genes", [f"g{n}" for n in range(2300)], X, "ab", np.arange(20) % 2)
    gui = create_gui(Document.from_dataset(data).with_projection("slice"))
    gui.click_button("Data", parent=gui.window.left_tabs)
    formatted_names = []
    monkeypatch.setattr(data_form, "format_feature_name", lambda name: formatted_names.append(name) or name)
    position = gui.view_model.projected_points.positions[0]
    gui.drag_on_plot(position, position + 0.3)
    assert (np.array_equal(gui.data.X, X), formatted_names) == (False, [])


def test_generator_parameter_preserves_selection_and_class_names(gui):
    gui.trigger_command("data moons")
    gui.window.toolbox.rename_class("Z")  # Renames class A, which then sorts last.
    selection_changes = {"test_share": 0.3, "test_seed": 4, "positive": "B", "features": (1,)}
    gui.session.store.edit_document("Choose", lambda document: document.with_selection(**selection_changes))
    initial_document = gui.session.store.document
    gui.fill_field("Noise", "0.9")
    assert not np.array_equal(gui.data.X, initial_document.data.X)
    assert gui.session.store.document.problem.selection == initial_document.problem.selection
    assert [gui.data.classes[code] for code in gui.data.codes[:2]] == ["Z", "B"]
