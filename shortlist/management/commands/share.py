from typing import Any

from django.core.management.base import CommandParser

from shortlist.cli.terminal import say
from shortlist.clients import links
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "Print a private industry’s secret link, or replace it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument("--revoke", action="store_true", help="end the link, and print a new one")

    def handle(self, *args: Any, **options: Any) -> None:
        industry = links.get_private(options["industry"])
        if options["revoke"]:
            industry = links.replace(industry)
            say("The old link no longer works.")
        print(links.url(industry))
