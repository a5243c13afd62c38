"""The exceptions that end a computation without a result."""

from marginlab.core.arrays import IntArray, create_empty_indices


class Refusal(ValueError):
    """The input or the request is invalid, or has no solution.

    The message is written for the user, and gives the cause and the remedy.
    """


class NotSeparable(Refusal):
    """No hard-margin solution exists, because the classes are not separable.

    Parameters
    ----------
    message : str
        The explanation for the user.
    rows : ndarray of int, optional
        The value of the `rows` attribute. Empty by default.

    Attributes
    ----------
    rows : ndarray of int
        The indices of conflicting training rows: no decision boundary classifies all of them correctly.
    """

    def __init__(self, message: str, rows: IntArray | None = None) -> None:
        super().__init__(message)
        self.rows = create_empty_indices() if rows is None else rows


class BeyondPrecision(Refusal):
    """A solution exists, but float64 cannot represent it. Standardizing the features usually helps."""


class Canceled(Exception):
    """The computation was stopped by `Monitor.cancel`."""
