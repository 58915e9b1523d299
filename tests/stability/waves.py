"""Synthetic answers whose drift is known. Every brand and question is a number."""

import datetime

import numpy as np

from stability.analysis.bootstrap import Bootstrap
from stability.analysis.drift import drift_of, drift_test
from stability.analysis.frames import frames_of
from stability.analysis.halves import first_half, split_halves
from stability.analysis.pairs import repeats
from stability.analysis.records import LABELS, Observed, Place
from stability.analysis.verdicts import NoDrift, holm

START = datetime.date(2026, 3, 2)
DAILY = (0, 1, 2, 3, 4, 5, 6, 13, 20, 27, 34)  # a week of days, then four weeks
WEEKLY = tuple(range(0, 42, 7))
BRANDS = 20


def answer(brands, day=0, *, question="q", assistant="a", labels=None, **facts):
    """`brands` is a string of one-letter names. Unless `labels` says otherwise, all are one of many."""
    labels = labels or ["one_of_many"] * len(brands)
    places = tuple(
        Place(brand, n, label) for n, (brand, label) in enumerate(zip(brands, labels, strict=True), 1)
    )
    date = START + datetime.timedelta(days=day)
    return Observed(assistant, question, date, places, **{"classifier": "c"} | facts)


def simulated(seed, *, drift=0.0, questions=30, days=DAILY, assistants="a", noise=0.35):
    """A brand's appeal is its standing, which wanders by `drift` a month, plus each day's `noise`."""
    dice = np.random.RandomState(seed)
    steps = np.sqrt(np.diff(days, prepend=0) / 30)[:, None]
    answers = []
    for assistant in assistants:
        for question in range(questions):
            wandered = np.cumsum(drift * steps * dice.normal(size=(len(days), BRANDS)), axis=0)
            appeal = dice.normal(size=BRANDS) + wandered + noise * dice.normal(size=(len(days), BRANDS))
            for day, row in zip(days, appeal, strict=True):
                brands = [chr(65 + brand) for brand in np.argsort(-row)[: dice.randint(5, 7)]]
                answers.append(answer(brands, day, question=f"q{question:03}", assistant=assistant))
    return answers


def drift_and_halves(answers):
    """Return each assistant's drift test and split-half control, which is much quicker than a whole report."""
    frames = frames_of(answers)
    everyone, in_first_half = repeats(frames, Bootstrap(len(frames.questions))), first_half(frames)
    own = {slug: everyone.where(everyone["assistant"] == code) for code, slug in enumerate(frames.assistants)}
    drifts = {slug: drift_of(pairs, "shortlist") for slug, pairs in own.items()}
    tests = holm(NoDrift(0.05), {slug: drift.difference for slug, drift in drifts.items()})
    return [
        (
            drift_test(pairs, "shortlist", drifts[slug], tests[slug]),
            split_halves(pairs, in_first_half, "shortlist"),
        )
        for slug, pairs in own.items()
    ]


def halves_that_differ(seed, *, drift, **design):
    """Return answers in which only the questions of the first half drift."""
    steady, drifting = simulated(seed, **design), simulated(seed, drift=drift, **design)
    frames = frames_of(steady)
    first = {
        text for (_, text), is_first in zip(frames.questions, first_half(frames), strict=True) if is_first
    }
    return [one if one.question in first else other for one, other in zip(drifting, steady, strict=True)]


# By assistant, question and day: each brand's letter, and its label's (top, one of many, generic or cautioned).
MADE_UP = {
    ("chatgpt", "q", 2): "At Bo Cg",
    ("chatgpt", "q", 3): "Bo At Cc",
    ("chatgpt", "q", 4): "Ao Bt Do",
    ("chatgpt", "r", 2): "Eo",
    ("chatgpt", "r", 3): "",
    ("gemini", "q", 2): "Ao",
}


def write_made_up_table(folder):
    """Write a small table in the layout of the published study's."""
    labels = {label[0]: label for label in LABELS}
    lines = ["assistant,question,date,brand,position,label"]
    for (assistant, question, day), places in MADE_UP.items():
        cells = [f"{brand},{n},{labels[label]}" for n, (brand, label) in enumerate(places.split(), 1)]
        lines += [f"{assistant},{question},2026-03-0{day},{cell}" for cell in cells or [",,"]]
    (folder / "made-up.csv").write_text("\n".join(lines))
    return folder / "made-up.csv"
