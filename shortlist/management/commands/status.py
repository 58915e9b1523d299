import socket
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser

from index.errors import UserError
from index.text.phrases import count_of
from index.windows.exports import to_json
from scans import heartbeats
from scans.calls import money
from scans.models import Heartbeat
from scans.status import IndustryStatus, Status, gather
from shortlist.cli.terminal import table
from shortlist.management.base import ShortlistCommand
from shortlist.site import health

SHOWN_ALERTS = 5


class Command(ShortlistCommand):
    help = "Show the schedule, unfinished windows, paused assistants and this month’s spend."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=["text", "json"], default="text")
        parser.add_argument(
            "--check",
            choices=Heartbeat.Role.values,
            help="only exit non-zero unless the schedule, or a worker on this host, is alive",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["check"]:
            _check(Heartbeat.Role(options["check"]))
        elif options["format"] == "json":
            print(to_json(_data(gather(), health.broker())), end="")
        else:
            print("\n".join(_lines(gather(), health.broker())))


def _check(role: Heartbeat.Role) -> None:
    alive = heartbeats.alive(role)
    if not (alive.filter(host=socket.gethostname()) if role == Heartbeat.Role.WORKER else alive):
        raise UserError(f"No {role} has reported in the last {heartbeats.SILENCE.seconds} seconds.")


def _lines(status: Status, broker: str) -> Iterator[str]:
    needed = "`shortlist up`" if status.workers is None else "`shortlist beat` and `shortlist worker`"
    ran = f"last ran {_time(status.schedule_ran_at)}" if status.schedule_ran_at else "has never run"
    yield (
        "Schedule: running" if status.schedule_alive else f"Schedule: stopped, and {ran}. It needs {needed}."
    )
    if status.workers is not None:
        yield f"Workers: {len(status.workers) or 'none. Start `shortlist worker`.'}"
        yield f"Broker: {broker}"
    cap, left = money.in_dollars(status.cap), money.in_dollars(status.left)
    yield f"Spent this month: {status.spent}, with {left} left under the cap of {cap}"
    for pause in status.paused:
        yield f"{pause.assistant.name} is paused: {pause.assistant.paused} {pause.next_step}"
    for warning in status.warnings:
        yield f"Warning: {warning}"
    if alerts := status.unsent_alerts:
        yield f"{count_of(len(alerts), 'alert')} not mailed:"
        yield from (f"  {_time(alert.created_at)}  {alert.subject}" for alert in alerts[:SHOWN_ALERTS])

    rows = [
        (
            industry.industry.slug,
            industry.latest.key if industry.latest else "none",
            _next_scan(industry),
            ", ".join(["private"] * industry.industry.private + ["overdue"] * industry.overdue),
        )
        for industry in status.industries
    ]
    yield ""
    yield table([("Industry", "Latest", "Next scan", ""), *rows]) if rows else "No industry is loaded."
    for industry in status.industries:
        if industry.waiting_for:
            yield f"{industry.industry.slug} is waiting. {industry.waiting_for}"
    for window in status.windows:
        progress = f"{window.answered} of {count_of(window.asks, 'request')} answered, {window.failed} failed"
        yield f"\n{window.window} is {window.state}: {progress}, cost {window.cost}"
        yield from (f"  {reason}" for reason in [*window.why, *window.next_steps])


def _next_scan(industry: IndustryStatus) -> str:
    if industry.waiting_for:
        return "waiting"
    return _time(industry.next_scan) if industry.next_scan else "not scheduled"


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def _data(status: Status, broker: str) -> dict[str, Any]:
    return {
        "schedule": {"alive": status.schedule_alive, "ran_at": _iso(status.schedule_ran_at)},
        "workers": status.workers and [{"host": worker.host, "pid": worker.pid} for worker in status.workers],
        "broker": broker,
        "month": {"cost": _cost(status.spent), "cap": float(status.cap), "left": float(status.left)},
        "paused": [
            {
                "assistant": pause.assistant.slug,
                "why": pause.assistant.paused,
                "probe_at": _iso(pause.probe_at),
            }
            for pause in status.paused
        ],
        "warnings": status.warnings,
        "unsent_alerts": [
            {"subject": alert.subject, "at": _iso(alert.created_at)} for alert in status.unsent_alerts
        ],
        "industries": [
            {
                "industry": industry.industry.slug,
                "latest": industry.latest.key if industry.latest else None,
                "next_scan": _iso(industry.next_scan),
                "private": industry.industry.private,
                "overdue": industry.overdue,
                "waiting_for": industry.waiting_for or None,
            }
            for industry in status.industries
        ],
        "windows": [
            {
                "industry": window.window.industry.slug,
                "window": window.window.key,
                "id": window.window.pk,
                "state": window.state,
                "asks": window.asks,
                "answered": window.answered,
                "failed": window.failed,
                "cost": _cost(window.cost),
                "why": window.why,
                "next": window.next_steps,
                "retry_at": _iso(window.retry_at),
                "deadline": _iso(window.deadline),
            }
            for window in status.windows
        ],
    }


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def _cost(spend: money.Spend) -> dict[str, Any]:
    known = None if spend.unknown and not spend.known else float(spend.known)
    return {"usd": known, "unknown_calls": spend.unknown}
