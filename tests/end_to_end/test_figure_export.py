"""Figure options work from the command line and the export dialog, and are saved with the document."""

import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageChops
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit
from scipy import ndimage

from marginlab.app import platform_info
from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import FIGURE_PRESETS, FigureOptions, PageSize
from marginlab.app.gui.dialogs.export import ExportDialog
from marginlab.app.io.serialization import decode_project, encode_project, save_project
from marginlab.app.rendering import theme
from marginlab.core.datasets import built_in

SHELL_METACHARACTERS = 'It\'s $\\gamma$ & "more"; `no` *'


@pytest.fixture(autouse=True)
def use_posix_quoting(monkeypatch):
    """Quote commands for a POSIX shell on every platform, so that `shlex.split` can parse them."""
    monkeypatch.setattr(platform_info, "IS_WINDOWS", False)


@pytest.fixture
def run_plot(desktop, tmp_path):
    def run_plot(options, name="figure.png"):
        assert run_cli(["plot", *shlex.split(options), "-o", str(tmp_path / name)]) == 0
        return tmp_path / name

    return run_plot


def read_svg_text_sizes(path):
    """Return a `(text, font size in points)` pair for each text element of the SVG file at `path`."""
    svg_root = ElementTree.parse(path).getroot()
    points_per_unit = (
        float(svg_root.get("width").removesuffix("mm")) / 25.4 * 72 / float(svg_root.get("viewBox").split()[2])
    )
    return [
        (text.text, float(text.get("font-size")) * points_per_unit * np.hypot(*map(float, matrix[:2])))
        for group in svg_root.findall(".//{*}g[@transform]")
        if (matrix := re.findall(r"-?[\d.]+(?:e-?\d+)?", group.get("transform")))
        for text in group.findall("{*}text")
    ]


def are_images_equal(first_image, second_image):
    first_image, second_image = Image.open(first_image).convert("RGB"), Image.open(second_image).convert("RGB")
    return first_image.size == second_image.size and ImageChops.difference(first_image, second_image).getbbox() is None


@pytest.mark.parametrize(
    ("options", "expected_size", "dpi"),
    [
        ("--size 3.5x2.5in", (1050, 750), 300),
        ("--size 2.54x5.08cm --dpi 200", (200, 400), 200),
        ("--size 640x360", (640, 360), 144),
    ],
)
def test_size_accepts_inches_centimeters_and_pixels(run_plot, options, expected_size, dpi):
    image = Image.open(run_plot(f"lab {options}"))
    assert (image.size, round(image.info["dpi"][0])) == (expected_size, dpi)


@pytest.mark.parametrize("options", ["--size 8.5x6cm", "--size 7x5in --dpi 100", "--size 1920x1080"])
def test_smallest_text_has_requested_font_size(run_plot, options):
    font_sizes = [size for _, size in read_svg_text_sizes(run_plot(f"lab {options} --font-size 9", "a.svg"))]
    assert min(font_sizes) == pytest.approx(9, abs=0.05)
    assert max(font_sizes) < 11


@pytest.mark.parametrize("page", [*(f"--preset {name}" for name in FIGURE_PRESETS), "--size 3.5x2.5in"])
def test_preset_font_sizes_are_at_least_seven_points(run_plot, page):
    assert min(size for _, size in read_svg_text_sizes(run_plot(f"lab {page} --beside loss", "a.svg"))) >= 7


def test_grayscale_has_distinct_gray_level_per_region(run_plot):
    path = run_plot("lab-three-classes --kernel radial --grayscale --preset one-column --hide legend,support")
    pixels = np.asarray(Image.open(path), int)
    assert np.ptp(pixels, axis=2).max() == 0
    fractions = np.bincount(pixels[..., 0].ravel()) / pixels[..., 0].size
    gray_levels = (fractions > 0.02).nonzero()[0]
    assert len(gray_levels) == 3
    assert np.diff(gray_levels).min() >= 25


def test_panel_titles_contain_differing_parameters(run_plot):
    path = run_plot("lab --panel cost=0.1 --panel 'cost=10 kernel=linear' --panel learner=perceptron", "a.svg")
    texts = " | ".join(text for text, _ in read_svg_text_sizes(path))
    assert re.search(r"cost 0\.1.*cost 10.*Perceptron", texts)


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_linked_view_is_in_images_and_animations(run_plot, name):
    options = "and --learner perceptron --size 800x400 --beside"
    loss_image, weights_image = (
        Image.open(run_plot(f"{options} {view}", view + name)).convert("L") for view in ("loss", "weights")
    )
    is_different = np.abs(np.asarray(loss_image, int) - np.asarray(weights_image)) > 10
    assert is_different[:, 400:].mean() > 0.02


@pytest.mark.parametrize(
    ("options", "expected_cause"),
    [
        ("--size 8x6ft", "8.5x6cm"),
        ("--size 0x6cm", "above 0"),
        ("--size 90x90in --dpi 600", "54000×54000"),
        ("--font-size 1", "4 to 96"),
        ("--dpi many", "whole number"),
        ("--x-range=2,1", "minimum must be less than its maximum"),
        ("--y-range=1", "two numbers"),
        ("--x-range=nan,1", "--x-range"),
        ("--legend middle", "top-left"),
        ("--legend 3,3", "0 to 1"),
        ("--panel cost=1", "from 2 to 4"),
        ("--panel cost=1 --panel price=2", "price"),
        ("--panel cost=1 --panel 10", "Expected name=value pairs"),
        ("--dark --grayscale", "not both"),
    ],
)
def test_invalid_option_is_rejected_with_cause(desktop, tmp_path, capsys, options, expected_cause):
    assert run_cli(["plot", "lab", *options.split(), "-o", str(tmp_path / "a.png")]) == 2
    assert expected_cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_figure_options_are_saved_and_overridden_individually(run_plot, tmp_path):
    figure = FigureOptions(
        "T", "", "y", (-1, 2.5), None, False, False, True, (0.2, 0.7), True, True, PageSize(3, 2, "in"), 9
    )
    document = Document.from_dataset(built_in("lab")).with_view(figure=figure)
    assert decode_project(encode_project(document)).view.figure == figure
    save_project(document, path := tmp_path / "a.marginlab")
    assert Image.open(run_plot(f"{shlex.quote(str(path))} --dpi 100")).size == (300, 200)


def open_export_dialog(gui, **field_texts):
    gui.trigger_command("export")
    dialog = gui.wait_for_dialog(ExportDialog)
    assert not dialog.form.isVisible()
    gui.select_option("Size", "One column, 8.5 cm", dialog)
    gui.click_button("More", dialog)
    for name, text in field_texts.items():
        QTest.keyClicks(gui.find_widget(name.replace("_", " "), QLineEdit, dialog), text)
    gui.wait_until_idle()
    return dialog


@pytest.mark.parametrize("is_edited", [False, True])
def test_copied_command_reproduces_exported_figure(gui, tmp_path, is_edited):
    gui.trigger_command("data lab")
    gui.session.store.edit_document("Cost", lambda document: document.with_params(cost=0.3))
    if is_edited:
        gui.click_plot((0.1, 0.2))
    dialog = open_export_dialog(gui, Title=SHELL_METACHARACTERS, x_range="-2, 3")
    gui.click_button("Grayscale", dialog)
    gui.click_button("Copy as command", dialog)
    if is_edited:
        gui.select_file(tmp_path / "my copy.marginlab")
    arguments = shlex.split(QGuiApplication.clipboard().text())
    assert arguments[2] == (str(tmp_path / "my copy.marginlab") if is_edited else "lab")
    gui.click_button("Export…", dialog)
    gui.select_file(tmp_path / "dialog.png")
    assert run_cli([*arguments[1:-1], str(tmp_path / "command.png")]) == 0
    assert are_images_equal(tmp_path / "dialog.png", tmp_path / "command.png")
    assert gui.session.store.document.view.figure.title == SHELL_METACHARACTERS


def test_invalid_field_is_reported_and_cancel_discards_edits(gui):
    dialog = open_export_dialog(gui, Title="Mine", y_range="3, 1")
    assert "y range" in dialog.message_label.text()
    assert not dialog.export_button.isEnabled()
    gui.click_button("Cancel", dialog)
    assert gui.session.store.document.view.figure == FigureOptions()


def test_export_uses_light_theme_in_dark_mode(gui):
    theme.apply_theme(theme.DARK_THEME)
    try:
        gui.trigger_command("copy")
    finally:
        theme.apply_theme(theme.LIGHT_THEME)
    assert QGuiApplication.clipboard().image().pixelColor(1, 1).name() == "#ffffff"


def test_standalone_linked_view_uses_user_axis_label(run_plot):
    texts = [text for text, _ in read_svg_text_sizes(run_plot("lab --beside loss --alone --x-label Mine", "a.svg"))]
    assert "Mine" in texts
    assert not {"x₁", "x₂"} & set(texts)


def test_invalid_formula_prints_warning(run_plot, capsys):
    run_plot(r"lab --title '$\gama$' --size 400x300")
    assert r"\gama is not a known command" in capsys.readouterr().err


def read_svg_texts(path):
    return [text for text, _ in read_svg_text_sizes(path)]


@pytest.mark.parametrize("option", ["--title", "--x-label", "--y-label"])
def test_long_title_wraps_instead_of_shrinking(run_plot, option):
    title = "Distance from the hyperplane, as a share of $M$, for each training point"
    text_size_pairs = read_svg_text_sizes(run_plot(f"lab --preset one-column {option} '{title}'", "a.svg"))
    assert min(size for _, size in text_size_pairs) >= 7
    assert set(title.replace("$M$", "").split()) <= {word for text, _ in text_size_pairs for word in text.split()}


def test_empty_panel_title_falls_back_to_default(run_plot):
    panel_options = "--panel cost=0.1 --panel cost=1 --panel cost=10"
    texts = read_svg_texts(run_plot(rf"lab {panel_options} --panel-titles 'Soft $C\;=0.1$; ; Hard'", "a.svg"))
    assert [text for text in texts if text.startswith(("Soft", "SVM", "Hard"))] == ["Soft ", "SVM, cost 1", "Hard"]


def test_no_remarks_omits_footnotes(run_plot):
    assert any("predicted side" in text for text in read_svg_texts(run_plot("iris", "a.svg")))
    assert not any("predicted side" in text for text in read_svg_texts(run_plot("iris --no-remarks", "a.svg")))


@pytest.mark.parametrize(("options", "is_explained"), [("", True), ("--hide boundary", False), ("--no-remarks", False)])
def test_missing_boundary_is_explained_unless_disabled(run_plot, options, is_explained):
    assert (
        any("no boundary" in text for text in read_svg_texts(run_plot(f"lab-radial {options}", "a.svg")))
        == is_explained
    )


def test_equation_is_drawn_on_empty_dataset(run_plot):
    texts = read_svg_texts(run_plot("blank --equation 1+2x1-3x2=0", "a.svg"))
    assert {"1 + 2x₁ − 3x₂ = 0", "> 0", "< 0"} <= set(texts)
    assert not {"A", "B"} & set(texts)


def test_three_equations_have_no_sign_labels(run_plot):
    assert "> 0" not in read_svg_texts(
        run_plot("separable --equation x1=0 --equation x2=0 --equation x1+x2=0", "a.svg")
    )


def test_standalone_loss_curve_spans_axis_ranges(run_plot):
    options = "lab --beside loss --alone --x-range=-9,1 --y-range=0,10 --size 600x600 --legend none"
    assert {"−8", "10"} <= set(read_svg_texts(run_plot(options, "a.svg")))
    is_dark = np.asarray(Image.open(run_plot(options)).convert("L"))[60:200, 80:250] < 60
    components, _ = ndimage.label(is_dark, np.ones((3, 3)))  # Separates the curve from the letters of its label.
    ys, xs = (components == np.bincount(components[is_dark]).argmax()).nonzero()
    assert np.ptp(ys) > 100
    assert np.corrcoef(xs, ys)[0, 1] > 0.99  # The hinge loss descends from the top left corner.


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ("--preset one-column --legend top-right", "the legend hides 5 points"),
        (f"--preset one-column --x-label '{'many words ' * 20}'", "truncated or scaled down"),
        (f"--preset one-column --title '${'x+' * 40}1$'", "truncated or scaled down"),
        ("--size 5x4cm", "little space"),
        ("--panel-titles 'A; B'", "no effect"),
        ("--preset one-column --legend bottom-left", ""),
    ],
)
def test_option_that_reduces_legibility_prints_warning(run_plot, capsys, options, warning):
    run_plot(f"lab {options}")
    stderr = capsys.readouterr().err
    assert warning in stderr if warning else not stderr


def test_legend_can_be_dragged_in_preview(gui):
    gui.trigger_command("data lab")
    dialog = open_export_dialog(gui)
    preview = dialog.preview
    gui.drag_on_widget(preview, preview.legend_rect.center().toPoint(), preview.plot_rect.center().toPoint())
    gui.wait_until_idle()
    assert dialog.form.parse_figure().legend == pytest.approx((0.5, 0.5), abs=0.01)
    assert (preview.legend_rect.center() - preview.plot_rect.center()).manhattanLength() < 4
    assert "the legend hides" in dialog.message_label.text()
    gui.drag_on_widget(preview, preview.legend_rect.center().toPoint(), QPoint(2, 2))
    gui.wait_until_idle()
    assert not preview.legend_rect.intersects(preview.plot_rect)
    assert not dialog.message_label.text()


def test_dialog_exports_standalone_linked_view_and_its_command(gui, tmp_path):
    gui.trigger_command("data lab")
    gui.session.store.set_view(beside="loss")
    gui.wait_until_idle()
    dialog = open_export_dialog(gui, x_range="-6, 2")
    gui.select_option("What", "Loss alone", dialog)
    gui.click_button("Copy as command", dialog)
    arguments = shlex.split(QGuiApplication.clipboard().text())
    assert "--alone" in arguments
    gui.click_button("Export…", dialog)
    gui.select_file(tmp_path / "dialog.png")
    assert run_cli([*arguments[1:-1], str(tmp_path / "command.png")]) == 0
    assert are_images_equal(tmp_path / "dialog.png", tmp_path / "command.png")
