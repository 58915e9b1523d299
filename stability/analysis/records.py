"""The input of the analysis, and its constants. This module can be imported without pandas."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

TOP_CHOICE, ONE_OF_MANY, GENERIC, CAUTIONED = LABELS = (
    "top_choice",
    "one_of_many",
    "generic_mention",
    "cautioned_against",
)
SHORTLIST = (TOP_CHOICE, ONE_OF_MANY)
MOST_TOP_CHOICES = 2
NO_REASON = "no reason recorded"  # the kind of a caution that has none

NO_DRIFT, NEGLIGIBLE, REAL_CHANGE, INCONCLUSIVE = "no drift", "negligible", "real change", "inconclusive"
AGREE, DISAGREE = "agree", "disagree"

MEASURES = {
    "named": "Named at all",
    "shortlist": "Shortlisted",
    "top_choice": "Top choice",
    "first": "Named first",
    "position": "In the same position",
    "use_case": "Best for the same use",
    "phrase": "In the same words",
}

NEAR_DAYS, WEEKLY_NEAR_DAYS, FAR_DAYS = 2, 7, 27
CURVE = ((1, 2), (3, 6), (7, 13), (14, 20), (21, 26), (FAR_DAYS, None))
# Drawing from fewer questions gives intervals that are too narrow to decide anything by.
LEAST_QUESTIONS = 10


@dataclass(frozen=True)
class Margins:
    margin: float = 0.10  # by which the shortlist must repeat more than positions do
    band: float = 0.05  # within which a difference is too small to matter


class Place(NamedTuple):
    brand: str
    position: int
    label: str = ""
    use_case: str = ""
    phrase: str = ""  # anything that is equal exactly when the wording is
    caution_kind: str = ""


@dataclass(frozen=True)
class Observed:
    """One answer. Labels are compared only between answers that have the same classifier."""

    assistant: str
    question: str
    date: datetime.date  # the UTC day on which it was asked
    places: tuple[Place, ...]  # in order of position
    classifier: str = ""  # empty: never labeled, which is not the same as shortlisting no brand
    industry: str = ""
    form: str = ""
    run: str = ""
    model: str = ""
    roster: frozenset[str] | None = None  # None: any brand could have been found
    use_cases_known: bool = True
    capped: bool | None = None  # whether it had too many top choices; None if that was not recorded
    second_pass: tuple[Place, ...] | None = None  # its places as a retest labeled them
    all_brands: tuple[str, ...] | None = None  # in order, on the roster or not; None if it was not searched
    all_labels: tuple[str, ...] | None = None  # one for each of those; None unless every one was labeled


def settle_top_choices(labels: Sequence[str]) -> list[str]:
    """Apply the cap: more than two top choices in an answer all become one of many."""
    if labels.count(TOP_CHOICE) <= MOST_TOP_CHOICES:
        return list(labels)
    return [ONE_OF_MANY if label == TOP_CHOICE else label for label in labels]
