"""The card that shows ν between its two bounds: fraction of margin errors ≤ ν ≤ fraction of support vectors."""

import numpy as np

from marginlab.core.arrays import BoolArray, IntArray
from marginlab.core.formatting import Card, format_number
from marginlab.core.solvers import CertifiedSolution
from marginlab.core.solvers.nu_search import compute_nu


def build_nu_card(solution: CertifiedSolution, support: IntArray) -> Card:
    """Return the bounds on the ν of `solution`, whose support vectors are the rows `support`."""
    weights = solution.row_weights

    def format_fraction_line(label: str, rows: IntArray | BoolArray) -> str:
        weight, total_weight = weights[rows].sum(), weights.sum()
        ratio_text = f"{format_number(weight, 6)}/{format_number(total_weight, 6)}"
        return f"{label}\t{ratio_text}\t{weight / total_weight:.3f}"

    lines = (
        format_fraction_line("Margin errors, ξ > 0", solution.slack > 0),
        f"≤ ν\tC = {format_number(solution.cost)}\t{compute_nu(solution):.3f}",
        format_fraction_line("≤ Support vectors", support),
    )
    return Card("ν and its bounds" + ("" if np.all(weights == 1) else ", by weight"), lines, "table")
