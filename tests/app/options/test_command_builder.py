"""Tests of the command that reproduces a figure."""

from marginlab.app.document.document import Document
from marginlab.app.io.serialization import save_project
from marginlab.app.options.command_builder import build_plot_command
from marginlab.core.datasets import built_in


def test_command_uses_saved_file_after_class_rename(tmp_path):
    document, path = Document.from_dataset(built_in("lab")).with_class_renamed(0, "zebra"), tmp_path / "lab.marginlab"
    assert build_plot_command(document, None, []) is None
    save_project(document, path)
    assert "lab.marginlab" in build_plot_command(document, path, [])
