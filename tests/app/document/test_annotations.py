"""Tests of notes and frozen boundaries under data edits, axis changes and saving."""

import json

import numpy as np
import pytest

from marginlab.app.document.annotations import Note
from marginlab.app.document.document import Document
from marginlab.app.document.point_edits import regenerate_points
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.frozen_boundaries import freeze_boundary
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, Perceptron, Refusal
from marginlab.core.charts.marks import Box, Lines
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.learners import CLASSIFIERS
from tests.support.example_documents import add_frozen_boundary, create_four_point_document


def build_scene(document, size=None):
    return PlotPipeline().build_view_model(document, size).scenes[-1]


def get_drawn_vertices(document, role="frozen 1"):
    marks = [mark for mark in build_scene(document).background_marks if isinstance(mark, Lines) and mark.role == role]
    return np.vstack([np.empty((0, 2)), *(path for mark in marks for path in mark.paths)])


def test_point_labels_track_rows_through_deletions_and_additions():
    rng, document = np.random.default_rng(0), Document.from_dataset(built_in("moons"))
    points_by_label = {str(row): document.data.X[row].tolist() for row in range(0, 100, 3)}
    document = document.with_annotations(notes=tuple(Note(name, row=int(name)) for name in points_by_label))
    for _ in range(15):
        data = document.data.without_rows(rng.choice(len(document.data), 4, replace=False))
        document = document.with_problem(data=data.with_points(rng.random((2, 2)), 0))
        remaining_points = {name: point for name, point in points_by_label.items() if point in document.data.X.tolist()}
        assert {note.text: document.data.X[note.row].tolist() for note in document.problem.notes} == remaining_points
    assert 0 < len(remaining_points) < len(points_by_label)


def test_point_labels_are_dropped_with_removed_or_regenerated_rows():
    iris_document = Document.from_dataset(built_in("iris")).with_annotations(
        notes=(Note("setosa", row=3), Note("virginica", row=120))
    )
    assert iris_document.without_class(0).problem.notes == (Note("virginica", row=70),)
    moons_document = Document.from_dataset(built_in("moons")).with_annotations(
        notes=(Note("A", row=3), Note("here", (0, 0)))
    )
    assert regenerate_points(moons_document, GeneratorConfig("moons", seed=9)).problem.notes == (Note("here", (0, 0)),)


def test_axis_change_hides_positioned_note_and_converts_row_note_to_label():
    notes = Note("here", (5.0, 3.0)), Note("this", (6.0, 4.0), row=0)
    iris_document = (
        Document.from_dataset(built_in("iris")).with_selection(features=(0, 1)).with_annotations(notes=notes)
    )
    assert [note.position.tolist() for note in build_scene(iris_document.with_axis(0, 1)).callouts] == [[3, 5], [4, 6]]
    (label_callout,) = build_scene(iris_document.with_axis(1, 2)).callouts
    assert (label_callout.text, label_callout.position, label_callout.tip.tolist()) == ("this", None, [5.1, 1.4])


def test_plot_window_expands_to_include_note():
    document = create_four_point_document().with_note(0, Note("far left", (-2.5, 1.0)))
    assert (
        build_scene(create_four_point_document(), PlotSize(400, 600)).window.left
        > -2.5
        > build_scene(document, PlotSize(400, 600)).window.left
    )


def test_frozen_linear_boundary_is_unchanged_by_refit_and_extends_after_zoom_out():
    document = add_frozen_boundary(create_four_point_document())
    moved_document = document.with_problem(data=document.data.with_rows_moved(np.array([2]), np.array([[5.0, 3]])))
    assert get_drawn_vertices(moved_document, "boundary")[:, 0] == pytest.approx(3, abs=1e-4)
    assert get_drawn_vertices(moved_document)[:, 0] == pytest.approx(2, abs=1e-4)
    assert sorted(get_drawn_vertices(moved_document.with_view(zoom=Box(-200, 200, -100, 100)))[:, 1]) == pytest.approx(
        [-100, 100]
    )
    assert "before" in [entry.label for entry in build_scene(moved_document).legend]


@pytest.mark.parametrize("name", ["separable", "iris"])
@pytest.mark.parametrize(
    "learner", [*(learner_class() for learner_class in CLASSIFIERS.values()), SVM(kernel="radial")], ids=str
)
def test_frozen_boundary_matches_decision_boundary(learner, name):
    document = Document.from_dataset(built_in(name), learner).with_selection(features=(0, 1))
    if not (view_model := PlotPipeline().build_view_model(document)).model:
        with pytest.raises(Refusal, match="no decision boundary"):
            freeze_boundary(view_model, "before")
        return
    paths = freeze_boundary(view_model, "before").path_arrays
    fractions = np.linspace(0, 1, 5000 if len(paths[0]) == 2 else 2)[:, None, None]
    points = np.vstack([(path[:-1] + fractions * np.diff(path, axis=0)).reshape(-1, 2) for path in paths])
    points = points[view_model.data_bounds.contains_points(points)]
    offsets = 0.01 * view_model.data_bounds.size * np.array([[1, 0], [-1, 0], [0, 1], [0, -1], [0, 0]])
    neighbor_predictions = np.array([view_model.model.predict(points + offset) for offset in offsets])
    assert len(points) > 2
    assert (neighbor_predictions != neighbor_predictions[0]).any(axis=0).all()


def test_annotating_training_step_keeps_timeline_position():
    document = Document.from_dataset(built_in("separable"), Perceptron()).with_view(timeline="updates", step=1)
    step_model = PlotPipeline().build_view_model(document).model
    annotated_document = add_frozen_boundary(document).with_note(0, Note("now", (0, 0)))
    assert annotated_document.view.step == 1
    assert step_model.decision_function(get_drawn_vertices(annotated_document.with_view(step=None))) == pytest.approx(
        0, abs=1e-4
    )


def test_frozen_boundary_is_transposed_on_swapped_axes_and_hidden_on_other_features():
    iris_document = add_frozen_boundary(
        Document.from_dataset(built_in("iris")).with_selection(features=(0, 1)).with_view(zoom=Box(2, 8, 2, 8))
    )
    assert get_drawn_vertices(iris_document.with_view(axes=(1, 0))) == pytest.approx(
        get_drawn_vertices(iris_document)[:, ::-1]
    )
    assert not len(get_drawn_vertices(iris_document.with_axis(1, 2)))
    assert "Frozen on other axes: “before”." in build_scene(iris_document.with_axis(1, 2)).footnote


def test_new_data_drops_notes_and_keeps_frozen_boundary_only_for_same_features():
    document = add_frozen_boundary(Document.from_dataset(built_in("moons"))).with_note(0, Note("A", row=1))
    circles_problem = document.with_built_in("circles").problem
    assert (circles_problem.notes, circles_problem.frozen) == ((), document.problem.frozen)
    assert document.with_built_in("iris").problem.frozen == ()


def test_freezing_is_refused_on_fit_dependent_plane():
    iris_document = Document.from_dataset(built_in("iris"))
    with pytest.raises(Refusal, match="depends on the fit"):
        add_frozen_boundary(iris_document)
    assert len(
        get_drawn_vertices(add_frozen_boundary(iris_document.with_projection("components")).with_params(cost=0.01))
    )


def encode_document_file(**extra_fields):
    document_fields = {"data": "moons", "learner": {"name": "svm"}, **extra_fields}
    return json.dumps({"format": "marginlab document", "version": 2, "document": document_fields}).encode()


def test_annotations_load_and_round_trip():
    notes = [{"text": "A", "row": 3}, {"text": "$w$", "at": [0, 1], "tip": [1, 2], "axes": [1, 0]}]
    problem = decode_project(
        encode_document_file(notes=notes, frozen=[{"name": "old", "paths": [[[0, 0], [1, 1]]]}])
    ).problem
    assert problem.notes == (Note("A", row=3), Note("$w$", (0, 1), (1, 2), axes=(1, 0)))
    assert problem.frozen[0].paths == (((0, 0), (1, 1)),)
    reloaded_problem = decode_project(encode_project(Document(problem))).problem
    assert (reloaded_problem.notes, reloaded_problem.frozen) == (problem.notes, problem.frozen)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"notes": [{"text": "A", "row": 100}]}, "row does not exist"),
        ({"notes": [{"text": "A"}]}, "requires a position"),
        ({"notes": [{"at": [0, 0], "tip": [1, 1], "row": 1}]}, "row index, not both"),
        ({"notes": [{"at": [0, 0], "text": "a" * 301}]}, "300 characters"),
        ({"frozen": [{"name": "a", "paths": [[[0, 0]]]}]}, "paths"),
    ],
)
def test_invalid_annotation_raises_specific_error(fields, message):
    with pytest.raises(Refusal, match=message):
        decode_project(encode_document_file(**fields))
