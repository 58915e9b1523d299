from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.catalog.catalog_rules import find_industry
from index.catalog.changes import Edit, Outcome, change_catalog
from index.catalog.corrections.models import Change
from index.catalog.loading import USUAL_REASON, Load
from index.catalog.starter import LoadStarter
from index.errors import UserError
from index.files.catalog import read_catalog, starter_files
from index.text.phrases import count_of
from shortlist.cli.terminal import ask, warn
from shortlist.management.base import ShortlistCommand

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

    def handle(self, *args: Any, **options: Any) -> None:
        if options["starter"] and settings.SIMULATED:
            raise UserError("The starter catalog names real brands, which must not get simulated figures.")
        if not options["starter"] and not options["files"]:
            raise UserError("Name the files to load, or give --starter.")
        reason = " ".join(options["reason"].split()) or USUAL_REASON
        if len(reason) > LONGEST_REASON:
            raise UserError(f"--reason is longer than {LONGEST_REASON} characters.")
        catalog = read_catalog(options["files"], industry=options["industry"])
        edit: Edit = Load(catalog, options["open"])
        is_update, preview = False, None
        if options["starter"]:
            starter = read_catalog(starter_files())
            edit = LoadStarter(starter, catalog, options["open"])
            is_update = any(find_industry(row.slug) for row in starter.industries)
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


def _describe(outcome: Outcome, lines: list[str]) -> None:
    if lines:
        print("Changes, which apply from each industry’s next window:", *lines, sep="\n  ", flush=True)
    for warning in outcome.warnings:
        warn(warning)
