"""Celery tasks. A message only names a lane to check, so one that is lost or delivered twice does no harm."""

import logging
import time

from celery import shared_task
from kombu.exceptions import OperationalError

from index.jobs.work import Work, all_work, drain, work_of

log = logging.getLogger(__name__)
RESEND = 3  # seconds between checks for due work; an older message has been replaced, and expires
SHIFT = 30  # seconds after which a task gives its thread to other lanes


def send(work: Work) -> bool:
    """Returns whether the broker took the messages."""
    return all(_enqueue(work.kind, lane) for lane, room in work.wanted().items() for _ in range(room))


def _enqueue(kind: str, lane: str) -> bool:
    try:
        drain_lane.apply_async((kind, lane), expires=2 * RESEND)
    except OperationalError as error:
        log.warning("the broker took no message: %s", error)
        return False
    return True


@shared_task(name="jobs.dispatch")  # type: ignore[untyped-decorator]
def dispatch() -> None:
    for work in all_work():
        send(work)


@shared_task(name="jobs.drain")  # type: ignore[untyped-decorator]
def drain_lane(kind: str, lane: str) -> None:
    while _shift(work_of(kind), lane):
        if _enqueue(kind, lane):  # otherwise no worker can take over, so this thread continues
            return


def _shift(work: Work, lane: str) -> bool:
    end = time.monotonic() + SHIFT
    return drain(work, lane, stop=lambda: time.monotonic() > end)
