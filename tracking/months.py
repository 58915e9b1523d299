"""A brand's figures for one calendar month, beside the month before. Nothing later than the month is read."""

import calendar
import datetime
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from index.method.questions import question_key
from index.method.tally import Named, one_decimal
from index.method.trends import Comparison, Difference, WindowAnswers
from index.models import Result, Window
from index.windows import recounts

MOST_WINDOWS = 31  # of one month; with more, the latest count


class Share(NamedTuple):
    named: int
    answers: int

    @property
    def percent(self) -> float:
        return one_decimal(100 * self.named, self.answers)


@dataclass(frozen=True)
class BrandMonth:
    result: Result  # in the month's last window
    share: Share
    difference: Difference | None  # from the month before, if the two can be compared
    is_own: bool

    @property
    def name(self) -> str:
        return self.result.entry.name


@dataclass(frozen=True)
class QuestionMonth:
    text: str
    share: Share
    earlier: Share | None
    rival: str  # the other brand named most, or ""
    rival_named: int

    @property
    def lead(self) -> int:
        return self.share.named - self.rival_named


def last_day(month: datetime.date) -> datetime.date:
    return month.replace(day=calendar.monthrange(month.year, month.month)[1])


def month_before(month: datetime.date) -> datetime.date:
    return (month.replace(day=1) - datetime.timedelta(days=1)).replace(day=1)


def latest_results(own: Collection[int], month: datetime.date) -> dict[str, Result]:
    """A brand's last result of the month in each of the reader's industries, by industry, best rank first.

    `own` holds the ids of the brand and of those merged into it.
    """
    windows = Window.objects.public().filter(date__range=(month, last_day(month)))
    results = Result.objects.filter(window__in=windows, entry__brand__in=own)
    latest = {}
    # Where a window still counts merged brands apart, the one named most comes last, and so stands.
    for result in results.select_related("entry", "window__industry").order_by(
        "window__date", "window__sequence", "mentions"
    ):
        latest[result.window.industry.slug] = result
    return dict(sorted(latest.items(), key=lambda item: (item[1].rank or float("inf"), item[0])))


def windows_up_to(last: Window, *, since: datetime.date) -> list[Window]:
    """The industry's windows in use from a day up to `last`, oldest first."""
    windows = last.industry.windows.in_use().filter(date__range=(since, last.date))
    return list(windows.exclude(date=last.date, sequence__gt=last.sequence).order_by("date", "sequence"))


def counted_under(last: Window, windows: Sequence[Window]) -> dict[Window, WindowAnswers]:
    """The windows' answers under the rules of `last`, so that a new alias is not a gain."""
    recounts.store_recounts(windows, under=last)
    return dict(zip(windows, recounts.load_recounts(windows, under=last), strict=True))


class Month:
    """The month that ends with `result`. `earlier` holds the windows of the last month before it that has any."""

    def __init__(self, result: Result, own: Collection[int]) -> None:
        self.result, self.own, self.last = result, own, result.window
        self.name, self.slug = result.entry.name, result.entry.slug
        self.is_client = self.last.industry.client_id in own
        self.start = self.last.date.replace(day=1)
        self.end = last_day(self.start)
        self.windows = windows_up_to(self.last, since=self.start)[-MOST_WINDOWS:]
        before = self.last.industry.windows.in_use().filter(date__lt=self.start).newest_first().first()
        self.earlier = (
            windows_up_to(before, since=before.date.replace(day=1))[-MOST_WINDOWS:] if before else []
        )
        counted = counted_under(self.last, [*self.earlier, *self.windows])
        self._now, self._then = (
            [counted[window] for window in part] for part in (self.windows, self.earlier)
        )

        results = list(self.last.results.select_related("entry"))
        self.roster = [other.entry for other in results]
        rivals = [other for other in results if other.entry.brand_id not in own]
        self._rival_names = {rival.entry.slug: rival.entry.name for rival in rivals}
        shown = [result, *(rival for rival in rivals if rival.score is not None)]
        scored = [other.entry.slug for other in results if other.score is not None]
        self.comparison = Comparison(self._then, self._now, scored)
        differences = self.comparison.differences()
        if result.score is None:  # as on the changes page, such brands are tested apart
            self.comparison = self.comparison.of(other.entry.slug for other in results if other.score is None)
            differences |= self.comparison.differences()
        rows = [
            BrandMonth(
                other, self._share(other.entry.slug), differences.get(other.entry.slug), other == result
            )
            for other in shown
        ]
        self.brand = rows[0]
        self.brands = sorted(rows, key=lambda row: (-row.share.percent, not row.is_own, row.name))
        self.earlier_share = _share(list(_countable(self._then, self.slug)), self.slug)
        self.questions = self._questions()

    def _share(self, slug: str) -> Share:
        return _share(list(_countable(self._now, slug)), slug)

    def _questions(self) -> list[QuestionMonth]:
        earlier, found = _by_question(self._then, self.slug), []
        for key, answers in _by_question(self._now, self.slug).items():
            named = Counter(self._rival_names.get(slug) for answer in answers for slug in answer.brands)
            rivals = sorted((-count, name) for name, count in named.items() if name)
            count, rival = rivals[0] if rivals else (0, "")
            before = _share(earlier[key], self.slug) if key in earlier else None
            found.append(
                QuestionMonth(answers[-1].question, _share(answers, self.slug), before, rival, -count)
            )
        return found


def _countable(period: Sequence[WindowAnswers], slug: str) -> Iterator[Named]:
    """Leaves out the answers whose text was purged before the brand's names changed."""
    for window in period:
        yield from (
            answer for answer in window.answers if slug not in window.unknown.get(answer.assistant, ())
        )


def _share(answers: Sequence[Named], slug: str) -> Share:
    return Share(sum(slug in answer.brands for answer in answers), len(answers))


def _by_question(period: Sequence[WindowAnswers], slug: str) -> dict[str, list[Named]]:
    grouped = defaultdict(list)
    for answer in _countable(period, slug):
        grouped[question_key(answer.question)].append(answer)
    return dict(grouped)
