"""MATLAB, NumPy and R files: held-out matrices, objects, optional packages and corruption."""

import contextlib
import io
import sys

import numpy as np
import pytest
import scipy.io

from marginlab.app.io.readers import (
    AmbiguousInputError,
    ParseOptions,
    build_dataset,
    build_matching_dataset,
    matlab_worker,
    read_table_file,
)
from marginlab.core import Refusal
from tests.support.reference_data import DATA_DIRECTORY

X = np.random.default_rng(0).normal(5, 2, (12, 2)).round(2)
Y = np.arange(12) % 2
LABELS = np.array(["oak", "elm"])[Y]


def assert_expected_points(path):
    data = build_dataset(read_table_file(path)).data
    assert (data.X.tolist(), [data.classes[code] for code in data.codes]) == (X.tolist(), LABELS.tolist())


@pytest.mark.parametrize(
    "names", ["X y Xval yval", "X_train y_train X_test y_test", "train_x train_y test_x test_y", "Xtr Ytr Xte Yte"]
)
@pytest.mark.parametrize("feature_count", [1, 2])
def test_training_and_test_matrices_are_selected_by_name(tmp_path, names, feature_count):
    points = X[:, :feature_count]
    np.savez(path := tmp_path / "both.npz", **dict(zip(names.split(), [points, Y, -points, 1 - Y], strict=True)))
    training_data = build_dataset(read_table_file(path)).data
    test_data = build_matching_dataset(read_table_file(path, ParseOptions(is_test_set=True)), training_data).data
    assert (training_data.X.tolist(), training_data.codes.tolist()) == (points.tolist(), Y.tolist())
    assert (test_data.X.tolist(), test_data.codes.tolist()) == ((-points).tolist(), (1 - Y).tolist())


@pytest.mark.parametrize("names", ["X y X2 y2", "X y Xval yval Xtest ytest"])
def test_ambiguous_test_matrix_raises(tmp_path, names):
    np.savez(path := tmp_path / "sets.npz", **dict(zip(names.split(), [X, Y] * 3, strict=False)))
    with pytest.raises(AmbiguousInputError):
        read_table_file(path, ParseOptions(is_test_set=True))


def test_labels_of_one_matrix_are_not_assigned_to_another(tmp_path):
    np.savez(path := tmp_path / "unlabeled.npz", X=X, Xval=-X, yval=Y)
    with pytest.raises(AmbiguousInputError, match="No categorical column was found"):
        build_dataset(read_table_file(path))


@pytest.fixture
def save_matlab(tmp_path):
    matio = pytest.importorskip("matio")

    def save_matlab(**variables):
        matio.save_to_mat(str(path := tmp_path / "objects.mat"), variables, version="v7")
        return path

    return save_matlab


def test_matlab_string_labels_are_read(save_matlab):
    assert_expected_points(save_matlab(X=X, y=LABELS.astype(np.dtypes.StringDType())[:, None]))


def test_matlab_table_is_read(save_matlab):
    pd = pytest.importorskip("pandas")
    assert_expected_points(save_matlab(T=pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "kind": pd.Categorical(LABELS)})))


def test_matlab_objects_are_skipped_without_the_optional_package(save_matlab, monkeypatch):
    path = save_matlab(title=np.array([["Trees"]], np.dtypes.StringDType()), X=X, y=Y[:, None])
    monkeypatch.setitem(sys.modules, "matio", None)
    arrays, [note] = matlab_worker.decode_variables(path.read_bytes())
    assert (list(arrays), arrays["X"].tolist()) == (["X", "y"], X.tolist())
    assert "pip install mat-io" in note


@pytest.mark.parametrize("byte_index", [129, 144, 163, 177, 181])  # A tag, the class, a dimension, a type and a size.
def test_matlab_file_with_flipped_bit_parses_correctly_or_raises_refusal(tmp_path, byte_index):
    scipy.io.savemat(stream := io.BytesIO(), {"X": X, "y": Y})
    content = bytearray(stream.getvalue())
    content[byte_index] ^= 0x40
    (path := tmp_path / "corrupt.mat").write_bytes(content)
    with contextlib.suppress(Refusal):
        assert build_dataset(read_table_file(path)).data.X.tolist() == X.tolist()


@pytest.mark.parametrize("compression", [None, "gzip", "bzip2"])
def test_r_data_frame_and_list_are_read(tmp_path, compression):
    rdata, pd = pytest.importorskip("rdata"), pytest.importorskip("pandas")
    data_frame = pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "kind": pd.Categorical(LABELS)})
    rdata.write_rds(path := tmp_path / "frame.rds", data_frame, compression=compression)
    assert_expected_points(path)
    rdata.write_rda(path := tmp_path / "list.rda", {"trees": {"x": X, "y": LABELS}}, compression=compression)
    assert_expected_points(path)


def test_r_rows_with_missing_values_are_dropped(tmp_path):
    rdata, pd = pytest.importorskip("rdata"), pytest.importorskip("pandas")
    count_column, labels = pd.array([None, *range(11)], "Int32"), pd.array([*LABELS[:-1], None], "string")
    rdata.write_rda(
        path := tmp_path / "gaps.rda", {"trees": pd.DataFrame({"u": X[:, 0], "n": count_column, "kind": labels})}
    )
    data = build_dataset(read_table_file(path)).data
    assert (data.X[:, 1].tolist(), data.classes, data.dropped_rows) == (list(range(10)), ("elm", "oak"), 2)


def test_r_file_error_names_missing_rdata_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata.conversion", None)
    with pytest.raises(Refusal, match="pip install rdata"):
        read_table_file(DATA_DIRECTORY / "reported" / "frame.rda")


def test_r_integer_matrix_with_a_missing_value_drops_that_row(tmp_path):
    rdata = pytest.importorskip("rdata")
    counts = np.ma.masked_equal(np.arange(24, dtype=np.int32).reshape(12, 2), 0)
    rdata.write_rda(path := tmp_path / "counts.rda", {"x": counts, "y": LABELS})
    data = build_dataset(read_table_file(path)).data
    assert (data.X.tolist(), data.dropped_rows) == (counts[1:].tolist(), 1)
