"""Gradient descent on a loss plus a penalty. From w = 0 and b = 0, each batch of consecutive rows gives one update.

    J = ½λ‖w‖² + mean loss(y·f)        w ← w − ηλw − η·mean ∂loss/∂w        b ← b − η·mean ∂loss/∂b

The Pegasos schedule (Shalev-Shwartz, Singer and Srebro, 2007) takes η = 1/(λt) at update t = 1, 2, …
"""

import math
from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.datasets.random_streams import create_rng
from marginlab.core.errors import BeyondPrecision, Refusal
from marginlab.core.learners.base import Learner
from marginlab.core.learners.gradient_descent.model import DescentModel
from marginlab.core.learners.gradient_descent.objective import Objective
from marginlab.core.learners.gradient_descent.trainer import DescentTrainer, build_linear_model, has_diverged
from marginlab.core.learners.iterative.base import (
    EPOCH_RANGE,
    EPOCH_SLIDER_RANGE,
    declare_seed_parameter,
    declare_shuffle_parameter,
)
from marginlab.core.models import BinaryModel, BinaryProblem, Model
from marginlab.core.parameters import ChoiceDomain, NumericRange, declare_parameter
from marginlab.core.progress import Monitor

_LOSS_TITLES = {
    "hinge": "Hinge",
    "squared-hinge": "Squared hinge",
    "logistic": "Logistic",
    "perceptron": "Perceptron",
    "squared": "Squared",
}


@dataclass(frozen=True, kw_only=True)
class GradientDescent(Learner):
    """A linear classifier that minimizes ½λ‖w‖² plus a mean loss, by stochastic, mini-batch or batch gradient descent.

    Examples
    --------
    >>> GradientDescent(regularization=0.5, eta=0.5, epochs=1).fit([[-1.0], [1.0]], ["a", "b"]).w.tolist()
    [0.875]
    """

    name = "gradient-descent"
    title = "Gradient descent"
    model_type = DescentModel
    has_objective = True
    has_primal_updates = True
    has_exact_reference = True

    loss: str = declare_parameter(
        "hinge",
        "Loss",
        ChoiceDomain(_LOSS_TITLES),
        "The loss of each point, as a function of y·f.",
        is_main=True,
        is_dropdown=True,
    )
    regularization: float = declare_parameter(
        0.1,
        "Regularization λ",
        NumericRange(0, 1e6),
        "The weight of the penalty ½‖w‖². With n rows, it matches the cost C = 1/(nλ).",
        slider_range=NumericRange(1e-4, 10, is_log=True),
        sweep_range=NumericRange(1e-3, 10, is_log=True),
        grid=(0.0001, 0.001, 0.01, 0.1, 1),
        is_main=True,
    )
    schedule: str = declare_parameter(
        "constant",
        "Step size",
        ChoiceDomain({"constant": "Constant", "pegasos": "Pegasos"}),
        "A constant η, or the Pegasos schedule η = 1/(λt) at update t.",
        is_main=True,
    )
    eta: float = declare_parameter(
        0.01,
        "Learning rate η",
        NumericRange(1e-30, 1e6),
        "The constant step size. If it is too large, training overshoots or diverges.",
        slider_range=NumericRange(1e-4, 100, is_log=True),
        sweep_range=NumericRange(1e-3, 3, is_log=True),
        grid=(0.001, 0.01, 0.1, 1),
        is_path_parameter=True,
        is_main=True,
        is_applicable=lambda self: self.schedule == "constant",
    )
    batch_size: int = declare_parameter(
        1,
        "Batch size",
        NumericRange(1, 10_000_000, is_integer=True),
        "The number of rows in each update. The number of training rows, or any larger value, uses them all.",
        short_name="batch",
        slider_range=NumericRange(1, 1000, is_log=True, is_integer=True),
    )
    epochs: int = declare_parameter(
        50,
        "Epochs",
        EPOCH_RANGE,
        "The number of passes through the rows.",
        slider_range=EPOCH_SLIDER_RANGE,
        is_main=True,
    )
    shuffle: bool = declare_shuffle_parameter()
    seed: int = declare_seed_parameter(lambda self: self.shuffle)

    @property
    def loss_name(self) -> str:  # type: ignore[override]
        return self.loss

    def compute_optimal_weights(self, model: BinaryModel) -> FloatArray | None:
        assert isinstance(model, DescentModel)
        return model.compute_optimum(Monitor()).weights

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> DescentModel:
        is_pegasos, row_count = self.schedule == "pegasos", len(problem.y)
        if is_pegasos and not self.regularization:
            raise Refusal(
                "The Pegasos step size 1/(λt) needs a regularization λ above 0. Raise λ, or use a constant η."
            )
        objective = Objective(problem, self.loss, self.regularization)
        row_order = create_rng("perceptron", self.seed).permutation(row_count) if self.shuffle else None
        trainer = DescentTrainer(
            objective, None if is_pegasos else self.eta, min(self.batch_size, row_count), row_order
        )
        weights = trainer.create_initial_weights()
        update_count = trainer.run_updates(weights, 0, self.epochs * trainer.updates_per_epoch, monitor)
        with np.errstate(over="ignore", invalid="ignore"):
            if has_diverged(weights) and not math.isfinite(objective.compute_value(weights)):
                raise BeyondPrecision("Training diverges, and the objective overflows float64. Try standardizing.")
        return DescentModel(problem, build_linear_model(problem, weights).fitted_function, trainer, update_count)
