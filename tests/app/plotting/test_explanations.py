"""The explanation and the captions agree with the fit."""

import numpy as np
import pytest

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Slide
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import LDA, SVM, LogisticRegression, Monitor, Perceptron
from marginlab.core.datasets import built_in, create_blank_dataset
from marginlab.core.datasets.dataset import NO_CLASS, Dataset
from marginlab.core.expressions import Equation
from marginlab.core.kernels import RBFKernel


def render_caption(text, document):
    pipeline = PlotPipeline()
    return (
        SlidePageBuilder(pipeline)
        .build_page(Slide(document, caption=text), pipeline.build_view_model(document), Monitor())
        .caption
    )


def test_caption_shows_dash_for_inapplicable_values_and_pluralizes_counts():
    lab_data = built_in("lab-separable")
    assert (
        render_caption("{degree} {gamma} {updates}", Document.from_dataset(lab_data, SVM(kernel="radial", gamma=2)))
        == "– 2 –"
    )
    assert render_caption("{support_vectors} {cost} {eta}", Document.from_dataset(lab_data, Perceptron())) == "– – 1"
    assert render_caption("{cost} {members}", Document.from_dataset(built_in("iris"), SVM(cost=5))) == "5 3"
    assert (
        render_caption("{errors} training errors in {rows} rows", Document.from_dataset(lab_data))
        == "1 training error in 20 rows"
    )
    update_stat = Perceptron().fit([[-1], [1]], [0, 1]).build_explanation().stats[0]
    assert (update_stat.value, update_stat.label) == ("1", "update")


def test_document_without_training_rows_is_not_described_as_empty():
    empty_document = Document.from_dataset(create_blank_dataset())
    unlabeled_document = Document.from_dataset(
        Dataset.from_arrays("", ["x1", "x2"], np.eye(2), ["A", "B"], np.full(2, NO_CLASS))
    )
    assert "no points" in PlotPipeline().build_view_model(empty_document).explanation.sentence
    assert (
        PlotPipeline().build_view_model(empty_document.with_equation(0, Equation("y = x"))).explanation.headline
        == "Your equations."
    )
    view_model = PlotPipeline().build_view_model(unlabeled_document)
    assert view_model.explanation.headline == "Empty training set."
    assert "no points" not in view_model.explanation.sentence + view_model.scenes[0].message


def test_rbf_formula_omits_gamma_of_one():
    assert [RBFKernel(gamma).formula for gamma in (1, 10)] == ["exp(−‖x − z‖²)", "exp(−10‖x − z‖²)"]


@pytest.mark.parametrize("learner", [LDA(), LogisticRegression()])
def test_constant_model_headline_says_one_class(learner):
    explanation = PlotPipeline().build_view_model(Document.from_dataset(built_in("xor-corners"), learner)).explanation
    assert explanation.headline == "Constant prediction."
    assert "boundary" not in explanation.sentence
