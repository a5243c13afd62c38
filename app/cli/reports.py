"""Builds and prints the reports of `fit` and `tune`."""

import json
import math
import re
from typing import Any

import click
import numpy as np

from marginlab.app.document.diagnostics import diagnose_fit, diagnose_sample_tuning
from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import compute_grid_errors
from marginlab.app.document.fitting import FitResult, compute_metrics, compute_test_figures, fit_problem
from marginlab.app.document.ground_truth import compute_error_rates
from marginlab.app.document.learner_settings import get_effective_value
from marginlab.app.document.weights import describe_weighting
from marginlab.app.io.table_formatting import iter_table_lines, iter_trace_rows
from marginlab.app.options.diagnostics import format_diagnostics
from marginlab.core import Model, Monitor, Refusal, Tuning
from marginlab.core.arrays import FloatArray
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import format_number, join_sentences
from marginlab.core.learners.kernel_learner import AUTO_PARAMS, compute_model_min_eigenvalue
from marginlab.core.learners.timeline import SteppedModel
from marginlab.core.model_selection.metrics import ClassificationMetrics
from marginlab.core.model_selection.validation_set import SELECTION_BIAS_NOTE
from marginlab.core.tasks import NOVELTY_DETECTION


def _get_column_key(name: str) -> str | int:
    """Return the index of a column with a generated name such as "column 3", and otherwise `name`."""
    return int(match[1]) if (match := re.fullmatch(r"column (\d+)", name)) else name


def build_data_report(document: Document) -> dict[str, Any]:
    """Return the row counts and column names of `document`, omitting a label or target that its task does not use."""
    data, split, task = document.data, document.problem.split, document.problem.learner.task
    class_counts = np.bincount(split.codes[split.train_rows]).tolist()
    report = {
        "rows": len(split.train_rows),
        "dropped_rows": data.dropped_rows,
        "label": _get_column_key(data.label),
        "target": _get_column_key(data.features[split.selection.target_feature]),
        "features": [_get_column_key(data.features[feature]) for feature in task.get_input_features(split)],
        "classes": dict(zip(split.classes, class_counts, strict=True)),
    }
    is_used = {"target": task.has_target} | dict.fromkeys(("label", "classes"), task.has_labels(split))
    return {key: value for key, value in report.items() if is_used.get(key, True)}


def build_fit_report(document: Document, monitor: Monitor, include_worked_solution: bool = False) -> dict[str, Any]:
    fit = fit_problem(document.problem, monitor)
    model, split, learner = fit.require_model(), fit.split, fit.learner
    effective_params = {
        name: get_effective_value(learner, name, model)
        for name in AUTO_PARAMS
        if name in learner.get_active_parameters()
    }
    report = build_data_report(document) | effective_params | model.figures()
    if (min_eigenvalue := compute_model_min_eigenvalue(learner.kernel_function, model)) is not None:
        report["min_eigenvalue"] = min_eigenvalue
    report |= _build_outlier_report(model, split, monitor)
    report |= build_diagnostics_report(fit, monitor) | _build_test_report(model, split, monitor)
    if error_rates := compute_error_rates(split, model):
        report |= {"true_error": error_rates.true_error, "bayes_error": error_rates.bayes_error}
    if weighting_note := describe_weighting(split, learner):
        report["weighting"] = weighting_note
    if include_worked_solution:
        report |= _build_worked_solution_report(model, split, monitor)
    # JSON cannot represent infinity, so an infinite cost or margin is omitted.
    return {key: value for key, value in report.items() if value != math.inf}


def build_diagnostics_report(fit: FitResult, monitor: Monitor) -> dict[str, str]:
    """Return the diagnostic messages of `fit` under the keys `warning` and `note`, omitting empty ones."""
    return format_diagnostics(
        fit.with_analysis(diagnose_fit, monitor).get_analysis_result(diagnose_fit) or [], fit.learner, fit.split
    )


def _build_test_report(model: Model, split: DataSplit, monitor: Monitor) -> dict[str, Any]:
    """Return the scores of `model` on the test rows of `split`."""
    metrics = compute_metrics(model, split, split.test_rows, monitor)
    return compute_test_figures(model, split, monitor) | _build_metrics_report(metrics, "test")


def _build_outlier_report(model: Model, split: DataSplit, monitor: Monitor) -> dict[str, Any]:
    """Return the scores of a one-class `model` on the training labels of `split`, or {} for any other model type."""
    if not (model.task is NOVELTY_DETECTION and (metrics := compute_metrics(model, split, split.train_rows, monitor))):
        return {}
    inlier_class = split.class_names[NOVELTY_DETECTION.find_inlier_class(split)]
    return {"inlier_class": inlier_class} | _build_metrics_report(metrics, "training")


def _build_metrics_report(metrics: ClassificationMetrics | None, subset_name: str) -> dict[str, Any]:
    """Return the accuracy, confusion matrix and ROC area in `metrics`, under keys that start with `subset_name`."""
    if metrics is None:
        return {}
    report = {"accuracy": metrics.accuracy, "confusion": metrics.confusion_matrix.tolist()}
    if len(metrics.classes) == 2 and (roc_curve := metrics.compute_roc(1)):
        report["roc_area"] = roc_curve.area
    return {f"{subset_name}_{key}": value for key, value in report.items()}


def _build_worked_solution_report(model: Model, split: DataSplit, monitor: Monitor) -> dict[str, Any]:
    """Return the training trace if `model` trains in epochs, and otherwise its worked solution."""
    if len(model.classes) > 2:
        raise Refusal("--worked needs two classes. Choose them with --classes or --positive.")
    if "epochs" in model.step_units:
        assert isinstance(model, SteppedModel)
        trace = model.build_timeline("epochs", split.train_rows + 1, monitor).trace
        assert trace
        return {"trace": [trace.titles, *iter_trace_rows(trace, monitor)]}
    cards, exact_values = model.build_worked_solution(split.train_rows + 1)
    return {"worked": {card.title: card.lines for card in cards}} | ({"exact": exact_values} if exact_values else {})


def build_tuning_report(tuning: Tuning, support_counts: FloatArray | None = None) -> dict[str, Any]:
    task, standard_errors = tuning.learner.task, tuning.loss_standard_errors
    metric_values = task.convert_to_metric(tuning.scores)
    scores = [
        tuning.get_cell_params(cell)
        | {task.metric_name: float(metric_value), "standard_error": float(standard_errors[cell])}
        | ({} if support_counts is None else {"support_vectors": _convert_to_optional_int(support_counts.item(cell))})
        for cell, metric_value in np.ndenumerate(metric_values)
        if not math.isnan(metric_value)
    ]
    best_report = {
        "best": tuning.get_cell_params(tuning.best_cell),
        f"best_{task.metric_name}": float(metric_values[tuning.best_cell]),
    }
    return best_report | {"scores": scores} | ({"note": tuning.note} if tuning.note else {})


def _convert_to_optional_int(count: float) -> int | None:
    return None if math.isnan(count) else int(count)


def build_tune_report(
    document: Document, tuning: Tuning, monitor: Monitor, include_support_counts: bool = False
) -> dict[str, Any]:
    """Return the report of `tune`: the data summary, grid scores, diagnostics and the best model's test scores."""
    fit = fit_problem(document.with_problem(learner=tuning.best).problem, monitor)
    diagnostics = diagnose_sample_tuning(tuning, fit.split, monitor, fit.model)
    messages = format_diagnostics(diagnostics, tuning.best, fit.split, tuning.get_cell_params(tuning.best_cell))
    if tuning.note:
        messages["note"] = join_sentences(tuning.note, messages.get("note", ""))
    test_report = _build_test_report(fit.require_model(), fit.split, monitor) if len(fit.split.test_rows) else {}
    if tuning.has_validation_set:
        test_report = {key.replace("test_", "validation_"): value for key, value in test_report.items()}
        messages["note"] = join_sentences(messages["note"], SELECTION_BIAS_NOTE)
    support_counts = compute_grid_errors(tuning, fit.split, monitor).support_counts if include_support_counts else None
    return build_data_report(document) | build_tuning_report(tuning, support_counts) | messages | test_report


def print_report(report: dict[str, Any], as_json: bool) -> None:
    """Print `report` to stdout, as JSON if `as_json`, and print its "warning" entry to stderr."""
    if as_json:
        click.echo(json.dumps(report, allow_nan=False))
    else:
        _print_text_report(report)
    if warning := report.get("warning"):
        click.echo(f"Warning: {_format_plain_text(warning)}", err=True)


def _print_text_report(report: dict[str, Any]) -> None:
    key_width = max(19, *(len(key) + 1 for key in report))
    for key, value in report.items():
        if key in ("trace", "worked", "exact", "warning") or value == {}:
            continue
        lines = (
            [_format_plain_text(entry) for entry in value]
            if key == "scores" or key.endswith("_confusion")
            else [_format_plain_text(value)]
        )
        click.echo(f"{key.replace('_', ' '):<{key_width}}" + f"\n{'':<{key_width}}".join(lines))
    if trace := report.get("trace"):
        click.echo("\n".join(["", *iter_table_lines(trace[0], trace[1:], "columns")]))
    for title, card_lines in report.get("worked", {}).items():
        click.echo("\n    ".join([f"\n{title}", *card_lines]))


def _format_plain_text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_format_plain_text(key)}: {_format_plain_text(entry)}" for key, entry in value.items())
    if isinstance(value, list):
        return ", ".join(map(_format_plain_text, value))
    text = format_number(value, 7).replace("−", "-") if isinstance(value, float) else str(value)
    # Text from a file must not send escape sequences to the terminal.
    return "".join(character if character.isprintable() else " " for character in text)
