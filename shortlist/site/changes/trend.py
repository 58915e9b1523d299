"""A brand's published trend, ready for a page."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from index.method.trends import LASTING, Difference
from index.models import Result, Window
from index.models.windows import REAL
from shortlist.site.changes import change_text
from shortlist.site.links import window_url, with_query

Stored = Mapping[str, Any] | None


@dataclass(frozen=True)
class Trend(Difference):
    window: Window  # the latest of those compared
    per_side: int
    course: str

    @property
    def is_real(self) -> bool:
        return self.change != "noise"

    @property
    def is_lasting(self) -> bool:
        return self.is_real and self.course == LASTING

    @property
    def keys(self) -> list[str]:
        return [*self.window.history, self.window.key][-2 * self.per_side :]

    @property
    def duration(self) -> str:
        """The time since the earlier period ended."""
        since = datetime.date.fromisoformat(self.keys[self.per_side - 1][:10])
        return change_text.duration((self.window.date - since).days, self.per_side)

    @property
    def span(self) -> str:
        return f"over the last {self.duration.removeprefix('one ')}"

    @property
    def sentence(self) -> str:
        if not self.points:
            return f"Level {self.span}"
        moved = f"{'Up' if self.points > 0 else 'Down'} {change_text.whole_points(self.points)} {self.span}"
        if not self.is_real:
            return f"{moved}, which could be chance"
        caveat = "" if self.is_lasting else f", but {change_text.NOT_LASTING[self.course]}"
        return f"{moved}, more than chance explains{caveat}"

    @property
    def url(self) -> str:
        return with_query(window_url("changes", self.window), last=self.per_side)


def leading_trend(window: Window, trend: Stored, long_trend: Stored) -> Trend | None:
    """Picks the trend to show: the shorter one, unless only the longer one is more than chance explains."""
    stored = [span for span in (trend, long_trend) if span]
    if not stored:
        return None
    chosen = next((span for span in stored if span["change"] != "noise"), stored[0])
    low, high = chosen["interval"]
    return Trend(
        change=chosen["change"],
        before=chosen["before"],
        after=chosen["after"],
        interval=(low, high),
        window=window,
        per_side=chosen["windows"],
        course=chosen.get("course", LASTING),
    )


def lasting_trend(result: Result) -> Trend | None:
    """Returns the brand's trend if it is real, has lasted, and was not just reversed."""
    trend = leading_trend(result.window, result.trend, result.long_trend)
    if not trend or not trend.is_lasting or (result.change in REAL and result.change != trend.change):
        return None
    return trend
