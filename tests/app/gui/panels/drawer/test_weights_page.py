"""The weights table, compared with scikit-learn's coefficients."""

import numpy as np
from PySide6.QtCore import Qt
from pytest import approx
from sklearn.svm import SVC

from tests.support.scoring import copy_table_rows, get_train_test_arrays


def open_iris_weights(gui, **selection):
    gui.trigger_command("data iris")
    gui.session.store.edit_document(
        "Select",
        lambda document: document.with_selection(features=(0, 1, 2, 3), **selection).with_params(standardize=False),
    )
    gui.click_button("Weights")
    return gui.window.drawer.pages["weights"], SVC(kernel="linear", tol=1e-8).fit(*get_train_test_arrays(gui)[0])


def test_sorted_selection_copies_the_largest_weights_by_name(gui):
    page, reference_estimator = open_iris_weights(gui, left_out=frozenset({"setosa"}))
    page.view.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    _, *rows = copy_table_rows(gui, page.copy_menu)
    order = np.argsort(-reference_estimator.coef_[0])
    assert [row[0] for row in rows] == [*np.array(gui.data.features)[order], "(intercept b)"]
    assert [float(row[1]) for row in rows] == approx(
        [*reference_estimator.coef_[0, order], *reference_estimator.intercept_], abs=1e-3
    )
    page.view.selectRow(1)
    assert copy_table_rows(gui, page.copy_menu)[1:] == [rows[1]]


def test_multiclass_model_has_a_column_for_each_binary_classifier(gui):
    page, reference_estimator = open_iris_weights(gui, left_out=frozenset())
    _, *rows = copy_table_rows(gui, page.copy_menu)
    # In each pair, scikit-learn takes the first class as positive.
    assert np.array(rows)[:-1, 1:].astype(float) == approx(-reference_estimator.coef_.T, abs=1e-3)
    gui.session.store.edit_document("Change kernel", lambda document: document.with_params(kernel="radial"))
    gui.wait_until_idle()
    assert page.message_label.isVisible()
    assert not page.view.isVisible()


def test_regression_weights_name_no_class(gui):
    gui.trigger_command("data sine")
    gui.trigger_command("algorithm least-squares")
    gui.session.store.set_view(drawer="weights")
    gui.wait_until_idle()
    assert gui.window.drawer.pages["weights"].status_label.text() == "A positive weight raises f(x)."
