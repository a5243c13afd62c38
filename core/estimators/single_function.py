"""`SVR` and `OneClassSVM`, which fit one function to all rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import svm

from marginlab.core import learners
from marginlab.core.arrays import FloatArray, create_ones
from marginlab.core.estimators.base import FittedFunction, KernelEstimator, fit_validated_points
from marginlab.core.estimators.validation import is_plain_array, validate_row_weights, validate_target_vector
from marginlab.core.learners.variant_model import VariantModel
from marginlab.core.validation import validate_targets


class _SingleFunctionEstimator(KernelEstimator):
    """An estimator whose learner returns a `VariantModel`."""

    def _fit_function(
        self, X: Any, points: FloatArray, learner: learners.Learner, targets: FloatArray, sample_weight: Any
    ) -> None:
        """Fit `learner` to the `points` of `X`, their `targets` and `sample_weight`, and set the fitted attributes."""
        weights = validate_row_weights(sample_weight, len(points))
        model = fit_validated_points(learner, points, targets, weights)
        assert isinstance(model, VariantModel)
        solution, coefficients = model.solution, model.coefficients
        tolerance = model.fitted_function.tolerance.absolute
        fit = FittedFunction(
            model.fitted_function,
            model.rows,
            coefficients,
            solution.intercept,
            tolerance,
            solution.gap,
            solution.has_converged,
        )
        self.n_iter_ = 1
        nonzero_indices = coefficients.nonzero()[0]
        self._store_fit(X, [fit], model.rows[nonzero_indices], coefficients[nonzero_indices][None])


class SVR(_SingleFunctionEstimator, svm.SVR):
    """Support vector regression, with the parameters and the fitted attributes of `sklearn.svm.SVR`.

    `tol`, `max_iter`, `shrinking`, `cache_size` and `verbose` have no effect: every fit runs to its optimum.

    Attributes
    ----------
    duality_gap_ : float
        The relative duality gap, which bounds the distance of the objective from its optimum.

    Examples
    --------
    >>> SVR(kernel="linear", C=100, epsilon=0.5).fit([[0], [1], [2]], [0, 2, 4]).coef_.round(9).tolist()
    [[1.5]]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the regression function to the points `X` and the targets `y`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The training points, or their Gram matrix if `kernel` is "precomputed".
        y : array-like of shape (n_rows,)
            The numeric targets.
        sample_weight : array-like of shape (n_rows,), optional
            The factor of `C` for each row.

        Returns
        -------
        SVR
            This estimator.
        """
        self._validate_parameters()
        X, points, learner = self._prepare_fit(X, learners.SVR, cost=self.C, epsilon=self.epsilon)
        targets = validate_target_vector(self, y, len(points)).astype(np.float64, copy=False)
        self._fit_function(X, points, learner, validate_targets(targets, len(points)), sample_weight)
        return self

    def predict(self, X: Any) -> FloatArray:
        """Return the predicted target of each row of `X`."""
        return np.asarray(self._evaluate_functions(X)[0])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the R² of the predictions at `X` for the targets `y`, weighted by `sample_weight`."""
        if sample_weight is None and is_plain_array(y, 1, "fiu") and (variance := y.var(dtype=np.float64)) > 0:
            predictions = self.predict(X)
            residuals = validate_target_vector(self, y, len(predictions)) - predictions
            return float(1 - np.square(residuals).mean() / variance)
        return float(super().score(X, y, sample_weight))


class OneClassSVM(_SingleFunctionEstimator, svm.OneClassSVM):
    """Novelty detection, with the parameters and the fitted attributes of `sklearn.svm.OneClassSVM`.

    `tol`, `max_iter`, `shrinking`, `cache_size` and `verbose` have no effect: every fit runs to its optimum.

    Attributes
    ----------
    duality_gap_ : float
        The relative duality gap, which bounds the distance of the objective from its optimum.

    Examples
    --------
    >>> OneClassSVM(gamma=0.1).fit([[0], [1], [2], [3]]).predict([[1.5], [9]]).tolist()
    [1, -1]
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Estimate the support of the distribution of the points `X`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The training points, or their Gram matrix if `kernel` is "precomputed".
        y : None
            Ignored.
        sample_weight : array-like of shape (n_rows,), optional
            The upper bound of each row's α.

        Returns
        -------
        OneClassSVM
            This estimator.
        """
        self._validate_parameters()
        X, points, learner = self._prepare_fit(X, learners.OneClassSVM, nu=self.nu)
        self._fit_function(X, points, learner, create_ones(len(points)), sample_weight)
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: Any) -> FloatArray:
        """Return f at each row of `X`. It is negative for an outlier, and exactly 0 on the boundary."""
        return np.asarray(self._evaluate_functions(X)[0])

    def score_samples(self, X: Any) -> FloatArray:
        """Return Σα·K at each row of `X`, which is `decision_function` plus `offset_`."""
        return np.asarray(self.decision_function(X) + self.offset_)

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Return -1 for each row of `X` that is an outlier, and 1 for each row inside or on the boundary."""
        return np.where(self.decision_function(X) < 0, -1, 1)
