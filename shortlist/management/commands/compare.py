from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from index.catalog.catalog_rules import get_industry
from index.errors import UserError
from index.windows import recounts
from index.windows.exports import to_json
from index.windows.periods import choose_periods
from shortlist.cli.terminal import table
from shortlist.management.base import ShortlistCommand
from shortlist.site.changes import change_text
from shortlist.site.changes.report import BrandChange, ChangesReport, build_report


class Command(ShortlistCommand):
    help = "Compare two periods, and say which brands changed by more than chance explains."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("industry", metavar="INDUSTRY")
        parser.add_argument(
            "--before", required=True, metavar="FROM..TO", help="such as 2026-10-01..2026-10-31"
        )
        parser.add_argument("--after", required=True, metavar="FROM..TO", help="a later period")
        parser.add_argument("--format", choices=["text", "json"], default="text")

    def handle(self, *args: Any, **options: Any) -> None:
        industry = get_industry(options["industry"])
        windows = list(industry.windows.in_use().order_by("date", "sequence"))
        if len(windows) < 2:
            raise UserError(f"{industry.slug} needs two published windows before anything can be compared.")
        periods = choose_periods(windows, before=options["before"], after=options["after"])
        recounts.store_recounts(periods.windows, under=periods.last)
        report = build_report(periods)
        if options["format"] == "json":
            print(to_json({"industry": industry.slug, **_data(report)}), end="")
        else:
            print("\n".join(_lines(report)))


def _data(report: ChangesReport) -> dict[str, Any]:
    not_compared = dict.fromkeys(("change", "before", "after", "interval"))
    return {
        "simulated": report.simulated,
        "before": [window.key for window in report.periods.before],
        "after": [window.key for window in report.periods.after],
        "detectable_gain": report.detectable_gain,
        "caveats": [f"{label}. {sentence}" for label, sentence in report.caveats] + report.departures,
        "brands": [
            *({"brand": row.name, "slug": row.slug, **asdict(row.difference)} for row in report.rows),
            *({"brand": name, "slug": slug, **not_compared} for slug, name in report.not_compared.items()),
        ],
        "unranked": [
            {"brand": row.name, "slug": row.slug, **asdict(row.difference)} for row in report.unranked
        ],
    }


def _lines(report: ChangesReport) -> list[str]:
    simulated = " The data is simulated." if report.simulated else ""
    lines = [f"{report.headline}. {report.description}{simulated}"]
    lines += [f"{label}. {sentence}" for label, sentence in report.caveats] + report.departures
    unranked = ["", "Named, but not ranked, in percent of answers:", _table(report, report.unranked), ""]
    unranked = unranked if report.unranked else []
    if not report.rows:
        return [*lines, report.why_not_compared, *unranked]
    lines += ["", _table(report, report.rows), ""]
    lines += [f"{row.name}: {' '.join(row.explanation.sentences)}" for row in report.rows if row.explanation]
    if report.not_compared:
        lines.append(f"Not compared: {', '.join(report.not_compared.values())}. {report.why_not_compared}")
    return [*lines, *unranked, report.sensitivity, change_text.NOT_CAUSE]


def _table(report: ChangesReport, changes: list[BrandChange]) -> str:
    rows = [("Brand", "Before", "After", "Change", "90% interval", "Result")]
    for row in changes:
        found = row.difference
        scores = (str(found.before), str(found.after), change_text.signed(found.points))
        rows.append(
            (row.name, *scores, change_text.signed_range(found.interval), report.verdicts[found.change])
        )
    return table(rows, right=(1, 2, 3, 4))
