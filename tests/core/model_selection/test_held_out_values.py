"""A subclass that changes the optimization problem does not inherit the cross-validation shortcuts of its base."""

from dataclasses import dataclass, replace

import numpy as np
from pytest import approx

from marginlab.core import SVM, Monitor
from marginlab.core.model_selection.held_out_values import (
    LEAVE_ONE_OUT_SHORTCUTS,
    OUT_OF_FOLD_SHORTCUTS,
    compute_leave_one_out_values,
    compute_out_of_fold_values,
)
from marginlab.core.weighting import UNWEIGHTED
from tests.support.imbalanced_data import make_imbalanced_data


@dataclass(frozen=True, kw_only=True)
class MeanSlackSVM(SVM):
    """An SVM that penalizes the mean slack, so its effective cost is `cost` divided by the training row count."""

    def fit_binary(self, problem, start, monitor):
        return SVM.fit_binary(replace(self, cost=self.cost / len(problem.y)), problem, start, monitor)


LEARNER = MeanSlackSVM(kernel="radial", gamma=1, cost=20)
X, LABELS = make_imbalanced_data(24, positive_interval=2)
SIGNS, ROWS = LABELS.astype(float), np.arange(len(X))


def compute_refit_values(held_out_masks):
    decision_values = np.empty(len(X))
    for is_held_out in held_out_masks:
        decision_values[is_held_out] = LEARNER.fit(X[~is_held_out], LABELS[~is_held_out]).decision_function(
            X[is_held_out]
        )
    return decision_values


def test_subclass_is_refitted_per_row_unless_shortcut_is_registered(monkeypatch):
    expected = approx(compute_refit_values(np.eye(len(X), dtype=bool)), abs=1e-5)
    assert list(compute_leave_one_out_values(LEARNER, X, SIGNS, UNWEIGHTED, ROWS, False, Monitor())) == expected
    monkeypatch.setitem(LEAVE_ONE_OUT_SHORTCUTS, MeanSlackSVM, LEAVE_ONE_OUT_SHORTCUTS[SVM])
    assert list(compute_leave_one_out_values(LEARNER, X, SIGNS, UNWEIGHTED, ROWS, False, Monitor())) != expected


def test_subclass_is_refitted_per_fold_unless_shortcut_is_registered(monkeypatch):
    folds = [fold == ROWS % 3 for fold in range(3)]
    expected = approx(compute_refit_values(folds), abs=1e-5)
    assert compute_out_of_fold_values([LEARNER], X, SIGNS, UNWEIGHTED, folds, Monitor())[0].tolist() == expected
    monkeypatch.setitem(OUT_OF_FOLD_SHORTCUTS, MeanSlackSVM, OUT_OF_FOLD_SHORTCUTS[SVM])
    assert compute_out_of_fold_values([LEARNER], X, SIGNS, UNWEIGHTED, folds, Monitor())[0].tolist() != expected
