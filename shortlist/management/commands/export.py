import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.models import Window
from index.opendata.package import write_package
from index.text.phrases import count_of
from index.windows import bundles, exports
from shortlist.cli.terminal import say
from shortlist.management.base import ShortlistCommand

FORMATS: dict[str, Callable[[Window, bool], str]] = {
    "json": lambda window, private: exports.window_json(window),
    "csv": lambda window, private: exports.ranking_csv(window),
    "mentions": lambda window, private: exports.mentions_csv(window, private=private),
    "bundle": lambda window, private: bundles.bundle_json(window, private=private),
}


class Command(ShortlistCommand):
    help = "Export a published window as JSON, CSV or a bundle, or all history as tables."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", nargs="?", metavar="INDUSTRY")
        parser.add_argument(
            "--all", action="store_true", help="write every window as CSV tables, in the folder given by -o"
        )
        parser.add_argument("--window", metavar="ID", help="such as 2026-12-25; default: latest")
        parser.add_argument("--format", choices=FORMATS, help="default: json")
        parser.add_argument(
            "--private", action="store_true", help="in a bundle or mentions, include text that is not public"
        )
        parser.add_argument(
            "-o", "--output", type=Path, metavar="PATH", help="a file, or a folder with --all"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["all"]:
            self._export_all(options)
        elif options["industry"]:
            self._export_window(options)
        else:
            raise UserError("Name an industry, or use `shortlist export --all -o FOLDER` for all of them.")

    def _export_all(self, options: dict[str, Any]) -> None:
        if any(options[name] for name in ("industry", "window", "format", "private")):
            raise UserError(
                "--all writes the public tables of every industry, so it takes no industry, --window, --format"
                " or --private."
            )
        if not (folder := options["output"]):
            raise UserError("--all writes several files. Name a folder for them with -o FOLDER.")
        if folder.is_file():
            raise UserError(f"{folder} is a file. With --all, -o names a folder.")
        try:
            windows = write_package(folder)
        except OSError as error:
            raise UserError(f"Cannot write to {folder}: {error.strerror}.") from None
        say(f"Wrote the tables of {count_of(windows, 'window')} to {folder}.")

    def _export_window(self, options: dict[str, Any]) -> None:
        industry, key = get_industry(options["industry"]), options["window"] or "latest"
        published = industry.windows.published().newest_first()
        if not published.exists():
            raise UserError(f"{industry.slug} has no published window. Try `shortlist scan {industry.slug}`.")
        window = (published.in_use() if key == "latest" else published.filter(key=key)).first()
        if not window:
            keys = ", ".join(published.values_list("key", flat=True)[:10])
            raise UserError(f"{industry.slug} has no published window {key!r}. Its latest are: {keys}.")
        if window.withdrawn:
            say(f"{window} was withdrawn on {window.withdrawn.date}: {window.withdrawn.reason}")
        content = FORMATS[options["format"] or "json"](window, options["private"])
        if not options["output"]:
            sys.stdout.write(content)
            return
        try:
            options["output"].write_bytes(content.encode())
        except OSError as error:
            raise UserError(f"Cannot write {options['output']}: {error.strerror}.") from None
