"""Contract tests for every learner in `CLASSIFIERS`."""

import dataclasses
import pydoc
import re

import numpy as np
import pytest
from pytest import approx

from marginlab.core import SVM, Refusal, tune
from marginlab.core.learners import CLASSIFIERS
from marginlab.core.learners.multiclass.strategies import MULTICLASS_STRATEGIES
from marginlab.core.model_selection.parameter_grids import get_tunable_parameters
from tests.support.reference_data import make_blobs

parametrize_learners = pytest.mark.parametrize("learner_type", CLASSIFIERS.values())


def create_converging_learner(learner_type, **params):
    return learner_type(**params, **({"epochs": 5000} if "epochs" in learner_type().get_active_parameters() else {}))


@parametrize_learners
@pytest.mark.parametrize("labels", [(9, 10), ("9", "10"), ("-1", "+1"), (False, True), ("a2", "a10"), ("cat", "Dog")])
def test_last_sorted_class_is_positive_and_label_type_is_preserved(learner_type, labels):
    model = learner_type().fit([[2], [3], [-2], [-3]], [labels[1], labels[1], labels[0], labels[0]])
    assert model.predict([[-9], [9]]).tolist() == list(labels)
    assert model.decision_function([[9]])[0] > 0


@parametrize_learners
@pytest.mark.parametrize("strategy", MULTICLASS_STRATEGIES)
@pytest.mark.parametrize("standardize", [False, True])
def test_every_learner_supports_every_multiclass_strategy(learner_type, strategy, standardize):
    centers = np.array([[0, 6], [6, -3], [-6, -3]])
    labels = np.arange(45) % 3
    X = centers[labels] + np.random.default_rng(0).normal(size=(45, 2)) / 2
    model = learner_type(multiclass=strategy, standardize=standardize).fit(X, labels)
    assert model.predict(centers).tolist() == [0, 1, 2]
    xs = np.linspace(-8, 8, 9) + 0.01
    grid = np.stack(np.meshgrid(xs, xs), axis=-1).reshape(-1, 2)
    assert (model.field(xs, xs).argmax(axis=-1).ravel() == model.predict(grid)).all()


@parametrize_learners
@pytest.mark.parametrize("X", [[[0, 0], [1, 1]], [[0, 5], [1, 5], [3, 5], [4, 5]], [[0, 0], [1, 2], [3, 6], [4, 8]]])
def test_two_points_constant_columns_and_collinear_features_are_separated(learner_type, X):
    labels = sorted([0, 1] * (len(X) // 2))
    model = create_converging_learner(learner_type).fit(X, labels)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.predict(X).tolist() == labels


@parametrize_learners
def test_weights_use_original_units_with_quadratic_terms_appended(learner_type):
    X, y = make_blobs(0, distance=6)
    X = X * [100, 0.1] + [5, -3]
    model = learner_type(standardize=True, square_terms=True, product_terms=True).fit(X, y)
    expanded_points = np.column_stack([X, X**2, X.prod(axis=1)])
    figures = model.figures()
    if "w" not in figures:
        pytest.skip("The model has no weights.")
    assert expanded_points @ figures["w"] + figures["b"] == approx(model.decision_function(X), abs=1e-7)


@parametrize_learners
def test_learner_is_tuned_over_its_first_tunable_parameter(learner_type):
    X, y = make_blobs(0, 30, distance=8)
    tuning = tune(learner_type(), X, y, folds=3)
    assert list(tuning.grid) == list(get_tunable_parameters(learner_type()))[:1]
    assert np.nanmax(tuning.scores) == 1
    assert tuning.best.fit(X, y).training_errors == 0


@parametrize_learners
@pytest.mark.parametrize(
    ("X", "labels", "expected_message"),
    [
        ([], [], "no points"),
        ([[1], [2]], ["a", "a"], "one class"),
        ([[1], [np.nan]], "ab", r"X\[1, 0\] is nan"),
        ([[1], [2]], ["a"], "one label for each"),
        ([1, 2], ["a", "b"], "one row per point"),
        ([["x"], ["y"]], ["a", "b"], "is the text “x”, not a number"),
        ([[1], [2, 3]], ["a", "b"], "same length in every row"),
        ([[1], [2], [3]], [1.0, np.nan, 2.0], "missing"),
        (np.zeros((40, 1)), np.arange(40), "limit is 32"),
    ],
)
def test_invalid_input_is_refused_with_its_cause(learner_type, X, labels, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        learner_type().fit(X, labels)


@pytest.mark.parametrize(
    "params", [{"cost": 0}, {"cost": np.nan}, {"degree": 2.5}, {"gamma": "1"}, {"kernel": "cubic"}]
)
def test_invalid_parameter_values_are_refused(params):
    with pytest.raises(Refusal, match="must be"):
        SVM(**params)


def test_learners_are_frozen_and_models_copy_the_training_points():
    X, y = make_blobs(0)
    model = (learner := SVM(kernel="radial")).fit(X, y)
    with pytest.raises(dataclasses.FrozenInstanceError):
        learner.cost = 2
    initial_values = model.decision_function([[0, 0], [1, 1]])
    X += 5
    assert model.decision_function([[0, 0], [1, 1]]).tolist() == initial_values.tolist()


@parametrize_learners
def test_help_lists_every_parameter_with_its_default(learner_type):
    help_text = pydoc.render_doc(learner_type, renderer=pydoc.plaintext)
    for field in dataclasses.fields(learner_type):
        assert re.search(rf" {field.name} : .*default={re.escape(repr(field.default))}\n", help_text), field.name


@parametrize_learners
def test_binary_models_have_the_declared_capabilities(learner_type):
    learner, X = learner_type(), np.array([[0.0, 6], [0, 7], [6, -3], [7, -3], [-6, -3], [-7, -3]])
    for labels, model_count in (list("aabbbb"), 1), (list("aabbcc"), 3):
        model = learner.fit(X, labels)
        assert [member.has_margins for member in model.binary_models] == [learner.has_margins] * model_count
        assert (model.as_binary is model) == (model_count == 1)
        expected_values = np.array([member.decision_function(X) for member in model.binary_models])
        assert model.compute_member_values(X) == approx(expected_values)
