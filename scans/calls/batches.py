"""Batches of paid calls: adding to one, stopping it at a cap, resuming it, and ending it."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import timedelta
from decimal import Decimal
from typing import Protocol, runtime_checkable

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone
from pydantic import TypeAdapter

from index.errors import UserError
from index.jobs.database import writing
from index.jobs.leases import through_outage
from index.locks import lock_assistants, lock_industry, lock_rows
from index.models import Assistant, Industry
from scans.alerts import alert
from scans.assistants import Fault, Reply, Request
from scans.calls import money, queues
from scans.models import Batch, Call

log = logging.getLogger(__name__)
FINISH_TRIES = 3
CANCELED = "cancelled"  # its whole batch was given up
WITHDRAWN = "withdrawn"  # a call that is no longer wanted, though its batch goes on
UNSTORED = "unstored"  # a reply that its purpose could not store; it is kept with the attempt
SUSPECT = "suspect"  # a reply that was not counted; see scans.screening
# Never sent again. Once an assistant has replied, asking again would be choosing among its answers.
FINAL_FAULTS = (Fault.REFUSAL, Fault.INCOMPLETE, UNSTORED, WITHDRAWN, SUSPECT)
PAUSED = "paused"  # not sent, because its assistant was paused
EXPIRED = "expired"
OUT_OF_TIME = (EXPIRED, "The window ran out of time before this was asked.")
# These can pass without a change to the call, so the schedule retries them.
TEMPORARY_FAULTS = (PAUSED, *(fault for fault in Fault if fault.retryable or fault.pauses))
FIRST_WAIT, LONGEST_WAIT = timedelta(minutes=1), timedelta(hours=1)
_REQUEST = TypeAdapter(Request)


class Purpose(Protocol):
    """What a batch is for. Both methods run inside a transaction."""

    def record(self, call: Call, reply: Reply) -> None:
        """Store a reply, once. It may add further calls to the batch."""

    def finish(self, batch: Batch) -> None:
        """Every call has ended. If this adds calls, it runs again when those have."""


@runtime_checkable
class SpotsRefusals(Protocol):
    """A purpose that can tell a refusal from its text, when the API did not flag it."""

    def is_refusal(self, call: Call, reply: Reply) -> bool: ...


@runtime_checkable
class LocksAhead(Protocol):
    """A purpose that writes rows which come before its calls and its batch in the order of index.locks."""

    def lock_ahead(self, batch: Batch) -> None:
        """Lock them. This begins each transaction that records a reply or finishes the batch."""


PURPOSES: dict[str, Purpose] = {}  # by Batch.purpose; filled by shortlist.wiring


def purpose_of(batch: Batch) -> Purpose:
    return PURPOSES[batch.purpose]


def new_call(
    *,
    batch: Batch,
    key: str,
    assistant: Assistant,
    request: Request,
    estimate: Decimal | None,
    subject: Mapping[str, object],
) -> Call:
    """Build an unsaved call, for add_calls."""
    stored = asdict(request)
    del stored["model"], stored["timeout"]
    return Call(
        batch=batch,
        key=key,
        assistant=assistant,
        provider=assistant.provider,
        model=request.model,
        request=stored,
        subject=subject,
        estimate=estimate,
        attempt_limit=settings.CALL_ATTEMPTS,
        due_at=timezone.now(),
    )


def add_calls(calls: Iterable[Call]) -> None:
    """Save the calls. A key that its batch already has is skipped, so that nothing is paid for twice."""
    calls = list(calls)
    queues.assign(calls)
    Call.objects.bulk_create(calls, ignore_conflicts=True)


def keep_reply(call: Call, reply: Reply) -> None:
    """Store the raw reply with the call's current attempt, for a purpose that keeps it nowhere else."""
    call.log.filter(number=call.attempts).update(raw=reply.raw)


def add_to_subject(call: Call, details: Mapping[str, object]) -> None:
    """Store more details in the call's subject, for its purpose to read later."""
    Call.objects.filter(pk=call.pk).update(subject={**call.subject, **details})


def request_of(call: Call) -> Request:
    return _REQUEST.validate_python(call.request | {"model": call.model, "timeout": settings.CALL_TIMEOUT})


def worth_retrying(batch: Batch) -> QuerySet[Call]:
    return batch.calls.filter(state=Call.State.FAILED).exclude(fault__in=FINAL_FAULTS)


def lock_industry_of(batch: Batch) -> None:
    if batch.window:
        lock_industry(batch.window.industry_id)


def lock_ahead(batch: Batch) -> None:
    if isinstance(purpose := purpose_of(batch), LocksAhead):
        purpose.lock_ahead(batch)


def lock(batch: Batch) -> Batch:
    """Keep workers off the batch until this transaction ends, and reload it. Lock its window after this."""
    lock_industry_of(batch)
    lock_assistants()
    lock_rows(batch.calls.unended().only("batch"))
    return Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)


def settle(batch_id: int) -> None:
    """Finish the batch, once, if its last call has ended."""
    unended = Call.objects.filter(batch=batch_id).unended()
    if unended.exists():
        return
    if not (batch := Batch.objects.select_related("window").filter(pk=batch_id).first()):
        return  # it was deleted with its client
    with writing():
        lock_industry_of(batch)
        lock_ahead(batch)
        batch = Batch.objects.select_for_update(no_key=True).get(pk=batch_id)
        if not batch.settled and not unended.exists():
            purpose_of(batch).finish(batch)
            settled, retry_at = not unended.exists(), None
            if settled and batch.window_id and unanswered(batch.calls.all()).exists():
                retry_at = timezone.now() + wait_after(batch.retries)
            Batch.objects.filter(pk=batch_id).update(
                settled=settled, retry_at=retry_at, stopped_by="", finish_errors=0
            )


def try_to_settle(batch_id: int) -> None:
    """Like `settle`, but an error is logged and counted, so that one batch cannot hold up the others."""
    try:
        through_outage(lambda: settle(batch_id))
    except Exception:
        if not (batch := Batch.objects.filter(pk=batch_id).first()):
            return
        log.exception("batch=%s could not be finished", batch_id)
        Batch.objects.filter(pk=batch_id).update(finish_errors=F("finish_errors") + 1)
        alert(
            key=f"unfinished {batch_id}",
            about=batch,
            subject=f"The {batch} could not be finished",
            body="Its replies are stored, and the schedule keeps trying. The log has the cause.",
        )


def ready_to_settle(batches: QuerySet[Batch]) -> QuerySet[Batch]:
    """The unsettled batches that have no call left, except for the stuck ones."""
    unended = Call.objects.filter(batch=OuterRef("pk")).unended()
    return batches.filter(~Exists(unended), settled=False, finish_errors__lt=FINISH_TRIES)


def stuck(batches: QuerySet[Batch]) -> QuerySet[Batch]:
    """The batches that workers have stopped trying to finish. The schedule still tries."""
    return batches.filter(settled=False, finish_errors__gte=FINISH_TRIES)


def under_way(batches: QuerySet[Batch]) -> QuerySet[Batch]:
    """The batches that workers will take further without anyone's help."""
    return batches.filter(settled=False, stopped_by="", finish_errors__lt=FINISH_TRIES)


def still_working(batches: QuerySet[Batch]) -> bool:
    """Whether any of these batches has work to go. Raises UserError if only stuck ones are left."""
    if under_way(batches).exists():
        return True
    if batch := stuck(batches.filter(stopped_by="")).first():
        raise UserError(
            f"The {batch} could not be finished. Its replies are stored, and the log has the cause."
            " Fix that, then run the command again."
        )
    return False


@transaction.atomic
def stop(*, batch: Batch, cap: Batch.Cap) -> None:
    """Send no more of its calls until it is resumed."""
    batch = lock(batch)
    batch.calls.unqueued().exclude(pk__in=batch.calls.in_flight()).update(
        state=Call.State.WAITING, due_at=None
    )
    Batch.objects.filter(pk=batch.pk).update(stopped_by=cap)
    if cap == Batch.Cap.MONTH:
        alert(
            key=f"monthly cap {money.first_day(timezone.now())} {money.monthly_cap():.2f}",
            subject=f"The monthly cap of {money.in_dollars(money.monthly_cap())} is reached",
            body="No more calls are made. Work continues next month, or when SHORTLIST_MONTHLY_CAP is raised.",
        )
    elif cap == Batch.Cap.OWNER and (client := batch.owner):
        budget = money.in_dollars(client.monthly_budget or Decimal(0))
        alert(
            key=f"client budget {client.pk} {money.first_day(timezone.now())} {budget}",
            about=client,
            subject=f"{client.slug} has reached its monthly budget of {budget}",
            body=f"The {batch} has stopped. It continues next month, or when you raise the budget under Clients.",
        )
    else:
        alert(
            key=f"batch cap {batch.pk} {batch.cap}",
            about=batch,
            subject=f"The {batch} stopped at its cap of {money.in_dollars(batch.cap)}",
            body="What it has is kept. Resume it in the admin, or a scan with `shortlist scan INDUSTRY`.",
        )


@transaction.atomic
def resume(*, batch: Batch, budget: Decimal | None = None, retry: bool = False) -> None:
    """Continue, spending up to `budget` more. With `retry`, calls that got no reply get new attempts."""
    lock(batch)
    now = timezone.now()
    batch.calls.unqueued().filter(due_at=None).update(due_at=now)
    if retry:
        limit = F("attempts") + settings.CALL_ATTEMPTS
        worth_retrying(batch).update(state=Call.State.WAITING, due_at=now, attempt_limit=limit)
    cap = F("cap") if budget is None else F("committed") + budget
    Batch.objects.filter(pk=batch.pk).update(
        cap=cap, stopped_by="", settled=False, finish_errors=0, retry_at=None, retries=0
    )


def resume_within_monthly_cap() -> None:
    """Resume the batches that a monthly cap or budget stopped, oldest first, if it can pay for all their calls."""
    monthly = (Batch.Cap.MONTH, Batch.Cap.OWNER)
    for batch in Batch.objects.filter(stopped_by__in=monthly, settled=False).order_by("id"):
        needed = money.Spend.of(remaining_estimates(batch)).against_cap
        if money.left_this_month() - planned() >= needed and not over_budget(batch.owner, needed):
            with transaction.atomic():
                if lock(batch).stopped_by in monthly:
                    resume(batch=batch)


def remaining_estimates(batch: Batch) -> list[Decimal | None]:
    return list(batch.calls.unqueued().values_list("estimate", flat=True))


@transaction.atomic
def cancel(*, batch: Batch, reason: str) -> None:
    lock(batch)
    batch.calls.unended().update(state=Call.State.FAILED, due_at=None, fault=CANCELED, detail=reason)
    Batch.objects.filter(pk=batch.pk).update(settled=True, stopped_by="", retry_at=None)


def fail_unsent(calls: QuerySet[Call], fault: str, detail: str) -> None:
    """End those of these calls that are waiting, or whose worker has died, without sending them."""
    idle = Q(state=Call.State.WAITING) | Q(due_at__lte=timezone.now())
    calls.filter(idle).update(state=Call.State.FAILED, due_at=None, fault=fault, detail=detail)


def expire(batch: Batch) -> None:
    """End the unsent calls of a locked batch that is past its deadline, and have it finish again."""
    fail_unsent(batch.calls.all(), *OUT_OF_TIME)
    Batch.objects.filter(pk=batch.pk).update(settled=False, stopped_by="", retry_at=None)


def change_model(calls: QuerySet[Call], *, model: str, estimate: Decimal | None) -> None:
    calls.exclude(state=Call.State.DONE).update(model=model, estimate=estimate)


def wait_after(tries: int) -> timedelta:
    """How long the schedule waits after this many tries, before a retry or a probe."""
    wait: timedelta = FIRST_WAIT * 2 ** min(tries, 10)
    return min(wait, LONGEST_WAIT)


def unanswered(calls: QuerySet[Call]) -> QuerySet[Call]:
    """Those of these calls that failed for a reason that may pass."""
    return calls.filter(state=Call.State.FAILED, fault__in=TEMPORARY_FAULTS)


def withdraw(calls: QuerySet[Call], *, reason: str) -> None:
    """End for good those of these calls that have no stored reply."""
    calls.exclude(state=Call.State.DONE).update(
        state=Call.State.FAILED, due_at=None, fault=WITHDRAWN, detail=reason
    )


def reopen(batch_id: int) -> None:
    """Have a settled batch finish again, because calls were added to it."""
    Batch.objects.filter(pk=batch_id, settled=True).update(settled=False)


def over_budget(industry: Industry | None, needed: Decimal) -> str:
    """Why a client's own budget cannot pay this much more now, or "" if it can or there is none."""
    if not industry or (left := money.left_for(industry)) is None:
        return ""
    left, budget = max(left - planned(industry), Decimal(0)), industry.monthly_budget or Decimal(0)
    if needed <= left:
        return ""
    advice = "Raise the budget" + ", or wait for next month" * (needed <= budget)
    return (
        f"The monthly budget of {industry.slug}, {money.in_dollars(budget)}, has {money.in_dollars(left)} left, and"
        f" this needs about {money.in_dollars(needed)}. {advice}."
    )


def planned(client: Industry | None = None) -> Decimal:
    """What the calls that are waiting for their turn will take from the monthly cap: all, or one client's."""
    waiting = Call.objects.filter(state=Call.State.WAITING, due_at__isnull=False)
    waiting = waiting.filter(batch__owner=client) if client else waiting
    total: Decimal | None = waiting.aggregate(total=Sum(Coalesce("estimate", money.STAND_IN)))["total"]
    return total or Decimal(0)
