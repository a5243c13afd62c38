"""The layers that show each point's contribution to the fit."""

import numpy as np
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.core import SVM
from marginlab.core.charts.marks import Box
from marginlab.core.datasets import built_in
from tests.support.view_models import build_view_model, find_marks


def test_slack_segments_end_on_margin_and_sum_to_budget():
    view_model = build_view_model(
        Document.from_dataset(built_in("lab"), SVM(budget=7)), "slack", zoom=Box(-9, 9, -9, 9)
    )
    endpoints = np.vstack([mark.endpoints for mark in find_marks(view_model, "slack")])
    assert np.abs(view_model.model.decision_function(endpoints[:, 1])) == approx(1)
    assert np.linalg.norm(endpoints[:, 1] - endpoints[:, 0], axis=1).sum() == approx(7 * 0.86409, rel=1e-4)
    [arrow] = find_marks(view_model, "arrow")
    assert np.linalg.norm(arrow.tip - arrow.tail) == approx(0.86409, rel=1e-4)
