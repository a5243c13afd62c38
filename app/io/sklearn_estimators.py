"""Python source for the scikit-learn estimator that matches each learner on a binary problem."""

import math
import textwrap
from collections.abc import Callable
from typing import Any, cast

from marginlab.core.errors import Refusal
from marginlab.core.learners import (
    LDA,
    SVM,
    Adaline,
    GradientDescent,
    KernelPerceptron,
    Learner,
    LogisticRegression,
    MaximalMargin,
    Perceptron,
)
from marginlab.core.learners.gradient_descent.jit_loops import MAX_LOSS, MAX_WEIGHT_SUM
from marginlab.core.learners.perceptron.conventions import PerceptronLearner
from marginlab.core.learners.perceptron.random_mistake import (
    MAX_REJECTIONS,
    RNG_MODULUS,
    RNG_MULTIPLIER,
    create_rng_state,
)
from marginlab.core.learners.perceptron.trainer import UPDATE_NOTATIONS
from marginlab.core.learners.svm.model import MarginModel
from marginlab.core.models import PREDICTION_AT_ZERO, Model

_INTERCEPT_COMMENT = """# Every alpha is 0 or at its upper bound, so the optimal intercept may be a whole interval.
# marginlab takes its midpoint. SVC may take an end, as it often does with class weights, and then predicts differently.
# The SVC of marginlab.core.estimators takes the midpoint.
"""


def generate_estimator_source(learner: Learner, model: Model) -> str:
    """Return source code that defines `estimator`, the scikit-learn equivalent of `learner`, which produced `model`.

    Raise `Refusal` if the exact class of `learner` has no generator: a subclass may solve a different problem.
    """
    if (generate_source := _SOURCE_GENERATORS.get(type(learner))) is None:
        raise Refusal(f"There is no scikit-learn script for the learner “{learner.title}”. Choose another learner.")
    return generate_source(learner, model)


def _generate_svm_source(learner: MaximalMargin, model: Model) -> str:
    if learner.loss_name == "squared-hinge":
        return _generate_squared_hinge_source(learner, model)
    arguments = f"kernel={learner.kernel_function.format_sklearn_arguments()}"
    # NuSVC ignores class_weight, so a balanced fit is exported with its equivalent cost.
    if (nu := getattr(learner, "nu", None)) is not None and not learner.is_balanced:
        return f"from sklearn.svm import NuSVC\n\nestimator = NuSVC({arguments}, nu={nu!r}, tol=1e-7, max_iter=10**7)"
    arguments += ', class_weight="balanced"' if learner.is_balanced else ""
    costs, comments = {member.figures()["equivalent_cost"] for member in model.binary_models}, ""
    if len(costs) > 1:
        raise Refusal("scikit-learn has no cost C per class pair, as a slack budget or a balanced ν gives. Set a cost.")
    if math.isinf(cost := costs.pop()):
        max_alpha = max(member.get_row_values()["alpha"].values.max() for member in model.binary_models)
        cost, comments = (
            float(f"{100 * max_alpha:.1g}"),
            "# Any cost above the largest alpha gives the hard margin.\n",
        )
    if not all(cast(MarginModel, member).solution.has_unique_intercept for member in model.binary_models):
        comments += _INTERCEPT_COMMENT
    comments += "# On unscaled features SVC may never reach this tolerance. It then stops at max_iter with a warning.\n"
    return (
        f"from sklearn.svm import SVC\n\n{comments}estimator = SVC({arguments}, C={cost!r}, tol=1e-5, max_iter=10**7)"
    )


def _generate_squared_hinge_source(learner: MaximalMargin, model: Model) -> str:
    """Return an estimator class, since `SVC` has no squared hinge and `LinearSVC` penalizes the intercept."""
    imports_source, cost = "from scipy.optimize import least_squares", model.figures()["equivalent_cost"]
    weights_source = "len(y) / (len(y) + y * y.sum())" if learner.is_balanced else "np.ones(len(y))"
    is_weighted = any(not member.problem.weights.is_uniform for member in model.binary_models)
    if is_weighted or getattr(learner, "class_weight", None):
        weights_source = "sample_weight"
    fit_body = f"costs = {cost!r} * {weights_source}\n"
    if learner.is_linear:
        fit_body += """# LinearSVC penalizes the intercept, so this minimizes |w|^2 + 2 C sum(slack^2) with SciPy.
A, scale = y[:, None] * np.column_stack([np.ones(len(X)), X]), np.sqrt(2 * costs)
w = least_squares(
    lambda w: np.append(w[1:], scale * np.maximum(1 - A @ w, 0)),
    np.zeros(A.shape[1]),
    lambda w: np.vstack([np.eye(len(w))[1:], -(scale * (A @ w < 1))[:, None] * A]),
    x_scale="jac", ftol=1e-14, xtol=1e-14, gtol=1e-14,
).x
self.intercept_, self.coef_ = w[:1], w[None, 1:]"""
        decision_expression = "self.intercept_[0] + X @ self.coef_[0]"
    else:
        imports_source = "from sklearn.metrics import pairwise_kernels\nfrom sklearn.svm import SVC"
        arguments = f"metric={learner.kernel_function.format_sklearn_arguments()}"
        fit_body += f"""# The squared hinge is the hard margin on K + I/(2C). SVC's C only has to exceed every alpha.
self.X_train_, K = X, pairwise_kernels(X, {arguments}) + np.diag(0.5 / costs)
self.svc_ = SVC(kernel="precomputed", C=10 * costs.sum(), tol=1e-6, max_iter=10**7).fit(K, y)"""
        decision_expression = f"self.svc_.decision_function(pairwise_kernels(X, self.X_train_, {arguments}))"
    return f"{imports_source}\n{_generate_class_source('SquaredHingeSVC', fit_body, decision_expression)}"


def _generate_logistic_source(learner: LogisticRegression, model: Model) -> str:
    class_weight_argument = ', class_weight="balanced"' if learner.balance else ""
    cost_source = "np.inf" if learner.cost is None else repr(learner.cost)
    return (
        "from sklearn.linear_model import LogisticRegression\n\n"
        f'estimator = LogisticRegression(C={cost_source}, solver="newton-cholesky", tol=1e-10{class_weight_argument})'
    )


def _generate_lda_source(learner: LDA, model: Model) -> str:
    return """from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


class PooledLDA(LinearDiscriminantAnalysis):
    def fit(self, X, y):
        super().fit(X, y)
        # scikit-learn divides the pooled scatter by n. The textbooks, R and marginlab divide by n - 2.
        scale, log_odds = max(len(y) - 2, 1) / len(y), np.log(self.priors_[1] / self.priors_[0])
        self.coef_, self.intercept_ = self.coef_ * scale, log_odds + (self.intercept_ - log_odds) * scale
        return self


estimator = PooledLDA(solver="lsqr")"""


def _generate_adaline_source(learner: Adaline, model: Model) -> str:
    fit_body = f"""X, w = np.column_stack([np.ones(len(X)), X]), np.zeros(1 + X.shape[1])
for epoch in range({learner.epochs}):
    w += {learner.eta!r} * (y - X @ w) @ X / len(y)
    if np.mean((y - X @ w) ** 2) / 2 >= {MAX_LOSS!r}:
        break
self.intercept_, self.coef_ = w[:1], w[None, 1:]"""
    return _generate_class_source("Adaline", fit_body, "self.intercept_[0] + X @ self.coef_[0]")


def _generate_gradient_descent_source(learner: GradientDescent, model: Model) -> str:
    negative_slope_source = {
        "hinge": "1.0 * (margins < 1)",
        "squared-hinge": "2 * np.maximum(1 - margins, 0)",
        "logistic": "np.exp(-np.logaddexp(0, margins))",
        "perceptron": "1.0 * (margins <= 0)",
        "squared": "1 - margins",
    }[learner.loss]
    eta = "1 / (regularization * t)" if learner.schedule == "pegasos" else repr(learner.eta)
    row_order = f"np.random.default_rng({learner.seed}).permutation(len(y))" if learner.shuffle else "np.arange(len(y))"
    fit_body = f"""# SGDClassifier has no batches, and at y*f = 1 it gives the hinge loss the slope -1.
signed_rows = (y[:, None] * np.column_stack([np.ones(len(X)), X]))[{row_order}]
batches = np.split(signed_rows, range({learner.batch_size}, len(y), {learner.batch_size}))
w, regularization = np.zeros(1 + X.shape[1]), {learner.regularization!r}
for t in range(1, {learner.epochs} * len(batches) + 1):
    batch, eta = batches[(t - 1) % len(batches)], {eta}
    margins = batch @ w
    for breakpoint_margin in 0, 1:  # Snap margins within rounding error of a non-differentiable point.
        margins[abs(margins - breakpoint_margin) <= 1e-12 * (abs(batch) @ abs(w))] = breakpoint_margin
    w[1:] *= 1 - eta * regularization
    step = eta * ({negative_slope_source}) @ batch / len(batch)
    w = np.where(abs(w + step) < 1e-12 * abs(step), 0, w + step)
    if abs(w).sum() >= {MAX_WEIGHT_SUM!r}:
        break
self.intercept_, self.coef_ = w[:1], w[None, 1:]"""
    return _generate_class_source("GradientDescent", fit_body, "self.intercept_[0] + X @ self.coef_[0]")


def _generate_perceptron_source(learner: Perceptron, model: Model) -> str:
    initial_weights = learner.create_initial_weights(model.binary_models[0].problem.X.shape[1]).tolist()
    step_size = UPDATE_NOTATIONS[learner.rule].factor * learner.eta
    sign_at_zero = int(PREDICTION_AT_ZERO[learner.at_zero])
    final_weights_source = {
        "last": "w",
        "best": "min(weight_history, key=lambda w: is_misclassified(w, X, y).sum())",
        "average": "weight_sum / step_count",
    }[learner.keep]
    fit_body = f"""# scikit-learn's own Perceptron has a fixed prediction at f = 0, and no rounding tolerance for it.
def is_misclassified(w, X, y):
    f = X @ w
    return np.where(abs(f) <= 1e-12 * (abs(X) @ abs(w)), {sign_at_zero}, np.sign(f)) != y

X = np.column_stack([np.full(len(X), {0 if learner.no_bias else 1}), X])
w = np.array({initial_weights!r})
weight_history, weight_sum, step_count = [w], 0, 0
{_generate_visit_loop_source(learner)}
        if is_misclassified(w, X[i], y[i]):
            w = np.where(np.isclose(w, -{step_size!r} * y[i] * X[i], 1e-12, 0), 0, w + {step_size!r} * y[i] * X[i])
            weight_history.append(w)
        weight_sum, step_count = weight_sum + w, step_count + 1
w = {final_weights_source}
self.intercept_, self.coef_ = w[:1], w[None, 1:]"""
    tie_break_source = " - 1e-300" if sign_at_zero < 0 else ""
    return _generate_class_source(
        "Rosenblatt", fit_body, f"np.round(self.intercept_[0] + X @ self.coef_[0], 12){tie_break_source}"
    )


def _generate_visit_loop_source(learner: Perceptron) -> str:
    """Return the header of the loops that set `i` to each row that `learner` visits."""
    if learner.has_row_order:
        return f"for epoch in range({learner.epochs}):\n    for i in {_generate_row_order_source(learner)}:"
    return f"""rng_state = {create_rng_state(learner.seed)}

def draw_index(index_count):  # The Park-Miller generator, as in marginlab.
    nonlocal rng_state
    rng_state = rng_state * {RNG_MULTIPLIER} % {RNG_MODULUS}
    return rng_state * index_count // {RNG_MODULUS}

def draw_row(rows):
    for _ in range({MAX_REJECTIONS}):
        if (row := draw_index(len(y))) in rows:
            return row
    return rows[draw_index(len(rows))]

for epoch in range({learner.epochs}):
    for i in range(len(y)):
        if len(misclassified_rows := np.flatnonzero(is_misclassified(w, X, y))):
            i = draw_row(misclassified_rows)"""


def _generate_kernel_perceptron_source(learner: KernelPerceptron, model: Model) -> str:
    arguments = f"metric={learner.kernel_function.format_sklearn_arguments()}"
    x0, sign_at_zero = int(learner.has_bias), int(PREDICTION_AT_ZERO[learner.at_zero])
    fit_body = f"""self.X_train_, self.dual_coef_ = X, np.zeros(len(y))
K = pairwise_kernels(X, {arguments})
for epoch in range({learner.epochs}):
    for i in {_generate_row_order_source(learner)}:
        b = {x0} * self.dual_coef_.sum()
        f, abs_sum = K[i] @ self.dual_coef_ + b, abs(K[i]) @ abs(self.dual_coef_) + abs(b)
        if ({sign_at_zero} if abs(f) <= 1e-12 * abs_sum else np.sign(f)) != y[i]:
            self.dual_coef_[i] += y[i]"""
    if learner.is_linear:
        fit_body += f"\nself.coef_, self.intercept_ = [self.dual_coef_ @ X], [{x0} * self.dual_coef_.sum()]"
    decision_expression = f"pairwise_kernels(X, self.X_train_, {arguments}) @ self.dual_coef_"
    decision_expression += " + self.dual_coef_.sum()" * x0 + (" - 1e-300" if sign_at_zero < 0 else "")
    class_source = _generate_class_source("KernelPerceptron", fit_body, decision_expression)
    return f"from sklearn.metrics import pairwise_kernels\n{class_source}"


def _generate_row_order_source(learner: PerceptronLearner) -> str:
    if learner.shuffle:
        return f"np.random.default_rng({learner.seed}).permutation(len(y))"
    return f"np.roll(np.arange(len(y)), {1 - learner.start_row})" if learner.start_row > 1 else "np.arange(len(y))"


def _generate_class_source(class_name: str, fit_body: str, decision_expression: str) -> str:
    """Return an estimator class for a learner that scikit-learn lacks. In `fit_body`, y is ±1."""
    return f"""from sklearn.base import BaseEstimator, ClassifierMixin


class {class_name}(ClassifierMixin, BaseEstimator):
    def fit(self, X, y{", sample_weight=None" * ("sample_weight" in fit_body)}):
        self.classes_ = np.unique(y)
        y = np.where(y == self.classes_[1], 1, -1)
{textwrap.indent(fit_body, " " * 8)}
        return self

    def decision_function(self, X):
        return {decision_expression}

    def predict(self, X):
        return self.classes_[(self.decision_function(X) >= 0).astype(int)]


estimator = {class_name}()"""


_SOURCE_GENERATORS: dict[type[Learner], Callable[[Any, Model], str]] = {
    Adaline: _generate_adaline_source,
    GradientDescent: _generate_gradient_descent_source,
    KernelPerceptron: _generate_kernel_perceptron_source,
    LDA: _generate_lda_source,
    LogisticRegression: _generate_logistic_source,
    MaximalMargin: _generate_svm_source,
    Perceptron: _generate_perceptron_source,
    SVM: _generate_svm_source,
}
