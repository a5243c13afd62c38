"""Tests of the web pages that the CLI and the GUI export."""

import base64
import gzip
import json
import re

import pytest

from marginlab.app.cli.commands import run_cli
from marginlab.app.gui.dialogs.export import ExportDialog
from marginlab.app.gui.dialogs.handout import HandoutDialog
from marginlab.app.io.serialization import load_lesson
from marginlab.app.rendering.export.web import fragments
from marginlab.app.rendering.export.web.pages import write_lesson_page
from marginlab.app.rendering.export.web.path_data import compact_path_data
from marginlab.core import Monitor, Refusal
from marginlab.core.errors import Canceled

pytestmark = pytest.mark.usefixtures("desktop")


def read_payload(path):
    encoded_payload = re.search(r'id="payload"[^>]*>([^<]*)', path.read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(encoded_payload)))


def test_plot_page_opens_at_requested_step_and_shares_layers(tmp_path):
    path = tmp_path / "plot.html"
    assert run_cli(["plot", "separable", "--learner", "perceptron", "--step", "1", "-o", str(path)]) == 0
    payload = read_payload(path)
    variant = payload["slides"][0]["main"]["variants"][""]
    assert [frame["step"] for frame in variant["frames"]] == list(range(len(variant["frames"])))
    assert variant["initialIndex"] == 1
    first_layers, last_layers = (
        set(re.search(r'data-fragments="([^"]*)', payload["fragments"][frame["plots"][0]])[1].split())
        for frame in (variant["frames"][0], variant["frames"][-1])
    )
    assert first_layers != last_layers
    assert len(first_layers & last_layers) > len(first_layers) / 2
    assert not re.search(r"https?:|src=", path.read_text("utf-8"))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["lessons", "threshold", "--worksheet", "--export"], "do not apply to the web page"),
        (["plot", "lab", "--panel-grid", "cost=1,10", "-o"], "has no timeline"),
    ],
)
def test_inapplicable_option_is_refused(tmp_path, capsys, arguments, expected_message):
    assert run_cli([*arguments, str(tmp_path / "page.html")]) == 2
    assert expected_message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_canceled_or_oversized_export_writes_no_file(tmp_path, monkeypatch):
    (canceled_monitor := Monitor()).cancel()
    with pytest.raises(Canceled):
        write_lesson_page(tmp_path / "page.html", load_lesson("threshold"), canceled_monitor)
    monkeypatch.setattr(fragments, "MAX_MARKUP_LENGTH", 1000)
    with pytest.raises(Refusal, match="the limit is 1,000"):
        write_lesson_page(tmp_path / "page.html", load_lesson("threshold"), Monitor())
    assert not list(tmp_path.iterdir())


def test_largest_built_in_lesson_page_is_under_5_mb(tmp_path):
    """`benchmarks/web_pages.py` measures every lesson, which takes minutes."""
    write_lesson_page(path := tmp_path / "kernels.html", lesson := load_lesson("kernels"), Monitor())
    assert len(read_payload(path)["slides"]) == len(lesson.slides)
    assert path.stat().st_size < 5_000_000


def test_window_exports_plot_page(gui, tmp_path):
    gui.trigger_command("algorithm perceptron")
    gui.trigger_command("export")
    dialog = gui.wait_for_dialog(ExportDialog)
    gui.select_option("Format", "Web page", dialog)
    gui.click_button("Export…", dialog)
    gui.select_file(tmp_path / "plot.html")
    assert len(read_payload(tmp_path / "plot.html")["slides"][0]["main"]["variants"][""]["frames"]) > 2


def test_window_exports_lesson_page(gui, tmp_path):
    gui.window.lesson_controller.open_lesson(lesson := load_lesson("threshold"))
    gui.wait_until_idle()
    HandoutDialog(gui.window, gui.window.session, lesson).show()
    gui.click_button("Web page…", gui.wait_for_dialog(HandoutDialog))
    gui.select_file(tmp_path / "lesson.html")
    assert len(read_payload(tmp_path / "lesson.html")["slides"]) == len(lesson.slides)


def test_path_compaction_keeps_corners_and_reversals():
    assert compact_path_data("M0,0 L4,0 L8,0 L3,0 M1,1 L1,2.04") == "M0 0l8 0 -5 0M1 1l0 1"
