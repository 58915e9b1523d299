"""Holds an audit whose report would mislead, and retries the calls that an outage left unanswered.

A held audit is still running. Its report is not shown or sent.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from audits.coding.agents import KINDS
from audits.models import Audit, CallSubject, Run
from audits.names import lookalikes
from index.errors import UserError
from index.jobs.leases import is_outage
from index.text.phrases import listed
from scans.alerts import alert
from scans.assistants import Fault
from scans.calls import batches, retries
from scans.models import TIME_LIMIT, Call

log = logging.getLogger(__name__)
MOST_MISSING = Fraction(1, 5)  # of an audit's runs
Hold = Audit.Hold
ADVICE = {
    Hold.OUTAGE: "What it has is kept, and the schedule asks again for the rest.",
    Hold.GAPS: "Fix the cause and resume it, or abandon it.",
    Hold.NAMES: "If that is the product, add it to the product’s aliases and recount the audit, which is free."
    " If not, finish the audit as it is.",
}


def may_recover(failed: Iterable[Call]) -> bool:
    """Whether one of these calls failed for a reason that may pass, so that its run should wait."""
    return any(call.fault in batches.TEMPORARY_FAULTS for call in failed)


def awaited_calls(audit: Audit) -> list[Call]:
    """The calls that an outage failed, and that the audit still needs."""
    return _needed(audit, batches.unanswered(audit.batch.calls.all()), Run.Status.RUNNING)


def calls_to_resume(audit: Audit) -> list[Call]:
    """The calls that staff can have sent again: those awaited, and those that failed a run without a reply."""
    failed = batches.worth_retrying(audit.batch)
    return _one_for_each_step(_needed(audit, failed, Run.Status.RUNNING, Run.Status.FAILED))


def _needed(audit: Audit, failed: QuerySet[Call], *statuses: str) -> list[Call]:
    """Leave out the calls whose work another model has done since."""
    unfinished = set(audit.runs.filter(status__in=statuses).values_list("pk", flat=True))
    done = audit.batch.calls.filter(state=Call.State.DONE).exclude(subject__has_key="runs")
    written = list(done.values_list("subject", flat=True))
    return [
        call
        for call in failed.select_related("assistant").order_by("id")
        if (not unfinished.isdisjoint(_runs_of(call)) if _runs_of(call) else call.subject not in written)
    ]


def _runs_of(call: Call) -> list[int]:
    return call.subject_as(CallSubject).get("runs", [])


def _one_for_each_step(calls: list[Call]) -> list[Call]:
    """Several models may have failed at one reading. They take turns, so that it is bought once."""
    steps = defaultdict(list)
    for call in calls:
        steps[call.subject_as(CallSubject)["driver"], *_runs_of(call)].append(call)
    return [
        min(tried, key=lambda call: (bool(call.assistant.paused), call.attempts)) for tried in steps.values()
    ]


def hold_for_outage(audit: Audit) -> None:
    """Hold the audit if it awaits any call. The wait before each retry grows with the length of the outage."""
    if not (calls := awaited_calls(audit)):
        return
    now = timezone.now()
    since = min(audit.held_at or now, now)
    wait = min(max(now - since, batches.FIRST_WAIT), batches.LONGEST_WAIT)
    causes = {call.assistant.name: call.assistant.paused or call.detail for call in calls}
    reason = " ".join(f"It is waiting for {name}: {cause.rstrip('.')}." for name, cause in causes.items())
    Audit.objects.filter(pk=audit.pk).update(held_at=since, retry_at=now + wait)
    _hold(audit, Hold.OUTAGE, reason, occasion=since.isoformat())


def hold_for_gaps(audit: Audit) -> bool:
    """Hold the audit if too many of its runs failed for good. Returns whether it did."""
    if not (shortfall := why_incomplete(audit)):
        return False
    if run := audit.runs.filter(status=Run.Status.FAILED).first():
        cause = f"{run.agent_name}: {run.error} {run.detail}"
    else:
        cause = audit.batch.calls.order_by("id").values_list("detail", flat=True).last() or ""
    _hold(audit, Hold.GAPS, f"{shortfall} {cause}".strip(), occasion=timezone.now().isoformat())
    return True


def hold_for_names(audit: Audit) -> bool:
    """Hold the audit if it may have counted the product as its own rival. Returns whether it did."""
    if names := lookalikes(audit.subject, audit.runs.only("audit", "picked", "considered")):
        close = listed([f"“{name}”" for name in names])
        _hold(audit, Hold.NAMES, f"Counted as another product, but close to its name: {close}.")
    return bool(names)


def why_incomplete(audit: Audit) -> str:
    """Say why the runs finished so far are too few for a report, if they are."""
    total, missing = audit.runs.count(), audit.runs.exclude(status=Run.Status.FINISHED).count()
    if not total or not all(map(_runs_of, awaited_calls(audit))):
        return "Its requests have not all been written."
    if missing > total * MOST_MISSING:
        return f"{missing} of its {total} runs are missing, and a report may lack at most a fifth."
    return ""


def _hold(audit: Audit, hold: Hold, reason: str, occasion: str = "") -> None:
    if Audit.objects.running().filter(pk=audit.pk).update(hold=hold, failure=reason):
        _alert(audit, f"{hold} {occasion}", "is held", f"{reason}\n\n{ADVICE[hold]}")


def _alert(audit: Audit, key: str, news: str, body: str) -> None:
    page = settings.SITE_URL + reverse("admin:audits_audit_change", args=[audit.pk])
    alert(key=f"audit {audit.pk} held {key}", subject=f"{audit.title} {news}", body=f"{body}\n{page}")


def lift(audit: Audit, *, for_good: bool = True) -> None:
    """End the hold. Unless `for_good`, the next one counts as the same outage."""
    since = {"held_at": None} if for_good else {}
    Audit.objects.filter(pk=audit.pk).update(hold="", failure="", retry_at=None, **since)


def send_again(audit: Audit, calls: list[Call]) -> None:
    """Make these calls due, and reopen their runs. The audit's batch must be locked."""
    runs = audit.runs.filter(pk__in=[pk for call in calls for pk in _runs_of(call)])
    runs.filter(status=Run.Status.FAILED).update(status=Run.Status.RUNNING, error="", detail="")
    fast = runs.filter(agent__in=[kind.slug for kind in KINDS if kind.fast]).values_list("pk", flat=True)
    for call in calls:
        assistant = call.assistant
        is_replaced = call.model not in (assistant.model, assistant.small_model)
        if is_replaced and call.fault in (Fault.NO_MODEL, batches.PAUSED):
            is_small = call.request.get("schema") or set(fast).intersection(_runs_of(call))
            model = assistant.small_model if is_small else assistant.model
            batches.change_model(Call.objects.filter(pk=call.pk), model=model, estimate=call.estimate)
    retries.retry_calls(audit.batch, Call.objects.filter(pk__in=[call.pk for call in calls]))


def retry_due() -> None:
    """The schedule's turn at each audit that an outage holds."""
    now = timezone.now()
    # A time beyond the longest wait was set by a clock that ran ahead.
    waiting = Q(retry_at__gt=now, retry_at__lte=now + 2 * batches.LONGEST_WAIT)
    for audit in Audit.objects.held().filter(~waiting, hold=Hold.OUTAGE):
        try:
            _retry(audit)
        except Exception as error:  # one audit must not hold up the rest of the schedule
            if is_outage(error):
                raise
            log.exception("audit=%s could not be retried", audit.pk)


@transaction.atomic
def _retry(audit: Audit) -> None:
    batch = batches.lock(audit.batch)
    audit.refresh_from_db()
    if audit.hold != Hold.OUTAGE or not batch.settled or not audit.held_at:
        return
    calls = [call for call in _one_for_each_step(awaited_calls(audit)) if not call.assistant.paused]
    if timezone.now() - audit.held_at >= TIME_LIMIT:
        if not (shortfall := why_incomplete(audit)):
            stop_waiting(audit=audit)
            return
        advice = "The schedule keeps trying until you abandon it."
        _alert(audit, f"overdue {audit.held_at}", "is still held", f"{audit.failure} {shortfall}\n\n{advice}")
    if calls:
        lift(audit, for_good=False)
        send_again(audit, calls)


@transaction.atomic
def stop_waiting(*, audit: Audit) -> None:
    """Give up the awaited calls, so that the audit finishes without their runs."""
    batches.lock(audit.batch)
    if shortfall := why_incomplete(audit):
        raise UserError(f"{audit} cannot be finished. {shortfall}")
    # Not only the awaited ones: a run waits as long as any of its calls may recover.
    batches.withdraw(batches.unanswered(audit.batch.calls.all()), reason="The audit finished without it.")
    lift(audit)
    batches.reopen(audit.batch_id)
