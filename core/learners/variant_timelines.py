"""The SMO timelines of the one-class SVM and of support vector regression."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.formatting import Card
from marginlab.core.learners.svm.smo_timeline import SmoTimeline
from marginlab.core.learners.variant_model import VariantModel
from marginlab.core.progress import Monitor
from marginlab.core.solvers.dual.smo_recording import SmoIterate, SmoRecording
from marginlab.core.tolerance import snap_array_to_zero


class _VariantSmoTimeline(SmoTimeline[VariantModel]):
    """A timeline whose iterates have the class of `model`, so that every view can draw them.

    Every row of `model` must have a positive weight.
    """

    def __init__(self, model: VariantModel, row_numbers: IntArray, monitor: Monitor) -> None:
        self._fitted_model, normalized = model, model.solution.normalized
        recording = SmoRecording(normalized.to_original_scale(), normalized.scale, monitor)
        super().__init__(model, recording, model.objective, row_numbers, monitor)

    @abstractmethod
    def _compute_margin_deficits(self, decision_values: FloatArray) -> FloatArray:
        """Return each row's signed margin violation for `decision_values`. It is negative if the margin is met."""

    def _build_model(self, iterate: SmoIterate) -> VariantModel:
        model, solution = self._fitted_model, self._fitted_model.solution
        offset = solution.normalized.offset
        function = replace(iterate.function, offset=iterate.function.offset + offset)
        decision_values = snap_array_to_zero(function(model.problem.X), solution.tolerance)
        margin_deficits = self._compute_margin_deficits(decision_values)
        iterate_solution = replace(
            solution,
            function=function,
            decision_values=decision_values,
            coefficients=iterate.coefficients,
            intercept=iterate.intercept + offset,
            slack=np.where(margin_deficits > solution.tolerance, margin_deficits, 0.0),
            support=iterate.coefficients.nonzero()[0],
        )
        return replace(model, fitted_function=function, solution=iterate_solution)

    def _build_formula_card(self, model: VariantModel) -> Card:
        return model.build_formula_card()


class OneClassSmoTimeline(_VariantSmoTimeline):
    """SMO on ½αᵀKα, the objective of the one-class SVM, which is minus the dual objective of `SvmProblem`."""

    start_sentence = "The first νn rows have α at its upper bound, and the others have α = 0."
    invariant_text = "Σα stays νn"
    progress_title = "objective"
    chart_title = "The objective and its bound"
    upper_bound_title = "objective"
    lower_bound_title = "lower bound"

    def _compute_margin_deficits(self, decision_values: FloatArray) -> FloatArray:
        return -decision_values

    def _convert_dual_values(self, dual_values: FloatArray) -> FloatArray:
        return -dual_values

    def _convert_bounds(self, bounds: FloatArray) -> FloatArray:
        return np.maximum(-bounds[..., ::-1], 0.0)  # ½αᵀKα is never negative.


class RegressionSmoTimeline(_VariantSmoTimeline):
    """SMO on the 2n variables of a regression, shown as one coefficient α − α* for each row."""

    start_sentence = "Every α and α* is 0, so f is constant."
    invariant_text = "Σ(α − α*) stays 0"
    coefficient_symbol = "α − α*"
    support_label = "with α ≠ α*"
    pair_titles = ("αᵢ − αᵢ* after", "αⱼ − αⱼ* after")

    def _compute_margin_deficits(self, decision_values: FloatArray) -> FloatArray:
        normalized = self._fitted_model.solution.normalized
        problem = normalized.to_original_scale()
        margins = problem.y * problem.repeat_per_variable(decision_values - normalized.offset)
        return np.asarray((problem.target_margins - margins).reshape(2, -1).max(axis=0), float)

    def _convert_coefficients(self, coefficients: FloatArray) -> FloatArray:
        return coefficients
