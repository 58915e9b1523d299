"""Synthetic answers whose drift is known. Every brand and question is a number."""

import datetime

import numpy as np

from stability.analysis.bootstrap import Bootstrap
from stability.analysis.frames import frames_of
from stability.analysis.pairs import repeats
from stability.analysis.records import Observed, Place
from stability.analysis.verdicts import NoDrift, drift_of, holm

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


def drift_verdicts(answers):
    """The drift test alone, which is much quicker than a whole report."""
    frames = frames_of(answers)
    pairs = repeats(frames, Bootstrap(len(frames.questions)))
    drifts = {
        slug: drift_of(pairs.where(pairs["assistant"] == code), "shortlist").difference
        for code, slug in enumerate(frames.assistants)
    }
    return [test["verdict"] for test in holm(NoDrift(0.05), drifts).values()]
