"""The values quoted in the lessons, compared with results computed in R."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import confusion_matrix

from marginlab.core import LDA, SVM, LogisticRegression, MaximalMargin, Perceptron, Refusal
from marginlab.core.model_selection.parameter_grids import ISLR_LAB_COSTS
from tests.support.reference_data import EXPECTED, load_table

IRIS_FEATURES = ["sepal_length", "sepal_width", "petal_length", "petal_width"]


@pytest.mark.parametrize("case", EXPECTED["perceptron"], ids=lambda case: case["positive"])
def test_perceptron_on_iris_matches_reference(case):
    X, species = load_table(case["file"])
    rows = slice(100 if case["rows"] == "first 100" else None)
    X = X[rows][:, [IRIS_FEATURES.index(name) for name in case["features"]]]
    model = Perceptron(eta=case["eta"], epochs=case["epochs"]).fit(X, species[rows] == case["positive"])
    assert model.updates_per_epoch == case["updates_per_epoch"]
    assert [model.b, *model.w] == approx([case["b"], *case["w"]], rel=1e-9)
    assert model.training_errors == case["training_errors"]


@pytest.mark.parametrize("case", EXPECTED["svm"], ids=lambda case: f"{case['file']}-{case['kernel']}-{case['cost']}")
def test_svm_matches_reference(case):
    params = {name: case[name] for name in ("kernel", "cost", "gamma", "degree", "standardize") if name in case}
    X, labels = load_table(case["file"])
    model = SVM(square_terms="features" in case, **params).fit(X, labels)
    assert len(model.support) == case["support_vectors"]
    assert model.training_errors == (model.predict(X) != labels).sum() == case["training_errors"]
    if "w" in case:
        assert [model.b, *model.w, model.margin] == approx([case["b"], *case["w"], case["margin"]], rel=1e-4)
        assert (model.support + 1).tolist() == case["support_rows"]
    if "test_file" in case:
        X, labels = load_table(case["test_file"])
        assert confusion_matrix(labels, model.predict(X)).tolist() == case["test_confusion"]


@pytest.mark.parametrize("case", EXPECTED["budget"], ids=lambda case: str(case["budget"]))
def test_slack_budget_matches_reference(case):
    learner, data = SVM(budget=case["budget"]), load_table(case["file"])
    if "refused" in case:
        with pytest.raises(Refusal, match=f"(?i){case['refused']}.*{case.get('smallest_budget', '')}"):
            learner.fit(*data)
        return
    model = learner.fit(*data)
    assert model.margin == approx(case["margin"], rel=1e-4)
    assert model.slack.sum() == approx(case["budget"], rel=1e-8)
    assert model.training_errors <= case["budget"]
    assert model.equivalent_cost == approx(case.get("equivalent_cost", model.alpha.max()), rel=1e-4)


def test_maximal_margin_equals_zero_slack_budget():
    model = MaximalMargin().fit(*load_table("lab_separable_train.csv"))
    assert model.margin == approx(EXPECTED["budget"][-1]["margin"], rel=1e-4)


def test_logistic_regression_matches_reference():
    case, (X, labels) = EXPECTED["logistic_regression"], load_table("lab_test.csv")
    model = LogisticRegression().fit(*load_table(case["file"]))
    assert [model.b, *model.w] == approx([case["b"], *case["w"]], rel=1e-4)
    assert np.mean(model.predict(X) == labels) == case["test_accuracy"]


def test_lda_matches_reference():
    case, (X, labels) = EXPECTED["lda"], load_table("lab_test.csv")
    model = LDA().fit(*load_table(case["file"]))
    assert model.w / np.linalg.norm(model.w) == approx(case["direction"], rel=1e-4)
    assert model.training_errors == case["training_errors"]
    assert np.mean(model.predict(X) == labels) == case["test_accuracy"]


@pytest.mark.parametrize(("order", "errors"), [(["virginica"], 20), (["setosa", "virginica"], 26)])
def test_cascade_on_iris_matches_reference(order, errors):
    learner = Perceptron(eta=0.01, epochs=50, multiclass="cascade", order=order)
    assert learner.fit(*load_table("iris.csv")).training_errors == errors


def test_default_cost_grid_matches_islr_lab():
    assert list(ISLR_LAB_COSTS) == approx(EXPECTED["cost_grid"], rel=1e-6)
