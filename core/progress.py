"""Progress reporting and cancellation for long computations."""

import numpy as np

from marginlab.core.errors import Canceled


class Monitor:
    """Progress and cancellation state, shared between a worker thread and an observer thread.

    The observer reads `activity` and `fraction`, and may call `cancel`. The worker then raises `Canceled`.

    Attributes
    ----------
    activity : str
        A description of the current stage of the computation.
    fraction : float
        The completed fraction of that stage, from 0 to 1.
    cancel_flag : ndarray of shape (1,)
        Nonzero after `cancel` has been called.
    """

    def __init__(self) -> None:
        self.cancel_flag = np.zeros(1)  # An array, so that compiled loops can poll it.
        self.activity = ""
        self.fraction = 0.0

    def create_child(self) -> "Monitor":
        """Return a monitor for a subtask. It shares `cancel_flag`, but has its own `activity` and `fraction`."""
        child_monitor = Monitor()
        child_monitor.cancel_flag = self.cancel_flag
        return child_monitor

    def cancel(self) -> None:
        """Request cancellation. The worker raises `Canceled` at its next check. Safe to call from any thread."""
        self.cancel_flag[0] = 1.0

    def raise_if_canceled(self) -> None:
        if self.cancel_flag[0]:
            raise Canceled

    def report_progress(self, activity: str, fraction: float) -> None:
        """Set `activity` and `fraction`, and raise `Canceled` if cancellation was requested."""
        self.activity, self.fraction = activity, fraction
        self.raise_if_canceled()
