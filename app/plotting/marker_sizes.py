"""The marker sizes that show row weights: a marker's area is proportional to its weight."""

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.formatting import format_number

_MIN_SIZE, _MAX_SIZE = 0.35, 3.4  # Factors of the radius. Between them, the area covers a range of almost 100×.
_SIZE_STEPS_PER_DOUBLING = 8  # Each distinct size needs its own sprite.


def compute_marker_sizes(weights: FloatArray) -> FloatArray:
    """Return the factor of the radius for each of `weights`. It is 1 for the median weight, and for a weight of 0."""
    sizes = _compute_unclipped_sizes(weights).clip(_MIN_SIZE, _MAX_SIZE)
    return np.asarray(np.exp2(np.round(np.log2(sizes) * _SIZE_STEPS_PER_DOUBLING) / _SIZE_STEPS_PER_DOUBLING), float)


def describe_marker_sizes(weights: FloatArray | None) -> str:
    """Return the footnote that explains the markers of the rows with `weights`, or "" if `weights` is None."""
    if weights is None or not len(weights):
        return ""
    sizes, range_text = (
        _compute_unclipped_sizes(weights),
        " to ".join(map(format_number, (weights.min(), weights.max()))),
    )
    limit_text = ", within limits" if sizes.min() < _MIN_SIZE or sizes.max() > _MAX_SIZE else ""
    zero_text = "" if weights.all() else " Weight 0 is faint."
    return f"Marker area shows the weight ({range_text}){limit_text}.{zero_text}"


def _compute_unclipped_sizes(weights: FloatArray) -> FloatArray:
    """Return √(weight / median positive weight) for each of `weights`, or 1 for a weight of 0."""
    median_weight = np.median(weights[weights > 0]) if weights.any() else 1.0
    return np.sqrt(np.where(weights > 0, weights / median_weight, 1.0))
