"""Migration of files in released formats.

Release 0.2.0 wrote the format-2 files and computed saved_results.json. Neither may be regenerated.
"""

import json

import pytest
from pytest import approx

from marginlab.app.document.document import PinnedLearner
from marginlab.app.document.fitting import fit_problem, tune_on_split
from marginlab.app.io.serialization import decode_project, encode_project, load_project
from marginlab.app.lessons.markup import TextSpan, parse_markup
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import (
    MaximalMargin,
    Monitor,
    Perceptron,
)
from marginlab.core.expressions import Equation
from tests.app.io.test_file_keys import assert_contains
from tests.support.reference_data import DATA_DIRECTORY
from tests.support.released_files import compute_results, list_documents, load_format_1_slide

EXPECTED_RESULTS = json.loads((DATA_DIRECTORY / "saved_results.json").read_text("utf-8"))


@pytest.mark.parametrize("file_name", EXPECTED_RESULTS)
@pytest.mark.parametrize("is_saved_again", [False, True])
def test_file_from_previous_release_reproduces_recorded_results(file_name, is_saved_again):
    project = load_project(DATA_DIRECTORY / file_name)
    documents = list_documents(decode_project(encode_project(project)) if is_saved_again else project)
    for document, expected in zip(documents, EXPECTED_RESULTS[file_name], strict=True):
        actual = compute_results(document)
        assert actual | {"fits": None} == expected | {"fits": None}
        for actual_fit, expected_fit in zip(actual["fits"], expected["fits"], strict=True):
            for key, value in expected_fit.items():
                assert actual_fit[key] == approx(value, abs=1e-6), key


def test_format_2_migration_preserves_every_stored_value():
    stored_json = json.loads((DATA_DIRECTORY / "format-2.marginlab").read_bytes())["document"]
    resaved_json = json.loads(encode_project(load_project(DATA_DIRECTORY / "format-2.marginlab")))
    assert resaved_json["version"] == 3
    assert_contains(resaved_json["document"], stored_json)  # Format 3 adds keys, also to the learners of pins.


def test_changing_selection_disables_legacy_validation():
    document = load_project(DATA_DIRECTORY / "format-2.marginlab")
    assert "Identical rows count as separate" in document.problem.split.describe_split()
    problem = document.with_selection(test_seed=5).problem
    assert tune_on_split(problem.split, problem.learner, grid={}, folds=2).grouping.includes_duplicates


def test_format_1_file_loads_completely():
    document = load_project(DATA_DIRECTORY / "format-1.marginlab")
    view_model = PlotPipeline().build_view_model(document)
    assert document.problem.learner == Perceptron(eta=0.5, epochs=20, standardize=False)
    assert document.problem.pins == (PinnedLearner("Widest", MaximalMargin(gamma=1, standardize=False)),)
    assert document.problem.equations == (Equation(handles=((0, 1), (2, 0))),)
    assert (document.data.classes, document.problem.split.test_rows.tolist()) == (("no", "yes"), [4])
    assert (view_model.timeline_position.unit, view_model.timeline_position.step, view_model.document.view.zoom) == (
        "rows",
        1,
        (-1, 5, -1, 5),
    )
    assert [view_model.model.b, *view_model.model.w] == [-1, -1, 0]
    lesson = load_project(DATA_DIRECTORY / "format-1-lesson.marginlab")
    assert (lesson.title, lesson.slides[0].controls, len(lesson.slides[0].document.data)) == ("Costs", ("cost",), 40)


def test_format_1_file_reproduces_recorded_results():
    """The expected values were printed by the release that wrote format 1."""
    selection = {"features": [0, 1, 2, 3], "test_share": 0.05, "test_seed": 3}
    document = load_format_1_slide(
        data="iris", learner={"name": "svm", "kernel": "radial"}, selection=selection
    ).document
    for document_variant in (document, decode_project(encode_project(document))):
        assert document_variant.problem.split.test_rows.tolist() == [0, 20, 28, 74, 76, 89, 104, 115, 137]
        assert len(fit_problem(document_variant.problem).model.support) == 48
    learner = {"name": "perceptron", "shuffle": True, "random_start": True, "seed": 4}
    assert fit_problem(load_format_1_slide(data="lab", learner=learner).document.problem).model.w == approx(
        [3.3180329, 4.3077435]
    )


def test_format_1_caption_is_escaped_and_table_panel_becomes_the_drawer():
    caption = r"$5 to $7, *not* {w} or \$ {loss}, on {rows} rows"
    slide, pipeline = (
        load_format_1_slide(caption, data="lab", learner={"name": "svm"}, view={"panel": "table"}),
        PlotPipeline(),
    )
    page = SlidePageBuilder(pipeline).build_page(slide, pipeline.build_view_model(slide.document), Monitor())
    assert parse_markup(page.caption) == [TextSpan(caption.replace("{rows}", "20"))]
    assert slide.document.view.drawer == "points"


def test_cards_named_by_their_format_2_titles_are_renamed():
    content = json.loads((DATA_DIRECTORY / "format-1-lesson.marginlab").read_bytes())
    content["slides"][0]["show"] = [
        "card: Mistakes of each two-class fit",
        "card: The classifier",
        "card: 5. The check",
    ]
    slide = decode_project(json.dumps(content).encode()).slides[0]
    assert set(slide.show) == {
        "card: Errors of each binary classifier",
        "card: The classifier",
        "card: 5. The KKT check",
    }
