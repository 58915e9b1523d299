"""Short values, cleaned the same way in every kind of file."""

import re
import unicodedata
from functools import lru_cache

from index.files.problems import shown

MAX_NAME = 100
MAX_QUESTION = 500
MAX_DESCRIPTION = 500

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
# Control characters, overrides of the writing direction, and halves of surrogate pairs.
_FORBIDDEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LIST_MARK = re.compile(r"^(?:[-–—*•]|\d{1,2}[.)])\s+")
_PLACEHOLDERS = {"", "-", "--", "–", "—", "n/a", "na", "nan", "none", "null", "\\n"}


def trim(text: str) -> str:
    """Remove outer spaces of any kind, and the invisible marks that come along with pasted text."""
    return _INVISIBLE.sub("", text).strip()


def is_blank(text: str) -> bool:
    """Whether an optional value is empty, or one of the ways in which people and exports say so."""
    return trim(text).lower() in _PLACEHOLDERS


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    """Reduce a heading to letters and digits, so that "Asked at (UTC)" and "asked_at" are the same."""
    plain = unicodedata.normalize("NFKC", heading[:200]).casefold()
    return re.sub(r"\(.*?\)|[\W_]", "", plain)


def without_list_mark(line: str) -> str:
    """Return a line of a pasted list without its number or bullet."""
    return _LIST_MARK.sub("", line.strip())


def one_line(text: str, what: str, *, limit: int = MAX_NAME, required: bool = True) -> str:
    """Return the value with single spaces and composed accents, or raise a ValueError that says why not."""
    if found := _FORBIDDEN.search(text):
        raise ValueError(f"the {what} {shown(text)} contains a control character (U+{ord(found[0]):04X}).")
    text = unicodedata.normalize("NFC", " ".join(trim(text).split()))
    if required and not text:
        raise ValueError(f"the {what} is empty.")
    if len(text) > limit:
        raise ValueError(f"the {what} {shown(text)} has {len(text):,} characters; the limit is {limit}.")
    return text
