"""Applies the user's text replacements to the generated text of scenes."""

import re
from collections.abc import Mapping
from dataclasses import replace

from marginlab.app.document.figure_syntax import DECIMAL_POINT, replace_decimal_points
from marginlab.core.charts.marks import Mark, Scene, TextMark


class TextReplacer:
    """Replaces whole phrases in one pass, ignoring case. A longer phrase takes precedence over a shorter one."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        replacements = dict(replacements)
        self._decimal_separator = replacements.pop(DECIMAL_POINT, "")
        self._replacements = sorted(replacements.items(), key=lambda pair: -len(pair[0]))
        self._unmatched_phrases = dict.fromkeys(replacements)
        alternatives = "|".join(f"({re.escape(phrase)})" for phrase, _ in self._replacements)
        self._pattern = re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)", re.IGNORECASE)

    @property
    def warnings(self) -> tuple[str, ...]:
        """One message for each phrase that has not matched any text so far."""
        return tuple(f"The figure has no text {phrase!r} to replace." for phrase in self._unmatched_phrases)

    def replace_text(self, text: str) -> str:
        text = self._pattern.sub(self._record_match, text) if self._replacements else text
        return replace_decimal_points(text, self._decimal_separator) if self._decimal_separator else text

    def replace_scene_text(self, scene: Scene) -> Scene:
        """Return `scene` with its text replaced. A legend entry whose label becomes empty is removed."""
        legend_entries = (entry._replace(label=self.replace_text(entry.label)) for entry in scene.legend)
        axes = [replace(axis, title=self.replace_text(axis.title)) for axis in scene.axes or ()]
        return replace(
            scene,
            axes=(axes[0], axes[1]) if axes else None,
            legend=tuple(entry for entry in legend_entries if entry.label),
            title=self.replace_text(scene.title),
            footnote=self.replace_text(scene.footnote),
            message=self.replace_text(scene.message),
            background_marks=tuple(map(self._replace_mark_text, scene.background_marks)),
            foreground_marks=tuple(map(self._replace_mark_text, scene.foreground_marks)),
        )

    def _replace_mark_text(self, mark: Mark) -> Mark:
        return replace(mark, text=self.replace_text(mark.text)) if isinstance(mark, TextMark) else mark

    def _record_match(self, match: re.Match[str]) -> str:
        """Mark the phrase of `match` as matched, and return its replacement."""
        phrase, replacement = self._replacements[(match.lastindex or 1) - 1]
        self._unmatched_phrases.pop(phrase, None)
        return replacement
