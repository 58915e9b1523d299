"""What an operator needs to know now, for `shortlist status` and the admin's first page."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.conf import settings
from django.db.models import Max, Min
from django.utils import timezone

from index.errors import UserError
from index.models import Assistant, Industry, Window
from index.text.phrases import count_of, long_date
from scans import heartbeats, planning, retired_models, schedule, settling, windows
from scans.calls import batches, money, pauses, queues, retries
from scans.models import Alert, Batch, Call, Heartbeat


@dataclass(frozen=True)
class IndustryStatus:
    industry: Industry
    latest: Window | None
    next_scan: datetime | None  # None when it is not on the schedule
    overdue: bool
    waiting_for: str = ""  # why a scan that is due has not started


@dataclass(frozen=True)
class WindowStatus:
    window: Window
    state: str  # running, capped or held
    asks: int
    answered: int
    failed: int
    cost: money.Spend
    why: list[str]
    next_steps: list[str]  # what the schedule will do about it
    retry_at: datetime | None
    deadline: datetime


@dataclass(frozen=True)
class PauseStatus:
    assistant: Assistant
    probe_at: datetime | None  # None while a probe is under way
    next_step: str


@dataclass(frozen=True)
class Status:
    industries: list[IndustryStatus]
    windows: list[WindowStatus]
    paused: list[PauseStatus]
    warnings: list[str]
    spent: money.Spend
    cap: Decimal
    left: Decimal
    schedule_alive: bool
    schedule_ran_at: datetime | None
    workers: list[Heartbeat] | None  # None without REDIS_URL, when none is needed
    unsent_alerts: list[Alert]


def gather() -> Status:
    latest = {window.industry_id: window for window in Window.objects.latest_of_each()}
    turns = {turn.industry.pk: turn for turn in schedule.turns(Industry.objects.all())}
    industries = [industry for industry in Industry.objects.select_related("client") if industry.pk in turns]
    asking = Batch.objects.filter(purpose=windows.PURPOSE, window__in=Window.objects.unfinished())
    return Status(
        industries=[_industry(turns[industry.pk], latest.get(industry.pk)) for industry in industries],
        windows=[_window(batch) for batch in asking.select_related("window__industry").order_by("id")],
        paused=[_pause(assistant) for assistant in Assistant.objects.exclude(paused="")],
        warnings=[
            *retired_models.warnings(),
            *map(queues.describe, queues.closed()),
            *filter(None, [planning.over_cap_warning()]),
            *planning.over_budget_warnings(),
        ],
        spent=money.spent_this_month(),
        cap=money.monthly_cap(),
        left=money.left_this_month(),
        schedule_alive=heartbeats.alive(Heartbeat.Role.SCHEDULE).exists(),
        schedule_ran_at=Heartbeat.objects.filter(role=Heartbeat.Role.SCHEDULE).aggregate(at=Max("at"))["at"],
        workers=list(heartbeats.alive(Heartbeat.Role.WORKER)) if settings.REDIS_URL else None,
        unsent_alerts=list(Alert.objects.filter(sent_at=None, posted_at=None).order_by("-id")),
    )


def _when(moment: datetime) -> str:
    return (
        f"on {long_date(moment)}, at {moment:%H:%M} UTC" if moment > timezone.now() else "as soon as it runs"
    )


def _industry(turn: schedule.ScheduledScan, latest: Window | None) -> IndustryStatus:
    industry = turn.industry
    if not industry.scheduled:
        return IndustryStatus(industry, latest, None, overdue=False)
    waiting_for = _obstacle(industry) if turn.is_due else ""
    return IndustryStatus(industry, latest, turn.due or timezone.now(), bool(turn.overdue_since), waiting_for)


def of_industry(industry: Industry) -> IndustryStatus:
    return _industry(schedule.turn_of(industry), industry.windows.in_use().newest_first().first())


def _obstacle(industry: Industry) -> str:
    if schedule.has_unfinished_window(industry):
        return "Its last window is unfinished."
    if schedule.is_checking_stores(industry):
        return "Its stores are being checked."
    try:
        schedule.panel_if_ready(industry)
    except UserError as error:
        return str(error)
    return ""


def _pause(assistant: Assistant) -> PauseStatus:
    probe_at = pauses.next_probe(assistant)
    if probe_at:
        step = f"The schedule tests it {_when(probe_at)}, and resumes it if it answers."
    elif pauses.probes_of([assistant]).exclude(stopped_by="").exists():
        step = "It is tested again when the monthly cap allows."
    else:
        step = "It is being tested now."
    return PauseStatus(assistant, probe_at, step)


def _window(batch: Batch) -> WindowStatus:
    window = batch.window
    assert window and batch.deadline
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
        why=why + settling.causes(window),
        next_steps=next_steps(batch),
        retry_at=_retry_at(batch),
        deadline=batch.deadline,
    )


def _retry_at(batch: Batch) -> datetime | None:
    """When the schedule will next send some of a held window's asks again, if it has any to send in time."""
    in_time = batch.retry_at and batch.deadline and max(batch.retry_at, timezone.now()) < batch.deadline
    return batch.retry_at if in_time and retries.ready_to_retry(batch).exists() else None


def next_steps(batch: Batch) -> list[str]:
    """What the schedule will do about a window's batch if nobody acts, in sentences."""
    window = batch.window
    assert window and batch.deadline
    if batch.expired and settings.HOLD_EXPIRED:
        return ["Its time has run out. Publish it as it is, or abandon it."]
    if batch.is_past_deadline:
        return [f"Its time has run out. The schedule {_outcome(batch)} as soon as it runs."]
    if window.status == Window.Status.HELD:
        steps = _retry_steps(window, batch)
    elif batch.stopped_by == Batch.Cap.MONTH:
        steps = ["The schedule resumes it when the monthly cap can pay for the rest."]
    elif batch.stopped_by == Batch.Cap.OWNER:
        steps = ["The schedule resumes it when the client’s monthly budget can pay for the rest."]
    elif batch.stopped_by:
        steps = ["It asks nothing more until you retry it."]
    else:
        return _running_steps(batch)
    return [*steps, f"If no more answers come, the schedule {_outcome(batch)} {_when(batch.deadline)}."]


def _running_steps(batch: Batch) -> list[str]:
    if batch.finish_errors >= batches.FINISH_TRIES:
        return ["It could not be published, and the schedule keeps trying. The log has the cause."]
    if queued := batch.calls.queued().count():
        late = batch.calls.queued().aggregate(at=Max("log__submission__late_at"))["at"]
        return [
            f"It waits for {count_of(queued, 'answer')} from the vendors’ cheaper queues."
            f" What has not come is asked at the normal price {_when(late)}."
        ]
    due = batch.calls.aggregate(at=Min("due_at"))["at"]
    if due and due > timezone.now() and not batch.calls.in_flight().exists():
        return [f"What got no reply is asked again {_when(due)}."]
    return []


def _retry_steps(window: Window, batch: Batch) -> list[str]:
    stranded = retired_models.stranded(window, batch)
    steps = [retired_models.fresh_window_advice(window, member) for member in stranded]
    if retry_at := _retry_at(batch):
        steps.append(f"The schedule retries it {_when(retry_at)}.")
    missed = batches.unanswered(batch.calls.all()).exclude(assistant__memberships__in=stranded)
    for assistant in Assistant.objects.filter(pk__in=missed.values("assistant")).exclude(paused=""):
        steps.append(f"The schedule asks {assistant.name} again when its pause ends.")
    return steps


def _outcome(batch: Batch) -> str:
    if settings.HOLD_EXPIRED:
        return "leaves it for you to publish or abandon"
    return "publishes it with a notice" if settling.is_half_answered(batch) else "abandons it"
