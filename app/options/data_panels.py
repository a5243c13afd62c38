"""Panels with separate datasets, from `--panel file=PATH` or from the export dialog's additional data sources."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.figure_syntax import MAX_GRID_SIDE
from marginlab.app.options.learner import parse_learner_variant
from marginlab.app.options.problem import build_document
from marginlab.app.options.view import apply_view_options
from marginlab.core import Refusal

_FILE_PREFIX = "file="


def _split_panel_text(panel_text: str) -> tuple[str | None, str]:
    """Return the path that `panel_text` names, if any, and the remaining name=value pairs."""
    lexer = shlex.shlex(panel_text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""  # Windows paths contain backslashes.
    try:
        entries = list(lexer)
    except ValueError as error:
        raise Refusal(f"--panel {panel_text}: {error}") from None
    paths = [entry.removeprefix(_FILE_PREFIX) for entry in entries if entry.startswith(_FILE_PREFIX)]
    return paths[-1] if paths else None, shlex.join(entry for entry in entries if not entry.startswith(_FILE_PREFIX))


def build_panel_documents(default_file: str, options: Mapping[str, Any], notes: list[str]) -> list[Document]:
    """Return one document for each --panel in `options`, or an empty list if no panel names a file.

    A panel without a file uses `default_file`. Warnings are appended to `notes`.
    """
    panels = [_split_panel_text(panel_text) for panel_text in options["panels"]]
    if all(path is None for path, _ in panels):
        return []
    if not 2 <= len(panels) <= MAX_GRID_SIDE**2:
        raise Refusal(f"With file=PATH, give --panel from 2 to {MAX_GRID_SIDE**2} times, not {len(panels)}.")
    for name in ("panel_grid", "sweep", "step", "beside"):
        if options[name] is not None:
            raise Refusal(f"--{name.replace('_', '-')} {options[name]} cannot be combined with --panel file=PATH.")
    document_by_file, documents = dict[str, Document](), []
    for path, settings_text in panels:
        if (file := path or default_file) not in document_by_file:
            document_by_file[file], file_notes = build_document(file, dict(options))
            notes += filter(None, file_notes)
        problem = parse_learner_variant(document_by_file[file], "--panel", settings_text, notes)
        document = replace(document_by_file[file], problem=problem)
        documents.append(apply_view_options(document, {**options, "panels": ()}, notes))
    return documents


def build_comparison_documents(document: Document, sources: Sequence[str], notes: list[str]) -> list[Document]:
    """Return the panels that apply the learner and layers of `document` to its own data and to each of `sources`.

    A source is a built-in name or a path. Each pin that has a panel adds a column. Warnings are appended to `notes`.
    """
    if panel_grid := document.view.figure.panel_grid:
        raise Refusal(f"Other data ({sources[0]}) cannot be combined with the panel grid {panel_grid!r}.")
    problem, pins = document.problem, document.problem.pins[: document.pin_panel_count]
    if (panel_count := (len(sources) + 1) * (len(pins) + 1)) > MAX_GRID_SIDE**2:
        raise Refusal(f"With other data, a figure can have at most {MAX_GRID_SIDE**2} panels, not {panel_count}.")
    documents = [*(document.with_problem(learner=pin.learner, auto_params=pin.auto_params) for pin in pins), document]
    for source in sources:
        source_document, source_notes = build_document(source, {"learner": problem.learner.name})
        notes += filter(None, source_notes)
        source_document = source_document.with_view(layers=document.view.layers, figure=document.view.figure)
        documents += (
            source_document.with_problem(learner=learner.with_available_classes(np.empty(0, object)))
            for learner in (*(pin.unresolved_learner for pin in pins), problem.requested_learner)
        )
    return documents
