"""The perceptron's trainer, which describes each step in the selected notation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from marginlab.core.arrays import FloatArray
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.formatting import Card, format_number, format_signed, format_vector
from marginlab.core.learners.iterative.trainer import MistakeDrivenTrainer, StepDescription, TrainingStep
from marginlab.core.learners.perceptron.update_rule import (
    COUNTER,
    RETAINED_WEIGHTS,
    WEIGHTS,
    UpdateRule,
    compute_activation,
    predict_sign,
    train_perceptron,
)
from marginlab.core.learners.timeline import TRACE_DIGITS, format_trace_number
from marginlab.core.models import BinaryModel


class UpdateNotation(NamedTuple):
    """One of the notations in which courses write the update rule."""

    title: str
    coefficient: str  # The factor of η·x, as text.
    factor: float  # The absolute value of `coefficient` on a mistake.
    is_zero_one: bool = False

    def format_label(self, sign: float) -> str:
        return ("1" if sign > 0 else "0") if self.is_zero_one else format_signed(sign)


UPDATE_NOTATIONS = {
    "plus-minus": UpdateNotation("w ← w + η(y − ŷ)x, y = ±1", "(y − ŷ)", 2.0),
    "zero-one": UpdateNotation("w ← w + η(y − ŷ)x, y = 0, 1", "(y − ŷ)", 1.0, is_zero_one=True),
    "y-times-x": UpdateNotation("w ← w + ηyx, y = ±1", "y", 1.0),
}
# The label of each common (rule, at_zero) pair: the courses that use the pair, or else its formula.
CONVENTIONS = {
    ("plus-minus", "positive"): "Default: η(y − ŷ)x, y = ±1",
    ("plus-minus", "negative"): "Strict f > 0, y = ±1",
    ("zero-one", "positive"): "CS229, Raschka: y = 0, 1",
    ("zero-one", "negative"): "Strict f > 0, y = 0, 1",
    ("y-times-x", "mistake"): "MIT 6.036, scikit-learn",
    ("y-times-x", "positive"): "ηyx, and f = 0 predicts +1",
}


@dataclass(frozen=True, eq=False)
class PerceptronTrainer(MistakeDrivenTrainer):
    """Runs `train_perceptron` on a binary problem, and formats its steps."""

    X: FloatArray  # In visiting order.
    y: FloatArray
    rule: UpdateRule
    notation: UpdateNotation
    eta: float
    weight_scale: float  # The model's weights are the state's weights times this factor.

    def advance_state(self, state: FloatArray, visits: slice, history: FloatArray) -> int:
        first_visit, last_visit, _ = visits.indices(len(self.y))
        return train_perceptron(self.X, self.y, first_visit, last_visit, self.rule, state, history)

    @property
    def operations_per_visit(self) -> int:
        return self.X.size if self.rule.has_pocket else self.X.shape[1]

    def build_model(self, state: FloatArray) -> BinaryModel:
        return self._build_model_from_weights(state[WEIGHTS])

    def build_retained_model(self, state: FloatArray) -> BinaryModel | None:
        if self.rule.has_average and state[COUNTER, 0]:
            return self._build_model_from_weights(state[RETAINED_WEIGHTS] / state[COUNTER, 0])
        return self._build_model_from_weights(state[RETAINED_WEIGHTS]) if self.rule.has_pocket else None

    def _build_model_from_weights(self, weights: FloatArray) -> BinaryModel:
        function = LinearFunction.from_weights(weights[1:] * self.weight_scale, float(weights[0] * self.weight_scale))
        return BinaryModel(self.problem, function, at_zero=self.rule.at_zero)

    @property
    def update_symbol(self) -> str:
        return f"η{self.notation.coefficient}x"

    @property
    def trace_titles(self) -> tuple[str, ...]:
        input_title, weights_title = ("(1, x)", "(b, w)") if self.rule.x0 else ("x", "w")
        retained_titles = ("in the pocket",) if self.rule.has_pocket else ("average",) if self.rule.has_average else ()
        return (
            input_title,
            "y",
            "f",
            *(("ŷ",) if self.rule.at_zero else ()),
            "update?",
            f"{weights_title} after",
            *retained_titles,
        )

    def format_trace_cells(self, step: TrainingStep) -> tuple[str, ...]:
        f, state_after = self._compute_activation(step), step.state_after
        cells = [
            self._format_input(step, TRACE_DIGITS),
            self.notation.format_label(self.y[self.get_order_index(step)]),
            format_trace_number(f),
        ]
        if self.rule.at_zero:
            cells.append(self.notation.format_label(predict_sign(f, self.rule.at_zero)))
        cells += ["yes" if step.metric else "no", self._format_weights(state_after[WEIGHTS], TRACE_DIGITS)]
        if self.rule.has_pocket or self.rule.has_average:
            cells.append(
                self._format_weights(
                    state_after[RETAINED_WEIGHTS] / (state_after[COUNTER, 0] if self.rule.has_average else 1),
                    TRACE_DIGITS,
                )
            )
        return tuple(cells)

    def describe_start(self) -> str:
        if self.initial_state[WEIGHTS].any():
            return f"Training begins from the weights {self._format_weights(self.initial_state[WEIGHTS])}."
        outcome_text = (
            f"predicts {self.notation.format_label(self.rule.at_zero)}" if self.rule.at_zero else "counts as a mistake"
        )
        return f"Training begins from w = 0: f is 0 everywhere, which {outcome_text}."

    def describe_step(self, step: TrainingStep) -> StepDescription:
        f, y = self._compute_activation(step), self.y[self.get_order_index(step)]
        observation, condition = describe_prediction(self, step, f, y, self.rule.at_zero, self.notation.format_label)
        if not step.metric:
            return StepDescription(
                observation,
                "Nothing changes.",
                Card("No update", (condition, self._format_unchanged_weights(step)), "formula"),
            )
        eta_text, factor_text = format_number(self.eta), _format_factor(self.notation.factor * y)
        formula_lines = (
            condition,
            f"w ← w + η{self.notation.coefficient}{'(1, x)' if self.rule.x0 else 'x'}",
            f"= {self._format_weights(step.state_before[WEIGHTS])}",
            f"\N{EM SPACE}+ {eta_text} · {factor_text} · {self._format_input(step)}",
            f"= {self._format_weights(step.state_after[WEIGHTS])}",
        )
        consequence = f"So w turns {'toward' if y > 0 else 'away from'} it."
        if self.rule.has_pocket and step.state_after[COUNTER, 0] < step.state_before[COUNTER, 0]:
            consequence += " These weights are the best so far, and go in the pocket."
        return StepDescription(observation, consequence, Card("This update", formula_lines, "formula"))

    def _format_unchanged_weights(self, step: TrainingStep) -> str:
        return f"w stays {self._format_weights(step.state_after[WEIGHTS])}"

    def _compute_activation(self, step: TrainingStep) -> float:
        return float(
            compute_activation(step.state_before[WEIGHTS], self.X, self.get_order_index(step)) * self.weight_scale
        )

    def _format_input(self, step: TrainingStep, digits: int = 4) -> str:
        return format_vector(
            [*((1,) if self.rule.x0 else ()), *self.X[self.get_order_index(step), :8].tolist()], digits
        )

    def _format_weights(self, weights: FloatArray, digits: int = 4) -> str:
        return format_vector((weights[0 if self.rule.x0 else 1 : 9] * self.weight_scale).tolist(), digits)


def describe_prediction(
    trainer: MistakeDrivenTrainer,
    step: TrainingStep,
    f: float,
    y: float,
    at_zero: float,
    format_label: Callable[[float], str],
) -> tuple[str, str]:
    """Return the observation of `step`, and the inequality on `f` that decides whether it is a mistake."""
    if at_zero:
        predicted_sign = predict_sign(f, at_zero)
        comparison_symbol = {(1, 1): "≥", (1, -1): "<", (-1, 1): ">", (-1, -1): "≤"}[int(at_zero), int(predicted_sign)]
        outcome_text = f"predicts {format_label(predicted_sign)}"
        condition_text = f"f = {format_number(f, 4)} {comparison_symbol} 0, so ŷ = {format_label(predicted_sign)}"
    else:
        comparison_symbol = "≤" if step.metric else ">"
        outcome_text, condition_text = (
            f"makes y·f {comparison_symbol} 0",
            f"yf = ({format_label(y)}) · {_format_factor(f)} {comparison_symbol} 0",
        )
    return trainer.describe_observation(step, f, outcome_text, format_label(y)), condition_text


def _format_factor(value: float) -> str:
    """Format `value` as a factor of a product, in parentheses if it is negative."""
    return f"({format_number(value, 4)})" if value < 0 else format_number(value, 4)
