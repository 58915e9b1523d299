import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.windows.exports import to_json
from shortlist.cli.stability_text import format_report
from shortlist.cli.terminal import warn
from shortlist.management.base import ShortlistCommand
from stability import reports
from stability.analysis.report_types import StabilityReport
from stability.table import read_stability_table

WARNINGS_SHOWN = 20
NO_BASELINE = (
    "The market baseline is left out. It compares the questions of one industry, and pooling several would put it"
    ' near zero. To get it, give every row an "industry".'
)


class Command(ShortlistCommand):
    help = "Report how consistent an industry’s answers are. With --table, analyze a file instead."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", nargs="?", metavar="INDUSTRY")
        parser.add_argument("--table", type=Path, metavar="FILE", help="a stability table, as CSV or XLSX")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def execute(self, *args: Any, **options: Any) -> str | None:
        if bool(options["industry"]) == bool(options["table"]):
            raise UserError("Name an industry, or give --table FILE.")
        self.needs_database = not options["table"]
        return super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        if path := options["table"]:
            title, report = path.name, _analyze_table(path)
        else:
            industry = get_industry(options["industry"])
            if not industry.windows.in_use().exists():
                raise UserError(
                    f"{industry.slug} has no published window. Try `shortlist scan {industry.slug}`."
                )
            title, report = industry.name, reports.current(industry)
        sys.stdout.write(to_json(report) if options["format"] == "json" else format_report(title, report))


def _analyze_table(path: Path) -> StabilityReport:
    table = read_stability_table(path)
    for warning in table.warnings[:WARNINGS_SHOWN]:
        warn(warning)
    if len(table.warnings) > WARNINGS_SHOWN:
        warn(f"There are {len(table.warnings) - WARNINGS_SHOWN:,} more.")

    from stability.analysis.report import analyze  # pandas is slow to import

    report = analyze(table.answers)
    for slug, assistant in report["assistants"].items():
        assistant["name"] = table.names[slug]
    if not all(answer.industry for answer in table.answers):
        for assistant in report["assistants"].values():
            assistant["baseline"] = dict.fromkeys(assistant["baseline"])
        if report["questions"] > 1:
            warn(NO_BASELINE)
    return report
