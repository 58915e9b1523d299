"""Makes what a vendor sent safe to store and to log."""

import json
import math
import re
from base64 import b64encode
from collections.abc import Callable
from typing import Any

from .base import AskError

MAX_MESSAGE = 400
MAX_DEPTH = 100
HIDDEN = "[key]"
# Local servers take placeholder keys such as "none", which must not be cut out of answers.
SHORTEST_REAL_KEY = 12

# PostgreSQL takes neither NUL nor half a surrogate pair, as text or as JSON.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def decode(content: bytes, key: str) -> Any:
    """Return a reply's JSON, safe to store and without the key, or None if it is not JSON."""
    secrets = [secret for secret in _secrets(key) if len(secret) >= SHORTEST_REAL_KEY]

    def clean(text: str) -> str:
        text = _storable(text)
        for secret in secrets:
            text = text.replace(secret, HIDDEN)
        return text

    try:
        return _each_string(json.loads(content.decode("utf-8-sig", "replace")), clean)
    except (ValueError, RecursionError):
        return None


def safe_error(error: AskError, key: str) -> AskError:
    """Return a copy whose message is one short line, with the key hidden even if it is short."""

    def hide(text: str) -> str:
        for secret in _secrets(key):
            edge = "" if len(secret) >= SHORTEST_REAL_KEY else r"(?:(?<!\w)|(?!\w))"
            text = re.sub(edge + re.escape(secret) + edge, HIDDEN, text)
        return text

    printable = "".join(character if character.isprintable() else " " for character in hide(str(error)))
    line = " ".join(printable.split())
    return AskError(
        error.fault,
        line if len(line) <= MAX_MESSAGE else line[: MAX_MESSAGE - 1] + "…",
        sent=error.sent,
        retry_after=error.retry_after,
        resumes_at=error.resumes_at,
        model=error.model,
        usage=error.usage,
        raw=_each_string(error.raw, hide),
    )


def basic_token(key: str) -> str:
    return b64encode(key.encode(errors="replace")).decode()


def _secrets(key: str) -> list[str]:
    """Return the key, and for a `login:password` also its Base64 form and the password."""
    spellings = [key, basic_token(key), key.partition(":")[2]] if ":" in key else [key]
    return [spelling for spelling in spellings if spelling]


def _storable(text: str) -> str:
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def _each_string(value: Any, change: Callable[[str], str], depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(name): _each_string(item, change, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_each_string(item, change, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None  # Python reads NaN and Infinity; databases do not
    return value
