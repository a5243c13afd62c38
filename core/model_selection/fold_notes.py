"""Warnings about cross-validation folds that cannot be stratified as requested."""

import numpy as np

from marginlab.core.arrays import IntArray, LabelArray
from marginlab.core.formatting import format_list, join_sentences


def describe_fold_count(unit_count: int, unit_name: str, folds: int | str) -> str:
    """Return a note if `unit_count` is less than `folds`, and otherwise "". `unit_name` is "row" or "group"."""
    if isinstance(folds, str) or unit_count >= folds:
        return ""
    return f"There are only {unit_count} {unit_name}s, so each fold is one {unit_name}."


def describe_group_folds(classes: LabelArray, codes: IntArray, groups: IntArray, folds: int | str) -> str:
    group_count, sentences = int(groups.max()) + 1, []
    group_counts = np.array([len(np.unique(groups[codes == code])) for code in range(len(classes))])
    if isinstance(folds, str):
        sentences.append("Each fold leaves out one group.")
    elif group_count < folds:
        sentences.append(describe_fold_count(group_count, "group", folds))
    elif group_counts.min() < folds:
        sentences.append(
            f"Some folds test no row of {format_list(classes[group_counts < folds])}: it has fewer than {folds} groups."
        )
    if group_counts.min() == 1:
        sentences.append("A class with only one group is never learned when it is tested, so its rows count as errors.")
    return join_sentences(*sentences)


def describe_row_folds(classes: LabelArray, codes: IntArray, folds: int | str) -> str:
    class_sizes = np.bincount(codes)
    singleton_note = "A class of one row is never learned when it is tested, so that row counts as an error."
    singleton_note = singleton_note if class_sizes.min() == 1 else ""
    if isinstance(folds, str):
        return singleton_note
    if len(codes) < folds:
        return describe_fold_count(len(codes), "row", folds)
    if class_sizes.min() >= folds:
        return ""
    small_class_note = (
        f"Some folds test no row of {format_list(classes[class_sizes < folds])}: there are fewer than {folds}."
    )
    return join_sentences(small_class_note, singleton_note)
