"""The answers as two frames of whole numbers: a row per answer, and a row per place in an answer."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stability.analysis.records import SHORTLIST, TOP_CHOICE, Observed, Place, settle_top_choices

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
NONE = -1


@dataclass(frozen=True)
class Frames:
    answers: pd.DataFrame
    places: pd.DataFrame  # by answer, then position
    on_roster: Bools  # by roster and brand: whether the roster holds the brand
    assistants: list[str]
    questions: list[tuple[str, str]]  # industry and text
    forms: list[str]  # by question
    brands: list[str]
    models: list[str]
    rosters: list[frozenset[str] | None]

    def answers_of(self, measure: str) -> Bools:
        """Mark the answers that count for "named" (all of them) or for "shortlist" (the labeled ones)."""
        labeled: Bools = self.answers["classifier"].to_numpy() != NONE
        return labeled | (measure != "shortlist")

    def places_of(self, measure: str) -> tuple[Ints, Ints]:
        """Return the answer and the brand of each place that counts for "named" or for "shortlist"."""
        answer, brand = self.places["answer"].to_numpy(), self.places["brand"].to_numpy()
        if measure != "shortlist":
            return answer, brand
        shortlisted = self.places["shortlist"].to_numpy() & self.answers_of(measure)[answer]
        return answer[shortlisted], brand[shortlisted]

    def groups(self, columns: Sequence[str], measure: str) -> Ints:
        """Number the groups of answers that match in these columns and, for "shortlist", in their classifier."""
        group = np.zeros(len(self.answers), dtype=np.int64)
        for name in (*columns, "classifier") if measure == "shortlist" else columns:
            values = self.answers[name].to_numpy() - NONE  # so that none is negative
            _, group = np.unique(group * (values.max() + 1) + values, return_inverse=True)
        return group


def _coded(values: Sequence[Hashable], names: Sequence[Hashable] | None = None) -> Ints:
    """Return each value's index in `names`. Without names, number the values, with NONE for an empty one."""
    known = [fromkey for fromkey in dict.fromkeys(values) if fromkey != ""] if names is None else names
    codes = {name: code for code, name in enumerate(known)}
    return np.array([codes.get(value, NONE) for value in values], dtype=np.int64)


def frames_of(answers: Sequence[Observed]) -> Frames:
    forms: dict[tuple[str, str], str] = defaultdict(str)
    for answer in answers:
        forms[answer.industry, answer.question] = max(forms[answer.industry, answer.question], answer.form)
    # Sorted, so that the order of a file's rows cannot change which questions are drawn.
    questions = sorted(forms)
    assistants = sorted({answer.assistant for answer in answers})
    models = sorted({answer.model for answer in answers} - {""})
    rosters = list(dict.fromkeys(answer.roster for answer in answers))
    by_answer = {
        "assistant": _coded([answer.assistant for answer in answers], assistants),
        "question": _coded([(answer.industry, answer.question) for answer in answers], questions),
        "industry": _coded([answer.industry for answer in answers]),
        "day": [answer.date.toordinal() for answer in answers],
        "model": _coded([answer.model for answer in answers], models),
        "roster": _coded([answer.roster for answer in answers], rosters),
        "classifier": _coded([answer.classifier for answer in answers]),
        "use_cases_known": [answer.use_cases_known for answer in answers],
    }
    without_places = Frames(
        answers=pd.DataFrame(by_answer),
        places=pd.DataFrame(),
        on_roster=np.zeros((len(rosters), 0), dtype=bool),
        assistants=assistants,
        questions=questions,
        forms=[forms[question] for question in questions],
        brands=[],
        models=models,
        rosters=rosters,
    )
    return with_places(without_places, [answer.places for answer in answers])


def with_places(frames: Frames, by_answer: Sequence[Sequence[Place]], *, any_brand: bool = False) -> Frames:
    """Return the frames with these places for each answer. With `any_brand`, rosters are ignored."""
    places = [place for own in by_answer for place in own]
    labels = [label for own in by_answer for label in settle_top_choices([place.label for place in own])]
    counts = np.array([len(own) for own in by_answer], dtype=np.int64)
    brands = sorted({place.brand for place in places})
    on_roster = [
        [any_brand or roster is None or brand in roster for brand in brands] for roster in frames.rosters
    ]
    by_place = {
        "answer": np.repeat(np.arange(len(by_answer)), counts),
        "brand": _coded([place.brand for place in places], brands),
        "position": np.array([place.position for place in places], dtype=np.int64),
        "shortlist": np.array([label in SHORTLIST for label in labels], dtype=bool),
        "top_choice": np.array([label == TOP_CHOICE for label in labels], dtype=bool),
        "use_case": _coded([place.use_case for place in places]),
        "phrase": _coded([place.phrase for place in places]),
    }
    return replace(
        frames,
        answers=frames.answers.assign(start=np.cumsum(counts) - counts, count=counts),
        places=pd.DataFrame(by_place),
        on_roster=np.array(on_roster, dtype=bool),
        brands=brands,
    )
