"""The form rows that set the class weights: equal, balanced, or a number for each class."""

from marginlab.app.document.document import Document
from marginlab.app.gui.panels.controls import SettingBinding
from marginlab.app.gui.panels.form import FormRows
from marginlab.core.formatting import truncate_text
from marginlab.core.parameters import BALANCED, CLASS_WEIGHT_RANGE, ChoiceDomain, NumericRange, ParameterSpec

_SELECTOR_SPEC = ParameterSpec(
    "Class weights",
    ChoiceDomain({"equal": "Equal", BALANCED: "Balanced", "custom": "Custom"}),
    "Multiplies the cost C of each class. Balanced gives each class the same total weight.",
    short_name="class weights",
)
_SLIDER_RANGE = NumericRange(0.01, 100, is_log=True)


def build_class_weight_rows(document: Document) -> FormRows:
    """Return the selector of the class weights of `document` and, for custom weights, a slider for each class."""
    rows: FormRows = {
        "class weights": SettingBinding(
            _SELECTOR_SPEC, lambda session: _get_weighting_option(session.store.document), _apply_weighting_option
        )
    }
    for class_name in document.problem.split.classes if _get_weighting_option(document) == "custom" else ():
        rows["class weight", class_name] = _create_weight_binding(class_name)
    return rows


def _get_class_weights(document: Document) -> dict[str, float]:
    """Return the custom class weights of the learner of `document`, by class name."""
    return dict(getattr(document.problem.learner, "class_weight", ()))


def _get_weighting_option(document: Document) -> str:
    """Return the option of `_SELECTOR_SPEC` that describes the learner of `document`."""
    return BALANCED if document.problem.learner.is_balanced else "custom" if _get_class_weights(document) else "equal"


def _apply_weighting_option(document: Document, option: str) -> Document:
    """Return `document` with the class weights that `option` selects. Each custom weight is initialized to 1."""
    if option == _get_weighting_option(document):
        return document
    custom_weights = dict.fromkeys(document.problem.split.class_names, 1.0)
    return document.with_params(class_weight={"equal": (), BALANCED: BALANCED, "custom": custom_weights}[option])


def _create_weight_binding(class_name: str) -> SettingBinding:
    """Return the binding of the weight of the class `class_name`."""
    spec = ParameterSpec(
        f"Weight of {truncate_text(class_name, 14)}",
        CLASS_WEIGHT_RANGE,
        "Multiplies the cost C of this class.",
        slider_range=_SLIDER_RANGE,
        short_name="class weight",
    )
    return SettingBinding(
        spec,
        lambda session: _get_class_weights(session.store.document).get(class_name, 1.0),
        lambda document, weight: document.with_params(class_weight=_get_class_weights(document) | {class_name: weight}),
    )
