"""Preparation of user-supplied names for display on a plot."""

import os
import unicodedata
from collections.abc import Sequence

from marginlab.core.formatting import truncate_text


def abbreviate_names(names: Sequence[str], max_length: int) -> list[str]:
    """Truncate `names` to `max_length`. Names that would become identical keep the part in which they differ.

    >>> abbreviate_names(["Carcinoma of the lung stage I", "Carcinoma of the lung stage II", "Healthy tissue"], 20)
    ['Carcinoma…stage I', 'Carcinoma…stage II', 'Healthy tissue']
    """
    names = [" ".join(name.split()) for name in names]
    abbreviations = [truncate_text(name, max_length) for name in names]
    for abbreviation in {abbreviation for abbreviation in abbreviations if abbreviations.count(abbreviation) > 1}:
        indices = [
            index for index, other_abbreviation in enumerate(abbreviations) if other_abbreviation == abbreviation
        ]
        if len({names[index] for index in indices}) == 1:
            continue
        prefix_length, common_prefix = max_length // 2 - 1, os.path.commonprefix([names[index] for index in indices])  # noqa: RUF071
        suffix_start = (
            common_prefix.rfind(" ", len(common_prefix) - prefix_length, len(common_prefix) - 2) + 1
            or len(common_prefix) - 2
        )
        suffixes = abbreviate_names(
            [names[index][suffix_start:] for index in indices], max(max_length - prefix_length - 1, 8)
        )
        for index, suffix in zip(indices, suffixes, strict=True):
            abbreviations[index] = f"{common_prefix[:prefix_length].rstrip()}…{suffix}"
    return abbreviations


def isolate_bidi_text(name: str) -> str:
    """Wrap a right-to-left `name` in Unicode isolates, so that it does not reorder adjacent signs and brackets."""
    has_rtl_characters = any(unicodedata.bidirectional(character) in ("R", "AL") for character in name)
    return f"\u200e\u2068{name}\u2069\u200e" if has_rtl_characters else name
