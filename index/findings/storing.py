"""Keeps each window's pooled counts, so that the findings read one row for each industry.

The rows only save time. Where one is missing or out of date, a page counts for itself until the schedule stores it.
"""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery

from index.findings.counting import Counts, count_pool
from index.locks import lock_industry
from index.models import Assistant, Industry, PanelMember, PooledCounts, Window
from index.models.generation import rests_until_changed
from index.sources.recent import RECENT

STORED_PER_TICK = 50


def latest_windows(before: datetime | None = None) -> list[Window]:
    """Returns each industry's latest public window, of those that were published before this time.

    It leaves out the industries that stood retired then.
    """
    own = Window.objects.public().filter(industry=OuterRef("pk")).newest_first()
    if before:
        own = own.filter(published_at__lt=before)
    industries = Industry.objects.visible() if before else Industry.objects.visible().active()
    ids = industries.values_list(Subquery(own.values("pk")[:1]), flat=True)
    windows = Window.objects.filter(pk__in=list(ids)).select_related("industry").defer("dropped", "history")
    return [
        window
        for window in windows.order_by("industry__slug")
        if not (before and window.industry.was_retired_before(before.date()))
    ]


def counts_of(windows: Sequence[Window]) -> dict[Window, Counts]:
    usable = PooledCounts.objects.filter(window__in=windows, withheld=_withheld())
    stored = dict(usable.values_list("window", "counts"))
    return {window: stored.get(window.pk) or count_pool(window) for window in windows}


def _withheld() -> str:
    has_answered = Exists(PanelMember.objects.filter(assistant=OuterRef("pk")))
    ids = Assistant.objects.filter(has_answered, public=False).order_by("pk").values_list("pk", flat=True)
    return ",".join(map(str, ids))


@transaction.atomic
def store(*, window: Window) -> None:
    lock_industry(window.industry_id)  # or the row could have what a purge or a withdrawal is taking out
    if Window.objects.in_use().filter(pk=window.pk, industry__private=False).exists():
        fields = {"withheld": _withheld(), "counts": count_pool(window)}
        PooledCounts.objects.update_or_create(window=window, defaults=fields)


@transaction.atomic
def recount_from(*, window: Window) -> None:
    """Counts again every pool that has this window, after it was withdrawn or its cards were read."""
    lock_industry(window.industry_id)
    PooledCounts.objects.filter(window=window).delete()
    since = window.industry.windows.public().filter(date__gte=window.date)
    since = since.exclude(date=window.date, sequence__lt=window.sequence)
    for affected in since.order_by("date", "sequence")[:RECENT]:
        store(window=affected)


@transaction.atomic
def forget(industry: Industry) -> None:
    """Drops the industry's rows, after a purge. Only the latest is stored again at once."""
    lock_industry(industry.pk)
    PooledCounts.objects.filter(window__industry=industry).delete()
    if latest := industry.windows.public().newest_first().first():
        store(window=latest)


def store_latest() -> None:
    """Stores what today's findings need."""
    latest = Window.objects.filter(pk__in=[window.pk for window in latest_windows()])
    for window in latest.exclude(pooled_counts__withheld=_withheld()):
        store(window=window)


@rests_until_changed
def store_missing() -> bool:
    """Catches up a little, newest first. The schedule calls this."""
    store_latest()
    missing = Window.objects.public().exclude(pooled_counts__withheld=_withheld())
    some = missing.order_by("-pk")[:STORED_PER_TICK]
    for window in some:
        store(window=window)
    return bool(some)
