"""Serialization of documents and lessons as versioned JSON. docs/formats.md describes the format."""

import dataclasses
import re
import time
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from marginlab.app.document.annotations import FrozenBoundary, Note
from marginlab.app.document.document import Document, PinnedLearner, ProblemSpec
from marginlab.app.document.figure_options import FigureOptions, PageSize
from marginlab.app.document.learner_settings import has_estimable_gamma
from marginlab.app.document.lesson import Lesson, Slide
from marginlab.app.document.questions import Goal, PracticeAttempt, Question, StudentAnswer
from marginlab.app.document.simulation_spec import SimulationSpec
from marginlab.app.document.view_state import LiftView, ViewState
from marginlab.app.io import PROJECT_SUFFIX, is_project_file, schema
from marginlab.app.io.filesystem import read_bytes, write_bytes
from marginlab.app.io.migrations import FORMAT_VERSION, migrate_content
from marginlab.app.lessons.markup import escape_markup
from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import Dataset, find_name_index
from marginlab.core.datasets.generators import ALL_GENERATORS
from marginlab.core.datasets.split import DataSelection, build_data_split
from marginlab.core.errors import Refusal
from marginlab.core.expressions import Equation
from marginlab.core.learners import LEARNERS, Learner
from marginlab.core.learners.kernel_learner import AUTO_PARAMS
from marginlab.core.validation import MAX_DOCUMENT_BYTES, sort_in_natural_order
from marginlab.resources import RESOURCES

_DOCUMENT_FORMAT, _LESSON_FORMAT = "marginlab document", "marginlab lesson"
_BATCH_VALUE_COUNT = 50_000  # Batches let the GUI thread run during a background save or load.
_BATCH_PAUSE_S = 0.005  # Approximately the time to encode one batch.
_ROW_SEPARATOR = re.compile(rb"\]\s*,")
_SHAPE_MISMATCH_MESSAGE = "its points do not match its labels and features"


def encode_project(project: Document | Lesson) -> bytes:
    if isinstance(project, Document):
        file_schema = schema.FileSchema(_DOCUMENT_FORMAT, FORMAT_VERSION, _serialize_document(project))
    else:
        file_schema = schema.FileSchema(
            _LESSON_FORMAT,
            FORMAT_VERSION,
            title=project.title,
            slides=tuple(map(_serialize_slide, project.slides)),
            slide_index=project.slide_index,
        )
    return msgspec.json.encode(file_schema, order="deterministic", enc_hook=lambda number: number.item())


def decode_project(content: bytes, file_name: str = "The file") -> Document | Lesson:
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        header = msgspec.json.decode(content, type=schema.FileHeaderSchema)
        if header.format not in (_DOCUMENT_FORMAT, _LESSON_FORMAT):
            raise Refusal("it is JSON, but not a marginlab document or lesson.")
        if header.version > FORMAT_VERSION:
            raise Refusal(
                f"it was saved by a newer marginlab, in format {header.version}. Update marginlab to open it."
            )
        _check_integrity(header.version >= 1, "its format version is unknown")
        file_schema = msgspec.json.decode(migrate_content(content, header.version), type=schema.FileSchema)
        if file_schema.format == _DOCUMENT_FORMAT and file_schema.document:
            return _deserialize_document(file_schema.document)
        _check_integrity(
            file_schema.format == _LESSON_FORMAT and bool(file_schema.slides), "it holds no document and no slide"
        )
        return Lesson(file_schema.title, tuple(map(_deserialize_slide, file_schema.slides)), file_schema.slide_index)
    except Refusal as refusal:
        raise Refusal(f"{file_name} cannot be opened: {refusal}") from None
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise Refusal(f"{file_name} cannot be opened: it is damaged ({error}).") from None


def save_project(project: Document | Lesson, path: Path) -> None:
    content = encode_project(project)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise Refusal(f"The file would be larger than {MAX_DOCUMENT_BYTES // 10**6:,} MB, which is the limit.")
    write_bytes(path, content)


def load_project(path: Path) -> Document | Lesson:
    return decode_project(read_bytes(path, MAX_DOCUMENT_BYTES), path.name)


def get_lesson_paths() -> dict[str, Path]:
    """Return the built-in lessons' paths in order, keyed by name. Each file is named NUMBER-NAME."""
    return {path.stem.partition("-")[2]: path for path in sorted((RESOURCES / "lessons").glob(f"*{PROJECT_SUFFIX}"))}


def load_lesson(name: str) -> Lesson:
    """Load the lesson that `name` identifies: a built-in lesson's name or number, or the path of a project file."""
    paths = get_lesson_paths()
    if name.isdecimal() and 1 <= int(name) <= len(paths):
        name = list(paths)[int(name) - 1]
    lesson = load_project(
        Path(name)
        if is_project_file(Path(name))
        else list(paths.values())[find_name_index(name, list(paths), "lesson")]
    )
    return (
        lesson
        if isinstance(lesson, Lesson)
        else Lesson(Path(name).stem, (Slide(lesson, escape_markup(Path(name).stem)),))
    )


def _serialize_slide(slide: Slide) -> schema.SlideSchema:
    converted_fields: dict[str, Any] = {
        "document": _serialize_document(slide.document),
        "question": slide.question and _serialize_question(slide.question),
        "answer": _serialize_answer(slide.answer),
    }
    return schema.SlideSchema(**vars(slide) | converted_fields)


def _deserialize_slide(slide_schema: schema.SlideSchema) -> Slide:
    converted_fields: dict[str, Any] = {
        "document": _deserialize_document(slide_schema.document),
        "question": slide_schema.question and _deserialize_question(slide_schema.question),
        "answer": _deserialize_answer(slide_schema.answer),
    }
    return Slide(**asdict(slide_schema) | converted_fields)


def _serialize_question(question: Question) -> schema.QuestionSchema:
    outcome, goal = question.outcome and _serialize_document(question.outcome), schema.GoalSchema(**vars(question.goal))
    return replace(schema.QuestionSchema(**vars(question)), goal=goal, outcome=outcome)


def _deserialize_question(question_schema: schema.QuestionSchema) -> Question:
    outcome = _deserialize_document(question_schema.outcome) if question_schema.outcome else None
    converted_fields: dict[str, Any] = {"goal": Goal(**asdict(question_schema.goal)), "outcome": outcome}
    return Question(**asdict(question_schema) | converted_fields)


def _serialize_answer(answer: StudentAnswer) -> schema.AnswerSchema:
    practice_attempts = tuple(
        schema.PracticeAttempt(
            _serialize_question(attempt.question),
            _serialize_document(attempt.document),
            _serialize_answer(attempt.answer),
        )
        for attempt in answer.practice
    )
    return replace(
        schema.AnswerSchema(**vars(answer)),
        work=answer.work and _serialize_document(answer.work),
        practice=practice_attempts,
    )


def _deserialize_answer(answer_schema: schema.AnswerSchema) -> StudentAnswer:
    practice_attempts = tuple(
        PracticeAttempt(
            _deserialize_question(attempt.question),
            _deserialize_document(attempt.document),
            _deserialize_answer(attempt.answer),
        )
        for attempt in answer_schema.practice
    )
    converted_fields: dict[str, Any] = {
        "work": answer_schema.work and _deserialize_document(answer_schema.work),
        "practice": practice_attempts,
    }
    return StudentAnswer(**asdict(answer_schema) | converted_fields)


def _serialize_document(document: Document) -> schema.DocumentSchema:
    problem, data = document.problem, document.data
    serialized_data = schema.DatasetSchema(
        data.name,
        data.features,
        data.classes,
        data.styles,
        msgspec.Raw(_encode_points(data.X)),
        data.codes.tolist(),
        data.is_test.nonzero()[0].tolist(),
        data.label,
        data.dropped_rows,
        data.generator_config,
        groups=None if data.groups is None else data.groups.tolist(),
        group_name=data.group_name,
        weights=None if data.weights is None else data.weights.tolist(),
        weight_name=data.weight_name,
    )
    pins = tuple(
        schema.PinSchema(pin.name, _serialize_learner(pin.learner), pin.auto_param_names) for pin in problem.pins
    )
    equations = tuple(schema.EquationSchema(equation.text, equation.handles) for equation in problem.equations)
    figure = replace(
        schema.FigureSchema(**vars(document.view.figure)), size=dataclasses.astuple(document.view.figure.size)
    )
    view = replace(
        schema.ViewSchema(**vars(document.view)),
        lift=schema.LiftSchema(**vars(document.view.lift)),
        figure=figure,
        simulation=schema.SimulationSchema(**vars(document.view.simulation)),
    )
    return schema.DocumentSchema(
        serialized_data,
        _serialize_learner(problem.learner),
        schema.SelectionSchema(**vars(problem.selection)),
        pins,
        equations,
        view,
        from_data=tuple(name for name, _ in problem.auto_params),
        notes=tuple(schema.NoteSchema(**vars(note)) for note in problem.notes),
        frozen=tuple(
            schema.FrozenBoundarySchema(boundary.name, boundary.paths, boundary.axes) for boundary in problem.frozen
        ),
    )


def _encode_points(X: FloatArray) -> bytes:
    """Encode `X` as a JSON array of rows, sleeping between batches to release the GIL.

    The GUI thread acquires the GIL hundreds of times to paint a table, and would otherwise block each time.
    """
    chunks, batch_row_count = list[bytes](), max(1, _BATCH_VALUE_COUNT // X.shape[1])
    for start_row in range(0, len(X), batch_row_count):
        if chunks:
            time.sleep(_BATCH_PAUSE_S)
        chunks.append(msgspec.json.encode(X[start_row : start_row + batch_row_count].tolist())[1:-1])
    return b"[" + b",".join(chunks) + b"]"


def _serialize_learner(learner: Learner) -> dict[str, Any]:
    return {"name": learner.name, **dataclasses.asdict(learner)}


def _deserialize_document(document_schema: schema.DocumentSchema) -> Document:
    data = (
        built_in(document_schema.data)
        if isinstance(document_schema.data, str)
        else _deserialize_dataset(document_schema.data)
    )
    all_features, view = range(len(data.features)), _deserialize_view(document_schema.view)
    selection = (
        DataSelection(**asdict(document_schema.selection))
        if document_schema.selection
        else DataSelection(tuple(all_features))
    )
    used_features = {*selection.features, *view.axes, *dict(view.slice_at), selection.target or 0}
    _check_integrity(
        0 < len(selection.features) == len(set(selection.features)) and used_features <= set(all_features),
        "its feature indices are invalid",
    )
    _check_integrity(not selection.left_out >= set(data.classes), "it leaves out every class")
    pins = tuple(map(_deserialize_pin, document_schema.pins))
    may_have_auto_gamma = "gamma" in document_schema.from_data or any(has_estimable_gamma(pin.learner) for pin in pins)
    if selection.legacy_validation and not (may_have_auto_gamma or _is_legacy_validation_required(data, selection)):
        selection = dataclasses.replace(selection, legacy_validation=False)
    equations = tuple(Equation(equation.text, equation.handles) for equation in document_schema.equations)
    learner = _deserialize_learner(document_schema.learner)
    auto_params = tuple(
        (name, value)
        for name in AUTO_PARAMS
        if name in document_schema.from_data and (value := getattr(learner, name, None))
    )
    return _deserialize_annotations(
        Document(ProblemSpec(data, selection, learner, pins, equations, auto_params), view), document_schema
    )


def _deserialize_pin(pin_schema: schema.PinSchema) -> PinnedLearner:
    learner = _deserialize_learner(pin_schema.learner)
    auto_param_names = sorted(AUTO_PARAMS.keys() & pin_schema.from_data & vars(learner).keys())
    return PinnedLearner(pin_schema.name, learner, tuple(auto_param_names))


def _is_legacy_validation_required(data: Dataset, selection: DataSelection) -> bool:
    """Return whether `selection.legacy_validation` can change a validation score on `data`."""
    split = build_data_split(data, dataclasses.replace(selection, legacy_validation=False))
    groupings = filter(None, [split.split_grouping, split.find_training_grouping()])
    classes = tuple(split.classes)
    return classes != sort_in_natural_order(classes) or any(grouping.includes_duplicates for grouping in groupings)


def _deserialize_annotations(document: Document, document_schema: schema.DocumentSchema) -> Document:
    _check_integrity(
        all(note.row is None or note.row < len(document.data) for note in document_schema.notes),
        "a note's row does not exist",
    )
    notes = tuple(
        Note(note.text, note.at, note.tip, note.row, note.axes or document.axes) for note in document_schema.notes
    )
    frozen_boundaries = tuple(
        FrozenBoundary(boundary.name, boundary.paths, boundary.axes or document.axes)
        for boundary in document_schema.frozen
    )
    return document.with_annotations(notes=notes, frozen=frozen_boundaries)


def _deserialize_view(view_schema: schema.ViewSchema) -> ViewState:
    boxes = {
        name: Box(*bounds) for name, bounds in (("frame", view_schema.frame), ("zoom", view_schema.zoom)) if bounds
    }
    _check_integrity(
        all((box.size > np.maximum(np.abs(box.center) * 1e-13, 1e-200)).all() for box in boxes.values()),
        "its view has zero width or height",
    )
    converted_fields: dict[str, Any] = {**boxes, "lift": LiftView(**asdict(view_schema.lift))}
    figure_fields: dict[str, Any] = asdict(view_schema.figure) | {"size": PageSize(*view_schema.figure.size)}
    converted_fields["figure"] = FigureOptions(**figure_fields)
    converted_fields["simulation"] = SimulationSpec(**asdict(view_schema.simulation))
    return ViewState(**asdict(view_schema) | converted_fields)


def _decode_points(json_bytes: bytes, feature_count: int) -> FloatArray:
    """Decode a JSON array of rows in batches, so that the GUI thread can run during a background load."""
    blocks, start_offset = [], 0
    while start_offset < len(json_bytes):
        separator_match = _ROW_SEPARATOR.search(json_bytes, start_offset + 10 * _BATCH_VALUE_COUNT)
        chunk = b"[" * bool(start_offset) + (
            json_bytes[start_offset : separator_match.start()] + b"]]" if separator_match else json_bytes[start_offset:]
        )
        rows = msgspec.json.decode(chunk, type=list[tuple[float, ...]])
        _check_integrity(set(map(len, rows)) <= {feature_count}, _SHAPE_MISMATCH_MESSAGE)
        blocks.append(np.array(rows, float).reshape(len(rows), feature_count))
        start_offset = separator_match.end() if separator_match else len(json_bytes)
    return np.vstack(blocks)


def _deserialize_dataset(dataset_schema: schema.DatasetSchema) -> Dataset:
    X, row_count = (
        _decode_points(bytes(dataset_schema.points), len(dataset_schema.features)),
        len(dataset_schema.labels),
    )
    _check_integrity(len(X) == row_count, _SHAPE_MISMATCH_MESSAGE)
    _check_integrity(
        max(dataset_schema.labels, default=0) < len(dataset_schema.classes) == len(dataset_schema.styles),
        "its labels do not match its classes",
    )
    _check_integrity(len(dataset_schema.classes) == len(set(dataset_schema.classes)), "its class names are not unique")
    _check_integrity(max(dataset_schema.test_rows, default=-1) < row_count, "its test rows do not exist")
    _check_integrity(
        dataset_schema.recipe is None or dataset_schema.recipe.shape in ALL_GENERATORS, "its generator is unknown"
    )
    _check_integrity(
        dataset_schema.groups is None or len(dataset_schema.groups) == row_count, "its groups do not match its points"
    )
    is_test = np.zeros(row_count, bool)
    is_test[dataset_schema.test_rows] = True
    return Dataset(
        dataset_schema.name,
        dataset_schema.features,
        dataset_schema.classes,
        dataset_schema.styles,
        X,
        np.array(dataset_schema.labels, np.int64),
        is_test,
        dataset_schema.label,
        dataset_schema.dropped_rows,
        dataset_schema.recipe,
        groups=None if dataset_schema.groups is None else np.array(dataset_schema.groups, np.int64),
        group_name=dataset_schema.group_name,
        weights=None if dataset_schema.weights is None else np.array(dataset_schema.weights),
        weight_name=dataset_schema.weight_name,
    )


def _deserialize_learner(learner_fields: dict[str, Any]) -> Learner:
    learner_class = list(LEARNERS.values())[find_name_index(str(learner_fields.get("name")), list(LEARNERS), "learner")]
    return learner_class().with_settings(**{name: value for name, value in learner_fields.items() if name != "name"})


def _check_integrity(is_valid: bool, reason: str) -> None:
    if not is_valid:
        raise Refusal(f"it is damaged ({reason}).")
