"""Data frames, sparse matrices, missing values and continuous targets in the Python interface."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from marginlab.core import LDA, SVM, Refusal, tune
from marginlab.core.learners import CLASSIFIERS

FRAME = pd.DataFrame({"height": [0.0, 1, 0, 5, 6, 5, 10, 11, 10], "weight": [10.0, 11, 12, 5, 6, 7, 0, 1, 2]})
LABELS = list("aaabbbccc")
BINARY_LABELS = list("aaabbbbbb")
REORDERED_FRAME = FRAME[["weight", "height"]]

parametrize_entry_points = pytest.mark.parametrize(
    "train", [LDA().fit, lambda X, labels: tune(SVM(), X, labels, {"cost": [1]}, folds=2)], ids=["fit", "tune"]
)


@pytest.mark.parametrize("labels", [BINARY_LABELS, LABELS])
@pytest.mark.parametrize("learner_class", CLASSIFIERS.values())
def test_reordered_columns_are_aligned_by_name(learner_class, labels):
    model = learner_class().fit(FRAME, labels)
    expected = model.decision_function(FRAME.to_numpy())
    assert (model.decision_function(REORDERED_FRAME) == expected).all()
    assert (model.decision_function(REORDERED_FRAME.assign(species=labels)) == expected).all()


def test_members_and_warm_starts_use_the_current_column_names():
    learner = SVM(kernel="radial")
    model = learner.fit(FRAME, LABELS)
    assert model.predict(REORDERED_FRAME).tolist() == LABELS
    assert model.members[0].predict(REORDERED_FRAME[:6]).tolist() == LABELS[:6]
    renamed_frame = FRAME.set_axis(["weight", "height"], axis=1)
    for labels in (LABELS, BINARY_LABELS):
        refitted_model = learner.fit(renamed_frame, labels, start=learner.fit(FRAME, labels))
        assert refitted_model.predict(renamed_frame[["height", "weight"]]).tolist() == labels


def test_field_aligns_the_fixed_point_by_name():
    frame = FRAME.assign(age=[1.0, 2, 3, 5, 4, 6, 9, 7, 8])
    model, reversed_frame = LDA().fit(frame, BINARY_LABELS), frame.iloc[:, ::-1]
    expected = model.decision_function([[2, 3, 1]])
    for at in (reversed_frame.iloc[0], reversed_frame.iloc[:1], [0, 10, 1]):
        assert model.field([2], [3], at=at)[0] == pytest.approx(expected)


def test_unnamed_columns_match_by_position():
    unnamed_frame = pd.DataFrame(FRAME.to_numpy())
    assert LDA().fit(FRAME, LABELS).predict(unnamed_frame).tolist() == LABELS
    model = LDA().fit(unnamed_frame, LABELS)
    assert model.predict(FRAME).tolist() == model.predict(unnamed_frame[[1, 0]]).tolist() == LABELS


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.rename(columns={"weight": "mass"}), "lack: weight. They have height, mass"),
        (FRAME[["weight", "height", "weight"]], "duplicate names: weight"),
    ],
)
def test_unmatched_columns_are_named_in_error(frame, message):
    with pytest.raises(Refusal, match=message):
        LDA().fit(FRAME, LABELS).predict(frame)


@parametrize_entry_points
@pytest.mark.parametrize("missing", [np.nan, None, pd.NA, pd.NaT, np.datetime64("NaT", "s")])
@pytest.mark.parametrize("labels", [LABELS[:8], [0, 1] * 4])
def test_a_missing_label_is_refused(train, labels, missing):
    with pytest.raises(Refusal, match="1 missing value, the first at index 8"):
        train(FRAME, [*labels, missing])


@pytest.mark.parametrize("dtype", ["string", "category", "Int64", "Float64", "datetime64[s]", object])
def test_missing_label_error_names_the_series(dtype):
    with pytest.raises(Refusal, match="column “species” have 1 missing value"):
        LDA().fit(FRAME, pd.Series([0, 1] * 4 + [None], dtype=dtype, name="species"))


def test_mixed_label_types_are_not_merged():
    with pytest.raises(Refusal, match="mixed types"):
        LDA().fit(FRAME, [1, "1", 2] * 3)


@parametrize_entry_points
@pytest.mark.parametrize(
    "target", [np.linspace(0, 1, 9), np.linspace(0, 2, 200).round(1), np.linspace(0, 1, 200), np.arange(25.0) * 1000]
)
def test_a_continuous_target_is_refused(train, target):
    with pytest.raises(Refusal, match="column “price” appear to be continuous"):
        train(target[:, None], pd.Series(target, name="price"))


def test_repeated_float_labels_are_treated_as_classes():
    doses = [0.5] * 3 + [1.0] * 3 + [2.0] * 3
    assert LDA().fit(FRAME, doses).predict(FRAME).tolist() == doses


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.coo_array, pd.DataFrame.convert_dtypes])
def test_sparse_and_nullable_inputs_match_dense_input(convert):
    X = convert(FRAME)
    expected = LDA().fit(FRAME.to_numpy(), LABELS).decision_function(FRAME.to_numpy())
    assert (LDA().fit(X, LABELS).decision_function(X) == expected).all()
    assert tune(SVM(), X, LABELS, {"cost": [1]}, folds=3).scores.tolist() == [1.0]


@parametrize_entry_points
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (FRAME.assign(age=pd.array([1] * 8 + [None], "Int64")), r"X\[8, 2\], in column “age”, is .*a missing value"),
        (FRAME.assign(age=[1] * 8 + [np.inf]), "column “age”, is inf"),
        (FRAME.assign(sex=["male"] * 9), "column “sex”, is the text “male”"),
        (FRAME.assign(born=pd.Timestamp("2020-01-01")), "column “born”, is the Timestamp"),
        (np.ma.masked_equal(FRAME.to_numpy(), 12), r"X\[2, 1\] is None, a missing value"),
        (FRAME.to_numpy() * 1j, "complex"),
        (sparse.coo_array((100_000, 100_000)), "sparse matrix .* the limit is 10,000,000"),
    ],
)
def test_invalid_points_raise_specific_error(train, X, message):
    with pytest.raises(Refusal, match=message):
        train(X, LABELS)
