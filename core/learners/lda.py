"""Linear discriminant analysis: two normal classes, with means μ₋ and μ₊ and one covariance Σ.

w = Σ⁻¹(μ₊ − μ₋)        f(x) = w·(x − (μ₊ + μ₋)/2) + log(n₊/n₋)
"""

import math
from dataclasses import dataclass, replace

from marginlab.core.decision_functions import LinearFunction
from marginlab.core.formatting import Explanation
from marginlab.core.learners.base import Learner
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.models import BinaryModel, BinaryProblem, Model
from marginlab.core.preprocessing import whiten_features
from marginlab.core.progress import Monitor

_MIN_WITHIN_SCATTER = 1e-9  # As a fraction of the total scatter. Below it, Σ counts as singular.


@dataclass(frozen=True, kw_only=True)
class LDA(Learner):
    """Linear discriminant analysis. The covariance Σ is pooled over both classes, with n − 2 degrees of freedom.

    Examples
    --------
    >>> LDA().fit([[0.0], [1.0], [3.0], [4.0]], list("aabb")).w.round(9).tolist()
    [6.0]
    """

    name = "lda"
    title = "Linear discriminant"
    loss_name = "squared"
    needs_loss_rescaling = True  # f is in log odds.
    is_scale_sensitive = False

    @property
    def has_log_odds(self) -> bool:
        return True

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> "DiscriminantModel":
        Z, mean, rotation = whiten_features(problem.X)
        negative_points, positive_points = Z[problem.y < 0], Z[problem.y > 0]
        mean_difference = positive_points.mean(axis=0) - negative_points.mean(axis=0)
        midpoint = (positive_points.mean(axis=0) + negative_points.mean(axis=0)) / 2
        # After whitening, the total scatter is I, and the within-class scatter differs only along `mean_difference`.
        # If it is 0 along that direction, the lower limit keeps the weights finite.
        within_scatter = max(
            1 - len(negative_points) * len(positive_points) / len(Z) * float(mean_difference @ mean_difference),
            _MIN_WITHIN_SCATTER,
        )
        weights = mean_difference * max(len(Z) - 2, 1) / within_scatter
        intercept = math.log(len(positive_points) / len(negative_points)) - float(weights @ midpoint)
        function = LinearFunction.from_weights(rotation @ weights, intercept, mean).with_snapped_weights(problem.X)
        return DiscriminantModel(
            problem, function, is_singular=within_scatter == _MIN_WITHIN_SCATTER, feature_rank=Z.shape[1]
        )


@dataclass(frozen=True, eq=False)
class DiscriminantModel(BinaryModel, TrainingDiagnosable):
    """A fitted linear discriminant, with the rank information that its diagnostics need."""

    is_singular: bool  # The class means differ along a direction with no variance within the classes.
    feature_rank: int  # The rank of the centered features.

    def diagnose_training(self) -> Diagnostic | None:
        if self.is_singular:
            detail = (
                "A feature, or a combination of features, is constant within each class and separates them. The"
                " within-class covariance has no inverse, so the magnitude of the weights is arbitrary."
            )
            return Diagnostic("singular_covariance", "Singular covariance.", detail)
        if self.feature_rank < self.problem.X.shape[1]:
            detail = (
                "A feature is constant or a combination of others, so the within-class covariance is singular and"
                " other weights give the same fit."
            )
            return Diagnostic("collinearity", "Collinear features.", detail, "note")
        return None

    def build_explanation(self) -> Explanation:
        if (diagnostic := self.diagnose_training()) and diagnostic.is_warning:
            return replace(super().build_explanation(), headline=diagnostic.headline, sentence=diagnostic.detail)
        description_text = "The boundary comes from the class means and shared covariance, so even an outlier moves it."
        return replace(super().build_explanation(), headline="Two Gaussian classes.", sentence=description_text)
