from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.files.answers import read_answers
from index.text.phrases import count_of
from scans.ingest import ingest
from shortlist.cli.terminal import progress, warn
from shortlist.management.base import ShortlistCommand
from stability import reports


class Command(ShortlistCommand):
    help = "Publish recorded answers, a window per industry and run. Nothing is asked or spent."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="JSON Lines")

    def handle(self, *args: Any, **options: Any) -> None:
        rows = read_answers(options["file"])
        with progress("Counting windows") as report:
            ingested = ingest(rows=rows, progress=report)
        reports.compute_due()
        for warning in ingested.warnings:
            warn(warning)
        for window in ingested.published:
            print(
                f"{settings.SITE_URL}{window.get_absolute_url()}  {count_of(window.answer_count, 'answer')}"
            )
        known = f" {ingested.already_there} had been published before." if ingested.already_there else ""
        print(f"Published {count_of(len(ingested.published), 'window')}.{known}")
