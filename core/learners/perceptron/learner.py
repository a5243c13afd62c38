"""Rosenblatt's perceptron: after each mistake, w ← w + η(y − ŷ)(1, x).

`update_rule` implements the loop, and `trainer` describes its steps. This module has the parameters and the model.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.datasets.random_streams import create_rng
from marginlab.core.errors import BeyondPrecision, NotSeparable, Refusal
from marginlab.core.formatting import Card, Explanation, format_count, join_sentences
from marginlab.core.learners.iterative.base import MistakeDrivenModel
from marginlab.core.learners.iterative.timeline import PathChartBuilder
from marginlab.core.learners.iterative.trainer import explain_convergence
from marginlab.core.learners.perceptron.conventions import PerceptronLearner
from marginlab.core.learners.perceptron.mistake_bound import MistakeBound
from marginlab.core.learners.perceptron.random_mistake import RandomMistakeTrainer, append_sampler_state
from marginlab.core.learners.perceptron.trainer import UPDATE_NOTATIONS, PerceptronTrainer
from marginlab.core.learners.perceptron.update_rule import COUNTER, RETAINED_WEIGHTS, WEIGHTS, UpdateRule
from marginlab.core.learners.svm.learner import MaximalMargin
from marginlab.core.models import PREDICTION_AT_ZERO, BinaryProblem, FigureDict, Model
from marginlab.core.parameters import BooleanDomain, ChoiceDomain, NumberListDomain, NumericRange, declare_parameter
from marginlab.core.progress import Monitor
from marginlab.core.validation import MAX_ABS_VALUE

_MAX_ABS_WEIGHT = 1e150


@dataclass(frozen=True, kw_only=True)
class Perceptron(PerceptronLearner):
    """Rosenblatt's perceptron: after each mistake, w ← w + η(y − ŷ)(1, x).

    Examples
    --------
    >>> Perceptron().fit([[0.0], [2.0]], ["mouse", "elephant"]).predict([[3.0]]).tolist()
    ['elephant']
    """

    name = "perceptron"
    title = "Perceptron"
    has_primal_updates = True

    rule: str = declare_parameter(
        "plus-minus",
        "Update rule",
        ChoiceDomain({name: rule.title for name, rule in UPDATE_NOTATIONS.items()}),
        "What a mistake adds to the weights. Courses differ by a factor of 2, and on whether y is ±1 or 0 and 1.",
    )
    eta: float = declare_parameter(
        1.0,
        "Learning rate η",
        NumericRange(1e-9, 1e6),
        "How far each mistake moves the weights.",
        slider_range=NumericRange(1e-3, 10, is_log=True),
        sweep_range=NumericRange(1e-3, 10, is_log=True),
        grid=(0.001, 0.01, 0.1, 1, 10),
        is_main=True,
    )
    initial_weights: tuple[float, ...] = declare_parameter(
        (),
        "Starting weights",
        NumberListDomain(NumericRange(-MAX_ABS_VALUE, MAX_ABS_VALUE)),
        "The bias first, if there is one, and then a weight for each feature. Left empty, they are all 0.",
        is_main=True,
    )
    random_start: bool = declare_parameter(
        False,
        "Random start",
        BooleanDomain(),
        "Starts from seeded standard normal weights.",
        is_applicable=lambda self: not self.initial_weights,
    )
    keep: str = declare_parameter(
        "last",
        "Weights to keep",
        ChoiceDomain({"last": "The last", "best": "The best (pocket)", "average": "The average"}),
        "The pocket keeps the weights with the fewest training errors so far. The average is over every row visited.",
    )
    sampling: str = declare_parameter(
        "cyclic",
        "Sampling",
        ChoiceDomain({"cyclic": "Each row in turn", "random-mistake": "A random mistake"}),
        "Visits the rows in turn, or updates on a uniformly chosen misclassified row. "
        "With n rows, an epoch is then up to n updates.",
    )

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> "PerceptronModel":
        trainer = self._create_trainer(problem)
        state = trainer.initial_state.copy()
        history = trainer.run_epochs(state, self.epochs, monitor)
        if not np.abs(state).max() < _MAX_ABS_WEIGHT:
            raise BeyondPrecision(
                f"The weights grow beyond {_MAX_ABS_WEIGHT:g}, so ‖w‖² may overflow float64. Try standardizing."
            )
        if self.keep == "average":  # The average includes the epochs after convergence, whose weights are constant.
            skipped_visit_count = (self.epochs - len(history)) * len(problem.y)
            state[RETAINED_WEIGHTS] += skipped_visit_count * state[WEIGHTS]
            state[COUNTER] += skipped_visit_count
        model = trainer.build_retained_model(state) or trainer.build_model(state)
        return PerceptronModel(problem, model.fitted_function, trainer, history, self, at_zero=model.at_zero)

    @property
    def has_row_order(self) -> bool:
        return self.sampling == "cyclic"

    @property
    def is_randomized(self) -> bool:
        return not self.has_row_order or self.shuffle or (self.random_start and not self.initial_weights)

    def _create_trainer(self, problem: BinaryProblem) -> PerceptronTrainer:
        state, row_order = np.zeros((3, 1 + problem.X.shape[1])), self.get_row_order(len(problem.y))
        state[WEIGHTS] = self.create_initial_weights(problem.X.shape[1])
        # From w = 0, η only scales the weights. Applying it last keeps rounding from making the updates depend on η.
        eta, weight_scale = (self.eta, 1.0) if state.any() else (1.0, self.eta)
        step_size, x0 = UPDATE_NOTATIONS[self.rule].factor * eta, 0.0 if self.no_bias else 1.0
        rule = UpdateRule(step_size, x0, PREDICTION_AT_ZERO[self.at_zero], self.keep == "best", self.keep == "average")
        is_reordered = self.shuffle or row_order[0] > 0
        X, y = (problem.X[row_order], problem.y[row_order]) if is_reordered else (problem.X, problem.y)
        trainer_class = PerceptronTrainer
        if not self.has_row_order:
            trainer_class, state = RandomMistakeTrainer, append_sampler_state(state, self.seed)
        trainer = trainer_class(
            problem, self.epochs, state, row_order, X, y, rule, UPDATE_NOTATIONS[self.rule], self.eta, weight_scale
        )
        if rule.has_pocket:
            state[RETAINED_WEIGHTS], state[COUNTER] = state[WEIGHTS], trainer.build_model(state).training_errors
        return trainer

    def create_initial_weights(self, feature_count: int) -> FloatArray:
        """Return (b, w) at the start of training, for `feature_count` preprocessed features."""
        weights, trainable_slice = np.zeros(1 + feature_count), slice(1 if self.no_bias else 0, None)
        if self.initial_weights:
            if len(self.initial_weights) != len(weights[trainable_slice]):
                layout_hint = "one for each feature" if self.no_bias else "the bias, then one for each feature"
                raise Refusal(
                    f"initial_weights has {format_count(len(self.initial_weights), 'value')}, but this perceptron"
                    f" needs {len(weights[trainable_slice])} ({layout_hint}). Leave it empty to start from 0."
                )
            weights[trainable_slice] = self.initial_weights
        elif self.random_start:
            weights[trainable_slice] = create_rng("perceptron", self.seed).standard_normal(len(weights))[
                trainable_slice
            ]
        return weights


@dataclass(frozen=True, eq=False)
class PerceptronModel(MistakeDrivenModel):
    """A fitted perceptron.

    Attributes
    ----------
    w, b : ndarray, float
        The weights and the bias that `keep` selects, in the original units.
    updates_per_epoch : list of int
        The update count of every requested epoch.
    """

    learner: Perceptron

    def compute_extra_figures(self, monitor: Monitor) -> FigureDict:
        """Return the radius R and the margin through the origin of the points (1, x).

        From w = 0, the number of updates is at most (R/margin)².
        """
        augmented_points, y = (
            np.column_stack([np.full(len(self.rows), 0 if self.learner.no_bias else 1), self.problem.X]),
            self.problem.y,
        )
        radius = float(np.linalg.norm(augmented_points, axis=1).max())
        try:  # Reflecting the points through the origin makes the maximal margin hyperplane pass through it.
            margin_figures = (
                MaximalMargin()
                .fit(np.vstack([augmented_points, -augmented_points]), np.append(y, -y), monitor=monitor)
                .figures()
            )
        except (NotSeparable, BeyondPrecision):
            return {"radius": radius}
        update_bound = math.floor((radius / margin_figures["margin"]) ** 2 * (1 + 1e-9))
        return {
            "radius": radius,
            "origin_margin": margin_figures["margin"],
            "update_bound": update_bound,
            "best_weights": margin_figures["w"],
        }

    def create_path_chart_builder(self, monitor: Monitor) -> PathChartBuilder | None:
        """Return the mistake bound's chart builder, or None unless training converged from w = 0."""
        if self.history[-1] or self.trainer.initial_state[WEIGHTS].any():
            return None
        if "best_weights" not in (extra_figures := self.compute_extra_figures(monitor)):
            return None
        margin, step_size = (
            extra_figures["origin_margin"],
            UPDATE_NOTATIONS[self.learner.rule].factor * self.learner.eta,
        )
        return MistakeBound(
            extra_figures["radius"], margin, np.array(extra_figures["best_weights"]) * margin, step_size
        ).build_chart

    def build_explanation(self) -> Explanation:
        if self.trainer.initial_state[WEIGHTS].any():
            learning_rate_note = "From these initial weights η matters: it sets how quickly the updates outweigh them."
        else:
            learning_rate_note = (
                "From w = 0, η only scales the weights. The mistakes and the boundary are the same at every η."
            )
        convergence_advice = "If the classes are separable, it converges with more epochs. If not, it never converges."
        retention_note = {
            "last": "",
            "best": "These are the weights in the pocket: those with the fewest training errors.",
            "average": "These weights are the average over every row visited.",
        }[self.learner.keep]
        cards = self.build_formula_card(), Card("The learning rate", (learning_rate_note,))
        explanation = explain_convergence(self.history, self, cards, "" if retention_note else convergence_advice)
        return replace(explanation, sentence=join_sentences(explanation.sentence.strip(), retention_note))
