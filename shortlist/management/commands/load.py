from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.catalog.changes import Edit, Outcome, change_catalog
from index.catalog.clients import LoadFiles
from index.catalog.corrections.models import Change
from index.catalog.loading import USUAL_REASON, Load
from index.catalog.starter import LoadStarter
from index.errors import UserError
from index.files.catalog import read_catalog, starter_files
from index.files.records import Terms
from index.models import Industry
from index.text.phrases import count_of
from scans import planning
from shortlist.cli.terminal import ask, say, warn
from shortlist.management.base import ShortlistCommand, comma_list, dollars, positive

LONGEST_REASON = Change._meta.get_field("reason").max_length or 0


class Command(ShortlistCommand):
    help = "Add or update industries, questions and brands from CSV, XLSX or TOML files."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
        parser.add_argument("--starter", action="store_true", help="the bundled, model-written catalog")
        parser.add_argument("--yes", action="store_true", help="apply starter updates without asking")
        parser.add_argument("--industry", default="", metavar="NAME", help="for rows that name no industry")
        parser.add_argument("--open", action="store_true", help="rank every brand, with no store check")
        parser.add_argument("--dry-run", action="store_true", help="say what would change, and write nothing")
        parser.add_argument(
            "--reason", default="", metavar="TEXT", help="why, for the public log of changes to brands"
        )
        private = parser.add_argument_group("for a client")
        private.add_argument("--private", action="store_true", help="show it only under a secret link")
        private.add_argument(
            "--client", default="", metavar="BRAND", help="which of its brands is the client"
        )
        private.add_argument(
            "--assistants", type=comma_list, metavar="A,B", help="the panel that its scans ask"
        )
        private.add_argument("--cadence", type=positive, metavar="DAYS", help="days between its scans")
        private.add_argument(
            "--budget", type=dollars, metavar="USD", help="the most that it may cost a month"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["starter"] and settings.SIMULATED:
            raise UserError("The starter catalog names real brands, which must not get simulated figures.")
        if not options["starter"] and not options["files"]:
            raise UserError("Name the files to load, or give --starter.")
        reason = " ".join(options["reason"].split()) or USUAL_REASON
        if len(reason) > LONGEST_REASON:
            raise UserError(f"--reason is longer than {LONGEST_REASON} characters.")
        catalog = read_catalog(options["files"], industry=options["industry"], private=_terms(options))
        edit: Edit = Load(catalog, options["open"])
        is_update, preview = False, None
        if options["starter"]:
            starter = read_catalog(starter_files())
            edit = LoadStarter(starter, catalog, options["open"])
            is_update = (
                Industry.objects.visible().filter(slug__in=[row.slug for row in starter.industries]).exists()
            )
        edit = LoadFiles(edit, catalog.private)
        if is_update and not (options["yes"] or options["dry_run"]):
            preview = change_catalog(edit, reason=reason, dry_run=True)
            _describe(preview, preview.lines)
            if preview.lines and (ask("Apply these changes? [y/N]") or "").lower() not in ("y", "yes"):
                raise UserError(
                    "Not confirmed, so nothing was changed. Add --yes to go ahead without being asked."
                )
        outcome = change_catalog(
            edit,
            reason=reason,
            dry_run=options["dry_run"],
            only_if=lambda outcome: not preview or outcome.digest == preview.digest,
        )
        if preview and not outcome.saved:
            raise UserError(
                "The catalog changed while you were asked, so nothing was loaded. Run this again."
            )
        if not preview:
            _describe(outcome, outcome.lines if is_update or options["dry_run"] else outcome.industry_lines)
        print(f"Read {count_of(len(outcome.industries), 'industry')}.")
        for change, number in (+outcome.counts).items():
            print(f"  {change.capitalize()}: {number}")
        if outcome.logged:
            print(f"  Entries in the public log of corrections: {len(outcome.logged)}")
        if options["dry_run"]:
            print("This was a dry run: nothing was written.")
        elif not +outcome.counts:
            print("Nothing changed.")
        clients = [industry for industry in outcome.industries if industry.private and outcome.saved]
        for warning in planning.over_budget_warnings(clients):
            warn(warning)
        for industry in clients:
            if not industry.scheduled:
                slug = industry.slug
                say(f"{slug} is paused. Start its scans with `shortlist clients resume {slug}`.")


def _terms(options: dict[str, Any]) -> Terms | None:
    if not options["private"]:
        for flag in ("client", "assistants", "cadence", "budget"):
            if options[flag] not in (None, ""):
                raise UserError(f"--{flag} is for a private industry. Add --private.")
        return None
    if options["starter"]:
        raise UserError("The starter catalog is public. Load it without --private, in a command of its own.")
    panel = options["assistants"] and tuple(slug.lower() for slug in options["assistants"])
    try:
        return Terms(options["client"].strip(), panel, options["cadence"], options["budget"])
    except ValueError as error:
        raise UserError(f"Not loaded: {error}") from None


def _describe(outcome: Outcome, lines: list[str]) -> None:
    if lines:
        print("Changes, which apply from each industry’s next window:", *lines, sep="\n  ", flush=True)
    for message in outcome.messages:
        say(message)
    for warning in outcome.warnings:
        warn(warning)
