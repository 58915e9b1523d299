"""Reads a TOML file of any kind, within limits that keep the parser's time and memory small."""

import re
import tomllib
from pathlib import Path
from typing import Any

from index.errors import UserError
from index.files.source import MEGABYTE, decode, read_bytes

MAX_TOML_BYTES = 2 * MEGABYTE
MAX_KEY_PARTS = 16
MAX_ITEMS = 100_000

# The closing quotes are optional, so that an unclosed string is passed once. The parser reports it.
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'''
    r"""|'''(?:[^']++|'(?!''))*+'{0,5}"""
    r"""|"(?:[^"\\\n]++|\\[^\n])*+"?|'[^'\n]*+'?|\#[^\n]*+""",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"\.(?:[^.=,\n]*+\.){{{MAX_KEY_PARTS - 1}}}")


def read_toml(path: Path, *, limit: int = MAX_TOML_BYTES) -> tuple[dict[str, Any], str]:
    """Return the document and its text."""
    text = decode(read_bytes(path, limit=limit), str(path))
    text = text.replace("\xa0", " ")  # pasted from a web page; TOML allows none outside strings
    _check_limits(text, str(path))
    try:
        return tomllib.loads(text), text
    except RecursionError:
        raise UserError(f"{path}: not valid TOML: it is nested too deeply.") from None
    except ValueError as error:
        raise UserError(f"{path}: not valid TOML: {error}.") from None


def _check_limits(text: str, name: str) -> None:
    """Count before parsing, because tomllib's memory grows with the square of a key's length."""
    structure = _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
    if found := _LONG_KEY.search(structure):
        line = structure.count("\n", 0, found.start()) + 1
        raise UserError(
            f"{name}, line {line}: a key has more than the limit of {MAX_KEY_PARTS} dotted parts."
            " If this is text, put it in quotes."
        )
    if sum(map(structure.count, ",.[{")) > MAX_ITEMS:
        raise UserError(f"{name}: more than the limit of {MAX_ITEMS:,} tables and list items. Split it.")
