"""The tooltip and the highlights for the position or the point under the pointer."""

from dataclasses import dataclass

import numpy as np

from marginlab.app.document.probabilities import find_probability_model, format_probability_symbol
from marginlab.app.plotting.layers import get_enabled_layers
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.charts.marks import Mark, Markers
from marginlab.core.datasets.dataset import NO_CLASS
from marginlab.core.formatting import format_count, format_number, format_vector, truncate_text
from marginlab.core.learners.probabilities.model import ProbabilityModel

_MAX_PROBABILITY_COUNT = 3


@dataclass(frozen=True, eq=False)
class HoverInfo:
    """The text `lines` of a tooltip, and the `marks` that are drawn while the tooltip is visible."""

    lines: tuple[str, ...]  # The first line is the heading.
    marks: tuple[Mark, ...] = ()


def build_hover_info(
    view_model: ViewModel, position: FloatArray, row: int | None, panel_index: int = 0
) -> HoverInfo | None:
    """Return the tooltip of the dataset `row`, or of `position` in panel `panel_index` if `row` is None."""
    is_pinned = panel_index < len(view_model.scenes) - 1
    model, split = view_model.pinned_fits[panel_index].model if is_pinned else view_model.model, view_model.fit.split
    presentation = get_presentation(view_model.document)
    if (x := presentation.find_hover_inputs(view_model.plane, split, position, row)) is None:
        return None
    with np.errstate(all="ignore"):
        prediction_lines = model.describe_prediction(x) if model else []
        if probability_model := view_model.probability_model:
            if is_pinned:
                probability_model = find_probability_model(view_model.pinned_fits[panel_index], model)
            prediction_lines += [_format_probabilities(probability_model, x)] if probability_model else []
        layers = get_enabled_layers(view_model.document) if model else []
        marks = tuple(
            mark for layer in layers if model for mark in layer.draw_hover_marks(model, view_model.projected_points, x)
        )
    if row is None:
        return HoverInfo(tuple(prediction_lines), marks) if prediction_lines else None
    class_code = split.data.codes[row]
    has_visible_class = class_code != NO_CLASS and presentation.task.has_labels(split)
    class_prefix = f"{truncate_text(split.data.classes[class_code])} at " if has_visible_class else ""
    lines = [f"Row {row + 1:,}: {class_prefix}{format_vector(split.X[row], 4)}", *prediction_lines]
    if coincident_count := view_model.projected_points.count_coincident_points(row) - 1:
        lines.insert(1, f"Coincides with {format_count(coincident_count, 'other')}")
    if split.data.weights is not None:
        weight = split.data.weights[row]
        lines.append(f"Weight {format_number(weight)}" + ("" if weight else ": left out of the fit and the scores"))
    model_indices = (split.train_rows[model.rows] == row).nonzero()[0] if model else []
    if model and len(model_indices):
        lines += model.describe_row(int(model_indices[0]))
    elif row in split.test_rows:
        lines.append("A test point: not used for training")
    elif class_code == NO_CLASS:
        lines.append("It has no class, so it is only predicted")
    return HoverInfo(tuple(lines), marks)


def _format_probabilities(probability_model: ProbabilityModel, x: FloatArray) -> str:
    """Format the probability at `x` of the +1 class or, if multiclass, of the top `_MAX_PROBABILITY_COUNT` classes."""
    [probabilities], classes = probability_model.compute_probabilities(x[None]), probability_model.model.classes
    class_indices = [1] if len(classes) == 2 else np.argsort(-probabilities)[:_MAX_PROBABILITY_COUNT].tolist()
    return ", ".join(
        f"{format_probability_symbol(classes[index])} = {probabilities[index]:.3f}" for index in class_indices
    )


def build_linked_highlights(
    view_model: ViewModel, row: int | None, selection: IntArray
) -> tuple[list[Mark], list[Mark]]:
    """Return the marks that highlight `row` and `selection`, for the main plot and for the linked view."""
    if (linked_view := view_model.linked_view) is None:
        return [], []
    if row is None or view_model.mode == "lift" or view_model.fit.split.codes[row] < 0:
        has_marked_rows = len(linked_view.marked_rows) and view_model.mode != "lift"
        marks: list[Mark] = []
        if has_marked_rows:
            marks += [view_model.projected_points.build_highlight(linked_view.marked_rows, "selected")]
        return marks, linked_view.build_highlight_marks(selection)
    rows, projected_points = np.array([row]), view_model.projected_points
    main_plot_marks = [
        *linked_view.build_main_plot_highlights(row),
        Markers(projected_points.positions[rows], "focus"),
        *projected_points.build_class_markers(rows),
    ]
    return main_plot_marks, linked_view.build_highlight_marks(np.append(selection, row))


def format_linked_view_readout(view_model: ViewModel, position: FloatArray, row: int | None) -> tuple[str, ...]:
    """Return the tooltip lines for `row`, which is at `position` in the linked view."""
    if (linked_view := view_model.linked_view) is None or row is None:
        return ()
    return linked_view.format_readout(position, row)
