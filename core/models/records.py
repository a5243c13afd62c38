"""Immutable records that models return or keep."""

from typing import Any, NamedTuple

from marginlab.core.arrays import FloatArray
from marginlab.core.display import format_html_card
from marginlab.core.formatting import (
    Card,
)
from marginlab.core.tasks import TargetArray

FigureDict = dict[str, Any]  # Numbers and lists of numbers, keyed by their names in captions and `fit --json`.


class WorkedSolution(NamedTuple):
    """The step-by-step derivation of a solution, with one step in each of `cards`."""

    cards: tuple[Card, ...]
    exact: dict[str, Any] | None = None  # The result as exact fractions, formatted as strings.

    def __repr__(self) -> str:
        return f"<WorkedSolution: {'; '.join(card.title for card in self.cards)}>"

    def _repr_html_(self) -> str:
        return "".join(map(format_html_card, self.cards))


class FitInputs(NamedTuple):
    """The validated arguments of the call to `Learner.fit` that returned a model."""

    learner: Any  # A `Learner`, whose module imports this one.
    X: FloatArray
    targets: TargetArray  # In the encoding of `Task.get_targets`.
    sample_weights: FloatArray | None


class RowValues(NamedTuple):
    """A per-row quantity of a model, such as α, with the symbol that labels it."""

    symbol: str
    values: FloatArray  # One value for each of `Model.rows`.
