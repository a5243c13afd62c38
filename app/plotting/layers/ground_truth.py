"""The layer that draws the Bayes boundary of generated data, and shades where the fit disagrees with it."""

from marginlab.app.document.ground_truth import (
    GROUND_TRUTH_LAYER_NAME,
    ErrorRates,
    compute_error_rates,
    find_generator_config,
    has_ground_truth,
    is_class_order_reversed,
)
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.chart import get_box_corners
from marginlab.core.charts.marks import Area, LegendEntry, Lines
from marginlab.core.datasets.generators import get_ground_truth
from marginlab.core.datasets.ground_truth import GroundTruth
from marginlab.core.formatting import Card, format_rate
from marginlab.core.geometry.contours import SamplingGrid
from marginlab.core.geometry.disagreement import trace_disagreement_regions
from marginlab.core.geometry.implicit_curves import evaluate_on_grid, trace_zero_paths

_GRID_REDUCTION_FACTOR = 3


def _draw_ground_truth(context: LayerContext) -> LayerOutput:
    config = find_generator_config(context.split)
    assert config
    truth = get_ground_truth(config)
    if (grid := create_support_grid(truth, context.grid, _GRID_REDUCTION_FACTOR)) is None:
        return LayerOutput()
    true_values = grid.get_or_compute(truth, lambda: evaluate_on_grid(truth.evaluate_boundary, grid))
    paths = grid.get_or_compute((truth, "paths"), lambda: trace_zero_paths(truth.evaluate_boundary, true_values, grid))
    outputs = [_draw_disagreement(context, true_values, grid)]
    if truth.support:
        outputs.append(LayerOutput([Lines([get_box_corners(truth.support)[[0, 1, 2, 3, 0]]], "thin line")]))
    outputs.append(LayerOutput.from_paths(paths, "true boundary", "true boundary"))
    if error_rates := compute_error_rates(context.split, context.model):
        outputs.append(_describe_error_rates(error_rates, has_panels=context.document.pin_panel_count > 0))
    return LayerOutput.from_parts(outputs)


def create_support_grid(truth: GroundTruth, plot_grid: SamplingGrid, reduction_factor: float) -> SamplingGrid | None:
    """Return a grid over the intersection of `plot_grid.window` and `truth.support`, or None if they are disjoint.

    The grid has `reduction_factor` times fewer cells than `plot_grid`.
    """
    window = plot_grid.window.intersect_with(truth.support or plot_grid.window)
    if not (window.size > 0).all():
        return None
    cell_count = len(plot_grid.xs) * len(plot_grid.ys) / reduction_factor
    return SamplingGrid.from_window(plot_grid.plane, window, cell_count, cache=plot_grid.cache)


def _draw_disagreement(context: LayerContext, true_values: FloatArray, grid: SamplingGrid) -> LayerOutput:
    if (model := context.binary_model) is None:
        return LayerOutput()
    decision_values = grid.evaluate_function(model.function) - model.threshold
    decision_values[(decision_values == 0) & model.is_positive(decision_values + model.threshold)] = 1.0
    oriented_values = -true_values if is_class_order_reversed(context.split) else true_values
    polygons = trace_disagreement_regions(decision_values, oriented_values, grid)
    return LayerOutput(
        [Area(polygon, "disagreement") for polygon in polygons],
        legend_entries=[LegendEntry("disagreement", "disagreement")],
    )


def _describe_error_rates(error_rates: ErrorRates, has_panels: bool) -> LayerOutput:
    """Return a card and a footnote for `error_rates`. If `has_panels`, the footnote has only the shared Bayes error."""
    training_text, true_text, bayes_text = map(format_rate, error_rates)
    fit_text = f"Training error {training_text}, true error {true_text}, "
    lines = (f"Training error\t\t{training_text}", f"True error\t\t{true_text}", f"Bayes error\t\t{bayes_text}")
    return LayerOutput(
        cards=[Card("Error rates", lines, "table")],
        footnotes=[f"{'' if has_panels else fit_text}Bayes error {bayes_text}."],
    )


GROUND_TRUTH_LAYER = Layer(
    GROUND_TRUTH_LAYER_NAME,
    "True boundary",
    "The Bayes boundary of the generator, the region where the fit disagrees with it, and the true error.",
    _draw_ground_truth,
    has_ground_truth,
)
