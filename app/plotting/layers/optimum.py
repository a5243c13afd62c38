"""The layer that draws the exact minimizer of the objective that gradient descent approaches."""

from dataclasses import dataclass

from marginlab.app.document.fitting import FitResult
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput, is_binary_view
from marginlab.core.decision_regions import compute_decision_boundary
from marginlab.core.learners.gradient_descent.model import DescentModel
from marginlab.core.learners.gradient_descent.objective import Optimum
from marginlab.core.learners.gradient_descent.trainer import build_linear_model
from marginlab.core.models import Model
from marginlab.core.progress import Monitor


def _compute_optimum(model: Model, member: int | None, monitor: Monitor) -> Optimum:
    binary_model = model.get_binary_model(member or 0)
    assert isinstance(binary_model, DescentModel)
    return binary_model.compute_optimum(monitor)


@dataclass(frozen=True)
class _OptimumAnalysis:
    """An analysis that solves the objective of a fit, or of its binary classifier `member`, exactly."""

    member: int | None

    def __call__(self, fit: FitResult, monitor: Monitor) -> Optimum | None:
        return _compute_optimum(fit.model, self.member, monitor) if fit.model else None


def _draw_optimum(context: LayerContext) -> LayerOutput:
    model, member = context.binary_model, context.document.view.member
    if model is None:
        return LayerOutput()
    if isinstance(model, DescentModel) and model is not (
        context.fit.model and context.fit.model.get_binary_model(member or 0)
    ):
        optimum: Optimum | None = model.compute_optimum(context.monitor)  # A step of a sweep has its own objective.
    else:
        optimum = context.fit.get_analysis_result(_OptimumAnalysis(member))
    if optimum is None:
        return LayerOutput()
    paths = []
    if optimum.weights is not None and optimum.weights[1:].any():
        optimal_model = build_linear_model(model.problem, optimum.weights)
        paths = compute_decision_boundary(optimal_model, context.grid.with_lower_resolution(4))
    output = LayerOutput.from_paths(paths, "optimum boundary", "exact optimum") if paths else LayerOutput()
    output.footnotes += filter(None, [optimum.note])
    return output


OPTIMUM_LAYER = Layer(
    "optimum",
    "Exact optimum",
    "The boundary at the exact minimum of the objective, which gradient descent approaches.",
    _draw_optimum,
    lambda document: document.problem.learner.has_exact_reference and is_binary_view(document),
    lambda document: [_OptimumAnalysis(document.view.member)],
    is_auxiliary=True,
)
