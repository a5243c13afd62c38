"""The options that `fit`, `plot`, `tune` and `simulate` share, and the construction of a document from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Lesson
from marginlab.app.io import is_project_file
from marginlab.app.io.serialization import load_project
from marginlab.app.options.generators import GENERATOR_OPTIONS, parse_generator_options
from marginlab.app.options.learner import apply_learner_options, build_learner_options
from marginlab.app.options.number_types import FloatExpression
from marginlab.app.options.tables import TABLE_OPTIONS, is_grouping_disabled, read_test_set, read_training_set
from marginlab.core import Refusal
from marginlab.core.datasets import BLANK_DATASET_NAME, DATASET_TITLES, built_in
from marginlab.core.datasets.dataset import Dataset, find_matching_names
from marginlab.core.datasets.generators import generate_dataset
from marginlab.core.formatting import format_list
from marginlab.core.learners import LEARNERS
from marginlab.core.parameters import NameListDomain
from marginlab.core.tasks import CLASSIFICATION, Task

F = TypeVar("F", bound=Callable[..., Any])


def add_problem_options(command: F) -> F:
    return click.argument("file")(add_learner_and_data_options(command, GENERATOR_OPTIONS))


def add_learner_and_data_options(command: F, generator_options: Sequence[Callable[[F], F]] = ()) -> F:
    options: list[Callable[[F], F]] = [
        *build_learner_options(),
        click.option("--label", metavar="COLUMN", help="The label column, by name or zero-based index."),
        click.option(
            "--target",
            metavar="COLUMN",
            help="The numeric column that svr or least-squares predicts.  [default: the last one]",
        ),
        click.option(
            "--features",
            type=NameListDomain().parse_text,
            metavar="A,B",
            help="The feature columns. The first two are the axes.",
        ),
        click.option("--classes", type=NameListDomain().parse_text, metavar="A,B", help="Uses only these classes."),
        click.option(
            "--positive",
            metavar="CLASS",
            help="The positive class, or the inliers of one-class. All others form the negative class.",
        ),
        *TABLE_OPTIONS,
        *generator_options,
        click.option("--test", metavar="FILE", help="A test set with the same columns."),
        click.option("--test-share", type=FloatExpression(0, 0.9), help="The test fraction. --seed selects the rows."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def is_built_in(file: str) -> bool:
    return not Path(file).is_file() and bool(find_matching_names(file, [*DATASET_TITLES, BLANK_DATASET_NAME]))


def require_file(file: str) -> Path:
    if not Path(file).exists():
        raise Refusal(
            f"There is no file called {file}, and the built-in data sets are {format_list(DATASET_TITLES, 20)}."
        )
    return Path(file)


def build_document(file: str, options: dict[str, Any]) -> tuple[Document, list[str]]:
    """Return the document for `file` and `options`, and notes about dropped data and ineffective options."""
    given_options = {name: value for name, value in options.items() if value is not None}
    notes: list[str] = []
    category_values: Mapping[str, Sequence[str]] = {}
    if "test" not in given_options and given_options.keys() & {"test_sheet", "test_label_file"}:
        raise Refusal("--test-sheet and --test-label-file need --test.")
    generator_config = parse_generator_options(file if is_built_in(file) else "", given_options)
    if is_built_in(file) or is_project_file(require_file(file)):
        document = (
            Document.from_dataset(generate_dataset(generator_config) if generator_config else built_in(file))
            if is_built_in(file)
            else _load_saved_document(Path(file))
        )
        if "label" in given_options and not find_matching_names(given_options["label"], [document.data.label]):
            raise Refusal(f"The label of {document.data.name} is {document.data.label}, and cannot be changed.")
        if "split" in given_options:
            raise Refusal(f"The label of {document.data.name} is already categorical, so it cannot be split.")
        if "label_file" in given_options:
            raise Refusal(f"--label-file applies to a table, and {document.data.name} has its labels already.")
        weight_names = [] if document.data.weights is None else [document.data.weight_name]
        if "weight_column" in given_options and not find_matching_names(given_options["weight_column"], weight_names):
            raise Refusal(
                f"--weight-column {given_options['weight_column']} applies to a table, and {document.data.name}"
                " has its columns assigned already."
            )
        if is_grouping_disabled(given_options):
            document = document.with_problem(data=replace(document.data, groups=None, group_name=""))
        elif "group_column" in given_options and not find_matching_names(
            given_options["group_column"], [document.data.group_name]
        ):
            raise Refusal(f"--group-column names a column of a table. For {document.data.name}, it can only be none.")
        if "features" in given_options:
            feature_indices = tuple(dict.fromkeys(map(document.data.get_feature_index, given_options["features"])))
            document = document.with_selection(features=feature_indices)
        task = _get_task(given_options, document.problem.task)
        target = document.data.get_feature_index(given_options["target"]) if "target" in given_options else None
    else:
        task = _get_task(given_options, CLASSIFICATION)
        imported_dataset = read_training_set(Path(file), given_options, notes, task)
        target = imported_dataset.target_feature
        document, category_values = Document.from_dataset(imported_dataset.data), imported_dataset.category_values
    if "features" in given_options:
        document = document.with_view(axes=())
    if target is not None:
        document = document.with_target(target)
    if "test" in given_options:
        document = document.with_problem(
            data=document.data.with_test_set(
                _load_test_set(given_options, document.data, notes, Path(file), category_values, task)
            )
        ).with_layer("test", True)
    if "test_share" in given_options:
        document = document.with_selection(
            test_share=given_options["test_share"], test_seed=given_options.get("seed", 0)
        )
        document = document.with_layer("test", True)

    data = document.data
    if "classes" in given_options:
        document = document.with_selection(
            left_out=frozenset(data.classes)
            - {data.classes[data.get_class_index(name)] for name in given_options["classes"]}
        )
    if "positive" in given_options:
        if (
            positive_class := data.classes[data.get_class_index(given_options["positive"])]
        ) in document.problem.selection.left_out:
            raise Refusal(f"The positive class, {positive_class}, is not among the --classes.")
        document = document.with_selection(positive=positive_class)
    return apply_learner_options(document, given_options, notes), notes


def _get_task(given_options: Mapping[str, Any], default_task: Task) -> Task:
    """Return the task of the learner in `given_options`, or `default_task` if no learner is given.

    Raise `Refusal` if --target is given but the task has no target.
    """
    task = LEARNERS[given_options["learner"]].model_type.task if "learner" in given_options else default_task
    if "target" in given_options and not task.has_target:
        raise Refusal(
            f"--target {given_options['target']} needs --learner svr or least-squares. For a classifier, give --label."
        )
    return task


def _load_saved_document(path: Path) -> Document:
    project = load_project(path)
    if isinstance(project, Lesson):
        raise Refusal(f"{path.name} is a lesson. Use: marginlab lessons {path.name}")
    return project


def _load_test_set(
    given_options: dict[str, Any],
    data: Dataset,
    notes: list[str],
    training_path: Path,
    training_category_values: Mapping[str, Sequence[str]],
    task: Task,
) -> Dataset:
    test_source = given_options["test"]
    if is_built_in(test_source):
        return built_in(test_source)
    return read_test_set(
        require_file(test_source), data, given_options, notes, training_path, training_category_values, task
    )
