"""The blind sample: staff say which brands an answer names, and the matcher is measured against them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from index.errors import UserError
from index.method.matching import MATCHER_VERSION
from index.models import Answer, Assistant, Window
from index.windows.purging import windows_to_purge
from stability.analysis.instruments import LEAST_PRECISION, LEAST_RECALL, seeded_order
from stability.models import Marking, Sample

USUAL_SIZE = 50
RECENT_ANSWERS = 20_000  # the sample is drawn from these


@dataclass(frozen=True)
class Accuracy:
    answers: int
    agreed: int  # mentions that the matcher and the marker both found
    extra: list[tuple[Answer, str]]  # found only by the matcher
    missed: list[tuple[Answer, str]]  # found only by the marker
    markers: list[tuple[str, int]]
    finished_at: datetime
    simulated: bool
    targets = (LEAST_PRECISION, LEAST_RECALL)

    @property
    def matched(self) -> int:
        return self.agreed + len(self.extra)

    @property
    def marked(self) -> int:
        return self.agreed + len(self.missed)

    @property
    def precision(self) -> float | None:
        return self.agreed / self.matched if self.matched else None

    @property
    def recall(self) -> float | None:
        return self.agreed / self.marked if self.marked else None

    @property
    def passes(self) -> bool:
        return (self.precision or 0) >= LEAST_PRECISION and (self.recall or 0) >= LEAST_RECALL


@transaction.atomic
def draw(*, size: int) -> Sample:
    """Draw a sample from published answers that this matcher read and that no earlier sample has."""
    answers = Answer.objects.filter(
        window__status=Window.Status.PUBLISHED, window__matcher_version=MATCHER_VERSION, marking=None
    )
    recent = answers.exclude(text="").order_by("-id").values_list("pk", flat=True)[:RECENT_ANSWERS]
    if not (drawn := seeded_order(recent)[:size]):
        raise UserError("There is no published answer to draw from.")
    sample = Sample.objects.create(matcher_version=MATCHER_VERSION)
    Marking.objects.bulk_create(Marking(sample=sample, answer_id=pk) for pk in drawn)
    return sample


@transaction.atomic
def mark(*, marking: Marking, brands: Iterable[str], marker: User, credit: str) -> None:
    row = unmarked().filter(pk=marking.pk)
    if not row.update(brands=sorted(brands), marked_at=timezone.now(), marker=marker, credit=credit):
        raise UserError("That answer was already marked. The first marking was kept.")


def accuracy(sample: Sample) -> Accuracy | None:
    """Return the result, or None until every answer is marked, since an early look would bias the marker."""
    if sample.markings.filter(marked_at=None).exists():
        return None
    related = sample.markings.select_related("answer__window").prefetch_related("answer__mentions__entry")
    markings = list(related.defer("answer__raw", "answer__text", "answer__citations"))
    agreed, extra, missed = 0, [], []
    for each in markings:
        matched, marked = {mention.entry.slug for mention in each.answer.mentions.all()}, set(each.brands)
        agreed += len(matched & marked)
        extra += [(each.answer, slug) for slug in sorted(matched - marked)]
        missed += [(each.answer, slug) for slug in sorted(marked - matched)]
    if not markings:
        return None
    return Accuracy(
        *(len(markings), agreed, extra, missed),
        markers=Counter(each.credit for each in markings).most_common(),
        finished_at=max(each.marked_at for each in markings if each.marked_at),
        simulated=any(each.answer.window.simulated for each in markings),
    )


def latest_accuracy() -> Accuracy | None:
    """Return the result of the newest finished sample of the current matcher."""
    markings = Marking.objects.filter(sample=OuterRef("pk"))
    finished = Sample.objects.filter(Exists(markings), ~Exists(markings.filter(marked_at=None)))
    sample = finished.filter(matcher_version=MATCHER_VERSION).order_by("id").last()
    return accuracy(sample) if sample else None


def unmarked() -> QuerySet[Marking]:
    return Marking.objects.filter(marked_at=None)


def purge(*, assistant: Assistant, before: date | None) -> None:
    """Drop purged answers that are not marked yet. They would keep their sample from ever finishing."""
    unmarked().filter(
        answer__member__assistant=assistant, answer__window__in=windows_to_purge(before)
    ).delete()
