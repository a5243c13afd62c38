"""A learner with an arbitrary nonlinear f, defined only in this file, is drawn correctly on three features."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.plotting.hover import build_hover_info
from marginlab.app.plotting.layers import LAYERS
from marginlab.app.plotting.linked_views import get_available_linked_views
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Shading
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.learners import Learner
from marginlab.core.models import BinaryModel
from tests.support.view_models import find_marks, get_vertices

CLASS_NAMES = ("A", "B", "C")


def compute_wave(X):
    return np.sin(X[:, 0]) + X[:, 1] * X[:, 2]


@dataclass(frozen=True, eq=False)
class WaveFunction(DecisionFunction):
    sign: float
    threshold: float

    def __call__(self, X, monitor=None):
        return self.sign * (compute_wave(X) - self.threshold)


@dataclass(frozen=True, kw_only=True)
class WaveLearner(Learner):
    """A learner that predicts the class whose mean of `compute_wave` is nearest to the value at the input."""

    name = "wave"
    title = "Wave"
    is_linear = False

    def fit_binary(self, problem, start, monitor):
        negative_mean, positive_mean = (compute_wave(problem.X[problem.y == sign]).mean() for sign in (-1, 1))
        function = WaveFunction(np.sign(positive_mean - negative_mean), (negative_mean + positive_mean) / 2)
        return BinaryModel(problem, function)


class ReferenceClassifier:
    """A NumPy implementation of `WaveLearner`, with training data whose classes are quantiles of `compute_wave`."""

    def __init__(self, class_count, standardize):
        self.X = np.random.default_rng(0).normal([0.5, 1, -0.5], [2, 0.7, 1.2], size=(300, 3))
        self.center, self.scale = (self.X.mean(axis=0), self.X.std(axis=0, ddof=1)) if standardize else (0, 1)
        wave_values = self.compute_wave_values(self.X)
        self.codes = np.digitize(wave_values, np.quantile(wave_values, np.arange(1, class_count) / class_count))
        self.class_means = np.array([wave_values[self.codes == code].mean() for code in range(class_count)])
        self.thresholds = (self.class_means[:-1] + self.class_means[1:]) / 2
        dataset = Dataset.from_arrays("wave", ("x1", "x2", "x3"), self.X, CLASS_NAMES[:class_count], self.codes)
        self.document = Document.from_dataset(dataset, WaveLearner(standardize=standardize))

    def compute_wave_values(self, X):
        return compute_wave((X - self.center) / self.scale)

    def predict_codes(self, X):
        return np.digitize(self.compute_wave_values(X), self.thresholds)


@pytest.fixture(
    scope="module",
    params=[(2, False), (2, True), (3, False), (3, True)],
    ids=["binary", "binary-standardized", "multiclass", "multiclass-standardized"],
)
def reference(request):
    return ReferenceClassifier(*request.param)


@pytest.fixture(scope="module", params=["slice", "components", "best"])
def view_model(request, reference):
    view_model = PlotPipeline().build_view_model(reference.document.with_projection(request.param))
    assert view_model.projected_points.is_oblique == (request.param != "slice")
    return view_model


def predict_shading_codes(reference, view_model):
    """Return the class code of each shading cell in `view_model`, and the code that `reference` predicts for it."""
    scene = view_model.scenes[0]
    [shading] = [mark for mark in scene.background_marks if isinstance(mark, Shading)]
    (row_count, column_count), (left, right, bottom, top) = shading.cells.shape, scene.window
    positions = np.stack(np.meshgrid(np.linspace(left, right, column_count), np.linspace(bottom, top, row_count)), -1)
    expected_codes = reference.predict_codes(view_model.plane.embed_positions(positions.reshape(-1, 2)))
    return shading.cells // SHADE_LEVEL_COUNT, expected_codes.reshape(shading.cells.shape)


def test_shading_matches_direct_evaluation(reference, view_model):
    shaded_codes, expected_codes = predict_shading_codes(reference, view_model)
    assert len(np.unique(expected_codes)) == len(reference.class_means)
    assert (shaded_codes == expected_codes).all()


def test_boundary_vertices_lie_on_class_thresholds(reference, view_model):
    wave_values = reference.compute_wave_values(view_model.plane.embed_positions(get_vertices(view_model, "boundary")))
    distances = np.abs(wave_values[:, None] - reference.thresholds)
    assert distances.min(axis=1) == approx(0, abs=0.02)
    assert set(distances.argmin(axis=1)) == set(range(len(reference.thresholds)))


def test_footnote_reports_percentage_of_points_on_predicted_side(reference, view_model):
    plotted_points = view_model.plane.embed_positions(view_model.projected_points.positions)
    match_count = np.count_nonzero(reference.predict_codes(plotted_points) == reference.predict_codes(reference.X))
    [percentage] = re.findall(r"(\d+)% of the points", view_model.scenes[0].footnote)
    assert int(percentage) == 100 * match_count // len(reference.X)


def test_misclassified_points_are_marked(reference, view_model):
    is_misclassified = reference.predict_codes(reference.X) != reference.codes
    [crosses] = find_marks(view_model, "misclassified")
    assert crosses.points == approx(view_model.projected_points.positions[is_misclassified])


def test_hover_reports_prediction_at_position_and_at_row(reference, view_model):
    for row, position in enumerate(view_model.projected_points.positions[:20]):
        points = np.vstack([view_model.plane.embed_positions(position[None]), reference.X[row]])
        for hovered_row, code, value in zip(
            (None, row), reference.predict_codes(points), reference.compute_wave_values(points), strict=True
        ):
            text = "\n".join(build_hover_info(view_model, position, hovered_row).lines)
            assert f"Predicts {CLASS_NAMES[code]}" in text
            if len(reference.thresholds) == 1:
                [f_text] = re.findall(r"f\(x\) = (\S+)$", text, re.MULTILINE)
                assert float(f_text.replace("−", "-")) == approx(value - reference.thresholds[0], rel=5e-3)


def test_panel_results_match_reference_and_linear_views_are_unavailable(reference):
    document = reference.document.with_view(layers=frozenset(LAYERS), panel="score", drawer="points", mode="normal")
    view_model = PlotPipeline().build_view_model(document)
    expected_codes = reference.predict_codes(reference.X)
    assert view_model.row_results.predicted_indices.tolist() == expected_codes.tolist()
    assert view_model.metrics[0].accuracy == approx(np.mean(expected_codes == reference.codes))
    assert view_model.mode == "plane"
    assert not get_available_linked_views(document)
