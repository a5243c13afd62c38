"""Adaline: gradient descent on the squared error of f(x) = b + w·x, with y = ±1. From w = 0, each epoch is one step.

    loss = ½·mean((y − f)²)        w ← w + η·mean((y − f)(1, x))

It is `GradientDescent` with the squared loss, no penalty and one batch, and runs the same loop.
It diverges when η > 2/λ, where λ is the largest eigenvalue of mean((1, x)(1, x)ᵀ).
"""

import functools
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.errors import BeyondPrecision
from marginlab.core.formatting import Card, Explanation, Stat, format_number, format_vector
from marginlab.core.learners.base import Learner
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.gradient_descent.jit_loops import MAX_LOSS, SQUARED, run_batch_updates
from marginlab.core.learners.gradient_descent.trainer import build_linear_model, build_signed_columns
from marginlab.core.learners.iterative.base import (
    EPOCH_RANGE,
    EPOCH_SLIDER_RANGE,
    IterativeModel,
)
from marginlab.core.learners.iterative.trainer import StepDescription, Trainer, TrainingStep
from marginlab.core.learners.losses import compute_least_squares_weights
from marginlab.core.learners.timeline import TRACE_DIGITS, format_trace_number
from marginlab.core.models import BinaryModel, BinaryProblem, FigureDict, Model
from marginlab.core.parameters import NumericRange, declare_parameter
from marginlab.core.progress import Monitor
from marginlab.core.tolerance import snap_to_zero

_CONVERGENCE_TOLERANCE = 1e-3  # A loss within this fraction of its minimum counts as converged.


@dataclass(frozen=True, kw_only=True)
class Adaline(Learner):
    """The adaptive linear neuron: batch gradient descent on the squared error, with one step in each epoch.

    Examples
    --------
    >>> Adaline(eta=0.5, epochs=1).fit([[-1.0], [1.0]], ["mouse", "elephant"]).loss_per_epoch
    [0.125]
    """

    name = "adaline"
    title = "Adaline"
    loss_name = "squared"
    has_objective = True
    has_primal_updates = True

    eta: float = declare_parameter(
        0.01,
        "Learning rate η",
        NumericRange(1e-30, 1e6),
        "The step size of gradient descent. If it is too large, training diverges.",
        slider_range=NumericRange(1e-4, 10, is_log=True),
        slider_labels=("slow", "unstable"),
        sweep_range=NumericRange(1e-3, 3, is_log=True),
        grid=(0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1),
        is_path_parameter=True,
        is_main=True,
    )
    epochs: int = declare_parameter(
        50,
        "Epochs",
        EPOCH_RANGE,
        "The number of gradient descent steps.",
        slider_range=EPOCH_SLIDER_RANGE,
        grid=(10, 30, 100, 300),
        is_main=True,
    )

    def compute_optimal_weights(self, model: BinaryModel) -> FloatArray:
        return compute_least_squares_weights(model.problem.X, model.problem.y)

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> "AdalineModel":
        signed_columns, w = build_signed_columns(problem.X, problem.y), np.zeros(1 + problem.X.shape[1])
        trainer = AdalineTrainer(problem, self.epochs, w.copy(), None, signed_columns, self.eta)
        history = trainer.run_epochs(w, self.epochs, monitor)
        if not np.isfinite(history[-1]):
            raise BeyondPrecision(f"Training diverges at η = {self.eta:g}, and overflows float64. Try standardizing.")
        return AdalineModel(problem, trainer.build_model(w).fitted_function, trainer, history)


@dataclass(frozen=True, eq=False)
class AdalineTrainer(Trainer):
    """Runs batch gradient descent. The state is (b, w), and the metric of an epoch is its loss."""

    signed_columns: FloatArray  # y·(1, x), with a row for each weight.
    eta: float

    history_title = "Loss after each epoch"

    @property
    def trace_titles(self) -> tuple[str, ...]:
        return "mean((y − f)(1, x))", "(b, w) after", "loss after"

    @property
    def update_symbol(self) -> str:
        return "η·mean((y − f)x)"

    def advance_state(self, state: FloatArray, visits: slice, history: FloatArray) -> int:
        rule = SQUARED, 0.0, self.eta, False
        return run_batch_updates(self.signed_columns, len(self.problem.y), rule, 0, len(history), state, history)

    def is_terminal(self, metric: float) -> bool:
        return not metric < MAX_LOSS

    def build_model(self, state: FloatArray) -> BinaryModel:
        return build_linear_model(self.problem, state)

    def describe_start(self) -> str:
        return "Training begins from w = 0, where f is 0 everywhere and the loss is 0.5."

    def describe_step(self, step: TrainingStep) -> StepDescription:
        previous_loss = float(np.mean((1 - step.state_before @ self.signed_columns) ** 2)) / 2
        descent_direction = (step.state_after - step.state_before) / self.eta
        formula_lines = (
            "w ← w + η·mean((y − f)(1, x))",
            f"= {format_vector(step.state_before)}",
            f"\N{EM SPACE}+ {format_number(self.eta)} · {format_vector(descent_direction)}",
            f"= {format_vector(step.state_after)}",
        )
        has_overshot = snap_to_zero(step.metric - previous_loss, previous_loss) > 0
        observation = f"takes the loss from {format_number(previous_loss, 4)} to {format_number(step.metric, 4)}."
        consequence = "The step overshot the minimum, so the loss increased." if has_overshot else ""
        return StepDescription(observation, consequence, Card("This step", formula_lines, "formula"))

    def format_trace_cells(self, step: TrainingStep) -> tuple[str, ...]:
        descent_direction = (step.state_after - step.state_before) / self.eta
        return (
            format_vector(descent_direction, TRACE_DIGITS),
            format_vector(step.state_after, TRACE_DIGITS),
            format_trace_number(step.metric),
        )


@dataclass(frozen=True, eq=False)
class AdalineModel(IterativeModel, TrainingDiagnosable):
    """A fitted Adaline.

    Attributes
    ----------
    loss_per_epoch : list of float
        The loss after each epoch.
    least_loss : float
        The minimum of the loss, at the least squares solution.
    largest_stable_eta : float
        The learning rate above which training diverges.
    """

    trainer: AdalineTrainer

    @property
    def loss_per_epoch(self) -> list[float]:
        """The loss after each epoch. A diverging run is stopped once its loss reaches `MAX_LOSS` (1e60)."""
        return list(self.history.tolist())

    @functools.cached_property
    def _hessian(self) -> FloatArray:
        return self.trainer.signed_columns @ self.trainer.signed_columns.T / len(self.rows)

    @functools.cached_property
    def largest_stable_eta(self) -> float:
        return 2 / float(np.linalg.eigvalsh(self._hessian)[-1])

    @functools.cached_property
    def least_loss(self) -> float:
        design_columns, y = self.trainer.signed_columns * self.problem.y, self.problem.y
        scaled_columns = design_columns / np.maximum(np.abs(design_columns).max(axis=1, keepdims=True), 1e-300)
        optimal_weights = np.linalg.lstsq(scaled_columns @ scaled_columns.T, scaled_columns @ y)[0]
        return float(np.mean((y - optimal_weights @ scaled_columns) ** 2)) / 2

    def figures(self) -> FigureDict:
        figures = {"loss": self.loss_per_epoch[-1], "loss_per_epoch": self.loss_per_epoch}
        return super().figures() | figures | {"largest_stable_eta": self.largest_stable_eta}

    def diagnose_training(self) -> Diagnostic | None:
        eta, max_eta, loss = self.trainer.eta, self.largest_stable_eta, float(self.history[-1])
        if eta > max_eta:
            limit_text = format_number(max_eta)
            detail = f"η is above {limit_text}, so each step overshoots by more than the one before: it diverges."
            return Diagnostic("divergence", "Diverging.", detail)
        if loss - self.least_loss <= _CONVERGENCE_TOLERANCE * max(self.least_loss, 0.01):
            return None
        minimum_text = format_number(self.least_loss)
        detail = f"The loss is {format_number(loss)}, and more epochs lower it toward its minimum, {minimum_text}."
        return Diagnostic("non_convergence", "Not converged.", detail, "note")

    def build_explanation(self) -> Explanation:
        max_eta, loss = self.largest_stable_eta, float(self.history[-1])
        if diagnostic := self.diagnose_training():
            headline, description_text = diagnostic.headline, diagnostic.detail
        else:
            headline, description_text = "Converged.", "No weights have a smaller loss: this is the least squares line."
        stats = Stat(format_number(loss), "loss"), Stat.from_count(len(self.history), "epoch"), self.build_error_stat()
        formula_lines = "loss = ½·mean((y − f)²)", f"It is stable for η < 2/λ = {format_number(max_eta, 4)}"
        return Explanation(
            headline,
            description_text,
            stats,
            (self.build_formula_card(), Card("The learning rate", formula_lines, "formula")),
        )
