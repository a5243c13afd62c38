"""Parses, typesets and paints the `$…$` LaTeX formulas in text that the user typed.

Never pass text that comes from data: "$ per $100" is a valid column name.
"""

import functools
import re
import threading
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from PySide6.QtCore import QByteArray, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter
from PySide6.QtSvg import QSvgRenderer

from marginlab.app.lessons.markup import FORMULA_PATTERN
from marginlab.app.rendering.text.formula_limits import find_exceeded_limit

_FORMULA = re.compile(rf"(?<!\\){FORMULA_PATTERN}")
_UNARY_SIGN = re.compile(r"([=<>,]|\\[gl]eq?)\s*(-|\+|\\pm)")  # ziamath would space it as a binary operator.
_REFERENCE_FONT_SIZE = 100  # Each formula is typeset once at this size, and then scaled.
_REFERENCE_CAP_HEIGHT = 0.657 * _REFERENCE_FONT_SIZE  # The cap height of STIX Two Math.
_MAX_FORMULA_LENGTH = 500
_ZIAMATH_LOCK = threading.Lock()  # ziamath seeks in one shared font file, and exports run in worker threads.


class _Formula(NamedTuple):
    svg: str
    bounds: QRectF  # Relative to the start of the baseline, at the reference font size.

    def compute_scaled_bounds(self, metrics: QFontMetricsF) -> QRectF:
        """Return `bounds` scaled so that the formula's cap height equals that of `metrics`."""
        scale = metrics.capHeight() / _REFERENCE_CAP_HEIGHT
        return QRectF(self.bounds.topLeft() * scale, self.bounds.size() * scale)


def split_formulas(text: str) -> Iterator[tuple[str, bool]]:
    """Yield `(segment, is_formula)` for each segment of `text`. A formula's dollar delimiters are removed."""
    for index, segment in enumerate(_FORMULA.split(text)):
        if index % 2:
            yield segment, True
        elif segment:
            yield segment.replace(r"\$", "$"), False


def split_words(text: str) -> list[str]:
    """Split `text` at the whitespace outside formulas."""
    protected_text = _FORMULA.sub(lambda formula: "\0".join(formula[0].split()), text)
    return [word.replace("\0", " ") for word in protected_text.split()]


def has_formula(text: str) -> bool:
    return _FORMULA.search(text) is not None


def find_formula_errors(*texts: str) -> list[str]:
    """Return an error message for each distinct formula in `texts` that cannot be typeset."""
    formulas = dict.fromkeys(latex for text in texts for latex in _FORMULA.findall(text))
    return [
        f"The formula ${latex}$ is shown as typed: {reason}."
        for latex in formulas
        if isinstance(reason := _typeset_formula(latex, False), str)
    ]


def measure_formula(latex: str, font: QFont, *, is_display_style: bool = False) -> QRectF | None:
    """Return the box of `latex` relative to the start of its baseline, or None if it cannot be typeset."""
    if isinstance(formula := _typeset_formula(latex, is_display_style), str):
        return None
    bounds = formula.compute_scaled_bounds(metrics := QFontMetricsF(font))
    return QRectF(0, bounds.top(), bounds.width() + 2 * _compute_side_bearing(metrics), bounds.height())


def paint_formula(painter: QPainter, latex: str, *, is_display_style: bool = False) -> None:
    """Paint `latex` with its baseline starting at the origin, in the font size and pen color of `painter`."""
    if isinstance(formula := _typeset_formula(latex, is_display_style), _Formula):
        bounds = formula.compute_scaled_bounds(metrics := QFontMetricsF(painter.font()))
        svg = formula.svg.replace('"black"', f'"{painter.pen().color().name()}"')
        _load_svg(svg).render(painter, "formula", bounds.translated(_compute_side_bearing(metrics) - bounds.left(), 0))


def _compute_side_bearing(metrics: QFontMetricsF) -> float:
    """Return the horizontal padding on each side of a formula: 1/12 of the cap height in `metrics`."""
    return metrics.capHeight() / 12


def _load_svg(svg: str) -> QSvgRenderer:
    return QSvgRenderer(QByteArray(svg.encode()))


@functools.lru_cache(maxsize=256)
def _typeset_formula(latex: str, is_display_style: bool) -> _Formula | str:
    """Return `latex` typeset as SVG, or the reason why it cannot be typeset."""
    if len(latex) > _MAX_FORMULA_LENGTH:
        return f"it is longer than {_MAX_FORMULA_LENGTH} characters"
    unescaped_latex = re.sub(r"\\.", "", latex)
    if unescaped_latex.count("{") != unescaped_latex.count("}"):
        return "its braces are unbalanced"
    if "%" in unescaped_latex:  # TeX would silently treat the rest as a comment.
        return r"a percent sign is written \%"
    with _ZIAMATH_LOCK:
        from ziamath.config import config  # The import takes 0.1 s, and most figures have no formula.
        from ziamath.zmath import Latex

        config.svg2 = False  # Qt cannot read <symbol>.
        try:
            source = _UNARY_SIGN.sub(r"\1{\2}", latex)
            if exceeded_limit := find_exceeded_limit(source, is_displayed=is_display_style):
                return exceeded_limit
            formula = Latex(source, size=_REFERENCE_FONT_SIZE, inline=not is_display_style)
            root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
            formula.drawon(root).attrib.update({"id": "formula", "stroke-width": "0"})  # Otherwise a PDF strokes it.
        except Exception:  # The parser's exceptions have no common base class, and include AssertionError.
            return "it is not valid LaTeX"
        symbols = "".join(f"{symbol} " for symbol in formula.mathml.itertext())
        if unknown_command := re.search(r"\\[A-Za-z]+", symbols):
            return f"{unknown_command[0]} is not a known command"
        if missing_symbols := [
            symbol for symbol in symbols if symbol.isalpha() and not formula.font.glyphindex(symbol)
        ]:
            return f"{missing_symbols[0]} must be outside the dollar signs"
    svg = ElementTree.tostring(root, "unicode")
    bounds = _load_svg(svg).boundsOnElement("formula")  # ziamath's bounding box is too wide for accented symbols.
    return "it renders nothing visible" if bounds.isEmpty() else _Formula(svg, bounds)
