"""What the clients cost, alone and beside the public index, and putting them on and off the schedule."""

from collections.abc import Sequence

from django.db import transaction

from index.locks import lock_industries
from index.models import Industry
from index.text.phrases import count_of
from scans import planning, schedule, windows
from scans.calls.money import in_dollars, monthly_cap
from scans.panel import choose_panel


def budget_text(client: Industry) -> str:
    return "None" if client.monthly_budget is None else in_dollars(client.monthly_budget)


def summary(adding: Sequence[Industry] = ()) -> list[str]:
    """The month's total, as it would be with these clients on the schedule too."""
    industries = list(dict.fromkeys([*adding, *planning.scheduled()]))
    clients, pricer = [industry for industry in industries if industry.private], planning.Pricer()
    total, own = pricer.schedule_cost(industries), pricer.schedule_cost(clients)
    line = (
        f"The schedule {'would' if adding else 'should'} cost about {in_dollars(total)} a month, against a cap of"
        f" {in_dollars(monthly_cap())}: {in_dollars(own)} for {count_of(len(clients), 'client')}, and"
        f" {in_dollars(total - own)} for the public index."
    )
    warnings = [planning.over_cap_warning(industries), *planning.over_budget_warnings(clients)]
    return [line, *filter(None, warnings)]


def resuming(clients: Sequence[Industry]) -> list[str]:
    """What resuming these clients would spend. A UserError says why one cannot be scanned."""
    lines = []
    for client in clients:
        panel = choose_panel(client)
        cost = windows.estimate(client, panel, economy=schedule.uses_queues(client))
        first = "now" if schedule.turn_of(client).is_due else "when it is due"
        lines.append(
            f"{client.slug} will be scanned {first}, and then every {count_of(client.cadence_days, 'day')}, asking"
            f" {', '.join(map(str, panel))}. The next scan should cost about {cost}."
        )
    return [*lines, *summary(clients)]


@transaction.atomic
def pause(client: Industry) -> str:
    lock_industries([client.pk])
    Industry.objects.filter(pk=client.pk).update(scheduled=False)
    running = " The scan that has begun will finish." if schedule.has_unfinished_window(client) else ""
    return f"{client.slug} is paused. Its link still works.{running}"


def resume(client: Industry) -> str:
    planning.switch_on(industries=[client])
    return f"{client.slug} is on the schedule."
