"""The cards of a fit's worked solution."""

from dataclasses import dataclass

from marginlab.app.document.fitting import FitResult
from marginlab.app.plotting.timeline_selection import get_member_model
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Card
from marginlab.core.progress import Monitor


@dataclass(frozen=True)
class WorkedSolutionAnalysis:
    """An analysis that returns the cards of the worked solution, or one card with the message of a `Refusal`."""

    member_index: int | None

    def __call__(self, fit: FitResult, monitor: Monitor) -> tuple[Card, ...]:
        try:
            model = get_member_model(fit.require_model(), self.member_index)
            return model.build_worked_solution(fit.split.train_rows + 1).cards if model else ()
        except Refusal as refusal:
            return (Card("No worked solution", (str(refusal),)),)
