"""Grid search on a validation set, compared with scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from marginlab.core import SVM, Refusal, tune

X, LABELS = load_wine(return_X_y=True)
TRAINING_DATA, VALIDATION_DATA = (X[::2, :2], LABELS[::2]), (X[1::2, :2], LABELS[1::2])


@pytest.mark.parametrize("class_count", [2, 3])
def test_scores_match_a_fit_to_the_training_rows(class_count):
    is_used, costs = TRAINING_DATA[1] < class_count, [10, 0.03, 1]  # Rows of an unused class are errors.
    training_data = TRAINING_DATA[0][is_used], TRAINING_DATA[1][is_used]
    learner = SVM(kernel="radial", gamma=0.5)
    tuning = tune(learner, *training_data, {"cost": costs}, "validation", validation_data=VALIDATION_DATA)
    expected = np.array(
        [SVC(C=cost, gamma=0.5, tol=1e-8).fit(*training_data).score(*VALIDATION_DATA) for cost in costs]
    )
    assert tuning.scores == approx(expected)
    assert tuning.standard_errors == approx(np.sqrt(expected * (1 - expected) / 89))
    assert tuning.best.cost == min(np.array(costs)[expected == expected.max()])


def test_standardization_uses_only_the_training_rows():
    shifted_data = VALIDATION_DATA[0] + 1, VALIDATION_DATA[1]
    tuning = tune(SVM(standardize=True), *TRAINING_DATA, {"cost": [1]}, "validation", validation_data=shifted_data)
    assert tuning.scores == approx(
        [make_pipeline(StandardScaler(), SVC(kernel="linear")).fit(*TRAINING_DATA).score(*shifted_data)]
    )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"folds": "validation"}, "together"),
        ({"validation_data": VALIDATION_DATA}, "together"),
        ({"folds": "validation", "validation_data": X}, "a pair"),
        ({"folds": "validation", "validation_data": (X, LABELS)}, "feature"),
        (
            {"folds": "validation", "validation_data": (VALIDATION_DATA[0], VALIDATION_DATA[1].astype(str))},
            "no row of a class",
        ),
    ],
)
def test_invalid_validation_data_is_refused(options, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        tune(SVM(), *TRAINING_DATA, **options)
