"""Products with the Gram matrix of the active rows, which change little between Newton steps."""

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, create_empty_indices
from marginlab.core.kernels import Kernel, to_feature_major
from marginlab.core.progress import Monitor

MAX_CACHED_CELLS = 40_000_000  # 320 MB, the lower triangle of about 8,900 rows.
_PANEL_CELL_COUNT = 2**17  # A product reads each panel twice, so a panel must fit in the L2 cache.
_MIN_ACTIVE_FRACTION = 0.7  # The cache is cleared if a smaller fraction of its rows is active.


class GramCache:
    """The lower triangle of the Gram matrix of some rows of `X`, stored as panels of consecutive rows.

    The panels beyond `MAX_CACHED_CELLS` are recomputed for each product.

    Attributes
    ----------
    rows : ndarray of int
        The indices into `X` of the cached rows, in order of insertion.
    """

    def __init__(self, X: FloatArray, kernel: Kernel, monitor: Monitor) -> None:
        self._X, self._kernel, self._monitor = X, kernel, monitor
        self.rows = create_empty_indices()
        self._columns = to_feature_major(X[self.rows])
        self._panels: list[tuple[slice, FloatArray | None]] = []

    def add_rows(self, active_rows: IntArray) -> None:
        """Add `active_rows`, first clearing the cache if they number less than `_MIN_ACTIVE_FRACTION` of `rows`."""
        if len(active_rows) < _MIN_ACTIVE_FRACTION * len(self.rows):
            self.rows, self._panels = create_empty_indices(), []
        first_new_index = len(self.rows)
        self.rows = np.append(self.rows, np.setdiff1d(active_rows, self.rows, assume_unique=True))
        self._columns, row_count = to_feature_major(self._X[self.rows]), len(self.rows)
        panel_height = max(8, min(_PANEL_CELL_COUNT // row_count, row_count // 8))
        for start_index in range(first_new_index, row_count, panel_height):
            span = slice(start_index, min(start_index + panel_height, row_count))
            self._panels.append((span, self._compute_panel(span) if span.stop**2 <= 2 * MAX_CACHED_CELLS else None))

    def multiply_vector(self, beta: FloatArray) -> FloatArray:
        """Return K·`beta` at the cached rows and 0 at the others. `beta` must be 0 at every row that is not cached."""
        cached_beta, cached_sums, kernel_sums = beta[self.rows], np.zeros(len(self.rows)), np.zeros(len(beta))
        for span, stored_panel in self._panels:
            panel = self._compute_panel(span) if stored_panel is None else stored_panel
            cached_sums[span] += panel @ cached_beta[: span.stop]
            cached_sums[: span.start] += cached_beta[span] @ panel[:, : span.start]
        kernel_sums[self.rows] = cached_sums
        return kernel_sums

    def _compute_panel(self, span: slice) -> FloatArray:
        """Return the kernel values between the cached rows in `span` and all cached rows up to the end of `span`."""
        self._monitor.raise_if_canceled()
        columns = np.ascontiguousarray(self._columns[:, : span.stop])
        return self._kernel.compute_block(self._X[self.rows[span]], columns)
