"""The presentation of novelty detection."""

from collections.abc import Sequence

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import get_held_out_name
from marginlab.app.document.fitting import FitResult, compute_figures
from marginlab.app.plotting.presentations.base import ScoreSummary, TaskPresentation
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.labels import abbreviate_names, isolate_bidi_text
from marginlab.core.charts.marks import LegendEntry
from marginlab.core.datasets.dataset import REST_STYLE
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import Card, Stat, format_number, truncate_text
from marginlab.core.learners import OneClassSVM
from marginlab.core.models import Model
from marginlab.core.parameters import ChoiceDomain, ParameterSpec
from marginlab.core.progress import Monitor
from marginlab.core.tasks import NOVELTY_DETECTION

_UNLABELED_CARD = Card("Known outliers", ("Put them in a second class to get a confusion matrix and a ROC curve.",))


def get_inlier_style(split: DataSplit) -> int:
    """Return the style index of the inlier class of `split`."""
    return split.styles[NOVELTY_DETECTION.find_inlier_class(split)]


class NoveltyPresentation(TaskPresentation):
    task = NOVELTY_DETECTION
    title = "Outliers (one-class)"
    default_learner = OneClassSVM()
    constant_model_message = "There is no region: f is constant, so no point is an outlier."

    def build_class_legend_entries(self, document: Document, model: Model | None) -> list[LegendEntry]:
        split = document.problem.split
        if not self.task.has_labels(split):
            return []
        inlier_index = NOVELTY_DETECTION.find_inlier_class(split)
        return [
            LegendEntry(isolate_bidi_text(name) + " (inlier class)" * (index == inlier_index), "point", style_index)
            for index, (name, style_index) in enumerate(
                zip(abbreviate_names(split.class_names, 26), split.styles, strict=True)
            )
        ]

    def get_prediction_styles(self, model: Model, split: DataSplit, scores: FloatArray) -> IntArray:
        return np.where(model.predict_indices(scores), get_inlier_style(split), REST_STYLE)

    def format_predictions(self, model: Model, split: DataSplit, scores: FloatArray) -> list[str]:
        return [
            f"{self.task.get_class_names(split)[class_index]}, f = {format_number(score)}"
            for class_index, score in zip(model.predict_indices(scores), scores, strict=True)
        ]

    def describe_model(self, model: Model, input_names: Sequence[str]) -> str:
        if model.is_constant:
            return self.constant_model_message
        return f"A {'linear' if model.linear_function else 'nonlinear'} boundary separates inliers from outliers."

    def build_positive_class_spec(self, document: Document) -> ParameterSpec:
        class_names = [name for name in document.data.classes if name not in document.problem.selection.left_out]
        domain = ChoiceDomain({None: "The largest class"} | {name: truncate_text(name, 24) for name in class_names})
        help_text = "The scores count the other classes as true outliers. The fit uses every training point."
        return ParameterSpec("Inlier class", domain, help_text, is_dropdown=True)

    def build_score_summary(
        self, document: Document, model: Model, pinned_fits: Sequence[FitResult], monitor: Monitor
    ) -> ScoreSummary:
        split, stats = document.problem.split, [model.build_error_stat()]
        if len(rows := split.test_rows):
            figures = compute_figures(model, split, rows, monitor)
            stats.append(
                Stat(f"{figures['outlier_count']:,}", f"{get_held_out_name(document)} outliers", f"{len(rows):,}")
            )
        return ScoreSummary(stats, () if self.task.has_labels(split) else (_UNLABELED_CARD,))
