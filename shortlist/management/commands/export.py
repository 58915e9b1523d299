import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index import exports
from index.catalogue_rules import get_industry
from index.errors import UserError
from shortlist.management.base import ShortlistCommand

FORMATS = {"json": exports.window_json, "csv": exports.ranking_csv, "mentions": exports.mentions_csv}


class Command(ShortlistCommand):
    help = "Write a published window as data."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument(
            "--window", default="latest", metavar="ID", help="such as 2026-12-25; default: latest"
        )
        parser.add_argument("--format", choices=FORMATS, default="json")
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
                f"{industry.slug} has no published window {options['window']!r}. The latest: {keys}."
            )
        content = FORMATS[options["format"]](window)
        if not options["output"]:
            sys.stdout.write(content)
            return
        try:
            options["output"].write_bytes(content.encode())
        except OSError as error:
            raise UserError(f"Cannot write {options['output']}: {error.strerror}.") from None
