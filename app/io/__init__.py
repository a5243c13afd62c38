"""File input and output: table readers, project files, and the CSV and script exports."""

import re
from pathlib import Path

PROJECT_SUFFIX = ".marginlab"
_SNIFF_BYTES = 4096


def is_project_file(path: Path) -> bool:
    """Return whether `path` is a document or lesson rather than a data table.

    A .json file can be either, so its first and last `_SNIFF_BYTES` bytes are searched for the format key.
    """
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == PROJECT_SUFFIX
    try:
        with path.open("rb") as file:
            leading_bytes = file.read(_SNIFF_BYTES)
            file.seek(max(path.stat().st_size - _SNIFF_BYTES, 0))
            return re.search(rb'"format"\s*:\s*"marginlab ', leading_bytes + file.read(_SNIFF_BYTES)) is not None
    except OSError:
        return True  # `load_project` reports the error.
