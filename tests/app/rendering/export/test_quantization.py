"""A GIF frame matches the PNG of the same step."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from marginlab.app.cli.commands import run_cli


@pytest.mark.usefixtures("qapp")
@pytest.mark.parametrize("data_name", ["moons", "iris"])
def test_gif_frame_has_no_banding_or_color_shift(data_name, tmp_path, monkeypatch):
    monkeypatch.setattr("marginlab.app.rendering.export.figure_drawings.MAX_FRAMES", 2)
    arguments = ["plot", data_name, "--kernel", "radial", "--sweep", "cost", "--preset", "web", "-o"]
    assert run_cli([*arguments, str(tmp_path / "sweep.gif")]) == 0
    assert run_cli([*arguments, str(tmp_path / "last.png"), "--step", "49"]) == 0
    with Image.open(tmp_path / "sweep.gif") as animation, Image.open(tmp_path / "last.png") as png_image:
        animation.seek(1)
        gif_pixels, png_pixels = (np.asarray(image.convert("RGB"), int) for image in (animation, png_image))
    channel_errors = np.abs(gif_pixels - png_pixels).max(axis=2)
    local_ranges = (maximum_filter(png_pixels, (3, 3, 1)) - minimum_filter(png_pixels, (3, 3, 1))).max(axis=2)
    assert channel_errors[local_ranges <= 2].max() <= 3  # Fills and gradients.
    assert channel_errors.max() <= 32  # Antialiased edges.
