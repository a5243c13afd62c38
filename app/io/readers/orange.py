"""Parser for Orange's headers: rows of types and flags below the names, or a name prefix such as `cD#`."""

import re
from typing import Literal

from marginlab.app.io.readers.common import ColumnHeader, TextRow

_KINDS: dict[str, Literal["number", "category", "text"]] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("s", "string", "text", "t", "time"), "text"),
}
_ROLES: dict[str, Literal["label", "unused"]] = {
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("i", "ignore", "m", "meta", "w", "weight"), "unused"),
}
_PREFIXED_NAME = re.compile(r"(?=[^#])([cmi]?)([CDST]?)#(.+)")


def parse_orange_headers(rows: list[TextRow]) -> tuple[list[ColumnHeader], int] | None:
    """Return the headers in `rows`, a table's first three nonempty rows, and the number of header rows.

    Return None if the table has no Orange header.
    """
    if len(rows) == 3 and _is_type_row(rows[1]):
        names, types, flags = rows
        has_flags = all(flag in _ROLES or "=" in flag for cell in flags for flag in cell.split())
        # A row of letters such as c and d can be data, so `flags` must confirm that `types` is a type row.
        if (has_flags and not all(len(cell) == 1 for cell in flags)) or any(map(_is_numeric_value, types, flags)):
            return list(map(_build_header, names, types, flags if has_flags else [""] * len(names))), 2 + has_flags
    matches = [_PREFIXED_NAME.fullmatch(name) for name in rows[0]]
    if any(matches):
        return [
            _build_header(match[3], match[2].lower(), match[1]) if match else ColumnHeader(name)
            for name, match in zip(rows[0], matches, strict=True)
        ], 1
    return None


def _is_type_row(row: TextRow) -> bool:
    """Return whether `row` holds Orange's column types. A categorical type can be a list of its values."""
    return any(cell in _KINDS for cell in row) and all(not cell or cell in _KINDS or " " in cell for cell in row)


def _is_numeric_value(type_name: str, cell: str) -> bool:
    return _KINDS.get(type_name) == "number" and any(map(str.isdigit, cell))


def _build_header(name: str, type_name: str, flags: str) -> ColumnHeader:
    role = next((_ROLES[flag] for flag in flags.split() if flag in _ROLES), None)
    if " " in type_name:
        return ColumnHeader(
            name, "category", role, tuple(value.replace("\\ ", " ") for value in re.split(r"(?<!\\) ", type_name))
        )
    return ColumnHeader(name, _KINDS.get(type_name), role)
