"""The chart of the two inequalities that prove the perceptron's mistake bound.

After k updates from zero with steps of yx, w·w* ≥ k·margin and ‖w‖ ≤ R√k, where w* is the unit normal of the maximal
margin hyperplane. Since w·w* ≤ ‖w‖, it follows that k ≤ (R/margin)².
"""

from dataclasses import dataclass

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.chart import Chart, Series, build_line_chart
from marginlab.core.formatting import format_number
from marginlab.core.learners.timeline import WeightPath

_MAX_AXIS_RATIO = 60  # The k axis extends to the bound, but at most to this multiple of the update count.


@dataclass(frozen=True, eq=False)
class MistakeBound:
    """The constants of the bound: the radius R of the points, and their maximal margin through the origin."""

    radius: float
    margin: float
    optimal_weights: FloatArray  # w*, with the bias first.
    step_size: float  # The factor of yx in an update.

    def build_chart(self, path: WeightPath, update_count: int | None) -> Chart:
        """Return the chart of ‖w‖ and w·w* along `path` with their bounds, and a cursor at `update_count`."""
        update_bound, update_counts = (self.radius / self.margin) ** 2, path.update_counts.astype(float)
        max_k = min(1.1 * update_bound, _MAX_AXIS_RATIO * max(update_counts[-1], 1))
        k_values = np.union1d(update_counts, np.linspace(0, np.sqrt(max_k), 40) ** 2)
        measured_values = np.full((2, len(k_values)), np.nan)
        measured_values[:, np.searchsorted(k_values, update_counts)] = (
            np.linalg.norm(path.weights, axis=1),
            path.weights @ self.optimal_weights,
        )
        series = [
            Series(self.radius * np.sqrt(k_values), "R√k", "margin"),
            Series(measured_values[0] / self.step_size, "‖w‖", "line"),
            Series(measured_values[1] / self.step_size, "w·w*", "faint line"),
            Series(self.margin * k_values, "kM", "dotted"),
        ]
        return build_line_chart(
            f"The bound: they meet at k = {format_number(update_bound)}",
            "updates k",
            k_values,
            series,
            cursor=update_count,
        )
