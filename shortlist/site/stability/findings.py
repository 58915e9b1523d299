"""Arranges a stored report for templates/stability/findings.html."""

import datetime
from dataclasses import dataclass

from shortlist.site.stability.charts import DriftChart, drift_charts
from stability import report_text
from stability.analysis.records import FAR_DAYS, MEASURES, WEEKLY_NEAR_DAYS
from stability.analysis.report_types import AssistantReport, Core, DriftTest, Rate, StabilityReport

CORE_SHOWN = 6


@dataclass(frozen=True)
class Panel:
    """One assistant's column in each section of the page."""

    name: str
    rates: list[tuple[str, Rate | None, bool]]  # the title, the rate, and whether it is the main one
    top_choice_stays: Rate | None
    drift: DriftTest | None
    drift_sentence: str
    chart: DriftChart | None
    core: Core | None
    every_run: str
    core_brands: list[tuple[str, str, int]]  # the slug, the name and the number of questions
    label_shares: list[tuple[str, Rate]]
    caution_kinds: str
    tests: list[report_text.Conclusion]
    checks: list[report_text.Check]


def findings(report: StabilityReport) -> dict[str, object]:
    """Return the template context for a report."""
    assistants = list(report["assistants"].values())
    compared = [assistant for assistant in assistants if assistant["repeat"]["named"]]
    listing = "shortlist" if report["labelled"] else "named"
    measures = [name for name in MEASURES if any(assistant["repeat"][name] for assistant in compared)]
    charts = drift_charts(compared, report["band"])
    panels = [
        _panel(report, assistant, measures, chart) for assistant, chart in zip(compared, charts, strict=True)
    ]
    drifts = [panel.drift for panel in panels if panel.drift]
    headlines = [
        (report_text.headline(assistant), assistant["repeat"][report_text.main_measure(assistant)])
        for assistant in assistants
    ]
    return {
        "report": report,
        "period": [
            datetime.date.fromisoformat(day) for day in (report["first_day"], report["last_day"]) if day
        ],
        "headlines": headlines if compared else [],
        "caveats": report_text.caveats(report),
        "panels": panels,
        "has_drift": bool(any(charts) or drifts),
        "has_drift_chart": any(charts),
        "is_weekly": any(drift["near_days"] == WEEKLY_NEAR_DAYS for drift in drifts),
        "far_days": FAR_DAYS,
        "margin": f"{100 * report['margin']:g}",
        "band": f"{100 * report['band']:g}",
        "agreement": _agreement(report),
        "baselines": [
            (assistant["name"], rate) for assistant in assistants if (rate := assistant["baseline"][listing])
        ],
        "has_verdicts": any(test.verdict != report_text.TOO_FEW for panel in panels for test in panel.tests),
        "has_checks": any(panel.checks for panel in panels),
        "has_label_shares": any(panel.label_shares for panel in panels),
        "controls": report_text.controls(report),
    }


def _agreement(report: StabilityReport) -> list[tuple[str, Rate]]:
    found = []
    for pair in report["agreement"]:
        if rate := pair["shortlist"] if report["labelled"] else pair["named"]:
            found.append(
                (" and ".join(report["assistants"][slug]["name"] for slug in pair["assistants"]), rate)
            )
    return found


def _panel(
    report: StabilityReport, assistant: AssistantReport, measures: list[str], chart: DriftChart | None
) -> Panel:
    measure = report_text.main_measure(assistant)
    core = assistant["core"][measure]
    return Panel(
        name=assistant["name"],
        rates=[(MEASURES[name], assistant["repeat"][name], name == measure) for name in measures],
        top_choice_stays=assistant["top_choice_stays"],
        drift=assistant["drift"],
        drift_sentence=report_text.drift_sentence(assistant["drift"]),
        chart=chart,
        core=core,
        every_run=report_text.every_run(core) if core else "",
        core_brands=[
            (held["brand"], report["brands"][held["brand"]]["name"], held["questions"])
            for held in (core["brands"][:CORE_SHOWN] if core else ())
        ],
        label_shares=[(title, rate) for title, rate in report_text.label_shares(assistant) if rate],
        caution_kinds=report_text.caution_kinds(assistant),
        tests=report_text.tests(assistant),
        checks=report_text.robustness_checks(assistant),
    )
