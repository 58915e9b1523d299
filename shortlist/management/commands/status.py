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
from scans.models import Pulse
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
            choices=Pulse.Role.values,
            help="only exit non-zero unless the schedule, or a worker on this host, is alive",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["check"]:
            _check(Pulse.Role(options["check"]))
        elif options["format"] == "json":
            print(to_json(_data(gather(), health.broker())), end="")
        else:
            print("\n".join(_lines(gather(), health.broker())))


def _check(role: Pulse.Role) -> None:
    alive = heartbeats.alive(role)
    if not (alive.filter(host=socket.gethostname()) if role == Pulse.Role.WORKER else alive):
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
        yield from (f"  {_time(each.created_at)}  {each.subject}" for each in alerts[:SHOWN_ALERTS])

    rows = [
        (
            each.industry.slug,
            each.latest.key if each.latest else "none",
            _next_scan(each),
            "overdue" if each.overdue else "",
        )
        for each in status.industries
    ]
    yield ""
    yield table([("Industry", "Latest", "Next scan", ""), *rows]) if rows else "No industry is loaded."
    for industry in status.industries:
        if industry.waiting_for:
            yield f"{industry.industry.slug} is waiting. {industry.waiting_for}"
    for each in status.windows:
        progress = f"{each.answered} of {count_of(each.asks, 'request')} answered, {each.failed} failed"
        yield f"\n{each.window} is {each.state}: {progress}, cost {each.cost}"
        yield from (f"  {reason}" for reason in [*each.why, *each.next_steps])


def _next_scan(industry: IndustryStatus) -> str:
    if industry.waiting_for:
        return "waiting"
    return _time(industry.next_scan) if industry.next_scan else "not scheduled"


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def _data(status: Status, broker: str) -> dict[str, Any]:
    return {
        "schedule": {"alive": status.schedule_alive, "ran_at": _iso(status.schedule_ran_at)},
        "workers": status.workers and [{"host": each.host, "pid": each.pid} for each in status.workers],
        "broker": broker,
        "month": {"cost": _cost(status.spent), "cap": float(status.cap), "left": float(status.left)},
        "paused": [
            {"assistant": each.assistant.slug, "why": each.assistant.paused, "probe_at": _iso(each.probe_at)}
            for each in status.paused
        ],
        "warnings": status.warnings,
        "unsent_alerts": [
            {"subject": each.subject, "at": _iso(each.created_at)} for each in status.unsent_alerts
        ],
        "industries": [
            {
                "industry": each.industry.slug,
                "latest": each.latest.key if each.latest else None,
                "next_scan": _iso(each.next_scan),
                "overdue": each.overdue,
                "waiting_for": each.waiting_for or None,
            }
            for each in status.industries
        ],
        "windows": [
            {
                "industry": each.window.industry.slug,
                "window": each.window.key,
                "id": each.window.pk,
                "state": each.state,
                "asks": each.asks,
                "answered": each.answered,
                "failed": each.failed,
                "cost": _cost(each.cost),
                "why": each.why,
                "next": each.next_steps,
                "retry_at": _iso(each.retry_at),
                "deadline": _iso(each.deadline),
            }
            for each in status.windows
        ],
    }


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


def _cost(spend: money.Spend) -> dict[str, Any]:
    known = None if spend.unknown and not spend.known else float(spend.known)
    return {"usd": known, "unknown_calls": spend.unknown}
