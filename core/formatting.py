"""Plain-text formatting of numbers and names, and the containers for explanatory text."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from marginlab.core.errors import Refusal

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


class Stat(NamedTuple):
    """A formatted statistic, displayed as "`value` of `total` `label`". `total` may be empty."""

    value: str
    label: str
    total: str = ""

    @classmethod
    def from_count(cls, count: int, noun: str) -> "Stat":
        return cls(f"{count:,}", pluralize_noun(noun, count))


@dataclass(frozen=True)
class Card:
    """A titled block of text. In a "table" card, tabs separate the cells. A "formula" card never contains user text."""

    title: str
    lines: tuple[str, ...]
    kind: Literal["text", "formula", "table"] = "text"


@dataclass(frozen=True)
class Explanation:
    """The description of a fit or a training step: a headline, a sentence, statistics and cards."""

    headline: str = ""
    sentence: str = ""
    stats: tuple[Stat, ...] = ()
    cards: tuple[Card, ...] = ()

    @property
    def text(self) -> str:
        return f"{self.headline} {self.sentence}".strip()


def format_number(value: float, digits: int = 3) -> str:
    """Format `value` to `digits` significant digits, with a Unicode minus sign.

    >>> format_number(-1.13041), format_number(1234.6), format_number(2.5e-7), format_number(0.5)
    ('−1.13', '1235', '2.5e−7', '0.5')
    """
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    if exponent and 0 < int(exponent) < 6:
        return f"{value:.0f}".replace("-", "−")
    return (f"{mantissa}e{int(exponent)}" if exponent else mantissa).replace("-", "−")


def format_rate(value: float) -> str:
    """Format a fraction, such as an error rate, to three decimals. NaN, an undefined rate, becomes a dash.

    >>> format_rate(0.16875), format_rate(math.nan)
    ('0.169', '–')

    Halves round to the even digit, so that an accuracy and its error rate sum to 1.

    >>> format_rate(298 / 800), format_rate(502 / 800)
    ('0.372', '0.628')
    """
    return "–" if math.isnan(value) else f"{round(round(1000 * value, 9)) / 1000:.3f}"


def format_compact_number(value: float) -> str:
    """Format `value` for a narrow field, in scientific notation if it would exceed seven characters.

    >>> format_compact_number(0.26786), format_compact_number(0.0006945)
    ('0.2679', '6.9e−4')
    """
    text = format_number(value, 4)
    if len(text) <= 7:
        return text
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def format_full_precision(value: object) -> str:
    """Return `value` as text. A float keeps every digit, so that parsing it gives the same value.

    >>> format_full_precision(2.0), format_full_precision(0.1 + 0.2)
    ('2', '0.30000000000000004')
    """
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def create_ambiguous_comma_error(digits: str) -> Refusal:
    return Refusal(
        f"The comma in {digits} could be a decimal mark or a thousands separator. Type it without the comma."
    )


def format_signed(value: float) -> str:
    return f"+{format_number(value)}" if value > 0 else format_number(value)


def format_vector(values: Iterable[float], digits: int = 4) -> str:
    value_texts = [format_number(value, digits) for value in values]
    return f"({', '.join(value_texts if len(value_texts) <= 7 else [*value_texts[:6], '…'])})"


def format_linear_combination(
    constant: float, weights: Iterable[float], names: Sequence[str], max_terms: int = 9
) -> str:
    r"""Format `constant` + Σ weight·name, with an ellipsis after `max_terms` terms.

    >>> format_linear_combination(-1.13, [1.2155, -2], ["x₁", "x₂"]).replace("\N{NO-BREAK SPACE}", " ")
    '−1.13 + 1.22x₁ − 2x₂'
    """
    terms = [
        f"{'−' if weight < 0 else '+'}\N{NO-BREAK SPACE}{_format_term(abs(weight), name)}"
        for weight, name in zip(weights, names, strict=True)
    ]
    return " ".join([format_number(constant), *(terms if len(terms) <= max_terms else [*terms[:max_terms], "+ …"])])


def _format_term(weight: float, name: str) -> str:
    factor_text = format_number(weight)
    return name if factor_text == "1" else f"{factor_text}·{name}" if "e" in factor_text else factor_text + name


def to_subscript(index: int) -> str:
    return str(index).translate(_SUBSCRIPTS)


def to_superscript(power: int) -> str:
    return str(power).translate(_SUPERSCRIPTS)


def pluralize_noun(noun: str, count: int) -> str:
    return noun if count == 1 else noun + ("es" if noun.endswith("s") else "s")


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {pluralize_noun(noun, count)}"


def format_list(names: Iterable[object], max_items: int = 8) -> str:
    item_texts = [truncate_text(str(name)) for name in names]
    return ", ".join(item_texts if len(item_texts) <= max_items else [*item_texts[:max_items], "…"])


def truncate_text(text: str, max_length: int = 28) -> str:
    text = " ".join(text.split())
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def format_feature_name(name: str) -> str:
    """Return the display form of a feature's `name`, with a subscript index or with spaces for underscores.

    >>> format_feature_name("x1"), format_feature_name("sepal_length")
    ('x₁', 'sepal length')
    """
    return "x" + to_subscript(int(name[1:])) if name[:1] == "x" and name[1:].isdecimal() else name.replace("_", " ")


def join_sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
