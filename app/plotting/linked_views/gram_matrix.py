"""The Gram matrix view: K for every pair of training points, ordered by class, and its eigenvalues."""

import itertools
from dataclasses import replace

import numpy as np

from marginlab.app.plotting.layers.contributions import draw_weighted_halos
from marginlab.app.plotting.linked_views.base import LinkedView, LinkedViewContext
from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices
from marginlab.core.charts.chart import build_heatmap_chart, get_box_corners
from marginlab.core.charts.marks import Area, Axis, Box, Lines, Mark, TextMark
from marginlab.core.formatting import format_count, format_number, join_sentences
from marginlab.core.kernels.definiteness import compute_eigenvalues, find_counterexample
from marginlab.core.learners import Learner

_MAX_ROW_COUNT, _MAX_LABELED_ROWS, _MAX_ANNOTATED_ROWS, _MAX_HIGHLIGHTED_ROWS = 160, 16, 8, 20
_MAX_LISTED_ROWS = 8
_SPECTRUM_LEFT, _SPECTRUM_WIDTH = 1.06, 0.3  # As fractions of the width of the matrix.


class GramMatrixView(LinkedView):
    name = "kernel"
    title = "Gram matrix"
    help = "The Gram (kernel) matrix: the similarity K of each pair of points, and its eigenvalues."

    def __init__(self, context: LinkedViewContext) -> None:
        assert context.learner.kernel_function
        self._context, self._kernel, problem = context, context.learner.kernel_function, context.model.problem
        self.row_order = self._sort_rows(
            np.unique(np.linspace(0, len(problem.y) - 1, _MAX_ROW_COUNT).round().astype(np.int64))
        )
        row_count, row_labels = len(self.row_order), (context.rows[self.row_order] + 1).astype(str).tolist()
        X = problem.X[self.row_order]
        self.values = self._kernel.compute_gram_matrix(X, X).clip(-1e300, 1e300)
        self.eigenvalues = compute_eigenvalues(self.values)
        is_indefinite = self._kernel.can_be_indefinite and self.eigenvalues[-1] < 0
        self._counterexample = find_counterexample(self.values) if is_indefinite else create_empty_indices()
        self.marked_rows = np.sort(context.rows[self.row_order[self._counterexample]])
        value_range = (0.0, 1.0) if self._kernel.is_local else (float(self.values.min()), float(self.values.max()))

        ticks = tuple(enumerate(row_labels)) if row_count <= _MAX_LABELED_ROWS else ()
        axes = Axis("row", ticks), Axis("row", tuple((row_count - 1 - index, name) for index, name in ticks))
        title = context.format_title(f"{self._kernel.definition}{problem.preprocessor.units_suffix}")
        heatmap = build_heatmap_chart(
            title,
            axes,
            self.values[:, ::-1],
            value_range,
            "K",
            (row_labels, row_labels[::-1]),
            row_count <= _MAX_ANNOTATED_ROWS,
            digits=3 if self._kernel.can_be_indefinite else 2,  # A sigmoid kernel's values are often close to 1.
        )
        subsample_note = f"It shows {row_count} of the {len(problem.y):,} points." if row_count < len(problem.y) else ""
        scale_note = f"The color scale is {format_number(value_range[0])} to {format_number(value_range[1])}."
        self._band_width = max(0.045 * row_count, 0.15)
        right_limit = (_SPECTRUM_LEFT + _SPECTRUM_WIDTH + 0.02) * row_count - 0.5
        window = Box(-0.5 - self._band_width, right_limit, -0.5, 1.135 * row_count - 0.5 + self._band_width)
        foreground_marks = (
            *self._draw_class_bands(),
            *self._draw_eigenvalues(),
            *self._draw_counterexample(),
            *self.build_highlight_marks(context.focus_rows),
        )
        scene = replace(
            heatmap.scene,
            window=window,
            foreground_marks=foreground_marks,
            footnote=join_sentences(self._describe_eigenvalues(), scale_note, subsample_note),
            has_equal_scale=True,
        )
        self.chart = replace(heatmap, scene=scene, target_positions=None, targets=())

    @staticmethod
    def is_applicable(learner: Learner) -> bool:
        return learner.kernel_function is not None

    def find_row_at(self, position: FloatArray, radii: FloatArray) -> int | None:
        matrix_row = len(self.row_order) - 1 - round(float(position[1]))
        return int(self._context.rows[self.row_order[matrix_row]]) if 0 <= matrix_row < len(self.row_order) else None

    def build_highlight_marks(self, rows: IntArray) -> list[Mark]:
        row_count, matrix_rows = (
            len(self.row_order),
            np.isin(self.row_order, self._context.find_model_indices(rows)).nonzero()[0][:_MAX_HIGHLIGHTED_ROWS],
        )
        boxes = [
            Box(-0.5, row_count - 0.5, row_count - 1.5 - matrix_row, row_count - 0.5 - matrix_row)
            for matrix_row in matrix_rows
        ]
        return [Lines([get_box_corners(box)[[0, 1, 2, 3, 0]] for box in boxes], "highlight")] if boxes else []

    def build_main_plot_highlights(self, row: int) -> list[Mark]:
        """Return a halo around each point, with a size that grows with its kernel similarity to `row`."""
        context, X = self._context, self._context.model.problem.X
        if not len(indices := context.find_model_indices(np.array([row]))):
            return []
        similarities = np.nan_to_num(self._kernel.compute_row(X[indices[0]], X)).clip(min=0)
        return draw_weighted_halos(
            context.model, context.projected_points, similarities / (similarities.max() or 1.0), "similarity halo"
        )

    def _sort_rows(self, indices: IntArray) -> IntArray:
        """Return `indices` sorted by class, and then by polar angle if there are more than `_MAX_LABELED_ROWS`."""
        context = self._context
        offsets = context.projected_points.positions[context.rows[indices]]
        offsets = (offsets - offsets.mean(axis=0)) / np.maximum(np.ptp(offsets, axis=0), 1e-300)
        secondary_keys = indices if len(indices) <= _MAX_LABELED_ROWS else np.arctan2(offsets[:, 1], offsets[:, 0])
        sorted_indices: IntArray = indices[np.lexsort((secondary_keys, context.model.problem.y[indices]))]
        return sorted_indices

    def _describe_eigenvalues(self) -> str:
        largest_text, smallest_text = (format_number(value) for value in self.eigenvalues[[0, -1]])
        range_text = f"The eigenvalues range from {smallest_text} to {largest_text}."
        if not self._kernel.can_be_indefinite:
            return range_text
        if not len(self.marked_rows):
            return f"{range_text} None is negative, which does not prove that K is a kernel."
        if len(self.marked_rows) > _MAX_LISTED_ROWS:
            subject_text = f"the {format_count(len(self.marked_rows), 'marked point')}"
        else:
            subject_text = f"row{'s' * (len(self.marked_rows) > 1)} {', '.join(map(str, self.marked_rows + 1))}"
        eigenvalue = compute_eigenvalues(self.values[np.ix_(self._counterexample, self._counterexample)])[-1]
        return (
            f"Not a kernel: the matrix of {subject_text} alone has the eigenvalue "
            f"{format_number(eigenvalue)}. {range_text}"
        )

    def _draw_eigenvalues(self) -> list[Mark]:
        """Return a horizontal bar for each eigenvalue, right of the matrix, with the largest at the top."""
        row_count, min_eigenvalue = len(self.row_order), min(self.eigenvalues[-1], 0.0)
        left, width = _SPECTRUM_LEFT * row_count - 0.5, _SPECTRUM_WIDTH * row_count
        scale = width / (max(self.eigenvalues[0], 0.0) - min_eigenvalue or 1.0)
        zero_x, half_height = left - min_eigenvalue * scale, max(0.35, 0.008 * row_count)
        ys = np.linspace(row_count - 0.65 - half_height, half_height - 0.35, row_count)
        bars = [
            Area(get_box_corners(Box(zero_x, zero_x + bar_length, y - half_height, y + half_height)), "band")
            for bar_length, y in zip(self.eigenvalues * scale, ys, strict=True)
            if abs(bar_length) > 1e-3 * width
        ]
        zero_line = Lines([np.array([[zero_x, -0.5], [zero_x, row_count - 0.5]])], "axis")
        label_y = 1.075 * row_count - 0.5 + self._band_width  # Above the class bands.
        return [zero_line, *bars, TextMark(np.array([left + width, label_y]), "eigenvalues")]

    def _draw_counterexample(self) -> list[Mark]:
        """Return an outline of each cell of the indefinite submatrix.

        If the submatrix has more than `_MAX_LISTED_ROWS` rows, only its diagonal cells are outlined.
        """
        row_count, indices = len(self.row_order), self._counterexample
        cells = (
            itertools.product(indices, indices)
            if len(indices) <= _MAX_LISTED_ROWS
            else zip(indices, indices, strict=True)
        )
        size = np.full(2, max(1.0, 0.025 * row_count))
        boxes = [Box.from_center(np.array([i, row_count - 1.0 - j]), size) for i, j in cells]
        return [Lines([get_box_corners(box)[[0, 1, 2, 3, 0]] for box in boxes], "highlight")] if boxes else []

    def _draw_class_bands(self) -> list[Mark]:
        context, matrix_edge = self._context, len(self.row_order) - 0.5
        class_border = np.count_nonzero(context.model.problem.y[self.row_order] < 0) - 0.5
        inner_offset, outer_offset, bands = 0.35 * self._band_width, self._band_width, list[Mark]()
        for class_name, (band_start, band_end) in zip(
            context.model.classes, ((-0.5, class_border), (class_border, matrix_edge)), strict=True
        ):
            top_band = Box(band_start, band_end, matrix_edge + inner_offset, matrix_edge + outer_offset)
            left_band = Box(
                -0.5 - outer_offset, -0.5 - inner_offset, matrix_edge - 0.5 - band_end, matrix_edge - 0.5 - band_start
            )
            bands += [
                Area(get_box_corners(box), "band", style=context.split.get_class_style(class_name))
                for box in (top_band, left_band)
            ]
        return bands


class UnlabeledGramMatrixView(GramMatrixView):
    """The Gram matrix of a fit that ignores the classes."""

    def _sort_rows(self, indices: IntArray) -> IntArray:
        """Return `indices`, sorted by horizontal position if there are more than `_MAX_LABELED_ROWS`."""
        xs = self._context.projected_points.positions[self._context.rows[indices], 0]
        return indices if len(indices) <= _MAX_LABELED_ROWS else indices[np.argsort(xs, kind="stable")]

    def _draw_class_bands(self) -> list[Mark]:
        return []
