"""When the next request may go out."""

import threading
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from verification.replies import FetchError

# Thousands of stores are one Shopify, so requests to different hosts are spaced too, but less.
SHARE_ACROSS_HOSTS = 0.25
LONGEST_HOLD = 3600.0


class Pacer:
    """Spaces the requests of all threads, and keeps them away from a host that asked for a pause."""

    def __init__(self, interval: float, max_wait: float) -> None:
        self._interval = interval
        self._max_wait = max_wait
        self._lock = threading.Lock()
        self._any_free_at = 0.0
        self._free_at: dict[str, float] = {}

    def wait(self, host: str, *, may_be_store: bool = True) -> None:
        """Sleeps until it is this request's turn. Raises rather than sit out a long pause."""
        while True:
            with self._lock:
                now = time.monotonic()
                host_delay = self._free_at.get(host, now) - now
                if host_delay > self._max_wait + self._interval:
                    raise FetchError("throttled", f"{host} asked for a pause that is not yet over.")
                delay = max(host_delay, self._any_free_at - now) if may_be_store else host_delay
                if delay <= 0:
                    self._free_at = {other: at for other, at in self._free_at.items() if at > now}
                    self._free_at[host] = now + self._interval
                    if may_be_store:
                        self._any_free_at = now + self._interval * SHARE_ACROSS_HOSTS
                    return
            time.sleep(delay)

    def hold(self, host: str, seconds: float) -> None:
        with self._lock:
            until = time.monotonic() + min(seconds, LONGEST_HOLD)
            self._free_at[host] = max(until, self._free_at.get(host, until))


def retry_after(value: str) -> float | None:
    """The seconds that a Retry-After header asks for, given as a number or a date; None if neither."""
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    try:
        when = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    return max(0.0, (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
