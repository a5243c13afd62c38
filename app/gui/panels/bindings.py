"""Builders of the form rows that the side panel and a slide's controls share."""

from dataclasses import replace
from typing import Any

from marginlab.app.document.document import Document
from marginlab.app.gui.panels.class_weight_rows import build_class_weight_rows
from marginlab.app.gui.panels.controls import SettingBinding, create_learner_binding
from marginlab.app.gui.panels.feature_map_rows import (
    FEATURE_MAP_PARAMETERS,
    build_feature_map_rows,
    create_feature_map_binding,
)
from marginlab.app.gui.panels.form import FormRows
from marginlab.app.gui.session.window_session import Session
from marginlab.app.plotting.effective_settings import CONVENTION_PARAMETERS, get_convention
from marginlab.app.plotting.layers import get_available_layers
from marginlab.app.plotting.linked_views import is_feature_space_shown
from marginlab.core.formatting import truncate_text
from marginlab.core.learners import LEARNERS
from marginlab.core.learners.perceptron.trainer import CONVENTIONS
from marginlab.core.parameters import BooleanDomain, ChoiceDomain, NumericRange, ParameterSpec


def create_algorithm_binding(session: Session) -> SettingBinding:
    spec = ParameterSpec(
        "Algorithm",
        ChoiceDomain({name: learner_class.title for name, learner_class in LEARNERS.items()}),
        "",
        is_dropdown=True,
    )
    return SettingBinding(
        spec, lambda _: session.store.document.problem.learner.name, session.store.apply_cached_learner
    )


def build_convention_rows(document: Document) -> FormRows:
    """Return a dropdown row that sets all `CONVENTION_PARAMETERS`, or no rows if the learner has no convention."""
    if (convention := get_convention(document.problem.learner)) is None:
        return {}
    domain = ChoiceDomain(
        CONVENTIONS if convention in CONVENTIONS else {**CONVENTIONS, convention: "Another, set under More"}
    )
    help_text = (
        "Sets “Update rule” and “When f is zero” to match a course. Stanford CS229 and Raschka's later editions "
        "add η(y − ŷ)x with y = 0 or 1. MIT 6.036 and scikit-learn add ηyx whenever yf ≤ 0."
    )
    return {
        ("convention", *domain.labels): SettingBinding(
            ParameterSpec("Convention", domain, help_text, is_dropdown=True),
            lambda session: get_convention(session.store.document.problem.learner),
            lambda document, values: document.with_params(**dict(zip(CONVENTION_PARAMETERS, values, strict=True))),
        )
    }


def build_setting_rows(document: Document, parameter_names: Any) -> FormRows:
    """Return a form row for each active learner parameter of `document` whose name is in `parameter_names`.

    The name "feature_map" selects the combined control for all of `FEATURE_MAP_PARAMETERS`.
    """
    learner, classes = document.problem.learner, tuple(document.problem.split.classes)
    hidden_names = {"budget"} if len(classes) > 2 else {"multiclass", "order"}
    hidden_names |= FEATURE_MAP_PARAMETERS if "feature_map" in parameter_names else set()
    hidden_names |= {"balance"} if "class_weight" in parameter_names else set()
    rows: FormRows = {}
    for name, spec in learner.get_active_parameters().items():
        if name == "feature_map" and name in parameter_names:
            rows |= build_feature_map_rows(document)
        elif name == "class_weight" and name in parameter_names:
            rows |= build_class_weight_rows(document)
        elif name in parameter_names and name not in hidden_names:
            create_binding = create_feature_map_binding if name in FEATURE_MAP_PARAMETERS else create_learner_binding
            rows |= (
                _build_cascade_order_rows(classes)
                if name == "order"
                else {("setting", name, id(spec)): create_binding(name, spec)}
            )
    return rows


def _build_cascade_order_rows(classes: tuple[str, ...]) -> FormRows:
    def get_class_order(document: Document) -> list[str]:
        return list(dict.fromkeys(name for name in (*document.problem.learner.order, *classes) if name in classes))

    def create_binding(index: int) -> SettingBinding:
        def set_class_at_index(document: Document, name: str) -> Document:
            class_order = get_class_order(document)
            class_order.remove(name)
            return document.with_params(order=(*class_order[:index], name, *class_order[index:]))

        domain = ChoiceDomain({name: truncate_text(name) for name in classes})
        spec = ParameterSpec(
            "Split off first" if index == 0 else "Then", domain, "The cascade's order.", is_dropdown=True
        )
        return SettingBinding(spec, lambda session: get_class_order(session.store.document)[index], set_class_at_index)

    return {("order", index, classes): create_binding(index) for index in range(len(classes) - 1)}


def create_view_binding(spec: ParameterSpec, field_name: str) -> SettingBinding:
    return SettingBinding(
        spec,
        lambda session: getattr(session.store.document.view, field_name),
        lambda document, value: document.with_view(**{field_name: value}, step=None),
    )


def build_member_rows(session: Session) -> FormRows:
    model = session.scheduler.view_model.fit.model
    if model is None or model.as_binary:
        return {}
    titles: dict[int | None, str] = {None: "All (the multiclass model)"}
    titles.update(enumerate(model.get_member_titles()))
    spec = ParameterSpec(
        "Show one binary classifier",
        ChoiceDomain(titles),
        "Shows one binary classifier of the multiclass model, to inspect it or step through its training.",
        is_dropdown=True,
    )
    return {
        ("member", *titles.values()): replace(
            create_view_binding(spec, "member"), getter=lambda session: session.scheduler.view_model.member
        )
    }


def build_layer_rows(document: Document, layer_names: Any) -> FormRows:
    def create_binding(name: str) -> SettingBinding:
        return SettingBinding(
            ParameterSpec(available_layers[name].title, BooleanDomain(), available_layers[name].help),
            lambda session: name in session.store.document.view.layers,
            lambda document, is_enabled: document.with_layer(name, is_enabled),
        )

    available_layers = get_available_layers(document)
    return {
        ("layer", name, layer.help): create_binding(name)
        for name, layer in available_layers.items()
        if name in layer_names
    }


def build_lift_rows(session: Session) -> FormRows:
    """Return the slider that animates the 3-D lift or the feature space view, if either is displayed."""
    if session.scheduler.view_model.mode == "lift":
        help_text = "Moves the points from the input space into the 3-D feature space. Drag the plot to rotate it."
        spec = ParameterSpec("Height", NumericRange(0, 1), help_text, slider_labels=("2-D", "3-D"))
    elif is_feature_space_shown(session.store.document):
        help_text = "Moves the points in the second view from x to φ(x)."
        spec = ParameterSpec("x → φ(x)", NumericRange(0, 1), help_text)
    else:
        return {}
    return {
        ("lift", spec.label): SettingBinding(
            spec,
            lambda session: session.store.document.view.lift.height,
            Document.with_lift,
        )
    }
