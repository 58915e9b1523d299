"""Compares two periods of windows, and tells lasting change from chance. It never affects a score or rank.

A cell is one question put to one assistant. Only cells answered in both periods are compared, and a cell has the
same weight on both sides, so a new question or assistant cannot look like a gain.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from statistics import NormalDist, fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from index.method import noise
from index.method.questions import latest_spellings
from index.method.tally import Named, round_half_up

# The fewest and the most windows on each side of a trend.
SPANS = {"trend": (2, 4), "long_trend": (6, 13)}
EARLIER_WINDOWS = 2 * SPANS["long_trend"][1] - 1  # the most that a window's trends look back
# `detectable_gain` is for a brand that starts at this score, and is found this often.
REFERENCE_SCORE, POWER = 10, 0.8

# How a change ran its course: it held, it has since faded, or one window accounts for most of it.
LASTING, FADED, ONE_WINDOW = "lasting", "faded", "one_window"

Cell = tuple[str, str]  # a question's text and an assistant's slug


@dataclass(frozen=True)
class WindowAnswers:
    """One window's answers, counted under the matching rules of the latest window being compared."""

    answers: Sequence[Named]
    # By assistant, the brands that could not be counted because the text is gone and the rules differ.
    unknown: Mapping[str, Collection[str]] = field(default_factory=dict)

    def of(self, assistant: str) -> "WindowAnswers":
        return replace(self, answers=[answer for answer in self.answers if answer.assistant == assistant])


@dataclass(frozen=True)
class Difference:
    """A brand's pooled score in each period."""

    change: str  # up, down or noise
    before: float
    after: float
    interval: tuple[float, float]  # 90%, for after minus before

    @property
    def points(self) -> float:
        return round_half_up(self.after - self.before, 1)


class Comparison:
    """Two periods, compared for each of `brands` that could be counted in both."""

    def __init__(
        self, before: Sequence[WindowAnswers], after: Sequence[WindowAnswers], brands: Iterable[str]
    ) -> None:
        before, after = _in_latest_spelling(before, after)
        self.cells = sorted(_cells(before) & _cells(after))
        self.questions = sorted({question for question, _ in self.cells})
        unknown = _unknown([*before, *after], set(self.cells))
        self.brands = sorted(set(brands) - unknown) if self.cells else []
        self._named = noise.named_brands(answer for window in (*before, *after) for answer in window.answers)
        self._windows, self._first_after = [*before, *after], len(before)
        self._single_windows = len(before) == len(after) == 1
        self._asked_before, self._hits_before = self._count(before)
        self._asked_after, self._hits_after = self._count(after)
        self._asked = self._asked_before + self._asked_after
        # Mantel–Haenszel weights. With no answer missing, all cells weigh the same.
        self._weights = self._asked_before * self._asked_after / self._asked
        self._gains = self._weights * (
            self._hits_after / self._asked_after - self._hits_before / self._asked_before
        )

    def of(self, brands: Iterable[str]) -> "Comparison":
        """The same periods, compared for other brands."""
        return Comparison(self._windows[: self._first_after], self._windows[self._first_after :], brands)

    @property
    def answer_counts(self) -> tuple[int, int]:
        return int(self._asked_before.sum()), int(self._asked_after.sum())

    @property
    def answers_left_out(self) -> int:
        """How many answers have no counterpart in the other period."""
        return sum(len(window.answers) for window in self._windows) - sum(self.answer_counts)

    def differences(self) -> dict[str, Difference]:
        """Each brand's pooled scores, and whether they differ by more than chance explains."""
        if not self.brands:
            return {}
        gains, errors = self._gains.sum(axis=0), np.sqrt(self._variances())
        real = noise.discoveries(self._p_values(gains, errors))
        scale = 100 / float(self._weights.sum())
        before = self._scores(self._hits_before, self._asked_after)
        after = self._scores(self._hits_after, self._asked_before)
        found = {}
        for column, slug in enumerate(self.brands):
            gain, margin = scale * float(gains[column]), scale * noise.Z * float(errors[column])
            found[slug] = Difference(
                change="noise" if slug not in real else "up" if gain > 0 else "down",
                before=before[column],
                after=after[column],
                interval=(
                    round_half_up(max(gain - margin, -100.0), 1),
                    round_half_up(min(gain + margin, 100.0), 1),
                ),
            )
        return found

    def by_assistant(self, slug: str) -> dict[str, float]:
        """The points of a brand's change that each assistant accounts for. They add up to the change."""
        return self._contributions(slug, lambda cell: cell[1])

    def by_question(self, slug: str) -> dict[str, float]:
        """The points of a brand's change that each question accounts for."""
        return self._contributions(slug, lambda cell: cell[0])

    def clearest_step(self, slug: str) -> tuple[int, int]:
        """The places, among both periods' windows, of the two between which the brand most clearly changed."""
        by_window = self._surplus(slug)
        places, totals = list(by_window), [math.fsum(parts) for parts in by_window.values()]

        def step_at(split: int) -> float:
            return math.fsum(totals[split:]) / math.sqrt(split * (len(totals) - split))

        split = max(range(1, len(totals)), key=step_at)
        return places[split - 1], places[split]

    def course(self, slug: str) -> str:
        """Says whether a brand's change is LASTING. Pooling alone cannot tell that from one unusual window."""
        levels = {place: fmean(surplus) for place, surplus in self._surplus(slug).items()}
        before = [level for place, level in levels.items() if place < self._first_after]
        after = [level for place, level in levels.items() if place >= self._first_after]
        if len(after) == 1:
            return ONE_WINDOW
        change = fmean(after) - fmean(before)
        if fmean(after[len(after) // 2 :]) - fmean(before) < change / 4:
            return FADED
        without_highest = fmean(sorted(after)[:-1]) - fmean(before)
        without_lowest = fmean(after) - fmean(sorted(before)[1:] or before)
        return ONE_WINDOW if min(without_highest, without_lowest) < change / 2 else LASTING

    def detectable_gain(self) -> int | None:
        """Estimates the smallest gain from REFERENCE_SCORE that is found with POWER. None if no gain would be."""
        tested = max(1, len(self._named.intersection(self.brands)))
        level = float(noise.FALSE_DISCOVERY_RATE) / tested
        if not self.brands or self._smallest_p() > level:
            return None
        needed = NormalDist().inv_cdf(1 - level / 2) + NormalDist().inv_cdf(POWER)
        weight = float(self._weights.sum())
        # Answers repeat themselves, so they vary less than coin flips do. Measure by how much.
        shares = (self._hits_before + self._hits_after).sum(axis=0) / self._asked.sum()
        coin_flips = weight * float((shares * (1 - shares)).sum())
        ratio = float(self._variances().sum()) / coin_flips if coin_flips else 1.0
        for points in range(1, 101 - REFERENCE_SCORE):
            middle, gain = (REFERENCE_SCORE + points / 2) / 100, points / 100
            variance = ratio * middle * (1 - middle) / weight
            if self._single_windows:  # the sign-flip test counts the gain itself as spread
                variance += gain**2 / len(self.questions) / 2
            if gain >= needed * math.sqrt(variance):
                return points
        return None

    def _surplus(self, slug: str) -> dict[int, list[float]]:
        """Each compared answer's mention minus its cell's usual share, by the place of its window.

        Signs are flipped for a loss, so that more always means further in the direction of the change.
        """
        column = self.brands.index(slug)
        shares = (self._hits_before + self._hits_after)[:, column] / self._asked[:, 0]
        usual = dict(zip(self.cells, shares.tolist(), strict=True))
        direction = 1 if self._gains[:, column].sum() > 0 else -1
        found: dict[int, list[float]] = {}
        for place, window in enumerate(self._windows):
            for answer in window.answers:
                if (share := usual.get((answer.question, answer.assistant))) is not None:
                    found.setdefault(place, []).append(direction * ((slug in answer.brands) - share))
        return found

    def _count(self, period: Sequence[WindowAnswers]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Counts each cell's answers (one column), and those that name each brand (a column each)."""
        rows = {cell: row for row, cell in enumerate(self.cells)}
        columns = {slug: column for column, slug in enumerate(self.brands)}
        asked = [0] * len(rows)
        hits = [[0] * len(columns) for _ in rows]
        for window in period:
            for answer in window.answers:
                if (row := rows.get((answer.question, answer.assistant))) is None:
                    continue
                asked[row] += 1
                for slug in answer.brands:
                    if slug in columns:
                        hits[row][columns[slug]] += 1
        return (
            np.array(asked, dtype=np.int64).reshape(len(rows), 1),
            np.array(hits, dtype=np.int64).reshape(len(rows), len(columns)),
        )

    def _scores(self, hits: NDArray[np.int64], asked_opposite: NDArray[np.int64]) -> list[float]:
        """Each brand's weighted score in one period. The weight over its own answers is `opposite / asked`."""
        scores = 100 * (hits * asked_opposite / self._asked).sum(axis=0) / self._weights.sum()
        return [round_half_up(float(score), 1) for score in scores]

    def _per_question(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        questions = [question for question, _ in self.cells]  # sorted, so a question's cells are together
        return np.add.reduceat(values, [questions.index(question) for question in self.questions])

    def _variances(self) -> NDArray[np.float64]:
        """The variance of each brand's total gain: the larger of two estimates.

        The first is how much answers vary within a cell (Cochran–Mantel–Haenszel). The second is how much the
        gain varies between questions, so that a swing on one or two questions is not taken for a trend.
        """
        asked, hits, count = self._asked, self._hits_before + self._hits_after, len(self.questions)
        within = (self._weights * hits * (asked - hits) / (asked * (asked - 1))).sum(axis=0)
        expected = self._weights * self._gains.sum(axis=0) / self._weights.sum()
        between = (self._per_question(self._gains - expected) ** 2).sum(axis=0) * count / max(1, count - 1)
        two_mentions = 2 * (self._weights / asked).mean()  # so that no interval has zero width
        variances: NDArray[np.float64] = np.maximum(np.maximum(within, between), two_mentions)
        return variances

    def _p_values(
        self, gains: NDArray[np.float64], errors: NDArray[np.float64]
    ) -> dict[str, Fraction | float]:
        """Tests the brands that either period names. One window against one gets the weekly test."""
        by_question = self._per_question(self._gains)
        p_values: dict[str, Fraction | float] = {}
        for column, slug in enumerate(self.brands):
            if slug not in self._named:
                continue
            if self._single_windows:  # every cell weighs one half
                p_values[slug] = noise.sign_flip_p(
                    round(2 * gain) for gain in by_question[:, column].tolist()
                )
            else:
                normal = math.erfc(abs(gains[column]) / errors[column] / math.sqrt(2))
                p_values[slug] = max(normal, self._smallest_p())
        return p_values

    def _smallest_p(self) -> float:
        """The chance that every question moves the same way. With few questions, no evidence is stronger."""
        return math.ldexp(2, -len(self.questions))

    def _contributions(self, slug: str, group: Callable[[Cell], str]) -> dict[str, float]:
        points = 100 * self._gains[:, self.brands.index(slug)] / self._weights.sum()
        totals: dict[str, float] = {}
        for cell, value in zip(self.cells, points.tolist(), strict=True):
            totals[group(cell)] = totals.get(group(cell), 0.0) + value
        return totals


def _in_latest_spelling(*periods: Sequence[WindowAnswers]) -> list[Sequence[WindowAnswers]]:
    """Give a question one text in all the periods, although its capitals may have been fixed along the way."""
    latest = latest_spellings(
        answer.question for period in periods for window in period for answer in window.answers
    )
    if all(text == spelling for text, spelling in latest.items()):
        return list(periods)

    def respelled(window: WindowAnswers) -> WindowAnswers:
        return replace(
            window, answers=[replace(answer, question=latest[answer.question]) for answer in window.answers]
        )

    return [[respelled(window) for window in period] for period in periods]


def _cells(period: Sequence[WindowAnswers]) -> set[Cell]:
    return {(answer.question, answer.assistant) for window in period for answer in window.answers}


def _unknown(windows: Sequence[WindowAnswers], cells: set[Cell]) -> set[str]:
    """The brands that could not be counted in some answer that the comparison uses."""
    found: set[str] = set()
    for window in windows:
        if window.unknown:
            for assistant in {assistant for _, assistant in _cells([window]) & cells}:
                found.update(window.unknown.get(assistant, ()))
    return found


def windows_per_side(name: str, window_count: int) -> int:
    """How many windows a trend pools on each side, or 0 if there are too few."""
    fewest, most = SPANS[name]
    half = window_count // 2
    return min(half, most) if half >= fewest else 0


def latest(history: Sequence[WindowAnswers], per_side: int, brands: Iterable[str]) -> Comparison:
    """Compares the last windows of `history`, which is oldest first, with as many before them."""
    return Comparison(history[-2 * per_side : -per_side], history[-per_side:], brands)


def trend(name: str, history: Sequence[WindowAnswers], brands: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each brand's `trend` or `long_trend`, as it is stored. A real change also has a `course`, for pages."""
    if not (per_side := windows_per_side(name, len(history))):
        return {}
    comparison = latest(history, per_side, brands)
    found: dict[str, dict[str, Any]] = {}
    for slug, difference in comparison.differences().items():
        found[slug] = {
            "change": difference.change,
            "windows": per_side,
            "before": difference.before,
            "after": difference.after,
            "interval": list(difference.interval),
        }
        if difference.change != "noise":
            found[slug]["course"] = comparison.course(slug)
    return found
