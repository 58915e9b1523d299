"""Turns two date ranges into two periods of an industry's windows, and compares them like for like."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from index.errors import UserError
from index.method.trends import Comparison
from index.models import Window
from index.text.phrases import long_date
from index.windows import recounts

_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:-([1-9]\d{0,5}))?", re.ASCII)
_EVERY_RUN = 10**6


class Moment(NamedTuple):
    date: datetime.date
    sequence: int  # among that day's windows


@dataclass(frozen=True)
class Periods:
    """Two runs of windows, each oldest first. Both are counted under the rules of the last window."""

    before: Sequence[Window]
    after: Sequence[Window]

    @property
    def windows(self) -> list[Window]:
        return [*self.before, *self.after]

    @property
    def last(self) -> Window:
        return self.after[-1]

    def brand_names(self) -> dict[str, str]:
        """The names of the brands that the last window scored, by slug, in its published order."""
        return dict(self.last.results.filter(score__isnull=False).values_list("entry__slug", "entry__name"))

    def comparison(self, brands: Sequence[str]) -> Comparison:
        """Call `recounts.store_recounts` first."""
        answers = recounts.load_recounts(self.windows, under=self.last)
        return Comparison(answers[: len(self.before)], answers[len(self.before) :], brands)


def choose_periods(windows: Sequence[Window], *, before: str, after: str) -> Periods:
    """Select from `windows`, oldest first, by two ranges such as 2026-10-01..2026-10-31. Both ends count."""
    periods = Periods(_within(windows, before, "earlier"), _within(windows, after, "later"))
    if _moment(periods.before[-1]) >= _moment(periods.after[0]):
        raise UserError("The earlier period must end before the later one begins.")
    return periods


def range_of(period: Sequence[Window], windows: Sequence[Window]) -> str:
    """Write the range that selects exactly this period from `windows`."""
    first, last = period[0], period[-1]
    # A date alone would take in that day's later runs.
    has_later_run = any(window.date == last.date and window.sequence > last.sequence for window in windows)
    return f"{first.key}..{exact_key(last)}" if has_later_run else f"{first.key}..{last.key}"


def exact_key(window: Window) -> str:
    """A key that, at either end of a range, means this window and no other of its day."""
    return f"{window.date}-{window.sequence}"


def _moment(window: Window) -> Moment:
    return Moment(window.date, window.sequence)


def _within(windows: Sequence[Window], text: str, which: str) -> list[Window]:
    first, separator, last = text.partition("..")
    start, end = _parse(first, 1, which), _parse(last if separator else first, _EVERY_RUN, which)
    if start > end:
        raise UserError(f"The {which} period ends before it begins.")
    if found := [window for window in windows if start <= _moment(window) <= end]:
        return found
    raise UserError(
        f"No ranking falls in the {which} period, {long_date(start.date)} to {long_date(end.date)}."
        f" The rankings run from {long_date(windows[0].date)} to {long_date(windows[-1].date)}."
    )


def _parse(text: str, default_sequence: int, which: str) -> Moment:
    """Read a date, or a window's key such as 2026-12-25-2."""
    if not (found := _DAY.fullmatch(text.strip())):
        raise UserError(f"The {which} period needs a first and a last date, such as 2026-10-01..2026-10-31.")
    try:
        return Moment(datetime.date.fromisoformat(found[1]), int(found[2] or default_sequence))
    except ValueError:
        raise UserError(f"The {which} period has a date that does not exist: {found[1]}.") from None
