"""Decompression of gzip, bzip2 and xz streams, up to the file size limit."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable

from marginlab.core.errors import Refusal
from marginlab.core.validation import MAX_FILE_BYTES

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_OPENERS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def decompress_content(content: bytes) -> bytes:
    """Return `content` decompressed, or unchanged if it has no known compression signature."""
    for signature, open_stream in _OPENERS.items():
        if re.match(signature, content):
            try:
                with open_stream(io.BytesIO(content)) as stream:
                    content = stream.read(MAX_FILE_BYTES + 1)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise Refusal(f"The compressed file is damaged: {error}.") from None
            check_decompressed_size(len(content))
            break
    return content


def check_decompressed_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise Refusal(
            f"The file decompresses to more than {MAX_FILE_BYTES // 10**6} MB, which is the limit. Try fewer rows."
        )
