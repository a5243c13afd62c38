"""Parameter declarations, from which forms, command-line options, validation and saved files are derived.

Two learners share a parameter only if they inherit the same declaration, from a base class such as `KernelLearner`.
A name that is declared twice denotes two independent parameters.
"""

import csv
import dataclasses
import functools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from marginlab.core.errors import Refusal
from marginlab.core.expressions import parse_number, parse_number_list, snap_to_integer
from marginlab.core.formatting import format_list, format_number


@dataclass(frozen=True)
class NumericRange:
    """A closed interval of numbers. `is_log` makes interpolation logarithmic."""

    low: float
    high: float
    is_log: bool = False
    is_integer: bool = False

    def validate_value(self, label: str, value: Any) -> Any:
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not is_number or not self.low <= value <= self.high or (self.is_integer and value != int(value)):
            expected_type = "a whole number" if self.is_integer else "a number"
            value_text = format_number(value, 6) if isinstance(value, float) else repr(value)
            interval_text = f"from {format_number(self.low, 10)} to {format_number(self.high, 10)}"
            raise Refusal(f"{label} must be {expected_type} {interval_text}, not {value_text}.")
        return int(value) if self.is_integer else float(value)

    def parse_text(self, text: str) -> float:
        return snap_to_integer(parse_number(text)) if self.is_integer else parse_number(text)

    def interpolate_value(self, fraction: float) -> float:
        """Return the value at `fraction` (0 to 1) of the range, rounded to about two or three significant digits."""
        value = (
            self.low * (self.high / self.low) ** fraction
            if self.is_log
            else self.low + (self.high - self.low) * fraction
        )
        if self.is_integer:
            return round(value)
        if self.is_log:
            return float(f"{value:.2g}")
        return round(value, 2 - math.floor(math.log10(self.high - self.low))) if self.high > self.low else value

    def to_fraction(self, value: float) -> float:
        """Return the position of `value` in the range, clamped to [0, 1]. This inverts `interpolate_value`."""
        value = min(max(value, self.low), self.high)
        if self.is_log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low or 1.0)

    def sample_values(self, count: int) -> list[float]:
        """Return up to `count` distinct values, evenly spaced over the range, in increasing order."""
        return sorted({self.interpolate_value(step / (count - 1)) for step in range(count)})


SEED_RANGE, SEED_SLIDER_RANGE = NumericRange(0, 999_999_999, is_integer=True), NumericRange(0, 50, is_integer=True)


@dataclass(frozen=True)
class ChoiceDomain:
    """A finite set of options. `labels` maps each option to its display text."""

    labels: Mapping[Any, str]

    def validate_value(self, label: str, value: Any) -> Any:
        for option in self.labels:
            if option == value:
                return option
        raise Refusal(f"{label} must be one of {format_list(self.labels)}, not {value!r}.")

    def parse_text(self, text: str) -> Any:
        return next((option for option in self.labels if str(option).lower() == text.strip().lower()), text)


@dataclass(frozen=True)
class BooleanDomain:
    def validate_value(self, label: str, value: Any) -> bool:
        return bool(_BOOLEAN_CHOICES.validate_value(label, value))

    def parse_text(self, text: str) -> Any:
        return _BOOLEAN_CHOICES.parse_text(text)


_BOOLEAN_CHOICES = ChoiceDomain({False: "No", True: "Yes"})


@dataclass(frozen=True)
class NameListDomain:
    def validate_value(self, label: str, value: Any) -> tuple[str, ...]:
        if not isinstance(value, list | tuple):
            raise Refusal(f"{label} must be a list of class names, not {value!r}.")
        return tuple(map(str, value))

    def parse_text(self, text: str) -> list[str]:
        """Split `text` at commas. A name that contains a comma must be in double quotes."""
        return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]


@dataclass(frozen=True)
class NumberListDomain:
    element_range: NumericRange

    def validate_value(self, label: str, value: Any) -> tuple[float, ...]:
        if isinstance(value, str) or not isinstance(value, Iterable):
            raise Refusal(f"{label} must be a list of numbers, not {value!r}.")
        return tuple(self.element_range.validate_value(f"Each of the {label.lower()}", entry) for entry in value)

    def parse_text(self, text: str) -> tuple[float, ...]:
        return parse_number_list(text)


@dataclass(frozen=True)
class TextDomain:
    """Text, such as a formula, that is checked by `validator`, which raises `Refusal` if the text is invalid."""

    validator: Callable[[str], object]
    placeholder: str = ""  # Displayed in an empty line edit.
    allows_empty: bool = False  # Whether "" is accepted, without a call to `validator`.

    def validate_value(self, label: str, value: Any) -> str:
        if not isinstance(value, str):
            raise Refusal(f"{label} must be text, not {value!r}.")
        if (text := " ".join(value.split())) or not self.allows_empty:
            self.validator(text)
        return text

    def parse_text(self, text: str) -> str:
        return text


BALANCED = "balanced"
CLASS_WEIGHT_RANGE = NumericRange(1e-6, 1e6)


class ClassWeight(NamedTuple):
    """The factor `weight` that multiplies the loss of each row of the class `name`."""

    name: str
    weight: float


def to_class_name(label: object) -> str:
    """Return the text that identifies the class `label`. Equal numbers, such as 1 and 1.0, have the same text."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


@dataclass(frozen=True)
class ClassWeightDomain:
    """The string `BALANCED`, or weights for a subset of the classes, as a mapping or as (name, weight) pairs."""

    def validate_value(self, label: str, value: Any) -> tuple[ClassWeight, ...] | str:
        if isinstance(value, str) and value == BALANCED:
            return BALANCED
        try:
            weight_by_name = {to_class_name(name): weight for name, weight in dict(value or ()).items()}
        except (TypeError, ValueError):
            raise Refusal(f"{label} must be “{BALANCED}” or a weight for each class name, not {value!r}.") from None
        return tuple(
            ClassWeight(name, CLASS_WEIGHT_RANGE.validate_value(f"The weight of the class {name}", weight))
            for name, weight in sorted(weight_by_name.items())
        )

    def parse_text(self, text: str) -> dict[str, float] | str:
        """Parse `text` such as "a=2, b=1/3". An entry whose name contains a comma must be in double quotes."""
        if text.strip().lower() == BALANCED:
            return BALANCED
        weight_by_name = {}
        for entry in NameListDomain().parse_text(text):
            name, _, weight_text = map(str.strip, entry.rpartition("="))
            if not name or name in weight_by_name:
                raise Refusal(f"“{entry}” must have the form NAME=WEIGHT, with each class named once.")
            weight_by_name[name] = parse_number(weight_text)
        return weight_by_name


ParameterDomain = (
    NumericRange | ChoiceDomain | BooleanDomain | NameListDomain | NumberListDomain | TextDomain | ClassWeightDomain
)


@dataclass(frozen=True)
class ParameterSpec:
    """The domain of a parameter, and how forms, sweeps and the grid search present it."""

    label: str
    domain: ParameterDomain
    help: str
    slider_range: NumericRange | None = None  # The slider's subrange of `domain`. Typed values may exceed it.
    slider_labels: tuple[str, str] | None = None  # The captions of the slider's two ends.
    sweep_range: NumericRange | None = None  # The range of a sweep on the timeline.
    grid: tuple[float, ...] = ()  # The default candidates of a grid search.
    # Whether a grid search varies it fastest, in increasing order with warm starts, and prefers the lowest in a tie.
    is_path_parameter: bool = False
    is_main: bool = False  # Whether it is always visible. Other parameters are in a collapsible section.
    is_dropdown: bool = False  # Whether its options are too many or too long for a row of buttons.
    short_name: str | None = None  # Overrides `short_label`.
    is_applicable: Callable[[Any], bool] = lambda learner: True

    def validate_value(self, value: Any) -> Any:
        return self.domain.validate_value(self.label, value)

    def parse_text(self, text: str) -> Any:
        return self.validate_value(self.domain.parse_text(text))

    def normalize_value(self, value: Any) -> Any:
        """Return `value`, with None converted to False for a Boolean parameter."""
        return bool(value) if isinstance(self.domain, BooleanDomain) else value

    @property
    def short_label(self) -> str:
        """The last word of `label` in lowercase, which is the symbol in a label such as "Gamma γ"."""
        return self.short_name or self.label.split()[-1].lower()


def declare_parameter(default: Any, label: str, domain: ParameterDomain, help: str, **spec_options: Any) -> Any:
    """Return a dataclass field with `default`, whose metadata is a `ParameterSpec` of the other arguments."""
    return dataclasses.field(default=default, metadata={"setting": ParameterSpec(label, domain, help, **spec_options)})


@functools.cache
def get_parameter_specs(learner_class: type) -> dict[str, ParameterSpec]:
    """Return the `ParameterSpec` of each field of the dataclass `learner_class`, by field name."""
    return {field.name: field.metadata["setting"] for field in dataclasses.fields(learner_class)}
