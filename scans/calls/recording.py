"""Stores how a paid call ended: its reply or its fault, its cost, and whether it is tried again."""

import json
import logging
import random
from dataclasses import asdict
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from index.jobs.database import writing
from index.jobs.leases import is_outage
from index.locks import lock_rows
from index.models import Assistant
from scans.alerts import alert
from scans.assistants import AskError, Fault, Reply, Usage
from scans.calls import batches, money, pauses, queues
from scans.models import Attempt, Call

log = logging.getLogger(__name__)
LONGEST_BACKOFF = 20  # seconds
LONGEST_RETRY_AFTER = 3600


def record(*, attempt: Attempt, outcome: Reply | AskError) -> None:
    """Store the outcome of an attempt. Doing so twice changes nothing."""
    call, batch = attempt.call, attempt.call.batch
    ids = f"purpose={batch.purpose} window={batch.window_id} ask={call.pk} assistant={call.assistant.slug}"
    cost = money.list_cost(attempt, outcome, outcome.usage)
    try:
        outcome = _screened(call, outcome)
        cost = _record(attempt, outcome, cost)
    except Exception as error:
        if is_outage(error):
            raise
        # Left as it is, the call would be paid for again when its lease ran out, and fail the same way.
        log.exception("%s attempt=%s reply could not be stored", ids, attempt.number)
        _set_aside(attempt, outcome, cost)
        return
    log.log(
        logging.INFO if isinstance(outcome, Reply) else logging.WARNING,
        "%s attempt=%s cost=%s %s",
        *(ids, attempt.number, "unknown" if cost is None else cost),
        "answered" if isinstance(outcome, Reply) else f"{outcome.fault}: {outcome}",
    )


def _screened(call: Call, outcome: Reply | AskError) -> Reply | AskError:
    """Turn a reply that its purpose takes for a refusal into the error that the API would have given."""
    purpose = batches.purpose_of(call.batch)
    if (
        isinstance(outcome, Reply)
        and isinstance(purpose, batches.SpotsRefusals)
        and purpose.is_refusal(call, outcome)
    ):
        message = "The reply declines to answer, and names no brand."
        return AskError(Fault.REFUSAL, message, model=outcome.model, usage=outcome.usage, raw=outcome.raw)
    return outcome


def _record(attempt: Attempt, outcome: Reply | AskError, cost: Decimal | None) -> Decimal | None:
    """Store the outcome, and return what the attempt was charged."""
    facts: dict[str, Any] = {"cost": cost, "usage": usage_data(outcome.usage), "ended_at": timezone.now()}
    if isinstance(outcome, AskError):
        facts |= {"fault": outcome.fault, "detail": str(outcome)}
    else:
        facts["vendor_time"] = outcome.vendor_time
    row = Attempt.objects.filter(pk=attempt.pk)
    with writing():
        if isinstance(outcome, AskError):
            lock_rows(Assistant.objects.filter(pk=attempt.call.assistant_id))
        else:
            batches.lock_ahead(attempt.call.batch)
        if not row.filter(ended_at=None).update(**facts):
            return cost  # already stored, by a try that seemed to fail
        if isinstance(outcome, AskError):
            _failed(attempt.call, outcome)
        if isinstance(outcome, AskError) or not _store(attempt.call, outcome):
            # It was paid for, so it is kept, unless it could quote text that was purged while it was on its way.
            row.exclude(call__in=Call.objects.filter(pk=attempt.call_id, request={})).update(raw=outcome.raw)
        return money.charge(attempt, outcome, cost)


def _set_aside(attempt: Attempt, outcome: Reply | AskError, cost: Decimal | None) -> None:
    """End the call for good, and keep its reply as plain ASCII, which any database accepts."""
    call, raw = attempt.call, json.dumps(outcome.raw, default=repr)
    fault = {"fault": batches.UNSTORED, "detail": "The reply could not be stored. The log has the cause."}
    unended = Attempt.objects.filter(pk=attempt.pk, ended_at=None)
    with writing():
        if unended.update(ended_at=timezone.now(), cost=cost, raw=raw, **fault):
            Call.objects.filter(pk=call.pk).unended().update(state=Call.State.FAILED, due_at=None, **fault)
            money.charge(attempt, outcome, cost)
            alert(
                key=f"unstored {call.batch_id}",
                about=call.batch,
                subject=f"A reply for the {call.batch} could not be stored",
                body=f"It is kept with {attempt}, and is not asked again. The log has the cause.",
            )


def _store(call: Call, reply: Reply) -> bool:
    # The first reply counts, even from a worker whose claim ran out while it waited.
    unended = Call.objects.filter(pk=call.pk).unended()
    if not unended.update(state=Call.State.DONE, due_at=None, fault="", detail=""):
        return False
    batches.purpose_of(call.batch).record(call, reply)
    return True


def usage_data(usage: Usage | None) -> dict[str, Any] | None:
    if usage is None:
        return None
    return asdict(usage) | {"cost": None if usage.cost is None else str(usage.cost)}


def _failed(call: Call, error: AskError) -> None:
    now, assistant = timezone.now(), Assistant.objects.filter(pk=call.assistant_id)
    asked_to_wait = min(error.retry_after or 0, LONGEST_RETRY_AFTER)
    if queues.is_final_for_queue(call, error):
        queues.fall_back(call, error)
        return
    if error.fault is Fault.RATE_LIMIT:
        # The limit is the account's, so every call waits, rather than each using up an attempt.
        until = now + timedelta(seconds=asked_to_wait or settings.CALL_BACKOFF)
        assistant.filter(Q(next_call_at=None) | Q(next_call_at__lt=until)).update(next_call_at=until)
    elif error.fault is Fault.NO_MODEL and call.model != assistant.get().model:
        # A small model, or one that has been replaced, is no reason to pause the assistant.
        waiting = call.assistant.calls.filter(model=call.model).exclude(due_at=None)
        batches.fail_unsent(waiting, error.fault, str(error))
    elif error.fault.pauses:
        pauses.pause(call=call, error=error)

    if error.fault.retryable and call.attempts < call.attempt_limit:
        tries = max(settings.CALL_ATTEMPTS - (call.attempt_limit - call.attempts), 1)
        backoff = min(settings.CALL_BACKOFF * 2 ** (tries - 1), LONGEST_BACKOFF) * random.uniform(1, 1.2)
        due_at = now + timedelta(seconds=max(backoff, asked_to_wait))
        call.release(Call.State.WAITING, due_at, fault=error.fault, detail=str(error))
    else:
        call.release(Call.State.FAILED, fault=error.fault, detail=str(error))
