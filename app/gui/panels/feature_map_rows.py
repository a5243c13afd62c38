"""The form rows that select the feature map of a linear learner."""

from dataclasses import replace
from typing import Any

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import check_feature_map
from marginlab.app.gui.panels.controls import SettingBinding, create_learner_binding
from marginlab.app.gui.panels.form import FormRows
from marginlab.core.learners import Learner
from marginlab.core.parameters import ChoiceDomain, ParameterSpec

_IDENTITY_PARAMS = {"feature_map": "", "polynomial_features": 1, "square_terms": False, "product_terms": False}
FEATURE_MAP_PARAMETERS = frozenset(_IDENTITY_PARAMS)
# Each option is the set of parameters that differ from `_IDENTITY_PARAMS`.
_OPTION_LABELS: dict[tuple[str, ...], str] = {
    (): "None",
    ("square_terms",): "Add squares",
    ("product_terms",): "Add products",
    ("square_terms", "product_terms"): "Add squares and products",
    ("polynomial_features",): "Polynomial features",
    ("feature_map",): "Custom φ(x)",
}
_SELECTOR_SPEC = ParameterSpec(
    "Feature map",
    ChoiceDomain(_OPTION_LABELS),
    "Replaces the features x by φ(x). The decision boundary is flat in feature space, and can be curved in the plot.",
    is_dropdown=True,
    short_name="feature map",
)


def build_feature_map_rows(document: Document) -> FormRows:
    """Return the form rows for the feature map of `document`: a dropdown, and its degree or formula field if any."""
    learner = document.problem.learner
    rows: FormRows = {
        "feature map": SettingBinding(
            _SELECTOR_SPEC,
            lambda session: _get_feature_map_option(session.store.document.problem.learner),
            _apply_feature_map_option,
        )
    }
    for name in {"feature_map", "polynomial_features"}.intersection(_get_feature_map_option(learner)):
        rows["feature map", name] = create_feature_map_binding(name, learner.get_active_parameters()[name])
    return rows


def create_feature_map_binding(name: str, spec: ParameterSpec) -> SettingBinding:
    """Return a binding for the parameter `name`. Its setter raises `Refusal` if the map is undefined on the data."""
    if name == "polynomial_features":  # Exclude degree 1 (the identity map), which would hide the slider mid-drag.
        spec = replace(spec, slider_range=spec.slider_range and replace(spec.slider_range, low=2))
    return replace(
        create_learner_binding(name, spec), setter=lambda document, value: _apply_params(document, {name: value})
    )


def _get_feature_map_option(learner: Learner) -> tuple[str, ...]:
    active_names = learner.get_active_parameters()
    return tuple(
        name for name, value in _IDENTITY_PARAMS.items() if name in active_names and getattr(learner, name) != value
    )


def _apply_feature_map_option(document: Document, option: tuple[str, ...]) -> Document:
    if option == _get_feature_map_option(document.problem.learner):
        return document
    initial_values = {
        "feature_map": "x1, x2" if len(document.problem.selection.features) > 1 else "x1, x1^2",
        "polynomial_features": 2,
    }
    return _apply_params(document, _IDENTITY_PARAMS | {name: initial_values.get(name, True) for name in option})


def _apply_params(document: Document, params: dict[str, Any]) -> Document:
    document = document.with_params(**params)
    check_feature_map(document.problem.split, document.problem.learner)
    return document
