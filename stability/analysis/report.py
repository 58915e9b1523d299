"""Runs the whole analysis, and returns it as a report."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from index.method.noise import DRAWS, SEED
from stability.analysis.baseline import baselines, industry_overlap
from stability.analysis.bootstrap import Bootstrap, as_rate, rounded
from stability.analysis.core import cores
from stability.analysis.drift import (
    curve,
    difference_of,
    drift_of,
    drift_test,
    main_drift,
    unadjusted_drift_test,
)
from stability.analysis.frames import Frames, frames_of
from stability.analysis.halves import first_half, split_halves
from stability.analysis.label_counts import brand_counts, label_shares
from stability.analysis.pairs import STAYS, Pairs, across_assistants, repeats
from stability.analysis.records import Margins, Observed
from stability.analysis.report_types import FORMAT, Agreement, AssistantReport, Secondary, StabilityReport
from stability.analysis.robustness import RobustnessChecks, repeat_rates
from stability.analysis.verdicts import Above, NoDrift, Within, alone, holm

LISTS = ("named", "shortlist")
OTHER_CURVES = ("top_choice", "use_case")
NEAR_ZERO = 0.05  # for the overlap between industries


def analyze(
    answers: Sequence[Observed], margins: Margins | None = None, elsewhere: Sequence[Observed] = ()
) -> StabilityReport:
    """Analyze the answers. `elsewhere` holds answers from other industries, for the overlap control only."""
    margins = margins or Margins()
    days = sorted({answer.date for answer in answers})
    report: StabilityReport = {
        "format": FORMAT,
        "answers": len(answers),
        "labelled": sum(bool(answer.classifier) for answer in answers),
        "questions": len({(answer.industry, answer.question) for answer in answers}),
        "days": len(days),
        "first_day": days[0].isoformat() if days else None,
        "last_day": days[-1].isoformat() if days else None,
        "draws": DRAWS,
        "seed": SEED,
        "margin": margins.margin,
        "band": margins.band,
        "assistants": {},
        "agreement": [],
        "industry_overlap": None,
        "brands": brand_counts(answers),
    }
    if (overlap := industry_overlap(answers, elsewhere)) is not None:
        report["industry_overlap"] = {"rate": rounded(overlap), "passes": overlap <= NEAR_ZERO}
    if answers:
        frames = frames_of(answers)
        bootstrap = Bootstrap(len(frames.questions))
        report["assistants"] = _assistants(answers, frames, bootstrap, margins)
        report["agreement"] = _agreement(frames, bootstrap)
    return report


def _assistants(
    answers: Sequence[Observed], frames: Frames, bootstrap: Bootstrap, margins: Margins
) -> dict[str, AssistantReport]:
    everyone = repeats(frames, bootstrap)
    own = {slug: everyone.where(everyone["assistant"] == code) for code, slug in enumerate(frames.assistants)}
    core = {measure: cores(frames, bootstrap, measure) for measure in LISTS}
    baseline = {measure: baselines(frames, bootstrap, measure) for measure in LISTS}
    shares = label_shares(answers, frames, bootstrap)
    checks = RobustnessChecks(answers, frames, everyone, margins)
    counts, in_first_half = np.bincount(frames.answers["assistant"]), first_half(frames)

    drifts = {slug: main_drift(pairs) for slug, pairs in own.items()}
    margin_tests = holm(Above(margins.margin), {slug: pairs.margin() for slug, pairs in own.items()})
    drift_tests = holm(NoDrift(margins.band), {slug: difference_of(drifts[slug][1]) for slug in own})

    found: dict[str, AssistantReport] = {}
    for code, (slug, pairs) in enumerate(own.items()):
        drift_measure, drift = drifts[slug]
        found[slug] = {
            "name": slug,
            "answers": int(counts[code]),
            "pairs": len(pairs),
            "repeat": repeat_rates(pairs),
            "top_choice_stays": as_rate(pairs.rate(STAYS)),
            "core": {measure: core[measure].get(code) for measure in LISTS},
            "baseline": {measure: as_rate(baseline[measure].get(code)) for measure in LISTS},
            "margin": margin_tests[slug],
            "drift": drift_test(pairs, drift_measure, drift, drift_tests[slug]),
            "curve": curve(pairs, drift_measure),
            "other_curves": [drawn for measure in OTHER_CURVES if (drawn := curve(pairs, measure))["points"]],
            "secondary": _secondary(pairs, margins),
            "halves": split_halves(pairs, in_first_half, drift_measure),
            "by_model": checks.by_model(pairs),
            "robustness": checks.for_assistant(code, pairs),
            "labels": shares.get(code),
        }
    return found


def _secondary(pairs: Pairs, margins: Margins) -> Secondary:
    above, band = Above(margins.margin), margins.band
    return {
        "shortlist_minus_top_choice": alone(above, pairs.difference("shortlist", "top_choice")),
        "shortlist_minus_use_case": alone(above, pairs.difference("shortlist", "use_case")),
        "shortlist_minus_named": alone(Within(band), pairs.difference("shortlist", "named")),
        "top_choice_drift": unadjusted_drift_test(pairs, "top_choice", drift_of(pairs, "top_choice"), band),
        "use_case_drift": unadjusted_drift_test(pairs, "use_case", drift_of(pairs, "use_case"), band),
    }


def _agreement(frames: Frames, bootstrap: Bootstrap) -> list[Agreement]:
    pairs = across_assistants(frames, bootstrap)
    found: list[Agreement] = []
    for (one, one_slug), (other, other_slug) in combinations(enumerate(frames.assistants), 2):
        between = (pairs["assistant"] == one) & (pairs["other"] == other)
        if between.any():
            found.append(
                {
                    "assistants": [one_slug, other_slug],
                    "pairs": int(between.sum()),
                    "named": as_rate(pairs.rate("named", between)),
                    "shortlist": as_rate(pairs.rate("shortlist", between)),
                    "top_choice": as_rate(pairs.rate("top_choice", between)),
                    "first": as_rate(pairs.rate("first", between)),
                }
            )
    return found
