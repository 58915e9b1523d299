"""Runs the live check from a command, and prints its results."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from index.errors import UserError
from scans.calls import batches, money
from scans.models import Attempt, Batch
from scans.panel import in_use
from shortlist.checkup import calls, results, stores
from shortlist.cli.terminal import say
from shortlist.cli.watching import make_calls, probe_paused

QUEUE_WAIT = 10  # times SHORTLIST_CALL_BACKOFF, so 20 seconds by default


def description() -> str:
    return (
        "The live check asks each assistant a question and a follow-up, tries each cheaper queue and each of our"
        f" JSON schemas, and checks {stores.STORES} stores. It publishes nothing, and"
        f" should cost about {calls.estimate()}."
    )


def run(*, save_to: Path | None = None) -> bool:
    """Returns whether nothing failed."""
    began = timezone.now()
    probes = probe_paused(in_use())
    batch = calls.start()

    def only_queues_are_left() -> bool:
        patience = timedelta(seconds=QUEUE_WAIT * settings.CALL_BACKOFF)
        just_sent = batch.calls.queued().filter(log__started_at__gt=timezone.now() - patience)
        return batch.calls.queued().exists() and not (batch.calls.unqueued() | just_sent).exists()

    try:
        make_calls(Batch.objects.filter(pk=batch.pk), "Calling", enough=only_queues_are_left)
    finally:
        if batch.calls.unqueued().exists():  # or the schedule would make them later, with nobody looking
            batches.cancel(batch=batch, reason="The check stopped before this call was made.")
    found = [*results.findings(batch), *stores.findings()]
    for finding in found:
        print(finding)
    cost = money.spent(Attempt.objects.filter(call__batch__in=[batch, *probes], started_at__gte=began))
    print(f"The live check cost {cost}, which counts toward the monthly cap.", flush=True)
    if waiting := list(batch.calls.queued().values_list("estimate", flat=True)):
        print(f"The calls that are still in a queue should add about {money.Spend.of(waiting)}.", flush=True)
    if save_to:
        try:
            save_to.write_text(results.bug_report(batch, found), "utf-8")
        except OSError as error:
            raise UserError(f"Cannot write {save_to}: {error.strerror}.") from None
        say(f"Saved the replies, without keys, in {save_to}.")
    return all(finding.level != "FAIL" for finding in found)
