"""Tests of `plot_model` and `load_data`."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from marginlab.app import load_data, plot_model
from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.io.serialization import save_project
from marginlab.core import SVM, SVR, OneClassSVM, Perceptron, Refusal
from marginlab.core.datasets import built_in

pytestmark = pytest.mark.usefixtures("qapp")
TABLE = pd.DataFrame(
    {"width": [0, 1, 0, 3, 4, 3, 0, 1], "mass": [0, 0, 100, 300, 300, 400, 400, 400], "kind": list("aaabbbcc")}
)
POINTS, LABELS = TABLE[["width", "mass"]], TABLE["kind"]


def decode_pixels(png_bytes):
    return np.asarray(Image.open(io.BytesIO(png_bytes)))


@pytest.mark.parametrize(
    ("row_count", "learner", "options", "arguments"),
    [
        (6, SVM(cost=10), {"show": ["hulls"], "x_range": (-1, 5)}, "--cost 10 --show hulls --x-range=-1,5"),
        (8, SVM(kernel="radial"), {"dark": True, "ticks": False}, "--kernel radial --dark --no-ticks"),
        (6, Perceptron(), {"step": 1, "title": "T"}, "--learner perceptron --step 1 --title T"),
        (6, SVM(), {"panel": [{"cost": 1}, "cost=9"]}, "--panel cost=1 --panel cost=9"),
    ],
)
def test_plot_has_same_pixels_as_command(row_count, learner, options, arguments, tmp_path):
    TABLE[:row_count].to_csv(table_path := tmp_path / "table.csv", index=False)
    output_path = tmp_path / "command.png"
    assert run_cli(["plot", str(table_path), "-o", str(output_path), "--size", "640x400", *arguments.split()]) == 0
    X, y = POINTS[:row_count], LABELS[:row_count]
    figure = plot_model(learner.fit(X, y), X, y, size=(640, 400), **options)
    assert np.array_equal(decode_pixels(figure._repr_png_()), decode_pixels(output_path.read_bytes()))


@pytest.mark.parametrize(
    ("learner", "fit_arguments", "arguments"),
    [
        (SVR(), (POINTS[["width"]], POINTS["mass"]), "--learner svr --target mass"),
        (OneClassSVM(), (POINTS,), "--learner one-class"),
    ],
)
def test_regression_and_one_class_plots_have_same_pixels_as_command(learner, fit_arguments, arguments, tmp_path):
    POINTS.to_csv(table_path := tmp_path / "table.csv", index=False)
    output_path = tmp_path / "command.png"
    assert run_cli(["plot", str(table_path), "-o", str(output_path), "--size", "400x300", *arguments.split()]) == 0
    figure = plot_model(learner.fit(*fit_arguments), *fit_arguments, size="400x300")
    assert figure._repr_png_() == output_path.read_bytes()


def test_other_points_are_drawn_as_test_set_without_changing_fit():
    model = SVM().fit(POINTS[:6], LABELS[:6])
    figure = plot_model(model, POINTS[:6] + 1, LABELS[:6], size="300x200")
    [fit] = figure._pipeline.fits
    assert fit.model.w == pytest.approx(model.w)
    assert (len(fit.split.train_rows), len(fit.split.test_rows)) == (6, 6)


def test_fitted_pipeline_is_drawn_without_refitting(tmp_path):
    scaler = make_column_transformer((StandardScaler(), ["mass", "width"]))
    pipeline = make_pipeline(scaler, KNeighborsClassifier(1)).fit(POINTS, LABELS)
    X, y = POINTS[:6][["mass", "width"]], LABELS[:6]  # The rows lack class c, and the columns are reordered.
    figure = plot_model(pipeline, X, y, size="300x200")
    assert figure._pipeline.fits[0].model.predict(POINTS.to_numpy()).tolist() == LABELS.tolist()
    figure.save(tmp_path / "figure.svg")
    assert b"<svg" in (tmp_path / "figure.svg").read_bytes()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (SVM(), {}, "not fitted"),
        (KNeighborsClassifier(), {}, "KNeighborsClassifier.predict raised NotFittedError"),
        (KNeighborsClassifier(1).fit(POINTS, range(8)), {}, "but model predicts 0, 1"),
        ("svm", {}, "'svm' has no fit method"),
        (KNeighborsClassifier(1).fit(POINTS, LABELS), {"titel": "T"}, "no option titel='T'. It has title"),
        (KNeighborsClassifier(1).fit(POINTS, LABELS), {"plane": "top"}, "'top' is not one of"),
    ],
)
def test_invalid_arguments_are_refused(model, options, message):
    with pytest.raises(Refusal, match=message):
        plot_model(model, POINTS, LABELS, **options)


def test_load_data_reads_tables_documents_and_subsets(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    X, y = load_data(tmp_path / "table.csv", features=["mass"], label="kind")
    assert (X.tolist(), y.tolist()) == (TABLE[["mass"]].to_numpy().tolist(), LABELS.tolist())
    save_project(Document.from_dataset(built_in("lab")), tmp_path / "lab.marginlab")
    assert load_data(tmp_path / "lab.marginlab")[0].shape == (40, 2)
    assert load_data("lab", subset="train")[1].tolist() == [-1] * 10 + [1] * 10


def test_importing_app_loads_neither_numpy_nor_qt():
    script = "import sys, marginlab.app; assert not {'numpy', 'PySide6'} & sys.modules.keys()"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
