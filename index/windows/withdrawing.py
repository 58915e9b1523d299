"""Takes a published window out of use. The window itself does not change, so its bundle still verifies."""

import datetime

from django.db import transaction
from django.utils import timezone

from index import hooks
from index.errors import UserError
from index.locks import lock_industry
from index.models import Window, Withdrawal
from index.search.indexing import index_industry

LONGEST_REASON = 300


def require_withdrawable(window: Window) -> None:
    if not Window.objects.published().filter(pk=window.pk).exists():
        raise UserError(f"{window} is not a published ranking, so it cannot be withdrawn.")
    if Withdrawal.objects.filter(window=window).exists():
        raise UserError(f"{window} is already withdrawn.")


def checked_reason(reason: str) -> str:
    reason = " ".join(reason.split())
    if not reason or len(reason) > LONGEST_REASON or not reason.isprintable():
        raise UserError(f"Give a reason that readers will see, in up to {LONGEST_REASON} characters of text.")
    return reason


def consequences(window: Window) -> list[str]:
    """What withdrawing the window would do, in sentences."""
    lines = [f"{window} keeps its pages and bundle, under a notice with your reason. This cannot be undone."]
    latest, *earlier = window.industry.windows.in_use().newest_first()[:2]
    if latest != window:
        return [*lines, "The rankings published since keep their figures. Future ones pass over it."]
    lines.append(
        f"{earlier[0]} becomes the latest." if earlier else f"{window.industry} is left with no ranking."
    )
    if window.industry.scheduled:
        lines.append("The schedule scans the industry again if that leaves it due.")
    return lines


@transaction.atomic
def withdraw(*, window: Window, reason: str, date: datetime.date | None = None) -> Withdrawal:
    lock_industry(window.industry_id)
    require_withdrawable(window)
    withdrawal = Withdrawal.objects.create(
        window=window, reason=checked_reason(reason), date=date or timezone.now().date()
    )
    index_industry(window.industry)
    hooks.window_withdrawn(window=window)
    return withdrawal
