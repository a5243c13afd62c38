"""Deduplicates the markup fragments of a page, so that frames share their unchanged layers."""

import html
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QPointF, QRectF
from PySide6.QtGui import QFontMetricsF
from PySide6.QtSvg import QSvgGenerator

from marginlab.app.rendering.backends.svg import SvgPainter, escape_xml_text
from marginlab.app.rendering.export.drawings import Drawing
from marginlab.app.rendering.export.web.path_data import compact_path_data
from marginlab.core import Refusal

MAX_MARKUP_LENGTH = 100_000_000  # In characters. A larger page exceeds the memory of a mobile browser.
_ID_REFERENCE = re.compile(r"#([\w-]+)")
_UNUSED_ATTRIBUTES = {"id", "vector-effect"}
_DEFAULT_GROUP_ATTRIBUTES = {
    ("fill-opacity", "1"),
    ("stroke-opacity", "1"),
    ("transform", "matrix(1,0,0,1,0,0)"),
}


class _TextPainter(SvgPainter):
    """Writes each line of text as a visible `<text>` element, stretched to the width that the layout measured."""

    def drawText(self, *arguments: Any) -> None:  # type: ignore[override]
        position, text, font, color = arguments[0], arguments[-1], self.font(), self.pen().color()
        if not isinstance(position, QPointF):  # SVG cannot wrap a paragraph.
            super().drawText(*arguments)
            return
        font_class = "sans" if font.families()[0] == "Inter" else "serif"
        self.insert_markup(
            f'<text x="{position.x():.1f}" y="{position.y():.1f}" class="{font_class}{" italic" * font.italic()}" '
            f'font-size="{font.pixelSize()}" font-weight="{font.weight().value}" stroke="none" '
            f'fill="{color.name()}" fill-opacity="{color.alphaF():.3g}" lengthAdjust="spacingAndGlyphs" '
            f'textLength="{QFontMetricsF(font).horizontalAdvance(text):.1f}">{escape_xml_text(text)}</text>'
        )


class FragmentTable:
    """The distinct HTML and SVG fragments of one page. Frames refer to a fragment by its index."""

    def __init__(self) -> None:
        self._index_by_markup: dict[str, int] = {}
        self._markup_length = 0
        self._compacted_paths: dict[str, str] = {}

    @property
    def fragments(self) -> list[str]:
        return list(self._index_by_markup)

    def add_fragment(self, markup: str) -> int:
        """Store `markup` unless it is already stored, and return its index."""
        if markup not in self._index_by_markup:
            self._markup_length += len(markup)
            if self._markup_length > MAX_MARKUP_LENGTH:
                raise Refusal(
                    f"The web page's markup has {self._markup_length:,} characters, but the limit is "
                    f"{MAX_MARKUP_LENGTH:,}. Use fewer rows or slides."
                )
        return self._index_by_markup.setdefault(markup, len(self._index_by_markup))

    def add_drawing(self, drawing: Drawing, view_box: QRectF, description: str, style: str = "") -> str:
        """Store the layers of `drawing`, and return an empty `<svg>` element that lists their indices.

        `description` is the alternative text, and `style` is inline CSS.
        """
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        with (painter := _TextPainter(generator)):
            drawing(painter)
        root = ElementTree.fromstring(painter.substitute_placeholders(bytes(buffer.data().data())))
        shared_ids, indices = dict[str, str](), []
        for definition in root.iterfind(".//{*}defs/*"):
            # An id is derived from the content, because all drawings of a page share one namespace.
            markup = self._serialize_element(definition, shared_ids)
            shared_ids[definition.get("id", "")] = shared_id = f"d{self.add_fragment(markup)}"
            indices.append(
                self.add_fragment("<defs>" + re.sub(r"(?=[ >])", f' id="{shared_id}"', markup, count=1) + "</defs>")
            )
        indices += map(self.add_fragment, self._iter_layers(root, shared_ids))
        view_box_text = " ".join(f"{number:.1f}" for number in view_box.getRect())  # type: ignore[attr-defined]
        return (
            f'<svg viewBox="{view_box_text}" role="img" aria-label="{html.escape(description)}" style="{style}" '
            f'data-fragments="{" ".join(map(str, dict.fromkeys(indices)))}"></svg>'
        )

    def _iter_layers(self, root: ElementTree.Element, shared_ids: dict[str, str]) -> Iterator[str]:
        """Yield the markup of each nonempty child of the top-level group of `root`. page.css styles that group."""
        for group in root.iterfind("{*}g/*"):
            if markup := self._serialize_element(group, shared_ids):
                yield markup

    def _serialize_element(self, element: ElementTree.Element, shared_ids: dict[str, str]) -> str:
        """Return the markup of `element`, without definitions, empty groups and default attributes."""
        tag = element.tag.rpartition("}")[2]
        if tag == "defs":
            return ""
        content = "".join(self._serialize_element(child, shared_ids) for child in element)
        if tag == "g" and not content:
            return ""
        attributes = {
            name.rpartition("}")[2]: text
            for name, text in element.items()
            if name not in _UNUSED_ATTRIBUTES
            # Only a group inherits the defaults. Any other element may need to override its group.
            and not (tag == "g" and (name.startswith("font-") or (name, text) in _DEFAULT_GROUP_ATTRIBUTES))
        }
        if tag == "text":
            content = html.escape(element.text or "")
        elif tag == "polyline":
            tag, attributes["d"] = "path", "M" + attributes.pop("points")
        if path_data := attributes.get("d"):
            if path_data not in self._compacted_paths:
                self._compacted_paths[path_data] = compact_path_data(path_data)
            attributes["d"] = self._compacted_paths[path_data]
        for name in attributes.keys() & {"href", "clip-path"}:
            attributes[name] = _ID_REFERENCE.sub(lambda match: f"#{shared_ids[match[1]]}", attributes[name])
        attribute_text = "".join(f' {name}="{html.escape(text)}"' for name, text in attributes.items())
        return f"<{tag}{attribute_text}>{content}</{tag}>"
