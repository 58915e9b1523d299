import sys
from typing import Any

from django.core.management.base import CommandParser

from shortlist import services
from shortlist.management.base import ShortlistCommand, positive


class Command(ShortlistCommand):
    help = "Make due calls and store checks, as a Celery worker. Run any number, on any machines."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--threads", type=positive, default=64, help="calls and checks at once; default: 64"
        )
        parser.add_argument(
            "--connections", type=positive, default=8, help="the most it opens to PostgreSQL; default: 8"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        sys.exit(services.work(threads=options["threads"], connections=options["connections"]))
