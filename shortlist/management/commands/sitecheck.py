import shutil
import textwrap
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.base import CommandParser

from index.errors import UserError
from index.text.domains import clean_domain
from index.windows.exports import to_json
from shortlist.cli.terminal import say
from shortlist.management.base import ShortlistCommand, comma_list
from verification import stores

if TYPE_CHECKING:
    from audits.sitecheck import SiteReport


class Command(ShortlistCommand):
    help = "Check how well one site serves AI assistants. Needs no key and no database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("domain", metavar="DOMAIN")
        parser.add_argument("--format", choices=["text", "json"], default="text")
        parser.add_argument("--kind", choices=["store", "software"], help="default: detected from the site")
        parser.add_argument("--name", default="", help="the product’s name; default: from the domain")
        parser.add_argument("--category", default="", help="what to search WordPress plugins for")
        parser.add_argument("--packages", type=comma_list, default=[], help="the product’s npm packages")

    def handle(self, *args: Any, **options: Any) -> None:
        # Imported late because it is slow, and `help` loads every command.
        from audits.sitecheck import TIME_LIMIT, Site, check_sites

        try:
            domain = clean_domain(options["domain"])
        except ValueError as error:
            raise UserError(str(error)) from None
        if not domain:
            raise UserError("A domain cannot be empty.")
        site = Site(
            domain,
            name=options["name"].strip(),
            kind=options["kind"] or "",
            packages=tuple(options["packages"]),
            category=options["category"],
        )
        say(f"Checking {domain}. This takes at most {TIME_LIMIT:g} seconds.")
        [report] = check_sites([site], stores.fetcher())
        if options["format"] == "json":
            print(to_json({"simulated": settings.SIMULATED, **report.as_data()}), end="")
        else:
            print(_as_text(report))


def _as_text(report: "SiteReport") -> str:
    from audits.sitecheck import SOFTWARE_ONLY

    simulated = " (simulated)" if settings.SIMULATED else ""
    shown = [check for check in report.checks if report.kind != "store" or check.id not in SOFTWARE_ONLY]
    skipped = len(shown) - report.checks_run
    lines = [
        f"{report.domain}{simulated}: {report.passed} of {report.checks_run} checks passed, {skipped} skipped.",
        f"Kind: {report.kind or 'unknown'}. {report.kind_evidence}".rstrip(),
        "",
    ]
    width = min(max(shutil.get_terminal_size().columns, 60), 120)
    for check in shown:
        label = f"{check.result:<9}{check.id:<17}"
        blank = " " * len(label)
        for start, text in ((label, check.evidence), (blank, check.fix and f"Fix: {check.fix}")):
            lines += textwrap.wrap(
                text,
                width,
                initial_indent=start,
                subsequent_indent=blank,
                break_long_words=False,
                break_on_hyphens=False,
            )
    return "\n".join(lines)
