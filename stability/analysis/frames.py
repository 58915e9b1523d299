"""The answers as two frames of whole numbers: a row per answer, and a row per place in an answer."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stability.analysis.records import SHORTLIST, TOP_CHOICE, Observed, settle_top_choices

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
NONE = -1


@dataclass(frozen=True)
class Frames:
    answers: pd.DataFrame
    places: pd.DataFrame  # by answer, then position
    held: Bools  # by roster and brand
    assistants: list[str]
    questions: list[tuple[str, str]]  # industry and text
    brands: list[str]
    models: list[str]

    def places_of(self, measure: str) -> pd.DataFrame:
        """The places that count as "named" or as "shortlist", each beside its answer's columns."""
        places = self.places[self.places["shortlist"]] if measure == "shortlist" else self.places
        return places[["answer", "brand"]].join(self.answers_of(measure), on="answer", how="inner")

    def answers_of(self, measure: str) -> pd.DataFrame:
        if measure == "shortlist":
            return self.answers[self.answers["classifier"] != NONE]
        return self.answers.assign(classifier=NONE)


def _coded(values: Sequence[Hashable], names: Sequence[Hashable] | None = None) -> Ints:
    """Each value's place among `names`. Without those, any number will do, and an empty value is NONE."""
    known = [each for each in dict.fromkeys(values) if each != ""] if names is None else names
    codes = {name: code for code, name in enumerate(known)}
    return np.array([codes.get(value, NONE) for value in values], dtype=np.int64)


def frames_of(answers: Sequence[Observed]) -> Frames:
    places = [place for answer in answers for place in answer.places]
    labels = [label for answer in answers for label in settle_top_choices([p.label for p in answer.places])]
    counts = np.array([len(answer.places) for answer in answers], dtype=np.int64)
    # Sorted, so that the order of a file's rows cannot change which questions are drawn.
    questions = sorted({(answer.industry, answer.question) for answer in answers})
    assistants = sorted({answer.assistant for answer in answers})
    brands = sorted({place.brand for place in places})
    models = sorted({answer.model for answer in answers} - {""})
    rosters = list(dict.fromkeys(answer.roster for answer in answers))
    held = [[roster is None or brand in roster for brand in brands] for roster in rosters]
    by_answer = {
        "assistant": _coded([answer.assistant for answer in answers], assistants),
        "question": _coded([(answer.industry, answer.question) for answer in answers], questions),
        "industry": _coded([answer.industry for answer in answers]),
        "day": [answer.date.toordinal() for answer in answers],
        "model": _coded([answer.model for answer in answers], models),
        "roster": _coded([answer.roster for answer in answers], rosters),
        "classifier": _coded([answer.classifier for answer in answers]),
        "use_cases_known": [answer.use_cases_known for answer in answers],
        "start": np.cumsum(counts) - counts,
        "count": counts,
    }
    by_place = {
        "answer": np.repeat(np.arange(len(answers)), counts),
        "brand": _coded([place.brand for place in places], brands),
        "position": np.array([place.position for place in places], dtype=np.int64),
        "shortlist": np.array([label in SHORTLIST for label in labels], dtype=bool),
        "top_choice": np.array([label == TOP_CHOICE for label in labels], dtype=bool),
        "use_case": _coded([place.use_case for place in places]),
        "phrase": _coded([place.phrase for place in places]),
    }
    answer_frame, place_frame = pd.DataFrame(by_answer), pd.DataFrame(by_place)
    return Frames(answer_frame, place_frame, np.array(held, bool), assistants, questions, brands, models)
