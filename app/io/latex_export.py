"""Conversion of cards with Unicode formulas to LaTeX that requires no additional packages."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

from marginlab.core.formatting import Card

_WORD = re.compile(r"(?:[A-Za-z]{2,}|a)[,.:]?")
_SYMBOLS = {
    **{"α": r"\alpha ", "γ": r"\gamma ", "μ": r"\mu ", "ξ": r"\xi ", "π": r"\pi ", "φ": r"\varphi ", "Σ": r"\sum "},
    **{"−": "-", "·": r"\cdot ", "×": r"\times ", "≤": r"\le ", "≥": r"\ge ", "≈": r"\approx ", "∂": r"\partial "},
    **{"‖": r"\|", "½": r"\frac{1}{2}", "√": r"\surd ", "∞": r"\infty ", "′": "{}'", "…": r"\dots "},
    **{":": r"\colon ", "\\": r"\backslash ", "^": r"\mbox{\^{}}", "~": r"\sim "},
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
_ROOT = r"(?:\d*√\d+|\d+)"
_MATH_TOKEN = re.compile(
    rf"(?P<fraction>(?<![\w.)])\({_ROOT}/{_ROOT}\)(?![⁰¹²³⁴-⁹])|(?<![\w.^/]){_ROOT}/{_ROOT}(?![\d⁰¹²³⁴-⁹]|\.\d))"
    r"|√(?P<radicand>\d+)(?!\.?\d)|(?<=\d)e(?P<exponent>−?\d+)|(?P<subscript>[₀-₉ᵢⱼ]+)|(?P<superscript>[⁰¹²³⁴-⁹]+)"
    r"|\^(?P<power>\([^()]*\)|\d+(?:\.\d+)?|[a-z][₀-₉]+)|(?P<function>[a-z]{3,})(?=\()|(?P<comma>, )|."
)


def format_cards_as_latex(cards: Iterable[Card]) -> str:
    """Return `cards` as titled paragraphs for the body of a LaTeX document."""
    paragraphs = [
        " \\\\[2pt]\n".join([f"\\textbf{{{_format_line(card.title)}}}", *map(_format_line, card.lines)])
        for card in cards
    ]
    return "\n".join(f"\\begin{{flushleft}}\n{paragraph}\n\\end{{flushleft}}\n" for paragraph in paragraphs)


def _format_line(line: str) -> str:
    r"""Return `line` as LaTeX, with each run of tokens that do not match `_WORD` in math mode.

    >>> print(_format_line("so α₁₂ = 11/9 and ‖w‖² = 7/√34"))
    so $\alpha _{12} = \frac{11}{9}$ and $\|w\|^{2} = \frac{7}{\sqrt{34}}$
    """
    token_runs = itertools.groupby(line.split(" "), lambda token: bool(_WORD.fullmatch(token)))
    return " ".join(
        " ".join(tokens) if is_text else f"${_format_math(' '.join(tokens))}$" for is_text, tokens in token_runs
    )


def _format_math(formula: str) -> str:
    return _MATH_TOKEN.sub(_format_math_token, formula)


def _format_math_token(token: re.Match[str]) -> str:
    text = token[token.lastgroup or 0]
    match token.lastgroup:
        case "fraction":
            numerator, denominator = map(_format_math, text.strip("()").split("/"))
            return f"\\frac{{{numerator}}}{{{denominator}}}"
        case "radicand":
            return f"\\sqrt{{{text}}}"
        case "exponent":
            return f"\\times 10^{{{_format_math(text)}}}"
        case "subscript" | "superscript":
            return f"{'_' if token.lastgroup == 'subscript' else '^'}{{{unicodedata.normalize('NFKC', text)}}}"
        case "power":
            return f"{{}}^{{{_format_math(text.strip('()'))}}}"
        case "function":
            return f"\\mathrm{{{text}}}"
        case "comma":  # TeX does not otherwise break a long vector.
            return r",\allowbreak "
    return _SYMBOLS.get(text, text if text.isascii() else "?")
