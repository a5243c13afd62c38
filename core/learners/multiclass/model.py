"""The multiclass model: binary classifiers, and the strategy that combines them."""

import functools
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import BoolArray, FloatArray, IntArray, LabelArray
from marginlab.core.charts.labels import isolate_bidi_text
from marginlab.core.decision_functions import FeatureGrid
from marginlab.core.decision_functions.batch_evaluation import BatchEvaluator, create_batch_evaluator
from marginlab.core.formatting import (
    Card,
    Explanation,
    Stat,
    format_count,
    format_number,
    join_sentences,
    truncate_text,
)
from marginlab.core.learners.multiclass.strategies import MulticlassStrategy, OneVsOne
from marginlab.core.models import BinaryModel, FigureDict, Model
from marginlab.core.progress import Monitor
from marginlab.core.validation import ColumnNames
from marginlab.core.weighting import UNWEIGHTED, RowWeights

_MAX_BATCH_VALUES = 4_000_000
_MAX_SCORE_LINES = 6


@functools.lru_cache(maxsize=8)
def _format_member_titles(strategy: MulticlassStrategy, classes: tuple[str, ...]) -> tuple[str, ...]:
    class_name_pairs = (
        subproblem.get_class_names(np.array(classes, dtype=object)) for subproblem in strategy.get_subproblems()
    )
    return tuple(
        " vs ".join(isolate_bidi_text(truncate_text(name, 16)) for name in reversed(pair)) for pair in class_name_pairs
    )


@dataclass(frozen=True, eq=False)
class MulticlassModel(Model):
    """A classifier for more than two classes.

    Attributes
    ----------
    members : tuple of BinaryModel
        The binary classifiers, one for each subproblem of `strategy`.
    support : ndarray of int
        The indices of the rows that are support vectors of any binary classifier.
    gap : float
        For SVMs, the largest relative duality gap of the binary classifiers.
    """

    learner: object
    strategy: MulticlassStrategy
    members: tuple[BinaryModel, ...]
    labels: LabelArray
    X: FloatArray
    codes: IntArray
    weights: RowWeights = UNWEIGHTED

    @property
    def classes(self) -> LabelArray:
        return self.labels

    @property
    def binary_models(self) -> tuple[BinaryModel, ...]:
        return self.members

    @property
    def sample_weights(self) -> FloatArray | None:
        return self.weights.sample

    @property
    def feature_count(self) -> int:
        return int(self.X.shape[1])

    @property
    def feature_names(self) -> ColumnNames | None:
        return self.members[0].feature_names

    @property
    def rows(self) -> IntArray:
        return np.arange(len(self.X))

    @functools.cached_property
    def _is_misclassified(self) -> BoolArray:
        """The mask of misclassified training rows. Only rows with y·f ≤ 0 in some subproblem are evaluated."""
        is_misclassified = np.zeros(len(self.X), bool)
        is_misclassified[np.concatenate([member.nonpositive_margin_rows for member in self.members])] = True
        if is_misclassified.any():
            is_misclassified[is_misclassified] = (
                self.predict_indices(self.compute_scores(self.X[is_misclassified])) != self.codes[is_misclassified]
            )
        return is_misclassified

    @property
    def is_misclassified(self) -> BoolArray:
        return self._is_misclassified

    @property
    def support(self) -> IntArray:
        """The indices of the rows that are support vectors of any binary classifier."""
        return self._support

    @functools.cached_property
    def _support(self) -> IntArray:
        return np.bincount(np.concatenate([member.support_rows for member in self.members])).nonzero()[0]

    @property
    def gap(self) -> float:
        return float(self.figures()["gap"])

    def compute_scores(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        batch_size = _MAX_BATCH_VALUES // len(self.members)
        batches = [X[offset : offset + batch_size] for offset in range(0, max(len(X), 1), batch_size)]
        return np.hstack(
            [self.strategy.compute_scores(self.compute_member_values(batch, monitor)) for batch in batches]
        ).T

    def compute_member_values(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        """Return f of each binary classifier at each row of `X`, with ties at f = 0 broken."""
        return self.break_ties(self.batch_evaluator.evaluate_points(X, monitor))

    @functools.cached_property
    def batch_evaluator(self) -> BatchEvaluator:
        return create_batch_evaluator(
            [member.function for member in self.members], [member.rows for member in self.members]
        )

    def break_ties(self, values: FloatArray) -> FloatArray:
        """Return `values` with ties at f = 0 broken by `BinaryModel.break_ties`, whose rule all `members` share."""
        return self.members[0].break_ties(values)

    def _describe_scores(self, x: FloatArray) -> list[str]:
        member_values = self.compute_member_values(x[None])
        scores, tooltip_lines = self.strategy.compute_scores(member_values)[:, 0], []
        for class_index in np.argsort(-scores, kind="stable")[:_MAX_SCORE_LINES]:
            score = scores[class_index]
            score_text = format_count(round(score), "vote") if self.strategy.is_voting else format_number(score)
            tooltip_lines.append(f"{truncate_text(str(self.classes[class_index]))}: {score_text}")
        if self.strategy.compute_decision(member_values).is_tied[0]:
            tooltip_lines.append("A tie, broken by the summed f")
        return tooltip_lines

    def predict_indices(self, scores: FloatArray) -> IntArray:
        predicted_indices: IntArray = scores.argmax(axis=-1)
        return predicted_indices

    def compute_grid_scores(self, grid: FeatureGrid) -> FloatArray:
        return np.moveaxis(
            self.strategy.compute_scores(self.break_ties(self.batch_evaluator.evaluate_grid(grid))), 0, -1
        )

    def find_unchanged_members(self, X: FloatArray, codes: IntArray, classes: LabelArray) -> list[bool]:
        """Return, for each binary classifier, whether its training rows are unchanged in `X` and `codes`."""
        if X.shape != self.X.shape or not (np.array_equal(codes, self.codes) and np.array_equal(classes, self.labels)):
            return [False] * len(self.members)
        moved_classes = set(np.bincount(codes[np.flatnonzero(X != self.X) // X.shape[1]]).nonzero()[0].tolist())
        return [
            moved_classes.isdisjoint((*subproblem.negatives, subproblem.positive))
            for subproblem in self.strategy.get_subproblems()
        ]

    def compute_error_bounds(self, X: FloatArray) -> FloatArray:
        return np.asarray(sum(member.compute_error_bounds(X) for member in self.members), float)

    def get_member_titles(self) -> list[str]:
        return list(_format_member_titles(self.strategy, tuple(map(str, self.labels))))

    @functools.cached_property
    def _member_figures(self) -> list[FigureDict]:
        return [member.figures() for member in self.members]

    def figures(self) -> FigureDict:
        figures, all_member_figures = super().figures() | {"members": len(self.members)}, self._member_figures
        if "support_vectors" in all_member_figures[0]:
            figures["support_vectors"] = len(self.support)
        if "nonzero_alpha_count" in all_member_figures[0]:
            rows = [member.rows[member.get_row_values()["alpha"].values > 0] for member in self.members]
            figures["nonzero_alpha_count"] = len(np.unique(np.concatenate(rows)))
        for name, aggregate in (("gap", max), ("epochs", max), ("updates", sum), ("converged", all)):
            if name in all_member_figures[0]:
                figures[name] = aggregate(member_figures[name] for member_figures in all_member_figures)
        if len(costs := {member_figures.get("equivalent_cost") for member_figures in all_member_figures} - {None}) == 1:
            figures["equivalent_cost"] = costs.pop()
        return figures

    def build_explanation(self) -> Explanation:
        stats = [Stat.from_count(len(self.support), "support vector")] if self.members[0].has_margins else []
        stats += [
            Stat.from_count(len(self.members), "pair" if isinstance(self.strategy, OneVsOne) else "binary classifier")
        ]
        table_lines = [
            f"{title}\t\t{member.training_errors:,}"
            for title, member in zip(self.get_member_titles()[:10], self.members, strict=False)
        ]
        overflow_lines = [f"and {format_count(len(self.members) - 10, 'other')}\t\t"] if len(self.members) > 10 else []
        card = Card("Errors of each binary classifier", (*table_lines, *overflow_lines), "table")
        training_figures = self._member_figures if self.members[0].is_iterative else ()
        unconverged_count = sum(figures.get("converged") is False for figures in training_figures)
        convergence_warning = (
            f"{unconverged_count} of the {len(self.members)} binary classifiers had not converged by the last epoch."
        )
        description_text = join_sentences(self.strategy.description, convergence_warning if unconverged_count else "")
        return Explanation(f"{self.strategy.title}.", description_text, (*stats, self.build_error_stat()), (card,))
