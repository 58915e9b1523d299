"""Gives calls that used up their attempts without a reply some more, when nobody is there to retry them."""

from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from scans.assistants import Fault
from scans.calls.batches import LONGEST_WAIT, unanswered
from scans.models import Batch, Call

# These suggest a short outage. A timeout does not: its attempts have already taken many minutes.
OUTAGE_FAULTS = (Fault.NETWORK, Fault.SERVER, Fault.RATE_LIMIT, Fault.UNREADABLE, Fault.CANNED)
ATTEMPTS_PER_RETRY = 2
SPARE_ROUNDS = 2
SPARE_ROUND_WAIT = 45  # times SHORTLIST_CALL_BACKOFF, so 90 seconds by default


def ready_to_retry(batch: Batch) -> QuerySet[Call]:
    """The unanswered calls that could succeed now: their assistant is not paused, and still has their model."""
    calls = unanswered(batch.calls.all()).filter(assistant__paused="")
    return calls.filter(~Q(fault=Fault.NO_MODEL) | Q(model=F("assistant__model")))


def retry_unanswered(batch: Batch) -> bool:
    """The schedule's retry of a locked batch, within its cap. Returns whether any call was made due."""
    row = Batch.objects.filter(pk=batch.pk)
    if not _requeue(ready_to_retry(batch), timedelta(0)):
        row.update(retry_at=timezone.now() + LONGEST_WAIT)  # or sooner, when an assistant resumes
        return False
    row.update(settled=False, retry_at=None, retries=F("retries") + 1, spare_rounds=SPARE_ROUNDS)
    return True


def retry_calls(batch: Batch, calls: QuerySet[Call]) -> None:
    """Give these failed calls of a locked batch more attempts now, within its cap."""
    if _requeue(calls, timedelta(0)):
        Batch.objects.filter(pk=batch.pk).update(settled=False)


def stop_retrying(batch: Batch) -> None:
    Batch.objects.filter(pk=batch.pk).update(retry_at=None)


def use_spare_round(batch: Batch) -> bool:
    """For Purpose.finish: try again shortly the calls that an outage failed. Returns whether there were any.

    Only a batch that nobody is waiting for has spare rounds. They keep a short outage from leaving gaps.
    """
    lost = batch.calls.filter(state=Call.State.FAILED, fault__in=OUTAGE_FAULTS)
    wait = timedelta(seconds=SPARE_ROUND_WAIT * settings.CALL_BACKOFF)
    if not batch.spare_rounds or not _requeue(lost, wait):
        return False
    Batch.objects.filter(pk=batch.pk).update(spare_rounds=batch.spare_rounds - 1)
    return True


def _requeue(calls: QuerySet[Call], wait: timedelta) -> int:
    limit = F("attempts") + min(ATTEMPTS_PER_RETRY, settings.CALL_ATTEMPTS)
    return calls.update(state=Call.State.WAITING, due_at=timezone.now() + wait, attempt_limit=limit)
