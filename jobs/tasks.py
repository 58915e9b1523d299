"""Celery only says where to look, so a message that is lost or delivered twice does no harm."""

import time

from celery import shared_task

from jobs.work import Work, all_work, drain, work_of

RESEND = 3  # seconds between looks for due work; an older message has been replaced, and expires
SHIFT = 30  # seconds after which a task gives its thread to other lanes


def send(work: Work) -> None:
    for lane, room in work.wanted().items():
        for _ in range(room):
            drain_lane.apply_async((work.kind, lane), expires=2 * RESEND)


@shared_task(name="jobs.dispatch")  # type: ignore[untyped-decorator]
def dispatch() -> None:
    for work in all_work():
        send(work)


@shared_task(name="jobs.drain")  # type: ignore[untyped-decorator]
def drain_lane(kind: str, lane: str) -> None:
    end = time.monotonic() + SHIFT
    if drain(work_of(kind), lane, stop=lambda: time.monotonic() > end):
        drain_lane.apply_async((kind, lane), expires=SHIFT)
