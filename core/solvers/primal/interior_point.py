"""An interior-point initialization for the problem stated in `active_set`, when there are many features.

The active-set method takes several steps per feature. Mehrotra's predictor-corrector method (1992) takes about twenty
in total, each a matrix product, and ends close enough to the optimum to identify the points on their margins.
"""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.progress import Monitor

_MAX_STEPS = 150
_GAP_TOLERANCE = 1e-8  # The relative duality gap at which the iteration stops.
_MARGIN_TOLERANCE = 1e-5
_MIN_PENALTY = 1e-12
_STEP_DAMPING = 1.005  # Steps are divided by this, to stay strictly inside the bounds.
_OPERATIONS_PER_CANCEL_CHECK = 4e8


def run_interior_point(
    A: FloatArray, margins: FloatArray, weights: FloatArray, cost: float, monitor: Monitor
) -> tuple[FloatArray, IntArray]:
    """Return a nearly optimal w, and the indices of the points within `_MARGIN_TOLERANCE` of their `margins`."""
    feature_count, point_count = A.shape
    scales = np.maximum(A.max(axis=1), -A.min(axis=1))
    scales[scales == 0] = 1.0
    # Rescaled so that the cost and each feature's scale are 1. `_MIN_PENALTY` keeps the systems nonsingular.
    penalty = np.maximum(1 / (cost * scales**2), _MIN_PENALTY)
    v = np.zeros(feature_count)
    # Complementary pairs: α with the distance outside the margin, and weight − α with the slack.
    duals, primals = np.tile(weights / 2, (2, 1)), np.ones((2, point_count))

    for step_index in range(_MAX_STEPS):
        mean_gap = float(np.vdot(duals, primals)) / (2 * point_count)
        if 2 * point_count * mean_gap < _GAP_TOLERANCE * (penalty @ v**2 + primals[1] @ weights):
            break
        monitor.report_progress("Fitting", step_index / (step_index + 20))
        barrier_weights = 1 / (primals / duals).sum(axis=0)
        system_matrix = _compute_normal_matrix(A, barrier_weights, scales, monitor) + np.diag(penalty)
        stationarity_residual = A @ duals[0] / scales - penalty * v
        primal_residual = margins - (v / scales) @ A + primals[0] - primals[1]

        targets = -primals
        for is_predictor in (True, False):
            right_side = primal_residual + targets[0] - targets[1]
            try:
                dv = np.linalg.solve(system_matrix, stationarity_residual + A @ (barrier_weights * right_side) / scales)
            except np.linalg.LinAlgError:
                return v / scales, _find_margin_points(duals, primals, feature_count)
            d_alpha = barrier_weights * (right_side - (dv / scales) @ A)
            d_duals = np.stack([d_alpha, -d_alpha])
            d_primals = targets - primals / duals * d_duals
            step_fraction = 1 / max(1.0, -_STEP_DAMPING * min((d_duals / duals).min(), (d_primals / primals).min()))
            if is_predictor:
                predicted_gap = np.vdot(duals + step_fraction * d_duals, primals + step_fraction * d_primals) / (
                    2 * point_count
                )
                targets = (mean_gap * (predicted_gap / mean_gap) ** 3 - d_duals * d_primals) / duals - primals
        v, duals, primals = v + step_fraction * dv, duals + step_fraction * d_duals, primals + step_fraction * d_primals
    return v / scales, _find_margin_points(duals, primals, feature_count)


def _compute_normal_matrix(
    A: FloatArray, barrier_weights: FloatArray, scales: FloatArray, monitor: Monitor
) -> FloatArray:
    normal_matrix = np.zeros((len(A), len(A)))
    batch_size = min(int(_OPERATIONS_PER_CANCEL_CHECK / len(A) ** 2), 4096)
    for batch_start in range(0, A.shape[1], batch_size):
        monitor.raise_if_canceled()
        weighted_batch = A[:, batch_start : batch_start + batch_size] * np.sqrt(
            barrier_weights[batch_start : batch_start + batch_size]
        )
        normal_matrix += weighted_batch @ weighted_batch.T
    return normal_matrix / scales / scales[:, None]


def _find_margin_points(duals: FloatArray, primals: FloatArray, max_count: int) -> IntArray:
    margin_distances = primals.sum(axis=0)
    nearest_rows = np.argsort(margin_distances)[:max_count]
    return np.asarray(nearest_rows[margin_distances[nearest_rows] < _MARGIN_TOLERANCE], np.int64)
