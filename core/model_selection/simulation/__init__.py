"""Repeated experiments: on fresh draws from a known distribution, or on subsamples of a table."""

from marginlab.core.model_selection.simulation.curves import ErrorCurve, simulate_parameter_curve
from marginlab.core.model_selection.simulation.engine import Simulation, run_simulation
from marginlab.core.model_selection.simulation.experiment import TRIAL_COUNT_RANGE, seed_learner
from marginlab.core.model_selection.simulation.reports import (
    build_histogram_chart,
    build_overview_charts,
    build_summary_table,
)
from marginlab.core.model_selection.simulation.results import COLUMN_TITLES, LearnerSummary, SimulationResult
from marginlab.core.model_selection.simulation.subsamples import compute_learning_curve

__all__ = [
    "COLUMN_TITLES",
    "TRIAL_COUNT_RANGE",
    "ErrorCurve",
    "LearnerSummary",
    "Simulation",
    "SimulationResult",
    "build_histogram_chart",
    "build_overview_charts",
    "build_summary_table",
    "compute_learning_curve",
    "run_simulation",
    "seed_learner",
    "simulate_parameter_curve",
]
