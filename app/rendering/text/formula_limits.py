"""Rejects, before layout, the formulas whose typesetting time is not bounded by their length."""

import re
from xml.etree import ElementTree

_MAX_LAYOUT_COUNT = 4000  # Element layouts. A flat formula of the maximum length needs 2,000.
_MAX_TOTAL_LENGTH_EM = 200.0  # Delimiters and radicals are assembled from one glyph for each em that they span.
_MACRO_DEFINITION = re.compile(r"\\(?:[egx]?def|let|(?:re)?new(?:command|environment)|providecommand)(?![A-Za-z])")
_LENGTH = re.compile(r"(?<![\w#.])(\d+\.?\d*(?:e\+?\d+)?|\.\d+)\s*([a-z]*)")
_EM_PER_UNIT = {"in": 7.2, "cm": 2.8, "pc": 1.2, "mm": 0.28, "pt": 0.1, "px": 0.1, "mu": 1 / 18}
_SINGLE_PASS_TAGS = {
    "mfrac",
    "mroot",
    "msub",
    "msup",
    "msubsup",
    "munder",
    "mover",
    "munderover",
    "mtable",
    "mtr",
    "mstyle",
}


def find_exceeded_limit(latex: str, *, is_displayed: bool) -> str | None:
    """Return a message for the complexity limit that `latex` exceeds, or None. Parser exceptions propagate."""
    from ziamath.tex import tex2mml  # A slow import that most figures do not need.

    if definition := _MACRO_DEFINITION.search(latex):  # Macros that call each other expand exponentially.
        return f"macro definitions such as {definition[0]} are not supported"
    mathml = ElementTree.fromstring(tex2mml(latex, inline=not is_displayed))
    if _count_layouts(mathml) > _MAX_LAYOUT_COUNT:
        return f"its nesting depth exceeds the limit of {_MAX_LAYOUT_COUNT:,} element layouts"
    if _sum_lengths_em(mathml) > _MAX_TOTAL_LENGTH_EM:
        return f"the total length of its spaces and rules is more than {_MAX_TOTAL_LENGTH_EM:g} em"
    return None


def _count_layouts(element: ElementTree.Element) -> int:
    """Return the number of element layouts that ziamath performs for `element`.

    ziamath lays out the children of a row twice, so each nested row doubles the count.
    """
    tag = element.tag.rpartition("}")[2]
    is_single_pass = tag in _SINGLE_PASS_TAGS or (tag in ("msqrt", "menclose") and len(element) == 1)
    return 1 + (1 if is_single_pass else 2) * sum(map(_count_layouts, element))


def _sum_lengths_em(mathml: ElementTree.Element) -> float:
    attribute_values = (
        value
        for element in mathml.iter()
        for name, value in element.items()
        if not name.endswith(("color", "background"))
    )
    return sum(
        float(size) * _EM_PER_UNIT.get(unit, 1.0) for value in attribute_values for size, unit in _LENGTH.findall(value)
    )
