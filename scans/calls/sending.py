"""Makes the paid calls that are due. This is the only place that sends a question to an assistant."""

import time
from collections import Counter
from datetime import datetime, timedelta

from django.db.models import Count, QuerySet
from django.utils import timezone

from index.jobs.claiming import JobWork
from index.jobs.database import writing
from index.models import Assistant
from scans import assistants
from scans.assistants import AskError, Fault, Reply, Ticket
from scans.assistants.providers import APP_BUILDERS
from scans.calls import batches, erasing, money, pauses, queues, recording
from scans.calls.collecting import Collections
from scans.calls.keys import credentials
from scans.calls.withholding import quotes_withheld_text
from scans.models import Attempt, Batch, Call

# The lane for batches that have no call left to finish them: new, empty ones, and those left by a crash.
FINISHING = ":finishing"  # no assistant's slug has a colon
COLLECTING = ":collecting"  # the lane for calls in the vendors' queues
STOPPED = "The process stopped during the call."
WITHHELD = "The text that it quotes is no longer public."
# A call may be claimed this long before its turn under a rate limit, and waits for it.
LOOKAHEAD = timedelta(seconds=5)


class Calls(JobWork[Call, Reply | Ticket | AskError]):
    """Makes the calls that are due, in one lane per assistant: all of them, or only those `among` some batches."""

    kind = "calls"

    def __init__(self, among: QuerySet[Batch] | None = None) -> None:
        super().__init__(Call.objects.all() if among is None else Call.objects.filter(batch__in=among))
        self.batches = Batch.objects.all() if among is None else among
        self._collections = Collections(among)
        self._warmed: set[str] = set()

    def wanted(self) -> dict[str, int]:
        room = {FINISHING: 1} if batches.ready_to_settle(self.batches).exists() else {}
        if collecting := self._collections.wanted()["all"]:
            room[COLLECTING] = collecting
        # Naming the assistants lets the query use its index, instead of reading every call ever made.
        waiting = self.jobs.due().filter(assistant__in=Assistant.objects.all())
        due = Counter[int]()
        for assistant_id, economy, count in waiting.values_list("assistant", "economy").annotate(Count("id")):
            due[assistant_id] += 1 if economy else count  # see lock_next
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
        if lane == COLLECTING:
            return self._collections.step(lane)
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
        busy = list(Call.objects.in_flight().filter(assistant=assistant).values_list("economy", flat=True))
        if any(busy):
            # Submissions are quick and go one at a time, so that a crash leaves at most one of them in doubt.
            due = due.filter(economy=False)
        if not assistant or not (call := due.select_related("batch__window").first()):
            return None
        call.assistant = assistant
        if len(busy) >= assistant.concurrency or _next_turn(assistant) > timezone.now() + LOOKAHEAD:
            return None
        return call

    def attempt_limit(self, job: Call) -> int:
        is_lost = _is_lost_build(job) or queues.unfinished_attempt(job)
        is_barred = job.batch.is_past_deadline or _is_paused(job) or quotes_withheld_text(job)
        return 0 if is_lost or is_barred else job.attempt_limit

    def give_up(self, job: Call, error: Exception | None) -> None:
        if error:
            job.release(Call.State.FAILED, fault=Fault.INTERNAL, detail="An unexpected error occurred.")
        elif attempt := queues.unfinished_attempt(job):
            job.attempt, attempt.call = attempt, job
            self.record(job, AskError(Fault.NETWORK, STOPPED))
        elif quotes_withheld_text(job):
            job.release(Call.State.FAILED, fault=batches.WITHDRAWN, detail=WITHHELD)
            if job.batch.window_id:  # its follow-up then asks a model that may read the text
                erasing.free_keys(Call.objects.filter(pk=job.pk))
        elif job.batch.is_past_deadline:
            batches.fail_unsent(job.batch.calls.filter(assistant=job.assistant), *batches.OUT_OF_TIME)
        elif _is_paused(job):
            waiting = job.assistant.calls.exclude(batch__purpose=pauses.PURPOSE).exclude(due_at=None)
            batches.fail_unsent(waiting, batches.PAUSED, job.assistant.paused)
        else:
            fault = Fault.INCOMPLETE if _is_lost_build(job) else Fault.NETWORK  # which spare rounds retry
            job.release(Call.State.FAILED, fault=fault, detail=STOPPED)

    def begin(self, job: Call) -> None:
        start = _next_turn(job.assistant)
        if rate := job.assistant.rate:
            following = start + timedelta(seconds=60 / rate)
            Assistant.objects.filter(pk=job.assistant_id).update(next_call_at=following)
        if job.economy and not queues.has_time(job):
            queues.leave(job)
        job.attempt = Attempt.objects.create(
            call=job, number=job.attempts, started_at=start, reserved=money.reservation(job)
        )
        if job.economy:
            queues.prepare(job.attempt)
        money.reserve(job, start)  # last, since every other call waits for the month's row until this commits

    def perform(self, job: Call) -> Reply | Ticket | AskError:
        time.sleep(max((job.attempt.started_at - timezone.now()).total_seconds(), 0))
        sent = job.provider, credentials(job.provider), batches.request_of(job)
        try:
            return (
                assistants.submit(*sent, job.attempt.submission.tag) if job.economy else assistants.ask(*sent)
            )
        except AskError as error:
            return error

    def record(self, job: Call, result: Reply | Ticket | AskError) -> None:
        if isinstance(result, Ticket):
            with writing():
                queues.wait_for_result(job.attempt, result)
        elif job.economy and isinstance(result, AskError) and queues.can_be_found(job, result):
            with writing():
                queues.wait_for_result(job.attempt, None)
        else:
            recording.record(attempt=job.attempt, outcome=result)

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
    sharing = {
        Batch.Cap.OWN: call.batch.calls.all(),
        Batch.Cap.OWNER: Call.objects.filter(batch__owner=call.batch.owner_id),
        Batch.Cap.MONTH: Call.objects.all(),
    }[cap]
    if sharing.in_flight().exists():
        return False
    with writing():
        batch = batches.lock(call.batch)
        if money.room_for(call) or batch.settled:  # since the claim was refused
            return False
        batches.stop(batch=batch, cap=cap)
    return True
