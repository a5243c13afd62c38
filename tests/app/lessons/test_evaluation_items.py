"""The grid search heat map, the ROC handle, and the precision and recall placeholders of a slide."""

from dataclasses import replace

import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Slide
from marginlab.app.io.serialization import load_lesson
from marginlab.core import LDA, SVM
from marginlab.core.datasets.generators import GeneratorConfig, generate_dataset
from tests.support.slide_pages import build_page


def create_moons_document(learner):
    return Document.from_dataset(generate_dataset(GeneratorConfig("moons", 30, noise=0.6)), learner)


def test_grid_search_cell_matches_sklearn_cross_validation():
    document = create_moons_document(SVM(kernel="radial", gamma=1, standardize=False))
    page = build_page(Slide(document, caption="{grid_cost} {grid_gamma}", show=("grid search",)))
    cost, gamma = (float(text.replace(",", "")) for text in page.caption.split())
    folds = PredefinedSplit(page.tuning.folds)
    expected_score = cross_val_score(SVC(C=cost, gamma=gamma), document.data.X, document.data.codes, cv=folds).mean()
    assert list(page.tuning.grid) == ["cost", "gamma"]
    assert len(page.charts[0].targets) == page.tuning.scores.size
    assert page.tuning.scores.max() == pytest.approx(expected_score)


@pytest.mark.parametrize(
    ("learner", "show", "expected_target_lengths"),
    [
        (SVM(kernel="radial", gamma=1), ("grid search", "tuning"), [2, 2]),
        (SVM(), ("grid search",), [1]),
        (LDA(), ("grid search",), []),
    ],
)
def test_chart_targets_have_one_index_per_tuned_parameter(learner, show, expected_target_lengths):
    page = build_page(Slide(create_moons_document(learner), show=show))
    assert [len(chart.targets[0]) for chart in page.charts] == expected_target_lengths


def test_precision_is_missing_if_no_row_is_predicted_positive():
    slide = replace(load_lesson("probabilities").slides[4], caption="{test_precision} {test_recall}", question=None)
    assert build_page(slide).caption == "0.714 0.25"  # 5 of 7 predicted positives, and 5 of 20 positives.
    assert build_page(replace(slide, document=slide.document.with_problem(learner=SVM()))).caption == "– 0"


@pytest.mark.parametrize("threshold", [0.0, -1.0])
def test_roc_handle_is_highlighted_only_at_nonzero_threshold(threshold):
    page = build_page(Slide(create_moons_document(SVM()).with_view(threshold=threshold), show=("roc",)))
    scene = page.charts[0].scene
    roles = {mark.role for mark in (*scene.background_marks, *scene.point_marks, *scene.foreground_marks)}
    assert ("focus" in roles) == bool(threshold)
