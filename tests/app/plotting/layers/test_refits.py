"""The layers that show refits on resampled or shuffled data."""

import numpy as np
from pytest import approx

from marginlab.app.document.document import Document, create_example_document
from marginlab.core import SVM, Perceptron
from marginlab.core.datasets import built_in
from tests.support.view_models import build_view_model, find_marks


def test_resampled_boundaries_vary_more_at_high_cost():
    def compute_angle_std(cost):
        [lines] = find_marks(
            build_view_model(Document.from_dataset(built_in("lab-separable"), SVM(cost=cost)), "resamples"),
            "refit boundary",
        )
        assert len(lines.paths) == 30
        return np.std([np.degrees(np.arctan2(*(path[1] - path[0])[::-1])) % 360 for path in lines.paths])

    assert (compute_angle_std(0.01), compute_angle_std(100)) == approx((9, 20), abs=3.5)


def test_shuffled_perceptrons_find_distinct_separating_lines():
    document = create_example_document().with_problem(learner=Perceptron(epochs=100))
    [lines], X, codes = (
        find_marks(build_view_model(document, "orders"), "refit boundary"),
        document.data.X,
        document.data.codes,
    )
    margin_signs = [
        np.sign((X - start) @ ((end - start)[::-1] * [1, -1])) * (2 * codes - 1) for start, end in lines.paths
    ]
    assert all(abs(path_signs.sum()) == len(X) for path_signs in margin_signs)
    assert len({tuple(path.ravel()) for path in lines.paths}) > 15
