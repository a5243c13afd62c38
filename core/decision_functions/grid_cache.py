"""A cache of kernel values on a plot's grid, so that each frame of a drag computes only the moved center's values."""

import threading
from collections import OrderedDict
from collections.abc import Hashable

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.decision_functions.grids import FeatureGrid
from marginlab.core.kernels import Kernel, to_feature_major

_MAX_CACHED_VALUES = 12_000_000  # 96 MB.


class GridKernelCache:
    """A thread-safe LRU cache of K(center, grid point), with one entry for each kernel, grid and center."""

    def __init__(self) -> None:
        self._rows: OrderedDict[Hashable, FloatArray] = OrderedDict()
        self._value_count, self._lock = 0, threading.Lock()

    def compute_weighted_sum(
        self, kernel: Kernel, grid: FeatureGrid, centers: FloatArray, weights: FloatArray
    ) -> FloatArray:
        """Return Σ weight·K(u, center) on `grid`."""
        from scipy.linalg.blas import daxpy

        columns, weighted_sum = to_feature_major(grid.get_points()), np.zeros(len(grid.xs) * len(grid.ys))
        if len(weighted_sum) * len(centers) > _MAX_CACHED_VALUES:  # Each row would be evicted before its reuse.
            return kernel.compute_weighted_sum(columns, centers, weights).reshape(grid.shape)
        grid_key = kernel, grid.axes, grid.xs.tobytes(), grid.ys.tobytes(), grid.base_point.tobytes()
        for center, weight in zip(centers, weights.tolist(), strict=True):
            if (row := self._get_row(key := (grid_key, center.tobytes()))) is None:
                row = kernel.compute_block(np.array([center]), columns)[0]
                self._add_row(key, row)
            weighted_sum = daxpy(row, weighted_sum, a=weight)
        return weighted_sum.reshape(grid.shape)

    def _get_row(self, key: Hashable) -> FloatArray | None:
        with self._lock:
            if (row := self._rows.get(key)) is not None:
                self._rows.move_to_end(key)
            return row

    def _add_row(self, key: Hashable, row: FloatArray) -> None:
        with self._lock:
            if self._rows.setdefault(key, row) is row:
                self._value_count += len(row)
            while self._value_count > _MAX_CACHED_VALUES:
                self._value_count -= len(self._rows.popitem(last=False)[1])
