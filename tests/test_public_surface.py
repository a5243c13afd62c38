"""Tests that no public Python name, CLI option or file format key is removed. Adding one does not fail a test."""

import inspect
import json
import re

import msgspec
import pytest

from marginlab import core
from marginlab.app.cli.commands import marginlab, run_cli
from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.document.lesson import SIDEBAR_ITEM_TITLES
from marginlab.app.io import schema
from marginlab.app.io.serialization import decode_project, encode_project, get_lesson_paths
from marginlab.app.lessons.captions import compute_placeholder_value, substitute_placeholders
from marginlab.app.plotting.layers import LAYERS
from marginlab.app.plotting.linked_views import LINKED_VIEWS
from marginlab.core.datasets import built_in
from marginlab.core.learners import LEARNERS

X, LABELS = [[0, 0], [0, 1], [2, 0], [3, 1]], ["left", "left", "right", "right"]


def find_missing_names(expected_names, actual_names):
    """Return the names in `expected_names`, a whitespace-separated string, that are not in `actual_names`, sorted."""
    return sorted(set(expected_names.split()) - set(actual_names))


def find_missing_attributes(expected_names, instance):
    return [name for name in expected_names.split() if not hasattr(instance, name)]


# Python


def test_public_names_are_exported():
    expected = """Perceptron Adaline MaximalMargin SVM KernelPerceptron LogisticRegression LDA Learner Model
        tune Tuning Monitor Canceled Refusal NotSeparable BeyondPrecision"""
    assert find_missing_names(expected, core.__all__) == find_missing_attributes(expected, core) == []


COMMON_DEFAULTS = {"standardize": None, "multiclass": "one-vs-one", "order": ()}
LINEAR_DEFAULTS = {"square_terms": False, "product_terms": False}
KERNEL_DEFAULTS = {"kernel": "linear", "degree": 3, "gamma": None}
EPOCH_DEFAULTS = {"epochs": 10, "shuffle": False, "seed": 0}
PERCEPTRON_DEFAULTS = {"eta": 1.0, "rule": "plus-minus", "at_zero": "positive", "no_bias": False}
WEIGHT_DEFAULTS = {"initial_weights": (), "random_start": False, "keep": "last"}


@pytest.mark.parametrize(
    ("class_name", "learner_name", "defaults"),
    [
        ("Perceptron", "perceptron", LINEAR_DEFAULTS | EPOCH_DEFAULTS | PERCEPTRON_DEFAULTS | WEIGHT_DEFAULTS),
        ("Adaline", "adaline", LINEAR_DEFAULTS | {"eta": 0.01, "epochs": 50}),
        ("MaximalMargin", "maximal-margin", LINEAR_DEFAULTS | KERNEL_DEFAULTS),
        ("SVM", "svm", LINEAR_DEFAULTS | KERNEL_DEFAULTS | {"cost": 1.0, "balance": False, "budget": None}),
        ("KernelPerceptron", "kernel-perceptron", KERNEL_DEFAULTS | EPOCH_DEFAULTS),
        ("LogisticRegression", "logistic", LINEAR_DEFAULTS | {"balance": False}),
        ("LDA", "lda", LINEAR_DEFAULTS),
    ],
)
def test_learner_keywords_and_defaults_are_stable(class_name, learner_name, defaults):
    learner_class, expected = getattr(core, class_name), COMMON_DEFAULTS | defaults
    assert LEARNERS[learner_name] is learner_class
    assert {name: getattr(learner_class(), name) for name in expected} == expected
    assert learner_class(**expected) == learner_class()
    saved_learner = json.loads(encode_project(Document.from_dataset(built_in("and"), learner_class())))["document"][
        "learner"
    ]
    assert saved_learner["name"] == learner_name
    assert saved_learner.keys() >= expected.keys()


@pytest.mark.parametrize(
    ("class_name", "keyword", "values"),
    [
        ("Perceptron", "rule", ["plus-minus", "zero-one", "y-times-x"]),
        ("Perceptron", "at_zero", ["positive", "negative", "mistake"]),
        ("Perceptron", "keep", ["last", "best", "average"]),
        ("SVM", "kernel", ["linear", "polynomial", "radial"]),
        ("SVM", "multiclass", ["one-vs-one", "one-vs-all", "cascade"]),
    ],
)
def test_documented_setting_values_are_accepted(class_name, keyword, values):
    assert [getattr(getattr(core, class_name)(**{keyword: value}), keyword) for value in values] == values


def test_parameter_names_and_order_are_stable():
    learner = core.SVM()
    models = learner.fit(X, LABELS), learner.fit(X, ["a", "b", "c", "c"])
    signatures = [
        (learner.fit, "X labels start monitor"),
        (learner.for_data, "X"),
        (core.tune, "learner X labels grid folds seed"),
        *((model.predict, "X") for model in models),
        *((model.decision_function, "X") for model in models),
        *((model.field, "xs ys axes at") for model in models),
    ]
    for function, expected in signatures:
        assert list(inspect.signature(function).parameters)[: len(expected.split())] == expected.split()


@pytest.mark.parametrize(
    ("class_name", "labels", "attributes"),
    [
        ("SVM", LABELS, "w b support alpha slack margin objective gap equivalent_cost"),
        ("MaximalMargin", LABELS, "w b support alpha slack margin objective gap equivalent_cost"),
        ("Perceptron", LABELS, "w b updates_per_epoch"),
        ("KernelPerceptron", LABELS, "alpha updates_per_epoch"),
        ("Adaline", LABELS, "w b loss_per_epoch least_loss largest_stable_eta"),
        ("LogisticRegression", LABELS, "w b"),
        ("LDA", LABELS, "w b"),
        ("SVM", ["a", "b", "c", "c"], "members support gap"),
    ],
)
def test_model_has_public_attributes(class_name, labels, attributes):
    model = getattr(core, class_name)().fit(X, labels)
    common_attributes = "classes predict training_errors figures decision_function field"
    assert find_missing_attributes(f"{common_attributes} {attributes}", model) == []


def test_tuning_monitor_dataset_and_exceptions_have_public_attributes():
    tuning = core.tune(core.SVM(), X, LABELS, grid={"cost": [1, 10]}, folds="all")
    assert find_missing_attributes("best scores standard_errors fold_scores folds note", tuning) == []
    assert find_missing_attributes("activity fraction cancel", core.Monitor()) == []
    assert find_missing_attributes("X codes is_test", built_in("lab")) == []
    assert issubclass(core.Refusal, ValueError)
    assert issubclass(core.BeyondPrecision, core.Refusal)
    with pytest.raises(core.Refusal) as error_info:
        core.MaximalMargin().fit([[0], [1], [2]], ["a", "b", "a"])
    assert (type(error_info.value), sorted(error_info.value.rows)) == (core.NotSeparable, [0, 1, 2])


# The command

PROBLEM_OPTIONS = """--learner --epochs --shuffle --no-shuffle --seed --rule --at-zero --eta --initial-weights
    --random-start --no-random-start --no-bias --keep --kernel --degree --gamma --balance --no-balance --cost --budget
    --square-terms --no-square-terms --product-terms --no-product-terms --standardize --no-standardize --multiclass
    --order --label --features --classes --positive --split --spelling --decimal --header --no-header --skip --sheet
    --encoding --test --test-share"""
PLOT_OPTIONS = """-o --output --plane --axes --beside --show --hide --equation --member --step --panel --preset --size
    --font-size --dpi --title --panel-titles --x-label --y-label --x-range --y-range --legend --equal-scale
    --no-equal-scale --ticks --no-ticks --grid --no-grid --remarks --no-remarks --serif --no-serif --grayscale
    --no-grayscale --transparent --dark --alone"""
COMMAND_OPTIONS = {
    "fit": f"{PROBLEM_OPTIONS} --worked --json",
    "tune": f"{PROBLEM_OPTIONS} --folds --grid --json",
    "plot": f"{PROBLEM_OPTIONS} {PLOT_OPTIONS}",
    "lessons": "--present --export --size --paper --worksheet --each-step --core",
}


@pytest.mark.parametrize("command", COMMAND_OPTIONS)
def test_command_has_public_options(command):
    options = [name for option in marginlab.commands[command].params for name in option.opts + option.secondary_opts]
    assert find_missing_names(COMMAND_OPTIONS[command], options) == []


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        ("fit lab", "test_accuracy test_confusion test_roc_area standardize training_errors w b"),
        ("fit and", "margin support_vectors total_slack objective gap equivalent_cost"),
        ("fit and --kernel radial", "gamma"),
        ("fit lab --kernel radial --gamma 1e6", "warning"),
        ("fit iris --learner lda", "members"),
        ("fit and --learner perceptron --worked", "epochs updates converged updates_per_epoch trace"),
        ("fit and --learner kernel-perceptron", "alpha"),
        ("fit and --learner adaline", "epochs loss loss_per_epoch largest_stable_eta"),
        ("fit and --learner maximal-margin --worked", "worked exact"),
        ("tune lab --grid cost=1,10 --folds 15", "best best_accuracy scores note test_accuracy"),
    ],
)
def test_json_report_has_public_keys(capsys, arguments, keys):
    assert run_cli([*arguments.split(), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert find_missing_names(f"rows dropped_rows label features classes {keys}", report) == []
    for cell in report.get("scores", ()):
        assert find_missing_names("cost accuracy standard_error", cell) == []


def test_built_in_dataset_and_lesson_names_are_stable():
    datasets = """iris and or xor-corners animals lab lab-separable lab-radial lab-three-classes separable overlapping
        moons circles xor spirals"""
    assert all(len(built_in(name)) for name in datasets.split())
    lessons = """threshold perceptron learning-rate virginica cascade widest-margin soft-margin far-point kernels
        many-classes lab by-hand weight-space dual losses exercises"""
    assert find_missing_names(lessons, get_lesson_paths()) == []


def test_layer_linked_view_and_sidebar_item_names_are_stable():
    layers = """regions boundary margins support alpha slack mistakes predicted test weights update hulls resamples
        orders paper hand book legend ghost influence"""
    assert find_missing_names(layers, LAYERS) == []
    assert find_missing_names("loss weights kernel", LINKED_VIEWS) == []
    assert (
        find_missing_names("stats card charts confusion roc tuning points trace worked results", SIDEBAR_ITEM_TITLES)
        == []
    )
    assert "second card" in SIDEBAR_ITEM_TITLES


@pytest.mark.parametrize(
    ("dataset", "learner", "placeholders"),
    [
        ("lab", core.SVM(), "rows errors w b support_vectors margin total_slack cost objective angle angle_spread"),
        ("lab", core.SVM(), "test_accuracy test_errors roc_area best_cost best_accuracy"),
        ("and", core.SVM(kernel="radial"), "gamma"),
        ("and", core.SVM(kernel="polynomial"), "degree"),
        ("and", core.Perceptron(), "eta updates last_updates epochs radius origin_margin update_bound"),
        ("and", core.Adaline(), "loss"),
        ("animals", core.SVM(), "threshold"),
        ("iris", core.LDA(), "members"),
    ],
)
def test_caption_placeholders_have_values(dataset, learner, placeholders):
    fit = fit_problem(Document.from_dataset(built_in(dataset), learner).problem)
    assert [name for name in placeholders.split() if compute_placeholder_value(fit, name, core.Monitor()) is None] == []
    assert re.fullmatch(r"\d+ \d+", substitute_placeholders("{rows} {pin1_rows}", [fit, fit]))


# The saved format

SAVED_KEYS = {
    "": "format version document title slides",
    "document": "data learner selection pins equations view from_data notes frozen",
    "document.data": "name features classes styles points labels test_rows label dropped_rows recipe",
    "document.data.recipe": "shape size noise seed",
    "document.selection": "features left_out positive test_share test_count test_seed test_stream",
    "document.pins": "name learner",
    "document.equations": "text handles",
    "document.notes": "text at tip row axes",
    "document.frozen": "name paths axes",
    "document.view": """axes projection slice_at frame zoom layers timeline step member mode lift panel drawer beside
        tried_weights roc_class figure folds fold_seed threshold""",
    "document.view.lift": "height azimuth elevation",
    "document.view.figure": """title x_title y_title x_range y_range equal_scale ticks grid legend serif gray remarks
        panel_titles size text_size dpi""",
    "slides": "title caption controls show document question answer has_plot",
    "slides.question": "kind prompt about shows choices right goal hint outcome seed",
    "slides.question.goal": "relation value is_relative added_points setting",
    "slides.answer": "text picks is_right feedback work practice",
    "slides.answer.practice": "question document answer",
}
SAVED_VALUES = {
    "document.view.projection": ["best", "components", "slice"],
    "document.view.mode": ["plane", "normal", "panels", "lift"],
    "document.view.panel": ["explain", "score", "tune"],
    "document.view.drawer": ["points", "trace", "worked", "results"],
    "slides.question.kind": ["number", "equation", "points", "line", "goal", "choice"],
    "slides.question.shows": ["points", "boundary", "everything"],
    "slides.question.goal.relation": ["equals", "at most", "at least"],
}


def unwrap_type(type_info):
    """Return the struct or literal type nested in the unions and arrays of `type_info`, or None if there is none."""
    if hasattr(type_info, "fields") or hasattr(type_info, "values"):
        return type_info
    children = [*getattr(type_info, "types", ()), *filter(None, [getattr(type_info, "item_type", None)])]
    return next(filter(None, map(unwrap_type, children)), None)


def get_schema_type(key_path):
    type_info = msgspec.inspect.type_info(schema.FileSchema)
    for key in filter(None, key_path.split(".")):
        type_info = unwrap_type({field.encode_name: field.type for field in type_info.fields}[key])
    return type_info


@pytest.mark.parametrize("key_path", SAVED_KEYS)
def test_file_schema_has_released_keys(key_path):
    keys = [field.encode_name for field in get_schema_type(key_path).fields]
    assert find_missing_names(SAVED_KEYS[key_path], keys) == []


@pytest.mark.parametrize("key_path", SAVED_VALUES)
def test_file_schema_has_released_values(key_path):
    assert set(SAVED_VALUES[key_path]) <= set(get_schema_type(key_path).values)


def test_format_names_are_preserved_on_round_trip():
    document = {"data": "and", "learner": {"name": "svm"}}
    slide = {"title": "", "caption": "", "controls": [], "show": [], "document": document}
    for name, content in (("marginlab document", {"document": document}), ("marginlab lesson", {"slides": [slide]})):
        file_bytes = json.dumps({"format": name, "version": 2, **content}).encode()
        assert json.loads(encode_project(decode_project(file_bytes)))["format"] == name
