"""Encodes drawings and writes them to files. A failed or canceled export leaves no file."""

import contextlib
import io
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import shiboken6
from PIL.PngImagePlugin import putchunk
from PySide6.QtCore import QBuffer, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from marginlab.app.document.lesson import Lesson
from marginlab.app.io.filesystem import check_writable, describe_os_error, write_atomically, write_bytes
from marginlab.app.lessons.handouts import HandoutOptions
from marginlab.app.rendering.backends.svg import SvgPainter
from marginlab.app.rendering.export.alt_text import get_alt_text
from marginlab.app.rendering.export.drawings import Drawing, paint_with_background, render_image
from marginlab.app.rendering.export.handout_pages import HandoutPaginator
from marginlab.app.rendering.export.lesson_drawings import iter_lesson_drawings
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.quantization import quantize_image
from marginlab.core import Monitor, Refusal

_PNG_FILTER_UP = 2
_MAX_GIF_PIXELS = 1920 * 1080
_MAX_FRAME_MS, _LAST_FRAME_MS, _MAX_ANIMATION_MS = 700, 2000, 9000


def encode_png(drawings: Iterable[Drawing], output_settings: OutputSettings) -> bytes:
    """Encode one drawing as PNG with the Up filter, which stores each row as its difference from the previous row.

    Pillow and Qt try all five filters on every row. For plots that gives no smaller file, and is 2 to 3.5 times slower.
    """
    [drawing], buffer = drawings, io.BytesIO()
    pixel_format = QImage.Format.Format_RGBA8888 if output_settings.is_transparent else QImage.Format.Format_RGB888
    image = render_image(drawing, output_settings).convertToFormat(pixel_format)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(output_settings.height, -1)[
        :, : output_settings.width * image.depth() // 8
    ]
    filtered_rows = np.full((output_settings.height, 1 + pixels.shape[1]), _PNG_FILTER_UP, np.uint8)
    filtered_rows[0, 1:] = pixels[0]
    np.subtract(pixels[1:], pixels[:-1], out=filtered_rows[1:, 1:])
    buffer.write(b"\x89PNG\r\n\x1a\n")
    putchunk(
        buffer,
        b"IHDR",
        struct.pack(
            ">IIBBxxx", output_settings.width, output_settings.height, 8, 6 if output_settings.is_transparent else 2
        ),
    )
    putchunk(buffer, b"pHYs", struct.pack(">IIB", output_settings.dots_per_meter, output_settings.dots_per_meter, 1))
    if alt_text := get_alt_text(drawing):  # Uncompressed UTF-8, with no language tag or translated keyword.
        putchunk(buffer, b"iTXt", b"Description\0\0\0\0\0" + alt_text.encode())
    putchunk(buffer, b"IDAT", zlib.compress(filtered_rows.data, 1))
    putchunk(buffer, b"IEND")
    return buffer.getvalue()


def encode_svg(drawings: Iterable[Drawing], output_settings: OutputSettings) -> bytes:
    [drawing], buffer = drawings, QBuffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # Qt's default, SVG Tiny, has no clipping.
    generator.setOutputDevice(buffer)
    generator.setResolution(output_settings.dpi)
    generator.setSize(QSize(output_settings.width, output_settings.height))
    generator.setViewBox(QRect(0, 0, output_settings.width, output_settings.height))
    generator.setTitle("marginlab figure")
    generator.setDescription(get_alt_text(drawing))
    with (painter := SvgPainter(generator)):
        paint_with_background(painter, drawing, output_settings)
    return painter.substitute_placeholders(bytes(buffer.data().data()))


def encode_pdf(drawings: Iterable[Drawing], output_settings: OutputSettings) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setCreator("marginlab")
    writer.setResolution(output_settings.dpi)
    size_in_inches = QSizeF(output_settings.width, output_settings.height) / output_settings.dpi
    writer.setPageSize(QPageSize(size_in_inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    painter = QPainter(writer)
    try:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for page_index, drawing in enumerate(drawings):
            if page_index:
                writer.newPage()
            paint_with_background(painter, drawing, output_settings)
    finally:
        shiboken6.delete(painter)  # Compresses the last page without the GIL, unlike `end`.
    return bytes(buffer.data().data())


def encode_gif(drawings: Iterable[Drawing], output_settings: OutputSettings) -> bytes:
    opaque_output = OutputSettings(output_settings.width, output_settings.height, theme=output_settings.theme)
    first_frame, *other_frames = (quantize_image(render_image(drawing, opaque_output)) for drawing in drawings)
    frame_ms, buffer = min(_MAX_FRAME_MS, _MAX_ANIMATION_MS // (len(other_frames) + 1)), io.BytesIO()
    if fps := output_settings.figure.fps:
        frame_ms = 10 * round(100 / fps)  # GIF stores durations in units of 10 ms.
    first_frame.save(
        buffer,
        "GIF",
        save_all=True,
        append_images=other_frames,
        duration=[frame_ms] * len(other_frames) + [max(_LAST_FRAME_MS, 2 * frame_ms)],
        loop=0,
    )
    return buffer.getvalue()


ENCODERS = {".png": encode_png, ".svg": encode_svg, ".pdf": encode_pdf, ".gif": encode_gif}


def check_output_path(path: Path) -> None:
    """Raise `Refusal` before rendering if `path` has an unknown suffix or is not writable."""
    if path.suffix.lower() not in ENCODERS:
        raise Refusal(f"Unknown image format for {path.name}. End the file name in .png, .svg, .pdf, .gif or .html.")
    check_writable(path)


def check_output_size(path: Path, output_settings: OutputSettings) -> None:
    """Raise `Refusal` if `path` is a GIF and the size in `output_settings` exceeds `_MAX_GIF_PIXELS`."""
    if path.suffix.lower() == ".gif" and output_settings.width * output_settings.height > _MAX_GIF_PIXELS:
        raise Refusal(
            "An animated GIF can be 1920×1080 at most, "
            f"but the size is {output_settings.width}×{output_settings.height}. "
            "Choose a smaller size, or export numbered frames."
        )


def write_drawings(path: Path, drawings: Iterable[Drawing], output_settings: OutputSettings) -> None:
    """Write `drawings` in the format given by the suffix of `path`. Only PDF and GIF accept several drawings."""
    check_output_path(path)
    check_output_size(path, output_settings)
    write_bytes(path, ENCODERS[path.suffix.lower()](drawings, output_settings))


def write_png_sequence(
    output_directory: Path, stem: str, drawings: Iterable[Drawing], output_settings: OutputSettings
) -> None:
    """Write `drawings` to `output_directory` as `stem`-001.png, `stem`-002.png and so on.

    No file is created until all drawings are encoded.
    """
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"Cannot create the directory {output_directory}: {describe_os_error(error)}.") from None
    check_writable(output_directory / f"{stem}-001.png")
    with contextlib.ExitStack() as pending_files:
        for frame_number, drawing in enumerate(drawings, 1):
            pending_files.enter_context(
                write_atomically(output_directory / f"{stem}-{frame_number:03}.png")
            ).write_bytes(encode_png([drawing], output_settings))


def write_lesson(
    output_path: Path,
    stem: str | None,
    lesson: Lesson,
    handout: HandoutOptions,
    output_settings: OutputSettings,
    monitor: Monitor,
) -> None:
    """Write `lesson` to `output_path` as one PDF or, if `stem` is given, as numbered PNGs in that directory."""
    slides = handout.select_slides(lesson)
    if handout.paper_size:
        paginator = HandoutPaginator(handout.paper_size, lesson.title, has_name_field=handout.is_worksheet)
        output_settings = paginator.output
        drawings = paginator.paginate_slides(iter_lesson_drawings(slides, handout, paginator.slide_output, monitor))
    else:
        drawings = iter_lesson_drawings(slides, handout, output_settings, monitor)
    if stem is None:
        write_drawings(output_path, drawings, output_settings)
    else:
        write_png_sequence(output_path, stem, drawings, output_settings)
