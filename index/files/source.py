"""From a path to bytes, and from bytes to text."""

import codecs
import re
from pathlib import Path

from index.errors import UserError

MEGABYTE = 1024 * 1024
ZIP_SIGNATURE = b"PK\x03\x04"

_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "this is an old .xls or a password-protected workbook. Save it as .xlsx or CSV.",
    b"\x1f\x8b": "this is a gzip archive. Unpack it first.",
    b"%PDF-": "this is a PDF, not a data file.",
    b"{\\rtf": "this is rich text. Save it as plain text.",
    ZIP_SIGNATURE: "this is a workbook or a zip archive, but a text file is needed here.",
}
# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
# UTF-8's accented letters and punctuation, which real Windows-1252 text does not spell by chance.
_UTF8_SIGNS = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")
# What Mac Roman, DOS and non-Latin text look like when taken for Windows-1252.
_GARBLED = re.compile(r"[a-z][ŽŸŠŒÕ]|[A-Za-z][‚ƒ„†‡ˆ‰][a-z]|[À-ÿ]{5}|\ufffd")


def read_bytes(path: Path, *, limit: int) -> bytes:
    """Reads once and never seeks, so that pipes work."""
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
    """The text of a file, with every line ending in a line feed."""
    for signature, cause in _NOT_TEXT.items():
        if data.startswith(signature):
            raise UserError(f"{name}: {cause}")
    encoding = _encoding(data)
    sample = data[:_SAMPLE].decode(encoding, "replace")
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 50):
        raise UserError(f"{name}: this is a binary file, not text.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8" or _UTF8_SIGNS.search(data) or data.startswith(codecs.BOM_UTF8):
            before = data[: error.start].decode(encoding, "replace")
            raise _unreadable(name, before, f"the text is {encoding.upper()}, but not here") from None
        text = data.decode("cp1252", "replace")
        if garbled := _GARBLED.search(text):
            cause = "the text is not UTF-8, UTF-16 or Windows-1252"
            raise _unreadable(name, text[: garbled.start()], cause) from None
    # DOS tools end a file with Ctrl-Z.
    text = _line_feeds(text).lstrip("\ufeff").rstrip("\x1a")
    if not text or text.isspace():
        raise UserError(f"{name}: the file is empty.")
    return text


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each Latin letter.
    sample = data[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if abs(even - odd) > len(sample) // 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _line_feeds(text: str) -> str:
    # CR CR LF is what a CSV writer leaves on Windows when its file is in text mode.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _unreadable(name: str, before: str, cause: str) -> UserError:
    line = _line_feeds(before).count("\n") + 1
    return UserError(f"{name}, line {line}: {cause}. Check that line, and save the file as UTF-8.")
