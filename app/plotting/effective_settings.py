"""Chips for the non-default settings whose controls are collapsed or on another tab."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from marginlab.app.document.document import Document
from marginlab.app.document.learner_settings import format_class_weights, get_main_parameter_names
from marginlab.app.document.probabilities import get_effective_threshold
from marginlab.app.document.view_state import VIEW_MODE_TITLES
from marginlab.app.document.weights import remove_row_weights
from marginlab.core.formatting import format_count, format_list, format_number, truncate_text
from marginlab.core.learners import Learner
from marginlab.core.learners.perceptron.trainer import CONVENTIONS
from marginlab.core.parameters import ChoiceDomain, ClassWeightDomain, ParameterSpec

CONVENTION_PARAMETERS = ("rule", "at_zero")
_MAX_CHIP_LENGTH = 30
_MIN_ROWS_FOR_STANDARDIZATION = 20


class SettingChip(NamedTuple):
    """The label `text` of a non-default setting, and the function `reset_setting` that restores its default."""

    text: str
    reset_setting: Callable[[Document], Document]


def get_convention(learner: Learner) -> tuple[Any, ...] | None:
    """Return the values of `CONVENTION_PARAMETERS` in `learner`, or None if any of those parameters is inactive."""
    if not set(CONVENTION_PARAMETERS) <= learner.get_active_parameters().keys():
        return None
    return tuple(getattr(learner, name) for name in CONVENTION_PARAMETERS)


def is_standardization_advised(document: Document) -> bool:
    """Return whether the learner of `document` is scale-sensitive and its features have uneven scales.

    Return False if there are fewer than `_MIN_ROWS_FOR_STANDARDIZATION` training rows.
    """
    split = document.problem.split
    return (
        document.problem.learner.is_scale_sensitive
        and len(split.train_rows) >= _MIN_ROWS_FOR_STANDARDIZATION
        and split.has_uneven_scales
    )


def get_visible_parameter_names(document: Document) -> set[str]:
    """Return the names of the parameters whose controls are outside the collapsible "More" section."""
    main_names = get_main_parameter_names(document.problem.learner)
    return (
        main_names | {"standardize"}
        if "standardize" not in main_names and is_standardization_advised(document)
        else main_names
    )


def build_setting_chips(document: Document, mode: str) -> list[SettingChip]:
    """Return a chip for each hidden non-default setting. `mode` is the displayed view mode."""
    return [*_iter_parameter_chips(document), *_iter_data_chips(document), *_iter_view_chips(document, mode)]


def _iter_parameter_chips(document: Document) -> Iterator[SettingChip]:
    learner = document.problem.learner
    convention_names = CONVENTION_PARAMETERS if get_convention(learner) in CONVENTIONS else ()
    visible_names = get_visible_parameter_names(document).union(convention_names)
    for name, spec in learner.get_active_parameters().items():
        value, default = getattr(learner, name), getattr(type(learner), name)
        if name not in visible_names and spec.normalize_value(value) != spec.normalize_value(default):
            yield SettingChip(_format_parameter(spec, value), partial(Document.with_params, **{name: default}))


def _format_parameter(spec: ParameterSpec, value: Any) -> str:
    if isinstance(spec.domain, ChoiceDomain):
        option_label = spec.domain.labels[value]
        name = spec.label if len(spec.label + option_label) <= _MAX_CHIP_LENGTH else spec.short_label.capitalize()
        return f"{name}: {option_label[:1].lower()}{option_label[1:]}"
    if isinstance(spec.domain, ClassWeightDomain):
        return f"{spec.label}: {format_class_weights(value) or 'all 1'}"
    if isinstance(value, str):
        return f"{spec.label} = {value}"
    if isinstance(value, bool):
        return spec.label if value else f"{spec.label}: off"
    return f"{spec.label} {format_number(value, 9 if isinstance(value, int) else 4)}"


def _iter_data_chips(document: Document) -> Iterator[SettingChip]:
    selection, all_features = document.problem.selection, tuple(range(len(document.data.features)))

    def create_chip(text: str, **default_values: Any) -> SettingChip:
        return SettingChip(text, partial(Document.with_selection, **default_values))

    if document.data.weights is not None:
        yield SettingChip("Row weights", remove_row_weights)
    if selection.left_out:
        yield create_chip(f"Without {format_list(sorted(selection.left_out), 2)}", left_out=frozenset())
    if selection.positive is not None and not document.problem.task.has_target:
        yield create_chip(f"{truncate_text(selection.positive, 16)} is +1", positive=None)
    if len(selection.features) < len(all_features):
        yield create_chip(
            f"{len(selection.features):,} of {format_count(len(all_features), 'feature')}", features=all_features
        )
    if selection.test_share:
        yield create_chip(f"{format_number(100 * selection.test_share)}% held out", test_share=0.0)
    if selection.test_count:
        yield create_chip(f"{format_count(document.problem.split.held_out_count, 'row')} held out", test_count=0)


def _iter_view_chips(document: Document, mode: str) -> Iterator[SettingChip]:
    if threshold := get_effective_threshold(document):
        yield SettingChip(f"Threshold f = {format_number(threshold, 6)}", partial(Document.with_view, threshold=0.0))
    if mode != "plane":
        yield SettingChip(VIEW_MODE_TITLES[mode], partial(Document.with_view, mode="plane", zoom=None))
