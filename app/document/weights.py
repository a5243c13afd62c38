"""Removal of a document's row weights, and the text that describes how weights affect the scores."""

from dataclasses import replace

from marginlab.app.document.document import Document
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import format_count, join_sentences
from marginlab.core.learners import Learner
from marginlab.core.weighting import UNWEIGHTED_SCORES_NOTE


def remove_row_weights(document: Document) -> Document:
    """Return `document` with `data.weights` set to None, which gives every row the weight 1."""
    return document.with_problem(data=replace(document.data, weights=None))


def describe_weighting(split: DataSplit, learner: Learner) -> str:
    """Return a note on how the weights of `split` and `learner` affect the scores, or "" if there are none."""
    has_class_weights = any(weight != 1 for _, weight in getattr(learner, "class_weight", ()))
    is_weighted = has_class_weights or learner.is_balanced or split.training_weights is not None
    omitted_count = len(split.zero_weight_rows)
    return join_sentences(
        UNWEIGHTED_SCORES_NOTE if is_weighted else "",
        f"The weight 0 leaves out {format_count(omitted_count, 'row')}." if omitted_count else "",
    )
