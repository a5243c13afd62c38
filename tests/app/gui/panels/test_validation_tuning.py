"""Tuning on a validation set and support vector counts, in the window and the command, compared with scikit-learn."""

import json

import numpy as np
from pytest import approx
from sklearn.svm import SVC

from marginlab.app.cli.commands import run_cli
from marginlab.app.io.serialization import save_project
from tests.support.scoring import copy_table_rows, get_train_test_arrays


def test_window_and_command_tune_on_validation_set(split_gui, tmp_path, capsys):
    gui, panel = split_gui, split_gui.window.tuning_panel
    gui.click_button("Tune")
    gui.fill_field("Values of cost", "1/10 sqrt(100)")
    gui.fill_field("Values of γ", "2")
    gui.click_button("Validation set")
    gui.click_button("Validate")
    training_arrays, validation_arrays = get_train_test_arrays(gui)
    estimators = [SVC(C=cost, gamma=2, tol=1e-8).fit(*training_arrays) for cost in (0.1, 10)]
    expected_scores = np.array([estimator.score(*validation_arrays) for estimator in estimators])
    expected_counts = [len(estimator.support_) for estimator in estimators]
    columns = {
        title: np.array(cells, float) for title, *cells in zip(*copy_table_rows(gui, panel.copy_menu), strict=True)
    }
    assert "test error" not in columns
    assert columns["validation error"] == approx(1 - expected_scores, abs=1e-4)
    assert columns["support vectors"].tolist() == expected_counts
    assert dict(panel.summary_table.table_model.columns)["SVs"].tolist() == expected_counts

    save_project(gui.session.store.document, path := tmp_path / "tuned.marginlab")
    grid_options = ["--grid", "cost=1/10,10", "--grid", "gamma=2"]
    run_cli(["tune", str(path), "--folds", "validation", "--support-vectors", "--json", *grid_options])
    report = json.loads(capsys.readouterr().out)
    assert [entry["accuracy"] for entry in report["scores"]] == approx(expected_scores)
    assert [entry["support_vectors"] for entry in report["scores"]] == expected_counts
    assert not [key for key in report if key.startswith("test")]

    gui.click_button("Use the best settings")
    gui.trigger_command("drawer results")
    gui.wait_until_idle()
    titles, row, _ = copy_table_rows(gui, gui.window.drawer.pages["results"].copy_menu)
    assert titles == ["Fit", "Training error", "Validation error", "Standard error"]
    assert float(row[2]) == approx(1 - expected_scores.max(), abs=6e-4)
    gui.session.store.edit_document("Change split", lambda document: document.with_selection(test_seed=99))
    assert panel.is_stale


def test_validation_without_held_out_rows_shows_error(gui):
    gui.click_button("Tune")
    gui.click_button("Validation set")
    gui.click_button("Validate")
    assert "needs held-out rows" in gui.get_message_box_text()
