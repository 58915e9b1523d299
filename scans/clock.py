"""Notices that this machine's clock is days off, and undoes the waits that a wrong clock set."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from index.models import Assistant, Window
from scans.models import Attempt, Batch, Call, ModelCheck, Pause, ScanRequest, Submission
from verification.models import Store

TOLERANCE = timedelta(days=2)
LONGEST_STORE_WAIT = timedelta(days=31)


def horizon() -> datetime:
    """Nothing that has already happened can be dated later than this."""
    return timezone.now() + TOLERANCE


def vendors_date(window: Window, batch: Batch) -> datetime | None:
    """The vendors' time, if they show that the window is misdated. One vendor that agrees with us clears it."""
    off = defaultdict(list)
    told = None
    for attempt in Attempt.objects.filter(call__batch=batch).select_related("call").defer("raw"):
        if attempt.vendor_time and attempt.ended_at:
            earliest = max(window.started_at, attempt.started_at) - TOLERANCE
            is_off = not earliest <= attempt.vendor_time <= attempt.ended_at + TOLERANCE
            off[attempt.call.provider].append(is_off)
            told = attempt.vendor_time if is_off else told
    return told if all(2 * sum(replies) > len(replies) for replies in off.values()) else None


def end_false_waits() -> None:
    """Make due the work that a clock running ahead put off for longer than anything ever waits."""
    now, latest = timezone.now(), horizon()
    waits: list[tuple[QuerySet[Any], str, datetime]] = [
        (Assistant.objects.all(), "next_call_at", latest),
        (Pause.objects.all(), "probe_at", latest),
        (Batch.objects.all(), "retry_at", latest),
        (Call.objects.filter(assistant__in=Assistant.objects.all()), "due_at", latest),  # by its index
        (Submission.objects.all(), "due_at", latest),
        (ModelCheck.objects.all(), "due_at", latest),
        (ScanRequest.objects.all(), "due_at", latest),
        (Store.objects.all(), "due_at", now + LONGEST_STORE_WAIT),
    ]
    for rows, field, limit in waits:
        if (late := rows.filter(**{f"{field}__gt": limit})).exists():
            late.update(**{field: now})
