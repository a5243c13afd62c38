"""The scikit-learn script states when its intercept can differ from marginlab's."""

import numpy as np
import pytest

from marginlab.app.io.sklearn_estimators import generate_estimator_source
from marginlab.core import SVM


@pytest.mark.parametrize(("cost", "has_comment"), [(0.001, True), (10, False)])
def test_script_reports_non_unique_intercept(cost, has_comment):
    learner = SVM(cost=cost, balance=True)
    model = learner.fit(np.array([[0.0], [1], [2], [4], [7]]), [0, 0, 0, 1, 1])
    assert ("midpoint" in generate_estimator_source(learner, model)) == has_comment
