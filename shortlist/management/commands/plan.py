from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.errors import UserError
from index.models import Industry
from index.text.phrases import count_of
from index.windows.exports import to_json
from scans import planning
from scans.calls import money
from shortlist.cli.plan_text import options_text
from shortlist.cli.terminal import warn
from shortlist.management.base import ShortlistCommand, dollars


class Command(ShortlistCommand):
    help = "Show what the schedule costs a month, and the panels and cadences that fit a budget."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--budget", type=dollars, metavar="USD", help="a month; by default, the cap")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *args: Any, **options: Any) -> None:
        budget = money.monthly_cap() if options["budget"] is None else options["budget"]
        scheduled = planning.scheduled()
        public = [industry for industry in scheduled if not industry.private] or planning.scannable()
        if not (industries := scheduled or public or list(Industry.objects.filter(private=True))):
            raise UserError("No industry is loaded. Try `shortlist load --starter`.")
        if not all(map(planning.panel_of, industries)):
            raise UserError("No assistant is enabled. Enable one in the admin.")
        pricer = planning.Pricer()
        cost, fitting = pricer.schedule_cost(industries), planning.options(public, budget)
        if pricer.has_unknown_prices:
            warn(
                f"A model has no known price, so each of its calls counts as {money.in_dollars(money.STAND_IN)}."
            )

        if options["format"] == "json":
            data = {
                "budget": float(budget),
                "scheduled": bool(scheduled),
                "industries": [industry.slug for industry in industries],
                "monthly_cost": float(cost),
                "clients_cost": float(pricer.schedule_cost([row for row in industries if row.private])),
                "fits": cost <= budget,
                "unknown_prices": pricer.has_unknown_prices,
                "options": [_option_data(option) for option in fitting],
            }
            print(to_json(data), end="")
            return
        print(_summary(len(industries), cost, budget, is_scheduled=bool(scheduled)), end="\n\n")
        print(
            options_text(fitting, budget=budget, total=len(public))
            if public
            else "No public industry is loaded."
        )
        print("\nThese are estimates for a 31-day month, with discovery and labels.")
        if settings.ECONOMY:
            print("They use the prices of the cheaper queues.")
        for number, option in enumerate(fitting, 1):
            if extra := pricer.first_scans_extra(option.groups):
                over = (
                    " That is over the budget, so some scans would wait."
                    if option.cost + extra > budget
                    else ""
                )
                print(
                    f"Plan {number}’s first month costs about {money.in_dollars(option.cost + extra)}, since first"
                    f" scans ask at once.{over}"
                )
        print("Audits and studies come out of the same cap. Apply a plan in the admin, under Industries.")


def _summary(count: int, cost: Decimal, budget: Decimal, *, is_scheduled: bool) -> str:
    industries = count_of(count, "industry")
    if is_scheduled:
        subject = f"The schedule, with {industries}, should cost"
    else:
        subject = f"Nothing is on the schedule. Scheduling the {industries} loaded would cost"
    verdict = "fits" if cost <= budget else "is more than"
    return f"{subject} about {money.in_dollars(cost)} a month. That {verdict} the budget of {money.in_dollars(budget)}."


def _option_data(option: planning.Option) -> dict[str, Any]:
    groups: list[dict[str, Any]] = [
        {
            "panel": group.panel.name,
            "assistants": [
                {"name": member.name, "provider": member.provider, "model": member.model}
                for member in group.panel.members
            ],
            "cadence_days": group.cadence_days,
            "industries": [industry.slug for industry in group.industries],
        }
        for group in option.groups
    ]
    return {
        "panel": option.name,
        "assistants": [assistant for group in groups for assistant in group["assistants"]],
        "cadence_days": option.cadence_days,
        "industries": [industry.slug for industry in option.industries],
        "monthly_cost": float(option.cost),
        "gives_up": " ".join(group.panel.gives_up for group in option.groups).strip(),
        "needs": option.needs,
        "groups": groups,
    }
