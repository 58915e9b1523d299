from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.errors import UserError
from index.files.catalogue import read_catalogue, starter_files
from index.loading import load
from shortlist.management.base import ShortlistCommand
from shortlist.terminal import count, warn


class Command(ShortlistCommand):
    help = "Add or update industries, questions and brands from CSV, XLSX or TOML files."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
        parser.add_argument("--starter", action="store_true", help="the bundled, model-written catalogue")
        parser.add_argument("--open", action="store_true", help="rank every brand, with no store check")
        parser.add_argument("--dry-run", action="store_true", help="say what would change, and write nothing")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["starter"] and settings.SIMULATED:
            raise UserError("The starter catalogue names real brands, which must not get simulated figures.")
        paths = [*(starter_files() if options["starter"] else ()), *options["files"]]
        if not paths:
            raise UserError("Name the files to load, or give --starter.")
        loaded = load(catalogue=read_catalogue(paths), open=options["open"], dry_run=options["dry_run"])
        for warning in loaded.warnings:
            warn(warning)
        print(f"Read {count(len(loaded.industries), 'industry')}.")
        for change, number in (+loaded.changes).items():
            print(f"  {change.capitalize()}: {number}")
        if options["dry_run"]:
            print("This was a dry run: nothing was written.")
        elif not +loaded.changes:
            print("Nothing changed.")
