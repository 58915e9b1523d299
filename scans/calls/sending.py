"""Makes the paid calls that are due. This is the only place that sends a question to an assistant."""

import json
import logging
import random
import time
from dataclasses import asdict
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from index.jobs.claiming import JobWork
from index.jobs.database import writing
from index.jobs.leases import is_outage
from index.models import Assistant
from scans import assistants
from scans.alerts import alert
from scans.assistants import AskError, Fault, Reply, Usage
from scans.assistants.providers import APP_BUILDERS
from scans.calls import batches, money, pauses
from scans.calls.keys import credentials
from scans.models import Attempt, Batch, Call

log = logging.getLogger(__name__)
LONGEST_BACKOFF = 20  # seconds
LONGEST_RETRY_AFTER = 3600
# The lane for batches that have no call left to finish them: new, empty ones, and those left by a crash.
FINISHING = ":finishing"  # no assistant's slug has a colon
# A call may be claimed this long before its turn under a rate limit, and waits for it.
LOOKAHEAD = timedelta(seconds=5)


class Calls(JobWork[Call, Reply | AskError]):
    """Makes the calls that are due, in one lane per assistant: all of them, or only those `among` some batches."""

    kind = "calls"

    def __init__(self, among: QuerySet[Batch] | None = None) -> None:
        super().__init__(Call.objects.all() if among is None else Call.objects.filter(batch__in=among))
        self.batches = Batch.objects.all() if among is None else among
        self._warmed: set[str] = set()

    def wanted(self) -> dict[str, int]:
        room = {FINISHING: 1} if batches.ready_to_settle(self.batches).exists() else {}
        # Naming the assistants lets the query use its index, instead of reading every call ever made.
        waiting = self.jobs.due().filter(assistant__in=Assistant.objects.all())
        due = dict(waiting.values_list("assistant").annotate(Count("id")))
        if not due:
            return room
        ready = Assistant.objects.filter(pk__in=due).exclude(next_call_at__gt=timezone.now() + LOOKAHEAD)
        in_flight = Call.objects.in_flight().filter(assistant__in=due)
        busy = dict(in_flight.values_list("assistant").annotate(Count("id")))
        for assistant in ready:
            if (free := assistant.concurrency - busy.get(assistant.pk, 0)) > 0:
                room[assistant.slug] = min(free, due[assistant.pk])
        return room

    def step(self, lane: str) -> bool:
        if lane == FINISHING:
            batch = batches.ready_to_settle(self.batches).first()
            if batch:
                batches.try_to_settle(batch.pk)
            return batch is not None
        self._warm(lane)
        try:
            return super().step(lane)
        except money.CapReached as reached:
            return _stop_at_cap(reached.call, reached.cap)

    def _warm(self, lane: str) -> None:
        """Import the lane's SDK first. That takes seconds, and would bunch up calls that a rate limit spaced."""
        if lane not in self._warmed:
            known = Assistant.objects.filter(slug=lane, provider__in=assistants.PROVIDERS)
            for provider in known.values_list("provider", flat=True):
                assistants.warm(provider)
            self._warmed.add(lane)

    def lock_next(self, lane: str) -> Call | None:
        # Locking the assistant makes its claims take turns, so that its limits hold across all workers.
        assistant = Assistant.objects.select_for_update(no_key=True).filter(slug=lane).first()
        due = self.jobs.due().filter(assistant=assistant).order_by("due_at", "id")
        if not assistant or not (call := due.select_related("batch__window").first()):
            return None
        call.assistant = assistant
        busy = Call.objects.in_flight().filter(assistant=assistant).count()
        if busy >= assistant.concurrency or _next_turn(assistant) > timezone.now() + LOOKAHEAD:
            return None
        return call

    def attempt_limit(self, job: Call) -> int:
        return (
            0 if job.batch.is_past_deadline or _is_paused(job) or _is_lost_build(job) else job.attempt_limit
        )

    def give_up(self, job: Call, error: Exception | None) -> None:
        if error:
            job.release(Call.State.FAILED, fault=Fault.INTERNAL, detail="An unexpected error occurred.")
        elif job.batch.is_past_deadline:
            batches.fail_unsent(job.batch.calls.filter(assistant=job.assistant), *batches.OUT_OF_TIME)
        elif _is_paused(job):
            waiting = job.assistant.calls.exclude(batch__purpose=pauses.PURPOSE).exclude(due_at=None)
            batches.fail_unsent(waiting, batches.PAUSED, job.assistant.paused)
        else:
            fault = Fault.INCOMPLETE if _is_lost_build(job) else Fault.NETWORK  # which spare rounds retry
            job.release(Call.State.FAILED, fault=fault, detail="The process stopped during the call.")

    def begin(self, job: Call) -> None:
        start = _next_turn(job.assistant)
        if rate := job.assistant.rate:
            following = start + timedelta(seconds=60 / rate)
            Assistant.objects.filter(pk=job.assistant_id).update(next_call_at=following)
        job.attempt = Attempt.objects.create(
            call=job, number=job.attempts, started_at=start, reserved=money.reservation(job)
        )
        money.reserve(job, start)  # last, since every other call waits for the month's row until this commits

    def perform(self, job: Call) -> Reply | AskError:
        time.sleep(max((job.attempt.started_at - timezone.now()).total_seconds(), 0))
        try:
            return assistants.ask(job.provider, credentials(job.provider), batches.request_of(job))
        except AskError as error:
            return error

    def record(self, job: Call, result: Reply | AskError) -> None:
        record(attempt=job.attempt, outcome=result)

    def after(self, job: Call) -> None:
        batches.try_to_settle(job.batch_id)


def _is_paused(call: Call) -> bool:
    return bool(call.assistant.paused) and call.batch.purpose != pauses.PURPOSE


def _is_lost_build(call: Call) -> bool:
    """Whether a worker died during an app builder's call. The build goes on without us, so it is not sent again."""
    return call.provider in APP_BUILDERS and call.state == Call.State.RUNNING


def _next_turn(assistant: Assistant) -> datetime:
    """When the assistant's rate limit next allows a call."""
    now = timezone.now()
    return max(now, assistant.next_call_at or now)


def _stop_at_cap(call: Call, cap: Batch.Cap) -> bool:
    """Stop the call's batch, if the cap is still in the way. Returns whether the lane can go on."""
    # Calls in flight may cost less than was reserved for them, and so make room.
    sharing = call.batch.calls if cap == Batch.Cap.OWN else Call.objects
    if sharing.in_flight().exists():
        return False
    with writing():
        batch = batches.lock(call.batch)
        if money.room_for(call) or batch.settled:  # since the claim was refused
            return False
        batches.stop(batch=batch, cap=cap)
    return True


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
        facts |= {"fault": outcome.fault, "detail": str(outcome), "raw": outcome.raw}
    else:
        facts["vendor_time"] = outcome.vendor_time
    row = Attempt.objects.filter(pk=attempt.pk)
    with writing():
        if not row.filter(ended_at=None).update(**facts):
            return cost  # already stored, by a try that seemed to fail
        if isinstance(outcome, AskError):
            _failed(attempt.call, outcome)
        elif not _store(attempt.call, outcome):
            row.update(raw=outcome.raw)  # it was paid for, so it is kept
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
    current_model = assistant.select_for_update(no_key=True).get().model  # locked before any of its calls
    asked_to_wait = min(error.retry_after or 0, LONGEST_RETRY_AFTER)
    if error.fault is Fault.RATE_LIMIT:
        # The limit is the account's, so every call waits, rather than each using up an attempt.
        until = now + timedelta(seconds=asked_to_wait or settings.CALL_BACKOFF)
        assistant.filter(Q(next_call_at=None) | Q(next_call_at__lt=until)).update(next_call_at=until)
    elif error.fault is Fault.NO_MODEL and call.model != current_model:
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
