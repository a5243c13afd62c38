"""The layer of the user's equations, and its messages when there is no curve to draw."""

import pytest

from marginlab.app.document.document import create_example_document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM
from marginlab.core.charts.marks import Lines
from marginlab.core.expressions import Equation, Expression
from tests.support.view_models import build_view_model, load_document


def compose_scene(text):
    return PlotPipeline().build_view_model(create_example_document().with_equation(0, Equation(text))).scenes[0]


def test_dragged_line_is_compared_with_maximal_margin():
    document = load_document("vertical_boundary.csv", SVM()).with_equation(
        0, Equation(handles=((2.25, 0.0), (2.25, 9.0)))
    )
    assert build_view_model(document, "hand").explanation.cards[1].lines[1:] == (
        "Yours\t0\t0.25",
        "The best line\t0\t1",
    )


@pytest.mark.parametrize(
    ("text", "expected_cause"),
    [
        ("x12+x22=4", "There is no x12"),
        ("x1^2+x2^2=-1", "never cross"),
        ("x1=1000", "never cross"),
        ("x1=x1", "equal at every point"),
        ("sqrt(-1-x1^2)=x2", "undefined at every point"),
        ("x1-x1=2", "does not depend"),
        ("1/(x1-0.123)=0", "only where it is undefined"),
    ],
)
def test_footnote_explains_missing_curve(text, expected_cause):
    assert expected_cause in compose_scene(text).footnote


def test_evaluation_count_is_independent_of_path_count(monkeypatch):
    evaluation_calls, original_evaluate_at = [], Expression.evaluate_at
    monkeypatch.setattr(
        Expression, "evaluate_at", lambda *args: evaluation_calls.append(1) or original_evaluate_at(*args)
    )
    scene = compose_scene("sin(20x1)+cos(20x2)=0.1")
    [lines] = [mark for mark in scene.background_marks if isinstance(mark, Lines) and mark.role == "equation 1"]
    assert len(evaluation_calls) < 100 < len(lines.paths)
    assert not scene.warnings


def test_curve_over_vertex_limit_shows_warning(monkeypatch):
    monkeypatch.setattr("marginlab.app.plotting.layers.equations._MAX_VERTEX_COUNT", 1000)
    assert "oscillates too fast" in compose_scene("sin(80x1)+cos(80x2)=0.1").footnote
    assert not compose_scene("x1^2+x2^2=1").warnings
