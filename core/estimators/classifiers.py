"""`SVC` and `NuSVC`: one binary SVM for each pair of classes, with LIBSVM's conventions.

For the class pair (i, j) with i < j, f is positive for class j. With more than two classes, scikit-learn reports −f.
"""

import itertools
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.decision_functions import LinearFunction
from marginlab.core.decision_functions.kernel_expansions import KernelExpansion
from marginlab.core.errors import Refusal
from marginlab.core.estimators.base import FittedFunction, KernelEstimator, fit_validated_points
from marginlab.core.estimators.calibration import compute_probabilities, fit_pair_sigmoid
from marginlab.core.estimators.validation import (
    encode_classes,
    is_plain_array,
    validate_row_weights,
    validate_target_vector,
    zero_negligible_weights,
)
from marginlab.core.learners import SVM, Learner, MaximalMargin
from marginlab.core.learners.kernel_learner import snap_dual_coefficients
from marginlab.core.learners.probabilities.platt import Sigmoid
from marginlab.core.learners.svm.model import MarginModel
from marginlab.core.solvers.dual.class_pairs import PairSolution, solve_class_pairs
from marginlab.core.solvers.indefinite import StationaryResult
from marginlab.core.weighting import validate_sample_weights

_MAX_SOFT_MARGIN_COST = 1e12  # The largest cost that `SVM` accepts.
_CERTAIN_LOG_ODDS_SIGMOID = Sigmoid(slope=40.0)  # Maps f = ±1 to the probabilities 0 and 1, within rounding error.


class _Classifier(KernelEstimator):
    """A one-versus-one classifier. A subclass defines `_prepare_classifier_fit` and `_apply_class_weights`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit a binary SVM to each pair of classes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The training points, or their Gram matrix if `kernel` is "precomputed".
        y : array-like of shape (n_rows,)
            The class labels.
        sample_weight : array-like of shape (n_rows,), optional
            The factor of each row's loss.

        Returns
        -------
        SVC or NuSVC
            This estimator.
        """
        self._validate_parameters()
        X, points, learner = self._prepare_classifier_fit(X)
        labels = validate_target_vector(self, y, len(points))
        self.classes_, codes = encode_classes(labels)
        self.class_weight_ = np.ones(len(self.classes_))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        weights = self._apply_class_weights(validate_row_weights(sample_weight, len(points)), codes)
        weighted_codes = codes if weights is None else np.where(weights > 0, codes, -1)
        class_masks = weighted_codes == np.arange(len(self.classes_))[:, None]
        if weights is not None and np.count_nonzero(has_rows := class_masks.any(axis=1)) < 2:
            raise Refusal(
                "sample_weight and class_weight must leave 2 classes with a positive weight,"
                f" but they leave {self.classes_[has_rows].tolist()}."
            )
        self._sigmoids: list[Sigmoid] = []
        pairs = self._get_pairs()
        batch_fits = self._fit_pairs_in_batch(learner, points, weights, weighted_codes, pairs)
        fits = [
            batch_fit or self._fit_pair(learner, points, weights, class_masks, pair)
            for pair, batch_fit in zip(pairs, batch_fits, strict=True)
        ]
        support, dual_coef = self._build_dual_coefficients(fits, codes)
        self._support_counts = np.bincount(codes[support], minlength=len(self.classes_)).astype(np.int32)
        self.n_iter_ = np.ones(len(fits), np.int32)
        self._store_fit(X, fits, support, dual_coef)
        return self

    def _get_pairs(self) -> list[tuple[int, int]]:
        """Return the class indices (i, j) of each binary classifier, in LIBSVM's order."""
        return list(itertools.combinations(range(len(self.classes_)), 2))

    def _fit_pairs_in_batch(
        self,
        learner: Learner,
        points: FloatArray,
        weights: FloatArray | None,
        codes: IntArray,
        pairs: list[tuple[int, int]],
    ) -> list[FittedFunction | None]:
        """Return the fit of each of `pairs`, or None where `_fit_pair` is required.

        `codes` is the class index of each row, or −1 if its entry in `weights` is 0.
        """
        if not isinstance(learner, SVM) or learner.cost_parameter != "cost" or self._has_probabilities():
            return [None] * len(pairs)
        if len(self.classes_) == 2 and not self._uses_gram_matrix:  # One pair does not justify compiling another loop.
            return [None] * len(pairs)
        row_weights = validate_sample_weights(weights, len(points))
        solutions = solve_class_pairs(points, codes, row_weights, learner.kernel_function, learner.cost, pairs)
        return [solution and _convert_pair_solution(solution) for solution in solutions]

    def _fit_pair(
        self,
        learner: Learner,
        points: FloatArray,
        weights: FloatArray | None,
        class_masks: NDArray[np.bool_],
        pair: tuple[int, int],
    ) -> FittedFunction:
        """Fit `learner` to the `points` and `weights` of the two classes in `pair`, which index `class_masks`."""
        is_negative, is_positive = class_masks[pair[0]], class_masks[pair[1]]
        rows = (is_negative | is_positive).nonzero()[0]
        if weights is not None and not (is_negative.any() and is_positive.any()):
            intercept = 1.0 if is_positive.any() else -1.0  # A class whose weights are all 0 loses the vote.
            self._sigmoids += [_CERTAIN_LOG_ODDS_SIGMOID] if self._has_probabilities() else []
            constant_function = LinearFunction.from_weights(np.zeros(points.shape[1]), intercept)
            return FittedFunction(constant_function, rows, np.zeros(len(rows)), intercept, 0.0, 0.0, True)
        pair_weights = None if weights is None else weights[rows]
        signs = np.where(is_positive[rows], 1.0, -1.0)
        try:
            model = fit_validated_points(learner, points.take(rows, axis=0), signs, pair_weights)
        except Refusal as refusal:
            refusal.args = (f"Class {self.classes_[pair[1]]} against class {self.classes_[pair[0]]}: {refusal}",)
            raise
        assert isinstance(model, MarginModel)
        if self._has_probabilities():
            self._sigmoids.append(fit_pair_sigmoid(learner, model))
        result, function = model.solution.solver_result, model.fitted_function
        has_converged = not isinstance(result, StationaryResult) or result.has_converged
        coefficients = model.get_row_values()["alpha"].values * model.problem.y
        intercept = function.offset if isinstance(function, KernelExpansion) else model.b
        return FittedFunction(
            function, rows, coefficients, intercept, function.tolerance.absolute, model.solution.gap, has_converged
        )

    def _build_dual_coefficients(self, fits: list[FittedFunction], codes: IntArray) -> tuple[IntArray, FloatArray]:
        """Return `support_` and `dual_coef_` for the pairwise `fits`. `codes` is the class index of each row.

        A row's coefficient against class k is at index k if k is below the row's own class, and otherwise at k − 1.
        """
        coefficients = np.zeros((len(self.classes_) - 1, len(codes)))
        for (i, j), fit in zip(self._get_pairs(), fits, strict=True):
            other_class_indices = i if j == i + 1 else np.where(codes[fit.rows] == i, j - 1, i)
            coefficients[other_class_indices, fit.rows] = self._function_sign * fit.coefficients
        support = np.logical_or.reduce(coefficients).nonzero()[0]
        support = support[codes[support].argsort(kind="stable")]
        return support, coefficients.take(support, axis=1) + 0.0

    @property
    def _function_sign(self) -> float:
        return 1.0 if len(self.classes_) == 2 else -1.0

    @property
    def n_support_(self) -> Any:
        """The number of support vectors of each class."""
        self._check_fitted()
        return self._support_counts

    def decision_function(self, X: Any) -> FloatArray:
        """Return f at each row of `X` or, with more than two classes, the scores in `decision_function_shape`."""
        decision_values = self._evaluate_functions(X)
        if len(self.classes_) == 2:
            return np.asarray(decision_values[0])
        if self.decision_function_shape == "ovo":
            return 0.0 - decision_values.T
        summed_values = self._sum_per_class(-decision_values, decision_values)
        tie_breakers: FloatArray = summed_values / (3 * (np.abs(summed_values) + 1))  # Too small to outweigh a vote.
        return self._count_votes(decision_values > 0) + tie_breakers

    def _count_votes(self, is_positive: NDArray[np.bool_]) -> FloatArray:
        """Return the votes per point and class. `is_positive` is true where a pair votes for its second class."""
        return self._sum_per_class(~is_positive, is_positive)

    def _sum_per_class(self, first_terms: NDArray[Any], second_terms: NDArray[Any]) -> FloatArray:
        """Return a sum per point and class. Each pair adds `first_terms` to its class i, and `second_terms` to j."""
        sums = np.zeros((len(self.classes_), first_terms.shape[1]))
        for (i, j), first_term, second_term in zip(self._get_pairs(), first_terms, second_terms, strict=True):
            sums[i] += first_term
            sums[j] += second_term
        return sums.T

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the most votes at each row of `X`.

        A tie is broken by `decision_function` if `break_ties` is true, and otherwise by the lowest class index.
        """
        self._check_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise Refusal("break_ties must be False when decision_function_shape is 'ovo', but it is True.")
        if len(self.classes_) == 2:
            class_indices = (self._evaluate_functions(X)[0] >= 0).astype(np.intp)
        elif self.break_ties:
            class_indices = self.decision_function(X).argmax(axis=1)
        else:
            class_indices = self._count_votes(self._evaluate_functions(X) >= 0).argmax(axis=1)
        return np.asarray(self.classes_.take(class_indices))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of the predictions at `X` for the labels `y`, weighted by `sample_weight`."""
        self._check_fitted()
        if sample_weight is None and is_plain_array(y, 1, "iubU") and y.dtype.kind == self.classes_.dtype.kind:
            predictions = self.predict(X)
            return np.count_nonzero(predictions == validate_target_vector(self, y, len(predictions))) / len(y)
        return float(super().score(X, y, sample_weight))

    def _has_probabilities(self) -> bool:
        """Return whether `probability` is true. Its default in scikit-learn 1.9 is the string "deprecated"."""
        return getattr(self, "probability", False) not in (False, "deprecated")

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> FloatArray:
        """Return the probability of each of `classes_` at each row of `X`. It requires `probability=True`."""
        decision_values = self._evaluate_functions(X)
        if not self._sigmoids:
            raise NotFittedError("predict_proba is not available after a fit with probability=False. Call `fit` again.")
        return compute_probabilities(self._sigmoids, decision_values, len(self.classes_))

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> FloatArray:
        """Return the logarithm of `predict_proba` at each row of `X`."""
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def probA_(self) -> FloatArray:
        """The slope A of each class pair in LIBSVM's sigmoid 1/(1 + exp(A·d + B)), where d > 0 for the first class."""
        self._check_fitted()
        return np.array([-sigmoid.slope for sigmoid in self._sigmoids])

    @property
    def probB_(self) -> FloatArray:
        """The intercept B of each class pair in LIBSVM's sigmoid 1/(1 + exp(A·d + B))."""
        self._check_fitted()
        return np.array([sigmoid.intercept for sigmoid in self._sigmoids])


def _convert_pair_solution(solution: PairSolution) -> FittedFunction:
    """Return the certified `solution` as a `FittedFunction`."""
    function, rows, beta, gap = solution
    coefficients = snap_dual_coefficients(beta)
    intercept = function.b if isinstance(function, LinearFunction) else function.offset
    return FittedFunction(function, rows, coefficients, intercept, function.tolerance.absolute, gap, True)


class SVC(_Classifier, svm.SVC):
    """The support vector classifier, with the parameters and the fitted attributes of `sklearn.svm.SVC`.

    `tol`, `max_iter`, `shrinking`, `cache_size`, `verbose` and `random_state` have no effect: every fit runs to its
    optimum, and is deterministic.

    Attributes
    ----------
    duality_gap_ : float
        The largest relative duality gap of the binary classifiers.

    Examples
    --------
    >>> SVC(kernel="linear", C=0.1).fit([[0], [1], [3], [4]], list("bbaa")).support_.tolist()
    [2, 3, 0, 1]
    """

    def _prepare_classifier_fit(self, X: Any) -> tuple[Any, FloatArray, Learner]:
        """Return the result of `_prepare_fit` for `X` at the cost `C`."""
        if self.C > _MAX_SOFT_MARGIN_COST:
            return self._prepare_fit(X, MaximalMargin)
        return self._prepare_fit(X, SVM, cost=self.C)

    def _apply_class_weights(self, weights: FloatArray | None, codes: IntArray) -> FloatArray | None:
        """Return the sample `weights` times `class_weight_`. `codes` is the class index of each row."""
        if self.class_weight is None:
            return weights
        if not (np.isfinite(self.class_weight_) & (self.class_weight_ >= 0)).all():
            raise Refusal(f"class_weight={self.class_weight} must hold finite, nonnegative weights.")
        return zero_negligible_weights(self.class_weight_[codes] * (1.0 if weights is None else weights))


class NuSVC(_Classifier, svm.NuSVC):
    """The ν-support vector classifier, with the parameters and the fitted attributes of `sklearn.svm.NuSVC`.

    `tol`, `max_iter`, `shrinking`, `cache_size`, `verbose` and `random_state` have no effect: every fit runs to its
    optimum, and is deterministic. As in scikit-learn, `class_weight` has no effect either.

    Attributes
    ----------
    duality_gap_ : float
        The largest relative duality gap of the binary classifiers.

    Examples
    --------
    >>> NuSVC(kernel="linear", nu=0.25).fit([[0], [1], [3], [4]], list("aabb")).coef_.round(9).tolist()
    [[1.0]]
    """

    def _prepare_classifier_fit(self, X: Any) -> tuple[Any, FloatArray, Learner]:
        """Return the result of `_prepare_fit` for `X` at the cost that gives `nu`."""
        return self._prepare_fit(X, SVM, nu=self.nu)

    def _apply_class_weights(self, weights: FloatArray | None, codes: IntArray) -> FloatArray | None:
        """Return the sample `weights` unchanged, because LIBSVM's ν solver ignores the classes in `codes`."""
        return weights
