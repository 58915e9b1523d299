"""Work that reads a window after it is published, such as discovery. Nothing here can touch the window."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import Protocol

from django.conf import settings
from django.db import transaction

from index.locks import lock_industry
from index.models import Assistant, Window
from scans.calls import batches, money, queues, small_model
from scans.models import Batch


class FollowUp(batches.Purpose, Protocol):
    """Its batch begins empty, so the first `finish` adds its calls."""

    def estimate(self, reader: Assistant, answers: int) -> money.Spend:
        """The normal price of having the reader's small model read that many typical answers."""


AVAILABLE: dict[str, FollowUp] = {}  # by Batch.purpose; filled by shortlist.wiring
REPUTATION = "reputation"  # the asks of a private industry's reputation questions
AFTER_WAVE = ["labels"]  # a study's roster is fixed, so its waves discover nothing


def _usual(*, private: bool) -> list[str]:
    """Only staff choose a client's competitors, so nothing is paid to find more."""
    return [purpose for purpose in settings.FOLLOW_UPS if not (private and purpose == "discovery")]


def estimate(
    answers: Mapping[Assistant, int], *, economy: bool = False, private: bool = False
) -> money.Spend:
    """The cost for so many answers from each assistant. Withheld text may need a costlier reader, or have none."""
    to_read = Counter[Assistant]()
    for author, count in answers.items() if settings.FOLLOW_UPS else ():
        if count and (reader := small_model.reader_of(author)):
            to_read[reader] += count
    total = money.Spend()
    for reader, count in to_read.items():
        cost = sum(
            (AVAILABLE[purpose].estimate(reader, count) for purpose in _usual(private=private)), money.Spend()
        )
        share = queues.share_paid(reader.provider, reader.small_model) if economy else 1
        total += money.Spend(cost.known * share, cost.unknown)
    return total


def after_scan(window: Window, *, budget: Decimal, economy: bool = False) -> None:
    """Start the window's follow-ups, which share what the scan left of its cap."""
    purposes = AFTER_WAVE if window.kind == Window.Kind.STUDY else _usual(private=window.industry.private)
    if window.industry.reputation_questions.exists():
        purposes = [REPUTATION, *purposes]
    for purpose in purposes:
        share = max(budget, Decimal(0)) / len(purposes)
        start(
            window=window, purpose=purpose, budget=share.quantize(money.MICRO, "ROUND_DOWN"), economy=economy
        )


@transaction.atomic
def start(*, window: Window, purpose: str, budget: Decimal | None = None, economy: bool = False) -> Batch:
    """Start a follow-up, or resume what an earlier run left undone."""
    lock_industry(window.industry_id)
    budget = settings.SCAN_CAP if budget is None else budget
    new = {"cap": budget, "economy": economy}
    batch, is_new = Batch.objects.get_or_create(window=window, purpose=purpose, defaults=new)
    if not is_new:
        batches.resume(batch=batch, budget=budget, retry=True)
        Batch.objects.filter(pk=batch.pk).update(economy=economy)
    return batch
