"""Tells a quota that is used up from a passing rate limit, and reads the wait that a vendor names.

Gemini sends per-minute, daily and zero quotas with the same status and code, so the message decides.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from index.text.retry_after import parse_retry_after

from .base import Fault
from .reply_json import Json, objects, string

MAX_WAIT = 24 * 3600.0  # seconds
LONGEST_RATE_LIMIT = 3600.0  # a longer wait in the message means a quota, whatever it is called
# Google often ends a daily quota's message with the wait of the per-minute window, which is no promise.
SHORTEST_QUOTA_WAIT = 60.0

_ZERO_QUOTA = re.compile(r"limit:? 0(?![0-9]|[.,][0-9])|not (have )?enough quota")
_DAILY_QUOTA = re.compile(r"per[ _-]?day|\bdaily\b")
_MINUTE_QUOTA = re.compile(r"per[ _-]?(min|second)")
_UNNAMED_QUOTA = re.compile(r"free[ _]tier|exceeded your current quota")
_WAIT = re.compile(r"(?:retry|try again) in ((?:[0-9]{1,9}(?:\.[0-9]+)?(?:ms|h|m|s))+)\b")  # 8h42m17s
_WAIT_PART = re.compile(r"([0-9.]+)([a-z]+)")
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_ACCESS_RETURNS = re.compile(r"regain access on ([0-9-]{10}) at ([0-9:]{5}) utc")  # Anthropic's limits


def is_used_up(error: Json) -> bool:
    """Return whether a rate-limit error is really a daily or zero quota, which retrying cannot pass."""
    text = _description(error)
    if _ZERO_QUOTA.search(text) or _DAILY_QUOTA.search(text):
        return True
    if _MINUTE_QUOTA.search(text):
        return False
    wait = requested_wait({}, error)
    if wait is None:
        return bool(_UNNAMED_QUOTA.search(text))
    return wait > LONGEST_RATE_LIMIT


def requested_wait(headers: Mapping[str, str], error: Json) -> float | None:
    """Return the longest wait, in seconds, that the headers, the error's details or its message ask for."""
    found = [parse_retry_after(headers.get("retry-after", ""))]
    for detail in objects(error.get("details")):
        found.append(parse_retry_after(string(detail.get("retryDelay")).removesuffix("s")))
    if duration := _WAIT.search(_description(error)):
        parts = _WAIT_PART.findall(duration[1])
        found.append(sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts))
    waits = [wait for wait in found if wait is not None]
    return min(max(waits), MAX_WAIT) if waits else None


def resume_time(fault: Fault, error: Json, wait: float | None) -> datetime | None:
    """Return when the vendor says that calls will work again, if it names a believable time."""
    text = _description(error)
    if named := _ACCESS_RETURNS.search(text):
        try:
            return datetime.fromisoformat(f"{named[1]}T{named[2]}+00:00")
        except ValueError:
            return None
    if wait is None:
        return None
    if fault is Fault.NO_CREDIT and (_ZERO_QUOTA.search(text) or wait <= SHORTEST_QUOTA_WAIT):
        return None
    return datetime.now(UTC) + timedelta(seconds=wait)


def _description(error: Json) -> str:
    """Return the error's message and the names of the quotas that it lists, in lowercase."""
    texts = [string(error.get("message"))[:4000]]
    for detail in objects(error.get("details")):
        texts += [string(violation.get("quotaId")) for violation in objects(detail.get("violations"))]
    return " ".join(texts).lower()
