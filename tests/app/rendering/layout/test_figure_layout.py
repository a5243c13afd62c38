"""Tests that text never overlaps other text, exceeds the page or occludes a point, for any page size and dataset."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from pytest import approx

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document, PinnedLearner
from marginlab.app.document.figure_options import FIGURE_PRESETS
from marginlab.app.document.view_state import DEFAULT_LAYERS
from marginlab.app.plotting.linked_views import get_available_linked_views
from marginlab.app.rendering.export import figure_drawings
from marginlab.app.rendering.text.text_box import paint_text_box
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.core import Refusal
from marginlab.core.charts.marks import Box, Lines
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.learners.svm.learner import SVM
from tests.support.figure_layouts import (
    assert_no_occlusion,
    collect_text_boxes,
    create_two_cluster_document,
    lay_out_document,
)
from tests.support.reference_data import DATA_DIRECTORY

pytestmark = pytest.mark.usefixtures("desktop")
TABLE_DIRECTORY = DATA_DIRECTORY / "tables"
PLOT_CASE_FILES = [
    case["file"]
    for case in json.loads((TABLE_DIRECTORY / "cases.json").read_text("utf-8"))
    if case["group"] == "pictures"
]
NAMES = ["x", "y", "salary", "$ per $100", "الطول (سم)", "W" * 40, "a long name of many words " * 5, "0", "Ångström²"]
OPTIONAL_LAYERS = ["paper", "hulls", "slack", "weights", "book", "influence"]


def assert_boundary_is_unoccluded(layout):
    group = layout.groups[0]
    for subplot in group.subplots:
        occluding_rects = [label.text_box.rect for label in subplot.labels] + [group.legend.rect]
        for mark in subplot.scene.background_marks:
            for path in mark.paths if isinstance(mark, Lines) and mark.role == "boundary" else ():
                samples = np.linspace(path[:-1], path[1:], 2 + 400 // len(path)).reshape(-1, 2)
                pixels = subplot.viewport.to_pixels(samples[subplot.scene.window.contains_points(samples)]).tolist()
                assert not any(rect.contains(*pixel) for rect in occluding_rects for pixel in pixels)


def create_random_document(rng):
    class_count, feature_count = rng.choice([2, 2, 2, 3, 7]), rng.choice([1, 2, 2, 2, 2, 4])
    class_indices = np.arange(rng.choice([1, 3, 8, 25]) * class_count) % class_count
    scale = 10.0 ** (rng.integers(-9, 10) * (rng.random() < 0.6) + rng.choice([0, 0, 0, 4], feature_count))
    X = rng.uniform(-2, 2, (len(class_indices), feature_count)) + rng.choice([0, 3]) * class_indices[:, None]
    X = (X + rng.choice([0, 0, -1e3, 1e6], feature_count)) * scale

    def create_names(count):
        name_prefix = rng.choice(NAMES)
        return [f"{name_prefix}{index}" for index in range(count)]

    learner = SVM(standardize=bool(abs(X).max() > 100 or rng.random() < 0.3))
    document = Document.from_dataset(
        Dataset.from_arrays("random", create_names(feature_count), X, create_names(class_count), class_indices), learner
    )
    document = document.with_view(layers=DEFAULT_LAYERS | {name for name in OPTIONAL_LAYERS if rng.random() < 0.3})
    if rng.random() < 0.2:
        pins = tuple(PinnedLearner(name, learner) for name in create_names(rng.integers(1, 4)))
        return document.with_problem(pins=pins).with_view(mode="panels")
    return document.with_view(beside=rng.choice([None, None, None, None, *get_available_linked_views(document)]))


@pytest.mark.parametrize("seed", range(120))
def test_random_figure_has_no_occlusion(seed):
    rng = np.random.default_rng(seed)
    document = create_random_document(rng)
    min_page_width = 420 if document.view.beside or document.problem.pins else 240
    page_rect = QRectF(0, 0, rng.uniform(min_page_width, 1300), rng.uniform(min_page_width * 0.8, 800))
    title = rng.choice(["", "", r"The margin $\frac{1}{\|w\|}$", "A title that runs on and on " * 4])
    layout = lay_out_document(document, page_rect, title=str(title), serif=bool(seed % 3 == 0))
    assert_no_occlusion(layout)
    assert_boundary_is_unoccluded(layout)
    group, subplot = layout.groups[0], layout.groups[0].subplots[-1]
    # Omitting all text would pass the checks above.
    assert sum(not text_box.is_rotated and text_box.text_style.font_size == 13 for text_box in group.text_boxes) >= 1
    assert any(text_box.is_rotated for text_box in group.text_boxes) == bool(subplot.scene.axes[1].title)
    assert any(re.fullmatch(r"[−\d.]+", text_box.text) for text_box in group.text_boxes)
    assert group.legend
    if subplot.scene.has_equal_scale:
        assert subplot.viewport.units_per_pixel[0] == approx(subplot.viewport.units_per_pixel[1], rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(40))
def test_preset_with_user_titles_has_no_occlusion(lay_out_via_cli, seed):
    rng = np.random.default_rng(seed)
    title_texts = [
        "$X_1$",
        r"Slack $\sum_i \frac{\epsilon_i}{n}$ of each point",
        "Words that run on and on " * 2,
        "$\\bad$",
    ]
    title, x_title, y_title, panel_title = rng.choice(title_texts, 4)
    plot_options = rng.choice(
        [
            "lab --show slack,paper",
            "moons --kernel radial --gamma 8 --show slack",
            "lab --panel cost=0.01 --panel cost=1 --panel kernel=radial",
            "lab-separable --beside loss --equation x1+x2=1",
            "lab --x-range=2,3 --y-range=2,3",
            "iris --test-share 0.3",
        ]
    )
    preset = rng.choice([name for name in FIGURE_PRESETS if name != "4k"])
    title_options = "--title", title, "--x-label", x_title, "--y-label", y_title, "--panel-titles", panel_title
    layout = lay_out_via_cli(*plot_options.split(), "--preset", preset, *title_options)
    assert_no_occlusion(layout)
    assert_boundary_is_unoccluded(layout)
    title_boxes = [text_box for text_box in layout.groups[0].text_boxes if text_box.text_style.font_size == 13]
    assert {text_box.is_rotated for text_box in title_boxes} == {False, True}


@pytest.mark.parametrize("serif", [False, True])
def test_painted_text_stays_within_its_box(serif):
    layout = lay_out_document(
        create_two_cluster_document((1, 1e4)), title=r"Égypt $\sum_i \alpha_i^2$ " * 20, y_title="$x_2$ gy", serif=serif
    )
    for text_box in collect_text_boxes(layout):
        image = QImage(800, 500, QImage.Format.Format_Alpha8)
        image.fill(0)
        with QPainter(image) as painter:
            paint_text_box(painter, replace(text_box, has_background=False), LIGHT_THEME)
        ys, xs = (np.frombuffer(image.constBits(), np.uint8).reshape(500, 800) > 60).nonzero()
        assert text_box.rect.adjusted(-2, -2, 2, 2).contains(
            QRectF(QPointF(xs.min(), ys.min()), QPointF(xs.max(), ys.max()))
        )


@pytest.fixture
def lay_out_via_cli(monkeypatch, tmp_path):
    """Return a function that runs `marginlab plot` and returns the layout that it would paint."""

    def lay_out_via_cli(*arguments):
        layouts = []
        monkeypatch.setattr(figure_drawings, "paint_layout", lambda painter, layout, context: layouts.append(layout))
        assert run_cli(["plot", *map(str, arguments), "-o", str(tmp_path / "plot.png")]) == 0
        return layouts[-1]

    return lay_out_via_cli


@pytest.mark.parametrize("size", ["1920x1080", "600x800"])
@pytest.mark.parametrize("file", PLOT_CASE_FILES)
def test_edge_case_tables_have_no_occlusion(lay_out_via_cli, file, size):
    layout = lay_out_via_cli(TABLE_DIRECTORY / file, "--size", size)
    assert_no_occlusion(layout)
    group = layout.groups[0]
    labels = [text_box.text.removesuffix(" (−1)").removesuffix(" (+1)") for text_box in group.legend.text_boxes]
    assert len(set(labels)) == len(labels)
    if file == "long_names.csv":
        assert any(text_box.text.endswith("spring") for text_box in group.text_boxes)
        assert any(text_box.text.endswith("autumn") for text_box in group.text_boxes)
    if file == "outlier.csv":
        outlier_index = (
            np.abs(np.loadtxt(TABLE_DIRECTORY / file, delimiter=",", skiprows=1, usecols=(0, 1))).max(axis=1).argmax()
        )
        assert f"Row {outlier_index + 1} " in " ".join(note.text for note in group.footer_boxes)


@pytest.mark.parametrize("view", ["loss", "kernel", "weights"])
def test_linked_view_footnotes_are_outside_plot(lay_out_via_cli, view):
    assert_no_occlusion(lay_out_via_cli(TABLE_DIRECTORY / "rtl.csv", "--beside", view))


def test_equal_scale_narrows_plot_instead_of_extending_axis():
    document = create_two_cluster_document()
    viewport = lay_out_document(document, QRectF(0, 0, 2000, 400)).subplots[0].viewport
    assert viewport.data_bounds.size[0] < 2 * np.ptp(document.data.X[:, 0])
    assert viewport.rect.width() / viewport.rect.height() == approx(
        viewport.data_bounds.size[0] / viewport.data_bounds.size[1]
    )
    assert (
        lay_out_document(document, QRectF(0, 0, 2000, 400), equal_scale=False).subplots[0].viewport.rect.width() > 1700
    )


@pytest.mark.parametrize("equal_scale", [None, True, False])
def test_axis_ranges_are_applied_exactly(equal_scale):
    viewport = (
        lay_out_document(create_two_cluster_document(), x_range=(-1, 2), y_range=(0, 7), equal_scale=equal_scale)
        .subplots[0]
        .viewport
    )
    assert viewport.data_bounds == Box(-1, 2, 0, 7)
    assert (viewport.rect.width() / viewport.rect.height() == approx(3 / 7)) == (equal_scale is not False)


def test_equal_scale_rejects_extreme_aspect_ratio():
    with pytest.raises(Refusal, match="equal scale"):
        lay_out_document(create_two_cluster_document(), x_range=(0, 1), y_range=(0, 1000), equal_scale=True)


def test_user_titles_replace_defaults():
    texts = {
        text_box.text
        for text_box in collect_text_boxes(
            lay_out_document(create_two_cluster_document(), title="Mine", x_title="$X_1$", y_title="")
        )
    }
    assert {"Mine", "$X_1$"} <= texts
    assert not {"x", "y"} & texts


def test_subplots_share_axes_and_one_complete_legend():
    document = create_two_cluster_document().with_problem(pins=(PinnedLearner("pinned", SVM()),))
    (group,) = lay_out_document(document.with_view(mode="panels"), QRectF(0, 0, 1000, 400)).groups
    first_rect, second_rect = (subplot.viewport.rect for subplot in group.subplots)
    assert (first_rect.size(), first_rect.top()) == (second_rect.size(), second_rect.top())
    assert [text_box.text for text_box in group.text_boxes].count("y") == 1
    assert not any(group.legend.rect.intersects(plot_rect) for plot_rect in (first_rect, second_rect))
    single_plot_legend = lay_out_document(create_two_cluster_document()).groups[0].legend
    assert {entry for entry, _ in group.legend.positioned_entries} == {
        entry for entry, _ in single_plot_legend.positioned_entries
    }


@pytest.mark.parametrize("view", ["loss", "kernel", "weights"])
def test_linked_view_is_aligned_with_main_plot(lay_out_via_cli, view):
    plot_rect, linked_rect = (
        subplot.viewport.rect
        for subplot in lay_out_via_cli("lab", "--beside", view, "--preset", "two-columns").subplots
    )
    assert (plot_rect.top(), plot_rect.bottom()) == approx((linked_rect.top(), linked_rect.bottom()), abs=1)
