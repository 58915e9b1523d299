"""Keeps a claim alive while its work runs, and sees a result into the database through an outage."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection

from jobs.database import lend_connection
from jobs.models import Job

log = logging.getLogger(__name__)
T = TypeVar("T")
LONGEST_OUTAGE = 3600  # seconds for which a result is kept in memory
OUTAGES = (OperationalError, InterfaceError)  # a deadlock is one too

holders: set[threading.Thread] = set()  # the threads that have a row in hand


@contextmanager
def leased(job: Job) -> Iterator[None]:
    """Renew the claim on `job` until the block ends. If the process dies, the lease runs out."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.LEASE / 3):
            try:
                job.renew()
            except Error as error:
                log.warning("lease of %s %s not renewed: %s", job._meta.model_name, job.pk, error)
            finally:
                connection.close()

    lend_connection()
    threading.Thread(target=renew, daemon=True).start()
    holders.add(threading.current_thread())
    try:
        yield
    finally:
        finished.set()
        holders.discard(threading.current_thread())


def through_outage(action: Callable[[], T]) -> T:
    """Run `action`, again and again while the database is away. It must be safe to repeat."""
    give_up = time.monotonic() + LONGEST_OUTAGE
    while True:
        try:
            return action()
        except OUTAGES as error:
            if connection.in_atomic_block or time.monotonic() > give_up:
                raise
            log.warning("waiting for the database: %s", error)
            connection.close()
            time.sleep(1)
