"""Grid search results as charts and as a table. The click targets of a chart are grid cells."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.app.document.evaluation import GridErrors
from marginlab.core.charts.chart import (
    Chart,
    ChartData,
    Series,
    build_heatmap_chart,
    build_line_chart,
    build_tick_labels,
    get_box_corners,
)
from marginlab.core.charts.marks import Axis, Box, Lines, Markers
from marginlab.core.formatting import format_number
from marginlab.core.learners import Learner
from marginlab.core.model_selection.grid_search import Tuning
from marginlab.core.parameters import get_parameter_specs


def build_tuning_charts(tuning: Tuning, current_learner: Learner, errors: GridErrors | None) -> list[Chart]:
    curve_chart = build_error_curve_chart(tuning, current_learner, errors)
    return (
        [curve_chart] if len(tuning.grid) == 1 else [_build_error_heatmap(tuning, current_learner, errors), curve_chart]
    )


def build_tuning_data(tuning: Tuning, errors: GridErrors | None) -> ChartData:
    """Return a table with one row for each grid cell of `tuning`. `errors` adds the training and test errors."""
    cells = np.indices(tuning.scores.shape).reshape(len(tuning.grid), tuning.scores.size)
    parameters = zip(_get_parameter_labels(tuning), tuning.grid.values(), cells, strict=True)
    columns = {label: np.array(values)[indices] for label, values, indices in parameters}
    loss_title = tuning.learner.task.loss_title
    error_columns = {
        f"training {loss_title}": errors.train if errors else None,
        f"{tuning.method_name} {loss_title}": tuning.losses,
        "standard error": tuning.loss_standard_errors,
        f"test {loss_title}": errors.test if errors and not np.isnan(errors.test).all() else None,
    }
    columns |= {title: values.ravel().round(4) for title, values in error_columns.items() if values is not None}
    if errors and not tuning.learner.task.has_target:
        columns["misclassified"] = (errors.train.ravel() * len(tuning.folds)).round()
    if errors and not np.isnan(errors.support_counts).all():
        columns["support vectors"] = errors.support_counts.ravel()
    return ChartData(tuple(columns), tuple(columns.values()), cells.T.astype(float))


def build_tuning_summary(tuning: Tuning, errors: GridErrors) -> dict[str, NDArray[Any]]:
    """Return the columns of `build_tuning_data` that fit in the Tune tab, by short title."""
    chart_data = build_tuning_data(tuning, errors)
    short_titles = {label: label for label in _get_parameter_labels(tuning)}
    loss_title = tuning.learner.task.loss_title
    short_titles |= {f"{tuning.method_name} {loss_title}": loss_title, "support vectors": "SVs"}
    columns = dict(zip(chart_data.titles, chart_data.columns, strict=True))
    return {short_title: columns[title] for title, short_title in short_titles.items() if title in columns}


def get_error_label(tuning: Tuning) -> str:
    return f"{'validation' if tuning.has_validation_set else 'CV'} {tuning.learner.task.loss_title}"


def build_error_curve_chart(tuning: Tuning, current_learner: Learner, errors: GridErrors | None = None) -> Chart:
    """Return a chart of the error against the first parameter of `tuning.grid`.

    Each other parameter is fixed at its value in `current_learner` if the grid contains that value, and otherwise at
    its best-scoring value.
    """
    parameter_name, values = next(iter(tuning.grid.items()))
    labels, has_scores = _get_parameter_labels(tuning), not np.isnan(tuning.scores).all()
    best_cell = tuning.best_cell if has_scores else (0,) * len(tuning.grid)
    fixed_indices, loss_title = _select_fixed_indices(tuning, current_learner, 1), tuning.learner.task.loss_title
    curve_index: tuple[Any, ...] = (slice(None), *fixed_indices)
    series = [Series(tuning.losses[curve_index], tuning.method_name, errors=tuning.loss_standard_errors[curve_index])]
    if errors:
        error_curves = ("training", errors.train[curve_index]), ("test", errors.test[curve_index])
        series += [
            Series(error_rates, subset_name, f"{subset_name} error")
            for subset_name, error_rates in error_curves
            if not np.isnan(error_rates).all()
        ]
    title = f"{loss_title[0].upper()}{loss_title[1:]}{_describe_fixed_values(tuning, fixed_indices)}"
    is_log, current_value = (
        min(values) > 0 and max(values) > 20 * min(values),
        getattr(current_learner, parameter_name, None),
    )
    chart = build_line_chart(title, labels[0], np.array(values), series, is_log=is_log, cursor=current_value)
    chart = replace(chart, targets=[(index, *fixed_indices) for index in range(len(values))])
    if not has_scores or best_cell[1:] != fixed_indices:
        return chart
    best_x = np.log10(values[best_cell[0]]) if is_log else values[best_cell[0]]
    best_marker = Markers(np.array([[best_x, tuning.losses[best_cell]]]), "focus", size=0.7)
    return replace(
        chart, scene=replace(chart.scene, foreground_marks=(best_marker, replace(best_marker, role="dot", size=1.0)))
    )


def _build_error_heatmap(tuning: Tuning, current_learner: Learner, errors: GridErrors | None) -> Chart:
    """Return a heatmap of the loss over the first two parameters of `tuning.grid`.

    A third parameter is fixed at the index that `_select_fixed_indices` returns.
    """
    fixed_indices = _select_fixed_indices(tuning, current_learner, 2)
    plane_index: tuple[Any, ...] = (slice(None), slice(None), *fixed_indices)
    error_rates, values_per_parameter = tuning.losses[plane_index], list(tuning.grid.values())[:2]
    has_scores = not np.isnan(error_rates).all()
    max_error, min_error = value_range = (
        (float(np.nanmax(error_rates)), float(np.nanmin(error_rates))) if has_scores else (0.5, 0.0)
    )
    x_axis, y_axis = (
        Axis(name, build_tick_labels(range(len(grid_values)), grid_values))
        for name, grid_values in zip(_get_parameter_labels(tuning)[:2], values_per_parameter, strict=True)
    )
    x_axis = replace(x_axis, title=x_axis.title + _describe_fixed_values(tuning, fixed_indices))
    label = get_error_label(tuning)
    title = f"{label[0].upper()}{label[1:]}: {max_error:.2f} (faint) to {min_error:.2f}"
    # A high contrast resolves the differences near the minimum error.
    chart = build_heatmap_chart(
        title,
        (x_axis, y_axis),
        error_rates,
        value_range,
        label,
        (values_per_parameter[0], values_per_parameter[1]),
        False,
        contrast=3,
    )
    titles, columns, cells = build_tuning_data(tuning, errors)
    is_displayed = (cells[:, 2:] == fixed_indices).all(axis=1)
    chart = replace(
        chart,
        data=ChartData(titles, tuple(column[is_displayed] for column in columns), cells[is_displayed, :2]),
        targets=[(*cell, *fixed_indices) for cell in chart.targets],
    )
    if not has_scores:
        return chart
    is_best_displayed = tuning.best_cell[2:] == fixed_indices
    best_cell = (
        tuning.best_cell[:2] if is_best_displayed else np.unravel_index(np.nanargmin(error_rates), error_rates.shape)
    )
    best_cell_outline = get_box_corners(Box.from_center(np.array(best_cell, float), np.ones(2)))[[0, 1, 2, 3, 0]]
    current_values = [getattr(current_learner, name, None) for name in tuning.grid]
    current_cells = [
        cell[:2] for cell in chart.targets if list(tuning.get_cell_params(cell).values()) == current_values
    ]
    current_marker = Markers(np.array(current_cells, float).reshape(-1, 2), "handle", size=0.5)
    marks = Lines([best_cell_outline], "casing"), Lines([best_cell_outline], "best cell"), current_marker
    return replace(chart, scene=replace(chart.scene, foreground_marks=marks))


def _select_fixed_indices(tuning: Tuning, current_learner: Learner, varied_count: int) -> tuple[int, ...]:
    """Return a grid index for each parameter of `tuning` after the first `varied_count`.

    It is the index of the value in `current_learner` if the grid contains that value, and otherwise the index of the
    best-scoring value.
    """
    best_cell = (0,) * len(tuning.grid) if np.isnan(tuning.scores).all() else tuning.best_cell
    return tuple(
        grid_values.index(current_value)
        if (current_value := getattr(current_learner, name, None)) in grid_values
        else best_index
        for (name, grid_values), best_index in zip(tuning.grid.items(), best_cell, strict=True)
    )[varied_count:]


def _describe_fixed_values(tuning: Tuning, fixed_indices: tuple[int, ...]) -> str:
    """Return a suffix such as " at γ 0.1" for the last parameters of `tuning` at `fixed_indices`, or "" if none."""
    parameters = list(zip(_get_parameter_labels(tuning), tuning.grid.values(), strict=True))
    fixed_parameters = zip(parameters[len(parameters) - len(fixed_indices) :], fixed_indices, strict=True)
    value_texts = [f"{label} {format_number(grid_values[index])}" for (label, grid_values), index in fixed_parameters]
    return f" at {', '.join(value_texts)}" if value_texts else ""


def _get_parameter_labels(tuning: Tuning) -> list[str]:
    return [get_parameter_specs(type(tuning.learner))[name].short_label for name in tuning.grid]
