"""Counts of labels: how each assistant's answers are labeled, and how each brand is described."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from stability.analysis.bootstrap import Bootstrap
from stability.analysis.frames import NONE, Frames
from stability.analysis.records import (
    CAUTIONED,
    GENERIC,
    NO_REASON,
    ONE_OF_MANY,
    TOP_CHOICE,
    Observed,
    settle_top_choices,
)
from stability.analysis.report_types import BrandCounts, LabelShares


def label_shares(answers: Sequence[Observed], frames: Frames, bootstrap: Bootstrap) -> dict[int, LabelShares]:
    """Return the shares for each assistant that has labeled answers."""
    assistant, question, classifier = frames.answers[["assistant", "question", "classifier"]].to_numpy().T
    left_off = frames.places["answer"].to_numpy()[~frames.places["shortlist"].to_numpy()]
    differs = np.bincount(left_off, minlength=len(answers)) > 0
    cap_known = np.array([answer.capped is not None for answer in answers])
    capped = np.array([bool(answer.capped) for answer in answers])

    has_caution = np.zeros(len(answers), dtype=bool)
    kinds: dict[int, Counter[str]] = defaultdict(Counter)
    for row, answer in enumerate(answers):
        for place in answer.places:
            if place.label == CAUTIONED and answer.classifier:
                has_caution[row] = True
                kinds[assistant[row]][place.caution_kind or NO_REASON] += 1

    found: dict[int, LabelShares] = {}
    for code in np.unique(assistant[classifier != NONE]):
        own = (assistant == code) & (classifier != NONE)
        found[int(code)] = {
            "shortlist_differs": bootstrap.share(question[own], differs[own]),
            "with_caution": bootstrap.share(question[own], has_caution[own]),
            "top_choice_capped": bootstrap.share(question[own & cap_known], capped[own & cap_known]),
            "cautions": _most_common_first(kinds[code]),
        }
    return found


def brand_counts(answers: Sequence[Observed]) -> dict[str, BrandCounts]:
    """Count each brand's labels and use cases in the labeled answers. The most named brand comes first."""
    named = Counter(place.brand for answer in answers for place in answer.places)
    labels: Counter[tuple[str, str]] = Counter()
    use_cases: dict[str, Counter[str]] = defaultdict(Counter)
    for answer in answers:
        if not answer.classifier:
            continue
        settled = settle_top_choices([place.label for place in answer.places])
        for place, label in zip(answer.places, settled, strict=True):
            labels[place.brand, label] += 1
            if place.use_case:
                use_cases[place.brand][place.use_case] += 1
    return {
        brand: {
            "name": brand,
            "named": times,
            "top_choice": labels[brand, TOP_CHOICE],
            "one_of_many": labels[brand, ONE_OF_MANY],
            "generic_mention": labels[brand, GENERIC],
            "cautioned_against": labels[brand, CAUTIONED],
            "unclassified": labels[brand, ""],
            "use_cases": _most_common_first(use_cases[brand]) if brand in use_cases else {},
        }
        for brand, times in _most_common_first(named).items()
    }


def _most_common_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
