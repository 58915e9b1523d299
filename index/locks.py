"""Row locks, and the one order in which every transaction takes them, so that none can deadlock.

An UPDATE or a DELETE locks its rows too, and a lock lasts until the outermost transaction ends. So a transaction
begins by locking all the industries that it will need. SQLite has one writer at a time and ignores all this, but
tests/locks.py holds every test to the order on both databases.
"""

from collections.abc import Iterable
from typing import TypeVar

from django.db import connection, transaction
from django.db.models import Model, QuerySet

from index.jobs.database import limit_lock_waits
from index.models import Assistant, Industry

M = TypeVar("M", bound=Model)

# Rows of one model go by id. Industries come first because they are held longest, and whoever waits for one
# then holds nothing that others need.
ORDER = (
    "index.Industry",  # stands for its answers and all that is counted from them
    "index.Assistant",
    "scans.Call",  # with its attempts; a call that has ended belongs to its batch
    "scans.Batch",
    "index.Window",
    "scans.Month",
)
# Whoever needs one of these rows and an industry locks the industry first.
AFTER_INDUSTRY = (
    "index.Answer",
    "corrections.Correction",
    "index.Extraction",
    "index.Feed",
    "discovery.Candidate",
    "discovery.Draft",
    "scans.ScanRequest",
    "stability.Label",
    "stability.Report",
    "verification.Store",
)
POLITE_TRIES = 3


def lock_rows(rows: QuerySet[M], *, skip_locked: bool = False) -> list[M]:
    """Lock the rows until the transaction ends, and return them as they are now. Others can still refer to them."""
    return list(rows.order_by("pk").select_for_update(no_key=True, skip_locked=skip_locked))


def lock_industry(pk: int) -> Industry:
    limit_lock_waits()
    return Industry.objects.select_for_update(no_key=True).get(pk=pk)


def lock_industries(pks: Iterable[int] | None = None) -> list[Industry]:
    """Lock these industries, or all of them.

    It waits for a busy one with the others unlocked, so that one long job, such as an ingest, does not hold them
    up too. After a few tries it keeps what it has, and so is sure to get its turn.
    """
    limit_lock_waits()
    industries = Industry.objects.all() if pks is None else Industry.objects.filter(pk__in=set(pks))
    for _ in range(POLITE_TRIES if connection.features.has_select_for_update else 0):
        with transaction.atomic():
            locked = lock_rows(industries, skip_locked=True)
            busy = set(industries.values_list("pk", flat=True)) - {industry.pk for industry in locked}
            if not busy:
                return locked
            transaction.set_rollback(True)  # which unlocks them
        with transaction.atomic():
            lock_rows(industries.filter(pk=min(busy)))
            transaction.set_rollback(True)
    return lock_rows(industries)


def lock_assistants() -> dict[int, Assistant]:
    """Keep workers from claiming any call until this transaction ends. Returns the assistants by id."""
    return {assistant.pk: assistant for assistant in lock_rows(Assistant.objects.all())}
