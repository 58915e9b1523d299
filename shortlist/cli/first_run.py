"""The questions that the first run of `up` asks: a budget, a plan that fits it, and the industries."""

import select
import sys
from argparse import ArgumentTypeError
from collections.abc import Sequence

from django.conf import settings

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.models import Industry
from index.text.phrases import count_of
from scans import planning, windows
from scans.calls import money
from scans.discovery import pilot
from scans.panel import askable, choose_panel
from shortlist.cli import live_check
from shortlist.cli.plan_text import options_text
from shortlist.cli.terminal import ask, confirm_spending, say, table, warn
from shortlist.management.base import dollars


def set_up(*, is_new: bool, yes: bool, has_budget: bool) -> list[Industry]:
    """Ask what to scan, put it on the schedule, and return those industries."""
    industries = planning.scannable()
    if is_new and (yes or not sys.stdin.isatty()):
        say("To test your keys with a few real calls, run `shortlist doctor --live`.")
    if yes or not industries:
        return switch_on(industries[:1] if is_new else [], yes=yes)
    if not sys.stdin.isatty():
        # A service's input may stay open and silent, and the site must still come up.
        is_piped = is_new and select.select([sys.stdin], [], [], 2)[0]
        # A script answers by position, so it is asked only for the industries. It can pass --budget.
        return switch_on(_choose_industries(industries) if is_piped else [], yes=False)

    if settings.MONTHLY_CAP_IS_SET:
        budget = money.in_dollars(money.monthly_cap())
        say(f"\nYour monthly budget is {budget}. To change it, edit SHORTLIST_MONTHLY_CAP and start again.")
    elif not has_budget:
        _ask_budget()
    if is_new:
        _offer_live_check()
    option = _choose_option(industries)
    if not option:
        return _offer_pilots(switch_on(_choose_industries(industries), yes=False))
    first = option.groups[0]
    if (count := len(first.industries)) < len(industries):
        say(table(list(enumerate((industry.slug for industry in industries), 1)), right=(0,)))
        which = f"Which industries get the {first.panel.name}?" if option.groups[1:] else "Which industries?"
        question = f"{which} {count} fit. (numbers or names, or Enter for the first {count})"
        option = planning.with_first(
            option, _ask_industries(question, industries, default=list(first.industries))
        )
    if option.industries:
        _confirm(option)
        planning.adopt(option=option, among=industries)
    return _offer_pilots(option.industries)


def _offer_pilots(industries: list[Industry]) -> list[Industry]:
    """Start pilots of the new industries if they are wanted. Their first scans then wait for them."""
    if new := [industry for industry in industries if pilot.is_offered(industry)]:
        say(f"\n{pilot.describe(new)}")
        if _is_wanted("Run one before each first scan?"):
            for industry in new:
                try:
                    pilot.start(industry=industry)
                except UserError as error:
                    warn(f"{industry} gets no pilot. {error}")
    return industries


def _is_wanted(question: str) -> bool:
    return (ask(f"{question} [y/N]") or "").lower() in ("y", "yes")


def _confirm(option: planning.Option) -> None:
    for group in option.groups:
        say(f"{group.panel.name}: {', '.join(map(str, group.industries)) or 'none'}.")
    say(f"Scanning them now and {option.cadence} should cost about {money.in_dollars(option.cost)} a month.")
    if note := planning.clients_note():
        say(note)
    if extra := planning.Pricer().first_scans_extra(option.groups):
        say(
            f"First scans do not wait in the cheaper queues, which adds about {money.in_dollars(extra)}, once."
        )
    say("To spread the scans over the calendar, the next few may come up to four days early.")
    if option.cost + extra > (cap := money.monthly_cap()):
        subject = "That is" if option.cost > cap else "The first month may cost"
        warn(
            f"{subject} more than the budget of {money.in_dollars(cap)}, so once it is used up, scans wait for the"
            " next month."
        )
    confirm_spending(yes=False)


def _offer_live_check() -> None:
    say(f"\n{live_check.description()}")
    if not _is_wanted("Run it before the first scan?"):
        say("You can run it later with `shortlist doctor --live`.")
        return
    try:
        if not live_check.run():
            warn("Part of the live check failed, and a scan may fail in the same way. Ctrl-C stops here.")
    except UserError as error:
        warn(str(error))


def _ask_budget() -> None:
    question = (
        f"\nWhat is your monthly budget, in US dollars? (Enter for {money.in_dollars(money.monthly_cap())})"
    )
    while answer := ask(question):
        try:
            money.set_budget(dollars(answer))
        except ArgumentTypeError as error:
            say(f"{error}.")
        else:
            return


def _choose_option(industries: Sequence[Industry]) -> planning.Option | None:
    budget = money.monthly_cap()
    options = planning.options(industries, budget)
    cost = planning.Pricer().schedule_cost([*industries, *planning.scheduled_clients()])
    say(
        f"\nScheduling {count_of(len(industries), 'industry')} would cost about {money.in_dollars(cost)} a month."
    )
    say(options_text(options, budget=budget, total=len(industries)))
    numbered = {str(number): option for number, option in enumerate(options, 1)}
    while options and (answer := ask("\nWhich plan? (a number, or Enter to choose industries yourself)")):
        if not (option := numbered.get(answer)):
            say(f"Enter a number from 1 to {len(options)}.")
        elif needs := option.needs:
            say(f"That plan needs {' and '.join(needs)}. Set it and start again, or choose another.")
        else:
            return option
    return None


def _choose_industries(industries: list[Industry]) -> list[Industry]:
    panel = askable()
    say(f"\nWhat one scan should cost, asking {', '.join(map(str, panel))}:")
    rows = [
        (number, industry.slug, windows.estimate(industry, panel))
        for number, industry in enumerate(industries, 1)
    ]
    say(table(rows, right=(0, 2)))
    question = "Which should be scanned, now and on the schedule? (numbers, names, “all”, or Enter for none)"
    return _ask_industries(question, industries, default=[])


def _ask_industries(question: str, industries: list[Industry], *, default: list[Industry]) -> list[Industry]:
    numbered = {str(number): industry for number, industry in enumerate(industries, 1)}
    while answer := ask(question):
        if answer.lower() in ("all", "none"):
            return industries if answer.lower() == "all" else []
        try:
            chosen = [numbered.get(word) or get_industry(word) for word in answer.replace(",", " ").split()]
        except UserError as error:
            say(str(error))
        else:
            return list(dict.fromkeys(chosen))
    return default


def switch_on(industries: list[Industry], *, yes: bool) -> list[Industry]:
    """Show what scheduling these industries should cost, and do it once that is confirmed."""
    if not industries:
        return []
    cost = sum((windows.estimate(industry, choose_panel(industry)) for industry in industries), money.Spend())
    say(
        f"The first round of scans of {', '.join(map(str, industries))} should cost about {cost}. The schedule"
        f" repeats it while Shortlist runs, and stops at {money.in_dollars(money.monthly_cap())} a month."
    )
    if warning := planning.over_cap_warning(list({*planning.scheduled(), *industries})):
        warn(warning)
    for warning in planning.over_budget_warnings(industries):
        warn(warning)
    confirm_spending(yes=yes)
    planning.switch_on(industries=industries)
    return industries
