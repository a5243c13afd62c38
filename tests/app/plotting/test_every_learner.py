"""Every learner's model can be plotted, explained and stepped through."""

import numpy as np
import pytest
from pytest import approx

from marginlab.app.document.document import Document
from marginlab.app.plotting.hover import build_hover_info
from marginlab.app.plotting.layers import LAYERS
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.learners import CLASSIFIERS
from tests.support.reference_data import make_blobs

parametrize_learners = pytest.mark.parametrize("learner_type", CLASSIFIERS.values())


def create_pipeline_and_document(learner_type, **view_fields):
    X, y = make_blobs(1, 14, distance=3)
    document = Document.from_dataset(Dataset.from_arrays("", ("x1", "x2"), X, "AB", (y > 0) * 1), learner_type())
    return PlotPipeline().build_view_model, document.with_view(**view_fields)


@parametrize_learners
def test_view_model_has_boundary_row_results_and_explanation(learner_type):
    build_view_model, document = create_pipeline_and_document(
        learner_type, layers=frozenset(LAYERS), drawer="points", panel="score"
    )
    view_model = build_view_model(document)
    [boundary] = [mark for mark in view_model.scenes[0].background_marks if getattr(mark, "role", "") == "boundary"]
    assert view_model.model.decision_function(np.vstack(boundary.paths)) == approx(0, abs=1e-6)
    assert view_model.row_results.columns["f"].values == approx(view_model.model.decision_function(document.data.X))
    assert view_model.explanation.headline.endswith((".", ","))
    assert build_hover_info(view_model, np.zeros(2), 0).lines[0].startswith("Row 1")


@parametrize_learners
def test_last_step_is_the_fit_and_every_step_has_an_explanation(learner_type):
    build_view_model, document = create_pipeline_and_document(learner_type)
    final_view_model = build_view_model(document)
    for unit in (
        final_view_model.timeline_position.units.keys() - final_view_model.fit.learner.get_active_parameters().keys()
        | {"epochs"} & final_view_model.timeline_position.units.keys()
    ):
        last_step_view_model = build_view_model(document.with_view(timeline=unit, step=-1))
        previous_view_model = build_view_model(document.with_view(timeline=unit, step=-2))
        assert last_step_view_model.model is final_view_model.model
        assert previous_view_model.model.decision_function(document.data.X) == approx(
            last_step_view_model.model.decision_values, abs=0.01
        )
        step_view_models = [
            build_view_model(document.with_view(timeline=unit, step=step))
            for step in range(min(last_step_view_model.timeline_position.last_step, 6))
        ]
        assert all(step.explanation.sentence and step.charts for step in step_view_models)
        assert all(
            len(row) == len(last_step_view_model.trace.titles) for row in last_step_view_model.trace.format_rows(0, 20)
        )
