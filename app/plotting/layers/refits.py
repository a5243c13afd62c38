"""The layers that show the boundaries of refits on resampled or shuffled data."""

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import Analysis, fit_bootstrap_resamples, fit_maximal_margin, fit_shuffled_orders
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput
from marginlab.app.plotting.presentations import get_presentation
from marginlab.core.charts.marks import LegendEntry
from marginlab.core.decision_regions import compute_decision_boundary
from marginlab.core.models import Model


def _draw_refit_boundaries(context: LayerContext, analysis: Analysis[list[Model]], label: str) -> LayerOutput:
    if context.model is None or not (refit_models := context.fit.get_analysis_result(analysis)):
        return LayerOutput()
    grid, paths = context.grid.with_lower_resolution(12), []
    for model in refit_models:
        context.monitor.raise_if_canceled()
        paths += get_presentation(context.document).compute_fit_paths(model, grid, context.split)
    return LayerOutput.from_paths(paths, "refit boundary", label)


def _draw_shuffled_orders(context: LayerContext) -> LayerOutput:
    layer_outputs = [_draw_refit_boundaries(context, fit_shuffled_orders, "30 shuffled orders")]
    if maximal_margin_model := context.fit.get_analysis_result(fit_maximal_margin):
        layer_outputs.append(
            LayerOutput.from_paths(
                compute_decision_boundary(maximal_margin_model, context.grid.with_lower_resolution(4)),
                "reference boundary",
                "maximal margin",
            )
        )
        layer_outputs.append(
            LayerOutput(
                legend_entries=[LegendEntry("this order", "boundary")]
                if "boundary" in context.document.view.layers
                else []
            )
        )
    return LayerOutput.from_parts(layer_outputs)


def _is_full_model_view(document: Document) -> bool:
    return len(document.problem.split.classes) <= 2 or document.view.member is None


RESAMPLES_LAYER = Layer(
    "resamples",
    "30 resamples",
    "Fits to bootstrap resamples of the points. Their spread shows the variance.",
    lambda context: _draw_refit_boundaries(context, fit_bootstrap_resamples, "30 resamples"),
    _is_full_model_view,
    lambda document: [fit_bootstrap_resamples],
    is_auxiliary=True,
    is_drawn_on_pins=True,
)
SHUFFLED_ORDERS_LAYER = Layer(
    "orders",
    "30 shuffled orders",
    "The final boundaries for other row orders, and the maximal margin.",
    _draw_shuffled_orders,
    lambda document: "shuffle" in document.problem.learner.get_active_parameters() and _is_full_model_view(document),
    lambda document: [fit_shuffled_orders, fit_maximal_margin],
    is_auxiliary=True,
)
