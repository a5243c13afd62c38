"""The layer that draws the decision boundaries of a simulation's first trials."""

from functools import partial

from marginlab.app.document.fitting import FitResult
from marginlab.app.document.ground_truth import has_ground_truth
from marginlab.app.document.simulation import create_trials_request
from marginlab.app.document.simulation_spec import TRIALS_LAYER_NAME
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput
from marginlab.app.plotting.layers.ground_truth import create_support_grid
from marginlab.core.charts.marks import LegendEntry, Lines
from marginlab.core.datasets.generators import get_ground_truth, has_random_boundary
from marginlab.core.decision_regions import compute_decision_boundary
from marginlab.core.formatting import format_count
from marginlab.core.progress import Monitor

_GRID_REDUCTION_FACTOR = 12


def _allow_trial_fits(fit: FitResult, monitor: Monitor) -> bool:
    """Return True as a flag that permits fitting trials. A draft skips this analysis and draws only cached trials."""
    return True


def _draw_trial_boundaries(context: LayerContext) -> LayerOutput:
    problem, learner = context.document.problem, context.final_fit.learner
    if context.is_pin:
        learner = next((pin.unresolved_learner for pin in problem.pins if pin.learner == learner), learner)
    elif context.final_fit is context.fit:
        learner = problem.unresolved_learner
    request = create_trials_request(context.document, (learner,))
    can_fit = context.fit.get_analysis_result(_allow_trial_fits)
    models = request.fit_models(context.monitor) if can_fit else request.get_cached_models()
    if (grid := create_support_grid(get_ground_truth(request.config), context.grid, _GRID_REDUCTION_FACTOR)) is None:
        return LayerOutput()
    paths = []
    for model in filter(None, models):
        context.monitor.raise_if_canceled()
        paths += grid.get_or_compute((model, "trial boundary"), partial(compute_decision_boundary, model, grid))
    refused_text = f" ({models.count(None):,} refused)" if None in models else ""
    return LayerOutput(
        [Lines(paths, "trial boundary")],
        legend_entries=[LegendEntry(format_count(len(models), "trial") + refused_text, "refit boundary")],
        footnotes=["Each trial has its own true boundary."] if has_random_boundary(request.config) else [],
    )


TRIALS_LAYER = Layer(
    TRIALS_LAYER_NAME,
    "Boundaries of trials",
    "Fits to up to 100 new samples from the generator. Their spread shows the variance.",
    _draw_trial_boundaries,
    has_ground_truth,
    lambda document: [_allow_trial_fits],
    is_auxiliary=True,
    is_drawn_on_pins=True,
    is_skipped_in_drafts=True,
)
