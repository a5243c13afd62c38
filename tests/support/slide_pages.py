"""A minimal document, and a function that builds a slide's page."""

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import MaximalMargin, Monitor
from marginlab.core.datasets.dataset import Dataset


def create_three_point_document(learner=None, classes="AB"):
    """Return a document whose maximal margin is 2, at x₁ = 3: w = (1/2, 0), b = −3/2, and α = (1/8, 1/8, 0)."""
    X = np.array([[1.0, 0], [5, 0], [7, 1]])
    return Document.from_dataset(
        Dataset.from_arrays("three", ("x1", "x2"), X, classes, np.array([0, 1, 1])), learner or MaximalMargin()
    )


def build_page(slide, document=None, *, is_question_open=False):
    pipeline, visibility = PlotPipeline(), slide.question.shows if is_question_open else "everything"
    return SlidePageBuilder(pipeline).build_page(
        slide,
        pipeline.build_view_model(document or slide.document, visibility=visibility),
        Monitor(),
        is_question_open=is_question_open,
    )
