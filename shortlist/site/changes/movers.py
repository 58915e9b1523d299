"""Which brands have really moved, and the sentence that says so, for the home page and the weekly edition."""

from dataclasses import dataclass
from typing import NamedTuple

from index.models import Result
from index.models.windows import REAL
from index.text.phrases import count_of
from shortlist.site.changes.change_text import whole_points
from shortlist.site.changes.trend import Trend, lasting_trend
from shortlist.site.links import answers_url
from shortlist.site.window_labels import dated


class Words(NamedTuple):
    """Plain text, which each format escapes in its own way. With a path, it is a link."""

    text: str
    path: str = ""


def times_named(result: Result) -> Words:
    text = f"named in {result.mentions} of {count_of(result.window.answer_count, 'answer')}"
    return Words(text, answers_url(result.window, brand=result.entry.slug))


@dataclass(frozen=True)
class Mover:
    result: Result
    trend: Trend | None = None  # None for a sudden move, from one window to the next

    @property
    def change(self) -> str:
        return self.trend.change if self.trend else self.result.change

    @property
    def points(self) -> float:
        """The size of a lasting change."""
        return abs(self.trend.points) if self.trend else 0

    def sentence(self, industry: str) -> list[Words]:
        result, trend, previous = self.result, self.trend, self.result.window.previous
        if trend:
            return [
                Words(f"{result.entry.name} is "),
                Words(f"{trend.change} {whole_points(trend.points)} {trend.span}", trend.url),
                Words(
                    f" in {industry}. It was named in {trend.after}% of answers, compared with"
                    f" {trend.before}% before."
                ),
            ]
        assert previous
        return [
            Words(f"{result.entry.name} was "),
            times_named(result),
            Words(f" in {industry}, a real {'gain' if result.change == 'up' else 'loss'} since "),
            Words(dated(previous), previous.get_absolute_url()),
            Words("."),
        ]


def lasting_mover(result: Result) -> Mover | None:
    """The result's window must come from `with_last_withdrawn`."""
    trend = lasting_trend(result)
    return Mover(result, trend) if trend and result.window.last_withdrawn not in trend.keys else None


def sudden_mover(result: Result) -> Mover | None:
    return Mover(result) if result.change in REAL and not result.window.follows_withdrawn else None
