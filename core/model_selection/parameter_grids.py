"""The parameter values that a grid search tries by default."""

import math
from dataclasses import replace

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.split import DataSplit
from marginlab.core.errors import Refusal
from marginlab.core.expressions import parse_number_list
from marginlab.core.learners import SVM, Learner
from marginlab.core.learners.kernel_learner import KernelLearner
from marginlab.core.parameters import NumericRange, ParameterSpec
from marginlab.core.tasks import TargetArray

ISLR_LAB_COSTS = tuple(float(f"{2.0**exponent:.7g}") for exponent in np.linspace(-10, 5, 10))
# (mantissa, decimal exponent) of each γ, for a total variance of 1.
_GAMMA_GRID = ((1, -3), (1, -2), (3, -2), (1, -1), (3, -1), (1, 0), (3, 0), (1, 1), (1, 2))
_MAX_SAMPLED_VALUES = 200_000  # For the estimate of the total variance.


def get_tunable_parameters(learner: Learner) -> dict[str, ParameterSpec]:
    """Return the active parameters of `learner` that declare a grid, with the path parameter first."""
    tunable_specs = [(name, spec) for name, spec in learner.get_active_parameters().items() if spec.grid]
    if isinstance(learner, SVM):  # C and ν determine each other, so only the one that is in use is tuned.
        implied_name = "cost" if learner.cost_parameter == "nu" else "nu"
        tunable_specs = [(name, spec) for name, spec in tunable_specs if name != implied_name]
    return dict(sorted(tunable_specs, key=lambda item: not item[1].is_path_parameter))


def get_fixed_grid(learner: Learner) -> dict[str, tuple[float, ...]]:
    """Return a data-independent grid over the first tunable parameter of `learner`: `ISLR_LAB_COSTS` for a C-SVM."""
    if isinstance(learner, SVM) and "cost" in get_tunable_parameters(learner):
        return {"cost": ISLR_LAB_COSTS}
    return {name: spec.grid for name, spec in list(get_tunable_parameters(learner).items())[:1]}


def get_default_grid(
    learner: Learner, X: FloatArray, targets: TargetArray | None = None
) -> dict[str, tuple[float, ...]]:
    """Return the default grid of `learner` on `X` and `targets`, which `tune` uses if no grid is specified."""
    parameter_names = list(get_tunable_parameters(learner))[:1]
    return {
        name: _scale_to_targets(learner, name, _compute_grid_values(learner, name, X, np.arange(len(X))), targets)
        for name in parameter_names
    }


def suggest_grid_values(learner: Learner, name: str, split: DataSplit) -> tuple[float, ...]:
    """Return the default values of the parameter `name` for the training rows of `split`."""
    grid_values = _compute_grid_values(learner, name, learner.task.get_inputs(split), split.train_rows)
    return _scale_to_targets(learner, name, grid_values, learner.task.get_targets(split)[split.train_rows])


def compute_target_scale(learner: Learner, name: str, targets: TargetArray | None) -> float:
    """Return the power of 10 nearest to the standard deviation of `targets`, if the parameter `name` has their unit.

    Return 1 for any other parameter of `learner`, and for constant `targets`.
    """
    if name not in learner.target_unit_params or targets is None or not len(targets) or not np.ptp(targets):
        return 1.0
    return float(10.0 ** np.clip(np.round(np.log10(max(float(targets.std()), 1e-300))), -9, 8))


def scale_range_to_targets(value_range: NumericRange, learner: Learner, name: str, split: DataSplit) -> NumericRange:
    """Return `value_range` of the parameter `name` of `learner`, scaled to the training targets of `split`."""
    scale = compute_target_scale(learner, name, learner.task.get_targets(split)[split.train_rows])
    return (
        value_range if scale == 1 else replace(value_range, low=value_range.low * scale, high=value_range.high * scale)
    )


def _scale_to_targets(
    learner: Learner, name: str, grid_values: tuple[float, ...], targets: TargetArray | None
) -> tuple[float, ...]:
    """Return `grid_values` of the parameter `name` of `learner`, multiplied by `compute_target_scale` of `targets`."""
    scale = compute_target_scale(learner, name, targets)
    return grid_values if scale == 1 else tuple(float(f"{value * scale:.3g}") for value in grid_values)


def _compute_grid_values(learner: Learner, name: str, X: FloatArray, train_rows: IntArray) -> tuple[float, ...]:
    spec = get_tunable_parameters(learner)[name]
    if name == "cost" and not learner.is_linear:  # A smooth kernel needs a high cost to give a curved boundary.
        return (*spec.grid, 10 * spec.grid[-1])
    if name != "gamma" or not len(train_rows):
        return spec.grid
    # γ is in units of 1 / distance^power, so its grid is scaled by the total variance of the training rows.
    points = X[train_rows[:: 1 + len(train_rows) * X.shape[1] // _MAX_SAMPLED_VALUES]]
    total_variance = float(learner.fit_preprocessor(points).transform_points(points).var(axis=0).sum())
    distance_power = (isinstance(learner, KernelLearner) and learner.kernel_class.distance_power) or 2
    exponent_shift = (
        int(np.clip(round(-math.log10(total_variance) * distance_power / 2), -26, 26))
        if 0 < total_variance < math.inf
        else 0
    )
    return tuple(float(f"{mantissa}e{exponent + exponent_shift}") for mantissa, exponent in _GAMMA_GRID)


def parse_grid_values(spec: ParameterSpec, text: str) -> tuple[float, ...]:
    """Parse `text` as values of the parameter `spec`, and return the distinct ones in ascending order."""
    if not (grid_values := {spec.validate_value(value) for value in parse_number_list(text)}):
        raise Refusal(f"Type the values of {spec.short_label} to try, such as 1 2 5.")
    return tuple(sorted(grid_values))
