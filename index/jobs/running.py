"""Gets due work done: by Celery workers with REDIS_URL, else by threads of this process."""

import logging
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import ClassVar

from django.conf import settings
from django.db import connection

from index.jobs.leases import holders, through_outage
from index.jobs.work import Work, drain, shutting_down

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
            between_rows = sum(thread not in holders for thread in threads)  # each is about to fill a place
            for _ in range(room - between_rows):
                threads.append(threading.Thread(target=self._drain, args=(work, lane), daemon=True))
                threads[-1].name = "drain"
                threads[-1].start()

    def _drain(self, work: Work, lane: str) -> None:
        try:
            drain(work, lane, stop=self._stopping.is_set)
        except Exception:
            log.exception("%s lane %s stopped", work.kind, lane)
        finally:
            connection.close()

    def close(self) -> None:
        self._stopping.set()
        _wait_for(thread for threads in self._lanes.values() for thread in threads)


class Workers:
    """Sends work to Celery. With no worker or no Redis, threads do it instead, since a claim needs only the database."""

    any_alive: ClassVar[Callable[[], bool]]  # set by shortlist.wiring

    def __init__(self) -> None:
        self._sent_at: dict[str, float] = {}
        self._fallback = Threads()
        self._warned = False

    def dispatch(self, work: Work) -> None:
        from index.jobs import tasks  # Celery is slow to import

        if time.monotonic() - self._sent_at.get(work.kind, -tasks.RESEND) < tasks.RESEND:
            return
        self._sent_at[work.kind] = time.monotonic()
        if not Workers.any_alive():
            self._do_here(work, "No worker is running", "Start one with `shortlist worker`.")
        elif not tasks.send(work):
            self._do_here(work, "Redis does not answer", "Check REDIS_URL.")

    def _do_here(self, work: Work, cause: str, advice: str) -> None:
        if not self._warned:
            log.warning("%s, so this process does the work itself. %s", cause, advice)
            self._warned = True
        self._fallback.dispatch(work)

    def close(self) -> None:
        """Stop the fallback threads. Celery's workers keep running."""
        self._fallback.close()


def run(works: Sequence[Work], *, until: Callable[[], bool], poll: float = POLL) -> None:
    """Keep `works` going until `until` says so."""
    dispatcher = Workers() if settings.REDIS_URL else Threads()
    with _interruptible():
        try:
            while not through_outage(until):
                for work in works:
                    through_outage(partial(dispatcher.dispatch, work))
                time.sleep(poll)
        finally:
            dispatcher.close()


def wind_down() -> None:
    """Before a process exits with `run` going in the background: stop claiming, and finish the rows in flight."""
    shutting_down.set()
    with _interruptible():
        _wait_for(thread for thread in threading.enumerate() if thread.name == "drain")


def _wait_for(threads: Iterable[threading.Thread]) -> None:
    """Wait for these threads to end, so that the results of paid calls are stored."""
    alive = [thread for thread in threads if thread.is_alive()]
    if in_flight := sum(thread in holders for thread in alive):
        log.warning(
            "Waiting for the calls in flight (%s), to keep their answers. Ctrl-C drops them.", in_flight
        )
    for thread in alive:
        thread.join()


@contextmanager
def _interruptible() -> Iterator[None]:
    """Makes SIGTERM unwind as Ctrl-C does, instead of ending the process on the spot."""
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, signal.default_int_handler) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
