"""The fitted SVM whose kernel is not known to be positive semidefinite."""

import functools
import math
from dataclasses import dataclass, replace

from marginlab.core.formatting import Card, Explanation, Stat
from marginlab.core.kernels.definiteness import compute_min_eigenvalue, is_indefinite_on
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.svm.model import MarginModel
from marginlab.core.models import FigureDict
from marginlab.core.solvers.indefinite import StationaryResult


@dataclass(frozen=True, eq=False)
class PossiblyIndefiniteModel(MarginModel, TrainingDiagnosable):
    """A `MarginModel` that is only a stationary point if its Gram matrix is indefinite.

    In that case `margin` is NaN, and `gap` is infinite.
    """

    @functools.cached_property
    def is_indefinite(self) -> bool:
        """Whether the Gram matrix has a negative eigenvalue. This can take O(n³) time, so `fit` does not read it."""
        is_known_indefinite = isinstance(self.solution.solver_result, StationaryResult)
        return is_known_indefinite or is_indefinite_on(self.kernel, self.problem.X)

    @functools.cached_property
    def min_eigenvalue(self) -> float:
        """The smallest eigenvalue of the Gram matrix of the training rows."""
        return compute_min_eigenvalue(self.kernel, self.problem.X)

    @property
    def has_margins(self) -> bool:  # type: ignore[override]
        return not self.is_indefinite

    @property
    def step_units(self) -> dict[str, str]:
        return {} if self.is_indefinite else super().step_units  # The SMO timeline charts bounds on an optimum.

    @property
    def margin(self) -> float:
        return math.nan if self.is_indefinite else super().margin

    @property
    def gap(self) -> float:
        return math.inf if self.is_indefinite else super().gap

    def figures(self) -> FigureDict:
        figures = super().figures()
        if self.is_indefinite:
            del figures["margin"]
        return figures

    def diagnose_training(self) -> Diagnostic | None:
        if not self.is_indefinite:
            return None
        cause_text = "K is not a kernel: its Gram matrix has a negative eigenvalue, so the dual is not concave."
        result = self.solution.solver_result
        if isinstance(result, StationaryResult) and not result.has_converged:
            detail = f"{cause_text} SMO reached its step limit before a stationary point. Try a lower cost."
            return Diagnostic("indefinite_kernel", "Stopped at the step limit.", detail)
        detail = f"{cause_text} The fit meets the KKT conditions, but it is no certified optimum and has no margin."
        return Diagnostic("indefinite_kernel", "Stationary point.", detail)

    def _describe_row_status(self, index: int) -> str:
        if not self.is_indefinite:
            return super()._describe_row_status(index)
        return "A support vector" if index in self.support else "Not a support vector"

    def build_explanation(self) -> Explanation:
        if not (diagnostic := self.diagnose_training()):
            return super().build_explanation()
        stats = Stat.from_count(len(self.support), "support vector"), self.build_error_stat()
        return Explanation(diagnostic.headline, diagnostic.detail, stats, (self.build_formula_card(),))

    def build_textbook_cards(self) -> tuple[Card, ...]:
        cards = super().build_textbook_cards()
        lines = "does not exist:", "an indefinite K has no feature space"
        return (replace(cards[0], lines=lines),) if self.is_indefinite else cards
