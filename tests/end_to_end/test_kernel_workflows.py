"""Custom and indefinite kernels in the window."""

import numpy as np
from sklearn.metrics.pairwise import sigmoid_kernel

from marginlab.app.document.document import Document
from marginlab.core.datasets import built_in


def test_gram_matrix_view_marks_counterexample_for_sigmoid_kernel(create_gui):
    gui = create_gui(Document.from_dataset(built_in("lab")).with_view(beside="kernel"))
    gui.select_option("Kernel", "Sigmoid")
    view = gui.view_model.linked_view
    points = gui.data.X[view.marked_rows]
    assert len(points) == 2
    assert np.linalg.eigvalsh(sigmoid_kernel(points, points, 1, 1))[0] < 0
    assert view.chart.scene.footnote.startswith("Not a kernel")
    assert gui.view_model.explanation.headline == "Stationary point."


def test_invalid_kernel_formula_keeps_the_previous_fit(create_gui):
    gui = create_gui(Document.from_dataset(built_in("lab")))
    gui.select_option("Kernel", "Custom")
    gui.fill_field("K(x, z)", "exp(-distance)")
    objective = gui.view_model.model.objective
    for formula in "x1*z2", "1/distance", "exp(1000 + dot)":
        gui.fill_field("K(x, z)", formula)
        assert gui.view_model.fit.learner.kernel_formula == "exp(-distance)"
        assert gui.view_model.model.objective == objective
