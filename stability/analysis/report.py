"""The whole analysis, as data for JSON. Whatever the answers cannot give is None."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations

import numpy as np

from index.method.noise import DRAWS, SEED
from stability.analysis import pairs as pairing
from stability.analysis.baseline import baselines, industry_overlap
from stability.analysis.bootstrap import Bootstrap, Data, Estimate, data_of, rounded
from stability.analysis.core import cores
from stability.analysis.frames import NONE, Bools, Frames, frames_of
from stability.analysis.instruments import seeded_order
from stability.analysis.pairs import STAYS, Pairs
from stability.analysis.records import (
    CURVE,
    FAR_DAYS,
    LABELS,
    LEAST_QUESTIONS,
    MEASURES,
    Margins,
    Observed,
    settle_top_choices,
)
from stability.analysis.verdicts import Above, Drift, NoDrift, Within, alone, drift_of, holm

FORMAT = 1
LISTS = ("named", "shortlist")
NEAR_ZERO = 0.05  # for the overlap between industries
HALVES_AGREE = {"margin": 0.10, "drift": 0.05}


def analyze(
    answers: Sequence[Observed], margins: Margins | None = None, elsewhere: Sequence[Observed] = ()
) -> Data:
    """`elsewhere` holds answers of other industries, which serve only the overlap control."""
    margins = margins or Margins()
    days = sorted({answer.date for answer in answers})
    overlap = industry_overlap(answers, elsewhere)
    report: Data = {
        "format": FORMAT,
        "answers": len(answers),
        "labelled": sum(bool(answer.classifier) for answer in answers),
        "questions": len({(answer.industry, answer.question) for answer in answers}),
        "days": len(days),
        "first_day": days[0].isoformat() if days else None,
        "last_day": days[-1].isoformat() if days else None,
        "draws": DRAWS,
        "seed": SEED,
        **asdict(margins),
        "assistants": {},
        "agreement": [],
        "industry_overlap": None
        if overlap is None
        else {"rate": rounded(overlap), "passes": overlap <= NEAR_ZERO},
        "brands": _brands(answers),
    }
    if answers:
        frames = frames_of(answers)
        bootstrap = Bootstrap(len(frames.questions))
        report["assistants"] = _assistants(frames, bootstrap, margins, _first_half(answers, frames))
        report["agreement"] = _agreement(frames, bootstrap)
    return report


def _assistants(frames: Frames, bootstrap: Bootstrap, margins: Margins, first_half: Bools) -> Data:
    everyone = pairing.repeats(frames, bootstrap)
    own = {slug: everyone.where(everyone["assistant"] == code) for code, slug in enumerate(frames.assistants)}
    core = {measure: cores(frames, bootstrap, measure) for measure in LISTS}
    baseline = {measure: baselines(frames, bootstrap, measure) for measure in LISTS}
    counts = np.bincount(frames.answers["assistant"])

    drifts = {slug: _main_drift(pairs) for slug, pairs in own.items()}
    margin_tests = holm(Above(margins.margin), {slug: _margin(pairs) for slug, pairs in own.items()})
    drift_tests = holm(
        NoDrift(margins.band), {slug: _difference(drift) for slug, (_, drift) in drifts.items()}
    )
    return {
        slug: {
            "answers": int(counts[code]),
            "pairs": len(pairs),
            "repeat": _repeat(pairs),
            STAYS: data_of(pairs.rate(STAYS)),
            "core": {measure: core[measure].get(code) for measure in LISTS},
            "baseline": {measure: data_of(baseline[measure].get(code)) for measure in LISTS},
            "margin": margin_tests[slug],
            "drift": _drift_data(pairs, *drifts[slug], drift_tests[slug]),
            "curve": _curve(pairs, drifts[slug][0]),
            "secondary": _secondary(pairs, margins),
            "halves": _halves(pairs, first_half, drifts[slug][0]),
            "by_model": {
                frames.models[model]: _of_model(pairs.where(pairs["model"] == model), margins)
                for model in np.unique(pairs["model"])
                if model != NONE
            },
        }
        for code, (slug, pairs) in enumerate(own.items())
    }


def _repeat(pairs: Pairs) -> Data:
    return {measure: data_of(pairs.rate(measure)) for measure in MEASURES}


def _margin(pairs: Pairs) -> Estimate | None:
    return pairs.difference("shortlist", "position")


def _difference(drift: Drift | None) -> Estimate | None:
    return drift.difference if drift else None


def _main_drift(pairs: Pairs) -> tuple[str, Drift | None]:
    """That of the shortlist; or, where labels do not reach that far, that of the names."""
    for measure in ("shortlist", "named"):
        if drift := drift_of(pairs, measure):
            return measure, drift
    return "shortlist" if pairs.rate("shortlist") else "named", None


def _drift_data(pairs: Pairs, measure: str, drift: Drift | None, test: Data | None) -> Data | None:
    if drift and test:
        sides = {"near_days": drift.near_days, "near": drift.near.data(), "far": drift.far.data()}
        return {**test, "measure": measure, **sides}
    if (pairs["gap"] >= FAR_DAYS).any() and (far := pairs.rate(measure, pairs["gap"] >= FAR_DAYS)):
        unknown = dict.fromkeys(("verdict", "difference", "low", "high", "near_days", "near"))
        return {**unknown, "measure": measure, "far": far.data()}
    return None


def _drift_alone(pairs: Pairs, measure: str, drift: Drift | None, margins: Margins) -> Data | None:
    return _drift_data(pairs, measure, drift, alone(NoDrift(margins.band), _difference(drift)))


def _curve(pairs: Pairs, measure: str) -> Data:
    points = []
    for least, most in CURVE:
        within = (pairs["gap"] >= least) & (pairs["gap"] <= (most or np.inf)) & pairs.usable(measure)
        if rate := pairs.rate(measure, within):
            points.append({"from": least, "to": most, **rate.data(), "pairs": int(within.sum())})
    return {"measure": measure, "points": points}


def _secondary(pairs: Pairs, margins: Margins) -> Data:
    tests = {"top_choice": Above(margins.margin), "use_case": Above(margins.margin)}
    return {
        **{
            f"shortlist_minus_{name}": alone(test, pairs.difference("shortlist", name))
            for name, test in (tests | {"named": Within(margins.band)}).items()
        },
        **{f"{name}_drift": _drift_alone(pairs, name, drift_of(pairs, name), margins) for name in tests},
    }


def _of_model(pairs: Pairs, margins: Margins) -> Data:
    return {
        "pairs": len(pairs),
        "repeat": _repeat(pairs),
        "margin": alone(Above(margins.margin), _margin(pairs)),
        "drift": _drift_alone(pairs, *_main_drift(pairs), margins),
    }


def _first_half(answers: Sequence[Observed], frames: Frames) -> Bools:
    """By question. Each form's questions are shuffled and dealt out in turn."""
    forms: dict[tuple[str, str], str] = defaultdict(str)
    for answer in answers:
        forms[answer.industry, answer.question] = max(forms[answer.industry, answer.question], answer.form)
    dealt = sorted(seeded_order(frames.questions), key=lambda question: (forms[question], question[0]))
    first = set(dealt[::2])
    return np.array([question in first for question in frames.questions])


def _halves(pairs: Pairs, first_half: Bools, measure: str) -> Data:
    halves = [pairs.where(first_half[pairs["question"]] == side) for side in (True, False)]
    drifts = [drift_of(half, measure) for half in halves]
    found = {"margin": [_margin(half) for half in halves], "drift": list(map(_difference, drifts))}
    results: Data = dict.fromkeys(found)
    for name, (one, other) in found.items():
        if one and other:
            enough = one.questions + other.questions >= LEAST_QUESTIONS
            agree = rounded(abs(one.value - other.value)) <= HALVES_AGREE[name]
            values = {"first": rounded(one.value), "second": rounded(other.value)}
            results[name] = values | {"within": HALVES_AGREE[name], "agree": agree if enough else None}
    return results


def _agreement(frames: Frames, bootstrap: Bootstrap) -> list[Data]:
    pairs = pairing.across_assistants(frames, bootstrap)
    found = []
    for (one, one_slug), (other, other_slug) in combinations(enumerate(frames.assistants), 2):
        between = (pairs["assistant"] == one) & (pairs["other"] == other)
        if between.any():
            rates = {name: data_of(pairs.rate(name, between)) for name in (*LISTS, "top_choice", "first")}
            found.append({"assistants": [one_slug, other_slug], "pairs": int(between.sum()), **rates})
    return found


def _brands(answers: Sequence[Observed]) -> Data:
    """How each brand is spoken of, in the answers that were labeled. The most named comes first."""
    named = Counter(place.brand for answer in answers for place in answer.places)
    labels: Counter[tuple[str, str]] = Counter()
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for answer in answers:
        settled = settle_top_choices([place.label for place in answer.places])
        for place, label in zip(answer.places, settled, strict=True) if answer.classifier else ():
            labels[place.brand, label] += 1
            if place.use_case:
                uses[place.brand][place.use_case] += 1
    return {
        brand: {
            "named": times,
            **{label or "unclassified": labels[brand, label] for label in (*LABELS, "")},
            "use_cases": dict(_commonest(uses[brand])) if brand in uses else {},
        }
        for brand, times in _commonest(named)
    }


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
