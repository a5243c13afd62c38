"""The learner and the models that wrap an external estimator."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.decision_functions import DecisionFunction
from marginlab.core.errors import Refusal
from marginlab.core.formatting import Explanation, truncate_text
from marginlab.core.learners.base import Learner
from marginlab.core.learners.external.adapter import EstimatorAdapter, EstimatorScorer, restore_labels
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.multiclass.strategies import OneVsAll
from marginlab.core.models import BinaryModel, BinaryProblem, Model
from marginlab.core.parameters import ParameterSpec
from marginlab.core.preprocessing import Preprocessor
from marginlab.core.progress import Monitor
from marginlab.core.validation import ColumnNames
from marginlab.core.weighting import RowWeights

_METHOD_DESCRIPTIONS = {
    "decision_function": "The regions come from its predict method, and the shading from decision_function.",
    "predict_proba": "The regions come from its predict method, and the shading from predict_proba.",
    "predict": "The regions come from its predict method.",
}


@dataclass(frozen=True, eq=False)
class ScoreDifference(DecisionFunction):
    """The score of the class at `class_index`, minus the largest score of any other class."""

    scorer: EstimatorScorer
    class_index: int

    @property
    def is_continuous(self) -> bool:
        return False

    def __call__(self, X: FloatArray, monitor: Monitor | None = None) -> FloatArray:
        if monitor:
            monitor.raise_if_canceled()
        scores = self.scorer.compute_scores(X)
        return np.asarray(scores[:, self.class_index] - np.delete(scores, self.class_index, axis=1).max(axis=1))


@dataclass(frozen=True, eq=False)
class ExternalBinaryModel(BinaryModel):
    """An external estimator's decision between two classes, or between one class and the rest."""

    title: str
    method_name: str  # The estimator's method that supplies the scores.

    def build_explanation(self) -> Explanation:
        return Explanation(f"{self.title}.", _METHOD_DESCRIPTIONS[self.method_name], (self.build_error_stat(),))


class ExternalMulticlassModel(MulticlassModel):
    """An external estimator of more than two classes. Each of `members` is positive in the region of one class."""

    def _describe_scores(self, x: FloatArray) -> list[str]:
        return []  # The members' values are score differences, and not the estimator's own scores.

    def build_explanation(self) -> Explanation:
        return replace(self.members[0].build_explanation(), stats=(self.build_error_stat(),))


@dataclass(frozen=True, kw_only=True)
class ExternalLearner(Learner):
    """A learner that fits copies of an object with `fit` and `predict`. Create one with `from_adapter`."""

    name = "external"
    model_type = ExternalBinaryModel
    is_external = True
    is_scale_sensitive = False  # Unknown, so no advice to standardize is given.
    adapter: ClassVar[EstimatorAdapter]

    @classmethod
    def from_adapter(cls, adapter: EstimatorAdapter) -> "ExternalLearner":
        """Return a learner for `adapter`, as an instance of a new subclass, because algorithms are keyed by class."""
        if isinstance(adapter.estimator, type):
            raise Refusal(f"The estimator is the class {adapter.estimator.__name__}. Pass an instance of it.")
        for method_name in ("fit", "predict"):
            if not callable(getattr(adapter.estimator, method_name, None)):
                raise Refusal(f"The estimator {truncate_text(repr(adapter.estimator))} has no {method_name} method.")
        learner: ExternalLearner = type(cls.__name__, (cls,), {"adapter": adapter, "title": adapter.title})()
        return learner

    @property
    def is_linear(self) -> bool:
        return False

    def get_active_parameters(self) -> dict[str, ParameterSpec]:
        return {"standardize": super().get_active_parameters()["standardize"]}

    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> BinaryModel:
        scorer = self.adapter.fit_copy(problem.X, (problem.y > 0).astype(np.int64), problem.classes, monitor)
        return ExternalBinaryModel(problem, ScoreDifference(scorer, 1), self.title, scorer.method_name)

    def _fit_members(
        self,
        X: FloatArray,
        codes: IntArray,
        classes: LabelArray,
        preprocessor: Preprocessor,
        start: Model | None,
        monitor: Monitor,
        feature_names: ColumnNames | None,
        weights: RowWeights,
    ) -> MulticlassModel:
        """Fit one estimator to all the `classes`, because the estimator has its own multiclass method."""
        rows = slice(None) if weights.sample is None else weights.sample > 0
        scorer = self.adapter.fit_copy(preprocessor.transform_points(X[rows]), codes[rows], classes, monitor)
        return self._build_multiclass_model(scorer, X, codes, classes, preprocessor, feature_names)

    def wrap_fitted_estimator(self, X: FloatArray, codes: IntArray, classes: LabelArray) -> Model:
        """Return a model that wraps the fitted `adapter.estimator`. `codes` index `classes` for each row of `X`."""
        labels = restore_labels(classes.tolist(), self.adapter.label_by_name)
        scorer, preprocessor = (
            EstimatorScorer(self.adapter, self.adapter.estimator, labels, X),
            Preprocessor(X.shape[1]),
        )
        if len(classes) > 2:
            return self._build_multiclass_model(scorer, X, codes, classes, preprocessor, None)
        problem = BinaryProblem(X, 2.0 * codes - 1, classes, preprocessor, np.arange(len(X)))
        return ExternalBinaryModel(problem, ScoreDifference(scorer, 1), self.title, scorer.method_name)

    def _build_multiclass_model(
        self,
        scorer: EstimatorScorer,
        X: FloatArray,
        codes: IntArray,
        classes: LabelArray,
        preprocessor: Preprocessor,
        feature_names: ColumnNames | None,
    ) -> MulticlassModel:
        """Return the model that splits the scores of `scorer` into one function for each of `classes`."""
        strategy, points, rows = (
            OneVsAll(tuple(range(len(classes)))),
            preprocessor.transform_points(X),
            np.arange(len(X)),
        )
        members = []
        for subproblem in strategy.get_subproblems():
            signs, class_names = subproblem.compute_signs(codes), subproblem.get_class_names(classes)
            problem = BinaryProblem(points, signs, class_names, preprocessor, rows, feature_names=feature_names)
            function = ScoreDifference(scorer, subproblem.positive)
            members.append(ExternalBinaryModel(problem, function, self.title, scorer.method_name))
        return ExternalMulticlassModel(self, strategy, tuple(members), classes, X, codes)
