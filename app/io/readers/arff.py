"""Parser for Weka's ARFF format, dense or sparse.

No library is suitable: SciPy's reader supports neither strings nor sparse rows, and liac-arff is unmaintained.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from marginlab.app.io.readers.common import ColumnHeader, NumberedRows, TextRow
from marginlab.app.io.readers.delimited import iter_lines
from marginlab.app.io.readers.table import ParsedTable
from marginlab.app.io.readers.table_builder import build_table_with_headers
from marginlab.core.errors import Refusal

# A quoted value, a comment, a delimiter or an unquoted value.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{},]|[^\s,{}%]+""")
_SPECIAL_CHARACTER = re.compile(r"""['"%{?]""")
NumberedLines = Iterator[tuple[int, str]]


def is_arff(text: str) -> bool:
    return bool(re.match(r"\s*[%@]", text) and re.search(r"(?im)^[ \t]*@data\b", text))


def parse_arff(text: str) -> ParsedTable:
    lines, headers = enumerate(iter_lines(text), 1), []
    for line_number, line in lines:
        keyword, *arguments = _tokenize_line(line) or [""]
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            headers.append(_parse_attribute(arguments, line_number))
    if len(headers) < 2:
        raise Refusal("This ARFF file declares fewer than two attributes: it needs a feature and a label.")
    return replace(build_table_with_headers(headers, _iter_data_rows(lines, headers)), has_label_last=True)


def _tokenize_line(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _parse_value(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], token[1:-1]).strip()
    return "" if token == "?" else token


def _parse_values(tokens: list[str]) -> TextRow:
    """Parse `tokens` as comma-separated values, or as one value per token if there is no comma."""
    if "," not in tokens:
        return list(map(_parse_value, tokens))
    token_groups: list[TextRow] = [[]]
    for token in tokens:
        if token == ",":
            token_groups.append([])
        else:
            token_groups[-1].append(_parse_value(token))
    return [" ".join(group) for group in token_groups]


def _parse_attribute(tokens: list[str], line_number: int) -> ColumnHeader:
    if len(tokens) < 2 or tokens[1].lower() == "relational":
        raise Refusal(f"The attribute on line {line_number:,} of this ARFF file has an unsupported type.")
    if "{" in tokens:
        categories = _parse_values([token for token in tokens[tokens.index("{") :] if token not in ("{", "}")])
        return ColumnHeader(_parse_value(tokens[0]), "category", categories=tuple(filter(None, categories)))
    return ColumnHeader(_parse_value(tokens[0]), "text" if tokens[1].lower() in ("string", "date") else "number")


def _iter_data_rows(lines: NumberedLines, headers: list[ColumnHeader]) -> NumberedRows:
    # An omitted entry of a sparse row is 0, which for a nominal attribute means its first value.
    default_row = [header.categories[0] if header.categories else "0" for header in headers]
    for line_number, line in lines:
        row = line.split(",")
        if len(row) != len(headers) or _SPECIAL_CHARACTER.search(line):
            if not (tokens := _tokenize_line(line)):
                continue
            if "{" in tokens[1:]:  # Drop the instance weight.
                tokens = tokens[: tokens.index("{", 1)]
            while tokens[-1:] == [","]:
                tokens.pop()
            row = _parse_sparse_row(tokens, default_row, line_number) if tokens[:1] == ["{"] else _parse_values(tokens)
        if len(row) != len(headers):
            raise Refusal(
                f"This ARFF file declares {len(headers)} attributes, but line {line_number:,} has {len(row)} values."
            )
        yield line_number, row


def _parse_sparse_row(tokens: list[str], default_row: TextRow, line_number: int) -> TextRow:
    row, entries = default_row.copy(), [token for token in tokens if token not in ("{", "}", ",")]
    try:
        for index, token in zip(entries[::2], entries[1::2], strict=True):
            row[range(len(row)).index(int(index))] = _parse_value(token)
    except ValueError:
        raise Refusal(f"Line {line_number:,} of this sparse ARFF file is not a list of index-value pairs.") from None
    return row
