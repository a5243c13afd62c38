"""The layers that show how each point contributes to the fit."""

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput, has_drawable_margins, is_binary_view
from marginlab.app.plotting.layers.indicators import draw_margin_width, draw_slack_segments
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import LegendEntry, Mark, Markers, TextMark
from marginlab.core.formatting import format_number
from marginlab.core.models import Model

_HALO_SIZE_COUNT = 8
_MAX_LABELED_POINTS = 12


def _draw_slack(context: LayerContext) -> LayerOutput:
    model, split, grid = context.binary_model, context.split, context.grid
    if model is None or model.is_constant or not grid.plane.is_exact_for(model.function):
        return LayerOutput()
    if "slack" not in (row_values := model.get_row_values()):
        return LayerOutput()
    slack, (boundary_paths, *margin_paths) = row_values["slack"].values, context.level_curves
    style_indices = np.array(split.styles)[split.codes[context.rows]]
    return LayerOutput(
        draw_slack_segments(
            model, slack, context.projected_points.positions[context.rows], style_indices, margin_paths, grid
        ),
        draw_margin_width(model, model.linear_function, boundary_paths[0], grid)
        if boundary_paths and model.linear_function
        else [],
        [LegendEntry("slack", "slack")] if slack.any() else [],
    )


def draw_weighted_halos(
    model: Model, projected_points: ProjectedPoints, weights: FloatArray, role: str = "halo"
) -> list[Mark]:
    """Draw a disk around each training row of `model`, with an area that increases with `weights` (0 to 1)."""
    split = projected_points.document.problem.split
    rows, size_levels = split.train_rows[model.rows], np.rint(np.sqrt(weights) * _HALO_SIZE_COUNT).astype(np.int64)
    group_ids = np.where(size_levels > 0, projected_points.codes[rows] * (_HALO_SIZE_COUNT + 1) + size_levels, 0)
    return [
        Markers(
            projected_points.positions[rows[group_ids == group_id]],
            role,
            split.styles[code],
            projected_points.marker_scale * (0.3 + 0.7 * size_level / _HALO_SIZE_COUNT),
        )
        for group_id in np.unique(group_ids[group_ids > 0]).tolist()
        for code, size_level in [divmod(group_id, _HALO_SIZE_COUNT + 1)]
    ]


def _draw_influence(model: Model, projected_points: ProjectedPoints, x: FloatArray) -> list[Mark]:
    weights = model.compute_influence(x)
    return [] if weights is None else draw_weighted_halos(model, projected_points, weights)


def _draw_alpha(context: LayerContext) -> LayerOutput:
    if context.model is None or "alpha" not in (row_values := context.model.get_row_values()):
        return LayerOutput()
    alpha = row_values["alpha"].values
    nonzero_indices = alpha.nonzero()[0]
    # Normalize by at least 4, so that α = 1 after a first mistake is drawn small.
    halos = draw_weighted_halos(
        context.model, context.projected_points, np.where(alpha > 0, np.maximum(alpha / max(alpha.max(), 4), 0.01), 0)
    )
    labels: list[Mark] = [
        TextMark(context.projected_points.positions[context.rows[index]], f"α = {format_number(alpha[index])}", "below")
        for index in (nonzero_indices if len(alpha) <= _MAX_LABELED_POINTS else ())
    ]
    return LayerOutput(halos, labels, [LegendEntry("size shows α", "halo")])


def _is_kernel_expansion_view(document: Document) -> bool:
    learner = document.problem.learner
    return learner.kernel_function is not None and not learner.is_linear and is_binary_view(document)


SLACK_LAYER = Layer(
    "slack",
    "Slack and width",
    "The slack ξ of each point, and the geometric margin M.",
    _draw_slack,
    has_drawable_margins,
)
ALPHA_LAYER = Layer(
    "alpha",
    "α as size",
    "A point's coefficient α in f counts the perceptron's mistakes on it.",
    _draw_alpha,
    lambda document: document.problem.learner.has_dual_coefficients and is_binary_view(document),
)
INFLUENCE_LAYER = Layer(
    "influence",
    "Influence at the pointer",
    "How much each point contributes to f at the pointer.",
    is_applicable=_is_kernel_expansion_view,
    draw_hover_marks=_draw_influence,
)
TEXTBOOK_FORM_LAYER = Layer(
    "book",
    "ISLR's form",
    "The problem as An Introduction to Statistical Learning (ISLR) states it.",
    lambda context: LayerOutput(cards=list(context.model.build_textbook_cards()) if context.model else []),
    has_drawable_margins,
)
