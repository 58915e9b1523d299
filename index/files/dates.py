"""Reads dates as people write them. Nothing is guessed, and nothing is filled in from today."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

from dateutil import parser

from index.files.problems import shown
from index.files.values import trim

FIRST_YEAR, LAST_YEAR = 2000, 2099

_FIX = "Write it like 2025-05-24 or 2025-05-24T15:56:04Z."
_YEAR_FIRST = re.compile(r"(?<![\d:.+-])(\d{4})[-/. ]+(\d\d?)[-/. ]+(\d\d?)(?![\d:])")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)[-/. ]+(\d\d?)(?:[-/. ]+(\d{4})|[/.](\d\d))(?![\d:])")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_MONTH_AND_NUMBER = re.compile(rf"(\d\d? )?({_MONTH_NAME.pattern})[a-z]{{0,6}}\.?,? \d", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(\.\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# CST, BST and IST each name several zones, so they are left out.
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
}


class DateColumn:
    """Reads the dates of one column. It sees them all first, because 24/05/2025 shows what 03/06/2025 means."""

    def __init__(self, values: Iterable[str]) -> None:
        self._day_first = self._month_first = False
        for value in set(values):
            text = _tidy(value)
            if (
                not _MONTH_NAME.search(text)
                and not _YEAR_FIRST.search(text)
                and (found := _YEAR_LAST.search(text))
            ):
                first, second = int(found[1]), int(found[2])
                self._day_first |= second <= 12 < first
                self._month_first |= first <= 12 < second

    def read(self, value: str) -> datetime:
        """Return the time in UTC, or raise a ValueError. A value without a time zone is taken as UTC."""
        try:
            moment = self._parse(_tidy(value))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except _Unclear as error:
            raise ValueError(f"the date {shown(value)} {error}. {_FIX}") from None
        except (ValueError, ArithmeticError, OSError):
            raise ValueError(f"{shown(value)} is not a date. {_FIX}") from None
        if not FIRST_YEAR <= moment.year <= LAST_YEAR:
            raise ValueError(f"the date {shown(value)} is not between {FIRST_YEAR} and {LAST_YEAR}. {_FIX}")
        return moment

    def _parse(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        with suppress(ValueError):
            if not re.fullmatch(r"\d{4}-?W\d\d", text):  # a week without its day
                return datetime.fromisoformat(text)
        if _MONTH_NAME.search(text):
            return _from_words(text)
        if found := _YEAR_FIRST.search(text):
            day = date(int(found[1]), int(found[2]), int(found[3]))
        elif found := _YEAR_LAST.search(text):
            day = self._ordered(int(found[1]), int(found[2]), int(found[3] or f"20{found[4]}"))
        elif re.fullmatch(r"[\d\s/.:-]+", text):
            raise _Unclear("needs a day, a month and a four-digit year")
        else:
            raise ValueError(text)
        return _from_words(f"{text[: found.start()]}{day.isoformat()}{text[found.end() :]}")

    def _ordered(self, first: int, second: int, year: int) -> date:
        if first > 12 or second > 12 or first == second:
            return date(year, min(first, second), max(first, second))
        day_first, month_first = date(year, second, first), date(year, first, second)
        if self._day_first == self._month_first:
            others = "the other dates use both orders" if self._day_first else "no other date shows which"
            raise _Unclear(f"could be {day_first} or {month_first}, and {others}")
        return day_first if self._day_first else month_first


def looks_like_date(value: str) -> bool:
    """Whether it is a date, even an ambiguous one. A number counts if it reads as a date that has passed."""
    text = _tidy(value)
    if len(text) > 60 or not re.search(r"\d", text):
        return False
    try:
        moment = DateColumn(()).read(text)
    except ValueError:
        return bool(_YEAR_LAST.match(text) or _YEAR_FIRST.match(text) or _MONTH_AND_NUMBER.match(text))
    return not _NUMBER.fullmatch(text) or moment.year <= datetime.now(UTC).year


class _Unclear(Exception):
    """The value is a date, but an incomplete or ambiguous one."""


def _tidy(value: str) -> str:
    text = " ".join(trim(value[:200]).split())
    text = re.sub(r"(?<=\d) ?\([A-Za-z ]{6,}\)$", "", text)  # JavaScript adds "(Central European Time)"
    # dateutil reads GMT+2 as POSIX does, two hours behind; people mean two ahead.
    return re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)


def _from_number(text: str) -> datetime:
    digits = len(text.partition(".")[0])
    if digits == 5:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86400))
    if digits in (8, 14) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if digits in (10, 13):
        return datetime.fromtimestamp(float(text) / 10 ** (digits - 10), UTC)
    raise _Unclear("needs a day, a month and a year")


def _from_words(text: str) -> datetime:
    # What the text leaves out comes from the default, so two defaults expose it. Both are leap years,
    # in months of 31 days, so that no real day is refused.
    one, other = (
        parser.parse(text, default=datetime(year, month, day, tzinfo=UTC), tzinfos=_zone)
        for year, month, day in ((2000, 1, 1), (2004, 3, 15))
    )
    missing = [part for part in ("day", "month", "year") if getattr(one, part) != getattr(other, part)]
    if missing:
        raise _Unclear(f"has no {' or '.join(missing)}")
    return one


def _zone(name: str | None, offset: int | None) -> timezone:
    if offset is not None or name is None:
        return timezone(timedelta(seconds=offset or 0))
    if name not in _ZONE_HOURS:
        raise _Unclear(f"has the time zone {name}, which needs an offset such as +02:00")
    return timezone(timedelta(hours=_ZONE_HOURS[name]))
