"""Builds figure layouts, and asserts that their text boxes occlude no other element."""

import itertools

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.layout.figure_layout import estimate_plot_size, lay_out_figure
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.core.charts.marks import Axis, Box, LegendEntry, Markers, Scene
from marginlab.core.datasets.dataset import Dataset

PAGE = QRectF(0, 0, 800, 500)


def lay_out_document(document, page=PAGE, **figure_options):
    figure = FigureOptions(**figure_options)
    view_model = PlotPipeline().build_view_model(document, estimate_plot_size(page, document, 0.1, figure))
    return lay_out_figure(page, view_model.all_scenes, RenderContext(LIGHT_THEME, figure=figure))


def collect_text_boxes(layout):
    text_boxes = [*layout.title_boxes, *(label.text_box for subplot in layout.subplots for label in subplot.labels)]
    for group in layout.groups:
        text_boxes += [*group.text_boxes, *group.footer_boxes, *(group.legend.text_boxes if group.legend else ())]
    return text_boxes


def shrink_rect(rect):
    return rect.adjusted(0.05, 0.05, -0.05, -0.05)


def assert_no_occlusion(layout):
    text_boxes = collect_text_boxes(layout)
    for text_box in text_boxes:
        assert layout.available_rect.contains(shrink_rect(text_box.rect)), text_box.text
    for first_box, second_box in itertools.combinations(text_boxes, 2):
        assert not shrink_rect(first_box.rect).intersects(second_box.rect), (first_box.text, second_box.text)
    for group, subplot in itertools.product(layout.groups, layout.subplots):
        plot_rect, scene = subplot.viewport.rect, subplot.scene
        assert layout.available_rect.contains(plot_rect)
        assert not any(
            shrink_rect(text_box.rect).intersects(plot_rect)
            for text_box in (*layout.title_boxes, *group.text_boxes, *group.footer_boxes)
        )
        occluding_rects = [label.text_box.rect for label in subplot.labels] + (
            [group.legend.rect] if group.legend else []
        )
        for mark in (*scene.background_marks, *scene.point_marks, *scene.foreground_marks):
            for point in mark.points[scene.window.contains_points(mark.points)] if isinstance(mark, Markers) else ():
                marker_rect = QRectF(
                    subplot.viewport.to_pixel(point) - QPointF(2, 2), subplot.viewport.to_pixel(point) + QPointF(2, 2)
                )
                assert not any(marker_rect.intersects(rect) for rect in occluding_rects)


def create_two_cluster_document(scale=(1, 1), shift=(0, 0), count=20):
    class_indices = np.arange(count) % 2
    X = (np.random.default_rng(0).normal(size=(count, 2)) + 3 * class_indices[:, None]) * scale + shift
    return Document.from_dataset(Dataset.from_arrays("clouds", ["x", "y"], X, ["a", "b"], class_indices))


def create_scene(*marks):
    return Scene(
        Box(0, 1, 0, 1), (Axis("x"), Axis("y")), foreground_marks=marks, legend=(LegendEntry("a class", "point", 0),)
    )
