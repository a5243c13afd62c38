"""The tooltips of the main plot."""

import numpy as np
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.plotting.hover import build_hover_info
from marginlab.core import SVM
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import Dataset
from tests.support.reference_data import compute_gram_matrix
from tests.support.view_models import build_view_model


def test_hover_shows_row_status_and_support_vector_influence():
    view_model = build_view_model(Document.from_dataset(built_in("lab")))
    tooltip_text = "\n".join(build_hover_info(view_model, np.zeros(2), 13).lines)
    assert all(part in tooltip_text for part in ("Row 14", "f(x) = −1.47", "α = 1, ξ = 2.47", "Misclassified"))
    view_model, x = (
        build_view_model(Document.from_dataset(built_in("lab"), SVM(kernel="radial", gamma=1)), "influence"),
        np.array([0.3, 0.5]),
    )
    model = view_model.model
    kernel_terms = model.alpha * compute_gram_matrix(view_model.fit.learner, model.problem.X, x[None])[:, 0]
    assert model.compute_influence(x) == approx(kernel_terms / model.alpha.max())
    halos = build_hover_info(view_model, x, None).marks
    largest_halo_point, smallest_halo_point = (
        min_or_max(halos, key=lambda halo: halo.size).points[0] for min_or_max in (max, min)
    )
    assert np.linalg.norm(largest_halo_point - x) < np.linalg.norm(smallest_halo_point - x)


def test_support_vector_with_zero_alpha_is_reported_on_margin():
    X = np.array([[0, 0], [0, 0], [0, 0], [3, 0.0]])
    data = Dataset.from_arrays("", ("x1", "x2"), X, "AB", np.array([0, 0, 0, 1]))
    view_model = build_view_model(Document.from_dataset(data, SVM(kernel="polynomial", cost=10)))
    formula_card, status_card = view_model.explanation.cards
    assert "over 4 support vectors" in formula_card.lines[1]
    assert status_card.lines[0].startswith("Outside or on: α = 0")
    assert sum(int(line.split("\t")[-1]) for line in status_card.lines[:2]) == 4
    assert "a support vector" in build_hover_info(view_model, X[0], int(view_model.model.alpha.argmin())).lines[-1]
