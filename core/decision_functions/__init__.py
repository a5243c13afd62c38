"""Decision functions f, which can be evaluated at points and on grids."""

from marginlab.core.decision_functions.base import (
    BATCH_CELL_COUNT,
    BasisExpansion,
    DecisionFunction,
    LinearFunction,
    PolynomialFunction,
)
from marginlab.core.decision_functions.grids import FeatureGrid, ObliqueGrid

__all__ = [
    "BATCH_CELL_COUNT",
    "BasisExpansion",
    "DecisionFunction",
    "FeatureGrid",
    "LinearFunction",
    "ObliqueGrid",
    "PolynomialFunction",
]
