"""Selection of the default axis features of a new document."""

import numpy as np

from marginlab.core.datasets.dataset import Dataset
from marginlab.core.datasets.random_streams import create_rng


def find_most_discriminative_features(data: Dataset) -> tuple[int, ...]:
    """Return the two features with the highest ratio of between-class variance to total variance.

    Features with few distinct values rank last, because their points would overlap on the plot.
    """
    if len(data.features) <= 2 or not len(data):
        return ()
    rows = create_rng("survey", 0).permutation(len(data))[: max(500, 200_000 // len(data.features))]
    centered_points, codes = data.X[rows] - data.X[rows].mean(axis=0), data.codes[rows]
    points_by_class = (centered_points[codes == code] for code in np.unique(codes))
    between_class_squares = sum(len(points) * points.mean(axis=0) ** 2 for points in points_by_class)
    variance_ratios = between_class_squares / np.maximum(np.square(centered_points).sum(axis=0), 1e-300)
    distinct_counts = 1 + np.count_nonzero(np.diff(np.sort(centered_points, axis=0), axis=0), axis=0)
    return tuple(sorted(np.lexsort((-variance_ratios, distinct_counts < min(10, len(rows) / 4)))[:2].tolist()))
