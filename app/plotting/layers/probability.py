"""The layer that shows class probabilities, with labeled contours and a color bar."""

from marginlab.app.document.document import Document
from marginlab.app.document.probabilities import PROBABILITY_LAYER_NAME, calibrate_fit, format_probability_symbol
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput
from marginlab.core.charts.marks import LegendEntry, Lines, TextMark
from marginlab.core.datasets.dataset import REST_STYLE
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_number
from marginlab.core.learners.probabilities.fields import compute_probability_field

_REVERSED_SIGMOID_WARNING = (
    "In cross-validation, a larger f did not favor the +1 class, so the probabilities disagree with the boundary."
)


def _draw_probability(context: LayerContext) -> LayerOutput:
    if (probability_model := context.probability_model) is None:
        if isinstance(result := context.final_fit.get_analysis_result(calibrate_fit), Refusal):
            return LayerOutput(warnings=[str(result)])
        return LayerOutput(footnotes=["Platt scaling applies only to the finished fit."] if result else [])
    model = probability_model.model
    style_indices = tuple(map(context.split.get_class_style, model.classes))
    positions = context.projected_points.positions[context.projected_points.rows]
    shading, contours = compute_probability_field(probability_model, context.grid, style_indices, positions)
    return LayerOutput(
        [shading, Lines([path for contour in contours for path in contour.paths], "contour")],
        [
            TextMark(position, format_number(contour.probability), "contour")
            for contour in contours
            for position in contour.label_positions
        ],
        [
            LegendEntry(format_probability_symbol(model.classes[1]), f"color bar {style_indices[0]}", style_indices[1])
            if model.as_binary
            else LegendEntry("P(shaded class)", "color bar", REST_STYLE)
        ],
        warnings=[_REVERSED_SIGMOID_WARNING] * any(sigmoid.slope < 0 for sigmoid in probability_model.sigmoids),
    )


def _is_platt_scaling_required(document: Document) -> bool:
    problem = document.problem
    return not all(learner.has_log_odds for learner in (problem.learner, *(pin.learner for pin in problem.pins)))


PROBABILITY_LAYER = Layer(
    PROBABILITY_LAYER_NAME,
    "Probability",
    "The probability of each class. Unless f is in log odds, it comes from Platt scaling, which takes five more fits.",
    _draw_probability,
    get_analyses=lambda document: [calibrate_fit] if _is_platt_scaling_required(document) else [],
    is_drawn_on_pins=True,
)
