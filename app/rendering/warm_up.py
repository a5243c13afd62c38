"""Minimal drawing calls that trigger the compilation of every JIT-compiled loop of the rasterizer."""

import numpy as np

from marginlab.app.rendering.rasterizer import Sprite, draw_line_segments, draw_scaled_image, draw_sprites
from marginlab.core.jit.warm_up import CompilePhase


def _warm_up_rasterizer() -> None:
    pixels, clip = np.zeros((2, 2), np.uint32), (0, 0, 2, 2)
    draw_scaled_image(pixels, clip, pixels.copy(), 0.0, 0.0, 2.0, 2.0)
    draw_sprites(pixels, clip, Sprite.from_image(pixels), np.zeros((1, 2)))
    draw_line_segments(pixels, clip, np.zeros((1, 4)), 1.0, 0, 1.0)


WARM_UP_CALLS = {CompilePhase.SECOND_PROCESS: _warm_up_rasterizer}
