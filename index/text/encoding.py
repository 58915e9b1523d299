"""Turns bytes into text, for files, `.env` and web pages alike."""

from collections.abc import Sequence

# What editors and spreadsheets save. Each added encoding makes a wrong guess on a short file more likely.
FILE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
WEB_ENCODINGS = (*FILE_ENCODINGS, "cp1251", "cp932", "shift_jis", "euc-jp", "cp949", "gb18030", "big5")


class NotTextError(ValueError):
    """The bytes are binary data."""


def decode_text(data: bytes, *, encodings: Sequence[str] = FILE_ENCODINGS, errors: str = "replace") -> str:
    """Return the text, without a byte-order mark. Raises NotTextError for binary data.

    `errors` is passed to `bytes.decode`.
    """
    import chardet  # imported late, since every command loads this module and few need it

    encoding = chardet.detect(data, include_encodings=encodings, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise NotTextError("this is binary data, not text")
    return data.decode(encoding, errors)
