"""The blind check of the pick reader: staff say what a conversation picked, and the reader is measured against them."""

import datetime
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from audits.figures import share
from audits.models import Audit, Mode, PickCheck, PickMark, Run
from audits.pick_extraction import spelling_in, text_of
from audits.report_types import RateData
from index.errors import UserError
from index.method.names import fold

USUAL_SIZE = 50
LEAST_SIZE = 30


@dataclass(frozen=True)
class Accuracy:
    agreed: RateData
    disagreements: list[PickMark]
    finished_at: datetime.datetime
    simulated: bool


@transaction.atomic
def draw(*, size: int) -> PickCheck:
    """Draw at random from the conversations of finished audits that no earlier check has."""
    runs = Run.objects.filter(
        audit__status=Audit.Status.FINISHED, status=Run.Status.FINISHED, purged=False, mark=None
    ).exclude(mode=Mode.CODING)  # fixed rules read those, from the code
    drawn = list(runs.order_by("?").values_list("pk", flat=True)[:size])
    if len(drawn) < LEAST_SIZE:
        raise UserError(
            f"A check needs at least {LEAST_SIZE} conversations from finished audits. Left to draw: {len(drawn)}."
        )
    check = PickCheck.objects.create()
    PickMark.objects.bulk_create(PickMark(sample=check, run_id=pk) for pk in drawn)
    return check


def unmarked() -> QuerySet[PickMark]:
    return PickMark.objects.filter(marked_at=None)


@transaction.atomic
def mark(*, mark: PickMark, picked: str, marker: User) -> None:
    """Record or correct what the marker saw picked. An empty name means that nothing was."""
    PickCheck.objects.select_for_update(no_key=True).get(pk=mark.sample_id)
    if picked and not spelling_in(mark.run.audit.subject, text_of(mark.run))(picked):
        raise UserError(f"“{picked}” is not in the conversation. Spell it as the assistant did.")
    open_to_marker = PickMark.objects.filter(Q(marked_at=None) | Q(marker=marker), pk=mark.pk)
    if not unmarked().filter(sample=mark.sample_id).exists():
        raise UserError("The check is finished and its result is shown, so a correction would not be blind.")
    if not open_to_marker.update(picked=picked, marker=marker, marked_at=timezone.now()):
        raise UserError("Someone else has marked that conversation, and their mark was kept.")


def accuracy(check: PickCheck) -> Accuracy | None:
    """Return the result, or None until every run is marked, since an early look would bias the marker."""
    marks = list(check.marks.prefetch_related("run__audit"))
    times = [mark.marked_at for mark in marks if mark.marked_at]
    if not marks or len(times) < len(marks):
        return None
    agrees = {
        mark.run_id: fold(mark.run.audit.subject.spelling_of(mark.picked)) == fold(mark.run.picked)
        for mark in marks
    }
    return Accuracy(
        share([mark.run for mark in marks], lambda run: agrees[run.pk]),
        [mark for mark in marks if not agrees[mark.run_id]],
        max(times),
        any(mark.run.audit.simulated for mark in marks),
    )


def latest_accuracy() -> Accuracy | None:
    """Return the result of the newest finished check that is large enough."""
    large = PickCheck.objects.annotate(size=Count("marks")).filter(size__gte=LEAST_SIZE)
    check = large.exclude(pk__in=unmarked().values("sample")).order_by("id").last()
    return accuracy(check) if check else None
