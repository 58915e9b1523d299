"""Erases what an assistant wrote in audits. Picks and figures stay."""

import datetime

from django.db.models import QuerySet

from audits.coding.models import CodingRun
from audits.models import Audit, PickMark, Run
from index.models import Assistant
from scans.calls import erasing


def purgeable(*, assistant: Assistant, before: datetime.date | None = None) -> QuerySet[Run]:
    """The runs that a purge would empty. A running audit still needs its text."""
    runs = Run.objects.filter(assistant=assistant, purged=False).exclude(audit__status=Audit.Status.RUNNING)
    return runs.filter(audit__started_at__date__lt=before) if before else runs


def spared(*, assistant: Assistant, before: datetime.date | None) -> QuerySet[Audit]:
    """The running audits that ask the assistant, whose text a purge leaves."""
    audits = Audit.objects.running().filter(runs__assistant=assistant).distinct()
    return audits.filter(started_at__date__lt=before) if before else audits


def purge(*, assistant: Assistant, before: datetime.date | None) -> None:
    """Empty the assistant's transcripts. This is the audits' part of index.windows.purging.purge."""
    runs = list(purgeable(assistant=assistant, before=before).select_related("audit__batch"))
    for run in runs:
        run.transcript = [
            turn if turn["role"] == "user" else {"role": turn["role"], "text": ""} for turn in run.transcript
        ]
        run.rejected = [{"name": rejection["name"], "reason": ""} for rejection in run.rejected]
        run.purged, run.reading = True, None
        run.save()
        PickMark.objects.filter(run=run, marked_at=None).delete()  # or its check could never finish
        for coding in CodingRun.objects.filter(run=run):
            coding.written, coding.pending, coding.statement = {}, None, None
            coding.evidence = [clue | {"code": None} for clue in coding.evidence]
            coding.save()
        # A second turn and each reading carry the text in their requests, whichever model they went to.
        erasing.erase(run.audit.batch.calls.filter(key__startswith=run.key))
