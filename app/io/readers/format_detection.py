"""Detection of a file's format from its content, and dispatch to that format's parser."""

import codecs
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import chardet

from marginlab.app.io.filesystem import read_bytes
from marginlab.app.io.readers.arff import is_arff, parse_arff
from marginlab.app.io.readers.common import AmbiguousInputError, ParseOptions, create_unsupported_format_error
from marginlab.app.io.readers.compression import COMPRESSED_SUFFIXES, decompress_content
from marginlab.app.io.readers.delimited import get_sample_lines, parse_delimited
from marginlab.app.io.readers.json_table import is_json, parse_json_table
from marginlab.app.io.readers.label_files import append_label_column, parse_label_list
from marginlab.app.io.readers.libsvm import is_libsvm, parse_libsvm
from marginlab.app.io.readers.matrices import is_matrix_file, parse_matrix_file
from marginlab.app.io.readers.table import ParsedTable
from marginlab.app.io.readers.workbooks import parse_workbook
from marginlab.core.errors import Refusal

_UNSUPPORTED_FORMATS = {
    rb"\$FL[23]": "an SPSS file",
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\x00": "a Stata file",
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"PAR1\x15": "a Parquet file",
    rb"ARROW1\x00|FEA1\x00": "a Feather or Arrow file",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file (one saved with -v7 opens)",
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"SQLite format 3": "an SQLite database",
    rb"\x00\x01\x00\x00Standard (Jet|ACE)": "an Access database",
    rb"\x80[\x02-\x05][\x95c}\](]": "a Python pickle (opening one could run code)",
    rb"(?s).{257}ustar[\0 ]": "a tar archive",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a compressed archive",
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "a rich text (RTF) document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|table)": "a web page (HTML)",
    rb"(\xef\xbb\xbf)?\s*<\?xml": "an XML file",
}
_UNICODE_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# A table has little text for encoding detection, so more code pages would cause more misdetections of cp1252.
_CODE_PAGES = ["cp1252", "cp1251", "cp1254", "gb18030", "cp932"]


def read_table_file(path: Path, parse_options: ParseOptions | None = None) -> ParsedTable:
    parse_options = parse_options or ParseOptions()
    table = _parse_bytes(read_bytes(path), parse_options, _parse_text)
    name = Path(path.stem).stem if path.suffix.lower() in COMPRESSED_SUFFIXES else path.stem
    return replace(_apply_label_file(table, parse_options), name=name)


def read_table_text(text: str, parse_options: ParseOptions | None = None) -> ParsedTable:
    parse_options = parse_options or ParseOptions()
    return replace(_apply_label_file(_parse_text(text, parse_options), parse_options), name="Pasted cells")


def _apply_label_file(table: ParsedTable, parse_options: ParseOptions) -> ParsedTable:
    if parse_options.label_file is None:
        return table

    def parse_labels(text: str, label_options: ParseOptions) -> ParsedTable:
        if re.match(r'("")?[,;\t]', text):  # pandas and R leave the header of the row index empty.
            label_options = replace(label_options, header=True)
        return parse_label_list(text.replace("\0", ""), len(table)) or _parse_text(text, label_options)

    try:
        label_options = ParseOptions(encoding=parse_options.encoding, label_file=parse_options.label_file)
        return append_label_column(
            table, _parse_bytes(read_bytes(parse_options.label_file), label_options, parse_labels)
        )
    except Refusal as refusal:
        raise Refusal(f"In the label file {parse_options.label_file.name}: {refusal}") from None


def _parse_bytes(
    content: bytes, parse_options: ParseOptions, parse_text: Callable[[str, ParseOptions], ParsedTable]
) -> ParsedTable:
    content = decompress_content(content)
    for signature, format_description in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, content[:1000]):
            raise create_unsupported_format_error(format_description)
    if is_matrix_file(content):
        return parse_matrix_file(content, parse_options)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return parse_workbook(content, parse_options)

    encoding = (
        parse_options.encoding
        or chardet.detect(
            content, include_encodings=_UNICODE_ENCODINGS + _CODE_PAGES, max_bytes=len(content) + 1, compat_names=False
        )["encoding"]
    )
    if encoding is None:
        raise Refusal("Unsupported file format: the content is neither text nor a supported binary table format.")
    try:
        text = content.decode(encoding)
    except LookupError:
        raise Refusal(f"Unknown encoding {encoding}. Use one such as utf-8, cp1250 or gbk.") from None
    except ValueError:
        raise AmbiguousInputError(f"The file's text is not in the encoding {encoding}.", "encoding") from None
    table = parse_text(text, parse_options)
    is_guessed = encoding in _CODE_PAGES and not parse_options.encoding
    ambiguities = (f"The encoding was detected as {encoding}. If names look wrong, choose another.",) * is_guessed
    return replace(table, encoding=codecs.lookup(encoding).name, ambiguities=table.ambiguities + ambiguities)


def _parse_text(text: str, parse_options: ParseOptions) -> ParsedTable:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    for invisible_character in "\ufeff\u200b\0":
        text = text.replace(invisible_character, "")
    # Remove a DOS end-of-file character or a closing code fence.
    if terminator_match := re.search(r"(\x1a|```)\s*$", text[-20:]):
        text = text[: -len(terminator_match[0])]
    if fence_match := re.match(r"\s*```\w*", text):
        text = text[fence_match.end() :]
    sample_lines = get_sample_lines(text)
    if not sample_lines:
        raise Refusal("The file is empty.")
    if is_json(text):
        return parse_json_table(text, parse_options)
    if is_arff(text):
        return parse_arff(text)
    return parse_libsvm(text) if is_libsvm(sample_lines) else parse_delimited(text, parse_options)
