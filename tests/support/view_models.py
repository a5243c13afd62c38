"""Building documents and view models, and finding marks in their scenes."""

import numpy as np
from sklearn.svm import SVC

from marginlab.app.document.document import Document, create_example_document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import Perceptron
from marginlab.core.datasets.dataset import Dataset
from tests.support.reference_data import load_table


def load_document(name, learner):
    X, labels = load_table(name)
    class_names, codes = np.unique(labels, return_inverse=True)
    return Document.from_dataset(Dataset.from_arrays(name, ("x1", "x2"), X, class_names.tolist(), codes), learner)


def build_view_model(document, *layers, **view_fields):
    return PlotPipeline().build_view_model(document.with_view(layers=document.view.layers | set(layers), **view_fields))


def find_marks(view_model, role):
    scene = view_model.scenes[-1]
    return [
        mark
        for mark in (*scene.background_marks, *scene.point_marks, *scene.foreground_marks)
        if getattr(mark, "role", "") == role
    ]


def get_vertices(view_model, role):
    return np.vstack([path for mark in find_marks(view_model, role) for path in mark.paths])


def create_iris_perceptron_document():
    return create_example_document().with_built_in("iris").with_problem(learner=Perceptron())


def make_gaussian_classes(separation, size=30, seed=3):
    y = np.arange(size) % 2 * 2.0 - 1
    return np.random.default_rng(seed).normal(size=(size, 2)) + np.outer(y, [separation, separation / 2]), y


def create_document(X, y):
    return Document.from_dataset(Dataset.from_arrays("clouds", ("x", "y"), X, ("-1", "1"), (y > 0).astype(int)))


def fit_view_model(X, y, learner, layer=None, **view_fields):
    document = create_document(X, y).with_problem(learner=learner).with_view(**view_fields)
    return PlotPipeline().build_view_model(document.with_layer(layer, True) if layer else document)


def find_scene_marks(scene, mark_type, role):
    return [
        mark
        for mark in (*scene.background_marks, *scene.foreground_marks)
        if isinstance(mark, mark_type) and mark.role == role
    ]


def fit_reference_svc(X, y, cost):
    return SVC(kernel="linear", C=cost, tol=1e-10).fit(X, y)
