"""The presentation of classification."""

import re
from collections.abc import Sequence

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.plotting.presentations.base import TaskPresentation, format_linear_function
from marginlab.app.plotting.presentations.novelty import NoveltyPresentation
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.labels import abbreviate_names, isolate_bidi_text
from marginlab.core.charts.marks import LegendEntry
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import format_number, format_signed, truncate_text
from marginlab.core.learners import SVM, Learner
from marginlab.core.models import Model
from marginlab.core.parameters import ChoiceDomain, ParameterSpec
from marginlab.core.tasks import CLASSIFICATION

_MAX_CONFLICT_NOTE_POINTS = 80  # With more points, coincident points are too common to mention.

_SIGN_DESCRIPTIONS = {format_signed(-1): "negative class", format_signed(1): "positive class"}
_NUMERIC_NAME = re.compile(r"[+−]?\d*\.?\d+")


class ClassificationPresentation(TaskPresentation):
    task = CLASSIFICATION
    title = "Classification"
    default_learner = SVM()
    constant_model_message = "There is no boundary: the weights are all 0, so every point gets the same class."

    def get_extra_modes(self, model: Model, feature_count: int) -> set[str]:
        if not model.as_binary or model.is_constant:
            return set()
        if model.linear_function:
            return {"normal"} if feature_count > 2 else set()
        return {"lift"} if feature_count == 2 else set()

    def build_class_legend_entries(self, document: Document, model: Model | None) -> list[LegendEntry]:
        """Return a legend entry for each class of `document`.

        A numeric class name is prefixed with the label column's name. A binary `model` adds each class's sign.
        """
        split = document.problem.split
        if document.problem.equations and not len(document.data):
            return []
        sign_by_class = (
            dict(zip(model.classes, map(format_signed, (-1, 1)), strict=True)) if model and model.as_binary else {}
        )
        legend_entries = []
        for name, short_name, style_index in zip(
            split.class_names, abbreviate_names(split.class_names, 26), split.styles, strict=True
        ):
            label, sign = isolate_bidi_text(short_name).replace("-", "−", name.startswith("-")), sign_by_class.get(name)
            is_label_equal_to_sign = sign is not None and label.lstrip("+") == sign.lstrip("+")
            # A second number would contradict a numeric name, as in "label = 1 (−1)".
            sign_text = _SIGN_DESCRIPTIONS[sign] if sign and _NUMERIC_NAME.fullmatch(label) else sign
            if label.lstrip("+−").isdecimal() or label in ("True", "False"):
                # "y = 0" would contradict the formulas and the trace, in which y is ±1.
                is_unnamed = re.fullmatch(r"column \d+|y", split.data.label)
                label = (
                    f"class {label}"
                    if is_unnamed
                    else f"{isolate_bidi_text(truncate_text(split.data.label, 14))} = {label}"
                )
            is_sign_omitted = sign is None or (is_label_equal_to_sign and {"0", "False"}.isdisjoint(sign_by_class))
            entry_text = label if is_sign_omitted else f"{label} ({sign_text})"
            legend_entries.append(LegendEntry(entry_text, "point", style_index))
        return legend_entries

    def get_prediction_styles(self, model: Model, split: DataSplit, scores: FloatArray) -> IntArray:
        class_styles: IntArray = np.array([split.get_class_style(name) for name in model.classes])
        return class_styles[model.predict_indices(scores)]

    def format_predictions(self, model: Model, split: DataSplit, scores: FloatArray) -> list[str]:
        return [
            isolate_bidi_text(truncate_text(str(model.classes[class_index]), 16))
            + (f", f = {format_number(score)}" if scores.ndim == 1 else "")
            for class_index, score in zip(model.predict_indices(scores), scores, strict=True)
        ]

    def describe_model(self, model: Model, input_names: Sequence[str]) -> str:
        if not (binary_model := model.as_binary):
            shape_name = "straight" if all(member.linear_function for member in model.binary_models) else "nonlinear"
            return f"The {len(model.classes)} classes have {shape_name} boundaries."
        if model.is_constant:
            return self.constant_model_message
        negative_name, positive_name = (truncate_text(str(name)) for name in model.classes)
        if formula := format_linear_function(model, input_names):
            return (
                f"The boundary is linear: the prediction is {positive_name} where {formula} is above "
                f"{format_number(binary_model.threshold)}, and {negative_name} on the other side."
            )
        shape_name = "linear" if model.linear_function else "nonlinear"
        return f"The boundary between {negative_name} and {positive_name} is {shape_name}."

    def describe_degenerate_data(self, projected_points: ProjectedPoints) -> str:
        split = projected_points.document.problem.split
        if len(split.train_rows) == len(split.classes):
            return "There is only one point in each class, so those alone decide."
        is_conflict_visible = len(projected_points.rows) < _MAX_CONFLICT_NOTE_POINTS and split.X.shape[1] <= 2
        if is_conflict_visible and projected_points.has_conflict:
            return "The same point is in two classes, so one of them must be misclassified."
        return ""

    def build_positive_class_spec(self, document: Document) -> ParameterSpec:
        class_names = [name for name in document.data.classes if name not in document.problem.selection.left_out]
        default_label, label_template = (
            ("Each class by itself", "{} against the rest")
            if len(class_names) > 2
            else (f"{truncate_text(class_names[-1], 16)} is the +1 class", "{} is the +1 class")
        )
        class_labels = {
            name: label_template.format(truncate_text(name, 16))
            for name in (class_names if len(class_names) > 2 else class_names[:1])
        }
        domain = ChoiceDomain({None: default_label} | class_labels)
        return ParameterSpec("Grouping", domain, "Makes one class +1, and all the others −1.", is_dropdown=True)

    def suggest_learner(self, fit: FitResult) -> Learner | None:
        return NoveltyPresentation.default_learner if fit.refusal and len(fit.split.classes) == 1 else None
