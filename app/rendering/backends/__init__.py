"""The `Renderer` back ends and their factory function, `create_renderer`."""

from PySide6.QtGui import QImage, QPainter

from marginlab.app.rendering.backends.base import Renderer
from marginlab.app.rendering.backends.direct import DirectRenderer
from marginlab.app.rendering.backends.raster import ImageRenderer, ScreenRenderer
from marginlab.app.rendering.backends.svg import SvgPainter, SvgRenderer
from marginlab.app.rendering.context import RenderContext


def create_renderer(painter: QPainter, context: RenderContext) -> Renderer:
    """Return the back end for `painter`. It is valid until the painter's transform or clip changes."""
    if context.is_screen:
        return DirectRenderer.from_painter(painter, context) or ScreenRenderer(painter, context)
    if isinstance(painter, SvgPainter):
        return SvgRenderer(painter, context)
    if isinstance(painter.device(), QImage):
        return ImageRenderer(painter, context)
    return Renderer(painter, context)
