"""Text notes and frozen decision boundaries that annotate the plot without affecting any fit."""

import functools
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Point
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.errors import Refusal

MAX_NOTES, MAX_NOTE_LENGTH, MAX_FROZEN_BOUNDARIES = 100, 300, 3

# The coordinate system of an annotation: the features on the axes, or the name of an oblique projection.
AxesKey = tuple[int, ...] | Literal["best", "components", "normal"]


@dataclass(frozen=True)
class Note:
    """Text at the position `at`, with an optional arrow to the position `tip` or to the point `row`.

    Without `at`, the text labels the point `row`.
    """

    text: str = ""  # `$…$` delimits mathematics.
    at: Point | None = None
    tip: Point | None = None
    row: int | None = None
    axes: AxesKey = (0, 1)

    def __post_init__(self) -> None:
        if self.at is None and self.row is None:
            raise Refusal("A note requires a position or a row index, but both are missing.")
        if self.tip is not None and self.row is not None:
            raise Refusal("A note's arrow target must be a position or a row index, not both.")
        if len(self.text) > MAX_NOTE_LENGTH:
            raise Refusal(f"A note can have up to {MAX_NOTE_LENGTH} characters, not {len(self.text):,}.")

    @property
    def has_arrow(self) -> bool:
        return self.at is not None and (self.tip is not None or self.row is not None)


@dataclass(frozen=True)
class FrozenBoundary:
    """A snapshot of a drawn decision boundary. Unlike a pinned learner, it is never refitted."""

    name: str
    paths: tuple[tuple[Point, ...], ...]
    axes: AxesKey = (0, 1)

    @functools.cached_property
    def path_arrays(self) -> list[FloatArray]:
        return [np.array(path, float) for path in self.paths]


def find_unused_boundary_name(boundaries: tuple[FrozenBoundary, ...]) -> str:
    candidate_names = ("before", *(f"before {number}" for number in range(2, len(boundaries) + 2)))
    return next(name for name in candidate_names if all(name != boundary.name for boundary in boundaries))


def remap_note_rows(notes: tuple[Note, ...], old_data: Dataset, new_data: Dataset) -> tuple[Note, ...]:
    """Return `notes` with each `row` remapped from `old_data` to `new_data`, omitting notes on deleted rows."""
    remapped_notes = []
    for note in notes:
        if note.row is None:
            remapped_notes.append(note)
        elif (row := new_data.remap_row(old_data, note.row)) is not None:
            remapped_notes.append(replace(note, row=row))
    return tuple(remapped_notes)
