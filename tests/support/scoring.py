"""Helpers that compare the GUI's fits and error rates with scikit-learn's."""

import numpy as np
from PySide6.QtGui import QGuiApplication
from pytest import approx
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from marginlab.core.datasets.random_streams import assign_stratified_folds


def get_train_test_arrays(gui):
    split = gui.session.store.document.problem.split
    return [(split.X[rows], split.codes[rows]) for rows in (split.train_rows, split.test_rows)]


def compute_expected_errors(estimator, gui):
    train_arrays, test_arrays = get_train_test_arrays(gui)
    folds = PredefinedSplit(assign_stratified_folds(train_arrays[1], 10, 0))
    cv_accuracy = cross_val_score(estimator, *train_arrays, cv=folds).mean()
    return approx(
        1 - np.array([estimator.fit(*train_arrays).score(*train_arrays), cv_accuracy, estimator.score(*test_arrays)]),
        abs=6e-4,
    )


def copy_table_rows(gui, menu):
    menu.actions()[0].trigger()
    gui.wait_until_idle()
    return [line.split("\t") for line in QGuiApplication.clipboard().text().splitlines()]


def compute_expected_weights(data):
    return approx(SVC(kernel="linear", tol=1e-8).fit(data.X, data.codes).coef_[0], abs=1e-4)
