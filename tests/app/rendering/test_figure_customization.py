"""Tests of panel grids, class colors, text replacement and the frame rate in exported figures."""

import re

import pytest
from PIL import Image

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import FigureOptions
from marginlab.app.options.data_panels import build_comparison_documents
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.app.plotting.timeline_selection import TimelineAnalysis
from marginlab.app.rendering.export.panel_grid import PanelGrid
from marginlab.app.rendering.export.text_replacement import TextReplacer
from marginlab.core import SVM, Monitor, Refusal
from marginlab.core.datasets import built_in

pytestmark = pytest.mark.usefixtures("qapp")


def run_plot_command(output_path, *arguments):
    assert run_cli(["plot", "lab", "-o", str(output_path), *arguments]) == 0


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"panel_grid": "cost=1,2,3,4,5,6"}, "values of cost, not 6"),
        ({"panel_grid": "cost=1,2 gamma=1,2 degree=1,2"}, "parameters, not 3"),
        ({"colors": "red,#12"}, "not '#12'"),
        ({"text_replacements": "Margin"}, "not 'Margin'"),
        ({"fps": 0}, "not 0"),
    ],
)
def test_invalid_option_is_refused(options, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        FigureOptions(**options)


def test_replacer_prefers_longest_phrase_and_reports_unmatched_phrases():
    replacer = TextReplacer({"margin": "Rand", "soft margin": r"weich \1", "kernel": "Kern"})
    assert replacer.replace_text("Soft margin, margin, margins") == r"weich \1, Rand, margins"
    assert replacer.warnings == ("The figure has no text 'kernel' to replace.",)


def test_grid_svg_has_titles_and_class_colors(tmp_path):
    arguments = ["--kernel", "radial", "--panel-grid", "cost=0.25,7 gamma=0.125,3", "--colors", "#123456,red"]
    run_plot_command(output_path := tmp_path / "grid.svg", *arguments, "--replace-text", "0.25 -> <Viertel>")
    svg_text = output_path.read_text("utf-8")
    for expected_text in ("= &lt;Viertel", "= 7", "= 0.125", "= 3", "#123456"):
        assert expected_text in svg_text


def test_data_sets_become_rows_although_automatic_parameters_differ(tmp_path):
    (path := tmp_path / "grams.csv").write_text(
        "a,b,label\n" + "".join(f"{i % 7},{100 * i},{'xy'[i % 2]}\n" for i in range(30))
    )
    document = Document.from_dataset(built_in("circles"), SVM(kernel="radial")).with_pin()
    document = document.with_params(kernel="linear").with_view(mode="panels")
    grid = PanelGrid.from_panel_documents(build_comparison_documents(document, ["moons", str(path)], []))
    assert (grid.row_titles, grid.panel_titles) == (("Circles", "Moons", "grams"), ("SVM, RBF", "SVM, linear"))
    assert grid.documents[4].problem.learner.standardize
    moons = grid.documents[2]
    assert moons.problem.learner == SVM(kernel="radial").for_data(moons.data.X)
    assert moons.problem.learner != grid.documents[0].problem.learner


def test_grid_has_one_footnote_with_range_of_projection_fidelities():
    document = Document.from_dataset(built_in("iris"), SVM(kernel="radial"))
    grid = PanelGrid.from_document(document.with_view(figure=FigureOptions(panel_grid="gamma=0.01,0.3,1")))
    panel_footnotes = [PlotPipeline().build_view_model(panel).scenes[0].footnote for panel in grid.documents]
    percentages = [int(re.search(r"(\d+)%", footnote)[1]) for footnote in panel_footnotes]
    (footnote,) = {scene.footnote for scene in grid.build_scenes(PlotSize(900, 300, 1), Monitor())}
    assert f"{min(percentages)}% to {max(percentages)}% of the points" in footnote


def test_panels_with_different_data_are_titled_by_data_set(tmp_path):
    run_plot_command(output_path := tmp_path / "data.svg", "--panel", "file=moons", "--panel", "file=circles")
    svg_text = output_path.read_text("utf-8").lower()
    assert "moons" in svg_text
    assert "circles" in svg_text


def test_sweep_gif_has_frame_rate_and_final_pause(tmp_path, monkeypatch):
    monkeypatch.setattr("marginlab.app.rendering.export.figure_drawings.MAX_FRAMES", 3)
    run_plot_command(output_path := tmp_path / "sweep.gif", "--sweep", "cost", "--fps", "5", "--size", "300x240")
    with Image.open(output_path) as animation:
        assert animation.info["duration"] == 200
        animation.seek(animation.n_frames - 1)
        assert animation.info["duration"] >= 2000


def test_epsilon_grid_has_one_tube_legend_entry(tmp_path):
    output_path = tmp_path / "tubes.svg"
    assert run_cli(["plot", "sine", "--learner", "svr", "--panel-grid", "epsilon=0.1,0.2", "-o", str(output_path)]) == 0
    assert re.findall(r">(tube[^<]*)</text>", output_path.read_text("utf-8")) == ["tube"]


def test_decimal_comma_applies_only_to_numbers():
    replacer = TextReplacer({".": ","})
    assert replacer.replace_text("γ = −0.25. See v1.2 of 1.2.2026.") == "γ = −0,25. See v1.2 of 1.2.2026."
    assert replacer.warnings == ()


def test_decimal_comma_applies_to_ticks_and_titles(tmp_path):
    arguments = ["--panel-grid", "cost=0.25,7", "--x-range=0,1", "--replace-text", ". -> ,"]
    run_plot_command(output_path := tmp_path / "comma.svg", *arguments)
    assert {"cost = 0,25", "0,4"} <= set(re.findall(r">([^<]*)</text>", output_path.read_text("utf-8")))


def test_grid_records_no_solver_timeline(tmp_path, monkeypatch):
    monkeypatch.setattr(TimelineAnalysis, "__call__", lambda *_: pytest.fail("A panel recorded its timeline."))
    run_plot_command(tmp_path / "grid.png", "--panel-grid", "cost=1,2", "--size", "400x300")
