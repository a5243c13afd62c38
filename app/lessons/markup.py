"""Slide text markup: `$…$`, `**bold**` and `*italic*`. A backslash escapes the next delimiter."""

import re
from typing import NamedTuple

# Pandoc's rule, under which "$5 to $10" is not a formula, with an exception for "cost ($) and gain ($)".
FORMULA_PATTERN = r"\$(?![\s)])(?P<latex>(?:\\.|[^$\\])+)(?<!\s)\$(?!\d)"
ESCAPE_PATTERN = r"\\(?P<escaped>[\\${*])"
# A line prefix. In a presentation, this line and the following lines are hidden until the next click.
PAUSE_MARK = ">> "
_TOKEN = re.compile(rf"{ESCAPE_PATTERN}|(?P<twice>\$)?{FORMULA_PATTERN}(?(twice)\$)|(?P<stars>\*+)")


class TextSpan(NamedTuple):
    text: str
    is_bold: bool = False
    is_italic: bool = False
    is_formula: bool = False


def escape_markup(text: str) -> str:
    """Escape `text` that must not be parsed as markup, such as a class name.

    >>> strip_markup(escape_markup("*$a$* {b}"))
    '*$a$* {b}'
    """
    return re.sub(r"[\\${*]", r"\\\g<0>", text)


def parse_markup(markup: str) -> list[TextSpan]:
    """Split `markup` into spans of uniform style.

    >>> [(span.text, span.is_bold) for span in parse_markup("a **b** w* 2*3*4")]
    [('a ', False), ('b', True), (' w* 2*3*4', False)]
    """
    tokens = list(_TOKEN.finditer(markup))
    delimiter_offsets, spans, offset, emphasis_flags = _find_emphasis_delimiters(tokens, markup), list[TextSpan](), 0, 0

    def append_span(text: str, is_formula: bool = False) -> None:
        span = TextSpan(text, bool(emphasis_flags & 2), bool(emphasis_flags & 1), is_formula)
        if spans and not is_formula and spans[-1][1:] == span[1:]:
            spans[-1] = span._replace(text=spans[-1].text + text)
        elif text:
            spans.append(span)

    for token in tokens:
        append_span(markup[offset : token.start()])
        offset = token.end()
        if token.start() in delimiter_offsets:
            emphasis_flags ^= len(token[0])  # One asterisk is italic, two are bold, and three are both.
        else:
            append_span(token["escaped"] or token["latex"] or token[0], is_formula=bool(token["latex"]))
    append_span(markup[offset:])
    return spans


def _find_emphasis_delimiters(tokens: list[re.Match[str]], markup: str) -> set[int]:
    """Return the offsets in `markup` of the paired emphasis delimiters. Asterisks as in "w*" or "2*3*4" are literal."""
    delimiter_offsets, open_offsets = set[int](), dict[int, int]()
    for token in tokens:
        if not 0 < (asterisk_count := len(token["stars"] or "")) <= 3:
            continue
        previous_character, next_character = markup[: token.start()][-1:] or " ", markup[token.end() :][:1] or " "
        if asterisk_count in open_offsets and not previous_character.isspace() and not next_character.isalnum():
            delimiter_offsets |= {open_offsets.pop(asterisk_count), token.start()}
        elif not next_character.isspace() and not previous_character.isalnum():
            open_offsets[asterisk_count] = token.start()
    return delimiter_offsets


def count_pauses(markup: str) -> int:
    r"""Return the number of lines of `markup` that start with `PAUSE_MARK`.

    >>> count_pauses("Given a >> b:\n>> $x = 1$\n>> so")
    2
    """
    return sum(line.startswith(PAUSE_MARK) for line in markup.strip().split("\n"))


def strip_markup(markup: str) -> str:
    """Return `markup` as plain text, as for a screen reader. Formulas keep their LaTeX source."""
    spans = parse_markup(re.sub(f"(?m)^{PAUSE_MARK}", "", markup))
    return "".join(f"${span.text}$" if span.is_formula else span.text for span in spans)
