"""The base classes of fitted models, and the binary problem that a learner is fitted to."""

from marginlab.core.models.base import Model, ProbabilityEstimator
from marginlab.core.models.binary import PREDICTION_AT_ZERO, BinaryModel
from marginlab.core.models.problem import BinaryProblem
from marginlab.core.models.records import FigureDict, FitInputs, RowValues, WorkedSolution

__all__ = [
    "PREDICTION_AT_ZERO",
    "BinaryModel",
    "BinaryProblem",
    "FigureDict",
    "FitInputs",
    "Model",
    "ProbabilityEstimator",
    "RowValues",
    "WorkedSolution",
]
