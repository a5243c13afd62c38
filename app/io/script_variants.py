"""The parts of a scikit-learn script that fit and score a one-class SVM or a regressor."""

from marginlab.core.errors import Refusal
from marginlab.core.learners import SVR, Learner, LeastSquares, OneClassSVM
from marginlab.core.tasks import NOVELTY_DETECTION, REGRESSION

_SOLVER_ARGUMENTS = "tol=1e-7, max_iter=10**7"
# For each task, the setup code, and the statement that prints the scores of the points {X} with the targets {y}.
_REPORT_TEMPLATES = {
    NOVELTY_DETECTION: (
        "# A point on the boundary is an inlier, but scikit-learn's f is 0 there only within its tolerance.\n"
        "tolerance = 1e-6 * max(abs(model.offset_[0]), 1)",
        'print("{subset} outliers:", (model.decision_function({X}) < -tolerance).sum())',
    ),
    REGRESSION: (
        "",
        'print("{subset} RMSE:", np.sqrt(np.mean(({y} - model.predict({X})) ** 2)), "R2:", model.score({X}, {y}))',
    ),
}


def generate_variant_sections(learner: Learner, fit_arguments: str, has_test_rows: bool) -> list[str]:
    """Return the script sections that fit `learner` with `fit_arguments`, and print its scores.

    The scores include those on `X_test` if `has_test_rows`. scikit-learn's one-class SVM ignores `y`.
    """
    setup_source, report_template = _REPORT_TEMPLATES[learner.task]
    report_lines = [setup_source, report_template.format(subset="training", X="X", y="y")]
    if has_test_rows:
        report_lines.append(report_template.format(subset="test", X="X_test", y="y_test"))
    fit_source = f"model = estimator.fit({fit_arguments})\npredict = model.predict"
    return [_generate_estimator_source(learner), fit_source, "\n".join(filter(None, report_lines))]


def _generate_estimator_source(learner: Learner) -> str:
    """Return source code that defines `estimator`, the scikit-learn equivalent of `learner`."""
    if type(learner) is LeastSquares:
        return "from sklearn.linear_model import LinearRegression\n\nestimator = LinearRegression()"
    if type(learner) is SVR:
        class_name, arguments = "SVR", f"C={learner.cost!r}, epsilon={learner.epsilon!r}"
    elif type(learner) is OneClassSVM:
        class_name, arguments = "OneClassSVM", f"nu={learner.nu!r}"
    else:
        raise Refusal(f"There is no scikit-learn script for the learner “{learner.title}”. Choose another learner.")
    arguments = f"kernel={learner.kernel_function.format_sklearn_arguments()}, {arguments}, {_SOLVER_ARGUMENTS}"
    return f"from sklearn.svm import {class_name}\n\nestimator = {class_name}({arguments})"
