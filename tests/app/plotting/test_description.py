"""The plain-text description of a plot."""

import numpy as np
import pytest
from sklearn import svm

from marginlab.app.plotting.description import describe_plot
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core.learners import SVR, OneClassSVM
from tests.support.example_documents import create_four_point_document
from tests.support.view_models import build_view_model


def test_description_states_classes_boundary_support_vectors_and_errors():
    description = describe_plot(build_view_model(create_four_point_document()))
    assert description.startswith("Plot of x₂ against x₁. 4 training points (2 of class A, 2 of class B).")
    assert "the prediction is B where −2 + x₁ + 0 x₂ is above 0, and A on the other side." in description
    assert description.endswith("Support vectors: 2, margin M: 1, 0 of 4 misclassified.")


def test_regression_description_has_support_vector_count_and_rmse_of_scikit_learn():
    document = create_four_point_document().with_problem(learner=SVR(kernel="linear"))
    X, y = document.data.X[:, :1], document.data.X[:, 1]
    reference_model = svm.SVR(kernel="linear", tol=1e-9).fit(X, y)
    expected_rmse = np.sqrt(np.mean((reference_model.predict(X) - y) ** 2))
    description = describe_plot(build_view_model(document))
    assert f"Support vectors: {len(reference_model.support_)}, RMSE: {expected_rmse:.3g}" in description
    assert "class" not in description


def test_one_class_description_counts_outliers():
    description = describe_plot(build_view_model(create_four_point_document().with_problem(learner=OneClassSVM())))
    assert "separates inliers from outliers" in description
    assert "of 4 outliers" in description


@pytest.mark.parametrize("visibility", ["points", "boundary"])
def test_description_omits_fit_while_question_is_open(visibility):
    view_model = PlotPipeline().build_view_model(create_four_point_document(), visibility=visibility)
    assert describe_plot(view_model).endswith("B). The description of the fit is hidden while the question is open.")
