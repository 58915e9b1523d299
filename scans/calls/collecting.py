"""Fetches the results of calls that wait in a vendor's queue. Each look is one short, free request."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from index.jobs.claiming import JobWork
from scans import assistants
from scans.assistants import AskError, Fault, Reply, Usage
from scans.calls import batches, queues, recording
from scans.calls.keys import credentials
from scans.models import TIME_LIMIT, Batch, Call, Submission

log = logging.getLogger(__name__)
Outcome = Reply | AskError | None  # None while the vendor has not finished
# A canceled request may still end with an answer, which is then not bought again.
CANCELING = timedelta(minutes=15)
TOO_LATE = "The queue gave no answer in time."


class Collections(JobWork[Submission, Outcome]):
    kind = "collections"
    at_once = 8

    def __init__(self, among: QuerySet[Batch] | None = None) -> None:
        rows = Submission.objects.select_related("attempt__call__assistant", "attempt__call__batch__window")
        super().__init__(rows if among is None else rows.filter(attempt__call__batch__in=among))

    def perform(self, job: Submission) -> Outcome:
        try:
            return _look(job)
        except AskError as error:
            log.warning("ask=%s could not be collected: %s", job.attempt.call_id, error)
            if error.fault in (Fault.QUEUE, Fault.NO_MODEL):  # the vendor does not know the ticket
                return AskError(Fault.QUEUE, f"The vendor no longer has the request. {error}")
            # While this machine is offline the answer may be ready, and another could not be bought anyway.
            patience = CANCELING if error.sent else TIME_LIMIT
            if timezone.now() < job.late_at + patience:
                return None
            return AskError(Fault.QUEUE, f"{TOO_LATE} {error}")

    def record(self, job: Submission, result: Outcome) -> None:
        if result is None:
            job.release(Submission.State.WAITING, queues.next_look(job.attempt), ticket=job.ticket)
            return
        if job.cost is not None:  # it was paid on submission, whatever came of it
            usage = Usage(cost=job.cost, queued=True)
            if isinstance(result, Reply):
                result = replace(result, usage=usage)
            else:
                result.usage = usage
        call = job.attempt.call
        # As the submission left it, so that a call that has since been canceled is not started again.
        call.attempt, call.attempts, call.state = job.attempt, job.attempt.number, Call.QUEUED
        recording.record(attempt=job.attempt, outcome=result)
        job.release(Submission.State.DONE, ticket=job.ticket)

    def give_up(self, job: Submission, error: Exception | None) -> None:
        self.record(job, AskError(Fault.INTERNAL, "An unexpected error occurred."))

    def after(self, job: Submission) -> None:
        batches.try_to_settle(job.attempt.call.batch_id)


def _look(job: Submission) -> Outcome:
    call, now = job.attempt.call, timezone.now()
    vendor = call.provider, credentials(call.provider)
    if not job.ticket:
        since = job.attempt.started_at
        recent = Submission.objects.filter(attempt__started_at__gte=since - timedelta(hours=1))
        known = set(recent.values_list("ticket", flat=True))
        job.ticket = assistants.find_ticket(*vendor, job.tag, since=since, known=known)
    if not job.ticket:
        return None if now < job.late_at else AskError(Fault.NETWORK, "The submission never arrived.")

    outcome = assistants.collect(*vendor, job.ticket)
    if outcome is None and (now >= job.late_at or call.state != Call.QUEUED):
        with suppress(AskError):  # it may have just ended
            assistants.cancel(*vendor, job.ticket)
        outcome = assistants.collect(*vendor, job.ticket)
    if outcome is None and now >= job.late_at + CANCELING:
        return AskError(Fault.QUEUE, TOO_LATE)
    if isinstance(outcome, AskError) and outcome.fault.retryable and now >= job.late_at:
        return AskError(Fault.QUEUE, TOO_LATE, sent=outcome.sent, usage=outcome.usage, raw=outcome.raw)
    return outcome
