"""A stored report, arranged for templates/stability/findings.html."""

import datetime
from typing import Any

from shortlist.site.stability.charts import drift_charts
from stability import report_text
from stability.analysis.records import FAR_DAYS, MEASURES, WEEKLY_NEAR_DAYS
from stability.report_text import Data

CORE_SHOWN = 6


def findings(report: Data) -> dict[str, Any]:
    assistants = list(report["assistants"].values())
    compared = [each for each in assistants if each["repeat"]["named"]]
    names = {slug: each["name"] for slug, each in report["assistants"].items()}
    listing = "shortlist" if report["labelled"] else "named"
    measures = [name for name in MEASURES if any(each["repeat"][name] for each in compared)]
    charts = drift_charts(compared, report["band"])
    return {
        "report": report,
        "period": [
            datetime.date.fromisoformat(day) for day in (report["first_day"], report["last_day"]) if day
        ],
        "headlines": [
            (report_text.headline(each), each["repeat"][report_text.main_measure(each)])
            for each in assistants
            if compared
        ],
        "cautions": report_text.cautions(report),
        "panels": [
            _panel(report, each, measures) | {"chart": c} for each, c in zip(compared, charts, strict=True)
        ],
        "has_drift": any(charts) or any(each["drift"] for each in compared),
        "is_weekly": any((each["drift"] or {}).get("near_days") == WEEKLY_NEAR_DAYS for each in compared),
        "far_days": FAR_DAYS,
        "margin": f"{100 * report['margin']:g}",
        "band": f"{100 * report['band']:g}",
        "agreement": [
            (" and ".join(names[slug] for slug in pair["assistants"]), pair[listing])
            for pair in report["agreement"]
            if pair[listing]
        ],
        "baselines": [(each["name"], rate) for each in assistants if (rate := each["baseline"][listing])],
        "tests": any(
            verdict != report_text.TOO_FEW for each in compared for _, verdict, _ in report_text.tests(each)
        ),
        "models": [
            {"assistant": each["name"], "model": model, **own, "rate": own["repeat"][listing]}
            for each in compared
            for model, own in each["by_model"].items()
        ],
        "controls": report_text.controls(report),
    }


def _panel(report: Data, assistant: Data, measures: list[str]) -> Data:
    measure = report_text.main_measure(assistant)
    core = assistant["core"][measure]
    return {
        **assistant,
        "rates": [(MEASURES[name], assistant["repeat"][name], name == measure) for name in measures],
        "drift_sentence": report_text.drift_sentence(assistant["drift"]),
        "tests": report_text.tests(assistant),
        "core": core,
        "core_brands": [
            (each["brand"], report["brands"][each["brand"]]["name"], each["questions"])
            for each in (core["brands"][:CORE_SHOWN] if core else ())
        ],
    }
