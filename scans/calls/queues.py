"""The vendors' cheaper queues: which calls use one, and when a call is asked at the normal price instead.

A call for a queue is submitted by `sending`, waits as a Submission, and is fetched by `collecting`.
"""

import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from index.text.phrases import long_date
from scans.alerts import alert
from scans.assistants import ALL_PROVIDERS, AskError, Fault, Ticket, prices
from scans.assistants.providers import Queue
from scans.calls import money
from scans.models import Attempt, Call, ClosedQueue, Submission

CLOSED_FOR = timedelta(days=14)
# The end of a window's 48 hours is kept for asking at the normal price.
LAST_HOURS = timedelta(hours=4)
SHORTEST_STAY = timedelta(hours=1)
# OpenAI keeps a result for only ten minutes in projects that retain no data.
LONGEST_LOOK = timedelta(minutes=5)
# After these, nobody knows whether the vendor took the submission.
DOUBTFUL_FAULTS = (Fault.NETWORK, Fault.TIMEOUT, Fault.UNREADABLE)
# These are about the queue itself, and would recur.
CLOSING_FAULTS = (Fault.BAD_REQUEST, Fault.INTERNAL, Fault.QUEUE, Fault.TIMEOUT)


def queue_of(provider: str) -> Queue:
    queue = ALL_PROVIDERS[provider].queue
    assert queue
    return queue


def closed() -> QuerySet[ClosedQueue]:
    return ClosedQueue.objects.filter(until__gt=timezone.now())


def is_open(provider: str, model: str, search: bool) -> bool:
    has_queue = provider in ALL_PROVIDERS and ALL_PROVIDERS[provider].queue is not None
    return has_queue and not closed().filter(provider=provider, model=model, search=search).exists()


def estimate_ask(provider: str, model: str, search: bool, *, economy: bool) -> Decimal | None:
    """What one ask should cost, at the price that would apply."""
    return money.estimate_ask(provider, model, search, queued=economy and is_open(provider, model, search))


def share_paid(provider: str, model: str) -> Decimal:
    """The share of its normal price that a small model's call pays in an economy batch."""
    return prices.QUEUED_SHARE[provider] if is_open(provider, model, search=False) else Decimal(1)


def assign(calls: Sequence[Call]) -> None:
    """Give the unsaved calls of economy batches to the queues that are open, at the queues' prices."""
    can_queue, price = cache(is_open), cache(money.estimate_ask)
    for call in calls:
        if call.batch.economy and can_queue(*_route(call)):
            call.economy = True
            if not call.request["schema"]:
                call.estimate = price(*_route(call), queued=True)
            elif call.estimate:
                call.estimate = (call.estimate * prices.QUEUED_SHARE[call.provider]).quantize(money.MICRO)


def _route(call: Call) -> tuple[str, str, bool]:
    return call.provider, call.model, bool(call.request.get("search"))


def leave(call: Call) -> None:
    """From now on, the call is asked at the normal price."""
    if not call.request.get("schema"):
        call.estimate = money.estimate_ask(*_route(call))
    elif call.estimate:
        call.estimate = (call.estimate / prices.QUEUED_SHARE[call.provider]).quantize(money.MICRO)
    call.economy = False
    call.save(update_fields=["economy", "estimate"])


def late_at(call: Call) -> datetime:
    """When we would stop waiting for the call, if it were submitted now."""
    patience = timezone.now() + queue_of(call.provider).patience
    return min(patience, call.batch.deadline - LAST_HOURS) if call.batch.deadline else patience


def has_time(call: Call) -> bool:
    return late_at(call) >= timezone.now() + SHORTEST_STAY


def prepare(attempt: Attempt) -> None:
    """Record a submission before it is sent, so that a crash leaves a trace of it."""
    Submission.objects.create(attempt=attempt, tag=uuid.uuid4().hex, late_at=late_at(attempt.call))


def next_look(attempt: Attempt) -> datetime:
    """Looks are free, and grow rarer as the wait grows."""
    now = timezone.now()
    wait = max((now - attempt.started_at) / 4, timedelta(seconds=settings.CALL_BACKOFF))
    return now + min(wait, LONGEST_LOOK)


def unfinished_attempt(call: Call) -> Attempt | None:
    """The submission that a due call's worker was making when it died."""
    if not (call.economy and call.attempts):
        return None
    return call.log.filter(number=call.attempts, ended_at=None, submission__isnull=False).first()


def can_be_found(call: Call, error: AskError) -> bool:
    """Whether the vendor may have taken a failed submission, and can be asked if it did."""
    return error.sent and error.fault in DOUBTFUL_FAULTS and queue_of(call.provider).lists_requests


def wait_for_result(attempt: Attempt, ticket: Ticket | None) -> None:
    """Hand the call over to `collecting`, in the caller's transaction. Without a ticket, it looks for one first."""
    attempt.call.release(Call.QUEUED, fault="", detail="")
    receipt = {"ticket": ticket.id, "cost": ticket.cost} if ticket else {}
    Submission.objects.filter(attempt=attempt, state=Submission.State.WAITING).update(
        due_at=next_look(attempt), **receipt
    )


def is_final_for_queue(call: Call, error: AskError) -> bool:
    """Whether this failure ends the call's time in the queue, though the normal price might still get an answer."""
    if not call.economy or error.fault in (Fault.REFUSAL, Fault.INCOMPLETE):
        return False
    if call.state == Call.QUEUED or error.fault in CLOSING_FAULTS or error.fault.pauses:
        return True
    return error.sent and call.attempts >= call.attempt_limit  # it was turned away every time


def fall_back(call: Call, error: AskError) -> None:
    """Ask at the normal price, and remember a queue that is failing. The caller has locked the assistant."""
    limit = call.attempts + settings.CALL_ATTEMPTS
    if not call.release(
        Call.State.WAITING, timezone.now(), attempt_limit=limit, fault=error.fault, detail=str(error)
    ):
        return
    alike = call.batch.calls.filter(assistant=call.assistant, model=call.model)
    is_straggler = 2 * alike.filter(state=Call.State.DONE, economy=True).count() >= alike.count()
    leave(call)
    if error.fault in CLOSING_FAULTS and not is_straggler:
        _close(call, str(error))


def _close(call: Call, reason: str) -> None:
    provider, model, search = _route(call)
    if not is_open(provider, model, search):
        return
    until = timezone.now() + CLOSED_FOR
    row, _ = ClosedQueue.objects.update_or_create(
        provider=provider, model=model, search=search, defaults={"reason": reason, "until": until}
    )
    waiting = call.assistant.calls.filter(economy=True, state=Call.State.WAITING, model=model)
    for other in waiting.filter(request__search=search):
        leave(other)
    alert(
        key=f"closed queue {row.pk} {until.date()}",
        subject=f"{call.assistant.name} is asked at the normal price for now",
        body=f"{describe(row)} `shortlist plan` shows what the schedule now costs.",
    )


def reopen(call: Call) -> None:
    """Use the call's queue again, since it has just worked."""
    provider, model, search = _route(call)
    ClosedQueue.objects.filter(provider=provider, model=model, search=search).delete()


def describe(row: ClosedQueue) -> str:
    return (
        f"The {queue_of(row.provider).name} of {ALL_PROVIDERS[row.provider].label} failed for {row.model}:"
        f" {row.reason.rstrip('.')}. Its calls pay the normal price until {long_date(row.until)}, or until"
        " `shortlist doctor --live` finds that it works."
    )
