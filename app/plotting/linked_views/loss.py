"""The loss view: the loss of each point against its functional margin y·f, with other loss curves for comparison."""

import numpy as np

from marginlab.app.plotting.curve_labels import find_label_anchors
from marginlab.app.plotting.linked_views.base import LinkedView, LinkedViewContext
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.chart import Chart, ChartData
from marginlab.core.charts.marks import Axis, Box, Lines, Mark, Markers, Scene, TextMark
from marginlab.core.formatting import join_sentences
from marginlab.core.learners import Learner
from marginlab.core.learners.losses import LOSSES, rescale_to_labels

_MAX_DRAWN_POINTS, _BIN_COUNT = 400, 200
_BACKGROUND_LOSS_ROLES = {
    "hinge": "faint 1",
    "squared-hinge": "faint 1",
    "logistic": "faint 2",
    "perceptron": "faint 3",
    "squared": "faint 4",
    "mistake": "dotted",
}


def _format_loss_name(name: str) -> str:
    return "0–1" if name == "mistake" else name.replace("-", " ")


def _build_curve_labels(names: list[str], active_name: str, window: Box) -> list[TextMark]:
    """Return a label on the curve of each loss in `names`. The label of `active_name` is positioned first."""
    names = sorted(names, key=lambda name: name != active_name)
    anchors = find_label_anchors([LOSSES[name].compute_loss for name in names], window)
    return [TextMark(anchor, _format_loss_name(name), "curve") for name, anchor in zip(names, anchors, strict=True)]


class LossView(LinkedView):
    name = "loss"
    title = "Loss"
    help = "The loss of each point at its functional margin y·f."
    can_use_axis_ranges = True

    def __init__(self, context: LinkedViewContext) -> None:
        assert context.learner.loss_name
        self._context, model, loss = context, context.model, LOSSES[context.learner.loss_name]
        decision_values, x_title = model.decision_values, "y·f(x)"
        if context.learner.needs_loss_rescaling and not model.is_constant:
            decision_values, x_title = (
                rescale_to_labels(decision_values, model.problem.y),
                "y·f(x), with f scaled to fit ±1",
            )
        margins = (decision_values * model.problem.y).clip(-1e100, 1e100)
        self.positions = np.column_stack([margins, loss.compute_loss(margins)])

        min_margin, max_margin = min(float(margins.min()), -1.5), max(float(margins.max()), 2.5)
        left, right = min_margin - 0.06 * (max_margin - min_margin), max_margin + 0.06 * (max_margin - min_margin)
        top = 1.08 * max(
            float(self.positions[:, 1].max()),
            min(float(loss.compute_loss(np.array(min_margin))), 0.8 * (max_margin - min_margin)),
            1.6,
        )
        window = Box(left, right, -0.05 * top, top)
        figure = context.projected_points.document.view.figure
        figure_window = figure.apply_ranges(window)  # An exported figure of this view alone may have other axis ranges.
        xs = np.linspace([left, figure_window.left], [right, figure_window.right], 90)
        xs = np.union1d(xs, [-1e-9 * (right - left), 0.0, 1.0])
        roles = _BACKGROUND_LOSS_ROLES | {context.learner.loss_name: "boundary"}
        curves = [
            Lines(
                [np.column_stack([xs, np.minimum(LOSSES[name].compute_loss(xs), 3 * max(top, figure_window.top))])],
                role,
            )
            for name, role in roles.items()
        ]
        drawn_indices = self._select_distinct_points(window)
        scene = Scene(
            window,
            (Axis(x_title), Axis("loss")),
            (*curves, *_build_curve_labels(list(roles), context.learner.loss_name, figure_window)),
            tuple(self._draw_points(drawn_indices, context.projected_points.marker_scale)),
            tuple(self.build_highlight_marks(context.focus_rows)),
            title=context.format_title(f"The {_format_loss_name(context.learner.loss_name)} loss"),
            footnote=join_sentences(loss.description, self._describe_subsample(drawn_indices)),
        )
        self.chart = Chart(
            scene, ChartData(("row", "y·f", "loss"), (context.rows + 1, *self.positions.T), self.positions)
        )

    @staticmethod
    def is_applicable(learner: Learner) -> bool:
        return learner.loss_name is not None

    def find_row_at(self, position: FloatArray, radii: FloatArray) -> int | None:
        distances = np.square((self.positions - position) / radii).sum(axis=1)
        return int(self._context.rows[distances.argmin()]) if distances.min() <= 1 else None

    def build_highlight_marks(self, rows: IntArray) -> list[Mark]:
        indices = self._context.find_model_indices(rows)[:_MAX_DRAWN_POINTS]
        return [Markers(self.positions[indices], "focus"), *self._draw_points(indices, 1.0)] if len(indices) else []

    def _describe_subsample(self, drawn_indices: IntArray) -> str:
        """Return a footnote if `drawn_indices` omits some points, and otherwise ""."""
        return "Points that would overlap are drawn once." if len(drawn_indices) < len(self.positions) else ""

    def _select_distinct_points(self, window: Box) -> IntArray:
        """Return all point indices or, above `_MAX_DRAWN_POINTS` points, one index per class and bin of y·f."""
        if len(self.positions) <= _MAX_DRAWN_POINTS:
            return np.arange(len(self.positions))
        bin_indices = ((self.positions[:, 0] - window.left) / window.size[0] * _BIN_COUNT).astype(np.int64)
        return np.unique(2 * bin_indices + (self._context.model.problem.y > 0), return_index=True)[1]

    def _draw_points(self, indices: IntArray, size: float) -> list[Mark]:
        split = self._context.split
        codes = self._context.projected_points.codes[self._context.rows[indices]]
        return [
            Markers(self.positions[indices[codes == code]], "point", split.styles[code], size)
            for code in np.unique(codes)
        ]
