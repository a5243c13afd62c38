"""Small documents and datasets for the tests of annotations and grouped rows."""

from dataclasses import replace

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.plotting.frozen_boundaries import freeze_boundary
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import MaximalMargin
from marginlab.core.datasets.dataset import Dataset


def create_four_point_document():
    """Return a document with four points, whose maximal margin boundary is x₁ = 2."""
    X = np.array([[0.0, 0], [1, 3], [3, 3], [5, 0]])
    return Document.from_dataset(
        Dataset.from_arrays("Four", ["x1", "x2"], X, ["A", "B"], np.array([0, 0, 1, 1])), MaximalMargin()
    )


def add_frozen_boundary(document):
    return document.with_frozen_boundary(0, freeze_boundary(PlotPipeline().build_view_model(document), "before"))


def make_subjects(noise, feature_count=4):
    """Return (X, codes, groups) for 40 subjects with 3 rows each. The codes are independent of the features.

    `noise` is the standard deviation of the rows within one subject.
    """
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    X = rng.normal(size=(40, feature_count)).round(2)[groups]
    return X + noise * rng.normal(size=X.shape), groups % 2, groups


def make_subject_dataset(noise=0.01):
    X, codes, groups = make_subjects(noise)
    data = Dataset.from_arrays("Subjects", list("abcd"), X, ["no", "yes"], codes)
    return replace(data, groups=groups, group_name="subject") if noise else data
