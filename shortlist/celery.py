"""The Celery app. Its messages hold nothing that the database does not, so none is worth keeping."""

import logging
import os
from typing import Any

from celery import Celery, signals
from django.db import connection
from kombu.connection import Connection

from jobs import tasks
from jobs.work import shutting_down
from scans import schedule
from scans.tasks import tick

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shortlist.settings")
log = logging.getLogger(__name__)


class PromptConnection(Connection):
    """Kombu's pauses between tries grow to 30 seconds, by which work would lag behind Redis's return."""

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
    """What beat sent while no worker ran has expired, and would take long to read through."""
    app.control.purge()
    log.info("worker ready")


@signals.worker_shutting_down.connect  # type: ignore[untyped-decorator]
def claim_no_more(**kwargs: Any) -> None:
    shutting_down.set()
