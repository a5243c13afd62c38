"""Tests that a kernel that defines only `compute_gram_matrix` works with every learner, search and view."""

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, KernelPerceptron, MaximalMargin, Monitor, Refusal, tune
from marginlab.core.charts.marks import SHADE_LEVEL_COUNT, Shading
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.kernels import KERNELS, MAX_PRECOMPUTED_ROWS, Kernel, KernelSpec, RBFKernel


class ManhattanKernel(Kernel):
    def __init__(self, gamma):
        self.gamma = gamma

    def compute_gram_matrix(self, A, B):
        return np.exp(-self.gamma * np.abs(A[:, None] - B).sum(axis=2))


class HomogeneousQuadraticKernel(Kernel):
    """An unbounded kernel with K(0, 0) = 0."""

    def compute_gram_matrix(self, A, B):
        return (A @ B.T) ** 2


class InfiniteKernel(Kernel):
    def compute_gram_matrix(self, A, B):
        return np.full((len(A), len(B)), np.inf)


GAMMA = 0.5
REFERENCE_KERNELS = {
    "test-manhattan": lambda A, B: laplacian_kernel(A, B, GAMMA),
    "test-quadratic": lambda A, B: np.square(A @ B.T),
}
for_each_kernel = pytest.mark.parametrize("kernel", REFERENCE_KERNELS)


@pytest.fixture(autouse=True)
def register_kernels(monkeypatch):
    monkeypatch.setitem(KERNELS, "test-manhattan", KernelSpec("Manhattan", ManhattanKernel, ("gamma",)))
    monkeypatch.setitem(KERNELS, "test-quadratic", KernelSpec("Quadratic", HomogeneousQuadraticKernel))
    monkeypatch.setitem(KERNELS, "test-infinite", KernelSpec("Infinite", InfiniteKernel))


def make_sphere_data(row_count=80, noise=0.4):
    """Return (X, y): `row_count` 3D points, the first at the origin, labeled +1 outside a sphere and −1 inside."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 3))
    X[0] = 0.0
    return X, np.where(np.square(X).sum(axis=1) + noise * rng.normal(size=row_count) > 2.4, 1, -1)


def fit_reference_svc(kernel, X, y, cost=1.0):
    return SVC(kernel=REFERENCE_KERNELS[kernel], C=cost, tol=1e-9, break_ties=True).fit(X, y)


def compute_dual_objective(reference_estimator, kernel, X):
    beta, support_vectors = reference_estimator.dual_coef_[0], X[reference_estimator.support_]
    return np.abs(beta).sum() - beta @ REFERENCE_KERNELS[kernel](support_vectors, support_vectors) @ beta / 2


def create_document(kernel, X, y):
    dataset = Dataset.from_arrays("Sphere", ("a", "b", "c"), X, ("-1", "1"), (y > 0).astype(int))
    return Document.from_dataset(dataset, SVM(kernel=kernel, gamma=GAMMA, standardize=False))


@for_each_kernel
@pytest.mark.parametrize(("row_count", "cost"), [(80, 0.1), (80, 10), (900, 1)])  # 900 rows need several working sets.
def test_svm_matches_svc_with_same_callable(kernel, row_count, cost):
    X, y = make_sphere_data(row_count)
    model, reference_estimator = (
        SVM(kernel=kernel, gamma=GAMMA, cost=cost).fit(X, y),
        fit_reference_svc(kernel, X, y, cost),
    )
    assert model.gap <= 1e-6
    assert model.objective == approx(compute_dual_objective(reference_estimator, kernel, X), rel=1e-6)
    assert model.decision_function(X + 0.1) == approx(reference_estimator.decision_function(X + 0.1), abs=2e-3)
    assert model.b == approx(reference_estimator.intercept_[0], abs=2e-3)


@for_each_kernel
def test_maximal_margin_matches_svc_with_large_cost(kernel):
    X, y = make_sphere_data(40, noise=0)
    model = MaximalMargin(kernel=kernel, gamma=GAMMA).fit(X, y)
    assert model.gap <= 1e-6
    assert model.objective == approx(compute_dual_objective(fit_reference_svc(kernel, X, y, 1e6), kernel, X), rel=1e-4)


@for_each_kernel
def test_warm_start_after_moving_point_matches_svc(kernel):
    (X, y), learner = make_sphere_data(), SVM(kernel=kernel, gamma=GAMMA)
    previous_model, moved_points = learner.fit(X, y), X.copy()
    moved_points[previous_model.support[-1]] += 0.3
    expected = compute_dual_objective(fit_reference_svc(kernel, moved_points, y), kernel, moved_points)
    assert learner.fit(moved_points, y, start=previous_model).objective == approx(expected, rel=1e-6)


@for_each_kernel
def test_kernel_perceptron_matches_reference_implementation(kernel):
    X, y = make_sphere_data()
    K, alpha = REFERENCE_KERNELS[kernel](X, X) + 1, np.zeros(len(y), int)
    for row in np.tile(np.arange(len(y)), 5):
        alpha[row] += (1 if K[row] @ (alpha * y) >= 0 else -1) != y[row]
    model = KernelPerceptron(kernel=kernel, gamma=GAMMA, epochs=5).fit(X, y)
    assert model.alpha.tolist() == alpha.tolist()
    assert model.decision_function(X) == approx(K @ (alpha * y))


@for_each_kernel
def test_smo_steps_converge_to_svc_solution(kernel):
    X, y = make_sphere_data(40)
    timeline = SVM(kernel=kernel, gamma=GAMMA).fit(X, y).build_timeline("solver", np.arange(len(y)), Monitor())
    last_iterate = timeline.compute_frame(timeline.last_step - 1, Monitor()).model
    assert last_iterate.decision_function(X) == approx(fit_reference_svc(kernel, X, y).decision_function(X), abs=0.02)


@for_each_kernel
@pytest.mark.parametrize("folds", [4, "all"])
def test_cross_validation_matches_svc_refits(kernel, folds):
    X, y = make_sphere_data(40)
    tuning = tune(SVM(kernel=kernel, gamma=GAMMA), X, y, {"cost": [1.0]}, folds)
    is_correct = np.zeros(len(y), bool)
    for fold in np.unique(tuning.folds):
        is_test = tuning.folds == fold
        is_correct[is_test] = fit_reference_svc(kernel, X[~is_test], y[~is_test]).predict(X[is_test]) == y[is_test]
    assert tuning.scores.item() == approx(is_correct.mean())


@for_each_kernel
def test_one_vs_one_matches_svc(kernel):
    X, _ = make_sphere_data(90)
    labels = np.digitize(np.square(X).sum(axis=1), [1.5, 3.5])
    model = SVM(kernel=kernel, gamma=GAMMA).fit(X, labels)
    assert model.predict(X + 0.1).tolist() == fit_reference_svc(kernel, X, labels).predict(X + 0.1).tolist()


@for_each_kernel
@pytest.mark.parametrize("projection", ["slice", "best", "components"])
def test_shaded_regions_match_direct_evaluation(kernel, projection):
    X, y = make_sphere_data()
    view_model = PlotPipeline().build_view_model(create_document(kernel, X, y).with_projection(projection))
    [shading] = [mark for mark in view_model.scenes[0].background_marks if isinstance(mark, Shading)]
    rows, columns = np.indices(shading.cells.shape)[:, ::5, ::5].reshape(2, -1)
    fractions = (np.column_stack([columns, rows]) + 0.5) / shading.cells.shape[::-1]
    positions = np.array([shading.box.left, shading.box.bottom]) + fractions * shading.box.size
    expected = fit_reference_svc(kernel, X, y).decision_function(view_model.plane.embed_positions(positions))
    is_off_boundary = np.abs(expected) > 0.05  # A cell on the decision boundary may take either class.
    assert set(np.sign(expected[is_off_boundary])) == {-1, 1}
    assert np.array_equal(
        (shading.cells[rows, columns] // SHADE_LEVEL_COUNT)[is_off_boundary], expected[is_off_boundary] > 0
    )


@for_each_kernel
def test_gram_matrix_view_shows_kernel_values(kernel):
    X, y = make_sphere_data(12)
    view = PlotPipeline().build_view_model(create_document(kernel, X, y).with_view(beside="kernel")).linked_view
    sorted_points = X[np.argsort(y, kind="stable")]
    assert view.values == approx(REFERENCE_KERNELS[kernel](sorted_points, sorted_points))


def test_registry_entry_determines_applicable_parameters():
    assert SVM(kernel="test-manhattan").for_data([[0, 0], [2, 2]]).kernel_function.gamma == approx(0.25)
    assert not SVM(kernel="test-quadratic").has_auto_params


@pytest.mark.parametrize("learner_class", [SVM, MaximalMargin, KernelPerceptron])
def test_row_count_above_precomputed_limit_is_refused(learner_class):
    with pytest.raises(Refusal, match="limited to 5,000 training rows, and this fit has 5,001"):
        learner_class(kernel="test-quadratic").fit(*make_sphere_data(MAX_PRECOMPUTED_ROWS + 1))


def test_non_finite_kernel_is_refused():
    with pytest.raises(Refusal, match="not finite"):
        SVM(kernel="test-infinite").fit(*make_sphere_data())


def test_built_in_kernel_cannot_be_subclassed():
    with pytest.raises(TypeError, match="Subclass Kernel"):
        type("ModifiedKernel", (RBFKernel,), {})
