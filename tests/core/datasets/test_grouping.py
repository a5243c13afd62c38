"""Tests that no fold or test split divides a group, or the duplicates of a row."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import tune_on_split
from marginlab.app.document.table_edits import write_cells
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.readers import build_dataset, read_table_file
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.core import LDA, SVM, Refusal, tune
from marginlab.core.datasets import DATASET_TITLES, built_in
from marginlab.core.datasets.dataset import NO_GROUP
from marginlab.core.datasets.group_splits import assign_group_folds, select_test_groups
from marginlab.core.datasets.grouping import find_grouping
from tests.support.example_documents import make_subject_dataset, make_subjects


def is_any_group_split(groups, partition_indices):
    return len(set(zip(groups.tolist(), partition_indices.tolist(), strict=True))) > len(set(groups.tolist()))


@pytest.mark.parametrize("folds", [5, "all"])
def test_groups_prevent_data_leakage(folds):
    X, labels, groups = make_subjects(0.01)
    learner = SVM(kernel="radial", gamma=5, cost=10)
    assert tune(learner, X, labels, {}, folds).scores > 0.95
    tuning = tune(learner, X, labels, {}, folds, groups=[f"id {group}" for group in groups])
    assert tuning.scores < 0.7
    assert not is_any_group_split(groups, tuning.folds)
    assert "stay together in one fold (40 groups)" in tuning.note


def test_leave_one_group_out_matches_scikit_learn_with_single_rows_among_the_groups():
    X, labels, groups = make_subjects(0.5)
    groups = np.append(groups[:90], np.arange(30, 60))
    expected = cross_val_score(SVC(gamma=0.5, tol=1e-8), X, labels, groups=groups, cv=LeaveOneGroupOut())
    assert tune(SVM(kernel="radial", gamma=0.5), X, labels, {}, "all", groups=groups).fold_scores == approx(expected)


@pytest.mark.parametrize("feature_count", [1, 2, 4, 30])
def test_duplicate_rows_share_a_fold(feature_count):
    X, labels, groups = make_subjects(0, feature_count)
    tuning = tune(SVM(), X, labels, {})
    assert not is_any_group_split(groups, tuning.folds)
    duplicate_count = len(X) - len(np.unique(np.column_stack([X, labels]), axis=0))
    assert f"{duplicate_count} rows repeat an earlier row. Identical rows stay together" in tuning.note
    assert is_any_group_split(groups, tune(SVM(), X, labels, {}, group_duplicates=False).folds)


def test_oversampled_class_is_grouped():
    X = np.random.default_rng(0).normal(size=(65, 3))
    rows = np.append(np.arange(60), np.repeat(np.arange(60, 65), 12))
    assert find_grouping(X[rows], (rows >= 60).astype(int)).indices.tolist() == rows.tolist()


def test_duplicate_detection_is_exact_with_large_feature_values():
    X = np.array([[1e30, 1], [1e30, 2], [1e30, 0.0], [1e30, 2], [1e30, -0.0], [1e30, 1]])
    assert find_grouping(X, np.array([0, 0, 0, 0, 0, 1])).duplicate_count == 2


def test_group_ids_and_duplicates_are_merged():
    X, codes, _ = make_subjects(0)
    group_ids = np.full(120, NO_GROUP)
    group_ids[[2, 3]] = 7
    assert find_grouping(X, codes, group_ids).indices[:9].tolist() == [0] * 6 + [1] * 3


@pytest.mark.parametrize("input_count", [2, 3, 5])
def test_repeated_truth_table_is_not_grouped(input_count):
    X = np.array(list(itertools.product([0.0, 1.0], repeat=input_count)) * 10)
    tuning = tune(SVM(kernel="radial", gamma=2, cost=100), X, X.sum(axis=1) % 2, {}, 5)
    assert (tuning.grouping.indices, tuning.scores) == (None, 1)
    assert "Identical rows count as separate observations" in tuning.note


@pytest.mark.parametrize("name", DATASET_TITLES)
def test_duplicate_rows_of_built_in_datasets_are_not_grouped(name):
    data = built_in(name)
    for feature_count in range(1, len(data.features) + 1):
        for feature_indices in itertools.combinations(range(len(data.features)), feature_count):
            assert find_grouping(data.X[:, feature_indices], data.codes).indices is None, feature_indices


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("split", [{"test_share": 0.2}, {"test_count": 24}])
def test_decoded_document_assigns_each_group_to_one_partition(noise, split):
    document = decode_project(
        encode_project(Document.from_dataset(make_subject_dataset(noise)).with_selection(**split))
    )
    data_split, groups = document.problem.split, np.repeat(np.arange(40), 3)
    assert np.bincount(data_split.codes[data_split.test_rows]).tolist() == [12, 12]
    assert set(groups[data_split.test_rows]).isdisjoint(groups[data_split.train_rows])
    assert "stay together in the training set or the test set" in data_split.describe_split()
    folds = tune_on_split(data_split, LDA(), grid={}, folds=4).folds
    assert not is_any_group_split(groups[data_split.train_rows], folds)
    assert np.bincount(2 * folds + data_split.codes[data_split.train_rows]).tolist() == [12] * 8


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 8)), min_size=1, max_size=40), st.floats(0.01, 0.9))
def test_any_groups_give_nonempty_folds_and_a_training_row_of_each_class(rows, test_fraction):
    codes, group_ids = np.array(rows).T
    groups = np.unique(group_ids, return_inverse=True)[1]
    fold_count = min(3, groups.max() + 1)
    folds = assign_group_folds(codes, groups, fold_count, 0)
    is_test = select_test_groups(codes, groups, test_fraction, np.random.default_rng(0))
    assert not is_any_group_split(groups, folds)
    assert not is_any_group_split(groups, is_test)
    assert set(folds) == set(range(fold_count))
    assert set(codes[~is_test]) == set(codes)


@pytest.mark.parametrize("group_name", ["subject", "batch", "=1+1", "a"])
def test_csv_export_preserves_group_ids(tmp_path, group_name):
    data = replace(make_subject_dataset(), group_name=group_name).with_points(np.zeros((1, 4)), 0)
    path = tmp_path / "points.csv"
    path.write_bytes(encode_points_csv(data, Document.from_dataset(data).problem.split, None))
    reopened_data = build_dataset(read_table_file(path)).data
    assert (reopened_data.features, reopened_data.group_name) == (data.features, group_name)
    assert reopened_data.groups.tolist() == data.groups.tolist()


def test_dataset_edits_preserve_group_ids():
    data = make_subject_dataset().without_rows(np.arange(4, 120))
    assert data.with_points(np.zeros((1, 4)), 0).groups.tolist() == [0, 0, 0, 1, NO_GROUP]
    assert data.with_class("maybe").without_class(1).groups.tolist() == [1]
    assert data.with_test_set(data).groups.tolist() == [0, 0, 0, 1, 2, 2, 2, 3]
    edited_data = write_cells(Document.from_dataset(data), np.empty(0, int), 0, [["1", "2", "3", "4", "no"]]).data
    assert (edited_data.groups.tolist(), edited_data.group_name) == ([0, 0, 0, 1, NO_GROUP], "subject")


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2], "one id for each of the 4"),
        ([1, 1, None, 2], "missing"),
        ([1, 1, np.nan, 2], "missing"),
        ([1] * 4, "at least 2 groups"),
    ],
)
def test_invalid_groups_are_refused(groups, message):
    with pytest.raises(Refusal, match=message):
        tune(SVM(), [[0], [1], [2], [3]], list("aabb"), groups=groups)
