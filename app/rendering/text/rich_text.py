"""Converts slide markup, with bold, italic, lists and formulas, to a wrapped `TextLayout`."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from marginlab.app.lessons.markup import PAUSE_MARK, TextSpan, parse_markup
from marginlab.app.rendering.text.layout import RunKind, TextLayout, TextRun, TextStyle, break_lines
from marginlab.app.rendering.text.math_text import measure_formula

_ASCENT_EM, _DESCENT_EM = 1.02, 0.32
_FORMULA_GAP_EM, _BLANK_LINE_EM, _ITALIC_CORRECTION_EM, _LIST_INDENT_EM = 0.22, 0.6, 0.08, 0.9
_WORD = re.compile(r"[^ ]{1,8} [=<>≤≥] [^ ]{1,9}(?: |$)|[^ ]+ ?| ")  # A short equation is one word.
_MAX_MARKUP_LENGTH = 3000  # In characters. Longer markup is truncated, because it cannot fit on a slide.


class _Word(NamedTuple):
    """An unbreakable sequence of runs, such as a formula and a comma. The runs are not yet positioned."""

    runs: list[TextRun]
    width: float
    trailing_space_width: float

    @classmethod
    def from_runs(cls, runs: list[TextRun]) -> "_Word":
        space_width = runs[-1].style.measure_width(" ") if _has_trailing_space(runs[-1]) else 0.0
        return cls(runs, sum(run.width for run in runs), space_width)


@functools.lru_cache(maxsize=512)
def lay_out_rich_text(
    markup: str,
    font_size: int,
    width: float,
    *,
    is_bold: bool = False,
    color_name: str = "foreground",
    passed_pause_count: int | None = None,
) -> TextLayout:
    """Wrap `markup` to `width`, with the origin at the top left corner.

    A formula that is alone in its paragraph is typeset in display style, with tall fractions and limits.
    A paragraph that begins with a hyphen and a space is a list item.
    If `passed_pause_count` is set, the runs after that many pause marks are omitted, but still occupy their space.
    """
    spans, base_style = parse_markup(markup[:_MAX_MARKUP_LENGTH].strip()), TextStyle(font_size, is_bold, color_name)
    runs: list[TextRun] = []
    top, max_right = 0.0, 0.0
    pause_run_indices: list[int] = []
    for paragraph in split_paragraphs(spans):
        if paused_paragraph := strip_prefix(paragraph, PAUSE_MARK):
            paragraph = paused_paragraph
            pause_run_indices.append(len(runs))
        top += font_size * _BLANK_LINE_EM * (not paragraph and bool(spans))
        list_item = strip_prefix(paragraph, "- ")
        indent = font_size * _LIST_INDENT_EM * bool(list_item)
        line_width = max(width - indent, font_size)
        words = _iter_words(list_item or paragraph, base_style, line_width)
        for line_index, line in enumerate(map(_merge_runs, break_lines(words, _measure_line, line_width))):
            x, baseline = indent, top - min(run.top for run in line)
            if list_item and line_index == 0:
                runs.append(TextRun.from_text("•", base_style._replace(is_bold=False), 0.0, baseline))
            for run in line:
                runs.append(run._replace(left=x, top=baseline + run.top, baseline=baseline))
                x += run.width + font_size * _ITALIC_CORRECTION_EM * run.style.is_italic
            top, max_right = baseline + max(run.top + run.height for run in line), max(max_right, x)
    if passed_pause_count is not None and passed_pause_count < len(pause_run_indices):
        del runs[pause_run_indices[passed_pause_count] :]
    return TextLayout(tuple(runs), max_right, top)


def split_paragraphs(spans: list[TextSpan]) -> list[list[TextSpan]]:
    paragraphs: list[list[TextSpan]] = [[]]
    for span in spans:
        for index, text in enumerate([span.text] if span.is_formula else span.text.split("\n")):
            paragraphs += [[]] if index else []
            paragraphs[-1] += [span._replace(text=text)] if text else []
    return paragraphs


def strip_prefix(paragraph: list[TextSpan], prefix: str) -> list[TextSpan]:
    """Return the spans after `prefix`, or an empty list if `paragraph` does not start with `prefix`."""
    if not paragraph or paragraph[0].is_formula or not paragraph[0].text.startswith(prefix):
        return []
    first_span, *other_spans = paragraph
    return [
        span for span in (first_span._replace(text=first_span.text.removeprefix(prefix)), *other_spans) if span.text
    ]


def is_display_paragraph(paragraph: list[TextSpan]) -> bool:
    """Return whether `paragraph` has one span apart from punctuation, so that a formula in it uses display style."""
    return sum(bool(span.text.strip(" .,;")) for span in paragraph) == 1


def _measure_line(words: list[_Word]) -> float:
    return sum(word.width for word in words) - words[-1].trailing_space_width


def _merge_runs(words: list[_Word]) -> list[TextRun]:
    """Return the runs of `words` with adjacent same-style text runs merged, so Qt can reorder right-to-left text."""
    merged_runs: list[TextRun] = []
    for run in (run for word in words for run in word.runs):
        if merged_runs and run.kind is merged_runs[-1].kind is RunKind.TEXT and run.style == merged_runs[-1].style:
            merged_runs[-1] = run._replace(
                text=merged_runs[-1].text + run.text, width=merged_runs[-1].width + run.width
            )
        else:
            merged_runs.append(run)
    return merged_runs


def _has_trailing_space(run: TextRun) -> bool:
    return run.kind is RunKind.TEXT and run.text.endswith(" ")


def _iter_words(paragraph: list[TextSpan], base_style: TextStyle, width: float) -> Iterator[_Word]:
    """Yield the words of `paragraph`, each with its trailing space. A word wider than `width` is split."""
    is_display_style = is_display_paragraph(paragraph)
    pending_runs: list[TextRun] = []
    for span in paragraph:
        style = base_style._replace(is_bold=base_style.is_bold or span.is_bold, is_italic=span.is_italic)
        for run in _iter_runs(span, style, width, is_display_style=is_display_style):
            if pending_runs and sum(part.width for part in (*pending_runs, run)) > width + style.font_size / 3:
                yield _Word.from_runs(pending_runs)
                pending_runs = []
            pending_runs.append(run)
            if _has_trailing_space(run):
                yield _Word.from_runs(pending_runs)
                pending_runs = []
    if pending_runs:
        yield _Word.from_runs(pending_runs)


def _iter_runs(span: TextSpan, style: TextStyle, width: float, *, is_display_style: bool) -> Iterator[TextRun]:
    """Yield the unbreakable runs of `span`. A formula wider than `width` is scaled down."""
    font_size = style.font_size
    if span.is_formula and (formula_rect := measure_formula(span.text, style.font, is_display_style=is_display_style)):
        scale, gap = (
            min(1.0, (width - font_size / 3) / formula_rect.width()),
            font_size * _FORMULA_GAP_EM * (1 + is_display_style),
        )
        ascent = max(-formula_rect.top() * scale + gap, font_size * _ASCENT_EM)
        descent = max(formula_rect.bottom() * scale + gap * (0.3 + 0.7 * is_display_style), font_size * _DESCENT_EM)
        kind = RunKind.DISPLAY_FORMULA if is_display_style else RunKind.INLINE_FORMULA
        yield TextRun(span.text, style, 0.0, -ascent, formula_rect.width() * scale, ascent + descent, 0.0, kind, scale)
        return
    for word in _WORD.findall(f"${span.text}$" if span.is_formula else span.text):
        # Text without spaces, such as Chinese, can break after any character.
        for text in [word] if style.measure_width(word) <= width else word:
            height = font_size * (_ASCENT_EM + _DESCENT_EM)
            yield TextRun(text, style, 0.0, -font_size * _ASCENT_EM, style.measure_width(text), height, 0.0)
