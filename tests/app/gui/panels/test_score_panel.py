"""Tests of the Score tab, against scikit-learn on the same rows."""

from pytest import approx
from sklearn import metrics
from sklearn.svm import SVC

from tests.support.scoring import get_train_test_arrays


def test_precision_recall_and_roc_areas_match_sklearn(split_gui):
    split_gui.trigger_command("pin")
    split_gui.fill_field("Cost C", "100")
    train_arrays, (X, y) = get_train_test_arrays(split_gui)
    current_estimator, pinned_estimator = (SVC(gamma=2, C=cost, tol=1e-8).fit(*train_arrays) for cost in (100, 1))
    precision, recall = (
        metrics.precision_score(y, current_estimator.predict(X)),
        metrics.recall_score(y, current_estimator.predict(X)),
    )
    assert (
        split_gui.window.score_panel.per_class_cards.cards[0]
        .lines[1]
        .endswith(f"precision {precision:.3f}, recall {recall:.3f}")
    )
    roc_areas = [float(key.label.split()[0]) for key in split_gui.window.score_panel.chart_stack.charts[1].scene.legend]
    assert roc_areas == approx(
        [
            metrics.roc_auc_score(y, estimator.decision_function(X))
            for estimator in (current_estimator, pinned_estimator)
        ],
        abs=6e-4,
    )


def test_test_count_and_fraction_override_each_other(split_gui):
    assert len(get_train_test_arrays(split_gui)[1][1]) == 31
    split_gui.fill_field("Test fraction", "0.2")
    assert len(get_train_test_arrays(split_gui)[1][1]) == 18
    split_gui.fill_field("Test rows", "5000")
    assert sorted(get_train_test_arrays(split_gui)[0][1]) == [0, 1]
