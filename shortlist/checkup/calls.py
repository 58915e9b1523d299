"""The paid calls of a live check. They go through the same engine, caps and spending records as any others."""

import datetime
from decimal import Decimal
from typing import TypedDict

from django.conf import settings
from django.db import transaction

from index.errors import UserError
from index.models import Assistant
from scans.assistants import PROVIDERS, Reply, Request, Turn
from scans.calls import batches, erasing, money, queues, small_model
from scans.models import Batch, Call
from scans.panel import in_use
from shortlist.checkup import samples

PURPOSE = "doctor"
ASK, FOLLOW_UP, SCHEMA, QUEUE = "ask", "follow-up", "schema", "cheaper queue"
QUESTION = "Which brand of loose-leaf green tea should I buy online right now? Name two or three."
SECOND_QUESTION = "Which one of those would you pick? Answer in one sentence."
ATTEMPTS = 2  # a person is waiting
HEADROOM = 3  # the cap, as a multiple of the estimate


class CheckSubject(TypedDict, total=False):
    step: str
    schema: str  # the title of a sample's shape
    # What the reply to a question held:
    model: str
    words: int
    searched: bool | None
    sources: int


def estimate() -> money.Spend:
    """Each assistant is asked twice, and once through its queue. A paused one is tested first."""
    asks = [_price(assistant) for assistant in in_use() for _ in range(3 if assistant.paused else 2)]
    return money.Spend.of(
        [*asks, *(call.estimate for call in (*_schema_calls(Batch()), *_queue_calls(Batch())))]
    )


@transaction.atomic
def start() -> Batch:
    needed = estimate().against_cap
    if needed > money.left_this_month():
        raise UserError(
            f"The live check needs about {money.in_dollars(needed)}, more than is left under the monthly cap."
            " Raise SHORTLIST_MONTHLY_CAP."
        )
    batch = Batch.objects.create(purpose=PURPOSE, cap=needed * HEADROOM + money.STAND_IN)
    _add(
        *(_ask(batch, assistant, ASK, Turn("user", QUESTION)) for assistant in in_use()),
        *_schema_calls(batch),
        *_queue_calls(batch),
    )
    return batch


def _price(assistant: Assistant) -> Decimal | None:
    return money.estimate_ask(assistant.provider, assistant.model, assistant.search)


def _ask(batch: Batch, assistant: Assistant, step: str, *turns: Turn) -> Call:
    return batches.new_call(
        batch=batch,
        key=f"{step} {assistant.pk}",
        assistant=assistant,
        request=Request(assistant.model, turns, search=assistant.search),
        estimate=_price(assistant),
        subject=CheckSubject(step=step),
    )


def _queue_calls(batch: Batch) -> list[Call]:
    """One ask for each queue that the schedule would use, even if it is closed."""
    calls = []
    for assistant in in_use() if settings.ECONOMY else ():
        if PROVIDERS[assistant.provider].queue:
            call = _ask(batch, assistant, QUEUE, Turn("user", QUESTION))
            call.economy = True
            call.estimate = money.estimate_ask(call.provider, call.model, assistant.search, queued=True)
            calls.append(call)
    return calls


def last_queue_calls() -> list[Call]:
    """The latest live check's calls to the queues, whose answers may have come after it ended."""
    latest = Batch.objects.filter(purpose=PURPOSE).order_by("id").last()
    return list(latest.calls.filter(subject__step=QUEUE).order_by("assistant")) if latest else []


def _schema_calls(batch: Batch) -> list[Call]:
    """Every schema for the small model that does the reading, and one for each of the others."""
    return [
        small_model.structured_call(
            batch=batch,
            key=f"{sample.shape.__name__} {reader.pk}",
            assistant=reader,
            instructions=sample.instructions,
            material=sample.material,
            shape=sample.shape,
            subject=CheckSubject(step=SCHEMA, schema=sample.shape.__name__),
            output_tokens=sample.output_tokens,
        )
        for number, reader in enumerate(small_model.readers())
        for sample in (samples.SAMPLES if number == 0 else [samples.SECOND_READING])
    ]


def _add(*calls: Call) -> None:
    for call in calls:
        call.attempt_limit = min(call.attempt_limit, ATTEMPTS)
    batches.add_calls(calls)


class LiveCheck:
    """The purpose of these calls. A reply is kept with its attempt, and nowhere else."""

    def record(self, call: Call, reply: Reply) -> None:
        batches.keep_reply(call, reply)
        if call.subject_as(CheckSubject)["step"] == SCHEMA:
            small_model.parsed(call, reply, samples.BY_TITLE[call.subject_as(CheckSubject)["schema"]].shape)
            return
        seen: CheckSubject = {
            "model": reply.model,
            "words": len(reply.text.split()),
            "searched": reply.searched,
            "sources": len(reply.citations) + len(reply.retrieved),
        }
        batches.add_to_subject(call, seen)
        if call.economy:
            queues.reopen(call)
        if call.subject_as(CheckSubject)["step"] == ASK and PROVIDERS[call.provider].structured:
            turns = Turn("user", QUESTION), Turn("assistant", reply.text, reply.output)
            _add(_ask(call.batch, call.assistant, FOLLOW_UP, *turns, Turn("user", SECOND_QUESTION)))

    def finish(self, batch: Batch) -> None:
        """The command reads the results from the calls."""


def purge(*, assistant: Assistant, before: datetime.date | None) -> None:
    """Erase the follow-ups, since each quotes the assistant's first answer."""
    quoting = Call.objects.filter(batch__purpose=PURPOSE, assistant=assistant, subject__step=FOLLOW_UP)
    erasing.erase(quoting.exclude(log__started_at__date__gte=before) if before else quoting)
