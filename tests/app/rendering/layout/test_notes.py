"""Notes avoid points and other text, and are exported as text."""

import itertools

import pytest
from PySide6.QtCore import QRectF

from marginlab.app.document.annotations import Note
from marginlab.app.document.document import create_example_document
from marginlab.app.document.lesson import Slide
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.export.figure_drawings import create_plot_drawing
from marginlab.app.rendering.export.lesson_drawings import create_slide_drawing
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import write_drawings
from marginlab.app.rendering.layout.figure_layout import estimate_plot_size, lay_out_figure
from marginlab.app.rendering.theme import LIGHT_THEME
from marginlab.core import Monitor
from tests.support.example_documents import add_frozen_boundary, create_four_point_document


@pytest.mark.parametrize("size", [(900, 700), (700, 424), (560, 420)])
def test_notes_avoid_points_and_other_text(desktop, size):
    document, page_rect = add_frozen_boundary(create_example_document()), QRectF(0, 0, *size)
    notes_on_points = [
        Note(text, tuple(document.data.X[row])) for row, text in ((0, "on a point"), (1, r"$\frac{2}{\|w\|}$"))
    ]
    document = document.with_annotations(
        notes=(
            *notes_on_points,
            Note("same place", notes_on_points[0].at),
            *(Note(f"P{row}", row=row) for row in range(5)),
        )
    )
    (group,) = lay_out_figure(
        page_rect,
        PlotPipeline().build_view_model(document, estimate_plot_size(page_rect, document)).scenes,
        RenderContext(LIGHT_THEME),
    ).groups
    (subplot,) = group.subplots
    note_rects = [note.rect for note in subplot.notes]
    assert len(note_rects) == 8
    assert all(map(subplot.viewport.rect.contains, note_rects))
    all_rects = [*note_rects, group.legend.rect, *(label.text_box.rect for label in subplot.labels)]
    assert not any(
        first_rect.intersects(second_rect) for first_rect, second_rect in itertools.combinations(all_rects, 2)
    )
    point_pixels = [subplot.viewport.to_pixel(point) for point in document.data.X]
    assert not any(
        note_rect.adjusted(-5, -5, 5, 5).contains(point) for note_rect in note_rects for point in point_pixels
    )


def test_long_note_occludes_no_point(desktop):
    note, page_rect = (
        Note("The margin is this wide, and only the support vectors hold it", (1.5, 1.5)),
        QRectF(0, 0, 700, 424),
    )
    document = create_example_document().with_note(0, note)
    (subplot,) = lay_out_figure(
        page_rect,
        PlotPipeline().build_view_model(document, estimate_plot_size(page_rect, document)).scenes,
        RenderContext(LIGHT_THEME),
    ).subplots
    assert not any(subplot.notes[0].rect.contains(subplot.viewport.to_pixel(point)) for point in document.data.X)


def test_exported_figures_and_slides_escape_note_text(desktop, tmp_path):
    document, output_settings = (
        add_frozen_boundary(create_four_point_document()).with_note(0, Note("a <b> & c", (4, 1.5))),
        OutputSettings(),
    )
    for drawing in (
        create_plot_drawing(PlotPipeline(), document, output_settings, Monitor()),
        create_slide_drawing(Slide(document), "", output_settings, Monitor()),
    ):
        write_drawings(tmp_path / "figure.svg", [drawing], output_settings)
        svg = (tmp_path / "figure.svg").read_text("utf-8")
        assert ">a &lt;b&gt; &amp; c<" in svg
        assert ">before<" in svg
