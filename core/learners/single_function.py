"""The base class of learners that fit one function to all rows, with no reduction to pairs of classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import FloatArray, LabelArray
from marginlab.core.errors import Refusal
from marginlab.core.learners.base import Learner
from marginlab.core.models import BinaryProblem, FitInputs, Model
from marginlab.core.progress import Monitor
from marginlab.core.tasks import TargetArray
from marginlab.core.validation import ColumnNames, check_size, get_column_names
from marginlab.core.weighting import validate_sample_weights


@dataclass(frozen=True, kw_only=True)
class SingleFunctionLearner(Learner):
    """A learner for novelty detection or regression. Its `fit_binary` receives the targets as `problem.y`."""

    def fit_validated(
        self,
        X: ArrayLike,
        points: FloatArray,
        targets: TargetArray,
        classes: LabelArray,
        start: Model | None,
        monitor: Monitor | None,
        sample_weight: ArrayLike | None,
    ) -> Model:
        """Validate `sample_weight`, and call `fit_encoded`. `points` is the validated copy of `X`."""
        check_size(*points.shape)
        weights = validate_sample_weights(sample_weight, len(points))
        model = self.fit_encoded(points, targets, classes, start, monitor or Monitor(), get_column_names(X), weights)
        return model.record_fit_inputs(FitInputs(self, points, targets, weights))

    def fit_encoded(
        self,
        X: FloatArray,
        codes: TargetArray,
        classes: LabelArray,
        start: Model | None,
        monitor: Monitor,
        feature_names: ColumnNames | None = None,
        sample_weights: FloatArray | None = None,
    ) -> Model:
        """Fit validated points `X`. `codes` are their targets, as `Task.get_targets` defines them."""
        if not len(X):
            raise Refusal(f"There are no points yet, and {self.task.title} needs at least 1.")
        if sample_weights is not None and not sample_weights.any():
            raise Refusal(f"sample_weight is 0 for all {len(X):,} rows, so no row is left to fit.")
        learner, weights = self.for_data(X, sample_weights), self.build_row_weights(codes, classes, sample_weights)
        preprocessor = learner.fit_preprocessor(X, sample_weights)
        points, rows = preprocessor.transform_points(X), np.arange(len(X))
        problem = BinaryProblem(
            points, codes.astype(np.float64), classes, preprocessor, rows, feature_names=feature_names, weights=weights
        )
        if sample_weights is not None:
            problem = problem.select_rows(sample_weights > 0)
        return learner.fit_binary(problem, start, monitor)
