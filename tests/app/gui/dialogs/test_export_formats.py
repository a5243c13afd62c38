"""The export dialog and the clipboard produce each format at the selected size."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QGuiApplication

from marginlab.app.gui.dialogs.export import ExportDialog
from marginlab.app.io.serialization import load_lesson

BLUE, ORANGE = (0, 114, 178), (213, 94, 0)


def export_via_dialog(gui, output_path, **options):
    gui.trigger_command("export")
    dialog = gui.wait_for_dialog(ExportDialog)
    if "press" in options:
        gui.click_button("More", dialog)
    for control_name, option_text in options.items():
        gui.select_option(control_name, option_text, dialog) if control_name != "press" else gui.click_button(
            option_text, dialog
        )
    assert not dialog.preview.pixmap().isNull()
    gui.click_button("Export…", dialog)
    gui.select_file(output_path)
    return output_path


def measure_color_fraction(image, color):
    return (np.abs(np.asarray(image.convert("RGB"), int) - color).sum(axis=2) < 60).mean()


def test_png_has_selected_size_and_scaled_marks(gui, tmp_path):
    image_4k, image_hd = (
        Image.open(export_via_dialog(gui, tmp_path / f"{size}.png", Size=size)) for size in ("4K", "Slide, 16:9")
    )
    assert (image_4k.size, image_hd.size, round(image_4k.info["dpi"][0])) == ((3840, 2160), (1920, 1080), 288)
    for color in (BLUE, ORANGE, (27, 34, 48)):
        assert measure_color_fraction(image_4k, color) == pytest.approx(
            measure_color_fraction(image_hd, color), rel=0.25
        )
        assert measure_color_fraction(image_4k, color) > 0.0003


def test_background_can_be_transparent(gui, tmp_path):
    image = Image.open(export_via_dialog(gui, tmp_path / "clear.png", press="Transparent background"))
    assert image.getpixel((2, 2))[3] == 0
    assert image.getextrema()[3] == (0, 255)


def test_svg_has_vector_markers_and_escapes_user_text(gui, tmp_path):
    gui.window.toolbox.rename_class("<b>x</b>&")
    svg_root = ElementTree.parse(export_via_dialog(gui, tmp_path / "plot.svg", Format="SVG drawing")).getroot()
    assert "<b>x</b>& (−1)" in [text.text for text in svg_root.findall(".//{*}text")]
    assert len(svg_root.findall(".//{*}use")) >= 24
    assert not svg_root.findall(".//{*}image")


def test_timeline_exports_as_gif_and_chart_as_numbered_frames(gui, tmp_path):
    gui.trigger_command("algorithm perceptron")
    gui.trigger_command("data iris")
    assert Image.open(export_via_dialog(gui, tmp_path / "steps.gif", Format="Animated GIF", Size="Web")).n_frames == 12
    (tmp_path / "frames").mkdir()
    export_via_dialog(gui, tmp_path / "frames", What="Updates in each epoch", Format="Numbered frames", Size="Web")
    frame_paths = sorted((tmp_path / "frames").iterdir())
    assert [frame.name for frame in frame_paths] == [f"Iris-{frame_number:03}.png" for frame_number in range(1, 13)]
    assert measure_color_fraction(Image.open(frame_paths[5]), BLUE) == 0


def test_plot_and_chart_are_copied_to_clipboard(gui):
    gui.trigger_command("algorithm perceptron")
    gui.trigger_command("copy")
    plot_image = QGuiApplication.clipboard().image()
    gui.window.explanation_panel.chart_stack.copy_requested.emit(gui.view_model.charts[0])
    gui.wait_until_idle()
    assert plot_image.size() == QGuiApplication.clipboard().image().size()
    assert (plot_image.width(), plot_image != QGuiApplication.clipboard().image()) == (1600, True)


def test_lesson_pdf_has_one_page_per_slide(gui, tmp_path):
    gui.window.lesson_controller.open_lesson(lesson := load_lesson("kernels"))
    gui.trigger_command("handout")
    gui.click_button("PDF…")
    gui.select_file(tmp_path / "lesson.pdf")
    pdf_bytes = (tmp_path / "lesson.pdf").read_bytes()
    assert pdf_bytes.count(b"/Type /Page\n") == len(lesson.slides)
    assert b"/FontDescriptor" in pdf_bytes
