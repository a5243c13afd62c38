"""The ν-SVM: the fit at the cost C for which Σα = ν·C·Σv, where v are the row weights.

As a function of ρ = 1/C, ν is nondecreasing and piecewise linear, with one piece for each set of free support vectors.
A Newton step on the current piece is therefore exact if that piece contains the root. Bracketing safeguards the steps,
and each fit is warm-started from the previous one.
"""

import contextlib
import math
from typing import NamedTuple

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.errors import BeyondPrecision, Refusal
from marginlab.core.formatting import format_number
from marginlab.core.kernels import DotProductKernel, Kernel
from marginlab.core.kernels.definiteness import is_refuted_by_sample
from marginlab.core.progress import Monitor
from marginlab.core.solvers import CertifiedSolution, WarmStart, has_explicit_features, solve_svm
from marginlab.core.solvers.nu_smo import NuEstimate, estimate_nu_solution
from marginlab.core.solvers.problem import SvmProblem

_NU_RTOL = 1e-9
_STALLED_NU_RTOL = 1e-4  # Accepted if the bracket has collapsed, because the solver's rounding error exceeds _NU_RTOL.
_NEGLIGIBLE_NU = 1e-6
_MAX_FIT_COUNT = 120
_MAX_NEWTON_ROWS = 400  # With more free support vectors, a secant step is cheaper.
_MAX_STEP_FACTOR = 10.0
_NEGLIGIBLE_NORM = 1e-7  # If ‖w‖² is a smaller fraction of Σα, a higher cost hardly lowers ν.
_MAX_SMO_ROWS = 5000  # The limit for an SMO estimate, which caches up to the whole Gram matrix.
_MAX_PRIMAL_SMO_ROWS = 500  # With more rows, several fits of the primal solver are faster than that estimate.


class _UnreachableNu(Refusal):
    """No cost gives the requested ν. `closest_nu` is the nearest value that the search reached."""

    def __init__(self, message: str, closest_nu: float) -> None:
        super().__init__(message)
        self.closest_nu = closest_nu


class _Trial(NamedTuple):
    """A fit at the cost 1/`rho`, whose ν exceeds the requested value by `excess`."""

    rho: float
    excess: float
    solution: CertifiedSolution


def compute_nu(solution: CertifiedSolution) -> float:
    """Return the ν that is equivalent to the finite cost of `solution`."""
    return float(solution.alpha.sum() / solution.row_weights.sum()) / solution.cost


def compute_max_nu(y: FloatArray, row_weights: FloatArray) -> float:
    """Return twice the fraction of `row_weights` that the smaller class of `y` has. No larger ν is feasible."""
    return 1 - abs(float(row_weights @ y)) / float(row_weights.sum())


def solve_for_nu(
    X: FloatArray,
    y: FloatArray,
    row_weights: FloatArray,
    kernel: Kernel,
    nu: float,
    start: WarmStart | None,
    monitor: Monitor,
) -> CertifiedSolution:
    """Return the solution whose ν equals `nu`. Raise `Refusal` with the feasible range if there is none."""
    search = _NuSearch(X, y, row_weights, kernel, nu, monitor)
    if nu > compute_max_nu(y, row_weights) * (1 + _NU_RTOL):
        raise Refusal(search.describe_excessive_nu())
    if is_refuted_by_sample(kernel, X):  # ν can then have several roots, and `start` must not select among them.
        return search.find_solution(1.0, None)
    if start and math.isfinite(start.solution.cost):
        # At an extreme cost, rounding error can make a feasible ν appear infeasible.
        with contextlib.suppress(Refusal):
            return search.find_solution(1 / start.solution.cost, start)
    if len(X) <= (_MAX_PRIMAL_SMO_ROWS if kernel.is_linear else _MAX_SMO_ROWS):
        with np.errstate(all="ignore"):  # An overflow gives no estimate.
            estimate = estimate_nu_solution(search.points, y, row_weights, kernel, nu, monitor)
        if estimate:
            return search.refine_estimate(estimate)
    return search.find_solution(search.estimate_rho(), None)


class _NuSearch:
    """The search for the cost at which the SVM on `X` and `y` has the given `nu`."""

    def __init__(
        self, X: FloatArray, y: FloatArray, row_weights: FloatArray, kernel: Kernel, nu: float, monitor: Monitor
    ) -> None:
        self.points = X - np.add.reduce(X) / len(X) if kernel.is_linear else X
        self._X, self._y, self._row_weights = X, y, row_weights
        self._kernel, self._nu, self._monitor = kernel, nu, monitor
        self._total_weight = float(row_weights.sum())
        self._has_explicit_features = isinstance(kernel, DotProductKernel) and has_explicit_features(kernel, X)

    def estimate_rho(self) -> float:
        """Return an initial ρ: the variance of a sample of the rows in feature space, times their mean weight."""
        points = self.points[:: 1 + len(self.points) // 16]
        gram_matrix = self._kernel.compute_training_matrix(points)
        variance = float(gram_matrix.diagonal().mean() - gram_matrix.mean())
        return (variance if variance > 0 else 1.0) * self._total_weight / len(self._y)

    def refine_estimate(self, estimate: NuEstimate) -> CertifiedSolution:
        """Return the solution for the requested ν, starting from the SMO `estimate`."""
        if self._has_explicit_features:  # The primal solver is more precise, and needs no warm start.
            return self.find_solution(1 / estimate.cost, None)
        problem = SvmProblem.from_labels(self._X, self._y, self._row_weights, self._kernel, estimate.cost)
        solution = estimate.certify_on(problem)
        start = WarmStart(solution, self._X, self._y)
        if estimate.has_converged and solution.gap <= _NU_RTOL:
            return self._select_canonical_solution(_Trial(1 / estimate.cost, 0.0, solution), start)
        return self.find_solution(1 / estimate.cost, start)

    def find_solution(self, rho: float, start: WarmStart | None) -> CertifiedSolution:
        """Return the solution for the requested ν, searching from the cost 1/`rho` with the warm start `start`."""
        lower: _Trial | None = None
        upper: _Trial | None = None
        previous: _Trial | None = None
        for _ in range(_MAX_FIT_COUNT):
            try:
                trial = self._fit_trial(rho, start)
            except BeyondPrecision:
                if lower or not upper:
                    raise
                break
            start = WarmStart(trial.solution, self._X, self._y)
            is_norm_negligible = 0 <= trial.solution.norm_squared < _NEGLIGIBLE_NORM * trial.solution.alpha.sum()
            if abs(trial.excess) <= _NU_RTOL * self._nu and not trial.solution.function.is_constant:
                return self._select_canonical_solution(trial, start)
            lower, upper = (trial, upper) if trial.excess < -_NU_RTOL * self._nu else (lower, trial)
            if upper and not lower and is_norm_negligible and self._has_reached_min_nu(trial):
                break
            if lower and upper and abs(upper.rho - lower.rho) < 1e-12 * upper.rho:
                break
            rho, previous = self._choose_next_rho(trial, previous, lower, upper), trial
        closest_trial = min(filter(None, (lower, upper)), key=lambda candidate: abs(candidate.excess))
        if lower and abs(closest_trial.excess) <= _STALLED_NU_RTOL * self._nu:
            return closest_trial.solution
        raise _UnreachableNu(
            self._describe_failure(closest_trial, is_below_range=lower is None), closest_trial.excess + self._nu
        )

    def _fit_trial(self, rho: float, start: WarmStart | None) -> _Trial:
        """Fit the SVM at the cost 1/`rho`, with the warm start `start`."""
        solution = solve_svm(self._X, self._y, self._row_weights, self._kernel, 1 / rho, start, self._monitor)
        return _Trial(rho, compute_nu(solution) - self._nu, solution)

    def _has_reached_min_nu(self, trial: _Trial) -> bool:
        """Return whether the negligible ‖w‖² of `trial` is caused by class overlap, and not by a near-zero cost."""
        return trial.solution.function.is_constant or bool(np.ptp(trial.solution.margins * self._y) > 0.5)

    def _choose_next_rho(
        self, trial: _Trial, previous: _Trial | None, lower: _Trial | None, upper: _Trial | None
    ) -> float:
        """Return a Newton or secant step from `trial`, or a bisection of `lower` and `upper` if that step fails."""
        nu, is_converging = trial.excess + self._nu, not previous or abs(trial.excess) < abs(previous.excess) / 2
        slope = self._compute_slope(trial.solution)
        if not slope > 0 and previous:
            slope = (trial.excess - previous.excess) / (trial.rho - previous.rho)
        rho = math.nan
        if slope > 0 and abs(trial.excess) < 1e-3 * nu:
            rho = trial.rho - trial.excess / slope
        elif slope > 0:  # Over many pieces, ν is closer to a power of ρ than to a linear function.
            log_step = math.log(self._nu / nu) * nu / (slope * trial.rho)
            rho = trial.rho * math.exp(min(max(log_step, -20), 20))
        if lower and upper:
            is_safe = lower.rho < rho < upper.rho and (is_converging or abs(trial.excess) < 1e-3 * nu)
            return rho if is_safe else math.sqrt(lower.rho * upper.rho)
        if math.isnan(rho):
            rho = math.inf if lower else 0.0
        return min(max(rho, trial.rho / _MAX_STEP_FACTOR), trial.rho * _MAX_STEP_FACTOR)

    def _compute_slope(self, solution: CertifiedSolution) -> float:
        """Return dν/dρ while the free support vectors of `solution` stay on their margins, or NaN if it is unknown."""
        rows = np.flatnonzero((solution.alpha > 0) & (solution.alpha < solution.row_costs))
        if not 0 < len(rows) <= _MAX_NEWTON_ROWS:
            return math.nan
        kkt_matrix, signs = np.ones((len(rows) + 1, len(rows) + 1)), np.append(self._y[rows], 0.0)
        kkt_matrix[:-1, :-1], kkt_matrix[-1, -1] = self._kernel.compute_training_matrix(self.points[rows]), 0.0
        try:
            return float(signs @ np.linalg.solve(kkt_matrix, signs)) / self._total_weight
        except np.linalg.LinAlgError:
            return math.nan

    def _select_canonical_solution(self, trial: _Trial, start: WarmStart) -> CertifiedSolution:
        """Return `trial.solution` or, if an interval of ρ gives the same ν, the fit at that interval's midpoint."""
        solution = trial.solution
        is_free = (solution.alpha > 1e-6 * solution.alpha.max()) & (solution.alpha < (1 - 1e-6) * solution.row_costs)
        if len(set(self._y[is_free].tolist())) == 2:  # A free α in each class determines ρ.
            return solution
        margin_scale = (self._find_margin_level(trial, -1) + self._find_margin_level(trial, 1)) / 2
        if abs(margin_scale - 1) < 1e-7 + trial.solution.tolerance or margin_scale <= 0:
            return trial.solution
        return self._fit_trial(trial.rho * margin_scale, start).solution

    def _find_margin_level(self, trial: _Trial, sign: int) -> float:
        """Return the midpoint of the margin levels y·f of class `sign` that satisfy the KKT conditions of `trial`."""
        solution, is_in_class = trial.solution, self._y == sign
        alpha_fractions, margins = (solution.alpha / solution.row_costs)[is_in_class], solution.margins[is_in_class]
        min_level = float(margins[alpha_fractions > 1e-7 * alpha_fractions.max()].max())
        unbounded_margins = margins[alpha_fractions < 1 - 1e-7]
        return (min_level + float(unbounded_margins.min())) / 2 if len(unbounded_margins) else min_level

    def describe_excessive_nu(self) -> str:
        """Return the error message for a ν above `compute_max_nu`, with the feasible range and the class sizes."""
        sizes_text = " and ".join(format_number(self._row_weights[self._y == sign].sum(), 7) for sign in (-1, 1))
        range_text = self._describe_range(self._find_min_nu())
        sizes_label = "class sizes" if (self._row_weights == 1).all() else "total class weights"
        return (
            f"nu={self._nu:g} is infeasible: with {sizes_label} {sizes_text}, {range_text}."
            " Lower ν, or balance the classes."
        )

    def _find_min_nu(self) -> float:
        """Return the infimum of the feasible ν, or 0 if `_has_explicit_features` is false."""
        if not self._has_explicit_features:
            return 0.0
        search = _NuSearch(self._X, self._y, self._row_weights, self._kernel, _NEGLIGIBLE_NU, self._monitor)
        try:
            search.find_solution(search.estimate_rho(), None)
        except _UnreachableNu as refusal:
            return refusal.closest_nu
        return 0.0

    def _describe_range(self, min_nu: float) -> str:
        """Return a clause that states the feasible range from `min_nu`. The maximum is rounded down."""
        max_nu = math.floor(compute_max_nu(self._y, self._row_weights) * 1e6 + 1e-6) / 1e6
        return f"ν must be above {format_number(min_nu, 4)} and at most {max_nu:g}"

    def _describe_failure(self, closest_trial: _Trial, is_below_range: bool) -> str:
        """Return the message for a ν that no cost gives. `closest_trial` has the nearest ν that was found."""
        closest_nu, max_nu = closest_trial.excess + self._nu, compute_max_nu(self._y, self._row_weights)
        if closest_trial.solution.function.is_constant:
            return (
                f"nu={self._nu:g} is infeasible: at every cost the best weights are all 0, and ν is"
                f" {format_number(max_nu, 6)}. Try a more flexible kernel."
            )
        if is_below_range:
            return (
                f"nu={self._nu:g} is infeasible: the classes overlap, so {self._describe_range(closest_nu)}."
                " Raise ν, or try a more flexible kernel."
            )
        return f"No cost gives nu={self._nu:g} with this kernel: the nearest is {closest_nu:.4g}. Set a cost."
