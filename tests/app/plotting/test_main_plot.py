"""The points, the legend and the messages of the main plot."""

import numpy as np
import pytest
from pytest import approx
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM
from marginlab.core.datasets import built_in
from tests.support.reference_data import load_table
from tests.support.view_models import build_view_model, create_iris_perceptron_document, find_marks, load_document


def test_constant_column_has_nonzero_window_and_xor_has_no_boundary():
    assert (build_view_model(load_document("constant_column.csv", SVM())).scenes[0].window.size > 1).all()
    view_model = build_view_model(load_document("xor_linear.csv", SVM()))
    assert not find_marks(view_model, "boundary")
    assert "no boundary" in view_model.scenes[0].message


def test_coincident_points_are_marked():
    view_model = build_view_model(create_iris_perceptron_document())
    unique_positions, counts = np.unique(load_table("iris.csv")[0][:100, [0, 2]], axis=0, return_counts=True)
    assert (
        np.unique(find_marks(view_model, "duplicate")[0].points, axis=0).tolist()
        == unique_positions[counts > 1].tolist()
    )


def test_fit_label_lists_same_parameters_as_pin_label():
    document = (
        Document.from_dataset(built_in("moons"), SVM(kernel="polynomial", degree=2)).with_pin().with_params(cost=10)
    )
    labels = [entry.label for entry in PlotPipeline().build_view_model(document).scenes[0].legend]
    assert labels[-2:] == ["SVM, polynomial, degree 2, cost 10", "SVM, polynomial, degree 2, cost 1"]


@pytest.mark.parametrize("name", ["moons", "iris"])
def test_predicted_layer_draws_points_as_predicted_class(name):
    data = built_in(name)
    view_model = PlotPipeline().build_view_model(
        Document.from_dataset(data, SVM(cost=0.05)).with_layer("predicted", True)
    )
    predicted_labels = SVC(kernel="linear", C=0.05, tol=1e-8).fit(data.X, data.codes).predict(data.X)
    assert (predicted_labels != data.codes).any()
    points_by_style = {mark.style: mark.points for mark in view_model.scenes[0].point_marks if mark.role == "point"}
    for code, style in enumerate(data.styles):
        assert points_by_style[style] == approx(view_model.projected_points.positions[predicted_labels == code])
    assert "predicted class" in view_model.scenes[0].footnote
