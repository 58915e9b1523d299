import sys
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.models import Industry, Window
from index.text.phrases import count_of
from scans import healing, settling, windows
from scans.alerts import send_alerts
from scans.calls import batches, money
from scans.calls.keys import require_keys
from scans.discovery import pilot
from scans.panel import choose_panel
from shortlist.cli.terminal import confirm_spending, say, table, warn
from shortlist.cli.watching import check_stores, probe_paused, scan_windows, top_of_ranking
from shortlist.management.base import ShortlistCommand, comma_list, dollars
from verification import stores


class Plan:
    """What scanning one industry would ask: a new window's questions, or what an unfinished one lacks."""

    def __init__(self, industry: Industry, named: list[str], *, economy: bool) -> None:
        self.industry, self.economy = industry, economy
        self.window = _unfinished(industry)
        if self.window and _is_settled_by_rule(self.window):
            self.window = None
        if not self.window:
            self.panel = choose_panel(industry, named)
            self.asks = windows.questions_to_ask(industry).items.count() * len(self.panel)
            self.cost = windows.estimate(industry, self.panel, economy=economy)
            return
        self.panel = [member.assistant for member in self.window.panel.all()]
        if named and {slug.lower() for slug in named} != {assistant.slug for assistant in self.panel}:
            raise UserError(
                f"{self.window} is unfinished, and its panel is fixed. Leave out --assistants to resume it,"
                " or give it up with --abandon."
            )
        settling.require_resumable(self.window)
        left = windows.missing_asks(self.window)
        require_keys(left.values_list("provider", flat=True))
        self.asks = left.count()
        self.cost = money.Spend.of(left.values_list("estimate", flat=True))

    def row(self) -> tuple[object, ...]:
        window = f"resumes {self.window.key}" if self.window else "new"
        return (
            self.industry.slug,
            window,
            ", ".join(assistant.slug for assistant in self.panel),
            self.asks,
            self.cost,
        )

    def begin(self, budget: Decimal | None) -> Window:
        if self.window:
            return settling.resume_window(window=self.window, budget=budget)
        return windows.open_window(
            industry=self.industry, panel=self.panel, budget=budget, economy=self.economy
        )


class Command(ShortlistCommand):
    help = "Check due stores, ask the assistants and publish a ranking. An unfinished window is resumed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industries", nargs="*", metavar="INDUSTRY")
        parser.add_argument("--all", action="store_true", help="every industry")
        parser.add_argument("--assistants", type=comma_list, default=[], metavar="A,B", help="the panel")
        parser.add_argument(
            "--budget", type=dollars, metavar="USD", help="the most that this command may spend"
        )
        parser.add_argument(
            "--economy", action="store_true", help="use the vendors’ cheaper queues, which can take hours"
        )
        parser.add_argument("--dry-run", action="store_true", help="show the estimate and stop")
        parser.add_argument("--yes", action="store_true", help="spend without asking")
        held = parser.add_argument_group("an unfinished or held window")
        action = held.add_mutually_exclusive_group()
        action.add_argument("--retry", action="store_true", help="resume it, and open no new window")
        action.add_argument("--publish", action="store_true", help="publish it as it is, with a notice")
        action.add_argument("--abandon", action="store_true", help="give it up")
        held.add_argument("--notice", default="", metavar="TEXT", help="your own words for that notice")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["notice"] and not options["publish"]:
            raise UserError("--notice goes with --publish.")
        industries = _industries(options["industries"], everything=options["all"])
        if options["retry"] or options["publish"] or options["abandon"]:
            industries = [industry for industry in industries if _unfinished(industry)]
            if not industries:
                raise UserError("There is no unfinished or held window.")
        if options["publish"] or options["abandon"]:
            self.decide(industries, options)
            return
        late = [window for window in map(_unfinished, industries) if window and _is_settled_by_rule(window)]
        for window in late:
            _settle(window, dry_run=options["dry_run"])
        if options["retry"]:
            industries = [
                industry
                for industry in industries
                if industry.pk not in {window.industry_id for window in late}
            ]
        if industries:
            self.scan(
                [
                    Plan(industry, options["assistants"], economy=options["economy"])
                    for industry in industries
                ],
                options,
            )
        if options["retry"] and any(window.status == Window.Status.ABANDONED for window in late):
            sys.exit(1)

    def decide(self, industries: list[Industry], options: dict[str, Any]) -> None:
        for window in filter(None, map(_unfinished, industries)):
            if options["dry_run"]:
                print(f"{window} would be {'published' if options['publish'] else 'abandoned'}.")
            elif options["publish"]:
                print(top_of_ranking(settling.publish_held(window=window, note=options["notice"])))
            else:
                print(f"{settling.abandon(window=window)} is abandoned.")

    def scan(self, plans: list[Plan], options: dict[str, Any]) -> None:
        total, budget = sum((plan.cost for plan in plans), money.Spend()), options["budget"]
        rows = [("Industry", "Window", "Assistants", "Requests", "Estimate"), *(plan.row() for plan in plans)]
        requests = count_of(sum(plan.asks for plan in plans), "request")
        estimate = (
            f"{table(rows, right=(3, 4))}\n{requests}, estimated at {total}."
            f" {money.in_dollars(money.left_this_month())} is left under this month’s cap."
        )
        (print if options["dry_run"] else say)(estimate)
        if new := [
            plan.industry.slug for plan in plans if not plan.window and pilot.is_offered(plan.industry)
        ]:
            say(
                "Before a first ranking, a pilot can look for brands that the roster lacks:"
                f" `shortlist discover {new[0] if len(new) == 1 else 'INDUSTRY'} --pilot`."
            )
        limit = min(money.left_this_month(), settings.SCAN_CAP * len(plans) if budget is None else budget)
        if total.against_cap > limit:
            warn(
                f"That is more than the {money.in_dollars(limit)} allowed. The scan will stop there, and can be resumed."
            )
        for plan in plans:
            if why := batches.over_budget(plan.industry, plan.cost.against_cap):
                warn(f"{why} {'It will stop at the budget.' if plan.window else 'It will not start.'}")
        if options["dry_run"]:
            return
        confirm_spending(yes=options["yes"])

        check_stores(stores.track(stores.domains_of(plan.industry for plan in plans if not plan.window)))
        probe_paused({assistant for plan in plans if not plan.window for assistant in plan.panel})
        opened, refusals = [], []
        for plan in plans:
            try:
                opened.append(plan.begin(_share(budget, plan.cost, total)))
            except UserError as error:
                refusals.append(str(error))
        published = scan_windows(opened) if opened else False
        send_alerts()
        if refusals:
            raise UserError("\n".join(dict.fromkeys(refusals)))
        if not published:
            sys.exit(1)


def _is_settled_by_rule(window: Window) -> bool:
    return not settings.HOLD_EXPIRED and windows.asks_of(window).is_past_deadline


def _settle(window: Window, *, dry_run: bool) -> None:
    """Do what the schedule would have done with a window that has run out of time."""
    batch = windows.asks_of(window)
    late = f"{window} opened more than {windows.HOURS} hours ago"
    if dry_run:
        say(
            f"{late}, and would be {'published with a notice' if settling.is_half_answered(batch) else 'abandoned'}."
        )
        return
    healing.expire(batch=batch)
    window.refresh_from_db()
    say(f"{late}, so nothing more is asked for it. It is now {window.status}.")


def _industries(names: list[str], *, everything: bool) -> list[Industry]:
    if bool(names) == everything:
        raise UserError("Name the industries to scan, or give --all.")
    if not everything:
        return list(dict.fromkeys(map(get_industry, names)))
    if not (industries := list(Industry.objects.active())):
        raise UserError("No industry is loaded. Try `shortlist load --starter`.")
    return industries


def _unfinished(industry: Industry) -> Window | None:
    return industry.windows.unfinished().filter(kind__in=[Window.Kind.SCAN, Window.Kind.PILOT]).first()


def _share(budget: Decimal | None, cost: money.Spend, total: money.Spend) -> Decimal | None:
    if budget is None or not total.against_cap:
        return budget
    return (budget * cost.against_cap / total.against_cap).quantize(money.MICRO, "ROUND_DOWN")
