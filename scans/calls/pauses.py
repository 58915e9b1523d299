"""Pauses an assistant that cannot answer, and probes it with one call at a time until it can again."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from index.locks import lock_assistants
from index.models import Assistant
from scans.alerts import alert
from scans.assistants import ALL_PROVIDERS, AskError, Fault, Reply, Request, Turn
from scans.calls import batches, money
from scans.models import Batch, Call, Pause

PURPOSE = "probe"
QUESTION = "What is the capital of Oregon? Answer in one word."
PROBE_BUDGET = Decimal(1)
# A vendor may name the end of the month, but the operator can raise a limit sooner.
LONGEST_NAMED_WAIT = timedelta(hours=25)


def explain(provider: str, error: AskError) -> str:
    """The vendor's error message, and how to fix it."""
    known = ALL_PROVIDERS.get(provider)
    advice = {
        Fault.BAD_KEY: f"Check {known.key_setting if known else 'its key'}.",
        Fault.NO_CREDIT: "Add credit to the account, or raise its limit.",
        Fault.NO_MODEL: "Choose another model in the admin.",
    }
    return f"{str(error).rstrip('.')}. {advice.get(error.fault, '')}".strip()


@transaction.atomic
def pause(*, call: Call, error: AskError) -> None:
    """Pause the call's assistant because of this error, and schedule its first probe."""
    assistant, reason, now = call.assistant, explain(call.provider, error), timezone.now()
    row = Assistant.objects.filter(pk=assistant.pk)
    if call.batch.purpose == PURPOSE:
        row.exclude(paused="").update(paused=reason)
    elif row.filter(paused="").update(paused=reason):
        first_probe = {"model": call.model, "probe_at": now + batches.wait_after(0), "probes": 0}
        Pause.objects.update_or_create(assistant=assistant, defaults=first_probe)
        alert(
            key=f"paused {assistant.pk} {now.isoformat()}",
            subject=f"{assistant.name} is paused",
            body=f"{reason}\n\nThe schedule tests it regularly, and resumes it and any held windows once it"
            " answers. No new scan starts until then. To scan without it, disable it in the admin.",
        )
    if error.resumes_at and error.resumes_at > now:
        named = min(error.resumes_at, now + LONGEST_NAMED_WAIT)
        Pause.objects.filter(assistant=assistant).update(probe_at=named)


@transaction.atomic
def unpause(*, assistants: QuerySet[Assistant]) -> None:
    """Resume these assistants, and have the schedule retry the calls that they missed right away."""
    paused = list(assistants.exclude(paused="").values_list("pk", flat=True))
    if not paused:
        return
    lock_assistants()
    Assistant.objects.filter(pk__in=paused).update(paused="")
    Pause.objects.filter(assistant__in=paused).delete()
    missed = Call.objects.filter(assistant__in=paused, state=Call.State.FAILED)
    Batch.objects.filter(retry_at__isnull=False, pk__in=missed.values("batch")).update(
        retry_at=timezone.now()
    )


def next_probe(assistant: Assistant) -> datetime | None:
    """When a paused assistant is next probed, or None while a probe is under way."""
    pause = Pause.objects.filter(assistant=assistant).first()
    if pause and pause.probe_at is None:
        return None
    if pause and pause.model in (assistant.model, assistant.small_model):
        return pause.probe_at
    return timezone.now()  # it has a new model, or was paused by a version that did not probe


def probe_due() -> None:
    for assistant in Assistant.objects.exclude(paused=""):
        due = next_probe(assistant)
        if due and due <= timezone.now():
            probe(assistant=assistant)


def probes_of(assistants: Iterable[Assistant]) -> QuerySet[Batch]:
    """The batches that probe these assistants' current pauses."""
    return Batch.objects.filter(pk__in=Pause.objects.filter(assistant__in=assistants).values("batch"))


@transaction.atomic
def probe(*, assistant: Assistant) -> None:
    """Send one call to the assistant, unless it is not paused or is being probed already."""
    assistant = lock_assistants()[assistant.pk]
    if not assistant.paused or next_probe(assistant) is None:
        return
    pause, _ = Pause.objects.get_or_create(assistant=assistant)
    # Quotas go by model and by use of search, so the probe is the kind of call that failed.
    small = pause.model == assistant.small_model and pause.model not in ("", assistant.model)
    pause.model = assistant.small_model if small else assistant.model
    search = assistant.search and not small
    pause.batch = batch = pause.batch or Batch.objects.create(purpose=PURPOSE, cap=0)
    pause.probe_at, pause.probes = None, pause.probes + 1
    pause.save()

    call = batches.new_call(
        batch=batch,
        key=f"probe {batch.calls.count() + 1}",
        assistant=assistant,
        request=Request(pause.model, (Turn("user", QUESTION),), search=search),
        estimate=money.estimate_ask(assistant.provider, pause.model, search),
        subject={},
    )
    call.attempt_limit = 1
    batches.add_calls([call])
    batches.resume(batch=batch, budget=PROBE_BUDGET + money.reservation(call))


class Probe:
    """The purpose of the calls that test a paused assistant."""

    def lock_ahead(self, batch: Batch) -> None:
        lock_assistants()

    def record(self, call: Call, reply: Reply) -> None:
        """Only the fact of a reply matters."""

    def finish(self, batch: Batch) -> None:
        if not (pause := Pause.objects.filter(batch=batch).first()):
            return
        # Even a refusal shows that the key, the credit and the model work.
        if batch.calls.latest("id").fault not in batches.TEMPORARY_FAULTS:
            unpause(assistants=Assistant.objects.filter(pk=pause.assistant_id))
        elif pause.probe_at is None:  # otherwise the vendor has named a time
            Pause.objects.filter(pk=pause.pk).update(
                probe_at=timezone.now() + batches.wait_after(pause.probes)
            )
