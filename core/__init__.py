"""The learners, model selection and diagnostics of marginlab. This package does not depend on Qt.

>>> from marginlab.core import SVM
>>> model = SVM(cost=10).fit([[0, 0], [2, 0]], ["left", "right"])
>>> model.w.round(9).tolist(), round(model.b, 9), model.predict([[3, 1]]).tolist()
([1.0, 0.0], -1.0, ['right'])
"""

from marginlab.core.diagnostics.diagnose import diagnose_model, diagnose_tuning
from marginlab.core.errors import BeyondPrecision, Canceled, NotSeparable, Refusal
from marginlab.core.learners import (
    LDA,
    SVM,
    SVR,
    Adaline,
    GradientDescent,
    KernelPerceptron,
    Learner,
    LeastSquares,
    LogisticRegression,
    MaximalMargin,
    OneClassSVM,
    Perceptron,
)
from marginlab.core.learners.diagnostic import Diagnostic, SuggestedFix
from marginlab.core.model_selection.grid_search import Tuning, tune
from marginlab.core.model_selection.simulation import SimulationResult, compute_learning_curve, run_simulation
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

__all__ = [
    "LDA",
    "SVM",
    "SVR",
    "Adaline",
    "BeyondPrecision",
    "Canceled",
    "Diagnostic",
    "GradientDescent",
    "KernelPerceptron",
    "Learner",
    "LeastSquares",
    "LogisticRegression",
    "MaximalMargin",
    "Model",
    "Monitor",
    "NotSeparable",
    "OneClassSVM",
    "Perceptron",
    "Refusal",
    "SimulationResult",
    "SuggestedFix",
    "Tuning",
    "compute_learning_curve",
    "diagnose_model",
    "diagnose_tuning",
    "run_simulation",
    "tune",
]
