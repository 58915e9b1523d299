"""Work that reads a window after it is published, such as discovery. Nothing here can touch the window."""

from decimal import Decimal
from typing import Protocol

from django.conf import settings
from django.db import transaction

from index.models import Window
from scans.calls import batches, money
from scans.models import Batch


class FollowUp(batches.Purpose, Protocol):
    """Its batch begins empty, so the first `finish` adds its calls."""

    def estimate(self, answers: int) -> money.Spend:
        """The cost for a window of that many typical answers."""


AVAILABLE: dict[str, FollowUp] = {}  # by Batch.purpose; filled by shortlist.wiring
AFTER_WAVE = ["labels"]  # a study's roster is fixed, so its waves discover nothing


def estimate(answers: int) -> money.Spend:
    return sum((AVAILABLE[purpose].estimate(answers) for purpose in settings.FOLLOW_UPS), money.Spend())


def after_scan(window: Window, *, budget: Decimal) -> None:
    """Start the window's follow-ups, which share what the scan left of its cap."""
    purposes = AFTER_WAVE if window.kind == Window.Kind.STUDY else settings.FOLLOW_UPS
    for purpose in purposes:
        share = max(budget, Decimal(0)) / len(purposes)
        start(window=window, purpose=purpose, budget=share.quantize(money.MICRO, "ROUND_DOWN"))


@transaction.atomic
def start(*, window: Window, purpose: str, budget: Decimal | None = None) -> Batch:
    """Start a follow-up, or resume what an earlier run left undone."""
    budget = settings.SCAN_CAP if budget is None else budget
    batch, is_new = Batch.objects.get_or_create(window=window, purpose=purpose, defaults={"cap": budget})
    if not is_new:
        batches.resume(batch=batch, budget=budget, retry=True)
    return batch
