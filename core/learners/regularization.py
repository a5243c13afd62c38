"""The two parameterizations of regularization: the cost C of the summed loss, and the weight λ of the penalty ½‖w‖²."""

from typing import Any

from marginlab.core.formatting import format_number
from marginlab.core.models import BinaryProblem, FigureDict, Model
from marginlab.core.parameters import NumericRange, declare_parameter


def declare_cost(default: float | None, help: str, slider_labels: tuple[str, str], *, is_main: bool = True) -> Any:
    """Return a new dataclass field for the parameter `cost`, with `default`, `help` and `slider_labels`.

    Each learner declares its own field, so that learners do not share the value of `cost`.
    """
    return declare_parameter(
        default,
        "Cost C",
        NumericRange(1e-12, 1e12),
        help,
        short_name="cost",
        slider_range=NumericRange(1e-4, 1e10, is_log=True),
        slider_labels=slider_labels,
        sweep_range=NumericRange(1e-3, 1e3, is_log=True),
        grid=(0.001, 0.01, 0.1, 0.3, 1, 3, 10, 100, 1000),
        is_path_parameter=True,
        is_main=is_main,
    )


def compute_regularization(cost: float, problem: BinaryProblem) -> float:
    """Return the λ at which ½λ‖w‖² + mean loss has the same minimizer as ½‖w‖² + `cost`·Σ loss."""
    return 1 / (problem.total_weight * cost)


def format_regularization(cost: float | None, model: Model) -> str:
    """Format the λ that is equivalent to `cost` for `model`, or the minimum λ if its binary problems differ in size."""
    if cost is None:
        return "" if model.has_margins else "no penalty"
    regularization_values = [compute_regularization(cost, member.problem) for member in model.binary_models]
    min_text, max_text = format_number(min(regularization_values), 2), format_number(max(regularization_values), 2)
    return f"λ = {min_text}" if min_text == max_text else f"λ ≥ {min_text}"


def build_penalty_figures(cost: float, norm_squared: float, problem: BinaryProblem) -> FigureDict:
    """Return the figures that describe the penalty of a fit to `problem` whose ‖w‖² is `norm_squared`."""
    return {"regularization": compute_regularization(cost, problem), "weight_norm": norm_squared**0.5}


def format_objective_lines(loss_formula: str, cost: float, problem: BinaryProblem) -> tuple[str, ...]:
    """Return the lines of a formula card that state ½‖w‖² + `cost`·Σ `loss_formula`, its row weights and its λ."""
    return (
        f"minimize ½‖w‖² + {format_number(cost)}·{get_sum_symbol(problem)}{loss_formula}",
        *format_weight_lines(problem),
        f"λ = 1/(nC) = {format_number(compute_regularization(cost, problem))}",
    )


def get_sum_symbol(problem: BinaryProblem) -> str:
    """Return the symbol of a sum over the rows of `problem`, with the factor v if the rows are weighted."""
    return "Σv·" if problem.is_weighted else "Σ"


def format_weight_lines(problem: BinaryProblem) -> list[str]:
    """Return the line of a formula card that gives the row weights v of `problem`, or no line if it is unweighted."""
    if not problem.is_weighted:
        return []

    def format_weight_range(sign: int) -> str:
        weights = problem.row_weights[problem.y == sign]
        return " to ".join(dict.fromkeys(map(format_number, (weights.min(), weights.max()))))

    return [f"v = {format_weight_range(1)} for +1, {format_weight_range(-1)} for −1"]
