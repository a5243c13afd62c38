"""The loss view of a regression: the loss of each point against its residual, with a second loss for comparison."""

import numpy as np

from marginlab.app.plotting.curve_labels import find_label_anchors
from marginlab.app.plotting.linked_views.base import LinkedViewContext
from marginlab.app.plotting.linked_views.loss import LossView
from marginlab.core.charts.chart import Chart, ChartData, get_box_corners
from marginlab.core.charts.marks import Area, Axis, Box, Lines, Mark, Scene, TextMark
from marginlab.core.formatting import join_sentences
from marginlab.core.learners import Learner
from marginlab.core.learners.regression.base import RegressionModel

_LOSS_DESCRIPTIONS = {
    "ε-insensitive": "A residual within ±ε has no loss. Beyond ε the loss is linear, which limits an outlier's effect.",
    "squared": "The slope grows with the residual, so an outlier has the largest effect.",
}


class ResidualLossView(LossView):
    help = "The loss of each point at its residual t − f."

    def __init__(self, context: LinkedViewContext) -> None:
        model = context.model
        assert isinstance(model, RegressionModel)
        self._context, residuals = context, model.residuals.clip(-1e100, 1e100)
        self.positions = np.column_stack([residuals, model.compute_loss(residuals)])
        max_residual = 1.08 * (max(float(np.abs(residuals).max()), 2 * model.epsilon) or 1.0)
        top = 1.08 * max(float(model.compute_loss(np.array(max_residual))), 1e-300)
        window = Box(-max_residual, max_residual, -0.05 * top, top)
        figure_window = context.projected_points.document.view.figure.apply_ranges(window)
        xs = np.linspace([window.left, figure_window.left], [window.right, figure_window.right], 120)
        xs = np.union1d(xs, [-model.epsilon, 0.0, model.epsilon])

        loss_name = "ε-insensitive" if context.learner.has_support_vectors else "squared"
        other_name, other_loss = ("squared", np.square) if context.learner.has_support_vectors else ("absolute", np.abs)
        losses = {loss_name: model.compute_loss, other_name: other_loss}
        tube_box = figure_window._replace(left=-model.epsilon, right=model.epsilon)
        marks: list[Mark] = [Area(get_box_corners(tube_box), "band", 0.14)]
        marks += [
            Lines([np.column_stack([xs, np.minimum(compute_loss(xs), 3 * max(top, figure_window.top))])], role)
            for compute_loss, role in zip(losses.values(), ("boundary", "faint 4"), strict=True)
        ]
        anchors = find_label_anchors(list(losses.values()), figure_window)
        marks += [TextMark(anchor, name, "curve") for name, anchor in zip(losses, anchors, strict=True)]
        drawn_indices = self._select_distinct_points(window)
        scene = Scene(
            window,
            (Axis("residual t − f(x)"), Axis("loss")),
            tuple(marks),
            tuple(self._draw_points(drawn_indices, context.projected_points.marker_scale)),
            tuple(self.build_highlight_marks(context.focus_rows)),
            title=f"The {loss_name} loss",
            footnote=join_sentences(_LOSS_DESCRIPTIONS[loss_name], self._describe_subsample(drawn_indices)),
        )
        columns = (context.rows + 1, *self.positions.T)
        self.chart = Chart(scene, ChartData(("row", "residual", "loss"), columns, self.positions))

    @staticmethod
    def is_applicable(learner: Learner) -> bool:
        return True
