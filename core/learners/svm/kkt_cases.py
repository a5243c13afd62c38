"""The card that sorts an SVM's points into the three KKT cases.

α = 0 implies y·f ≥ 1.        0 < α < C implies y·f = 1.        α = C implies y·f ≤ 1.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from marginlab.core.arrays import BoolArray, IntArray
from marginlab.core.formatting import Card
from marginlab.core.models import BinaryModel
from marginlab.core.solvers import CertifiedSolution

_UPPER_BOUND_RTOL = 1e-9


@dataclass(frozen=True)
class KktCard(Card):
    """A table card whose `rows_by_line` holds the indices of the training rows that are counted in each line."""

    rows_by_line: tuple[IntArray, ...] = field(default=(), compare=False)


def build_kkt_card(
    model: BinaryModel, solution: CertifiedSolution, has_nonzero_alpha: BoolArray, has_squared_slack: bool
) -> KktCard:
    """Return a table of the row count of each KKT case of `solution`.

    A line that starts with "…" counts a subset of the preceding case.
    """
    is_on_margin = np.abs(solution.margins - 1) <= solution.tolerance
    is_at_cost = has_nonzero_alpha & (solution.alpha >= solution.row_costs * (1 - _UPPER_BOUND_RTOL))
    is_zero_on_margin = ~has_nonzero_alpha & is_on_margin
    bound_symbol = "vC" if model.problem.is_weighted else "C"
    kkt_cases = [
        ("Outside or on: α = 0" if is_zero_on_margin.any() else "Outside: α = 0", "y·f ≥ 1", ~has_nonzero_alpha),
    ]
    if math.isinf(solution.cost):
        kkt_cases.append(("On the margin: α > 0", "y·f = 1", has_nonzero_alpha))
    else:
        # f = 0 predicts +1, so a −1 row there is misclassified with ξ = 1.
        is_misclassified = model.is_misclassified
        is_tie = is_misclassified & (model.decision_values == 0)
        if has_squared_slack:  # α has no upper bound, so there are only two cases.
            kkt_cases.append((f"Inside: α = 2{bound_symbol}ξ", "y·f < 1", has_nonzero_alpha))
        else:
            position_label = "Inside or on" if (is_at_cost & is_on_margin).any() else "Inside"
            kkt_cases.append((f"On the margin: 0 < α < {bound_symbol}", "y·f = 1", has_nonzero_alpha & ~is_at_cost))
            kkt_cases.append((f"{position_label}: α = {bound_symbol}", "y·f ≤ 1", is_at_cost))
        kkt_cases.append(("… and misclassified", "ξ ≥ 1" if is_tie.any() else "ξ > 1", is_misclassified))
        if is_tie.any():
            kkt_cases.append(("… on the boundary", "f = 0", is_tie))
    if is_zero_on_margin.any():
        kkt_cases.append(("Support vectors with α > 0", "", has_nonzero_alpha))
    lines = tuple(f"{name}\t{condition}\t{np.count_nonzero(mask):,}" for name, condition, mask in kkt_cases)
    return KktCard("Where the points are: KKT cases", lines, "table", tuple(model.rows[mask] for *_, mask in kkt_cases))
