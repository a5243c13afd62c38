"""Shortens the SVG path data that Qt writes."""

import re

import numpy as np

from marginlab.core.arrays import FloatArray

_TOLERANCE_PX = 0.04  # The maximum error of one simplification pass.
_PASS_COUNT = 7
_COORDINATE_SEPARATOR = re.compile(r"[L,\s]+")
_EXCESS_DECIMALS = re.compile(r"(\.\d\d)\d+(?![\de])")


def compact_path_data(path_data: str) -> str:
    """Return `path_data` with fewer digits. Polylines are simplified and converted to relative coordinates.

    >>> compact_path_data("M0,0 L5,0 L10,0 L10,2.5 Z")
    'M0 0l10 0 0 2.5z'
    """
    if "C" in path_data:
        return _EXCESS_DECIMALS.sub(r"\1", path_data)
    return "".join(map(_compact_subpath, path_data.split("M")[1:]))


def _compact_subpath(subpath: str) -> str:
    coordinate_texts = _COORDINATE_SEPARATOR.split(subpath.replace("Z", "").strip())
    vertices = _simplify_polyline(np.array(coordinate_texts, float).reshape(-1, 2)).round(1)
    offsets = " ".join(f"{offset:g}" for offset in (vertices[1:] - vertices[:-1]).round(1).ravel().tolist())
    return f"M{vertices[0, 0]:g} {vertices[0, 1]:g}{'l' * bool(offsets)}{offsets}{'z' * ('Z' in subpath)}"


def _simplify_polyline(vertices: FloatArray) -> FloatArray:
    """Return `vertices` without the vertices that lie within `_TOLERANCE_PX` of the chord between their neighbors.

    A pass tests only every second vertex, so that the error of a pass is bounded.
    """
    points = vertices[:, 0] + 1j * vertices[:, 1]
    for pass_index in range(_PASS_COUNT):
        if len(points) < 3:
            break
        indices = np.arange(1 + pass_index % 2, len(points) - 1, 2)
        previous_points, middle_points, next_points = points[indices - 1], points[indices], points[indices + 1]
        products = (middle_points - previous_points).conjugate() * (next_points - middle_points)
        is_kept = np.ones(len(points), bool)
        is_kept[indices] = (products.real < 0) | (
            abs(products.imag) > _TOLERANCE_PX * abs(next_points - previous_points)
        )
        points = points[is_kept]
    return np.column_stack([points.real, points.imag])
