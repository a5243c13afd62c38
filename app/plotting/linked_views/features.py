"""The feature space view: the points at φ(x), where the decision boundary and the margins are flat.

`ViewState.lift` holds the camera angles, and `ViewState.lift.height` is the animation progress from x to φ(x).
"""

import itertools

import numpy as np

from marginlab.app.plotting.document_plane import build_slice_plane
from marginlab.app.plotting.feature_space import compute_camera_window
from marginlab.app.plotting.linked_views.base import LinkedView, LinkedViewContext
from marginlab.core.arrays import BoolArray, FloatArray, IntArray
from marginlab.core.charts.chart import Chart, ChartData
from marginlab.core.charts.marks import Area, Axis, Box, Lines, Mark, Markers, Scene, Segments, TextMark
from marginlab.core.formatting import format_vector, join_sentences, to_subscript, truncate_text
from marginlab.core.geometry.contours import SamplingGrid, compute_level_curves
from marginlab.core.geometry.feature_space import (
    MAX_EXACT_DIMENSION,
    UNIT_SQUARE,
    FeatureSpaceAxes,
    build_mesh_paths,
    clip_path_to_unit_cube,
    interpolate_coordinates,
)
from marginlab.core.geometry.lift import OrthographicCamera
from marginlab.core.geometry.plane import compute_padded_bounds
from marginlab.core.learners import Learner

_MAX_DRAWN_POINTS, _CONTOUR_CELL_COUNT = 5000, 6400
_CUBE_HEIGHT_FACTOR = 1.3
_CUBE_CORNERS = np.array(list(itertools.product([-1.0, 1.0], repeat=3)))
_CUBE_EDGES = np.array([edge for edge in itertools.combinations(_CUBE_CORNERS, 2) if (edge[0] != edge[1]).sum() == 1])


class FeatureSpaceView(LinkedView):
    name = "features"
    title = "Feature space φ(x)"
    help = "The points after the feature map, where the decision boundary is flat. In 3-D, drag to rotate."

    def __init__(self, context: LinkedViewContext) -> None:
        self._context, problem = context, context.model.problem
        self._view, self._dimension = context.projected_points.document.view, problem.X.shape[1]
        self._progress, self.is_rotatable = self._view.lift.height, self._dimension == MAX_EXACT_DIMENSION
        self._axes = FeatureSpaceAxes.from_points(problem.X, context.model.fitted_function.require_hyperplane())
        self._plane = build_slice_plane(context.projected_points.document)
        self._input_positions = self._plane.project_points(context.split.X[context.rows])
        self._input_bounds = compute_padded_bounds(self._input_positions)
        self._camera = OrthographicCamera(
            UNIT_SQUARE, (-1, 1), self._view.lift.azimuth, self._view.lift.elevation, _CUBE_HEIGHT_FACTOR
        )
        self._window = self._compute_window()
        self.positions = self._project_to_plot(self._compute_unit_coordinates(self._input_positions, problem.X))

        indices = np.arange(len(problem.X))[:: 1 + len(problem.X) // _MAX_DRAWN_POINTS]
        is_behind = self._find_points_behind_boundary()[indices]
        marks = [
            *self._draw_cube(),
            *self._draw_mapped_curves(),
            *self._draw_points(indices[is_behind]),
            *self._draw_level_sets(),
        ]
        scene = Scene(
            self._window,
            None if self.is_rotatable else self._build_axes(),
            tuple(marks),
            tuple(self._draw_points(indices[~is_behind])),
            tuple(self.build_highlight_marks(context.focus_rows)),
            title=context.format_title(self.title),
            footnote=self._build_footnote(len(indices)),
            has_equal_scale=self.is_rotatable,
            is_step=self._progress < 1,
        )
        column_titles = ("row", *problem.preprocessor.get_feature_symbols())
        self.chart = Chart(scene, ChartData(column_titles, (context.rows + 1, *problem.X.T), self.positions))

    @staticmethod
    def is_applicable(learner: Learner) -> bool:
        return learner.is_linear

    def find_row_at(self, position: FloatArray, radii: FloatArray) -> int | None:
        distances = np.square((self.positions - position) / radii).sum(axis=1)
        return int(self._context.rows[distances.argmin()]) if distances.min() <= 1 else None

    def build_highlight_marks(self, rows: IntArray) -> list[Mark]:
        indices = self._context.find_model_indices(rows)[:_MAX_DRAWN_POINTS]
        return [Markers(self.positions[indices], "focus"), *self._draw_points(indices)] if len(indices) else []

    def format_readout(self, position: FloatArray, row: int) -> tuple[str, ...]:
        problem = self._context.model.problem
        [point] = problem.X[self._context.find_model_indices(np.array([row]))]
        return (
            f"Row {row + 1:,}",
            f"φ(x){problem.preprocessor.units_suffix} = {truncate_text(format_vector(point), 60)}",
        )

    def _compute_window(self) -> Box:
        if self.is_rotatable:
            return compute_camera_window(self._view.lift.elevation, self._context.aspect_ratio).with_scale(1.1)
        feature_bounds = Box.from_center(self._axes.center, 2 * self._axes.half_size)
        return Box(*np.average([self._input_bounds, feature_bounds], 0, [1 - self._progress, self._progress]).tolist())

    def _compute_unit_coordinates(self, input_positions: FloatArray, mapped_points: FloatArray) -> FloatArray:
        input_coordinates = 2 * (input_positions - self._input_bounds.center) / self._input_bounds.size
        return interpolate_coordinates(input_coordinates, self._axes.to_unit_coordinates(mapped_points), self._progress)

    def _project_to_plot(self, unit_coordinates: FloatArray) -> FloatArray:
        if self.is_rotatable:
            return self._camera.project_points(unit_coordinates[:, :2], unit_coordinates[:, 2])
        return self._window.center + unit_coordinates * self._window.size / 2

    def _find_points_behind_boundary(self) -> BoolArray:
        view_dot_product = (
            self._axes.compute_unit_gradient() @ self._camera.view_direction if self.is_rotatable else 0.0
        )
        return np.asarray(self._context.model.decision_values * view_dot_product < 0)

    def _get_levels_by_role(self) -> dict[str, list[float]]:
        return {
            "margin": [-1.0, 1.0] if self._context.model.has_margins and "margins" in self._view.layers else [],
            "boundary": [0.0] if "boundary" in self._view.layers else [],
        }

    def _draw_points(self, indices: IntArray) -> list[Mark]:
        split, marker_scale_factor = self._context.split, self._context.projected_points.marker_scale
        codes = split.codes[self._context.rows[indices]]
        marks: list[Mark] = [
            Markers(self.positions[indices[codes == code]], "point", split.styles[code], marker_scale_factor)
            for code in np.unique(codes)
        ]
        if "support" in self._view.layers and len(support := np.intersect1d(indices, self._context.model.support)):
            marks.insert(0, Markers(self.positions[support], "ring", size=marker_scale_factor))
        return marks

    def _draw_level_sets(self) -> list[Mark]:
        """Draw the boundary and the margins as hyperplanes if `_progress` is 1, and otherwise return no marks."""
        marks: list[Mark] = []
        for role, levels in self._get_levels_by_role().items() if self._progress == 1 else ():
            for vertices in filter(len, map(self._axes.compute_level_set, levels)):
                outline = self._project_to_plot(np.vstack([vertices, vertices[:1]]) if self.is_rotatable else vertices)
                marks += [Area(outline, "separating plane", 0.7)] if self.is_rotatable and role == "boundary" else []
                marks.append(Lines([outline], role))
        return marks

    def _draw_mapped_curves(self) -> list[Mark]:
        """Draw an input-space mesh mapped by φ. If `_progress` < 1, also draw the mapped boundary and margins."""
        model, plane, preprocessor = self._context.model, self._plane, self._context.model.problem.preprocessor
        if model.feature_count > 2:
            return []
        paths_by_role = {}
        if preprocessor.feature_map and (self._dimension <= MAX_EXACT_DIMENSION or self._progress < 1):
            paths_by_role["grid"] = build_mesh_paths(self._input_positions, plane.is_line)
        if self._progress < 1 and not plane.is_line:
            grid = SamplingGrid.from_window(plane, self._input_bounds, _CONTOUR_CELL_COUNT)
            for role, levels in self._get_levels_by_role().items():
                paths_by_role[role] = list(itertools.chain(*compute_level_curves(model.function, grid, levels)))

        def map_path(path: FloatArray) -> list[FloatArray]:
            coordinates = self._compute_unit_coordinates(
                path, preprocessor.transform_points(plane.embed_positions(path))
            )
            return list(map(self._project_to_plot, clip_path_to_unit_cube(coordinates)))

        return [
            Lines([clipped_path for path in paths for clipped_path in map_path(path)], role)
            for role, paths in paths_by_role.items()
        ]

    def _get_axis_titles(self) -> list[str]:
        preprocessor = self._context.model.problem.preprocessor
        if self._dimension > MAX_EXACT_DIMENSION:
            first_title = (
                "first principal component" if self._context.model.is_constant else "distance from the boundary"
            )
            return [first_title + preprocessor.units_suffix, "largest orthogonal variance"]
        terms = (
            preprocessor.feature_map.format_terms() if preprocessor.feature_map else preprocessor.get_feature_symbols()
        )
        suffix = "" if self.is_rotatable else preprocessor.units_suffix
        return [f"φ{to_subscript(number)} = {truncate_text(term)}{suffix}" for number, term in enumerate(terms, 1)]

    def _build_axes(self) -> tuple[Axis, Axis]:
        input_axes = self._plane.plot_axes
        if self._progress == 0:
            return input_axes
        x_title, y_title, *_ = *self._get_axis_titles(), ""
        if self._progress < 1:
            x_title, y_title = (
                " → ".join(filter(None, [axis.title, title]))
                for axis, title in zip(input_axes, (x_title, y_title), strict=True)
            )
        return Axis(x_title), Axis(y_title, () if self._dimension == 1 else None)

    def _draw_cube(self) -> list[Mark]:
        """Draw the 3-D bounding box, with each axis title at the edge nearest the camera. A 2-D view has no box."""
        if not self.is_rotatable:
            return []
        marks: list[Mark] = [
            Area(self._project_to_plot(_CUBE_CORNERS[[0, 2, 6, 4]]), "floor"),
            Segments(self._project_to_plot(_CUBE_EDGES.reshape(-1, 3)).reshape(-1, 2, 2), "thin line"),
        ]
        titles = self._get_axis_titles() if self._progress else [axis.title for axis in self._plane.plot_axes]
        for axis, title in enumerate(titles):
            if axis < 2:
                anchors = self._project_to_plot(np.outer([-1.3, 1.3], np.eye(3)[1 - axis]) - [0, 0, 1.15])
                anchor = anchors[anchors[:, 1].argmin()]
            else:
                anchors = self._project_to_plot(_CUBE_CORNERS[1::2] * [0.9, 0.9, 1.3])
                anchor = anchors[anchors[:, 0].argmin()]
            marks.append(TextMark(anchor, title))
        return marks

    def _build_footnote(self, drawn_count: int) -> str:
        problem = self._context.model.problem
        return join_sentences(
            f"A projection of {self._dimension:,} dimensions." if self._dimension > MAX_EXACT_DIMENSION else "",
            "" if problem.preprocessor.feature_map else "There is no feature map, so φ(x) = x.",
            "The axes are standardized." if self.is_rotatable and problem.is_standardized else "",
            "Drag to rotate." if self.is_rotatable else "",
            f"It shows {drawn_count:,} of the points." if drawn_count < len(problem.X) else "",
        )
