"""Keeps a claim alive while its work runs, and retries database work during an outage."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from index.jobs.database import lend_connection, repeatable, sqlstate
from index.jobs.models import Job, lease_end

log = logging.getLogger(__name__)
T = TypeVar("T")
RENEWAL_POLL = 0.2  # seconds between checks for leases that need renewing
LONGEST_OUTAGE = 3600  # seconds for which a result is kept in memory
OUTAGES = (OperationalError, InterfaceError)  # a deadlock is one too
LOCK_TIMEOUT = "55P03"

holders: dict[threading.Thread, Job] = {}  # the row that each thread is working on
_renewing = threading.Lock()  # held for as long as the thread that renews them runs


@contextmanager
def leased(job: Job) -> Iterator[None]:
    """Renew the claim on `job` until the block ends. If the process dies, the lease runs out."""
    lend_connection()
    holders[threading.current_thread()] = job
    if _renewing.acquire(blocking=False):
        threading.Thread(target=_renew_forever, daemon=True).start()
    try:
        yield
    finally:
        del holders[threading.current_thread()]


def _renew_forever() -> None:
    while True:
        time.sleep(RENEWAL_POLL)
        aging = lease_end() - timedelta(seconds=settings.LEASE / 3)
        try:
            for job in holders.copy().values():
                if job.due_at and job.due_at < aging:
                    job.renew()
        except Exception as error:
            log.warning("leases not renewed: %s", error)
            time.sleep(1)
        finally:
            connection.close()


def is_outage(error: Exception) -> bool:
    """Whether waiting can help. A missing SQLite table, or a value too big for PostgreSQL, has the same class."""
    bad_sql = getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
    too_big = sqlstate(error).startswith("54")
    return isinstance(error, OUTAGES) and not bad_sql and not too_big


def through_outage(action: Callable[[], T]) -> T:
    """Run `action`, and repeat it while the database is down. It must be safe to repeat."""
    give_up = time.monotonic() + LONGEST_OUTAGE
    while True:
        before = repeatable.set(True)
        try:
            return action()
        except OUTAGES as error:
            if not is_outage(error) or connection.in_atomic_block or time.monotonic() > give_up:
                raise
            if sqlstate(error) != LOCK_TIMEOUT:
                log.warning("waiting for the database: %s", error)
            connection.close()
            time.sleep(1)
        finally:
            repeatable.reset(before)
