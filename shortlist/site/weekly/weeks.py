"""The weeks of the weekly edition: ISO weeks, from Monday to Sunday in UTC.

A window belongs to the week in which it was published, whatever its own date. That time is set once and is never
in the past, so a late import or a held scan cannot change a week that has ended.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Self

from django.db.models import DateField
from django.db.models.functions import Cast
from django.urls import reverse
from django.utils import timezone

from index.models import Window
from index.text.phrases import long_date

# A window that is published just before midnight may be committed just after it.
COMMIT_MARGIN = timedelta(minutes=1)


@dataclass(frozen=True, order=True)
class Week:
    monday: date

    @classmethod
    def of(cls, moment: datetime) -> Self:
        return cls.of_day(moment.astimezone(UTC).date())

    @classmethod
    def of_day(cls, day: date) -> Self:
        return cls(day - timedelta(days=day.weekday()))

    @classmethod
    def from_key(cls, key: str) -> Self:
        """Reads a key such as 2026-W52. Raises ValueError if there is no such week."""
        return cls(date.fromisoformat(f"{key}-1"))

    @property
    def key(self) -> str:
        return f"{self.monday:%G-W%V}"

    @property
    def start(self) -> datetime:
        return datetime.combine(self.monday, time(), UTC)

    @property
    def end(self) -> datetime:
        return self.start + timedelta(weeks=1)

    @property
    def has_ended(self) -> bool:
        return self < Week.of(timezone.now() - COMMIT_MARGIN)

    @property
    def dates(self) -> str:
        """Such as "December 21 to 27, 2026"."""
        first, last = self.monday, self.monday + timedelta(days=6)
        if first.year != last.year:
            return f"{long_date(first)}, to {long_date(last)}"
        month = "" if first.month == last.month else f"{last:%B} "
        return f"{first:%B} {first.day} to {month}{last.day}, {last.year}"

    def get_absolute_url(self) -> str:
        return reverse("edition", args=[self.key]) if self.has_ended else reverse("weekly")


def weeks_with_rankings() -> list[Week]:
    """Returns every week in which a window was published, newest first."""
    # A cast stays in the database, where TruncWeek would have SQLite call Python for every window.
    days = Window.objects.public().values_list(Cast("published_at", DateField()), flat=True).distinct()
    return sorted({Week.of_day(day) for day in days}, reverse=True)
