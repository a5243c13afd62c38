"""Encoding of a column as class labels, either by its distinct values or by thresholding its numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginlab.app.io.readers.number_parsing import MISSING_LABEL_TOKENS
from marginlab.app.io.readers.table import TableColumn
from marginlab.core.arrays import BoolArray, IntArray
from marginlab.core.datasets.dataset import normalize_name
from marginlab.core.errors import Refusal
from marginlab.core.formatting import truncate_text

SpellingMode = Literal["exact", "loose"]
SplitThreshold = Literal["median"] | float
_LOW_PREFIX, _HIGH_PREFIX = "at most ", "over "  # The high class sorts last, so it is the positive class.


@dataclass(frozen=True, eq=False)
class LabelEncoding:
    names: list[str]
    codes: IntArray  # −1 marks a missing label.
    merged_spellings: Sequence[str] = ()  # Descriptions of the spellings that were merged into another class.
    ambiguity: str = ""  # The reason that merging is ambiguous. If nonempty, spellings are matched exactly.


def encode_labels(
    column: TableColumn, row_mask: BoolArray, spelling: SpellingMode | None = None, known_classes: Sequence[str] = ()
) -> LabelEncoding | None:
    """Encode the cells of `column` in `row_mask` as classes. Return None if there are too many distinct values.

    A spelling in `known_classes` or declared in the header is always a separate class. With loose `spelling`, NA is a
    missing value, and spellings that differ only in case or whitespace are merged into the most common one.
    """
    if column.factorized_cells is None:
        return None
    cells, cell_indices = column.factorized_cells
    exact_names = dict.fromkeys((*known_classes, *column.header.categories))
    normalized_cells = [cell if cell in exact_names else _normalize_label(cell) for cell in cells]
    row_counts: dict[str, int] = {}
    for name, count in zip(
        normalized_cells, np.bincount(cell_indices[row_mask], minlength=len(cells)).tolist(), strict=True
    ):
        if count and name:
            row_counts[name] = row_counts.get(name, 0) + count
    row_counts = dict(sorted(row_counts.items(), key=lambda item: (-item[1], item[0])))

    ambiguity = (
        ""
        if spelling
        else _describe_spelling_ambiguity(
            {name: count for name, count in row_counts.items() if name not in exact_names}
        )
    )
    is_exact = spelling == "exact" or bool(ambiguity)
    canonical_names = {normalize_name(name): name for name in reversed(exact_names)}
    class_by_spelling: dict[str, str] = {}
    for name in row_counts:
        if name in exact_names or (is_exact and name != "?"):
            class_by_spelling[name] = name
        elif name.lower() not in MISSING_LABEL_TOKENS:
            class_by_spelling[name] = canonical_names.setdefault(normalize_name(name), name)
    code_by_class = {name: code for code, name in enumerate(dict.fromkeys(class_by_spelling.values()))}
    cell_codes = np.array(
        [code_by_class[class_by_spelling[name]] if name in class_by_spelling else -1 for name in normalized_cells]
    )
    merged_spellings = [
        f"{truncate_text(name, 12)} as {truncate_text(class_name, 12)}"
        for name, class_name in class_by_spelling.items()
        if name != class_name
    ]
    return LabelEncoding(
        list(code_by_class), np.where(row_mask, cell_codes[cell_indices], -1), merged_spellings, ambiguity
    )


def _normalize_label(cell: str) -> str:
    """Return `cell` without quotes, repeated whitespace or a redundant number format.

    >>> _normalize_label("'not  fire'"), _normalize_label("2.0"), _normalize_label("-1.000000e+00")
    ('not fire', '2', '-1')
    """
    name = re.sub(r"^(['\"])(.+)\1$", r"\2", " ".join(cell.split()))
    if re.fullmatch(r"[-+]?\d\.\d+[eE][-+]\d+", name):
        return f"{float(name) + 0.0:.15g}"
    return re.sub(r"^([-+]?\d+)[.,]0+$", r"\1", name)


def _describe_spelling_ambiguity(row_counts: dict[str, int]) -> str:
    """Return a message if a spelling is too frequent to be a typo or a missing value, and "" otherwise.

    `row_counts` maps each spelling to its row count, in descending order of count.
    """
    text_labels = [
        name for name in row_counts if name.lower() not in MISSING_LABEL_TOKENS and any(map(str.isalpha, name))
    ]
    most_common_spellings: dict[str, str] = {}
    for name in text_labels:
        canonical_name = most_common_spellings.setdefault(name.casefold(), name)
        is_frequent = row_counts[name] > 1 and 4 * row_counts[name] >= row_counts[canonical_name]
        if canonical_name != name and (
            is_frequent or all(other_label.casefold() == name.casefold() for other_label in text_labels)
        ):
            spellings_text = f"{truncate_text(canonical_name)} and {truncate_text(name)}"
            return f"{spellings_text} could be two classes, or two spellings of one."
    for name, count in row_counts.items():
        if text_labels and name.isalpha() and name.lower() in MISSING_LABEL_TOKENS and count > 1:
            has_two_letter_codes = len(name) == 2 and any(len(label) == 2 and label.isupper() for label in text_labels)
            if has_two_letter_codes or 5 * count >= sum(row_counts.values()):
                return f"{name} is in {count:,} rows, and could be a class or a missing value."
    return ""


def binarize_column(column: TableColumn, row_mask: BoolArray, threshold: SplitThreshold) -> LabelEncoding:
    if column.numbers is None:
        raise Refusal(f"The label {truncate_text(column.name)} is not numeric, so it cannot be split at a threshold.")
    row_mask = row_mask & ~np.isnan(column.numbers)
    if threshold == "median":
        threshold = float(np.median(column.numbers[row_mask])) if row_mask.any() else 0.0
    # The class names contain the exact threshold, so that a test set can be split at the same value.
    threshold_text = repr(threshold).removesuffix(".0") if (column.numbers == threshold).any() else f"{threshold:.15g}"
    return LabelEncoding(
        [_LOW_PREFIX + threshold_text, _HIGH_PREFIX + threshold_text],
        np.where(row_mask, column.numbers > float(threshold_text), -1),
    )


def parse_split_threshold(class_names: Sequence[str]) -> float | None:
    """Return the threshold encoded in `class_names` by `binarize_column`, or None if the names encode none."""
    matches = (re.fullmatch(rf"{_HIGH_PREFIX}(-?\d+(\.\d+)?(e[-+]\d+)?)", name) for name in class_names)
    return next((float(match[1]) for match in matches if match and _LOW_PREFIX + match[1] in class_names), None)
