"""The axis-aligned plane and the default plot bounds of a document."""

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.ground_truth import find_generator_config
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.chart import get_box_corners
from marginlab.core.charts.labels import abbreviate_names, isolate_bidi_text
from marginlab.core.charts.marks import Axis, Box
from marginlab.core.datasets.generators import get_ground_truth
from marginlab.core.datasets.outliers import drop_outlier_rows
from marginlab.core.formatting import format_feature_name, format_number, truncate_text
from marginlab.core.geometry.plane import Plane, compute_padded_bounds

_MAX_LISTED_FEATURES = 3  # The number of hidden features that the footnote names.
_EMPTY_GRAPH_PAPER_BOUNDS = Box(-5.5, 5.5, -5.5, 5.5)


def build_slice_plane(document: Document) -> Plane:
    """Return the plane of the features on the axes of `document`, through its slice point."""
    features, feature_names = document.problem.selection.features, document.data.features
    axes = [features.index(feature) for feature in document.axes]
    plot_axes = [
        Axis(isolate_bidi_text(name))
        for name in abbreviate_names([format_feature_name(feature_names[axis]) for axis in document.axes], 90)
    ]
    base_point = document.slice_point[list(features)] if len(features) > 2 else np.zeros(len(features))
    if len(axes) == 1:
        return Plane((axes[0], None), base_point, (plot_axes[0], Axis(ticks=())))
    hidden_values = [
        f"{isolate_bidi_text(truncate_text(format_feature_name(feature_names[feature]), 16))} = {format_number(value)}"
        for index, (feature, value) in enumerate(zip(features, base_point, strict=True))
        if index not in axes
    ]
    omitted_count = len(hidden_values) - _MAX_LISTED_FEATURES
    suffix = f", and {omitted_count:,} more" if omitted_count > 0 else ""
    footnote = f"A slice at {', '.join(hidden_values[:_MAX_LISTED_FEATURES])}{suffix}." if hidden_values else ""
    return Plane((axes[0], axes[1]), base_point, (plot_axes[0], plot_axes[1]), footnote)


def compute_document_bounds(document: Document, positions: FloatArray | None = None) -> Box:
    """Return the plot bounds for `positions`, which default to the visible rows of `document` on its slice plane.

    With the graph paper layer, the bounds include a nearby origin and are padded by about one grid cell.
    """
    if document.view.frame:
        return document.view.frame
    if positions is None:
        positions = build_slice_plane(document).project_points(document.problem.split.X[document.visible_rows])
    positions = drop_outlier_rows(positions)
    config = find_generator_config(document.problem.split)
    if config and (support := get_ground_truth(config).support):  # The bounds are then the same for every sample.
        positions = np.vstack([positions, get_box_corners(support)])
    if "paper" not in document.view.layers:
        return compute_padded_bounds(positions)
    if not len(positions):
        return _EMPTY_GRAPH_PAPER_BOUNDS
    bounds = compute_padded_bounds(positions)
    if bounds.with_scale(4).contains_points(np.zeros((1, 2)))[0]:
        bounds = compute_padded_bounds(np.vstack([positions, np.zeros(2)]))
    padding = np.minimum(0.8 * bounds.size, np.maximum(1.2, 0.1 * bounds.size))
    return Box.from_center(bounds.center, bounds.size + padding)
