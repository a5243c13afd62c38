"""The weight space view: each position is a classifier, and each training point is a linear constraint.

The view is the whole space for two features without a bias, or one feature with a bias. Otherwise it is a slice
along the weights of the two plotted features.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.plotting.linked_views.base import LinkedView, LinkedViewContext
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import Chart, ChartData, get_box_corners
from marginlab.core.charts.marks import Area, Arrow, Axis, Box, LegendEntry, Lines, Mark, Markers, Scene, Segments
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.formatting import (
    Explanation,
    format_list,
    format_number,
    join_sentences,
    to_subscript,
    truncate_text,
)
from marginlab.core.geometry.weight_space import MAX_OBJECTIVE_ROWS, WeightSpaceSlice
from marginlab.core.learners import Learner
from marginlab.core.learners.losses import LOSSES
from marginlab.core.learners.timeline import TimelineFrame
from marginlab.core.models import BinaryModel

_MAX_CONSTRAINT_LINES = 40
_MAX_SHADED_CONSTRAINTS = 12
_MAX_PATH_ARROWS = 30


def _format_weight_symbol(index: int) -> str:
    """Return the symbol of the entry at `index` in (b, w)."""
    return f"w{to_subscript(index)}" if index else "b"


def get_weight_space_axes(document: Document) -> list[int]:
    """Return the indices in (b, w) of the two weights that the weight space view of `document` plots."""
    features, learner = document.problem.selection.features, document.problem.learner
    feature_map = learner.create_feature_map(len(features))
    if feature_map and not feature_map.has_original_features:
        return [1, 2 if feature_map.term_count > 1 else 0]
    return [*(1 + features.index(feature) for feature in document.axes), 0][:2]


@dataclass(frozen=True, eq=False)
class _ManualMarginModel(BinaryModel):
    has_margins: ClassVar[bool] = True


def apply_manual_weights(timeline_frame: TimelineFrame, final_model: BinaryModel, document: Document) -> TimelineFrame:
    """Return `timeline_frame` with its weights replaced by `document.view.tried_weights`, if those are set."""
    step_model = timeline_frame.model.as_binary if timeline_frame.model else None
    if step_model is None or document.view.tried_weights is None:
        return timeline_frame
    weights = _get_base_weights(step_model, final_model, document.problem.learner).copy()
    weights[get_weight_space_axes(document)] = document.view.tried_weights
    model_type = _ManualMarginModel if step_model.has_margins else BinaryModel
    function = LinearFunction.from_weights(weights[1:], float(weights[0]))
    model = model_type(step_model.problem, function, at_zero=step_model.at_zero)
    description_text = "You set these manually. Press End to return to the fit."
    return TimelineFrame(
        model,
        Explanation("Your weights.", description_text, (model.build_error_stat(),), (model.build_formula_card(),)),
        timeline_frame.step_label,
        previous_model=step_model,
        charts=timeline_frame.charts,
        trace_row=timeline_frame.trace_row,
    )


def _get_base_weights(step_model: BinaryModel, final_model: BinaryModel, learner: Learner) -> FloatArray:
    """Return the weights that the slice passes through: the optimal weights if known, or else those of `step_model`."""
    optimal_weights = learner.compute_optimal_weights(final_model)
    return step_model.augmented_weights if optimal_weights is None else optimal_weights


class WeightSpaceView(LinkedView):
    name = "weights"
    title = "Weight space"
    help = "Each position is a weight vector, and each point a constraint. Drag to try other weights."
    can_edit_weights = True

    def __init__(self, context: LinkedViewContext) -> None:
        problem, learner = context.model.problem, context.learner
        self._context = context
        self._axes = get_weight_space_axes(context.projected_points.document)
        self._base_weights = _get_base_weights(context.step_model, context.final_model, learner)
        self._slice = WeightSpaceSlice(problem, self._base_weights, self._axes, 1.0 if learner.has_margins else 0.0)
        self._has_objective = learner.has_objective
        self._max_line_count = _MAX_SHADED_CONSTRAINTS if self._has_objective else _MAX_CONSTRAINT_LINES
        self._drawn_indices = self._slice.find_nearest_constraints(self._base_weights[self._axes], self._max_line_count)
        self.window = self._compute_window()
        self.feasible_region = self._slice.compute_feasible_region(self.window)

        path = self._get_completed_path()
        position = context.model.augmented_weights[None, self._axes]
        background_marks = [
            *self._draw_shading(),
            self._draw_axes(),
            *self._draw_contours(),
            *self._draw_constraints(self._drawn_indices),
        ]
        is_batch_update = context.update_vertices is not None and len(context.focus_rows) > 1
        foreground_marks = [
            # The highlights of a whole batch would hide the path.
            *([] if is_batch_update else self.build_highlight_marks(context.focus_rows)),
            *(
                Lines([self._truncate_path(pinned_path.weights[:, self._axes])], f"pin {pin_number}")
                for pin_number, _, pinned_path in context.pinned_paths
            ),
            *self._draw_path_and_update(path),
            Markers(position, "handle", size=0.8),
        ]
        legend_entries = [LegendEntry("constraint", "constraint")]
        if len(self.feasible_region):
            legend_entries.append(
                LegendEntry("every y·f ≥ 1" if learner.has_margins else "no training errors", "feasible")
            )
        if self._has_objective:
            legend_entries.append(LegendEntry("objective", "contour"))
        if (
            self._has_objective
            and learner.compute_optimal_weights(context.final_model) is not None
            and context.final_model.has_optimum
        ):
            foreground_marks.append(Markers(self._base_weights[None, self._axes], "minimum"))
            legend_entries.append(LegendEntry("its minimum", "minimum"))
        legend_entries += [
            LegendEntry(truncate_text(name), f"pin {pin_number}") for pin_number, name, _ in context.pinned_paths
        ]
        symbols = [_format_weight_symbol(axis) for axis in self._axes]
        units_suffix = problem.preprocessor.units_suffix
        scene = Scene(
            self.window,
            (Axis(symbols[0] + units_suffix), Axis(symbols[1] + units_suffix)),
            tuple(background_marks),
            foreground_marks=tuple(foreground_marks),
            legend=tuple(legend_entries),
            title=context.format_title(self.title),
            footnote=self._build_footnote(),
            has_equal_scale=True,
        )
        data_positions = path if len(path) else position
        self.chart = Chart(scene, ChartData(tuple(symbols), tuple(data_positions.T), data_positions))

    @staticmethod
    def is_applicable(learner: Learner) -> bool:
        return learner.is_linear

    def find_row_at(self, position: FloatArray, radii: FloatArray) -> int | None:
        distances = self._slice.compute_distances(position, self._drawn_indices, radii)
        if not (len(distances) and distances.min() <= 0.6):
            return None
        return int(self._context.rows[self._drawn_indices[distances.argmin()]])

    def build_highlight_marks(self, rows: IntArray) -> list[Mark]:
        if not len(indices := self._context.find_model_indices(rows)[:_MAX_CONSTRAINT_LINES]):
            return []
        segments = self._slice.compute_constraint_segments(indices, self.window)
        return [Segments(segments, "constraint highlight"), *self._draw_constraints(indices)]

    def format_readout(self, position: FloatArray, row: int) -> tuple[str, ...]:
        return (f"Constraint of row {row + 1:,}",)

    def _get_completed_path(self) -> FloatArray:
        """Return the positions of the weights from the start of training to the displayed step."""
        path, update_count = self._context.weight_path, self._context.update_count
        if path is None:
            return np.empty((0, 2))
        if update_count is None:
            return path.weights[:, self._axes]
        earlier_weights = path.weights[path.update_counts < update_count]
        return np.vstack([earlier_weights, self._context.step_model.augmented_weights])[:, self._axes]

    def _compute_window(self) -> Box:
        """Return axis limits that contain the origin and the weight path. A divergent path is clipped.

        The limits are rounded to a multiple of a power of two, so that small weight changes do not move them.
        """
        path = self._context.weight_path
        final_model = self._context.final_model
        optimal_weights = self._context.learner.compute_optimal_weights(final_model)
        target_weights = final_model.augmented_weights if optimal_weights is None else optimal_weights
        target_position = target_weights[self._axes]
        paths = filter(None, [path, *(pinned_path for _, _, pinned_path in self._context.pinned_paths)])
        positions = np.vstack([np.zeros(2), target_position, *(path.weights[:, self._axes] for path in paths)])
        if self._has_objective:
            clip_limit = 4 * (np.abs(target_position).max() or np.median(np.abs(positions)) or 1.0)
            positions = np.vstack([positions.clip(-clip_limit, clip_limit), 1.6 * target_position])
        min_corner, max_corner = positions.min(axis=0), positions.max(axis=0)
        extent = float((max_corner - min_corner).max()) or 1.0
        rounding_step = 2.0 ** np.floor(np.log2(extent)) / 4
        min_corner, max_corner = (
            (np.floor(min_corner / rounding_step) - 1) * rounding_step,
            (np.ceil(max_corner / rounding_step) + 1) * rounding_step,
        )
        aspect_vector = np.array([self._context.aspect_ratio, 1.0])
        return Box.from_center(
            (min_corner + max_corner) / 2, aspect_vector * ((max_corner - min_corner) / aspect_vector).max()
        )

    def _draw_constraints(self, indices: IntArray) -> list[Mark]:
        split = self._context.split
        codes = split.codes[self._context.rows[indices]]
        role = "constraint" if self._slice.constraint_count <= _MAX_SHADED_CONSTRAINTS else "thin line"
        return [
            Segments(
                self._slice.compute_constraint_segments(indices[codes == code], self.window), role, split.styles[code]
            )
            for code in np.unique(codes)
        ]

    def _draw_shading(self) -> list[Mark]:
        """Shade the infeasible region. Up to `_MAX_SHADED_CONSTRAINTS` constraints are shaded individually."""
        if self._slice.constraint_count <= _MAX_SHADED_CONSTRAINTS:
            return [Area(polygon, "infeasible") for polygon in self._slice.compute_violated_regions(self.window)]
        if not len(self.feasible_region):
            return []
        return [Area(get_box_corners(self.window), "infeasible"), Area(self.feasible_region, "feasible")]

    def _draw_axes(self) -> Mark:
        left, right, bottom, top = self.window
        return Segments(np.array([[[0.0, bottom], [0.0, top]], [[left, 0.0], [right, 0.0]]]), "grid")

    def _draw_contours(self) -> list[Mark]:
        if not (self._has_objective and (loss_name := self._context.learner.loss_name)):
            return []
        cost = self._context.final_model.figures().get("equivalent_cost")
        return [
            Lines(self._slice.compute_objective_contours(self.window, LOSSES[loss_name].compute_loss, cost), "contour")
        ]

    def _truncate_path(self, path: FloatArray) -> FloatArray:
        """Return `path` up to its first vertex outside `self.window` scaled by 50."""
        return path[: 1 + int(np.argmin(np.append(self.window.with_scale(50).contains_points(path), False)))]

    def _draw_path_and_update(self, path: FloatArray) -> list[Mark]:
        """Draw `path`. A penalized update at its end is drawn as two arrows: the shrinkage, then the gradient step."""
        if self._context.update_vertices is None:
            return self._draw_path(path)
        previous_weights, shrunk_weights, updated_weights = vertices = self._context.update_vertices[:, self._axes]
        marks: list[Mark] = [Lines([self._truncate_path(np.vstack([path[:-1], previous_weights]))], "faint line")]
        if self.window.with_scale(50).contains_points(vertices).all():
            arrows = Arrow(previous_weights, shrunk_weights, "faint arrow"), Arrow(shrunk_weights, updated_weights)
            marks += [arrow for arrow in arrows if (arrow.tail != arrow.tip).any()]
        return marks

    def _draw_path(self, path: FloatArray) -> list[Mark]:
        """Draw `path` up to its divergence. Long steps are arrows unless their count exceeds `_MAX_PATH_ARROWS`."""
        path = self._truncate_path(path)
        step_segments = np.stack([path[:-1], path[1:]], axis=1)
        is_long = np.abs(np.diff(path, axis=0) / self.window.size).max(axis=1, initial=0.0) > 0.03
        if is_long.sum() > _MAX_PATH_ARROWS:
            return [Lines([path], "series")]
        return [
            Segments(step_segments[~is_long], "series"),
            *(Arrow(tail, tip) for tail, tip in step_segments[is_long]),
        ]

    def _build_footnote(self) -> str:
        path, row_count = self._context.weight_path, self._slice.constraint_count
        fixed_weights = [
            f"{_format_weight_symbol(axis)} = {format_number(value)}"
            for axis, value in enumerate(self._base_weights)
            if axis not in self._axes and (axis or self._context.learner.has_bias)
        ]
        is_subsampled = self._has_objective and row_count > MAX_OBJECTIVE_ROWS
        line_count = self._max_line_count
        return join_sentences(
            f"A slice at {format_list(fixed_weights, 3)}." if fixed_weights else "",
            "The path is projected onto it." if fixed_weights and path is not None and self._has_objective else "",
            "" if self._context.final_model.has_optimum else "The objective decreases forever, with no minimum.",
            "" if len(self.feasible_region) or self._has_objective else "All weights here misclassify a point.",
            f"It shows the {line_count} nearest of {row_count:,} constraints." if row_count > line_count else "",
            f"The contours are from {MAX_OBJECTIVE_ROWS:,} of the points." if is_subsampled else "",
            "The path is subsampled." if path is not None and path.update_counts[-1] >= len(path.update_counts) else "",
        )
