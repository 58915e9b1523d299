"""Parses the HTTP Retry-After header."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")


def parse_retry_after(value: str) -> float | None:
    """Return the seconds to wait, given as a number or a date, or None if the value is neither.

    The result has no upper bound, so callers must cap it.
    """
    value = value.strip()
    if _SECONDS.fullmatch(value):
        return float(value)
    try:
        when = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    wait = when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)
    return max(wait.total_seconds(), 0.0)
