"""Allows for what the old site did after its backup: the ids that it published, and the money that it spent."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone
from pydantic import BaseModel

from index.errors import UserError
from index.models import Industry, Window
from scans import planning, schedule, windows
from scans.calls import money
from scans.models import Batch, Call, Month
from shortlist.backups import history, retractions
from shortlist.models import Restore

MOST_WINDOWS_IN_A_DAY = 100  # of one industry


class Spending(BaseModel):
    """The month's running total. It is kept beside the backups, so that it outlives the database."""

    origin: str
    at: datetime.datetime
    committed: Decimal
    gemini_searches: int


@dataclass(frozen=True)
class Recovery:
    added: Decimal  # to this month's spending
    is_estimate: bool
    renamed: dict[str, str]  # the unfinished windows' new ids
    repeated: list[str] | None  # see retractions.repeat


def record_spending() -> None:
    now = timezone.now()
    month = Month.objects.filter(pk=money.first_day(now)).first() or Month()
    record = Spending(
        origin=history.origin(), at=now, committed=month.committed, gemini_searches=month.gemini_searches
    )
    history.write_note(settings.HOME / "backups", "spending", record)


@transaction.atomic
def recover(*, backed_up_at: datetime.datetime, beside: Path | None = None) -> Recovery:
    """Make a database that was just restored safe to go on from. `beside` is the backup's own folder."""
    folders = [settings.HOME / "backups", *filter(None, [beside])]
    now = timezone.now()
    Restore.objects.create(backed_up_at=backed_up_at, restored_at=now)
    month = Month.objects.filter(pk=money.first_day(now)).first() or Month()
    record = _recorded_spending(folders, since=backed_up_at)
    added, searches = Decimal(0), month.gemini_searches
    if record is None:
        added = _likely_spending(backed_up_at, now)
    elif money.first_day(record.at) == money.first_day(now):
        added = max(record.committed - month.committed, Decimal(0))
        searches = max(record.gemini_searches, searches)
    if added:
        Month.objects.get_or_create(pk=money.first_day(now))
    Month.objects.filter(pk=money.first_day(now)).update(
        committed=F("committed") + added, lost=F("lost") + added, gemini_searches=searches
    )

    repeated = retractions.repeat(folders, since=backed_up_at)
    renamed = {}
    # The old site may have finished these, with other answers than this one will get.
    for window in Window.objects.unfinished().exclude(kind=Window.Kind.STUDY):
        old = str(window)
        window.sequence = max(window.sequence + 1, _past_every_id(window.date, now))
        window.key = f"{window.date}-{window.sequence}"
        window.save(update_fields=["sequence", "key"])
        renamed[old] = window.key

    return Recovery(added, record is None, renamed, repeated)


def first_free_sequence(date: datetime.date) -> int:
    """The lowest place among that day's windows that a site lost in a restore cannot have published."""
    lost = Restore.objects.filter(backed_up_at__date__lte=date, restored_at__date__gte=date)
    return max((_past_every_id(date, restore.restored_at) for restore in lost), default=1)


def _past_every_id(date: datetime.date, restored_at: datetime.datetime) -> int:
    """It grows with time, so that restoring the same backup again gives yet other ids."""
    midnight = datetime.datetime.combine(date, datetime.time(), datetime.UTC)
    return MOST_WINDOWS_IN_A_DAY + (restored_at - midnight) // datetime.timedelta(minutes=1)


def _recorded_spending(folders: Sequence[Path], *, since: datetime.datetime) -> Spending | None:
    records = (history.read_note(folder, "spending", Spending) for folder in folders)
    recent = [record for record in records if record and record.at >= since]
    return max(recent, key=lambda record: record.at, default=None)


def _likely_spending(since: datetime.datetime, now: datetime.datetime) -> Decimal:
    """What the old site spent this month if it ran until now: its waiting calls, and each scan that came due."""
    total = Decimal(0)
    if money.first_day(since) == money.first_day(now):
        total += money.Spend.of(Call.objects.unended().values_list("estimate", flat=True)).against_cap
    for turn in schedule.turns(Industry.objects.filter(scheduled=True)):
        due, cost = max(turn.due or since, since), _scan_cost(turn.industry)
        while due <= now:
            if money.first_day(due) == money.first_day(now):
                total += cost
            due = schedule.next_scan(turn.industry, due)
    return min(total, money.left_this_month())


def _scan_cost(industry: Industry) -> Decimal:
    if last := industry.windows.in_use().filter(kind=Window.Kind.SCAN).newest_first().first():
        return Batch.objects.filter(window=last).aggregate(cost=Sum("committed"))["cost"] or Decimal(0)
    try:
        return windows.estimate(industry, planning.panel_of(industry)).against_cap
    except UserError:  # it has no questions, so it was not scanned
        return Decimal(0)
