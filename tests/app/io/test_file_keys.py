"""The keys of a saved file. `serialization` copies dataclass fields by name, so renaming a field must fail here.

To rename a field, map it to its old key in `serialization`. Changing a key needs a new format version.
"""

import json

import pytest

from marginlab.app.document.document import Document
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.core.datasets import built_in
from marginlab.core.learners import LEARNERS

COMMON_LEARNER_KEYS = "name feature_map polynomial_features square_terms product_terms standardize multiclass order"
LEARNER_KEYS = {
    "perceptron": "epochs shuffle start_row seed rule at_zero eta initial_weights random_start no_bias keep sampling",
    "maximal-margin": "kernel kernel_formula degree gamma coef0 sigma",
    "svm": "kernel kernel_formula degree gamma coef0 sigma balance class_weight cost budget nu loss",
    "logistic": "balance class_weight cost",
    "lda": "",
    "one-class": "kernel kernel_formula degree gamma coef0 sigma nu",
    "svr": "kernel kernel_formula degree gamma coef0 sigma cost epsilon",
    "least-squares": "",
    "kernel-perceptron": "kernel kernel_formula degree gamma coef0 sigma epochs shuffle start_row seed no_bias at_zero",
    "adaline": "eta epochs",
    "gradient-descent": "loss regularization schedule eta batch_size epochs shuffle seed",
}

# Every object has every key, each with a value other than its default, because defaults are omitted on saving.
DOCUMENT = {
    "data": {
        "name": "points",
        "features": ["u", "v"],
        "classes": ["b", "a", "c"],
        "styles": [0, 1, 2],
        "points": [[0.5, 1.0], [1.5, 0.0], [2.5, 1.0], [3.5, 0.0], [4.5, 1.0], [5.5, 0.0], [6.5, 1.0], [7.5, 0.0]],
        "labels": [0, 1, 0, 1, 0, 1, 2, 2],
        "test_rows": [5],
        "label": "kind",
        "dropped_rows": 2,
        "recipe": {
            "shape": "moons",
            "size": 8,
            "noise": 0.1,
            "seed": 4,
            "boundary": "x = y",
            "label_noise": 0.2,
            "trial": 3,
        },
        "groups": [0, 1, 2, 3, 4, 5, 6, 6],
        "group_name": "subject",
        "weights": [1, 2, 1, 0.5, 1, 1, 1, 1],
        "weight_name": "count",
    },
    "learner": {"name": "svm", "kernel": "radial", "gamma": 0.5},
    "selection": {
        "features": [0, 1],
        "left_out": ["c"],
        "positive": "b",
        "test_share": 0.25,
        "test_count": 2,
        "test_seed": 3,
        "test_stream": "split of format 1",
        "target": 0,
    },
    "pins": [{"name": "pin", "learner": {"name": "svm", "kernel": "radial", "gamma": 2}, "from_data": ["gamma"]}],
    "equations": [{"text": "x1 = 1"}, {"handles": [[0, 1], [2, 0]]}],
    "from_data": ["gamma"],
    "notes": [
        {"text": "note", "at": [1, 1], "tip": [2, 2], "axes": [0, 1]},
        {"text": "row note", "at": [1, 0], "row": 1},
    ],
    "frozen": [{"name": "line", "paths": [[[0, 0], [1, 1]]], "axes": [0, 1]}],
    "view": {
        "axes": [1, 0],
        "projection": "best",
        "slice_at": [[0, 0.5]],
        "frame": [-1, 9, -1, 2],
        "zoom": [0, 4, 0, 1],
        "layers": ["boundary"],
        "timeline": "rows",
        "step": 2,
        "member": 1,
        "mode": "lift",
        "lift": {"height": 0.5, "azimuth": 10, "elevation": 15},
        "panel": "score",
        "drawer": "points",
        "beside": "loss",
        "tried_weights": [1, 2],
        "roc_class": "a",
        "folds": 3,
        "fold_seed": 7,
        "simulation": {
            "trial_count": 50,
            "curve_trial_count": 20,
            "chart": "validation_curve",
            "learner_index": 1,
            "sample_sizes": [10, 20],
            "parameter": "cost",
            "parameter_values": [0.5, 2],
        },
        "threshold": 0.5,
        "figure": {
            "title": "title",
            "x_title": "x",
            "y_title": "y",
            "x_range": [0, 1],
            "y_range": [0, 2],
            "equal_scale": True,
            "ticks": False,
            "grid": True,
            "legend": "outside",
            "serif": True,
            "gray": True,
            "remarks": False,
            "panel_titles": "panel",
            "panel_grid": "cost=1,2",
            "colors": "red,blue",
            "text_replacements": "Margin -> Rand",
            "fps": 5,
            "size": [12, 8, "cm"],
            "text_size": 9,
            "dpi": 300,
        },
    },
}
QUESTION = {
    "kind": "choice",
    "prompt": "prompt",
    "about": "margin",
    "shows": "boundary",
    "choices": ["first", "second"],
    "right": 1,
    "goal": {"relation": "at most", "value": 2, "is_relative": True, "added_points": 1, "setting": "cost"},
    "hint": "hint",
    "outcome": {"data": DOCUMENT["data"], "learner": {"name": "lda"}},
    "seed": 5,
    "paper_prompt": "paper prompt",
    "is_on_worksheet": False,
}
SLIDE = {
    "title": "title",
    "caption": "caption",
    "controls": ["cost"],
    "show": ["steps"],
    "has_plot": False,
    "is_core": True,
    "document": DOCUMENT,
    "question": QUESTION,
    "answer": {
        "text": "second",
        "picks": [1],
        "is_right": True,
        "feedback": "feedback",
        "work": DOCUMENT,
        "practice": [{"question": QUESTION, "document": DOCUMENT, "answer": {"text": "first"}}],
    },
}


def assert_contains(actual, expected, key_path=""):
    """Assert that `actual` has every key and value of `expected`, recursively."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{key_path}.{key}"
            assert_contains(actual[key], value, f"{key_path}.{key}")
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item, key_path)
    else:
        assert actual == expected, key_path


def test_every_key_is_loaded_and_saved_under_the_same_name():
    lesson = {"format": "marginlab lesson", "version": 3, "title": "title", "slides": [SLIDE, SLIDE], "slide_index": 1}
    assert_contains(json.loads(encode_project(decode_project(json.dumps(lesson).encode()))), lesson)


@pytest.mark.parametrize("name", LEARNERS)
def test_saved_learner_has_expected_keys(name):
    saved_json = json.loads(encode_project(Document.from_dataset(built_in("lab"), LEARNERS[name]())))
    assert set(saved_json["document"]["learner"]) == {*COMMON_LEARNER_KEYS.split(), *LEARNER_KEYS[name].split()}
