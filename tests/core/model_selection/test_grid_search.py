"""K-fold cross-validation and grid search, compared with scikit-learn and with refits."""

import numpy as np
import pytest
from pytest import approx
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from marginlab.core import SVM, Canceled, Monitor, Perceptron, Refusal, tune
from marginlab.core.datasets.random_streams import assign_stratified_folds, draw_stratified_test_mask
from tests.support.reference_data import DATA_DIRECTORY, load_table, make_blobs


def test_folds_and_splits_are_stratified_and_seeded():
    codes = np.repeat([0, 1, 2], [50, 30, 1])
    folds = assign_stratified_folds(codes, 10, seed=3)
    assert [np.bincount(folds[codes == code]).tolist() for code in (0, 1)] == [[5] * 10, [3] * 10]
    assert (folds == assign_stratified_folds(codes, 10, seed=3)).all()
    assert (folds != assign_stratified_folds(codes, 10, seed=4)).any()
    assert np.bincount(
        codes[draw_stratified_test_mask(codes, 0.5, np.random.default_rng(0))], minlength=3
    ).tolist() == [
        25,
        15,
        0,
    ]


@pytest.mark.parametrize(
    ("kernel", "name", "values"), [("radial", "gamma", [0.1, 1, 5]), ("polynomial", "degree", [1, 2])]
)
@pytest.mark.parametrize("file_name", ["radial_train.csv", "three_class.csv"])
def test_tuning_scores_equal_grid_search_on_the_same_folds(kernel, name, values, file_name):
    X, labels = load_table(file_name)
    tuning = tune(SVM(kernel=kernel), X, labels, {"cost": [10, 0.1, 1], name: values}, folds=5)
    reference_estimator = SVC(
        kernel={"radial": "rbf", "polynomial": "poly"}[kernel], gamma=1, coef0=1, tol=1e-4, break_ties=True
    )
    grid_search = GridSearchCV(
        reference_estimator, {"C": [10, 0.1, 1], name: values}, cv=PredefinedSplit(tuning.folds)
    ).fit(X, labels)
    assert tuning.scores.ravel() == approx(grid_search.cv_results_["mean_test_score"])
    assert tuning.standard_errors.ravel() == approx(grid_search.cv_results_["std_test_score"] / 2)


def test_standardization_is_refitted_in_each_fold():
    X, y = make_blobs(0, 40)
    X[0, 0] = 500
    tuning = tune(SVM(kernel="radial", gamma=1, standardize=True), X, y, {"cost": [1]}, folds=4)
    for fold in range(4):
        is_training = tuning.folds != fold
        Z = (X - X[is_training].mean(axis=0)) / X[is_training].std(axis=0, ddof=1)
        assert tuning.fold_scores[0, fold] == SVC(gamma=1).fit(Z[is_training], y[is_training]).score(
            Z[~is_training], y[~is_training]
        )


def test_tied_scores_select_the_smaller_cost():
    assert tune(SVM(), *make_blobs(0, distance=20), {"cost": [100, 1, 10]}).best == SVM(cost=1)


@pytest.mark.parametrize("kernel", ["linear", "radial"])
def test_single_row_class_counts_as_misclassified_and_is_named_in_note(kernel):
    tuning = tune(SVM(kernel=kernel, gamma=1), *load_table("one_member_class.csv"))
    assert not np.isnan(tuning.scores).any()
    assert tuning.scores.max() < 1
    assert "rare" in tuning.note


def test_any_parameter_of_any_learner_can_be_tuned():
    assert tune(Perceptron(), *load_table("slow_perceptron.csv"), {"epochs": [1, 2000]}, folds=3).best.epochs == 2000
    with pytest.raises(Refusal, match="no parameter cost"):
        tune(Perceptron(), *make_blobs(0), {"cost": [1]})


def test_tuning_reports_partial_scores_and_can_be_canceled():
    monitor, finite_counts = Monitor(), []

    def record_progress_and_cancel(partial_tuning):
        finite_counts.append(np.isfinite(partial_tuning.scores).sum())
        monitor.cancel()

    with pytest.raises(Canceled):
        tune(
            SVM(kernel="radial"),
            *make_blobs(0),
            {"cost": [1, 2], "gamma": [1, 2, 3]},
            monitor=monitor,
            on_progress=record_progress_and_cancel,
        )
    assert finite_counts == [2]


@pytest.mark.parametrize("classes", [2, 3])
def test_warm_start_from_full_fit_does_not_leak_held_out_rows(classes):
    rng = np.random.default_rng(4)
    X, labels = rng.normal(size=(600, 2)), rng.integers(classes, size=600)  # Noise, which the kernel overfits.
    grid = {"cost": [0.7, 3, 30, 300], "gamma": [40]}
    tuning = tune(SVM(kernel="radial"), X, labels, grid, folds=4)
    reference_estimator = SVC(gamma=40, tol=1e-8, break_ties=True)
    grid_search = GridSearchCV(reference_estimator, {"C": grid["cost"]}, cv=PredefinedSplit(tuning.folds)).fit(
        X, labels
    )
    assert tuning.scores.ravel() == approx(grid_search.cv_results_["mean_test_score"])
    assert tuning.scores.max() < 1 / classes + 0.1


@pytest.mark.parametrize("multiclass", ["one-vs-all", "one-vs-one", "cascade"])
@pytest.mark.parametrize("seed", [663, 0, 1])
def test_near_tie_scores_match_cold_start_refits(multiclass, seed):
    X, labels = load_table(DATA_DIRECTORY / "reported" / "tune_tie.csv")
    learner = SVM(kernel="radial", gamma=0.1, multiclass=multiclass)
    tuning = tune(learner, X, labels, {"cost": [0.001, 0.1]}, folds=3, seed=seed)
    for (index, fold), accuracy in np.ndenumerate(tuning.fold_scores):
        is_held_out = tuning.folds == fold
        model = learner.with_settings(cost=tuning.grid["cost"][index]).fit(X[~is_held_out], labels[~is_held_out])
        assert accuracy == np.mean(model.predict(X[is_held_out]) == labels[is_held_out])
