"""Kinds of work. The database says what is due; a worker is only told which lane to look in."""

import threading
from collections.abc import Callable
from typing import Protocol

shutting_down = threading.Event()  # once set, this process claims nothing more


class Work(Protocol):
    kind: str  # its name in Celery messages

    def wanted(self) -> dict[str, int]:
        """For each lane with due rows, how many more workers it has room for. It only reads."""

    def step(self, lane: str) -> bool:
        """Claim and do one row. Returns whether there was one."""


KINDS: dict[str, Callable[[], Work]] = {}  # filled by shortlist.wiring


def work_of(kind: str) -> Work:
    return KINDS[kind]()


def all_work() -> list[Work]:
    return [work_of(kind) for kind in KINDS]


def drain(work: Work, lane: str, *, stop: Callable[[], bool]) -> bool:
    """Do the lane's rows one after another. Returns whether it was stopped with rows possibly left."""
    while not stop():
        if shutting_down.is_set() or not work.step(lane):
            return False
    return True
