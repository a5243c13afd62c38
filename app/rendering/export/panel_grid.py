"""Fits and composes the panels of a grid over learner parameters or data sets."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from marginlab.app.document.document import Document
from marginlab.app.document.figure_syntax import MAX_GRID_SIDE, parse_panel_grid
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.rendering.layout.subplot_grid import have_same_axes
from marginlab.core import Monitor, Refusal
from marginlab.core.charts.marks import Scene
from marginlab.core.parameters import get_parameter_specs

_MAX_SINGLE_ROW_PANELS = 3
_FIDELITY_PATTERN = re.compile(r"\d+(?=% of the points)")


@dataclass(frozen=True)
class PanelGrid:
    """The documents of a grid in row-major order."""

    documents: tuple[Document, ...]
    column_count: int
    panel_titles: tuple[str, ...]  # With row titles, only the first row has panel titles.
    row_titles: tuple[str, ...] = ()

    @classmethod
    def from_document(cls, document: Document) -> "PanelGrid":
        """Create the grid that `document.view.figure.panel_grid` specifies, or raise `Refusal` before any fit."""
        texts_by_name, learner = parse_panel_grid(document.view.figure.panel_grid), document.problem.learner
        specs = get_parameter_specs(type(learner))
        if unknown_names := [name for name in texts_by_name if name not in specs]:
            raise Refusal(f"The panel grid's parameters must be among {', '.join(specs)}, not {unknown_names[0]!r}.")
        value_lists = [list(map(specs[name].parse_text, texts)) for name, texts in texts_by_name.items()]
        learners = [
            learner.with_settings(**dict(zip(texts_by_name, combination, strict=True)))
            for combination in itertools.product(*value_lists)
        ]
        for name in texts_by_name:
            if not any(name in panel_learner.get_active_parameters() for panel_learner in learners):
                raise Refusal(f"The panel grid's parameter {name!r} has no effect with this learner and kernel.")
        titles = [
            tuple(f"{specs[name].short_label} = {text}" for text in texts) for name, texts in texts_by_name.items()
        ]
        documents = tuple(document.with_problem(learner=panel_learner) for panel_learner in learners)
        return cls(documents, len(titles[-1]), titles[-1], titles[0] if len(titles) == 2 else ())

    @classmethod
    def from_panel_documents(cls, documents: Sequence[Document]) -> "PanelGrid":
        """Create a grid of `documents`, with one row for each data set if each has the same sequence of learners."""
        problems = [document.problem for document in documents]
        learners = [problem.learner for problem in problems]
        requested_learners = [problem.requested_learner for problem in problems]
        labels = [format_learner_label(learner, compared_with=learners) for learner in learners]
        # These omit the automatic parameters, whose values can differ between the data sets of one column.
        requested_labels = [
            format_learner_label(problem.requested_learner, requested_learners, dict(problem.auto_params))
            for problem in problems
        ]
        data_names = [document.data.name for document in documents]
        row_titles = tuple(name for name, _ in itertools.groupby(data_names))
        column_count = len(documents) // len(row_titles)
        has_equal_rows = data_names == [name for name in row_titles for _ in range(column_count)]
        for column_labels in (labels, requested_labels) if has_equal_rows and 1 < column_count <= MAX_GRID_SIDE else ():
            if column_labels == column_labels[:column_count] * len(row_titles):
                return cls(tuple(documents), column_count, tuple(column_labels[:column_count]), row_titles)
        has_one_learner = len(set(requested_learners)) == 1 or len(set(labels)) == 1
        titles = data_names if has_one_learner else map(": ".join, zip(data_names, labels, strict=True))
        column_count = len(documents) if len(documents) <= _MAX_SINGLE_ROW_PANELS else math.ceil(len(documents) ** 0.5)
        return cls(tuple(documents), column_count, tuple(titles))

    def build_scenes(self, figure_size: PlotSize, monitor: Monitor) -> tuple[Scene, ...]:
        """Fit each panel and return its scene, sized for one cell of a grid of `figure_size`."""
        panel_size = figure_size._replace(
            width=max(figure_size.width // self.column_count, 20),
            height=max(figure_size.height // math.ceil(len(self.documents) / self.column_count), 20),
        )
        scenes, pipeline = [], PlotPipeline(skip_unused_timeline=True)
        for index, (document, title) in enumerate(itertools.zip_longest(self.documents, self.panel_titles)):
            monitor.report_progress("Fitting the panels", index / len(self.documents))
            scene = pipeline.build_view_model(document.to_single_plot(), panel_size, monitor.create_child()).scenes[0]
            scenes.append(replace(scene, title=title or ""))
        footnotes = _merge_fidelity_notes([scene.footnote for scene in scenes])
        scenes = [replace(scene, footnote=footnote) for scene, footnote in zip(scenes, footnotes, strict=True)]
        if have_same_axes(scenes):
            return tuple(scenes)
        # Frames of equal size cannot keep equal axis scales for windows of different shapes.
        return tuple(replace(scene, has_equal_scale=False) for scene in scenes)


def _merge_fidelity_notes(footnotes: Sequence[str]) -> list[str]:
    """Return `footnotes`, with one range of percentages in those that differ only in their projection fidelity.

    The layout prints equal footnotes once. Otherwise it would repeat the sentence for each panel.
    """
    percentages_by_text = defaultdict[str, set[int]](set)
    for footnote in footnotes:
        percentages_by_text[_FIDELITY_PATTERN.sub("", footnote)].update(map(int, _FIDELITY_PATTERN.findall(footnote)))
    return [
        _FIDELITY_PATTERN.sub(f"{min(percentages)}% to {max(percentages)}", footnote)
        if len(percentages := percentages_by_text[_FIDELITY_PATTERN.sub("", footnote)]) > 1
        else footnote
        for footnote in footnotes
    ]
