"""Applying a decision threshold other than f = 0 to the displayed model, and describing it."""

from dataclasses import replace

from marginlab.app.document.probabilities import apply_threshold
from marginlab.core.formatting import Card, format_number, truncate_text
from marginlab.core.learners.timeline import TimelineFrame
from marginlab.core.models import Model


def apply_threshold_to_frame(frame: TimelineFrame, threshold: float) -> TimelineFrame:
    """Return `frame` with its model and error count evaluated at `threshold`. The other statistics are unchanged."""
    model = apply_threshold(frame.model, threshold)
    if model is None or frame.model is None or model is frame.model:
        return frame
    original_stat, explanation = frame.model.build_error_stat(), frame.explanation
    stats = tuple(model.build_error_stat() if stat == original_stat else stat for stat in explanation.stats)
    card = Card("Threshold", (describe_threshold(model), "Training, tuning and pins use f = 0."))
    return replace(frame, model=model, explanation=replace(explanation, stats=stats, cards=(card, *explanation.cards)))


def describe_threshold(model: Model | None) -> str:
    """Return a sentence that states the decision rule of `model`, or "" if its threshold is 0."""
    if not (model and (binary_model := model.as_binary) and binary_model.threshold):
        return ""
    comparison_symbol = ">" if binary_model.at_zero < 0 else "≥"
    threshold_text = format_number(binary_model.threshold, 6)
    return f"{truncate_text(str(model.classes[1]), 16)} is predicted where f {comparison_symbol} {threshold_text}."
