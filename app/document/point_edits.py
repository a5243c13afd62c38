"""Edits of the data points that originate from positions on the plot, or from a generator."""

from dataclasses import replace

import numpy as np

from marginlab.app.document.document import Document
from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.dataset import Dataset, GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset
from marginlab.core.datasets.random_streams import create_rng


def embed_plot_positions(document: Document, positions: FloatArray) -> FloatArray:
    """Return the data point at each of `positions`, with hidden feature values from `document.slice_point`."""
    X = np.tile(document.slice_point, (len(positions), 1))
    X[:, document.axes] = positions[:, : len(document.axes)]
    return X


def translate_rows(data: Dataset, initial_document: Document, rows: IntArray, offset: FloatArray) -> Dataset:
    """Return `data` with `rows` moved by `offset`, along the plot axes, from their values in `initial_document`."""
    X = initial_document.data.X[rows]
    X[:, initial_document.axes] += offset[: len(initial_document.axes)]
    return data.with_rows_moved(rows, X)


def sample_spray_positions(document: Document, center: FloatArray, radii: FloatArray, count: int) -> FloatArray:
    """Return `count` uniformly random positions in the ellipse with `center` and `radii`.

    The seed is the number of rows, so that the same gestures produce the same points.
    """
    angle_fraction, area_fraction = create_rng("spray", len(document.data)).random((2, count, 1))
    return np.asarray(
        center
        + radii
        * np.sqrt(area_fraction)
        * np.hstack([np.cos(2 * np.pi * angle_fraction), np.sin(2 * np.pi * angle_fraction)]),
        float,
    )


def regenerate_points(document: Document, config: GeneratorConfig) -> Document:
    """Return `document` with points generated from `config`. The selection, class names and test rows are kept."""
    old_data, new_data = document.data, generate_dataset(config)
    if not set(new_data.styles) <= set(old_data.styles):  # One of the generator's classes was removed.
        return document.with_new_data(new_data)
    code_map = np.array([old_data.styles.index(style_index) for style_index in new_data.styles])
    data = replace(new_data, classes=old_data.classes, styles=old_data.styles, codes=code_map[new_data.codes])
    if old_data.is_test.any():
        data = data.with_test_set(old_data.without_rows((~old_data.is_test).nonzero()[0]))
    notes = tuple(note for note in document.problem.notes if note.row is None)  # Drop notes on replaced rows.
    return document.with_problem(data=data, notes=notes).with_zoom_reset()
