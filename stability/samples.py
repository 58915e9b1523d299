"""The blind sample: staff say which brands an answer names, and the matcher is measured against them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from index.errors import UserError
from index.method.matching import MATCHER_VERSION
from index.models import Answer, Assistant, Window
from index.windows.purging import windows_to_purge
from stability.analysis.instruments import LEAST_PRECISION, LEAST_RECALL, seeded_order
from stability.models import Marking, Sample

USUAL_SIZE = 50
LEAST_SIZE = 30  # with fewer answers, one slip decides whether the matcher meets its targets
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
    def is_too_small(self) -> bool:
        return self.answers < LEAST_SIZE

    @property
    def passes(self) -> bool:
        return (self.precision or 0) >= LEAST_PRECISION and (self.recall or 0) >= LEAST_RECALL


@transaction.atomic
def draw(*, size: int) -> Sample:
    """Draw a sample from published answers that this matcher read and that no earlier sample has."""
    answers = Answer.objects.filter(
        window__status=Window.Status.PUBLISHED, window__matcher_version=MATCHER_VERSION, marking=None
    )
    answers = answers.filter(window__industry__private=False)  # the result is published
    recent = answers.exclude(text="").order_by("-id").values_list("pk", flat=True)[:RECENT_ANSWERS]
    drawn = seeded_order(recent)[:size]
    if len(drawn) < LEAST_SIZE:
        available = f", and there {'is' if len(drawn) == 1 else 'are'} {len(drawn)} to draw from"
        raise UserError(
            f"A sample needs at least {LEAST_SIZE} published answers{available if len(drawn) < size else ''}."
        )
    sample = Sample.objects.create(matcher_version=MATCHER_VERSION)
    Marking.objects.bulk_create(Marking(sample=sample, answer_id=pk) for pk in drawn)
    return sample


@transaction.atomic
def mark(*, marking: Marking, brands: Collection[str], marker: User, credit: str) -> None:
    """Record or correct which brands the marker saw in an answer."""
    Sample.objects.select_for_update(no_key=True).get(pk=marking.sample_id)
    if not (saved := Marking.objects.filter(pk=marking.pk).first()):
        raise UserError("That answer was purged, so it is no longer in the sample.")
    if why := why_closed(saved, marker):
        if (saved.marker, saved.brands, saved.credit) == (marker, sorted(brands), credit):
            return  # a second click
        raise UserError(f"{why} The earlier marks were kept.")
    saved.brands, saved.marked_at, saved.marker, saved.credit = sorted(brands), timezone.now(), marker, credit
    saved.save()


def why_closed(marking: Marking, marker: User) -> str:
    """Say why this person cannot mark the answer, if they cannot."""
    if not marking.marked_at:
        return ""
    if marking.marker_id != marker.pk:
        return f"That answer was already marked by {marking.credit}."
    if not unmarked().filter(sample=marking.sample_id).exists():
        return "The sample is finished and its result is shown, so a correction would no longer be blind."
    return "" if marking.answer.text else "That answer was purged."


def accuracy(sample: Sample) -> Accuracy | None:
    """Return the result, or None until every answer is marked, since an early look would bias the marker."""
    if sample.markings.filter(marked_at=None).exists():
        return None
    related = sample.markings.select_related("answer__window").prefetch_related("answer__mentions__entry")
    markings = list(related.defer("answer__raw", "answer__text", "answer__citations"))
    agreed, extra, missed = 0, [], []
    for marking in markings:
        matched, marked = (
            {mention.entry.slug for mention in marking.answer.mentions.all()},
            set(marking.brands),
        )
        agreed += len(matched & marked)
        extra += [(marking.answer, slug) for slug in sorted(matched - marked)]
        missed += [(marking.answer, slug) for slug in sorted(marked - matched)]
    if not markings:
        return None
    return Accuracy(
        *(len(markings), agreed, extra, missed),
        markers=Counter(marking.credit for marking in markings).most_common(),
        finished_at=max(marking.marked_at for marking in markings if marking.marked_at),
        simulated=any(marking.answer.window.simulated for marking in markings),
    )


def latest_accuracy() -> Accuracy | None:
    """Return the result of the newest finished sample of the current matcher that is large enough."""
    large = Sample.objects.annotate(size=Count("markings")).filter(size__gte=LEAST_SIZE)
    finished = large.exclude(Exists(unmarked().filter(sample=OuterRef("pk"))))
    sample = finished.filter(matcher_version=MATCHER_VERSION).order_by("id").last()
    return accuracy(sample) if sample else None


def unmarked() -> QuerySet[Marking]:
    return Marking.objects.filter(marked_at=None)


def purge(*, assistant: Assistant, before: date | None) -> None:
    """Drop purged answers that are not marked yet. They would keep their sample from ever finishing."""
    unmarked().filter(
        answer__member__assistant=assistant, answer__window__in=windows_to_purge(before)
    ).delete()
