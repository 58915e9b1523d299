"""The Celery app. The database holds all the work, so a lost message does no harm."""

import logging
import os
from typing import Any

from celery import Celery, shared_task, signals
from django.db import connection
from kombu.connection import Connection

from index.jobs import tasks
from index.jobs.work import shutting_down
from scans import schedule

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shortlist.settings")
log = logging.getLogger(__name__)


@shared_task(name="scans.tick")  # type: ignore[untyped-decorator]
def tick() -> None:
    schedule.tick()


class PromptConnection(Connection):
    """Reconnects within 4 seconds of Redis coming back. Kombu's own pauses grow to 30 seconds."""

    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        options["interval_max"] = 4
        return super().ensure_connection(*args, **options)  # type: ignore[no-untyped-call]


# Without Celery's Django fix-up, which puts the current folder first on the import path.
app = Celery("shortlist", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.amqp.Connection = PromptConnection
app.set_default()  # for every thread, not only this one
app.conf.beat_schedule = {
    task.name: {"task": task.name, "schedule": seconds, "options": {"expires": 2 * seconds}}
    for task, seconds in ((tasks.dispatch, tasks.RESEND), (tick, schedule.TICK))
}


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def keep_logging(**kwargs: Any) -> None:
    """With a receiver here, Celery leaves in place the formatter that hides keys."""
    logging.getLogger("celery.worker.consumer").setLevel(logging.WARNING)


@signals.task_postrun.connect  # type: ignore[untyped-decorator]
def close_database(**kwargs: Any) -> None:
    connection.close()


@signals.worker_ready.connect  # type: ignore[untyped-decorator]
def drop_backlog(**kwargs: Any) -> None:
    """Drop what beat sent while no worker ran. It has expired, and would take a long time to read."""
    app.control.purge()
    log.info("worker ready")


@signals.worker_shutting_down.connect  # type: ignore[untyped-decorator]
def claim_no_more(**kwargs: Any) -> None:
    shutting_down.set()
