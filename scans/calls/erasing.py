"""Erases the copies of assistants' text that calls and attempts hold, for a purge."""

import datetime

from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from index.models import Assistant
from index.windows.purging import windows_to_purge
from scans.calls import batches
from scans.models import Attempt, Call


def erase_requests(calls: QuerySet[Call]) -> None:
    """Erase the requests of calls that have ended."""
    calls.update(request={})


def erase_answered(call: Call) -> None:
    """Erase a request that is a second copy of some answers, unless its reply was invalid and it is sent again."""
    erase_requests(Call.objects.filter(pk=call.pk, state=Call.State.DONE))


def erase(calls: QuerySet[Call]) -> None:
    """Erase these calls' requests and kept replies. A call that got no reply can no longer be sent."""
    Attempt.objects.filter(call__in=calls, raw__isnull=False).update(raw=None)
    sendable = calls.exclude(fault__in=[*batches.FINAL_FAULTS, batches.CANCELED])
    batches.withdraw(sendable, reason="The text that it quoted was purged.")
    erase_requests(calls)


def erase_quoting(calls: QuerySet[Call], author: Assistant) -> None:
    """Erase those of these calls whose subject's "quotes" lists the author."""
    quoting = [pk for pk, quotes in calls.values_list("pk", "subject__quotes") if author.pk in (quotes or ())]
    for first in range(0, len(quoting), 500):
        erase(Call.objects.filter(pk__in=quoting[first : first + 500]))


def free_keys(calls: QuerySet[Call]) -> None:
    """Give withdrawn calls new keys, so that their batch can take new calls for the same work."""
    calls.filter(fault=batches.WITHDRAWN).update(key=Concat(Value("withdrawn "), Cast("pk", CharField())))


def kept_replies(*, assistant: Assistant, before: datetime.date | None = None) -> QuerySet[Attempt]:
    """Attempts that hold a reply which gave no answer. One without a window goes by its own date."""
    windowless = Q(call__batch__window=None)
    if before:
        windowless &= Q(started_at__date__lt=before)
    return Attempt.objects.filter(
        windowless | Q(call__batch__window__in=windows_to_purge(before)),
        call__assistant=assistant,
        raw__isnull=False,
    )


def purge(*, assistant: Assistant, before: datetime.date | None) -> None:
    kept_replies(assistant=assistant, before=before).update(raw=None)
