"""Round trips of project files, and the handling of damaged files and failed saves."""

import json
import os
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marginlab.app.document.document import Document, PinnedLearner, create_example_document
from marginlab.app.io.serialization import decode_project, encode_project, save_project
from marginlab.app.plotting.layers import LAYERS
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import (
    LDA,
    SVM,
    Perceptron,
    Refusal,
)
from marginlab.core.charts.marks import Box
from marginlab.core.datasets import DATASET_TITLES, built_in
from tests.support.reference_data import DATA_DIRECTORY
from tests.support.released_files import load_format_1_slide

LEARNERS = [
    SVM(kernel="radial", gamma=0.3),
    SVM(balance=True),
    SVM(budget=7),
    Perceptron(shuffle=True, seed=3),
    LDA(square_terms=True),
]


@st.composite
def generate_documents(draw):
    document = Document.from_dataset(
        built_in(draw(st.sampled_from(list(DATASET_TITLES)))), draw(st.sampled_from(LEARNERS))
    )
    document = document.with_class_renamed(0, "#" + draw(st.text(max_size=6)))
    document = document.with_selection(test_share=draw(st.floats(0, 0.5)), test_seed=draw(st.integers(0, 9)))
    return document.with_problem(
        pins=(PinnedLearner(draw(st.text(max_size=6)), draw(st.sampled_from(LEARNERS))),)
    ).with_view(
        layers=draw(st.frozensets(st.sampled_from(list(LAYERS)))),
        step=draw(st.none() | st.integers(0, 9)),
        zoom=draw(st.sampled_from([None, Box(-1.0, 1 / 3, 0.1, 7.0)])),
    )


@given(generate_documents())
def test_round_trip_preserves_the_document(document):
    reloaded_document = decode_project(encode_project(document))
    assert reloaded_document.view == document.view
    assert replace(reloaded_document.problem, data=document.data) == document.problem
    for name, value in vars(document.data).items():
        assert np.array_equal(getattr(reloaded_document.data, name), value)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b'{"format": "marginlab document", "version": 99, "new": 1}', "newer marginlab"),
        (b"{}", "not a marginlab"),
        (b'{"form', "damaged"),
    ],
)
def test_newer_version_unknown_format_and_corrupt_json_have_distinct_errors(content, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        decode_project(content)


@given(st.data())
def test_corrupted_document_renders_or_raises_a_refusal(data):
    root_node = node = json.loads((DATA_DIRECTORY / "format-1.marginlab").read_bytes())
    assert len(decode_project(json.dumps(root_node).encode()).data) == 5  # The uncorrupted file must decode.
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 5))):
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([None, -1, 0, 99, 1e308, 10**30, "x", [], {}, [[]], True]))
    try:
        document = decode_project(json.dumps(root_node).encode(), "sample")
    except Refusal as refusal:
        message = str(refusal)
    else:
        assert PlotPipeline().build_view_model(document).scenes  # A decoded file must render without `Refusal`.
        return
    assert re.fullmatch(r"sample cannot be opened: .{10,}", message, re.DOTALL)


def test_failed_save_preserves_the_old_file(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "work.marginlab"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(Refusal, match="no space left"):
        save_project(create_example_document(), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("work.marginlab", "old")]


@pytest.mark.parametrize("key", ["self", "cls", "changes"])
def test_unknown_learner_parameter_is_named_in_the_error(key):
    with pytest.raises(Refusal, match=f"no parameter {key}"):
        load_format_1_slide(data="lab", learner={"name": "svm", key: 1})
