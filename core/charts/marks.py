"""The elements of a scene. A mark has data coordinates and a role, which the theme maps to a color and a size."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import BoolArray, FloatArray

Point = tuple[float, float]

SHADE_LEVEL_COUNT = 64
UNDEFINED_STYLE = -1  # The last of `Shading.styles`, if f is undefined in some cells. They stay unshaded.


class Box(NamedTuple):
    """An axis-aligned rectangle in data coordinates."""

    left: float
    right: float
    bottom: float
    top: float

    @property
    def size(self) -> FloatArray:
        return np.array([self.right - self.left, self.top - self.bottom])

    @property
    def center(self) -> FloatArray:
        return np.asarray(np.array([self.left + self.right, self.bottom + self.top]) / 2, float)

    @classmethod
    def from_center(cls, center: FloatArray, size: FloatArray) -> "Box":
        (left, bottom), (right, top) = (center - size / 2).tolist(), (center + size / 2).tolist()
        return cls(left, right, bottom, top)

    def contains_points(self, points: FloatArray) -> BoolArray:
        xs, ys = points[:, 0], points[:, 1]
        return (self.left <= xs) & (xs <= self.right) & (self.bottom <= ys) & (ys <= self.top)

    def intersect_with(self, other: "Box") -> "Box":
        """Return the intersection with `other`. If the boxes are disjoint, its width or height is not positive."""
        return Box(
            max(self.left, other.left),
            min(self.right, other.right),
            max(self.bottom, other.bottom),
            min(self.top, other.top),
        )

    def with_scale(self, factor: float) -> "Box":
        return Box.from_center(self.center, self.size * factor)


@dataclass(frozen=True, eq=False)
class Shading:
    """An image that covers `box`, bottom row first.

    Each of `cells` is an index into `styles` times `SHADE_LEVEL_COUNT`, plus a shade level.
    """

    box: Box
    styles: tuple[int, ...]
    cells: NDArray[np.uint16]
    intensities: FloatArray  # Unrounded, so that contours can be interpolated between cells.


@dataclass(frozen=True, eq=False)
class Heatmap:
    """A matrix with cell (i, j) centered on x = i, y = j. Intensity increases over `value_range`, and NaN is blank."""

    values: FloatArray
    value_range: tuple[float, float]
    contrast: float = 1.0  # An exponent. Above 1, it increases the contrast among the largest values.
    value_label: str = ""  # The name of the quantity in `values`.

    @property
    def box(self) -> Box:
        return Box(-0.5, self.values.shape[0] - 0.5, -0.5, self.values.shape[1] - 0.5)

    def compute_intensity(self, values: FloatArray) -> FloatArray:
        min_value, max_value = self.value_range
        fractions: FloatArray = ((values - min_value) / (max_value - min_value or 1.0)).clip(0, 1) ** self.contrast
        return np.nan_to_num(0.03 + 0.97 * fractions)


@dataclass(frozen=True, eq=False)
class Lines:
    paths: list[FloatArray]
    role: str
    style: int | None = None


@dataclass(frozen=True, eq=False)
class Segments:
    endpoints: FloatArray  # Shape (n, 2, 2).
    role: str
    style: int | None = None


@dataclass(frozen=True, eq=False)
class Markers:
    points: FloatArray
    role: str
    style: int | None = None
    size: float = 1.0


@dataclass(frozen=True, eq=False)
class Area:
    corners: FloatArray
    role: str
    intensity: float = 1.0
    style: int | None = None


@dataclass(frozen=True, eq=False)
class Arrow:
    tail: FloatArray
    tip: FloatArray
    role: str = "arrow"
    style: int | None = None


@dataclass(frozen=True, eq=False)
class TextMark:
    point: FloatArray
    text: str
    role: str = "label"
    style: int | None = None
    cell_intensity: float | None = None  # For text inside a heatmap cell, the cell's intensity from 0 to 1.


Mark = Shading | Heatmap | Lines | Segments | Markers | Area | Arrow | TextMark


@dataclass(frozen=True, eq=False)
class Callout:
    """An annotation at `position`, or next to `tip` if `position` is None. If both are set, an arrow connects them."""

    note_index: int  # The index in `ProblemSpec.notes`.
    text: str
    position: FloatArray | None
    tip: FloatArray | None
    is_attached_to_point: bool = False  # Whether `tip` is the position of a data point.


class LegendEntry(NamedTuple):
    label: str
    role: str
    style: int | None = None


@dataclass(frozen=True)
class Axis:
    title: str = ""
    ticks: tuple[tuple[float, str], ...] | None = None  # None selects ticks automatically.
    min_tick_step: float = 0.0  # The minimum spacing of automatic ticks.
    is_categorical: bool = False  # If True, labels that do not fit are truncated instead of skipped.


@dataclass(frozen=True, eq=False)
class Scene:
    """A complete description of one plot, from which the screen, exports and animation frames are rendered."""

    window: Box
    axes: tuple[Axis, Axis] | None
    background_marks: tuple[Mark, ...] = ()
    point_marks: tuple[Mark, ...] = ()  # Separate, so that the GUI can update them before a slow fit finishes.
    foreground_marks: tuple[Mark, ...] = ()
    legend: tuple[LegendEntry, ...] = ()
    title: str = ""
    footnote: str = ""  # A short permanent note, such as the position of a slice.
    message: str = ""  # Explains why an element is missing.
    warnings: tuple[str, ...] = ()  # Printed by the command line. The first is also in `message`.
    callouts: tuple[Callout, ...] = ()
    is_square: bool = False
    has_equal_scale: bool = False  # Whether both axes have one scale, so that the plot has the shape of `window`.
    is_step: bool = False  # Whether it is one frame of a sequence, whose layout must stay constant.
