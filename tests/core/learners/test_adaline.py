"""Tests of the stability limit of Adaline's learning rate `eta`."""

import numpy as np
import pytest
from pytest import approx

from marginlab.core import Adaline
from tests.support.reference_data import make_blobs


@pytest.mark.parametrize(
    ("factor", "expected_headline"), [(0.99, "Converged."), (1.01, "Diverging."), (1e4, "Diverging.")]
)
def test_adaline_diverges_exactly_when_eta_exceeds_two_over_the_largest_eigenvalue(factor, expected_headline):
    X, y = make_blobs(0)
    inputs = np.column_stack([np.ones(len(X)), X])
    model = Adaline(eta=factor * 2 * len(X) / np.linalg.norm(inputs, 2) ** 2, epochs=2000).fit(X, y)
    assert model.build_explanation().headline == expected_headline
    assert np.isfinite(model.loss_per_epoch).all()
    assert ([model.b, *model.w] == approx(np.linalg.lstsq(inputs, y)[0])) == (factor < 1)
