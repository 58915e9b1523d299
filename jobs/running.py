"""Gets due work done: by Celery workers with REDIS_URL, else by threads of this process."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from django.conf import settings
from django.db import connection

from jobs.leases import through_outage
from jobs.work import Work, drain

log = logging.getLogger(__name__)
POLL = 0.2  # seconds


class Threads:
    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._lanes: dict[tuple[str, str], list[threading.Thread]] = defaultdict(list)

    def dispatch(self, work: Work) -> None:
        for lane, room in work.wanted().items():
            threads = self._lanes[work.kind, lane]
            threads[:] = [thread for thread in threads if thread.is_alive()]
            for _ in range(room):
                threads.append(threading.Thread(target=self._drain, args=(work, lane), daemon=True))
                threads[-1].start()

    def _drain(self, work: Work, lane: str) -> None:
        try:
            drain(work, lane, stop=self._stopping.is_set)
        except Exception:
            log.exception("%s lane %s stopped", work.kind, lane)
        finally:
            connection.close()

    def close(self) -> None:
        """Wait for the rows in hand: they are paid for."""
        self._stopping.set()
        for threads in self._lanes.values():
            for thread in threads:
                thread.join()


class Workers:
    def __init__(self) -> None:
        self._sent_at: dict[str, float] = {}

    def dispatch(self, work: Work) -> None:
        from jobs import tasks  # Celery is slow to import

        if time.monotonic() - self._sent_at.get(work.kind, -tasks.RESEND) >= tasks.RESEND:
            self._sent_at[work.kind] = time.monotonic()
            tasks.send(work)

    def close(self) -> None:
        """Workers go on without this process."""


def run(works: Sequence[Work], *, until: Callable[[], bool], poll: float = POLL) -> None:
    """Keep `works` going until `until` says so."""
    hands = Workers() if settings.REDIS_URL else Threads()
    try:
        while not through_outage(until):
            for work in works:
                through_outage(partial(hands.dispatch, work))
            time.sleep(poll)
    finally:
        hands.close()
