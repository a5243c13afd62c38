"""The decision regions of a fitted model on a sampling grid: shading, boundaries and tied votes."""

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, find_true_runs
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, UNDEFINED_STYLE, Segments, Shading
from marginlab.core.geometry.contours import SamplingGrid, bisect_crossings, compute_level_curves, trace_region_outlines
from marginlab.core.geometry.islands import find_missed_islands
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.multiclass.strategies import compute_argmax
from marginlab.core.models import BinaryModel, Model

_HATCH_SPACING = 3
_MIN_CELL_COUNT = 4500  # With fewer cells, a curved boundary looks polygonal.


def compute_saturation_value(model: BinaryModel) -> float:
    """Return the |f| at which the shading saturates: 1.8 if `model.has_margins`, and otherwise the mean |f|."""
    return 1.8 if model.has_margins else float(np.abs(model.decision_values).mean()) or 1.0


def compute_binary_shading(
    model: BinaryModel, field: FloatArray, grid: SamplingGrid, style_indices: tuple[int, ...]
) -> Shading:
    return _build_shading(model.is_positive(field), np.abs(field), compute_saturation_value(model), grid, style_indices)


def compute_region_shading(field: FloatArray, grid: SamplingGrid, style_index: int) -> Shading:
    """Return a shading in `style_index` of the cells where `field`, which is f on `grid`, is at least 0."""
    saturation_value = 2 * float(np.nanmax(field, initial=0.0)) or 1.0
    confidence = np.where(field >= 0, field + saturation_value / 4, np.nan)
    return _build_shading(np.zeros(field.shape, np.int64), confidence, saturation_value, grid, (style_index,))


def _build_shading(
    predicted_indices: IntArray | BoolArray,
    confidence: FloatArray,
    saturation_value: float,
    grid: SamplingGrid,
    style_indices: tuple[int, ...],
) -> Shading:
    if (is_undefined := np.isnan(confidence)).any():
        predicted_indices = np.where(is_undefined, len(style_indices), predicted_indices)
        style_indices, confidence[is_undefined] = (*style_indices, UNDEFINED_STYLE), 0.0
    confidence *= (SHADE_LEVEL_COUNT - 1) / saturation_value
    cells = np.fmin(confidence, SHADE_LEVEL_COUNT - 1, out=confidence).astype(np.uint16)
    cells += predicted_indices.astype(np.uint16) * np.uint16(SHADE_LEVEL_COUNT)
    return Shading(grid.image_box, style_indices, cells, confidence)


class MulticlassRegions:
    """The decision regions of a multiclass model.

    Boundaries are traced on the grid, and then located within each cell by the model's multiclass strategy.
    """

    def __init__(self, model: MulticlassModel, grid: SamplingGrid) -> None:
        reduction_factor = min(2.5 + len(model.members) / 12, 6.5)  # Each binary classifier is evaluated on the grid.
        self._grid = grid.with_lower_resolution(
            min(reduction_factor, max(len(grid.xs) * len(grid.ys) / _MIN_CELL_COUNT, 1.0))
        )
        self._model, self._strategy = model, model.strategy
        self._shape = len(self._grid.ys), len(self._grid.xs)
        self._decision_values = model.break_ties(self._grid.evaluate_batch(model.batch_evaluator)).reshape(
            len(model.members), -1
        )
        self._is_undefined = np.isnan(self._decision_values[0])  # The binary classifiers share one feature map.
        self._decision = self._strategy.compute_decision(self._decision_values)
        self._grid_classes = self._decision.predicted_indices.reshape(self._shape)

    def compute_shading(self, styles: tuple[int, ...]) -> Shading:
        confidence = self._strategy.compute_confidence(self._decision_values, self._decision).reshape(self._shape)
        confidence[self._is_undefined.reshape(self._shape)] = np.nan
        saturation_value = sum(map(compute_saturation_value, self._model.members)) / len(self._model.members)
        return _build_shading(self._grid_classes, confidence, saturation_value, self._grid, styles)

    def compute_boundaries(self) -> list[FloatArray]:
        return self._trace_grid_boundaries() + find_missed_islands(self._model, self._grid, lambda: self._grid_classes)

    def _trace_grid_boundaries(self) -> list[FloatArray]:
        """Return the outline of each class's region, except the parts shared with a class of lower index."""
        predicted_indices, column_count = self._decision.predicted_indices, self._shape[1]
        class_indices = np.bincount(predicted_indices).nonzero()[0][:-1].tolist()
        outlines = [
            (class_index, path)
            for class_index in class_indices
            for path in trace_region_outlines(self._grid_classes == class_index)
        ]
        if not outlines:
            return []
        vertex_counts = [len(path) for _, path in outlines]
        inside_classes = np.repeat([class_index for class_index, _ in outlines], vertex_counts)
        midpoints = np.concatenate([path for _, path in outlines])  # Each is between two nodes.
        first_nodes, second_nodes = (
            (round_coordinates(midpoints) @ [1.0, column_count]).astype(np.int64)
            for round_coordinates in (np.floor, np.ceil)
        )
        inside_nodes, outside_nodes = np.where(
            predicted_indices[first_nodes] == inside_classes,
            [first_nodes, second_nodes],
            [second_nodes, first_nodes],
        )

        has_higher_neighbor = predicted_indices[outside_nodes] > inside_classes
        # An extra segment at each end closes the junctions.
        is_drawn = has_higher_neighbor[1:] | has_higher_neighbor[:-1]
        is_undefined = self._is_undefined[inside_nodes] | self._is_undefined[outside_nodes]
        is_drawn &= ~(is_undefined[1:] | is_undefined[:-1])
        is_drawn[np.cumsum(vertex_counts)[:-1] - 1] = False
        drawn_indices = (np.append(is_drawn, False) | np.append(False, is_drawn)).nonzero()[0]
        inside_nodes, outside_nodes = inside_nodes[drawn_indices], outside_nodes[drawn_indices]
        start_points, end_points = (
            np.column_stack([nodes % column_count, nodes // column_count]) for nodes in (inside_nodes, outside_nodes)
        )
        midpoints[drawn_indices] = start_points + self._locate_crossings(inside_nodes, outside_nodes)[:, None] * (
            end_points - start_points
        )
        return self._grid.to_simplified_plane_paths(
            [midpoints[start_index : stop_index + 1] for start_index, stop_index in find_true_runs(is_drawn).tolist()]
        )

    def _locate_crossings(self, inside_nodes: IntArray, outside_nodes: IntArray) -> FloatArray:
        """Return where the class changes between `inside_nodes` and `outside_nodes`, as a fraction of each edge."""
        if not self._model.members[0].function.is_continuous:
            return self._bisect_predictions(inside_nodes, outside_nodes)
        member_indices = self._strategy.find_deciding_members(self._decision, inside_nodes, outside_nodes)
        inside_values, outside_values = (
            self._decision_values[member_indices, inside_nodes],
            self._decision_values[member_indices, outside_nodes],
        )
        with np.errstate(all="ignore"):
            fractions = inside_values / (inside_values - outside_values)
        if len(unresolved_indices := ((member_indices < 0) | ~np.isfinite(fractions)).nonzero()[0]):
            start_values, inside_classes = (
                self._decision_values.take(inside_nodes[unresolved_indices], axis=1),
                self._decision.predicted_indices[inside_nodes[unresolved_indices]],
            )
            value_change = self._decision_values.take(outside_nodes[unresolved_indices], axis=1) - start_values
            fractions[unresolved_indices] = bisect_crossings(
                lambda t: (
                    compute_argmax(self._strategy.compute_scores(start_values + t * value_change)) == inside_classes
                ),
                self._grid.bisection_step_count,
            )
        return fractions

    def _bisect_predictions(self, inside_nodes: IntArray, outside_nodes: IntArray) -> FloatArray:
        """Return the fraction of each edge from `inside_nodes` to `outside_nodes` at which the prediction changes."""
        model, inside_classes = self._model, self._decision.predicted_indices[inside_nodes]
        return self._grid.bisect_edges(
            np.column_stack(np.divmod(inside_nodes, self._shape[1])[::-1]),
            np.column_stack(np.divmod(outside_nodes, self._shape[1])[::-1]),
            lambda points: model.predict_indices(model.compute_scores(points)) == inside_classes,
        )

    def compute_tie_hatching(self) -> Segments | None:
        is_tied = (self._decision.is_tied & ~self._is_undefined).reshape(self._shape)
        rows, columns = (is_tied[:-1, :-1] & is_tied[1:, 1:]).nonzero()
        start_points = np.column_stack([columns, rows])[(columns - rows) % _HATCH_SPACING == 0].astype(float)
        return (
            Segments(self._grid.to_plane(np.stack([start_points, start_points + 1], axis=1)), "hatch")
            if len(start_points)
            else None
        )


def compute_decision_boundary(model: Model, grid: SamplingGrid) -> list[FloatArray]:
    """Return the paths that separate the classes that `model` predicts on `grid`."""
    if binary_model := model.as_binary:
        return compute_level_curves(binary_model.function, grid, [0.0])[0] + find_binary_islands(binary_model, grid)
    assert isinstance(model, MulticlassModel)
    return MulticlassRegions(model, grid).compute_boundaries()


def find_binary_islands(model: BinaryModel, grid: SamplingGrid, field: FloatArray | None = None) -> list[FloatArray]:
    """Return outlines of the regions of `model` that are too small for `grid`. `field` is f on `grid`, if known."""
    return find_missed_islands(
        model, grid, lambda: model.is_positive(grid.evaluate_function(model.function) if field is None else field)
    )
