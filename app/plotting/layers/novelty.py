"""The layers that show a one-class model: its region and its outliers."""

from dataclasses import replace

import numpy as np

from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput
from marginlab.app.plotting.layers.contributions import INFLUENCE_LAYER, TEXTBOOK_FORM_LAYER
from marginlab.app.plotting.layers.decision import (
    BOUNDARY_LAYER,
    SUPPORT_VECTORS_LAYER,
    draw_marked_rows,
)
from marginlab.app.plotting.layers.refits import RESAMPLES_LAYER
from marginlab.app.plotting.presentations.novelty import get_inlier_style
from marginlab.core.decision_regions import compute_region_shading


def _draw_inlier_region(context: LayerContext) -> LayerOutput:
    if (model := context.binary_model) is None or model.is_constant:
        return LayerOutput()
    inlier_style = get_inlier_style(context.split)
    return LayerOutput([compute_region_shading(context.grid_values, context.grid, inlier_style)])


def _draw_outliers(context: LayerContext) -> LayerOutput:
    if (model := context.model) is None:
        return LayerOutput()
    test_rows = context.projected_points.test_rows
    is_test_inlier = model.predict_indices(model.compute_scores(context.split.X[test_rows], context.monitor))
    rows = np.append(context.rows[model.is_misclassified], test_rows[is_test_inlier == 0])
    return draw_marked_rows(context, rows, "outlier", "Too many points are outliers to mark.")


# The variants of these layers also apply to regression.
DUAL_INFLUENCE_LAYER = replace(INFLUENCE_LAYER, is_applicable=lambda document: not document.problem.learner.is_linear)
PROBLEM_STATEMENT_LAYER = replace(
    TEXTBOOK_FORM_LAYER,
    title="Optimization problem",
    help="The objective and the constraints, with the optimal value.",
    is_applicable=lambda document: True,
)
SINGLE_FUNCTION_RESAMPLES_LAYER = replace(RESAMPLES_LAYER, is_applicable=lambda document: True)

INLIER_REGION_LAYER = Layer("regions", "Region", "The inliers' region, darker where f is larger.", _draw_inlier_region)
REGION_BOUNDARY_LAYER = replace(BOUNDARY_LAYER, help="The edge of the region, where f = 0.")
REGION_SUPPORT_LAYER = replace(
    SUPPORT_VECTORS_LAYER,
    help="The points on or outside the boundary. They alone determine the region.",
    is_applicable=lambda document: True,
)
OUTLIERS_LAYER = Layer("mistakes", "Outliers", "A cross on each training or test point with f < 0.", _draw_outliers)
