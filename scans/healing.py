"""The schedule's repairs: it settles windows that have run out of time, and retries calls that got no reply."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from index.models import Window
from scans import clock, retired_models, settling, windows
from scans.calls import batches, retries
from scans.models import TIME_LIMIT, Batch

# How long after a window is published its labels and discovery are still retried.
FOLLOW_UP_PATIENCE = timedelta(days=7)


def out_of_time() -> QuerySet[Batch]:
    """The batches of the unfinished windows that are past their time limit, except those left to staff."""
    late = Window.objects.unfinished().filter(started_at__lte=timezone.now() - TIME_LIMIT)
    found = Batch.objects.filter(purpose=windows.PURPOSE, window__in=late).select_related("window")
    return found.exclude(expired=True) if settings.HOLD_EXPIRED else found


def from_the_future() -> QuerySet[Window]:
    """The unfinished windows that a clock running ahead opened. Each would block its industry until its date."""
    return Window.objects.unfinished().filter(started_at__gt=clock.horizon())


def expire(*, batch: Batch) -> None:
    """End the asks that a late window has left. It is settled now, or when its calls in flight have ended."""
    with transaction.atomic():
        batch = batches.lock(batch)
        if not Window.objects.unfinished().filter(pk=batch.window_id or 0).exists():
            return
        batches.expire(batch)
    batches.try_to_settle(batch.pk)


def retries_due() -> QuerySet[Batch]:
    return Batch.objects.filter(settled=True, retry_at__lte=timezone.now()).order_by("id")


@transaction.atomic
def retry(*, batch: Batch) -> None:
    """Send again what a held window, or the follow-up work of a published one, is missing."""
    batch = batches.lock(batch)
    if not retries_due().filter(pk=batch.pk).exists():
        return  # another schedule was first
    window = Window.objects.select_for_update(no_key=True).filter(pk=batch.window_id or 0).first()
    if not window or not may_retry(batch, window):
        retries.stop_retrying(batch)
    elif batch.purpose != windows.PURPOSE:
        retries.retry_unanswered(batch)
    else:
        retired_models.take_new_models(window, batch)
        if retries.retry_unanswered(batch):
            settling.mark_running(window)


def may_retry(batch: Batch, window: Window) -> bool:
    if batch.purpose == windows.PURPOSE:
        return window.status == Window.Status.HELD and not batch.is_past_deadline
    return window.published_at is not None and timezone.now() < window.published_at + FOLLOW_UP_PATIENCE
