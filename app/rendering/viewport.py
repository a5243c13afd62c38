"""The transform between data coordinates and pixels."""

import functools
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from marginlab.core.arrays import FloatArray
from marginlab.core.charts.marks import Box

_MAX_PIXEL_COORDINATE = 1e6  # Qt's rasterizer overflows on larger coordinates.


@dataclass(frozen=True)
class Viewport:
    """A linear map from `data_bounds`, in data coordinates, to `rect`, in logical pixels."""

    data_bounds: Box
    rect: QRectF

    @functools.cached_property
    def units_per_pixel(self) -> FloatArray:
        return self.data_bounds.size / [self.rect.width(), self.rect.height()]

    @functools.cached_property
    def culling_bounds(self) -> Box:
        """The data bounds, enlarged to include the centers of partly visible markers."""
        return self.data_bounds.with_scale(1.04)

    def to_pixels(self, points: FloatArray) -> FloatArray:
        """Convert `points` of shape (..., 2) to pixel coordinates, clamped to the range that Qt can rasterize."""
        pixels, (x_scale, y_scale) = np.empty(np.shape(points)), self.units_per_pixel
        # One coordinate at a time: numpy is slow along an axis of length 2.
        pixels[..., 0] = (points[..., 0] - self.data_bounds.left) / x_scale + self.rect.left()
        pixels[..., 1] = (self.data_bounds.top - points[..., 1]) / y_scale + self.rect.top()
        return np.minimum(np.maximum(pixels, -_MAX_PIXEL_COORDINATE, out=pixels), _MAX_PIXEL_COORDINATE, out=pixels)

    def to_pixel(self, point: FloatArray) -> QPointF:
        return QPointF(*self.to_pixels(point))

    def to_rect(self, box: Box) -> QRectF:
        return QRectF(self.to_pixel(np.array([box.left, box.top])), self.to_pixel(np.array([box.right, box.bottom])))

    def to_data_coordinates(self, pixel: QPointF) -> FloatArray:
        offset, origin = pixel - self.rect.topLeft(), [self.data_bounds.left, self.data_bounds.top]
        return np.asarray(np.array([offset.x(), -offset.y()]) * self.units_per_pixel + origin, float)
