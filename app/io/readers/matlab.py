"""Loading of MATLAB 5 to 7 files in a subprocess, because SciPy's compiled reader can segfault on corrupt input."""

import io
import os
import struct
import subprocess
import sys
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.app.io.readers import matlab_worker
from marginlab.app.io.readers.compression import check_decompressed_size
from marginlab.core.errors import Refusal
from marginlab.core.validation import MAX_FILE_BYTES

_TIMEOUT_S = 60
_HEADER_SIZE = 128
_TAG_SIZE = 8
_COMPRESSED_TYPE = 15


def load_matlab_arrays(content: bytes) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """Return the variables in `content` by name, and warnings about any that were skipped."""
    _check_element_sizes(content)
    try:
        process = subprocess.run(
            [sys.executable, "-P", "-m", matlab_worker.__name__],
            input=content,
            capture_output=True,
            timeout=_TIMEOUT_S,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        raise Refusal(f"Reading the MATLAB file timed out after {_TIMEOUT_S} s. It may be damaged.") from None
    except OSError as error:
        raise Refusal(f"Cannot start the process that reads MATLAB files: {error}.") from None
    if process.returncode == matlab_worker.REFUSAL_STATUS:
        raise Refusal(process.stdout.decode())
    if process.returncode:
        raise Refusal(f"The MATLAB file is damaged: its reader crashed with exit status {process.returncode}.")
    stream = io.BytesIO(process.stdout)
    names, notes = np.load(stream).tolist(), np.load(stream).tolist()
    return {name: np.load(stream, max_header_size=MAX_FILE_BYTES) for name in names}, notes


def _check_element_sizes(content: bytes) -> None:
    """Raise `Refusal` if `content` is truncated or its elements decompress to more than `MAX_FILE_BYTES`."""
    tag_format = "<II" if content[_HEADER_SIZE - 2 : _HEADER_SIZE] == b"IM" else ">II"
    offset, total_size = _HEADER_SIZE, 0
    while offset + _TAG_SIZE <= len(content):
        element_type, element_size = struct.unpack_from(tag_format, content, offset)
        data_offset, offset = offset + _TAG_SIZE, offset + _TAG_SIZE + element_size
        if element_type == _COMPRESSED_TYPE:
            element_size = len(zlib.decompressobj().decompress(content[data_offset:offset], MAX_FILE_BYTES + 1))
        if offset <= len(content):
            check_decompressed_size(total_size := total_size + element_size)
    if offset > len(content) or content[offset:].strip(b"\0"):
        raise Refusal("The MATLAB file is damaged: it is truncated.")
