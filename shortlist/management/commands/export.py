import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.brands.catalog_rules import get_industry
from index.errors import UserError
from index.models import Window
from index.windows import bundles, exports
from shortlist.management.base import ShortlistCommand

FORMATS: dict[str, Callable[[Window, bool], str]] = {
    "json": lambda window, private: exports.window_json(window),
    "csv": lambda window, private: exports.ranking_csv(window),
    "mentions": lambda window, private: exports.mentions_csv(window, private=private),
    "bundle": lambda window, private: bundles.bundle_json(window, private=private),
}


class Command(ShortlistCommand):
    help = "Export a published window as JSON, CSV or a bundle."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument(
            "--window", default="latest", metavar="ID", help="such as 2026-12-25; default: latest"
        )
        parser.add_argument("--format", choices=FORMATS, default="json")
        parser.add_argument(
            "--private", action="store_true", help="in a bundle or mentions, include text that is not public"
        )
        parser.add_argument("-o", "--output", type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        industry = get_industry(options["industry"])
        published = industry.windows.public().newest_first()
        if not published.exists():
            raise UserError(f"{industry.slug} has no published window. Try `shortlist scan {industry.slug}`.")
        window = (
            published if options["window"] == "latest" else published.filter(key=options["window"])
        ).first()
        if not window:
            keys = ", ".join(published.values_list("key", flat=True)[:10])
            raise UserError(
                f"{industry.slug} has no published window {options['window']!r}. Its latest are: {keys}."
            )
        content = FORMATS[options["format"]](window, options["private"])
        if not options["output"]:
            sys.stdout.write(content)
            return
        try:
            options["output"].write_bytes(content.encode())
        except OSError as error:
            raise UserError(f"Cannot write {options['output']}: {error.strerror}.") from None
