"""The SVG back end. It writes text as outlines, so that rendering does not depend on the installed fonts."""

import html
import re
from typing import Any

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPaintDevice, QPaintEngine, QPaintEngineState, QPainter, QPainterPath
from PySide6.QtSvg import QSvgGenerator

from marginlab.app.rendering.backends.base import Renderer
from marginlab.app.rendering.context import RenderContext
from marginlab.app.rendering.marker_batches import MarkerBatch
from marginlab.app.rendering.markers import MarkerLayer
from marginlab.app.rendering.theme import get_font
from marginlab.core.arrays import FloatArray, IntArray

_PLACEHOLDER = re.compile(rb"<text [^>]*>insert(\d+)</text>")
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escape_xml_text(text: str) -> str:
    """Return `text` as XML character data, with a space for each character that XML forbids."""
    return html.escape(_INVALID_XML_CHARACTER.sub(" ", text), quote=False)


class _OutlineEngine(QPaintEngine):
    """Collects text as one path. Qt wraps, shapes and reorders text before it calls an engine without font support."""

    def __init__(self) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.outline = QPainterPath()
        self.outline.setFillRule(Qt.FillRule.WindingFill)

    def begin(self, device: QPaintDevice, /) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: QPaintEngineState, /) -> None:
        """Ignore `state`: `drawPath` reads the transform from the painter."""

    def drawPath(self, path: QPainterPath, /) -> None:
        self.outline.addPath(self.painter().transform().map(path))


class _OutlineDevice(QPaintDevice):
    """A paint device for `_OutlineEngine`, with the metrics of a QImage."""

    def __init__(self) -> None:
        super().__init__()
        self.engine, self._reference_device = _OutlineEngine(), QImage(1, 1, QImage.Format.Format_RGB32)

    def paintEngine(self) -> QPaintEngine:
        return self.engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric, /) -> int:
        return self._reference_device.metric(metric)


class SvgPainter(QPainter):
    """A QPainter that can insert raw SVG markup, which QSvgGenerator does not support.

    It paints a placeholder for each fragment, and `substitute_placeholders` replaces them in the finished file.
    """

    def __init__(self, generator: QSvgGenerator) -> None:
        super().__init__(generator)
        self._markup_fragments: list[bytes] = []

    def drawText(self, *arguments: Any) -> None:  # type: ignore[override]
        """Draw text as outlines, plus a transparent `<text>` element for search, selection and screen readers."""
        device = _OutlineDevice()
        with QPainter(device) as outline_painter:
            outline_painter.setFont(self.font())
            outline_painter.drawText(*arguments)
        outline, text = device.engine.outline, next(argument for argument in arguments if isinstance(argument, str))
        if outline.isEmpty():
            return
        self.fillPath(outline, self.pen().brush())
        text_rect = outline.boundingRect()
        self.insert_markup(
            f'<text x="{text_rect.left():.2f}" y="{text_rect.bottom():.2f}" font-size="{self.font().pixelSize()}" '
            f'textLength="{text_rect.width():.2f}" lengthAdjust="spacingAndGlyphs" stroke="none" fill="#000" '
            f'fill-opacity="0">{escape_xml_text(text)}</text>'
        )

    def create_element_id(self, prefix: str) -> str:
        """Return an XML id that is unique until the next call to `insert_markup`."""
        return f"{prefix}{len(self._markup_fragments)}"

    def substitute_placeholders(self, svg: bytes) -> bytes:
        """Return `svg` with each placeholder replaced by its markup fragment."""
        return _PLACEHOLDER.sub(lambda match: self._markup_fragments[int(match[1])], svg)

    def insert_markup(self, markup: str) -> None:
        """Insert the raw SVG `markup` at the current position in the paint order."""
        self.save()
        self.setPen(QColor("black"))
        self.setFont(get_font())
        super().drawText(QPointF(), f"insert{len(self._markup_fragments)}")
        self.restore()
        self._markup_fragments.append(markup.encode())


class SvgRenderer(Renderer):
    """Defines each marker style once and instances it. Qt would write over 1,000 bytes for each marker."""

    def __init__(self, painter: SvgPainter, context: RenderContext) -> None:
        super().__init__(painter, context)
        self._svg_painter = painter

    def _draw_marker_instances(self, batch: MarkerBatch, centers: FloatArray, style_indices: IntArray) -> None:
        id_prefix = self._svg_painter.create_element_id("marker")
        definitions = "".join(
            f'<g id="{id_prefix}-{index}">{"".join(map(_format_marker_layer, layers))}</g>'
            for index, layers in enumerate(self._build_layers_per_style(batch))
        )
        instances = "".join(
            f'<use xlink:href="#{id_prefix}-{index}" x="{x:.2f}" y="{y:.2f}"/>\n'
            for (x, y), index in zip(centers.tolist(), style_indices.tolist(), strict=True)
        )
        self._svg_painter.insert_markup(f"<defs>{definitions}</defs>\n{instances}")


def _format_marker_layer(layer: MarkerLayer) -> str:
    path, pen, brush = layer
    path_commands = dict(zip(QPainterPath.ElementType, ("M", "L", "C", " "), strict=True))
    elements = (path.elementAt(index) for index in range(path.elementCount()))
    path_data = "".join(f"{path_commands[element.type]}{element.x:.3f},{element.y:.3f}" for element in elements)
    is_closed = path.currentPosition() == QPointF(path.elementAt(0).x, path.elementAt(0).y)
    fill_attributes = _format_color_attributes(
        "fill", None if brush.style() == Qt.BrushStyle.NoBrush else brush.color()
    )
    stroke_attributes = _format_color_attributes("stroke", None if pen.style() == Qt.PenStyle.NoPen else pen.color())
    line_cap = "round" if pen.capStyle() == Qt.PenCapStyle.RoundCap else "square"
    line_style = f'stroke-width="{pen.widthF():g}" stroke-linecap="{line_cap}"'
    return f'<path d="{path_data}{"Z" * is_closed}" {fill_attributes} {stroke_attributes} {line_style}/>'


def _format_color_attributes(attribute: str, color: QColor | None) -> str:
    return (
        f'{attribute}="none"'
        if color is None
        else f'{attribute}="{color.name()}" {attribute}-opacity="{color.alphaF():.3g}"'
    )
