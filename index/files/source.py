"""Reads a file's bytes up to a limit, and turns them into text."""

from pathlib import Path

from index.errors import UserError
from index.text.encoding import NotTextError, decode_text

MEGABYTE = 1024 * 1024
ZIP_SIGNATURE = b"PK\x03\x04"

_DOS_END_OF_FILE = b"\x1a"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "this is an old .xls or a password-protected workbook. Save it as .xlsx or CSV.",
    b"\x1f\x8b": "this is a gzip archive. Unpack it first.",
    b"%PDF-": "this is a PDF, not a data file.",
    b"{\\rtf": "this is rich text. Save it as plain text.",
    ZIP_SIGNATURE: "this is a workbook or a zip archive, but a text file is needed here.",
}


def read_bytes(path: Path, *, limit: int) -> bytes:
    """Return the file's content, or raise a UserError. It never seeks, so pipes work."""
    if path.is_dir():
        raise UserError(f"{path}: this is a folder. Name the files inside it.")
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except FileNotFoundError:
        raise UserError(f"{path}: there is no such file.") from None
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}).") from None
    if too_large or len(data) > limit:
        raise UserError(f"{path}: larger than the limit of {limit // MEGABYTE} MB. Split it.")
    return data


def decode(data: bytes, name: str) -> str:
    """Return the text of a file, with every line ending in a line feed."""
    for signature, cause in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise UserError(f"{name}: {cause}")
    try:
        text = decode_text(data.removesuffix(_DOS_END_OF_FILE), errors="strict")
    except NotTextError:
        raise UserError(f"{name}: this is a binary file, not text.") from None
    except UnicodeDecodeError:
        raise UserError(f"{name}: some of the text cannot be read. Save the file as UTF-8.") from None
    # CR CR LF is what a CSV writer leaves on Windows when its file is in text mode.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    if not text or text.isspace():
        raise UserError(f"{name}: the file is empty.")
    return text
