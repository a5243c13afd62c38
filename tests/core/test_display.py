"""Tests of the text and HTML representations of results."""

import pandas as pd
import pytest

from marginlab.core import SVM, SVR, MaximalMargin, OneClassSVM, Perceptron, tune
from marginlab.core.learners import CLASSIFIERS

POINTS = pd.DataFrame({"<script>": [0, 1, 0, 3, 4, 3], "z": [0, 0, 1, 3, 3, 4]})
LABELS = ["<img>"] * 3 + ["b"] * 3


@pytest.mark.parametrize("learner_class", [*CLASSIFIERS.values(), OneClassSVM, SVR])
def test_model_has_short_repr_and_escaped_html(learner_class):
    learner = learner_class()
    model = learner.fit(POINTS, *{OneClassSVM: [], SVR: [range(6)]}.get(learner_class, [LABELS]))
    assert repr(model).startswith(f"<{learner_class.__name__} model: 6 rows, 2 features")
    assert len(repr(model)) < 120
    html_text = model._repr_html_()
    assert "&lt;script&gt;" in html_text
    assert "<script>" not in html_text
    assert "<img>" not in html_text


def test_tuning_table_marks_best_cell():
    tuning = tune(SVM(), POINTS, LABELS, grid={"cost": [1, 10]}, folds=3)
    assert repr(tuning) == "<Tuning: SVM, 2 settings, best cost=1, cross-validated error 0.000>"
    [table] = tuning._repr_html_().split("<tbody>")[1:]
    assert ["best" in row for row in table.split("<tr>")[1:]] == [True, False]


def test_long_trace_is_truncated():
    trace = Perceptron(epochs=100).fit([[0], [1], [2]], list("aba")).build_trace()
    assert repr(trace).startswith("<Trace: 300 rows")
    assert trace._repr_html_().count("<tr>") == 61
    assert "60 of 300 rows" in trace._repr_html_()


def test_worked_solution_has_table_for_each_step():
    solution = MaximalMargin().fit([[0, 0], [2, 0]], ["<img>", "b"]).derive_solution()
    assert len(repr(solution)) < 300
    assert solution._repr_html_().count("<table>") == len(solution.cards) > 0
    assert "<img>" not in solution._repr_html_()
