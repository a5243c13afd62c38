"""Compiled loops that draw scaled images, sprites and line segments into a pixel buffer.

Pixels are opaque 0xFFRRGGBB values, with one array row for each image row. Coordinates are measured from the top
left corner, so the center of the first pixel is (½, ½). Pixels outside `clip` are never modified.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginlab.core.arrays import FloatArray
from marginlab.core.jit import jit_compile, register_jit_helper

PixelArray = NDArray[np.uint32]
ChannelArray = NDArray[np.uint16]
ClipRect = tuple[int, int, int, int]  # (left, top, right, bottom) in the image. Right and bottom are exclusive.

_FIXED_ONE = 256  # 1.0 in 8-bit fixed point.
_VECTOR_WIDTH = 4  # Pixels per SIMD vector.
_RED_BLUE_MASK, _GREEN_MASK, _ALPHA_MASK = 0xFF00FF, 0xFF00, 0xFF000000


class Sprite(NamedTuple):
    """Square sprites of even `size`, stacked vertically.

    Blending computes `(destination * inverse_alpha + premultiplied_color) >> 8` for each byte.
    """

    inverse_alpha: ChannelArray
    premultiplied_color: ChannelArray
    size: int

    @classmethod
    def from_image(cls, image: PixelArray) -> "Sprite":
        """Convert 0xAARRGGBB pixels, padding each row to a multiple of the vector width."""
        size = image.shape[1]
        image = np.pad(image, ((0, 0), (0, -size % _VECTOR_WIDTH)))
        alphas = np.repeat(((image >> 24) * _FIXED_ONE + 127) // 255, 4, axis=1)
        premultiplied_color = (image | _ALPHA_MASK).view(np.uint8) * alphas + _FIXED_ONE // 2
        return cls((_FIXED_ONE - alphas).astype(np.uint16), premultiplied_color.astype(np.uint16), size)


@register_jit_helper()
def _blend_colors(destination: int, source: int, weight: int) -> int:
    """Blend `source` over `destination` with a fixed-point `weight`. Red and blue share one multiplication."""
    red_blue, green = destination & _RED_BLUE_MASK, destination & _GREEN_MASK
    red_blue = (red_blue << 8) + ((source & _RED_BLUE_MASK) - red_blue) * weight + 0x800080
    green = (green << 8) + ((source & _GREEN_MASK) - green) * weight + 0x8000
    return _ALPHA_MASK | (red_blue >> 8) & _RED_BLUE_MASK | (green >> 8) & _GREEN_MASK


@register_jit_helper()
def _find_interpolation_cell(position: float, cell_count: int) -> tuple[int, int]:
    """Return the last cell whose center precedes `position`, in cells, and the fixed-point weight of the next cell."""
    position = min(max(position - 0.5, 0.0), cell_count - 1.0)
    cell = min(int(position), cell_count - 2)
    return cell, int((position - cell) * _FIXED_ONE)


@jit_compile
def draw_scaled_image(
    pixels: PixelArray, clip: ClipRect, image: PixelArray, x: float, y: float, width: float, height: float
) -> None:
    """Scale `image`, of at least 2×2 pixels, to the given rectangle with bilinear interpolation."""
    if not (0 < width < math.inf and 0 < height < math.inf and math.isfinite(x + y)):
        return
    left, right = _round_and_clamp(x, clip[0], clip[2]), _round_and_clamp(x + width, clip[0], clip[2])
    top = _round_and_clamp(y, clip[1], clip[3])
    bottom = _round_and_clamp(y + height, clip[1], clip[3])
    row_count, column_count = image.shape
    pixel_count = right - left
    cells, weights = np.empty(pixel_count, np.uint32), np.empty(pixel_count, np.uint32)
    for k in range(pixel_count):
        cells[k], weights[k] = _find_interpolation_cell((left + k + 0.5 - x) / width * column_count, column_count)
    # With 16 bits per channel, one 64-bit product interpolates all four channels.
    colors = image.view(np.uint8).astype(np.uint16).view(np.int64)
    lower_channels = np.empty(pixel_count, np.int64)
    last_source_row = -1
    upper_channels, deltas = np.zeros(4 * pixel_count, np.uint16), np.zeros(4 * pixel_count, np.uint16)
    for row in range(top, bottom):
        upper_row, weight = _find_interpolation_cell((row + 0.5 - y) / height * row_count, row_count)
        for source_row in range(max(last_source_row + 1, upper_row), upper_row + 2):
            last_source_row, left_colors, right_colors = source_row, colors[source_row], colors[source_row, 1:]
            for k in range(pixel_count):
                lower_channels[k] = (left_colors[cells[k]] << 8) + (
                    right_colors[cells[k]] - left_colors[cells[k]]
                ) * weights[k]
            _advance_source_row(upper_channels, deltas, lower_channels.view(np.uint16))
        _interpolate_row(upper_channels, deltas, weight, pixels[row, left:right].view(np.uint8))


@register_jit_helper()
def _advance_source_row(upper_channels: ChannelArray, deltas: ChannelArray, lower_channels: ChannelArray) -> None:
    """Add `deltas` to `upper_channels`, then set `deltas` to the difference to the fixed-point `lower_channels`."""
    for k in range(len(lower_channels)):
        upper_channels[k] += deltas[k]
        deltas[k] = ((lower_channels[k] + _FIXED_ONE // 2) >> 8) - upper_channels[
            k
        ]  # Wraps modulo 2**16, and so does the later sum.


@register_jit_helper(inline=False)
def _interpolate_row(
    upper_channels: ChannelArray, deltas: ChannelArray, weight: int, row_bytes: NDArray[np.uint8]
) -> None:
    """Write `upper_channels + weight * deltas` to `row_bytes`, in 16-bit arithmetic (four pixels per SIMD vector)."""
    for k in range(len(row_bytes)):
        row_bytes[k] = (
            np.uint16(np.uint16(upper_channels[k] << 8) + np.uint16(deltas[k] * np.uint16(weight)) + _FIXED_ONE // 2)
            >> 8
        )


@jit_compile
def draw_sprites(pixels: PixelArray, clip: ClipRect, sprite: Sprite, centers: FloatArray) -> None:
    """Blend a sprite at each row of `centers`, which holds integers: x, y and, optionally, a sprite index."""
    (left, top, right, bottom), (inverse_alpha, premultiplied_color, size) = clip, sprite
    pixel_bytes, radius, width = pixels.view(np.uint8), size // 2, inverse_alpha.shape[1] // 4
    for center in centers:
        if left - radius < center[0] < right + radius and top - radius < center[1] < bottom + radius:
            x, y = int(center[0]) - radius, int(center[1]) - radius
            first_byte, byte_count = 4 * max(left - x, 0), 4 * (min(x + width, right) - max(x, left))
            sprite_top = int(center[2]) * size if len(center) > 2 else 0
            for row in range(max(y, top), min(y + 2 * radius, bottom)):
                sprite_row = sprite_top + row - y
                # Unsigned indices skip numba's negative-index check.
                for k in range(np.uint64(first_byte), np.uint64(first_byte + byte_count)):
                    byte_index = np.uint64(np.int64(4 * x)) + k  # Wraps if x < 0, where a Python int would raise.
                    pixel_bytes[row, byte_index] = (
                        np.uint16(
                            pixel_bytes[row, byte_index] * inverse_alpha[sprite_row, k]
                            + premultiplied_color[sprite_row, k]
                        )
                        >> 8
                    )


class _Segment(NamedTuple):
    x: float
    y: float
    direction_x: float  # A unit vector.
    direction_y: float
    length: float
    is_joined: bool  # Whether a round join connects it to the previous segment. Other ends are flat.


@register_jit_helper()
def _compute_coverage(segment: _Segment, radius: float, x: float, y: float) -> float:
    """Return the coverage, in [0, 1], of the pixel centered on (x, y). `radius` is half the line width plus 0.5."""
    axial_offset = (x - segment.x) * segment.direction_x + (y - segment.y) * segment.direction_y
    distance = abs((x - segment.x) * segment.direction_y - (y - segment.y) * segment.direction_x)
    end_distance = (
        segment.length - axial_offset if segment.is_joined else min(axial_offset, segment.length - axial_offset)
    )
    if segment.is_joined and axial_offset < -0.5:  # Up to -0.5, it complements the previous antialiased end.
        distance = math.sqrt(distance**2 + (axial_offset + 0.5) ** 2)
    return min(max(radius - distance, 0.0), 1.0) * min(max(end_distance + 0.5, 0.0), 1.0)


@jit_compile
def draw_line_segments(
    pixels: PixelArray, clip: ClipRect, endpoints: FloatArray, width: float, color: int, opacity: float
) -> None:
    """Draw antialiased segments. Each row of `endpoints` is (x, y, x′, y′).

    A segment that starts where the previous one ends is joined to it.
    """
    (left, top, right, bottom), radius = clip, width / 2 + 0.5
    padding = radius + 0.5
    for index in range(len(endpoints)):
        segment, previous_segment = _read_segment(endpoints, index), _read_segment(endpoints, max(index - 1, 0))
        if not 0 < segment.length < math.inf:
            continue
        x, y, end_x, end_y = endpoints[index]
        x_per_row, half_span = segment.direction_x / segment.direction_y, radius / abs(segment.direction_y)
        for row in range(
            _round_and_clamp(min(y, end_y) - padding, top, bottom),
            _round_and_clamp(max(y, end_y) + padding, top, bottom),
        ):
            min_x, max_x = min(x, end_x) - padding, max(x, end_x) + padding
            if abs(segment.direction_y) > 0.01:
                center_x = x + (row + 0.5 - y) * x_per_row
                min_x, max_x = max(min_x, center_x - half_span), min(max_x, center_x + half_span)
            for column in range(_round_and_clamp(min_x, left, right), _round_and_clamp(max_x, left, right)):
                alpha = opacity * _compute_coverage(segment, radius, column + 0.5, row + 0.5)
                # Subtract the previous segment's coverage, or each join would be blended twice.
                if (
                    segment.is_joined
                    and previous_segment.length > 0
                    and (column - x) ** 2 + (row - y) ** 2 < (radius + 2) ** 2
                ):
                    previous_alpha = opacity * _compute_coverage(previous_segment, radius, column + 0.5, row + 0.5)
                    alpha = (alpha - previous_alpha) / (1 - previous_alpha) if alpha > previous_alpha else 0.0
                if alpha > 0:
                    pixels[row, column] = _blend_colors(int(pixels[row, column]), color, int(alpha * _FIXED_ONE + 0.5))


@register_jit_helper()
def _read_segment(endpoints: FloatArray, index: int) -> _Segment:
    x, y, end_x, end_y = endpoints[index]
    length = math.sqrt((end_x - x) ** 2 + (end_y - y) ** 2)
    is_joined = (index > 0) & (x == endpoints[index - 1, 2]) & (y == endpoints[index - 1, 3])
    return _Segment(x, y, (end_x - x) / length, (end_y - y) / length, length, is_joined)


@register_jit_helper()
def _round_and_clamp(position: float, minimum: int, maximum: int) -> int:
    """Return the pixel boundary nearest to `position`, clamped to [`minimum`, `maximum`]."""
    return int(min(max(position + 0.5, minimum), maximum))
