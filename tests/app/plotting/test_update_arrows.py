"""The arrows of a perceptron update."""

from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import Perceptron
from marginlab.core.charts.marks import Arrow, Box
from tests.support.pasted_points import create_pasted_document


def test_an_update_is_drawn_tip_to_tail():
    learner = Perceptron(rule="y-times-x", at_zero="mistake", no_bias=True)
    document = create_pasted_document("3 1 B\n1 -2 A\n-1 2 B\n-2 -1 A").with_problem(learner=learner)
    scene = PlotPipeline().build_view_model(document.with_view(step=2, zoom=Box(-5, 5, -5, 5))).scenes[0]
    arrows = [(mark.tail.tolist(), mark.tip.tolist()) for mark in scene.foreground_marks if isinstance(mark, Arrow)]
    assert arrows == [([0, 0], [3, 1]), ([3, 1], [2, 3]), ([0, 0], [2, 3])]
