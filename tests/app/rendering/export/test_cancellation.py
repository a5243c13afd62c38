"""A canceled export leaves no partial output."""

import pytest

from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import write_drawings, write_png_sequence
from marginlab.core import Canceled


def test_canceled_export_leaves_no_file(desktop, tmp_path):
    def iter_drawings():
        yield lambda painter: None
        raise Canceled

    for run_export in (
        lambda: write_drawings(tmp_path / "a.pdf", iter_drawings(), OutputSettings()),
        lambda: write_png_sequence(tmp_path, "a", iter_drawings(), OutputSettings()),
    ):
        with pytest.raises(Canceled):
            run_export()
    assert not list(tmp_path.iterdir())
