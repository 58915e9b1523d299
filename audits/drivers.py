"""Drivers make an audit's runs and bring each to its end.

All of an audit's calls are in one batch, under one cap. A call's subject names its driver.
"""

from collections.abc import Iterable
from typing import Protocol

from audits.models import Audit, RequestSet
from audits.subjects import Subject
from index.jobs.work import Work
from scans.assistants import Reply
from scans.calls import batches
from scans.calls.money import Spend
from scans.models import Call

PURPOSE = "audit"


class Driver(Protocol):
    """`begin`, `record` and `idle` run inside a transaction."""

    def estimate(self, subject: Subject, repeated: RequestSet | None) -> Spend:
        """What its part of such an audit should cost."""

    def begin(self, audit: Audit) -> None:
        """Add its runs and first calls. `audit.request_set` is there by now."""

    def record(self, audit: Audit, call: Call, reply: Reply) -> None:
        """Store the reply to one of its calls, once."""

    def idle(self, audit: Audit) -> None:
        """No call is left. End the runs whose calls failed for good, or add calls."""

    def work(self, audit: Audit) -> list[Work]:
        """What a command must keep going for its runs, besides the calls."""


DRIVERS: dict[str, Driver] = {}  # filled by shortlist.wiring


def add_calls(audit: Audit, calls: Iterable[Call]) -> None:
    """Add calls to the audit's batch, and reopen it if it settled while the driver was busy."""
    batches.add_calls(calls)
    if Audit.objects.running().filter(pk=audit.pk).exists():
        batches.reopen(audit.batch_id)
