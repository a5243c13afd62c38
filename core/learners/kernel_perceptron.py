"""The kernel perceptron. Its weight vector is a sum of misclassified points, so any kernel can replace x·xᵢ.

f(x) = Σ αᵢyᵢ(K(x, xᵢ) + 1),   from α = 0.        A mistake on row i:   αᵢ ← αᵢ + 1

Courses differ on what f = 0 predicts, and on whether the 1 that acts as a bias is added to K.
"""

import functools
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.decision_functions.kernel_expansions import create_kernel_expansion
from marginlab.core.errors import BeyondPrecision
from marginlab.core.formatting import Card, Explanation, format_count, format_signed
from marginlab.core.jit import jit_compile
from marginlab.core.kernels import Kernel
from marginlab.core.kernels.jit_loops import (
    KernelOperands,
    KernelParams,
    compute_rescaled_sum,
    fill_kernel_row,
    is_underflow_possible,
)
from marginlab.core.learners.iterative.base import MistakeDrivenModel
from marginlab.core.learners.iterative.trainer import (
    MistakeDrivenTrainer,
    StepDescription,
    TrainingStep,
    explain_convergence,
)
from marginlab.core.learners.kernel_learner import KernelLearner, compute_row_influence
from marginlab.core.learners.perceptron.conventions import PerceptronLearner
from marginlab.core.learners.perceptron.trainer import describe_prediction
from marginlab.core.learners.perceptron.update_rule import predict_sign
from marginlab.core.learners.timeline import format_trace_number
from marginlab.core.models import PREDICTION_AT_ZERO, BinaryModel, BinaryProblem, FigureDict, Model, RowValues
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import snap_to_zero

ALPHA, SUMS, ABS_SUMS = range(3)  # The rows of the state: α, and at each point Σα·y·K and Σα·|K|.


@jit_compile
def _run_epochs(
    centers: FloatArray,
    columns: FloatArray,
    kernel_params: KernelParams,
    y: FloatArray,
    rows: IntArray,
    x0: float,
    at_zero: float,
    state: FloatArray,
    update_counts: FloatArray,
) -> int:
    """Train for up to `len(update_counts)` epochs, updating `state` in place, and return the number of epochs run.

    f is maintained at every point, so a visit without a mistake computes no kernel values.
    `x0` is the constant added to K, 1 or 0, and `at_zero` is ŷ at f = 0, as in `UpdateRule`.
    """
    alpha, kernel_sums, abs_sums = state[ALPHA], state[SUMS], state[ABS_SUMS]
    b, K = x0 * (alpha * y).sum(), np.empty(len(y))
    for epoch in range(len(update_counts)):
        for i in rows:
            f = snap_to_zero(kernel_sums[i] + b, abs_sums[i] + abs(b))
            if b == 0 and is_underflow_possible(kernel_params, abs_sums[i]):
                f = compute_rescaled_sum(columns, i, alpha * y, kernel_params)
            if predict_sign(f, at_zero) != y[i]:
                update_counts[epoch] += 1
                alpha[i] += 1
                b += x0 * y[i]
                fill_kernel_row(columns, 0, centers[i], kernel_params, K)
                for j in range(len(y)):
                    kernel_sums[j] += y[i] * K[j]
                    abs_sums[j] += abs(K[j])
        if update_counts[epoch] == 0:
            return epoch + 1
    return len(update_counts)


@dataclass(frozen=True, kw_only=True)
class KernelPerceptron(PerceptronLearner, KernelLearner):
    """The perceptron in dual form, with any kernel.

    Examples
    --------
    >>> xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> KernelPerceptron(kernel="polynomial", degree=2).fit(*xor).training_errors
    0
    """

    name = "kernel-perceptron"
    title = "Kernel perceptron"
    has_dual_coefficients = True

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> "KernelPerceptronModel":
        state, row_order = np.zeros((3, len(problem.y))), self.get_row_order(len(problem.y))
        x0, at_zero = float(self.has_bias), PREDICTION_AT_ZERO[self.at_zero]
        trainer = KernelPerceptronTrainer(
            problem, self.epochs, state.copy(), row_order, self.kernel_function, x0, at_zero
        )
        history = trainer.run_epochs(state, self.epochs, monitor)
        if not np.isfinite(state).all():
            raise BeyondPrecision("The kernel values overflow float64. Try standardizing.")
        function = trainer.build_model(state).fitted_function
        return KernelPerceptronModel(problem, function, trainer, history, trainer.kernel, state, x0, at_zero=at_zero)


@dataclass(frozen=True, eq=False)
class DualPerceptronModel(BinaryModel):
    """The kernel perceptron's classifier at any step of training."""

    kernel: Kernel
    state: FloatArray
    x0: float  # The constant added to K: 1, or 0 if there is no bias.

    @property
    def alpha(self) -> IntArray:
        """The number of mistakes made on each row."""
        return np.asarray(self.state[ALPHA], np.int64)

    @functools.cached_property
    def decision_values(self) -> FloatArray:
        b = self.x0 * (self.state[ALPHA] @ self.problem.y)
        return self.fitted_function.snap_values(self.state[SUMS] + b, self.problem.X)

    def figures(self) -> FigureDict:
        return super().figures() | {"alpha": self.alpha.tolist()}

    def get_row_values(self) -> dict[str, RowValues]:
        return {"alpha": RowValues("α", self.state[ALPHA])}

    def compute_influence(self, x: FloatArray) -> FloatArray | None:
        return None if self.is_linear else compute_row_influence(self.kernel, self.state[ALPHA], self.problem, x)

    def build_formula_card(self) -> Card:
        point_count_text = format_count(int(np.count_nonzero(self.alpha)), "point")
        definition = self.kernel.format_definition(is_standardized=self.problem.is_standardized)
        formula = "f(x) = Σ αᵢyᵢ(K(x, xᵢ) + 1)" if self.x0 else "f(x) = Σ αᵢyᵢK(x, xᵢ)"
        lines = formula, f"over {point_count_text} with α > 0, and", *definition
        return Card(
            "The classifier", (*lines, *(super().build_formula_card().lines if self.is_linear else ())), "formula"
        )


@dataclass(frozen=True, eq=False)
class KernelPerceptronModel(DualPerceptronModel, MistakeDrivenModel):
    def build_explanation(self) -> Explanation:
        advice = "It converges with more epochs only if the classes are separable with this kernel."
        note = Card(
            "The size of a point", ("α counts the mistakes made on a point. The more, the larger it is drawn.",)
        )
        return explain_convergence(self.history, self, (self.build_formula_card(), note), advice)


@dataclass(frozen=True, eq=False)
class KernelPerceptronTrainer(MistakeDrivenTrainer):
    kernel: Kernel
    x0: float  # The constant added to K: 1, or 0 if there is no bias.
    at_zero: float  # ŷ at f = 0. The value 0 makes it a mistake for both classes.

    @property
    def trace_titles(self) -> tuple[str, ...]:
        return "y", "f", "update?", "its α after"

    def advance_state(self, state: FloatArray, visits: slice, history: FloatArray) -> int:
        return _run_epochs(
            *_get_operands(self), self.problem.y, self.row_order[visits], self.x0, self.at_zero, state, history
        )

    def build_model(self, state: FloatArray) -> DualPerceptronModel:
        weights = state[ALPHA] * self.problem.y
        function = create_kernel_expansion(self.kernel, self.problem.X, weights, self.x0 * float(weights.sum()) + 0.0)
        return DualPerceptronModel(self.problem, function, self.kernel, state, self.x0, at_zero=self.at_zero)

    def describe_start(self) -> str:
        outcome = f"predicts {format_signed(self.at_zero)}" if self.at_zero else "counts as a mistake"
        return f"Every α is 0, so f is 0 everywhere, which {outcome}."

    def describe_step(self, step: TrainingStep) -> StepDescription:
        y, f, alpha = self._get_step_values(step)
        observation, comparison = describe_prediction(self, step, f, y, self.at_zero, format_signed)
        if not step.metric:
            return StepDescription(
                observation, "Nothing changes.", Card("No update", (comparison, f"α stays {alpha}"), "formula")
            )
        card = Card("This update", (comparison, f"α ← {alpha - 1} + 1 = {alpha}"), "formula")
        return StepDescription(observation, "So its α grows by 1.", card)

    def format_trace_cells(self, step: TrainingStep) -> tuple[str, ...]:
        y, f, alpha = self._get_step_values(step)
        return format_signed(y), format_trace_number(f), "yes" if step.metric else "no", str(alpha)

    def _get_step_values(self, step: TrainingStep) -> tuple[float, float, int]:
        """Return the visited row's y, its f before `step`, and its α after `step`."""
        row, b = self.row_order[step.visit_index], self.x0 * float(step.state_before[ALPHA] @ self.problem.y)
        f = snap_to_zero(step.state_before[SUMS, row] + b, step.state_before[ABS_SUMS, row] + abs(b))
        if b == 0 and is_underflow_possible(_get_operands(self).params, step.state_before[ABS_SUMS, row]):
            f = self.build_model(step.state_before).fitted_function(self.problem.X[[row]])[0]
        return self.problem.y[row], f, int(step.state_after[ALPHA, row])


@functools.lru_cache(maxsize=1)  # Not stored in the trainer: each binary classifier would retain a Gram matrix.
def _get_operands(trainer: KernelPerceptronTrainer) -> KernelOperands:
    return trainer.kernel.build_operands(np.require(trainer.problem.X, requirements=["C", "W"]))
