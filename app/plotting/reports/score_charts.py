"""The confusion matrix, precision and recall, ROC curves, and the calibration chart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marginlab.core.charts.chart import Chart, ChartData, build_heatmap_chart
from marginlab.core.charts.labels import abbreviate_names
from marginlab.core.charts.marks import Axis, Box, LegendEntry, Lines, Mark, Markers, Scene
from marginlab.core.formatting import Card, format_rate, truncate_text
from marginlab.core.model_selection.metrics import ClassificationMetrics, RocCurve, compute_calibration_curve

PinnedScores = Sequence[tuple[str, ClassificationMetrics | None]]  # Each pin's name and metrics.
_MAX_ANNOTATED_CLASSES = 8
_MIN_ROWS_FOR_TEN_BINS = 200
_UNIT_WINDOW = Box(-0.03, 1.03, -0.03, 1.03)
_DIAGONAL = Lines([np.array([[0.0, 0.0], [1.0, 1.0]])], "previous boundary")


@dataclass(frozen=True)
class _ThresholdTargets(Sequence[Any]):
    """A lazy sequence of the threshold on f at each point of `curve`."""

    curve: RocCurve

    def __len__(self) -> int:
        return len(self.curve.true_positive_rates)

    def __getitem__(self, index: Any) -> Any:
        return self.curve.find_threshold(range(len(self))[index])


def build_confusion_chart(metrics: ClassificationMetrics, subset_name: str) -> Chart:
    """Return a heatmap with the predicted class in the rows, as in ISLR. A cell's target is its dataset rows."""
    counts, class_labels = metrics.confusion_matrix[:, ::-1], abbreviate_names(metrics.classes, 12)
    axes = (
        Axis("true class", tuple(enumerate(class_labels)), is_categorical=True),
        Axis("predicted", tuple(enumerate(class_labels[::-1]))),
    )
    title, classes = f"Confusion matrix, {subset_name} points", (metrics.classes, metrics.classes[::-1])
    chart = build_heatmap_chart(
        title, axes, counts, (0, float(counts.max())), "points", classes, len(class_labels) <= _MAX_ANNOTATED_CLASSES
    )
    return replace(
        chart,
        targets=[
            metrics.get_rows_in_cell(true_index, len(class_labels) - 1 - row) for true_index, row in chart.targets
        ],
    )


def build_precision_card(metrics: ClassificationMetrics, subset_name: str) -> Card:
    lines = (
        f"{truncate_text(name, 10)}: precision {format_rate(precision)}, recall {format_rate(recall)}"
        for name, precision, recall in zip(metrics.classes, metrics.precisions, metrics.recalls, strict=True)
    )
    return Card(f"By class, {subset_name} points", tuple(lines))


def build_roc_chart(
    metrics: ClassificationMetrics,
    positive_index: int,
    model_name: str = "",
    pins: PinnedScores = (),
    *,
    is_handle_highlighted: bool = True,
) -> Chart | None:
    """Return the ROC curves of class `positive_index`, or None if there are none.

    A pin's curve has the style of its boundary, and is drawn beneath the fit's. A dot marks each operating point.
    With two classes, the fit's dot is a drag handle, and the targets are thresholds on f.
    `is_handle_highlighted` draws a ring around the handle.
    """
    named_metrics = [
        (model_name, "series", metrics),
        *((name, f"pin {pin_number}", fit_metrics) for pin_number, (name, fit_metrics) in enumerate(pins, 1)),
    ]
    curves = [
        (name, role, curve)
        for name, role, fit_metrics in named_metrics
        if fit_metrics and (curve := fit_metrics.compute_roc(positive_index))
    ]
    if not curves:
        return None
    paths = [np.column_stack([curve.false_positive_rates, curve.true_positive_rates]) for *_, curve in curves]
    paths = [np.vstack([path[: -1 : 1 + len(path) // 1000], path[-1]]) for path in paths]
    lines = [Lines([path], role) for (_, role, _), path in zip(curves, paths, strict=True)]
    operating_points = Markers(
        np.array(
            [fit_metrics.compute_operating_point(positive_index) for *_, fit_metrics in named_metrics if fit_metrics]
        ),
        "dot",
    )
    is_draggable = len(metrics.classes) == 2 and positive_index == 1 and curves[0][1] == "series"
    marks: tuple[Mark, ...] = (
        _DIAGONAL,
        *reversed(lines),
        *([Markers(operating_points.points[:1], "focus", size=0.7)] if is_draggable and is_handle_highlighted else []),
        operating_points,
    )
    title = f"ROC for {truncate_text(metrics.classes[positive_index], 12)}: area {curves[0][2].area:.3f}"
    axes, points = (Axis("false positive rate"), Axis("true positive rate")), np.vstack(paths)
    columns, legend = {axes[0].title: points[:, 0], axes[1].title: points[:, 1]}, []
    if len(curves) > 1:
        columns["fit"] = np.repeat([name for name, *_ in curves], [len(path) for path in paths])
        labels = _remove_shared_parts([name for name, *_ in curves])
        legend = [
            LegendEntry(f"{curve.area:.3f} {text}", role) for text, (_, role, curve) in zip(labels, curves, strict=True)
        ]
    scene = Scene(_UNIT_WINDOW, axes, marks, legend=tuple(legend), title=title)
    chart = Chart(scene, ChartData(tuple(columns), tuple(columns.values()), points), is_square=True)
    if not is_draggable:
        return chart
    curve = curves[0][2]
    return replace(
        chart,
        target_positions=np.column_stack([curve.false_positive_rates, curve.true_positive_rates]),
        targets=_ThresholdTargets(curve),
        drag_handle=operating_points.points[0],
    )


def build_calibration_chart(metrics: ClassificationMetrics, positive_index: int) -> Chart | None:
    """Return the calibration chart of class `positive_index`, or None if `metrics.probabilities` is None."""
    if metrics.probabilities is None:
        return None
    bin_count = 10 if len(metrics.rows) >= _MIN_ROWS_FOR_TEN_BINS else 5
    curve = compute_calibration_curve(
        metrics.true_indices == positive_index, metrics.probabilities[:, positive_index], bin_count
    )
    points, axes = np.column_stack(curve[:2]), (Axis("predicted probability"), Axis("observed frequency"))
    marker_sizes = 0.7 + 1.3 * np.sqrt(curve.row_counts / curve.row_counts.max())  # A bin with few rows is unreliable.
    bin_markers = [
        Markers(point[None], "dot", size=size) for point, size in zip(points, marker_sizes.tolist(), strict=True)
    ]
    title = f"Calibration for {truncate_text(metrics.classes[positive_index], 12)}"
    scene = Scene(_UNIT_WINDOW, axes, (_DIAGONAL, Lines([points], "series"), *bin_markers), title=title)
    return Chart(scene, ChartData((axes[0].title, axes[1].title, "points"), tuple(curve), points), is_square=True)


def _remove_shared_parts(names: Sequence[str]) -> list[str]:
    """Return `names` without the comma-separated parts that all of them share, to fit a small legend.

    >>> _remove_shared_parts(["SVM, RBF, cost 1", "SVM, RBF, cost 10"])
    ['cost 1', 'cost 10']
    """
    parts_by_name = [name.split(", ") for name in names]
    shared_parts = set(parts_by_name[0]).intersection(*parts_by_name)
    return [
        truncate_text(", ".join([part for part in name_parts if part not in shared_parts] or name_parts), 16)
        for name_parts in parts_by_name
    ]


def build_score_charts(
    metrics: ClassificationMetrics, subset_name: str, roc_class: str | None, name: str, pins: PinnedScores = ()
) -> list[Chart]:
    classes = metrics.classes
    positive_index = classes.index(roc_class) if len(classes) > 2 and roc_class in classes else len(classes) - 1
    charts = (
        build_confusion_chart(metrics, subset_name),
        build_roc_chart(metrics, positive_index, name, pins),
        build_calibration_chart(metrics, positive_index),
    )
    return list(filter(None, charts))
