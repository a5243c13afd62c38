"""Generates a scikit-learn script that reproduces a fit. User-supplied text enters it only as an escaped literal."""

from marginlab.app.document.fitting import FitResult
from marginlab.app.io.script_variants import generate_variant_sections
from marginlab.app.io.script_weights import METADATA_ROUTING_SOURCE, WEIGHTED_STATISTICS_SOURCE, generate_weights_source
from marginlab.app.io.sklearn_estimators import generate_estimator_source
from marginlab.core.learners.multiclass.strategies import create_strategy

_MULTICLASS_WRAPPERS = {"one-vs-one": "OneVsOneClassifier", "one-vs-all": "OneVsRestClassifier"}
_CASCADE_TEMPLATE = """from sklearn.base import clone

order = {order}
members = [
    clone(estimator).fit(X[np.isin(y, order[index:])], y[np.isin(y, order[index:])] == positive{member_arguments})
    for index, positive in enumerate(order[:-1])
]


def predict(X):
    return np.select([member.decision_function(X) >= 0 for member in members], order[:-1], order[-1])"""


def generate_sklearn_script(fit: FitResult, threshold: float = 0.0) -> str:
    """Return a script with the data, preprocessing and estimator of `fit`. Raise `Refusal` if `fit` is unsupported.

    A binary model predicts +1 where f exceeds `threshold`.
    """
    model, split, task = fit.require_model(), fit.split, fit.learner.task
    X, targets = task.get_inputs(split), task.get_targets(split)
    learner = fit.learner.for_data(X[split.train_rows], split.training_weights).with_available_classes(model.classes)
    preprocessor = model.binary_models[0].problem.preprocessor
    rows_by_suffix = {"": split.train_rows} | ({"_test": split.test_rows} if len(split.test_rows) else {})
    sections = [
        "import numpy as np",
        *([f"classes = {list(class_names)!a}"] if (class_names := task.get_class_names(split)) else []),
    ]
    for suffix, rows in rows_by_suffix.items():
        points_source = "".join(f"    {row!r},\n" for row in X[rows].tolist())
        sections.append(f"X{suffix} = np.array([\n{points_source}])\ny{suffix} = np.array({targets[rows].tolist()!r})")

    def expand_template(template_line: str) -> str:
        """Return `template_line` once per key of `rows_by_suffix`, with `$` replaced by "X" or "X_test"."""
        return "\n".join(template_line.replace("$", f"X{suffix}") for suffix in rows_by_suffix)

    fit_arguments, member_arguments = "X, y", ""
    if weights_source := generate_weights_source(split, learner):
        sections.append(weights_source)
        fit_arguments, member_arguments = (
            "X, y, sample_weight=sample_weight",
            ", sample_weight[np.isin(y, order[index:])]",
        )
        learner = learner.with_settings(balance=False) if learner.is_balanced else learner
    if feature_map := preprocessor.feature_map:
        sections.append(expand_template(f"$ = {feature_map.to_numpy_source('$')}"))
    if is_standardized := preprocessor.standardization is not None:
        statistics_source = "mean, std = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0, ddof=1), 1)"
        statistics_source = WEIGHTED_STATISTICS_SOURCE if weights_source else statistics_source
        sections.append(f"{statistics_source}\n{expand_template('$ = ($ - mean) / std')}")
    if not task.has_classes:
        return (
            "\n\n".join([*sections, *generate_variant_sections(learner, fit_arguments, bool(len(split.test_rows)))])
            + "\n"
        )
    sections.append(generate_estimator_source(learner, model))
    if model.as_binary and threshold:
        condition = f"model.decision_function(X) {'>' if model.as_binary.at_zero < 0 else '>='} {threshold!r}"
        sections.append(
            f"model = estimator.fit({fit_arguments})\n\n\ndef predict(X):\n    return ({condition}).astype(int)\n"
        )
    elif model.as_binary:
        sections.append(f"model = estimator.fit({fit_arguments})\npredict = model.predict")
    elif wrapper_name := _MULTICLASS_WRAPPERS.get(learner.multiclass):
        sections += [METADATA_ROUTING_SOURCE] if weights_source else []
        sections.append(f"from sklearn.multiclass import {wrapper_name}")
        sections.append(f"model = {wrapper_name}(estimator).fit({fit_arguments})\npredict = model.predict")
    else:
        strategy = create_strategy(learner.multiclass, learner.order, model.classes)
        sections.append(_CASCADE_TEMPLATE.format(order=list(strategy.order), member_arguments=member_arguments))

    report_lines = ["predicted = predict(X)", 'print("training errors:", (predicted != y).sum())']
    if len(split.test_rows):
        report_lines.append('print("test accuracy:", (predict(X_test) == y_test).mean())')
    if model.as_binary and model.as_binary.is_linear:
        units_suffix = " in standardized units" if is_standardized else ""
        report_lines.append(f'print("w{units_suffix}:", model.coef_[0], "b:", model.intercept_[0])')
    return "\n\n".join([*sections, "\n".join(report_lines)]) + "\n"
