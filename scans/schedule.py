"""Opens the windows that are due. It keeps no state, so any number of processes may run it at once."""

import logging
import math
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.utils import timezone

from index import hooks
from index.errors import UserError
from index.models import Industry, Window
from jobs.leases import OUTAGES
from scans import heartbeats
from scans.alerts import alert, send_alerts
from scans.calls import batches, money
from scans.models import Batch, Pulse
from scans.panel import choose_panel
from scans.windows import estimate, open_window
from verification import stores

log = logging.getLogger(__name__)
TICK = 10  # seconds
GRACE = timedelta(days=1)
EPOCH = datetime(2026, 1, 1, tzinfo=UTC)
# Multiples of this fall evenly around a circle, however many there are.
GOLDEN = (math.sqrt(5) - 1) / 2


def next_scan(industry: Industry, last: datetime) -> datetime:
    """The industry's own moment in the cadence, at least half a cadence after its last scan."""
    cadence = timedelta(days=industry.cadence_days)
    first = EPOCH + cadence * (industry.pk * GOLDEN % 1)
    return first + cadence * math.ceil((last + cadence / 2 - first) / cadence)


def due_at(industry: Industry) -> datetime | None:
    """None if it was never scanned, and so is due now."""
    last = industry.windows.filter(kind=Window.Kind.SCAN).newest_first().first()
    return next_scan(industry, last.started_at) if last else None


def tick() -> None:
    heartbeats.beat(Pulse.Role.SCHEDULE)
    batches.resume_within_monthly_cap()
    for batch in batches.stuck(Batch.objects.all()):
        batches.try_to_settle(batch.pk)
    hooks.schedule_ticked()
    for industry in Industry.objects.filter(scheduled=True):
        try:
            open_if_due(industry)
        except UserError as error:
            _not_started(industry, str(error))
        except OUTAGES:
            raise
        except Exception:  # one industry must not hold up the others, or the alerts
            log.exception("industry=%s could not be opened", industry.slug)
            _not_started(industry, "Something unforeseen went wrong. The log has the cause.")
        _alert_if_overdue(industry)
    send_alerts()


def _not_started(industry: Industry, why: str) -> None:
    alert(
        key=f"not started {industry.pk} {due_at(industry)}",
        subject=f"The scan of {industry} is due, but cannot start",
        body=why,
    )


def open_if_due(industry: Industry) -> Window | None:
    tracked = stores.track(stores.domains_of([industry]))
    with transaction.atomic():
        # Under the lock, so that a second schedule sees the window that the first one opened.
        industry = Industry.objects.select_for_update(no_key=True).get(pk=industry.pk)
        due = due_at(industry)
        if due and due > timezone.now():
            return None
        if (
            industry.windows.exclude(kind=Window.Kind.STUDY).unfinished().exists()
            or stores.unchecked(tracked).exists()
        ):
            return None
        panel = choose_panel(industry)
        needed = estimate(industry, panel).against_cap
        if needed > money.left_this_month() - batches.planned():
            # Half a window this month and half the next would be no snapshot.
            raise UserError(
                f"It needs about {money.in_dollars(needed)}, more than is left under the monthly cap."
                " It starts next month, or when SHORTLIST_MONTHLY_CAP is raised."
            )
        return open_window(industry=industry, panel=panel)


def overdue_since(industry: Industry) -> datetime | None:
    latest = industry.windows.public().filter(kind=Window.Kind.SCAN).newest_first().first()
    if latest:
        due = next_scan(industry, latest.started_at)
    elif first := industry.windows.filter(kind=Window.Kind.SCAN).order_by("started_at").first():
        due = first.started_at
    else:
        return None
    return due if industry.scheduled and timezone.now() > due + GRACE else None


def _alert_if_overdue(industry: Industry) -> None:
    if due := overdue_since(industry):
        alert(
            key=f"overdue {industry.pk} {due.isoformat()}",
            subject=f"{industry} is overdue",
            body=f"A ranking was due on {due:%Y-%m-%d}, and none is published. `shortlist status` says why.",
        )
