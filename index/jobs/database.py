"""Lets many threads share one database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

from django.db import connection, transaction

_writer = threading.Lock()
repeatable = ContextVar("repeatable", default=False)  # whether this thread tries again after a database error


@contextmanager
def writing() -> Iterator[None]:
    """Open a transaction. On SQLite, threads queue here, which is faster than SQLite's sleep-and-retry."""
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _writer if queues else nullcontext(), transaction.atomic():
        yield


def use_pool(size: int) -> None:
    """From now on, this process's threads share at most `size` connections to PostgreSQL."""
    if connection.vendor == "postgresql":
        connection.close()
        connection.settings_dict["CONN_MAX_AGE"] = 0
        # Left to itself, a pool waits ever longer between tries, and so misses the end of an outage.
        pool = {"min_size": 1, "max_size": size, "timeout": 10, "reconnect_timeout": 3}
        connection.settings_dict["OPTIONS"]["pool"] = pool


def limit_lock_waits() -> None:
    """Have this transaction give up on a lock after a second, if it holds a pooled connection and will try again.

    Otherwise a few threads that wait for one long job could take the whole pool, and stop all other work.
    """
    if repeatable.get() and connection.settings_dict["OPTIONS"].get("pool"):
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '1s'")


def sqlstate(error: Exception) -> str:
    """PostgreSQL's code for this error, or an empty string."""
    return getattr(error.__cause__, "sqlstate", None) or ""


def lend_connection() -> None:
    """Return this thread's connection to the pool, if there is one, before a long wait."""
    if connection.settings_dict["OPTIONS"].get("pool"):
        connection.close()
