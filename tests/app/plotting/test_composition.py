"""View modes, slices and pins."""

import numpy as np
import pytest
from pytest import approx

from marginlab.app.document.document import Document, PinnedLearner
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, MaximalMargin, Perceptron
from marginlab.core.datasets import built_in
from marginlab.core.geometry.lift import compute_lift_heights
from tests.support.view_models import build_view_model, find_marks, get_vertices


@pytest.mark.parametrize("learner", [SVM(kernel="radial"), SVM(kernel="polynomial"), Perceptron(square_terms=True)])
def test_feature_space_hyperplane_matches_model_predictions(learner):
    view_model = build_view_model(Document.from_dataset(built_in("circles"), learner), mode="lift")
    X = view_model.document.data.X
    point_heights, plane_heights = compute_lift_heights(view_model.model.function, X)
    assert view_model.mode == "lift"
    assert ((point_heights >= plane_heights) == (view_model.model.predict(X) == "B")).all()
    design_matrix = np.column_stack([np.ones(len(X)), X])
    assert design_matrix @ np.linalg.lstsq(design_matrix, plane_heights)[0] == approx(plane_heights)


def test_normal_mode_plots_signed_distance_to_boundary():
    view_model = build_view_model(
        Document.from_dataset(built_in("iris")).with_selection(positive="virginica"), mode="normal"
    )
    distances = view_model.model.decision_function(view_model.document.data.X) / np.linalg.norm(view_model.model.w)
    assert view_model.projected_points.positions[:, 0] == approx(distances)
    assert np.abs(get_vertices(view_model, "margin")[:, 0]) == approx(view_model.model.margin)


def test_slice_uses_fixed_values_and_marks_errors_of_full_model():
    document = Document.from_dataset(built_in("iris")).with_selection(positive="virginica")
    view_model = build_view_model(document, projection="slice", axes=(2, 3), slice_at=((0, 7.0), (1, 2.5)))
    assert "slice at sepal length = 7, sepal width = 2.5" in view_model.scenes[0].footnote
    assert view_model.model.decision_function(
        [[7, 2.5, *point] for point in get_vertices(view_model, "boundary")]
    ) == approx(0, abs=1e-9)
    is_misclassified = (view_model.model.predict(document.data.X) == "virginica") != (document.data.codes == 2)
    assert find_marks(view_model, "misclassified")[0].points.tolist() == document.data.X[is_misclassified, 2:].tolist()


def test_single_feature_boundary_is_threshold():
    assert get_vertices(build_view_model(Document.from_dataset(built_in("animals"), MaximalMargin())), "boundary")[
        :, 0
    ] == approx((1.7 + 5.1) / 2)


def test_pins_refit_after_edit_and_panels_share_axes():
    document = Document.from_dataset(built_in("lab")).with_problem(
        pins=(PinnedLearner("strict", SVM(cost=10)), PinnedLearner("hard", MaximalMargin()))
    )
    moved_document = document.with_problem(data=document.data.with_rows_moved(np.array([0]), np.array([[2.0, 2.0]])))
    pipeline, rows = PlotPipeline(), moved_document.problem.split.train_rows
    pipeline.build_view_model(document)
    view_model = pipeline.build_view_model(moved_document.with_view(mode="panels"))
    assert view_model.pinned_fits[0].model.w == approx(
        SVM(cost=10).fit(moved_document.data.X[rows], moved_document.data.codes[rows]).w
    )
    assert [scene.title for scene in view_model.scenes[:2]] == ["strict", "hard"]
    assert "not separable" in view_model.scenes[1].message
    assert len({scene.window for scene in view_model.scenes}) == 1


@pytest.mark.parametrize(("order", "renamed_index"), [(("virginica",), 2), ((), 2), (("versicolor",), 0)])
def test_renaming_class_does_not_change_cascade(order, renamed_index):
    cascade_learner = Perceptron(eta=0.01, epochs=50, multiclass="cascade", order=order)
    document = Document.from_dataset(built_in("iris"), cascade_learner).with_problem(
        pins=(PinnedLearner("", cascade_learner),)
    )
    initial_view_model, edited_view_model = (
        PlotPipeline().build_view_model(document_variant)
        for document_variant in (document, document.with_class_renamed(renamed_index, "zaa"[renamed_index]))
    )
    assert (
        edited_view_model.model.is_misclassified.tolist()
        == edited_view_model.pinned_fits[0].model.is_misclassified.tolist()
        == initial_view_model.model.is_misclassified.tolist()
    )


def test_normal_mode_draws_standardized_margins_at_reported_distance():
    document = Document.from_dataset(built_in("iris"), SVM(standardize=True)).with_selection(positive="virginica")
    view_model = build_view_model(document, mode="normal")
    assert np.abs(get_vertices(view_model, "margin")[:, 0]) == approx(view_model.model.margin)
    assert view_model.projected_points.positions[:, 0] == approx(
        view_model.model.decision_values * view_model.model.margin
    )
    assert "standardized" in view_model.scenes[0].axes[0].title
