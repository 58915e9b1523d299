"""Runs Celery's worker and beat."""

import logging
import os
import socket
import threading
from contextlib import suppress

from django.conf import settings
from django.db import Error, connection

from index.errors import UserError
from index.jobs.database import use_pool
from scans import assistants, heartbeats
from scans.calls.keys import missing_setting
from scans.models import Heartbeat
from shortlist import environment
from shortlist.backups.automatic import keep_up_in_background

log = logging.getLogger(__name__)
HEARTBEAT = 10  # seconds


def work(*, threads: int, connections: int) -> int:
    """Run a Celery worker until it is stopped, and return the exit code."""
    _prepare("worker")
    from shortlist.celery import app

    use_pool(connections)
    for provider in assistants.PROVIDERS:
        if not missing_setting(provider):
            assistants.warm(provider)
    stopped = threading.Event()
    heartbeat = threading.Thread(target=_send_heartbeats, args=(stopped,), daemon=True)
    heartbeat.start()
    worker = app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        pool_cls="threads",
        concurrency=threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    try:
        worker.start()
    finally:
        stopped.set()
        heartbeat.join(HEARTBEAT)
    return int(worker.exitcode or 0)


def beat() -> None:
    _prepare("beat")
    from celery.beat import Service

    from shortlist.celery import app

    connection.close()
    logging.getLogger("celery.beat").addFilter(_in_one_line)
    keep_up_in_background()
    log.info("beat started")
    # The plain scheduler keeps no file: what is due is read from the database at each tick.
    Service(app, scheduler_cls="celery.beat:Scheduler", max_interval=1).start(embedded_process=False)


def _in_one_line(record: logging.LogRecord) -> bool:
    """While Redis is down, beat would log a hundred lines of traceback every few seconds."""
    record.msg, record.args, record.exc_info = record.getMessage().partition("\n")[0], None, None
    return True


def _prepare(command: str) -> None:
    if not settings.REDIS_URL:
        raise UserError(
            f"`shortlist {command}` needs REDIS_URL. Without Redis, `shortlist up` does its work."
        )
    if not environment.text("SHORTLIST_LOG_LEVEL"):
        for name in (*settings.LOGGED_APPS, "shortlist"):
            logging.getLogger(name).setLevel(logging.INFO)


def _send_heartbeats(stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            heartbeats.beat(Heartbeat.Role.WORKER)
        except Error as error:
            log.warning("heartbeat not stored: %s", error)
        finally:
            connection.close()
        stopped.wait(HEARTBEAT)
    with suppress(Error):
        heartbeats.leave(Heartbeat.Role.WORKER)
    connection.close()
