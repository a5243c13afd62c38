"""Reduces the frames of a GIF to a palette."""

import numpy as np
from PIL import Image
from PySide6.QtGui import QImage

from marginlab.core.arrays import FloatArray, IntArray

_PALETTE_SIZE = 255  # Pillow uses the last index for the pixels that equal those of the previous frame.
_RGB_MASK = 0xFFFFFF


def quantize_image(image: QImage) -> Image.Image:
    """Return `image` quantized to at most `_PALETTE_SIZE` of its colors, without dithering.

    Pillow's median cut allocates the palette by area, so the markers and text change color between frames.
    """
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.frombuffer(image.constBits(), "<u4") & _RGB_MASK
    packed_colors, pixel_counts = np.unique(pixels, return_counts=True)
    colors = packed_colors.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]
    palette_rows, palette_indices = _select_palette(colors.astype(float), pixel_counts)
    index_by_color = np.zeros(_RGB_MASK + 1, np.uint8)
    index_by_color[packed_colors] = palette_indices
    frame = Image.frombytes("P", (image.width(), image.height()), index_by_color[pixels].tobytes())
    frame.putpalette(colors[palette_rows].tobytes())
    return frame


def _select_palette(colors: FloatArray, pixel_counts: IntArray) -> tuple[list[int], IntArray]:
    """Return the rows of `colors` that form the palette, and the nearest palette index for each row.

    Each step adds the color with the largest squared error times its entry in `pixel_counts`. Flat fills and the
    steps of a gradient cover many pixels, so only antialiased edges have a visible error.
    """
    channels, palette_rows = np.ascontiguousarray(colors.T), list[int]()
    squared_errors, palette_indices = np.full(len(colors), 4.0 * 255**2), np.zeros(len(colors), np.int64)
    for palette_index in range(min(_PALETTE_SIZE, len(colors))):
        palette_rows.append(row := int(np.argmax(squared_errors * pixel_counts)))
        squared_distances = np.square(channels - channels[:, [row]]).sum(axis=0)
        palette_indices[squared_distances < squared_errors] = palette_index
        np.minimum(squared_errors, squared_distances, out=squared_errors)
    return palette_rows, palette_indices
