"""The plain-text description of a plot, for screen readers and for the alt text of exported figures."""

from collections.abc import Sequence

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.charts.marks import Scene
from marginlab.core.formatting import Stat, format_count, format_feature_name, join_sentences, truncate_text

_MAX_NAMED_CLASSES = 10


def describe_plot(view_model: ViewModel) -> str:
    """Return a description of the axes, the points and the fit of `view_model`, as unescaped plain text.

    If `view_model` is redacted because a question is open, the description omits the fit.
    """
    return join_sentences(
        describe_axes(view_model.scenes[-1]), _describe_points(view_model.document), describe_fit(view_model)
    )


def describe_scenes(scenes: Sequence[Scene]) -> str:
    """Return the titles and the axis descriptions of `scenes` as plain text, without duplicate sentences."""
    sentences = (sentence for scene in scenes for sentence in (_format_sentence(scene.title), describe_axes(scene)))
    return join_sentences(*dict.fromkeys(sentences))


def describe_axes(scene: Scene) -> str:
    """Return a sentence that names the axes of `scene`."""
    axis_titles = [axis.title for axis in scene.axes or () if axis.title]
    return f"Plot of {' against '.join(reversed(axis_titles))}." if axis_titles else "Plot."


def describe_fit(view_model: ViewModel) -> str:
    """Return the part of `describe_plot` that states the step, the boundary and the statistics of `view_model`."""
    model, document, explanation = view_model.model, view_model.document, view_model.explanation
    if view_model.is_redacted:
        return "The description of the fit is hidden while the question is open."
    if model is None:
        return explanation.text
    input_names = [
        truncate_text(format_feature_name(document.data.features[feature]))
        for feature in document.problem.task.get_input_features(document.problem.split)
    ]
    stats = dict.fromkeys([*explanation.stats, model.build_error_stat()])
    step_label = view_model.timeline_position.step_label if document.view.step is not None else ""
    return join_sentences(
        *map(_format_sentence, (format_learner_label(view_model.final_fit.learner), step_label, explanation.headline)),
        get_presentation(document).describe_model(model, input_names),
        _format_sentence(", ".join(map(_format_stat, stats))),
    )


def _describe_points(document: Document) -> str:
    """Return a sentence with the number of points of `document` in each subset and in each class."""
    split = document.problem.split
    count_texts = [format_count(len(split.train_rows), "training point")]
    if not document.problem.task.has_target and len(split.train_rows) and len(split.class_names) > 1:
        class_sizes = np.bincount(split.codes[split.train_rows], minlength=len(split.class_names))
        class_texts = [
            f"{class_size:,} of class {truncate_text(class_name)}"
            for class_name, class_size in zip(split.class_names[:_MAX_NAMED_CLASSES], class_sizes, strict=False)
        ]
        if (unnamed_count := len(class_sizes) - _MAX_NAMED_CLASSES) > 0:
            class_texts.append(f"and {unnamed_count:,} more {'class' if unnamed_count == 1 else 'classes'}")
        count_texts[0] += f" ({', '.join(class_texts)})"
    for rows, noun in ((split.test_rows, "held-out point"), (split.query_rows, "unlabeled point")):
        if len(rows):
            count_texts.append(format_count(len(rows), noun))
    return f"{', '.join(count_texts)}."


def _format_sentence(phrase: str) -> str:
    """Return `phrase` with an initial capital and a final period, or "" if `phrase` is empty."""
    initial = phrase[:1].upper() if phrase[:1].isascii() else phrase[:1]  # ν and Ν are different symbols.
    return phrase and f"{initial}{phrase[1:].removesuffix('.')}."


def _format_stat(stat: Stat) -> str:
    """Return `stat` as a phrase, such as "2 of 10 misclassified" or "margin: 1.5"."""
    if stat.total:
        return f"{stat.value} of {stat.total} {stat.label}"
    return f"{stat.label}: {stat.value}"
