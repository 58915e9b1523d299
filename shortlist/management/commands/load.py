import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import transaction

from index.catalog.catalog_rules import find_industry
from index.catalog.consequences import Consequences
from index.catalog.corrections.models import Change
from index.catalog.load_previews import preview_load
from index.catalog.loading import Loaded, load
from index.catalog.log import change_brands
from index.catalog.starter import load_starter
from index.errors import UserError
from index.files.catalog import read_catalog, starter_files
from index.models import Brand
from index.text.phrases import count_of
from shortlist.cli.terminal import ask, warn
from shortlist.management.base import ShortlistCommand

USUAL_REASON = "The publisher updated the catalog from a file."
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
        run = partial(load, catalog=catalog, open=options["open"])
        vetted = []
        if options["starter"]:
            starter = read_catalog(starter_files())
            vetted = starter.brands
            run = partial(load_starter, starter=starter, extra=catalog, open=options["open"])
            if any(find_industry(row.slug) for row in starter.industries):
                _preview(run, Consequences(vetted), confirm=not (options["yes"] or options["dry_run"]))
        outcomes: list[Loaded] = []
        with transaction.atomic():
            consequences = Consequences(vetted)
            logged = change_brands(
                brands=Brand.objects.all(), edit=lambda: outcomes.append(run()), reason=reason
            )
            warnings = consequences.warnings()
            transaction.set_rollback(options["dry_run"])
        (loaded,) = outcomes
        for warning in loaded.warnings + warnings:
            warn(warning)
        print(f"Read {count_of(len(loaded.industries), 'industry')}.")
        for change, number in (+loaded.changes).items():
            print(f"  {change.capitalize()}: {number}")
        if logged:
            print(f"  Entries in the public log of corrections: {len(logged)}")
        if options["dry_run"]:
            print("This was a dry run: nothing was written.")
        elif not +loaded.changes:
            print("Nothing changed.")


def _preview(run: Callable[[], Loaded], consequences: Consequences, *, confirm: bool) -> None:
    """List what a load would change. Ask only in a terminal, so that unattended scripts go ahead."""
    warnings: list[str] = []

    def run_and_compare() -> None:
        run()
        warnings.extend(consequences.warnings())

    lines = preview_load(run_and_compare) + warnings
    if not lines:
        return
    print("Changes, which apply from each industry’s next window:")
    for line in lines:
        print(f"  {line}", flush=True)
    is_attended = sys.stdin and sys.stdin.isatty()
    if confirm and is_attended and (ask("Apply these changes? [y/N]") or "").lower() not in ("y", "yes"):
        raise UserError("Not confirmed, so nothing was changed. Add --yes to go ahead without being asked.")
