"""Immutable summaries of a stream of nonnegative values, whose size does not depend on the length of the stream."""

import math
from dataclasses import dataclass, field

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray

_BIN_COUNT = 4096


@dataclass(frozen=True)
class RunningMoments:
    """The count, the mean and the sum of squared deviations of a stream.

    >>> moments = RunningMoments().with_values(np.array([1.0, 2.0])).with_values(np.array([6.0]))
    >>> moments.mean, round(moments.standard_deviation**2, 9)
    (3.0, 7.0)
    """

    count: int = 0
    mean: float = 0.0
    squared_deviation_sum: float = 0.0

    def with_values(self, new_values: FloatArray) -> "RunningMoments":
        """Return a copy that includes `new_values`, using the pairwise update of Chan, Golub and LeVeque."""
        if not len(new_values):
            return self
        batch_mean, total_count = float(new_values.mean()), self.count + len(new_values)
        mean_difference, batch_fraction = batch_mean - self.mean, len(new_values) / total_count
        added_sum = float(np.square(new_values - batch_mean).sum()) + mean_difference**2 * self.count * batch_fraction
        return RunningMoments(
            total_count, self.mean + mean_difference * batch_fraction, self.squared_deviation_sum + added_sum
        )

    @property
    def standard_deviation(self) -> float:
        """The sample standard deviation, or NaN for fewer than two values."""
        return math.sqrt(self.squared_deviation_sum / (self.count - 1)) if self.count > 1 else math.nan

    @property
    def standard_error(self) -> float:
        """The standard error of `mean`, or NaN for fewer than two values."""
        return self.standard_deviation / math.sqrt(max(self.count, 1))


@dataclass(frozen=True, eq=False)
class StreamingHistogram:
    """Counts of values in equal bins from 0. Adjacent bins are merged whenever a value exceeds the last bin.

    Each value is rounded to a multiple of `resolution`. Bin i counts the multiples from i·`bin_size` up to, but not
    including, (i + 1)·`bin_size`.
    """

    resolution: float
    bin_size: int = 1
    counts: IntArray = field(default_factory=lambda: np.zeros(_BIN_COUNT, np.int64))

    def with_values(self, new_values: FloatArray) -> "StreamingHistogram":
        """Return a copy whose `counts` include `new_values`, doubling `bin_size` until the bins cover every value."""
        multiples, counts, bin_size = self._round_to_multiples(new_values), self.counts, self.bin_size
        while multiples.max(initial=0) >= bin_size * _BIN_COUNT:
            counts, bin_size = np.pad(counts.reshape(-1, 2).sum(axis=1), (0, _BIN_COUNT // 2)), 2 * bin_size
        new_counts = np.bincount(multiples // bin_size, minlength=_BIN_COUNT)
        return StreamingHistogram(self.resolution, bin_size, counts + new_counts)

    def compute_bins(self, max_bin_count: int, covered_fraction: float) -> tuple[FloatArray, IntArray, int]:
        """Return the edges and the counts of at most `max_bin_count` equal bins, and the count above the last edge.

        The bins start at the smallest value, and hold at least `covered_fraction` of the values.
        """
        cumulative_counts = np.cumsum(self.counts)
        first_bin, last_bin = np.searchsorted(cumulative_counts, [1, covered_fraction * cumulative_counts[-1]])
        merge_factor = math.ceil((last_bin - first_bin + 1) / max_bin_count)
        edge_indices = np.arange(first_bin, last_bin + merge_factor + 1, merge_factor)
        counts = np.diff(np.append(0, cumulative_counts).take(edge_indices, mode="clip"))
        edges = (edge_indices * self.bin_size - 0.5) * self.resolution
        return edges, counts, int(cumulative_counts[-1] - counts.sum())

    def _round_to_multiples(self, new_values: FloatArray) -> IntArray:
        return np.asarray(np.rint(new_values / self.resolution), np.int64)
