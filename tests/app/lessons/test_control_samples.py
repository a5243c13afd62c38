"""The precomputed states of a slide's controls."""

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.lessons.control_samples import iter_control_states, sample_controls
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM
from marginlab.core.datasets.dataset import Dataset


def test_each_algorithm_is_combined_with_each_multiclass_strategy():
    dataset = Dataset.from_arrays("Triangle", ("x1", "x2"), np.array([[0.0, 0], [0, 2], [2, 0]]), "ABC", np.arange(3))
    document = Document.from_dataset(dataset, SVM())
    controls = sample_controls(("algorithm", "multiclass"), PlotPipeline().build_view_model(document, is_draft=True))
    algorithm_names, strategies = (control.options for control in controls)
    assert {"svm", "perceptron"} <= set(algorithm_names)
    document_by_state = dict(iter_control_states(controls, document))
    for strategy_index, strategy in enumerate(strategies):
        learner = document_by_state[algorithm_names.index("perceptron"), strategy_index].problem.learner
        assert (learner.name, learner.multiclass) == ("perceptron", strategy)
