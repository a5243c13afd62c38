"""A model fitted by gradient descent: its objective, its distance from the exact optimum, and its diagnostics."""

import functools
from dataclasses import dataclass, field

import numpy as np

from marginlab.core.arrays import IntArray
from marginlab.core.formatting import Card, Explanation, Stat, format_count, format_number
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.gradient_descent.objective import NO_MINIMUM_MESSAGE, Optimum
from marginlab.core.learners.gradient_descent.timeline import DescentReplay, DescentTimeline
from marginlab.core.learners.gradient_descent.trainer import DescentTrainer, has_diverged
from marginlab.core.learners.timeline import SteppedModel, Timeline
from marginlab.core.models import FigureDict
from marginlab.core.progress import Monitor

_QUADRATIC_LOSSES = ("squared", "squared-hinge")  # Their gradients are unbounded, so training can diverge.
_DIVERGED_OBJECTIVE = 1e6  # The initial objective J is at most 1.
_OVERSHOOT_RATIO = 1.01  # The threshold on the ratio of the final J to the initial J.
_MIN_SORTED_ROWS = 50  # With fewer rows, sorting by class has little effect on the decision boundary.
_LOSS_FORMULAS = {
    "hinge": "max(0, 1 − y·f)",
    "squared-hinge": "max(0, 1 − y·f)²",
    "logistic": "log(1 + exp(−y·f))",
    "perceptron": "max(0, −y·f)",
    "squared": "½(1 − y·f)²",
}


@dataclass(frozen=True, eq=False)
class DescentModel(SteppedModel, TrainingDiagnosable):
    """A linear classifier fitted by gradient descent.

    Attributes
    ----------
    objective : float
        ½λ‖w‖² plus the mean loss, at the final weights.
    update_count : int
        The number of updates made. A diverging run is stopped once Σ|w| exceeds 1e30.
    """

    is_iterative = True

    trainer: DescentTrainer
    update_count: int = 0  # Without a default, the field would not shadow the read-only property of `Model`.
    _optimum_cache: list[Optimum] = field(default_factory=list, repr=False)

    @functools.cached_property
    def objective(self) -> float:
        return self.trainer.objective.compute_value(self.augmented_weights)

    @property
    def epoch_count(self) -> int:
        return -(-self.update_count // self.trainer.updates_per_epoch)

    @property
    def has_optimum(self) -> bool:
        return not self.compute_optimum(Monitor()).is_unattained

    @property
    def step_units(self) -> dict[str, str]:
        return {"updates": "Updates", "epochs": "Epochs"}

    def compute_optimum(self, monitor: Monitor | None = None) -> Optimum:
        """Minimize the same objective with an exact solver. The result is cached.

        Parameters
        ----------
        monitor : Monitor, optional
            Reports progress to another thread, which can also cancel the solver.

        Returns
        -------
        Optimum
            Its `weights` are (b, w) for the preprocessed features, or None if there is no minimum.
            Its `value` is the infimum of the objective.
        """
        if not self._optimum_cache:
            self._optimum_cache.append(self.trainer.objective.compute_optimum(monitor or Monitor()))
        return self._optimum_cache[0]

    def build_timeline(self, unit: str, row_numbers: IntArray, monitor: Monitor) -> Timeline:
        replay = DescentReplay(self.trainer, self.update_count, row_numbers, monitor)
        return DescentTimeline(self, replay, self.compute_optimum(monitor), unit, monitor)

    def figures(self) -> FigureDict:
        objective = self.trainer.objective
        figures = super().figures() | {
            "epochs": self.epoch_count,
            "updates": self.update_count,
            "loss": objective.compute_mean_loss(self.augmented_weights),
            "objective": self.objective,
        }
        return figures | ({"equivalent_cost": cost} if (cost := objective.equivalent_cost) else {})

    @functools.cached_property
    def _largest_stable_eta(self) -> float:
        """The constant η above which training provably diverges, or infinity if none is known."""
        objective, X = self.trainer.objective, self.problem.X
        if objective.loss_name == "squared" and self.trainer.updates_per_epoch == 1:
            design_matrix = np.column_stack([np.ones(len(X)), X])
            penalty_hessian = np.diag([0.0, *[objective.regularization] * X.shape[1]])
            return 2 / float(np.linalg.eigvalsh(design_matrix.T @ design_matrix / len(X) + penalty_hessian)[-1])
        return 2 / objective.regularization if objective.regularization else np.inf

    def diagnose_training(self) -> Diagnostic | None:
        objective, eta = self.trainer.objective, self.trainer.eta
        objective_text, initial_value_text = format_number(self.objective), format_number(objective.initial_value)
        if has_diverged(self.augmented_weights):
            detail = f"The step size is too large: the weights diverged at update {self.update_count:,}."
            return Diagnostic("divergence", "Diverged.", detail)
        if eta is not None and eta > self._largest_stable_eta:
            limit_text = format_number(self._largest_stable_eta)
            detail = f"η is above {limit_text}, so each step overshoots by more than the one before."
            return Diagnostic("divergence", "Diverging.", detail)
        detail = f"The step size is too large: the objective rose from {initial_value_text} to {objective_text}."
        if objective.loss_name in _QUADRATIC_LOSSES and self.objective > _DIVERGED_OBJECTIVE:
            return Diagnostic("divergence", "Diverging.", detail)
        # The perceptron loss starts at its minimum, so it can only rise.
        if self.objective > _OVERSHOOT_RATIO * objective.initial_value > 0:
            return Diagnostic("non_convergence", "Overshooting.", detail)
        is_unpenalized_logistic = objective.loss_name == "logistic" and not objective.regularization
        if is_unpenalized_logistic and not len(self.nonpositive_margin_rows):
            return Diagnostic("separation", "Separable.", NO_MINIMUM_MESSAGE)
        if eta is not None and self._has_sorted_batches and self.training_errors:
            detail = "The rows are sorted by class, so each epoch ends with a run of steps toward one class."
            return Diagnostic("non_convergence", "Sorted rows.", detail, "note")
        return None

    @property
    def _has_sorted_batches(self) -> bool:
        """Whether each epoch has several batches, and visits all the rows of one class before those of the other."""
        y, has_given_order = self.problem.y, self.trainer.row_order is None
        is_sorted = len(y) >= _MIN_SORTED_ROWS and int(np.count_nonzero(np.diff(y))) == 1
        return is_sorted and has_given_order and self.trainer.updates_per_epoch > 1

    def build_explanation(self) -> Explanation:
        objective = self.trainer.objective
        if diagnostic := self.diagnose_training():
            headline, description_text = diagnostic.headline, diagnostic.detail
        else:
            headline = f"After {format_count(self.epoch_count, 'epoch')},"
            description_text = f"the objective is {format_number(self.objective, 4)}."
        formula_lines = ["J = ½λ‖w‖² + mean loss", f"loss = {_LOSS_FORMULAS[objective.loss_name]}"]
        if cost := objective.equivalent_cost:
            formula_lines.append(f"C = 1/(nλ) = {format_number(cost)}")
        stats = (
            Stat(format_number(self.objective), "objective"),
            Stat.from_count(self.update_count, "update"),
            self.build_error_stat(),
        )
        cards = self.build_formula_card(), Card("The objective", tuple(formula_lines), "formula")
        return Explanation(headline, description_text, stats, cards)
