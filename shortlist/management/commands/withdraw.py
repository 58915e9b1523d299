from typing import Any

from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.integrity import history
from index.windows import withdrawing
from shortlist.cli.terminal import ask, say
from shortlist.management.base import ShortlistCommand


class Command(ShortlistCommand):
    help = "Take a published window out of use. Its pages and bundle stay, under a notice."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument("--window", required=True, metavar="ID", help="such as 2026-12-25")
        parser.add_argument("--reason", required=True, metavar="TEXT", help="shown to the public")
        parser.add_argument("--yes", action="store_true", help="do not ask")

    def handle(self, *args: Any, **options: Any) -> None:
        industry, key = get_industry(options["industry"]), options["window"]
        published = industry.windows.published().newest_first()
        if not (window := published.filter(key=key).first()):
            keys = ", ".join(published.values_list("key", flat=True)[:10]) or "none"
            raise UserError(f"{industry.slug} has no published window {key!r}. Its latest are: {keys}.")
        withdrawing.require_withdrawable(window)
        reason = withdrawing.checked_reason(options["reason"])
        say("\n".join(withdrawing.consequences(window)))
        if not options["yes"] and (ask("Go ahead? [y/N]") or "").lower() not in ("y", "yes"):
            raise UserError("Not confirmed, so nothing was withdrawn. Add --yes to skip the question.")
        withdrawing.withdraw(window=window, reason=reason)
        history.note(window, f"{window} is now withdrawn.")
        print(f"Withdrew {window}.")
