"""Classification metrics, compared with scikit-learn."""

import pytest
from pytest import approx
from sklearn import metrics

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import compute_metrics, fit_problem
from marginlab.core import SVM
from marginlab.core.datasets import built_in


@pytest.mark.parametrize("name", ["lab-radial", "iris"])
def test_metrics_agree_with_scikit_learn(name):
    problem = (
        Document.from_dataset(built_in(name), SVM(cost=0.1, kernel="radial")).with_selection(test_share=0.4).problem
    )
    model, split = fit_problem(problem).model, problem.split
    actual_metrics, true_labels = (
        compute_metrics(model, split, split.test_rows),
        split.classes[split.codes[split.test_rows]],
    )
    predicted_labels, decision_values = (
        model.predict(split.X[split.test_rows]),
        model.decision_function(split.X[split.test_rows]),
    )
    assert actual_metrics.accuracy == metrics.accuracy_score(true_labels, predicted_labels)
    assert actual_metrics.confusion_matrix.tolist() == metrics.confusion_matrix(true_labels, predicted_labels).tolist()
    is_positive, decision_values = (
        true_labels == model.classes[1],
        decision_values if decision_values.ndim == 1 else decision_values[:, 1],
    )
    decision_values = decision_values.round(12)  # scikit-learn would let rounding separate iris's duplicate rows.
    false_positive_rates, true_positive_rates, _ = metrics.roc_curve(
        is_positive, decision_values, drop_intermediate=False
    )
    assert actual_metrics.compute_roc(1).false_positive_rates == approx(false_positive_rates)
    assert actual_metrics.compute_roc(1).true_positive_rates == approx(true_positive_rates)
    assert actual_metrics.compute_roc(1).area == approx(metrics.roc_auc_score(is_positive, decision_values))
