"""Reads the TOML file in which an operator plans a study."""

import datetime
import re
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from index.errors import UserError
from index.files.dates import DateColumn
from index.files.problems import Problems, shown
from index.files.source import MEGABYTE, decode, read_bytes
from index.files.values import MAX_DESCRIPTION, one_line
from index.text.slugs import slug_of
from stability.analysis.records import Margins

REQUIRED = ("name", "industries", "panel", "waves")
KEYS = (*REQUIRED, "slug", "description", "classifier", "public", "hour", "margins")
MOST_WAVES = 60


@dataclass(frozen=True)
class Draft:
    name: str
    slug: str
    description: str
    industries: list[str]
    panel: list[str]
    waves: list[datetime.date]
    classifier: str  # an assistant's slug; empty for the first that can label
    public: bool
    margins: Margins
    hour: int | None = None  # UTC; None for as early in the day as the schedule can


def read_plan(path: Path) -> Draft:
    where = str(path)
    text = decode(read_bytes(path, limit=MEGABYTE), where).replace("\xa0", " ")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{where}: not valid TOML: {error}.") from None
    readers = {
        "name": _text,
        "slug": _slug,
        "description": lambda value, key: _text(value, key, MAX_DESCRIPTION),
        "industries": _names,
        "panel": _names,
        "waves": _waves,
        "classifier": _text,
        "public": _flag,
        "hour": _hour,
        "margins": _margins,
    }
    found: dict[str, Any] = {"description": "", "classifier": "", "public": False, "margins": Margins()}
    with Problems() as problems:
        for key, value in document.items():
            with problems.at(where):
                _known(key, KEYS)
                found[key] = readers[key](value, key)
        for key in REQUIRED:
            if not document.get(key):
                problems.add(where, f'"{key}" is missing or empty.')
    found["slug"] = found.get("slug") or slug_of(found["name"])
    return Draft(**found)


def _known(key: str, keys: tuple[str, ...]) -> None:
    if key not in keys:
        close = get_close_matches(key.strip().lower(), keys, n=1)
        advice = f'Did you mean "{close[0]}"?' if close else f"The keys are {', '.join(keys)}."
        raise ValueError(
            f"the key {shown(key)} is not known here. {'Move it above [margins].' if key in KEYS else advice}"
        )


def _text(value: object, key: str, limit: int = 100) -> str:
    if not isinstance(value, str):
        raise ValueError(f'"{key}" must be text in quotes, not {shown(value)}.')
    return one_line(value, key, limit=limit, required=key in REQUIRED)


def _slug(value: object, key: str) -> str:
    slug = _text(value, key)
    if slug and not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", slug):
        raise ValueError(f'the slug {shown(slug)} must be lowercase words and hyphens, like "spring-2027".')
    return slug


def _flag(value: object, key: str) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f'"{key}" must be true or false, without quotes.')
    return value


def _hour(value: object, key: str) -> int:
    if type(value) is not int or not 0 <= value <= 23:
        raise ValueError(f'"{key}" must be a whole number from 0 to 23, in UTC, not {shown(value)}.')
    return value


def _names(value: object, key: str) -> list[str]:
    return [_text(item, key) for item in (value if isinstance(value, list) else [value])]


def _waves(value: object, key: str) -> list[datetime.date]:
    if not isinstance(value, list) or not 2 <= len(value) <= MOST_WAVES:
        raise ValueError(f'"{key}" must list 2 to {MOST_WAVES} dates, like [2027-03-01, 2027-03-02].')
    column = DateColumn(map(str, value))
    days = sorted(column.read(str(item)).date() for item in value)
    if twice := [day for day in days if days.count(day) > 1]:
        raise ValueError(f"the wave of {twice[0]} is listed twice.")
    return days


def _margins(value: object, key: str) -> Margins:
    if not isinstance(value, dict):
        raise ValueError(f'"{key}" must be a table, like {{ margin = 0.10, band = 0.05 }}.')
    for name, number in value.items():
        _known(name, ("margin", "band"))
        if not isinstance(number, float) or not 0 < number < 1:
            raise ValueError(
                f'"{name}" must be a number between 0 and 1, without quotes, not {shown(number)}.'
            )
    return Margins(**value)
