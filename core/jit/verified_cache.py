"""A fault-tolerant wrapper of numba's disk cache: a corrupt entry is recompiled, and a failed write is skipped.

numba unpickles its files without validation, so a truncated index raises in every later run, and corrupt machine code
can crash the process.
"""

import functools
import hashlib
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_logger = logging.getLogger(__name__)


def compute_checksum(paths: Iterable[Path]) -> bytes:
    """Return the SHA-256 digest of the names and contents of `paths`. It is independent of their order."""
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest().encode()


class VerifiedCache:
    """Wraps one function's numba cache, and loads only files that match the checksum stored with them.

    `file_prefix` is the prefix of the function's cache file names. `build_id` identifies the sources and the toolchain,
    because numba can fall back to a cache directory that several builds share.
    """

    def __init__(self, cache: Any, file_prefix: str, build_id: str) -> None:
        self._cache, self._file_prefix, self._build_id = cache, file_prefix, build_id
        self._checksum_path = Path(cache.cache_path, f"{file_prefix}.checksum")
        self._is_corrupt = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    @functools.cached_property
    def has_valid_entry(self) -> bool:
        """Whether the function's cache files matched their checksum when this property was first read."""
        try:
            return self._checksum_path.read_bytes() == self._compute_checksum()
        except OSError:
            return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the cached machine code for `signature`, or None if the entry is missing or fails its checksum."""
        context.refresh()  # numba relies on this side effect, also after a cache miss.
        try:
            self._is_corrupt = self._checksum_path.read_bytes() != self._compute_checksum()
            if not self._is_corrupt:
                return self._cache.load_overload(signature, context)
        except Exception:  # Unpickling can raise any type.
            self._is_corrupt = True
        if self._list_files():
            _logger.info("The cache entry of %s is damaged or outdated: recompiling.", self._file_prefix)
        return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            if self._is_corrupt:  # numba reads the old index before it writes a new one.
                for path in self._list_files():
                    path.unlink(missing_ok=True)
            self._cache.save_overload(signature, compile_result)
            self._checksum_path.write_bytes(self._compute_checksum())
        except Exception:
            _logger.info("Cannot write the cache entry of %s.", self._file_prefix, exc_info=True)

    def _list_files(self) -> list[Path]:
        return list(self._checksum_path.parent.glob(f"{self._file_prefix}-*.nb[ic]"))

    def _compute_checksum(self) -> bytes:
        return self._build_id.encode() + compute_checksum(self._list_files())
