"""The presentation of regression."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import compute_baseline_error, get_held_out_name
from marginlab.app.document.fitting import FitResult, compute_figures
from marginlab.app.plotting.document_plane import build_slice_plane
from marginlab.app.plotting.presentations.base import (
    PlaneRequest,
    ScoreSummary,
    TaskPresentation,
    format_linear_function,
)
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import Chart, ChartData
from marginlab.core.charts.marks import Axis, Box, LegendEntry, Lines, Markers, Scene
from marginlab.core.datasets.dataset import REST_STYLE
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import Card, Stat, format_number, join_sentences
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.geometry.plane import Plane, compute_padded_bounds
from marginlab.core.geometry.regression_planes import GraphPlane, PredictionPlane, RegressionPlane
from marginlab.core.learners import SVR
from marginlab.core.models import Model
from marginlab.core.progress import Monitor
from marginlab.core.tasks import REGRESSION

_FIGURE_TITLES = {"rmse": "RMSE", "r2": "R²"}
_MAX_CHART_POINTS = 1000


class RegressionPresentation(TaskPresentation):
    task = REGRESSION
    title = "Regression"
    default_learner = SVR(kernel="radial")
    projection_titles: ClassVar[Mapping[str, str]] = {
        "best": "Predicted against observed",
        "slice": "Slice along one input",
    }
    curve_name = "f"
    active_row_label = "α ≠ α*"
    max_tuned_parameter_count = 3

    def get_axis_titles(self, document: Document) -> dict[int, str]:
        return super().get_axis_titles(document) | ({1: "Target"} if len(document.axes) > 1 else {})

    def can_show_panels(self, document: Document) -> bool:
        return document.projection == "slice"

    def select_plane(self, request: PlaneRequest) -> Plane:
        """Return the plane of predicted against observed targets, or the graph of f if the projection is "slice"."""
        document, model, plane = request.document, request.displayed_model, build_slice_plane(request.document)
        if plane.is_line:
            return plane
        target_column = document.problem.split.target_column
        if model is None or document.projection == "slice":
            return GraphPlane(**vars(plane), target_column=target_column)
        target_title = plane.plot_axes[1].title
        return PredictionPlane(
            plane.axes,
            plane.base_point,
            (Axis(f"observed {target_title}"), Axis(f"predicted {target_title}")),
            target_column=target_column,
            function=model.get_binary_model(0).function,
        )

    def add_fidelity_note(self, plane: Plane, request: PlaneRequest) -> Plane:
        model = request.displayed_model
        if model is None or plane.is_exact_for(model.get_binary_model(0).function):
            return plane
        fidelity_note = "The points lie off the slice, so their distances from f are not their residuals."
        return replace(plane, footnote=join_sentences(plane.footnote, fidelity_note))

    def compute_oblique_bounds(self, projected_points: ProjectedPoints) -> Box:
        """Return bounds with equal x and y ranges that contain `projected_points`, excluding its outlier rows."""
        inlier_rows = np.setdiff1d(projected_points.rows, projected_points.outlier_rows, assume_unique=True)
        target_values = projected_points.positions[inlier_rows].ravel()
        return compute_padded_bounds(np.repeat(target_values[np.isfinite(target_values), None], 2, axis=1))

    def compute_fit_paths(self, model: Model, grid: SamplingGrid, split: DataSplit) -> list[FloatArray]:
        assert isinstance(grid.plane, RegressionPlane)
        return grid.plane.compute_fit_paths(model.get_binary_model(0).function, split.X[split.train_rows], grid.window)

    def build_fit_legend_entry(self, fit_name: str, plane: Plane, split: DataSplit) -> LegendEntry:
        if plane.is_oblique and split.styles:  # The points are the predictions of the current fit.
            return LegendEntry(fit_name, "point", split.styles[0])
        return super().build_fit_legend_entry(fit_name, plane, split)

    def find_hover_inputs(
        self, plane: Plane, split: DataSplit, position: FloatArray, row: int | None
    ) -> FloatArray | None:
        if row is None and plane.is_oblique:
            return None
        point = plane.embed_positions(position[None])[0] if row is None else split.X[row]
        return np.delete(point, split.target_column)

    def build_class_legend_entries(self, document: Document, model: Model | None) -> list[LegendEntry]:
        return []

    def get_prediction_styles(self, model: Model, split: DataSplit, scores: FloatArray) -> IntArray:
        return np.full(len(scores), REST_STYLE)

    def format_predictions(self, model: Model, split: DataSplit, scores: FloatArray) -> list[str]:
        return [f"f = {format_number(score)}" for score in scores]

    def describe_model(self, model: Model, input_names: Sequence[str]) -> str:
        if formula := format_linear_function(model, input_names):
            return f"The fitted function is f = {formula}."
        return f"The fitted function is {'linear' if model.linear_function else 'nonlinear'}."

    def build_score_summary(
        self, document: Document, model: Model, pinned_fits: Sequence[FitResult], monitor: Monitor
    ) -> ScoreSummary:
        split = document.problem.split
        subsets = [("training", split.train_rows)]
        subsets += [(get_held_out_name(document), split.test_rows)] if len(split.test_rows) else []
        stats = [
            Stat(figure_text, f"{subset_name} {title}")
            for subset_name, rows in subsets
            for title, figure_text in self._format_figures(model, split, rows, monitor).items()
        ]
        subset_name, rows = subsets[-1]
        stats.append(Stat(format_number(compute_baseline_error(split, rows, self.task)), "RMSE of the mean"))
        pin_lines = tuple(
            f"{pin.name}: "
            + ", ".join(map(" ".join, self._format_figures(pinned_fit.model, split, rows, monitor).items()))
            for pin, pinned_fit in zip(document.problem.pins, pinned_fits, strict=True)
            if pinned_fit.model
        )
        chart_rows = rows[:: 1 + len(rows) // _MAX_CHART_POINTS]
        residual_chart = _build_residual_chart(
            chart_rows,
            model.compute_scores(self.task.get_inputs(split)[chart_rows], monitor),
            self.task.get_targets(split)[chart_rows],
            subset_name,
        )
        pin_cards = [Card(f"Pinned fits, {subset_name} points", pin_lines)] if pin_lines else []
        return ScoreSummary(stats, pin_cards, [residual_chart])

    def _format_figures(self, model: Model, split: DataSplit, rows: IntArray, monitor: Monitor) -> dict[str, str]:
        """Return the formatted RMSE and R² of `model` at `rows` of `split`, by title."""
        figures = compute_figures(model, split, rows, monitor)
        return {_FIGURE_TITLES[name]: format_number(figure) for name, figure in figures.items()}


def _build_residual_chart(rows: IntArray, predictions: FloatArray, targets: FloatArray, subset_name: str) -> Chart:
    """Return a chart of the residuals `targets - predictions` against `predictions`. `rows` are its click targets."""
    positions = np.nan_to_num(np.column_stack([predictions, targets - predictions])).clip(-1e100, 1e100)
    window = compute_padded_bounds(np.vstack([positions, positions * [1, -1]]))
    marks = Lines([np.array([[window.left, 0.0], [window.right, 0.0]])], "previous boundary"), Markers(positions, "dot")
    scene = Scene(window, (Axis("predicted"), Axis("residual")), marks, title=f"Residuals, {subset_name} points")
    chart_data = ChartData(("row", "predicted", "residual"), (rows + 1, *positions.T), positions)
    return Chart(scene, chart_data, positions, list(rows[:, None]), is_square=True)
