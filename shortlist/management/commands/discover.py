import json
import sys
from typing import Any

from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.models import Industry, Window
from scans import settling
from scans.alerts import send_alerts
from scans.calls import money, small_model
from scans.discovery import coverage, name_extraction, pilot
from scans.discovery.models import Candidate
from scans.models import Batch, Call
from shortlist.cli.terminal import confirm_spending, say, table, warn
from shortlist.cli.watching import find_stores, make_calls
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "Find new brands in a window’s answers. Scans do this automatically."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument("--window", metavar="ID", help="default: latest")
        parser.add_argument(
            "--no-model", action="store_true", help="spend nothing: use the answers’ layout and product cards"
        )
        parser.add_argument(
            "--pilot",
            action="store_true",
            help="before a first ranking, ask the cheapest assistant for answers",
        )
        parser.add_argument("--yes", action="store_true", help="spend without asking")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *args: Any, **options: Any) -> None:
        industry, finished = get_industry(options["industry"]), True
        if options["pilot"] and (options["window"] or options["no_model"]):
            raise UserError("--pilot asks for new answers, so it goes with neither --window nor --no-model.")
        window = (
            _run_pilot(industry, yes=options["yes"])
            if options["pilot"]
            else _window(industry, options["window"])
        )
        if options["pilot"]:
            finished = not Batch.objects.filter(window=window).exclude(stopped_by="").exists()
        elif options["no_model"] or not small_model.readers():
            if not options["no_model"]:
                warn(
                    "No assistant has both a key and a small model, so names come from the answers’ structure."
                )
            name_extraction.read_structure(window=window)
        else:
            finished = _read_with_model(window, yes=options["yes"])
        find_stores([window])

        candidates = Candidate.objects.named_in(window).select_related("brand")
        if options["format"] == "json":
            print(json.dumps([_data(candidate) for candidate in candidates], ensure_ascii=False, indent=2))
        elif candidates:
            rows = [
                (
                    candidate.name,
                    candidate.named,
                    candidate.get_status_display(),
                    candidate.domain,
                    candidate.parent,
                )
                for candidate in candidates
            ]
            print(table([("Name", "Answers", "Status", "Domain", "May be an alias of"), *rows], right=(1,)))
        elif finished:
            print(f"No new names were found in {window}.")
        if options["format"] == "text" and (share := coverage.describe(window)):
            print(f"Named brands that its roster held: {share}.")
        if not finished:
            sys.exit(1)


def _window(industry: Industry, key: str | None) -> Window:
    public = industry.windows.in_use().newest_first()
    if window := (public if key in (None, "latest") else public.filter(key=key)).first():
        name_extraction.check_readable(window)
        return window
    if keys := list(public.values_list("key", flat=True)[:10]):
        raise UserError(
            f"{industry.slug} has no published window {key!r}. Its latest are: {', '.join(keys)}."
        )
    raise UserError(f"{industry.slug} has no published window. Make one with `shortlist scan` or `ingest`.")


def _run_pilot(industry: Industry, *, yes: bool) -> Window:
    """Start the industry's pilot or resume it, and read its answers."""
    say(pilot.describe([industry]))
    confirm_spending(yes=yes)
    begun = pilot.unfinished(industry)
    window = settling.resume_window(window=begun, budget=None) if begun else pilot.start(industry=industry)
    make_calls(Batch.objects.filter(window=window))  # the reading too, which begins when the asking ends
    send_alerts()
    for cause in settling.causes(window):
        warn(f"Some requests got no answer. {cause}")
    if capped := Batch.objects.filter(window=window).exclude(stopped_by="").first():
        warn(f"It stopped at {capped.get_stopped_by_display()}. Raise the cap and run it again.")
    elif not window.answers.exists():
        raise UserError("The pilot got no answers.")
    return window


def _read_with_model(window: Window, *, yes: bool) -> bool:
    """Read the window with a model. Returns False if a spending cap stopped it."""
    estimate = name_extraction.estimate(window)
    if estimate == money.Spend():
        say(f"A model has already read {window}.")
    else:
        left = money.in_dollars(money.left_this_month())
        say(f"Reading {window} is estimated at {estimate}. {left} is left under this month’s cap.")
        confirm_spending(yes=yes)
    batch = name_extraction.read_with_model(window=window)
    make_calls(Batch.objects.filter(pk=batch.pk), "Reading the answers")
    send_alerts()
    batch.refresh_from_db()
    if batch.stopped_by:
        warn(
            f"It stopped at {batch.get_stopped_by_display()}. Raise the cap and run it again, or add --no-model."
        )
    elif name_extraction.unread(window) and (failed := batch.calls.filter(state=Call.State.FAILED).last()):
        warn(f"Some answers were read only for their structure, since a call failed: {failed.detail}")
    return not batch.stopped_by


def _data(candidate: Candidate) -> dict[str, Any]:
    return {
        "name": candidate.name,
        "answers": candidate.named,
        "status": candidate.status,
        "kind": candidate.kind,
        "domain": candidate.domain or None,
        "alias_of": candidate.parent or None,
        "strict": candidate.strict,
        "brand": candidate.brand and candidate.brand.slug,
        "reason": candidate.reason,
    }
