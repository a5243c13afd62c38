"""Tests of the results table, against scikit-learn on the same rows and folds."""

from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import CrossValidationAnalysis
from marginlab.app.plotting.reports.results_table import build_results_table
from marginlab.core import LDA, Monitor
from tests.support.example_documents import make_subject_dataset
from tests.support.scoring import compute_expected_errors, copy_table_rows, get_train_test_arrays


def test_errors_of_fit_pins_and_baseline_match_sklearn(split_gui):
    split_gui.trigger_command("pin")
    split_gui.fill_field("Cost C", "100")
    split_gui.click_button("Results table")
    titles, *rows = copy_table_rows(split_gui, split_gui.window.drawer.pages["results"].copy_menu)
    assert titles == ["Fit", "Training error", "10-fold CV error", "Standard error", "Test error"]
    estimators = SVC(gamma=2, C=100, tol=1e-8), SVC(gamma=2, tol=1e-8), DummyClassifier()
    for row, estimator in zip(rows, estimators, strict=True):
        assert [float(row[column]) for column in (1, 2, 4)] == compute_expected_errors(estimator, split_gui)


def test_leave_one_out_applies_to_results_table_and_tuning(split_gui):
    split_gui.click_button("Results table")
    split_gui.click_button("Tune")
    split_gui.click_button("Leave one out")
    split_gui.click_button("cost")
    split_gui.fill_field("Values of cost", "1")
    split_gui.click_button("Cross-validate")
    titles, *rows = copy_table_rows(split_gui, split_gui.window.drawer.pages["results"].copy_menu)
    estimators, train_arrays = (SVC(gamma=2, tol=1e-8), DummyClassifier()), get_train_test_arrays(split_gui)[0]
    expected_errors = [
        1 - cross_val_score(estimator, *train_arrays, cv=LeaveOneOut()).mean() for estimator in estimators
    ]
    assert titles[2] == "Leave-one-out error"
    assert [float(row[2]) for row in rows] == approx(expected_errors, abs=6e-4)
    assert 1 - split_gui.window.tuning_panel.tuning.scores[0] == approx(expected_errors[0])


def test_results_table_labels_leave_one_group_out(create_gui):
    gui = create_gui(Document.from_dataset(make_subject_dataset(), LDA()))
    analysis = CrossValidationAnalysis("all", 0)
    table = build_results_table([gui.view_model.final_fit.with_analysis(analysis, Monitor())], ["LDA"], analysis)
    assert table.column_titles[2] == "Leave-one-group-out error"
    assert "same subject stay together" in table.footnote
