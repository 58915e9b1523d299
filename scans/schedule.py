"""Repairs unfinished work and opens the windows that are due. Any number of processes may run it at once."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from index import hooks
from index.errors import UserError
from index.jobs.leases import is_outage
from index.locks import lock_rows
from index.models import Assistant, Industry, Window
from scans import clock, healing, heartbeats, readiness, retired_models, settling, webhooks, windows
from scans.alerts import alert, send_alerts
from scans.calls import batches, money, pauses
from scans.discovery import pilot
from scans.models import TIME_LIMIT, Batch, Heartbeat
from scans.panel import choose_panel
from verification import stores

log = logging.getLogger(__name__)
TICK = 10  # seconds
GRACE = timedelta(days=1)
EPOCH = datetime(2026, 1, 1, tzinfo=UTC)
# Multiples of this fall evenly around a circle, however many there are.
GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class ScheduledScan:
    """An industry's place in the schedule."""

    industry: Industry
    due: datetime | None  # None if it was never scanned, and so is due now
    overdue_since: datetime | None

    @property
    def is_due(self) -> bool:
        return self.due is None or self.due <= timezone.now()


def next_scan(industry: Industry, last: datetime) -> datetime:
    """The industry's own slot in its cadence, and at most half a week short of a cadence after its last scan."""
    cadence = timedelta(days=industry.cadence_days)
    first = EPOCH + cadence * (industry.pk * GOLDEN % 1)
    slot = first + cadence * ((last - first) // cadence + 1)
    leeway = min(cadence, timedelta(weeks=1)) / 2
    if slot - last >= cadence - leeway:
        return slot
    # The last scan was late. Skipping the slot could leave a week without a scan, so it is put off instead.
    return last + cadence - leeway + (slot - last) * (leeway / cadence)


def turns(industries: QuerySet[Industry]) -> list[ScheduledScan]:
    """When each industry is due, starting with the one that has waited longest for a ranking."""
    scans = (
        Window.objects.filter(industry=OuterRef("pk"), kind=Window.Kind.SCAN, withdrawal=None)
        .exclude(status=Window.Status.ABANDONED, started_at__gt=clock.horizon())
        .order_by("-id")  # not by date, which a wrong clock may have set
    )
    rows = industries.annotate(
        last_start=Subquery(scans.values("started_at")[:1]),
        last_status=Subquery(scans.values("status")[:1]),
        first_start=Subquery(scans.reverse().values("started_at")[:1]),
        published_start=Subquery(scans.in_use().values("started_at")[:1]),
    )
    never = datetime.min.replace(tzinfo=UTC)
    found = []
    for row in sorted(rows, key=lambda row: (row.published_start or never, row.pk)):
        due = next_scan(row, row.last_start) if row.last_start else None
        if due and row.last_status == Window.Status.ABANDONED and _is_scanned_anew(row):
            due = min(due, row.last_start + TIME_LIMIT)
        if row.last_start and row.last_start > clock.horizon():
            # It cannot start, and the attempt tells staff why, once a day.
            due = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
        expected = next_scan(row, row.published_start) if row.published_start else row.first_start
        is_overdue = row.scheduled and expected and timezone.now() > expected + GRACE
        found.append(ScheduledScan(row, due, expected if is_overdue else None))
    return found


def _is_scanned_anew(industry: Industry) -> bool:
    """Whether the industry's abandoned window ran out of time, and is replaced right away.

    After two such windows in a row that both cost money, the next waits for its usual slot.
    """
    scans = Batch.objects.filter(purpose=windows.PURPOSE, window__industry=industry, window__kind="scan")
    latest = list(scans.select_related("window").order_by("-id")[:2])
    wasted = [
        batch
        for batch in latest
        if batch.committed and batch.window and batch.window.status == Window.Status.ABANDONED
    ]
    return bool(latest) and latest[0].expired and len(wasted) < 2


def turn_of(industry: Industry) -> ScheduledScan:
    return turns(Industry.objects.filter(pk=industry.pk))[0]


def tick() -> None:
    heartbeats.beat(Heartbeat.Role.SCHEDULE)
    _repair()
    hooks.schedule_ticked()
    _open_due()
    send_alerts()
    webhooks.ping()


@contextmanager
def isolated(failure: str, about: Industry | Window | Batch | None = None) -> Iterator[None]:
    """Report an unexpected error as `failure` and go on, so that one task cannot hold up the others."""
    try:
        yield
    except Exception as error:
        if is_outage(error):
            raise
        if about and not type(about)._base_manager.filter(pk=about.pk).exists():
            return  # its client was deleted meanwhile
        log.exception("%s", failure)
        alert(
            key=f"{timezone.now():%Y-%m} {failure}"[:180] + (f" {about.pk}" if about else ""),
            about=about,
            subject=failure,
            body="An unexpected error occurred, and the schedule will try again. The log has the cause.",
        )


def _repair() -> None:
    for window in healing.from_the_future():
        with isolated(f"{window} cannot be abandoned", window):
            settling.abandon(window=window)
    clock.end_false_waits()
    for batch in healing.out_of_time():
        with isolated(f"The {batch} cannot be settled", batch):
            healing.expire(batch=batch)
    for batch in batches.stuck(Batch.objects.all()):
        batches.try_to_settle(batch.pk)
    with isolated("The paused assistants cannot be tested"):
        pauses.probe_due()
    for batch in healing.retries_due():
        with isolated(f"The {batch} cannot be retried", batch):
            healing.retry(batch=batch)
    batches.resume_within_monthly_cap()


def _open_due() -> None:
    scheduled = turns(Industry.objects.filter(scheduled=True))
    if not scheduled:
        return
    stores.track_scheduled()
    retired_models.schedule_checks()
    # Money is set aside for an industry that waits only for its store checks, so that it keeps its place.
    set_aside = Decimal(0)
    for turn in scheduled:
        industry = turn.industry
        with isolated(f"The scan of {industry} cannot start", industry):
            try:
                if turn.is_due and not open_if_due(industry, set_aside=set_aside):
                    set_aside += _needed_soon(industry)
            except UserError as error:
                alert(
                    key=f"not started {industry.pk} {turn.due}",
                    about=industry,
                    subject=f"The scan of {industry} is due, but cannot start",
                    body=f"{error}\n\nThe schedule starts it as soon as it can.",
                )
        if turn.overdue_since:
            alert(
                key=f"overdue {industry.pk} {turn.overdue_since.isoformat()}",
                about=industry,
                subject=f"{industry} is overdue",
                body=f"A ranking was due on {turn.overdue_since:%Y-%m-%d}, and none is published."
                " `shortlist status` says why.",
            )


def uses_queues(industry: Industry) -> bool:
    """Whether its next scheduled scan waits in the cheaper queues. Somebody is waiting for a first ranking."""
    return bool(settings.ECONOMY) and industry.windows.in_use().filter(kind=Window.Kind.SCAN).exists()


def _needed_soon(industry: Industry) -> Decimal:
    if has_unfinished_window(industry) or not is_checking_stores(industry):
        return Decimal(0)
    return windows.estimate(industry, choose_panel(industry), economy=uses_queues(industry)).against_cap


def has_unfinished_window(industry: Industry) -> bool:
    return industry.windows.exclude(kind=Window.Kind.STUDY).unfinished().exists()


def is_checking_stores(industry: Industry) -> bool:
    return stores.unchecked(stores.stores_of(stores.domains_of([industry]))).exists()


def panel_if_ready(industry: Industry, *, set_aside: Decimal = Decimal(0)) -> list[Assistant]:
    """The panel of a scheduled scan that could start now. Otherwise a UserError says what it waits for."""
    panel = choose_panel(industry)
    readiness.require_unpaused(panel)
    windows.require_budget(industry, panel, economy=uses_queues(industry))
    needed = windows.estimate(industry, panel, economy=uses_queues(industry)).against_cap
    if needed > windows.unpromised_money() - set_aside:
        # Half a window this month and half the next would not be one moment.
        raise UserError(
            f"It needs about {money.in_dollars(needed)}, more than is left under the monthly cap."
            " It starts if running scans leave enough, or else with a higher cap or a new month."
        )
    readiness.require_verdicts(industry)
    return panel


def open_if_due(industry: Industry, *, set_aside: Decimal = Decimal(0)) -> Window | None:
    """Open the industry's window, unless it is busy, is not due, has one already, or waits for store checks."""
    stores.track(stores.domains_of([industry]))
    with transaction.atomic():
        # Under the lock, so that a second schedule sees the window that the first one opened.
        if not (free := lock_rows(Industry.objects.filter(pk=industry.pk), skip_locked=True)):
            return None  # a long job may have it, and the other industries should not wait for that
        (industry,) = free
        if not turn_of(industry).is_due or has_unfinished_window(industry) or is_checking_stores(industry):
            return None
        if pilot.is_being_read(industry):
            return None
        panel = panel_if_ready(industry, set_aside=set_aside)
        return windows.open_window(
            industry=industry, panel=panel, unattended=True, economy=uses_queues(industry)
        )
