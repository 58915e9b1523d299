"""What an operator needs to know now, for `shortlist status` and the admin's first page."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from index.models import Assistant, Industry, Window
from scans import heartbeats, schedule, windows
from scans.calls import money
from scans.models import Alert, Batch, Call, Pulse


@dataclass(frozen=True)
class IndustryStatus:
    industry: Industry
    latest: Window | None
    next_scan: datetime | None  # None when it is not on the schedule
    overdue: bool


@dataclass(frozen=True)
class WindowStatus:
    window: Window
    state: str  # running, capped or held
    asks: int
    answered: int
    failed: int
    cost: money.Spend
    why: list[str]


@dataclass(frozen=True)
class Status:
    industries: list[IndustryStatus]
    windows: list[WindowStatus]
    paused: list[Assistant]
    spent: money.Spend
    cap: Decimal
    left: Decimal
    schedule_alive: bool
    schedule_ran_at: datetime | None
    workers: list[Pulse] | None  # None without REDIS_URL, when none is needed
    unsent_alerts: list[Alert]


def gather() -> Status:
    latest = {window.industry_id: window for window in Window.objects.current()}
    asking = Batch.objects.filter(purpose=windows.PURPOSE, window__in=Window.objects.unfinished())
    return Status(
        industries=[_industry(each, latest.get(each.pk)) for each in Industry.objects.all()],
        windows=[_window(batch) for batch in asking.select_related("window__industry").order_by("id")],
        paused=list(Assistant.objects.exclude(paused="")),
        spent=money.spent_this_month(),
        cap=settings.MONTHLY_CAP,
        left=money.left_this_month(),
        schedule_alive=heartbeats.alive(Pulse.Role.SCHEDULE).exists(),
        schedule_ran_at=Pulse.objects.filter(role=Pulse.Role.SCHEDULE).aggregate(at=Max("at"))["at"],
        workers=list(heartbeats.alive(Pulse.Role.WORKER)) if settings.REDIS_URL else None,
        unsent_alerts=list(Alert.objects.filter(sent_at=None).order_by("-id")),
    )


def _industry(industry: Industry, latest: Window | None) -> IndustryStatus:
    if not industry.scheduled:
        return IndustryStatus(industry, latest, None, overdue=False)
    due = schedule.due_at(industry) or timezone.now()
    return IndustryStatus(industry, latest, due, overdue=bool(schedule.overdue_since(industry)))


def _window(batch: Batch) -> WindowStatus:
    window = batch.window
    assert window
    if window.status == Window.Status.HELD:
        state, why = "held", [window.held_because]
    elif batch.stopped_by:
        state, why = "capped", [f"It stopped at {batch.get_stopped_by_display()}."]
    else:
        state, why = "running", []
    return WindowStatus(
        window=window,
        state=state,
        asks=batch.calls.count(),
        answered=batch.calls.filter(state=Call.State.DONE).count(),
        failed=batch.calls.filter(state=Call.State.FAILED).count(),
        cost=money.spent_on([batch]),
        why=why + windows.causes(window),
    )
