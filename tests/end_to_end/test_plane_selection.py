"""Selecting the plot plane in the GUI and the CLI."""

import json

import pytest

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import Document
from marginlab.app.io.serialization import load_project, save_project
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core.datasets import built_in


def test_every_projection_is_selectable_in_gui(create_gui):
    gui = create_gui(Document.from_dataset(built_in("iris")))
    assert "shows the fit best" in gui.view_model.scenes[0].footnote
    gui.click_button("Show", parent=gui.window.left_tabs)
    gui.select_option("Plane", "Principal components")
    assert gui.view_model.scenes[0].axes[0].title == "principal component 1 (73% of the variance)"
    gui.click_button("Data", parent=gui.window.left_tabs)
    gui.select_option("Plane", "Slice along two features")
    gui.select_option("Horizontal axis", "sepal width")
    assert gui.view_model.scenes[0].axes[0].title == "sepal width"


def test_click_on_oblique_plane_adds_no_point_and_shows_notice(create_gui):
    gui, notice_messages = create_gui(Document.from_dataset(built_in("iris"))), []
    gui.window.session.store.notice_posted.connect(notice_messages.append)
    gui.click_plot(gui.view_model.data_bounds.center)
    assert len(gui.data) == 150
    assert "choose the slice" in notice_messages[0]


def test_plane_is_saved_and_version_1_file_keeps_slice(tmp_path):
    path = tmp_path / "iris.marginlab"
    save_project(Document.from_dataset(built_in("iris")).with_projection("components"), path)
    assert load_project(path).projection == "components"
    version_1_content = {
        "version": 1,
        "document": {"data": "iris", "learner": {"name": "svm"}, "view": {"axes": [1, 2]}},
    }
    path.write_text(json.dumps({"format": json.loads(path.read_text())["format"]} | version_1_content))
    assert (load_project(path).projection, load_project(path).axes) == ("slice", (1, 2))


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ("", "fit best"),
        ("--plane components", "Principal"),
        ("--axes sepal_width,petal_width", "slice at sepal length"),
    ],
)
def test_cli_draws_requested_plane(tmp_path, monkeypatch, options, expected_text):
    view_models, original_build_view_model = [], PlotPipeline.build_view_model
    monkeypatch.setattr(
        PlotPipeline,
        "build_view_model",
        lambda *args, **kwargs: view_models.append(original_build_view_model(*args, **kwargs)) or view_models[-1],
    )
    assert run_cli(["plot", "iris", "-o", str(tmp_path / "plot.png"), *options.split()]) == 0
    assert expected_text in view_models[-1].scenes[0].footnote


@pytest.mark.parametrize("options", ["--axes petal_width", "--plane best --axes sepal_width,petal_width"])
def test_cli_rejects_invalid_axes(tmp_path, capsys, options):
    assert run_cli(["plot", "iris", "-o", str(tmp_path / "plot.png"), *options.split()]) != 0
    assert "--axes" in capsys.readouterr().err
