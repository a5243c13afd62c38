"""The base class of learners: parameter validation, preprocessing, and the reduction of many classes to two."""

import functools
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import FloatArray, IntArray, LabelArray
from marginlab.core.decision_functions.feature_maps import FeatureMap, FormulaMap, MonomialMap, parse_feature_map
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_list, truncate_text
from marginlab.core.kernels import Kernel
from marginlab.core.learners.docstrings import build_learner_docstring
from marginlab.core.learners.multiclass.fitting import fit_members
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.multiclass.strategies import MULTICLASS_STRATEGIES
from marginlab.core.learners.probabilities.model import LazyCalibrator
from marginlab.core.models import BinaryModel, BinaryProblem, FitInputs, Model
from marginlab.core.parameters import (
    BooleanDomain,
    ChoiceDomain,
    NameListDomain,
    NumericRange,
    ParameterSpec,
    TextDomain,
    declare_parameter,
    get_parameter_specs,
)
from marginlab.core.preprocessing import Preprocessor
from marginlab.core.progress import Monitor
from marginlab.core.tasks import Task
from marginlab.core.validation import ColumnNames, check_size, encode_labels, get_column_names, validate_points
from marginlab.core.weighting import RowWeights, UnsupportedWeights, drop_zero_weight_classes, validate_sample_weights


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """The base class of learners: an immutable set of parameters with a `fit` method.

    A subclass is a frozen, keyword-only dataclass. It sets `name` and `title`, declares its parameters with
    `declare_parameter`, and implements `fit_binary`. The Parameters section of its docstring is generated from the
    declarations. The constructor raises `Refusal` for a value outside a parameter's domain.
    """

    name: ClassVar[str]  # The identifier in saved files and on the command line.
    title: ClassVar[str]
    model_type: ClassVar[type[BinaryModel]] = BinaryModel  # The class of `fit_binary`'s result, or a base of it.
    is_scale_sensitive: ClassVar[bool] = True  # Rescaling a feature changes the predictions.
    has_primal_updates: ClassVar[bool] = False  # Each training step adds to a weight vector w.
    has_dual_coefficients: ClassVar[bool] = False  # The model has an α for each row, but no support vectors.
    loss_name: ClassVar[str | None] = None  # The key of its loss function in `losses.LOSSES`.
    has_objective: ClassVar[bool] = False  # The fit minimizes the total loss, plus any penalty, over the weights.
    has_exact_reference: ClassVar[bool] = False  # The models implement `compute_optimum`, for comparison.
    needs_loss_rescaling: ClassVar[bool] = False  # The loss is minimized only by a shifted and scaled f.
    target_unit_params: ClassVar[tuple[str, ...]] = ()  # The parameters that scale with a regression's target.
    is_external: ClassVar[bool] = False  # The learner runs user code, so it is not serializable.
    supports_sample_weights: ClassVar[bool] = False  # `fit_binary` respects `BinaryProblem.row_weights`.

    feature_map: str = declare_parameter(
        "",
        "φ(x)",
        TextDomain(parse_feature_map, "x1, x1*x2", allows_empty=True),
        "Formulas in x1, x2, …, separated by commas, that replace the features. Standardizing applies to the result.",
        short_name="feature map",
        is_applicable=lambda self: self.is_linear,
    )
    polynomial_features: int = declare_parameter(
        1,
        "Polynomial features",
        NumericRange(1, 100, is_integer=True),
        "Replaces the features by all their monomials of degree 1 to this degree.",
        slider_range=NumericRange(1, 10, is_integer=True),
        short_name="polynomial features",
        is_applicable=lambda self: self.is_linear and not self.feature_map,
    )
    square_terms: bool = declare_parameter(
        False,
        "Squares x₁², x₂²",
        BooleanDomain(),
        "Adds the square of each feature.",
        is_applicable=lambda self: self.is_linear and not self.feature_map and self.polynomial_features == 1,
    )
    product_terms: bool = declare_parameter(
        False,
        "Products x₁·x₂",
        BooleanDomain(),
        "Adds the product of each pair of features.",
        is_applicable=lambda self: self.is_linear and not self.feature_map and self.polynomial_features == 1,
    )
    standardize: bool | None = declare_parameter(
        None,
        "Standardize",
        BooleanDomain(),
        "Gives each feature mean 0 and standard deviation 1 before the fit. "
        "Off by default, unless it is selected automatically together with γ.",
    )
    multiclass: str = declare_parameter(
        "one-vs-one",
        "Multiclass",
        ChoiceDomain({name: strategy.title for name, strategy in MULTICLASS_STRATEGIES.items()}),
        "How binary classifiers are combined for more than two classes.",
        is_main=True,
        is_applicable=lambda self: self.task.has_classes,
    )
    order: tuple[str, ...] = declare_parameter(
        (),
        "Order",
        NameListDomain(),
        "The order in which the cascade splits classes off.",
        is_main=True,
        is_applicable=lambda self: self.task.has_classes and self.multiclass == "cascade",
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = build_learner_docstring(cls)

    def __post_init__(self) -> None:
        attributes = vars(self)
        for name, default, spec in _get_parameter_defaults(type(self)):
            if attributes[name] is not default:
                attributes[name] = spec.validate_value(attributes[name])

    @abstractmethod
    def fit_binary(self, problem: BinaryProblem, start: Model | None, monitor: Monitor) -> BinaryModel:
        """Fit a binary model to `problem`. `start` is an optional warm-start model, which must not change the result.

        This method must be thread-safe.
        """

    @property
    def task(self) -> Task:
        """The task of this learner's models: classification, novelty detection or regression."""
        return self.model_type.task

    @property
    def has_binary_reduction(self) -> bool:
        """Whether a fit equals the combined results of `fit_binary` on the subproblems of `multiclass`."""
        return self.task.has_classes and not self.is_external

    @property
    def has_support_vectors(self) -> bool:
        """Whether this learner's models have support vectors."""
        return self.has_margins or self.model_type.has_support_vectors

    @property
    def has_margins(self) -> bool:
        """Whether this learner's binary models have support vectors and margins at f = ±1."""
        return self.model_type.has_margins

    @property
    def has_log_odds(self) -> bool:
        """Whether f estimates the log odds of the +1 class, so that probabilities need no Platt scaling."""
        return self.loss_name == "logistic"

    @property
    def has_rational_solution(self) -> bool:
        """Whether this learner's models can derive a worked solution in exact fractions."""
        return False

    @property
    def has_bias(self) -> bool:
        """Whether the bias b is fitted, as opposed to fixed at 0."""
        return True

    @property
    def kernel_function(self) -> Kernel | None:
        """The kernel, or None if the learner does not use one."""
        return None

    @property
    def is_linear(self) -> bool:
        """Whether f is linear in the preprocessed features."""
        return True

    @property
    def is_balanced(self) -> bool:
        """Whether the rows are weighted so that both classes have the same total weight."""
        return False

    @property
    def has_auto_params(self) -> bool:
        """Whether some parameter is estimated from the training points."""
        return False

    @property
    def has_data_dependent_scaling(self) -> bool:
        """Whether the scaling or the kernel depends on every training row, and so differs between folds."""
        return bool(self.standardize) or self.has_auto_params

    def for_data(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Resolve the parameters that are estimated from the data.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The training points.
        sample_weight : array-like of shape (n_rows,), optional
            The weight of each row, as in `fit`.

        Returns
        -------
        Learner
            The learner with the values of `gamma` and `standardize` that a fit to `X` uses.
        """
        return self

    def fit(
        self,
        X: ArrayLike,
        labels: ArrayLike,
        start: Model | None = None,
        monitor: Monitor | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Model:
        """Fit a model. The learner itself does not change.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_features)
            The training points.
        labels : array-like of shape (n_rows,)
            The class of each row, of any sortable type.
        start : Model, optional
            An earlier model to warm-start from. It can save time, and does not change the result.
        monitor : Monitor, optional
            Reports progress to another thread, which can also cancel the fit.
        sample_weight : array-like of shape (n_rows,), optional
            The weight of each row: 2 duplicates the row, and 0 excludes the row. The `alpha` and `support`
            of a binary model refer to its `rows`, which omit the rows of weight 0.

        Returns
        -------
        Model
            A binary model for two classes, and a multiclass model for more.

        Raises
        ------
        Refusal
            If the input is invalid or the problem has no solution. The message gives the cause.
        Canceled
            If `monitor` is canceled.
        """
        points = validate_points(X)
        check_size(*points.shape)
        classes, codes = encode_labels(labels, len(points))
        sample_weights = validate_sample_weights(sample_weight, len(points))
        classes, codes = drop_zero_weight_classes(classes, codes, sample_weights)
        return self.fit_encoded(
            points, codes, classes, start, monitor or Monitor(), get_column_names(X), sample_weights
        ).record_fit_inputs(FitInputs(self, points, codes, sample_weights))

    def fit_encoded(
        self,
        X: FloatArray,
        codes: IntArray,
        classes: LabelArray,
        start: Model | None,
        monitor: Monitor,
        feature_names: ColumnNames | None = None,
        sample_weights: FloatArray | None = None,
    ) -> Model:
        """Fit validated points `X`, whose `codes` are indices into `classes`. See `fit`."""
        require_two_classes(classes)
        if self.has_auto_params:
            learner = self.for_data(X, sample_weights)
            return learner.fit_encoded(X, codes, classes, start, monitor, feature_names, sample_weights)
        weights = self.build_row_weights(codes, classes, sample_weights)
        model = self._fit_resolved(X, codes, classes, start, monitor, feature_names, weights)
        calibrator = LazyCalibrator(self.fit_binary, self.has_log_odds, X, codes)
        for fitted_model in (model, *model.binary_models):
            fitted_model.set_probability_estimator(calibrator)
        return model

    def build_row_weights(self, codes: IntArray, classes: LabelArray, sample_weights: FloatArray | None) -> RowWeights:
        """Return `sample_weights` with the class weight of each row, whose `codes` are indices into `classes`."""
        if not (sample_weights is None or self.supports_sample_weights or np.isin(sample_weights, (0, 1)).all()):
            raise UnsupportedWeights(self.title, float(np.setdiff1d(sample_weights, (0, 1))[0]))
        return RowWeights(sample_weights)

    def _fit_resolved(
        self,
        X: FloatArray,
        codes: IntArray,
        classes: LabelArray,
        start: Model | None,
        monitor: Monitor,
        feature_names: ColumnNames | None,
        weights: RowWeights,
    ) -> Model:
        """Fit `X` and `codes` after `for_data` has resolved every automatic parameter."""
        preprocessor = self.fit_preprocessor(X, weights.sample)
        if len(classes) > 2:
            return self._fit_members(X, codes, classes, preprocessor, start, monitor, feature_names, weights)
        points, rows = preprocessor.transform_points(X), np.arange(len(X))
        problem = BinaryProblem(
            points, 2.0 * codes - 1, classes, preprocessor, rows, self.is_balanced, feature_names, weights
        )
        if weights.sample is not None:
            problem = problem.select_rows(weights.sample > 0)
        return self.fit_binary(problem, start, monitor)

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
        """Fit more than two `classes`. A learner with its own multiclass method overrides this method."""
        return fit_members(self, X, codes, classes, preprocessor, start, monitor, feature_names, weights)

    def compute_optimal_weights(self, model: BinaryModel) -> FloatArray | None:
        """Return the optimal (b, w) for the problem of the linear `model`, or None if they are not unique.

        A learner whose fit can terminate before it converges overrides this method.
        """
        return model.augmented_weights

    def create_feature_map(self, feature_count: int) -> FeatureMap | None:
        """Return the map that the active parameters define on `feature_count` features, or None for the identity."""
        if not self.is_linear:
            return None
        if self.feature_map:
            return FormulaMap.from_text(feature_count, self.feature_map)
        if self.polynomial_features > 1:
            return MonomialMap.from_degree(feature_count, self.polynomial_features)
        if self.square_terms or (self.product_terms and feature_count > 1):
            return MonomialMap.from_quadratic_terms(feature_count, self.square_terms, self.product_terms)
        return None

    def fit_preprocessor(self, X: FloatArray, sample_weights: FloatArray | None = None) -> Preprocessor:
        """Return the feature map and the standardization of this learner, estimated from `X` and `sample_weights`."""
        return Preprocessor.from_points(X, self.create_feature_map(X.shape[1]), bool(self.standardize), sample_weights)

    def get_active_parameters(self) -> dict[str, ParameterSpec]:
        """Return the specs of the applicable parameters by name, with those declared by `Learner` last."""
        return {name: spec for name, spec in _get_ordered_specs(type(self)) if spec.is_applicable(self)}

    def with_settings(self, /, **changes: Any) -> Self:
        """Return a copy with some parameters changed.

        Parameters
        ----------
        **changes
            The new value of each parameter, by name.

        Returns
        -------
        Learner
            A learner of the same class.

        Raises
        ------
        Refusal
            If a name is not a parameter of this learner, or a value is outside its domain.
        """
        if unknown_names := changes.keys() - get_parameter_specs(type(self)).keys():
            raise Refusal(f"The {self.title.lower()} has no parameter {format_list(sorted(unknown_names))}.")
        return replace(self, **changes)

    def with_available_classes(self, classes: LabelArray) -> Self:
        """Return a copy whose `order` omits the names that are not in `classes`."""
        return (
            replace(self, order=tuple(filter(set(map(str, classes)).__contains__, self.order))) if self.order else self
        )


def require_two_classes(classes: LabelArray) -> None:
    """Raise `Refusal` unless there are at least two `classes`."""
    if len(classes) == 0:
        raise Refusal("The training set has no points. Add points of at least two classes.")
    if len(classes) == 1:
        raise Refusal(
            f"The training set has only one class, {truncate_text(str(classes[0]))}. Add points of a second class."
        )


@functools.cache
def _get_parameter_defaults(learner_type: type[Learner]) -> list[tuple[str, Any, ParameterSpec]]:
    """Return the name, the default value and the specification of each parameter of `learner_type`."""
    return [(name, getattr(learner_type, name), spec) for name, spec in get_parameter_specs(learner_type).items()]


@functools.cache
def _get_ordered_specs(learner_type: type[Learner]) -> list[tuple[str, ParameterSpec]]:
    return sorted(get_parameter_specs(learner_type).items(), key=lambda item: item[0] in get_parameter_specs(Learner))
