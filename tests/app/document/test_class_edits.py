"""Tests that renaming, adding and removing classes preserves the class order and all results."""

import numpy as np
import pytest

from marginlab.app.document.document import Document, create_example_document
from marginlab.app.document.fitting import fit_problem, tune_on_split
from marginlab.app.document.table_edits import write_cells
from marginlab.app.io.script_export import generate_sklearn_script
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.core import SVM, Perceptron
from marginlab.core.datasets import built_in, create_blank_dataset

DOCUMENTS = {
    "two classes": Document.from_dataset(built_in("lab"), Perceptron(epochs=3)),
    "test split": create_example_document().with_selection(test_share=0.3),
    "one-vs-one": Document.from_dataset(built_in("iris"), Perceptron(epochs=3)),
    "cascade": Document.from_dataset(
        built_in("iris"), Perceptron(epochs=3, multiclass="cascade", order=("versicolor",))
    ),
    "positive": Document.from_dataset(built_in("iris"), Perceptron(epochs=3)).with_selection(positive="setosa"),
}


def compute_split_and_scores(document):
    split, learner = document.problem.split, document.problem.learner
    scores = fit_problem(document.problem).model.compute_scores(split.X)
    fold_scores = tune_on_split(split, learner, grid={}, folds=3).fold_scores
    return split.styles, split.codes.tolist(), split.test_rows.tolist(), scores.tolist(), fold_scores.tolist()


@pytest.mark.parametrize("case", DOCUMENTS)
@pytest.mark.parametrize(("code", "name"), [(0, "zebra"), (1, "-5")])
def test_class_rename_preserves_split_and_scores(case, code, name):
    renamed_document = DOCUMENTS[case].with_class_renamed(code, name)
    reopened_document = decode_project(encode_project(renamed_document))
    assert renamed_document.data.classes[code] == reopened_document.data.classes[code] == name
    expected_results = compute_split_and_scores(DOCUMENTS[case])
    assert compute_split_and_scores(renamed_document) == compute_split_and_scores(reopened_document) == expected_results


def test_rename_changes_only_the_names_in_the_script():
    original_script = generate_sklearn_script(fit_problem(create_example_document().problem))
    renamed_script = generate_sklearn_script(fit_problem(create_example_document().with_class_renamed(0, "Z").problem))
    assert renamed_script == original_script.replace("['A', 'B']", "['Z', 'B']")


def test_rename_updates_a_pinned_cascade():
    document = Document.from_dataset(built_in("iris"), SVM(multiclass="cascade", order=("virginica",))).with_pin()
    [pin] = document.with_class_renamed(2, "a").problem.pins
    assert pin.learner.order == ("a",)
    assert "a first" in pin.name
    assert "virginica" not in pin.name


def test_adding_and_removing_class_preserves_order_of_other_classes():
    data = create_example_document().data.with_class_renamed(0, "Z")
    labels = np.array(data.classes)[data.codes].tolist()
    extended_data = data.with_class("C")
    assert [name for name in extended_data.classes if name != "C"] == ["Z", "B"]
    assert np.array(extended_data.classes)[extended_data.codes].tolist() == labels
    restored_data = extended_data.without_class(extended_data.get_class_index("C"))
    assert (restored_data.classes, restored_data.styles, restored_data.codes.tolist()) == (
        ("Z", "B"),
        (0, 1),
        data.codes.tolist(),
    )


def test_classes_typed_into_a_blank_document_are_sorted():
    cells = [["0", "0", "yes"], ["1", "1", "no"]]
    data = write_cells(Document.from_dataset(create_blank_dataset()), np.empty(0, int), 0, cells).data
    assert (data.classes, data.styles, data.codes.tolist()) == (("no", "yes"), (0, 1), [1, 0])
