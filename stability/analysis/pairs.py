"""Pairs of answers to one question, and what each pair shares. A pair is compared once, not once per draw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from index.errors import UserError
from stability.analysis.bootstrap import Bootstrap, Estimate
from stability.analysis.frames import NONE, Bools, Frames, Ints
from stability.analysis.records import MEASURES

STAYS = "top_choice_stays"  # a top choice in one answer that is shortlisted in the other
MOST_PAIRS = 2_000_000
PAIRS_AT_ONCE = 2_000  # keeps the working arrays within the processor's cache


@dataclass(frozen=True)
class Pairs:
    """Each array has an item per pair."""

    bootstrap: Bootstrap
    columns: dict[str, Ints]  # left and right (the answers' rows), question, gap, assistant, other, model
    same_classifier: Bools  # also true if neither answer is labeled
    labeled: Bools
    use_cases_known: Bools
    numerator: dict[str, Ints]  # by measure: 2·|A∩B|
    denominator: dict[str, Ints]  # by measure: |A| + |B|

    def __len__(self) -> int:
        return len(self.labeled)

    def __getitem__(self, column: str) -> Ints:
        return self.columns[column]

    def where(self, wanted: Bools) -> "Pairs":
        rows = np.flatnonzero(wanted)

        def selected(arrays: dict[str, Ints]) -> dict[str, Ints]:
            return {name: array[rows] for name, array in arrays.items()}

        return Pairs(
            self.bootstrap,
            selected(self.columns),
            self.same_classifier[rows],
            self.labeled[rows],
            self.use_cases_known[rows],
            selected(self.numerator),
            selected(self.denominator),
        )

    def usable(self, measure: str) -> Bools:
        if measure in ("use_case", "phrase"):  # a table may have these and no labels
            return self.same_classifier & (self.use_cases_known | (measure == "phrase"))
        if measure in ("shortlist", "top_choice", STAYS):
            return self.labeled
        return np.ones(len(self), dtype=bool)

    def rate(self, measure: str, among: Bools | None = None) -> Estimate | None:
        rows = self.usable(measure) if among is None else self.usable(measure) & among
        return self.bootstrap.ratio(
            self["question"][rows], self.numerator[measure][rows], self.denominator[measure][rows]
        )

    def difference(self, measure: str, minus: str) -> Estimate | None:
        """Subtract two rates. Both come from the same pairs, even if only some answers are labeled."""
        both = self.usable(measure) & self.usable(minus)
        one, other = self.rate(measure, both), self.rate(minus, both)
        return one - other if one and other else None

    def margin(self) -> Estimate | None:
        """Return how much more shortlists repeat than positions do."""
        return self.difference("shortlist", "position")


def repeats(frames: Frames, bootstrap: Bootstrap) -> Pairs:
    """Pair each assistant's answers to each question."""
    return _compare_pairs(frames, bootstrap, _pair_up(frames, ["question", "assistant"], ordered_by="index"))


def across_assistants(frames: Frames, bootstrap: Bootstrap) -> Pairs:
    """Pair different assistants' answers to the same question on the same day."""
    return _compare_pairs(frames, bootstrap, _pair_up(frames, ["question", "day"], ordered_by="assistant"))


def _pair_up(frames: Frames, alike: list[str], ordered_by: str) -> pd.DataFrame:
    answers = frames.answers[["question", "assistant", "day"]].reset_index()
    sizes = answers.groupby(alike).size().to_numpy()
    if (count := int((sizes * (sizes - 1) // 2).sum())) > MOST_PAIRS:
        raise UserError(
            f"These answers make {count:,} pairs, and the limit is {MOST_PAIRS:,}."
            " Use a shorter period, or one industry at a time."
        )
    both = answers.merge(answers, on=alike)
    return both[both[f"{ordered_by}_x"] < both[f"{ordered_by}_y"]]


def _compare_pairs(frames: Frames, bootstrap: Bootstrap, joined: pd.DataFrame) -> Pairs:
    left, right = joined["index_x"].to_numpy(), joined["index_y"].to_numpy()
    answers = _columns(frames.answers)

    def shared(name: str) -> Ints:
        return np.where(answers[name][left] == answers[name][right], answers[name][left], NONE)

    columns = {
        "left": left,
        "right": right,
        "question": answers["question"][left],
        "gap": np.abs(answers["day"][left] - answers["day"][right]),
        "assistant": answers["assistant"][left],
        "other": answers["assistant"][right],
        "model": shared("model"),
    }
    known = answers["use_cases_known"][left] & answers["use_cases_known"][right]
    alike = answers["classifier"][left] == answers["classifier"][right]
    numerator, denominator = _overlaps(frames, left, right)
    return Pairs(bootstrap, columns, alike, shared("classifier") != NONE, known, numerator, denominator)


def recompare(frames: Frames, pairs: Pairs) -> Pairs:
    """Return the same pairs of answers, compared on the places in `frames`."""
    numerator, denominator = _overlaps(frames, pairs["left"], pairs["right"])
    return replace(pairs, numerator=numerator, denominator=denominator)


def _columns(frame: pd.DataFrame) -> dict[str, NDArray[Any]]:
    return {str(name): column.to_numpy() for name, column in frame.items()}


def _overlaps(frames: Frames, left: Ints, right: Ints) -> tuple[dict[str, Ints], dict[str, Ints]]:
    """Return each pair's numerator and denominator, by measure."""
    answers, places = _columns(frames.answers), _columns(frames.places)
    numerator, denominator = (
        {name: np.zeros(len(left), np.int64) for name in (*MEASURES, STAYS)} for _ in range(2)
    )
    for start in range(0, len(left), PAIRS_AT_ONCE):
        part = slice(start, start + PAIRS_AT_ONCE)
        one = _Side(answers, places, frames.on_roster, left[part], right[part])
        other = _Side(answers, places, frames.on_roster, right[part], left[part])
        for measure, sums in _sums(one, other).items():
            numerator[measure][part], denominator[measure][part] = sums
    return numerator, denominator


class _Side:
    """One answer of each pair: its places, limited to the brands that the other answer's roster also held."""

    def __init__(
        self, answers: dict[str, Ints], places: dict[str, Ints], on_roster: Bools, own: Ints, other: Ints
    ) -> None:
        self.pairs = len(own)
        counts = answers["count"][own]
        starts = np.cumsum(counts) - counts
        pair = np.repeat(np.arange(self.pairs), counts)
        row = np.arange(len(pair)) + (answers["start"][own] - starts)[pair]
        kept = on_roster[answers["roster"][other][pair], places["brand"][row]]
        dropped = np.concatenate([[0], np.cumsum(~kept)])
        position = places["position"][row] - (dropped[1:] - dropped[starts][pair])

        self.pair, row = pair[kept], row[kept]
        self.key = self.pair * on_roster.shape[1] + places["brand"][row]
        # By measure, what must be equal besides the brand; NONE for a place that the measure leaves out.
        self.values: dict[str, Ints] = {
            "named": np.zeros(len(row), np.int64),
            "shortlist": np.where(places["shortlist"][row], 0, NONE),
            "top_choice": np.where(places["top_choice"][row], 0, NONE),
            "first": np.where(np.diff(self.pair, prepend=NONE) > 0, 0, NONE),
            "position": position[kept],
            "use_case": places["use_case"][row],
            "phrase": places["phrase"][row],
        }

    def size(self, measure: str) -> Ints:
        return np.bincount(self.pair[self.values[measure] != NONE], minlength=self.pairs)


def _sums(one: _Side, other: _Side) -> dict[str, tuple[Ints, Ints]]:
    _, mine, theirs = np.intersect1d(one.key, other.key, assume_unique=True, return_indices=True)
    pair = one.pair[mine]

    def common(here: str, there: str) -> Ints:
        values = one.values[here][mine]
        return np.bincount(pair[(values != NONE) & (values == other.values[there][theirs])], None, one.pairs)

    sums = {name: (2 * common(name, name), one.size(name) + other.size(name)) for name in MEASURES}
    stays = common("top_choice", "shortlist") + common("shortlist", "top_choice")
    return sums | {STAYS: (stays, sums["top_choice"][1])}
