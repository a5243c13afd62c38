"""Tests of `compute_learning_curve` on stratified subsamples of a dataset."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from marginlab.core import LDA, SVM, Refusal, compute_learning_curve
from marginlab.core.datasets import built_in
from marginlab.core.model_selection.simulation.subsamples import SubsampleExperiment

IRIS = built_in("iris")


def create_experiment(X, codes):
    return SubsampleExperiment(X, codes, np.unique(codes), None, learners=(LDA(),))


def test_subsamples_are_stratified_and_disjoint_from_the_test_rows():
    codes = np.repeat([0, 1, 2], [80, 40, 4])
    training_rows, test_rows = create_experiment(np.zeros((124, 1)), codes).draw_split(3)
    assert sorted([*training_rows, *test_rows]) == list(range(124))
    assert np.bincount(codes[test_rows]).tolist() == [20, 10, 1]
    assert np.bincount(codes[training_rows[:3]]).tolist() == [1, 1, 1]
    assert np.bincount(codes[training_rows[:31]]).tolist() == [20, 10, 1]


def test_errors_equal_those_of_a_scikit_learn_pipeline():
    X, codes = IRIS.X[50:] * [1, 100, 1, 0.01], IRIS.codes[50:] - 1
    curve = compute_learning_curve(SVM(standardize=True), X, codes, sample_sizes=[12], repeats=10)
    # The scaler divides the variance by n = 12, not by n − 1, which the cost offsets.
    pipeline = make_pipeline(StandardScaler(), SVC(kernel="linear", C=11 / 12, tol=1e-9))
    splits = map(create_experiment(X, codes).draw_split, range(1, 11))
    accuracies = [
        pipeline.fit(X[rows[:12]], codes[rows[:12]]).score(X[test_rows], codes[test_rows]) for rows, test_rows in splits
    ]
    assert curve.get_means("true_error") == pytest.approx([1 - np.mean(accuracies)])


@pytest.mark.parametrize("has_ids", [True, False])
def test_grouped_or_duplicate_rows_cause_no_data_leakage(has_ids):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    X, labels = rng.normal(size=(60, 5))[groups] + has_ids * rng.normal(0, 0.01, (240, 5)), groups % 2
    learner = SVM(kernel="radial", gamma=5, cost=100)
    curve = compute_learning_curve(learner, X, labels, groups if has_ids else None, [150], repeats=8)
    leaky_curve = compute_learning_curve(learner, X, labels, None, [150], repeats=8, group_duplicates=False)
    assert leaky_curve.get_means("true_error")[0] < 0.1 < 0.35 < curve.get_means("true_error")[0]


def test_default_sizes_span_the_training_rows_of_a_multiclass_table():
    curve = compute_learning_curve(SVM(), IRIS.X, IRIS.codes, repeats=5)
    assert (curve.xs[0], curve.xs[-1]) == (6, 111)
    assert [entry.label for entry in curve.build_chart().scene.legend] == ["held-out error", "training error"]


def test_insufficient_row_count_is_refused():
    with pytest.raises(Refusal, match="X has 2 rows"):
        compute_learning_curve(SVM(), [[0], [1]], [0, 1])
    with pytest.raises(Refusal, match=r"sample_sizes .* from 3 to 111, not 140"):
        compute_learning_curve(SVM(), IRIS.X, IRIS.codes, sample_sizes=[140])
