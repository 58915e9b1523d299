"""Reads recorded answers from JSON Lines."""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from index.errors import UserError
from index.files.dates import DateColumn
from index.files.json_records import Record, read_records
from index.files.problems import Problems, shown
from index.files.source import MEGABYTE, decode, read_bytes
from index.files.values import MAX_NAME, MAX_QUESTION, is_blank, one_line

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_ANSWERS = 200_000
MAX_ANSWER_CHARACTERS = 200_000
MAX_CITATIONS = 1_000
REQUIRED = ("industry", "question", "assistant", "text")

# PostgreSQL stores neither NUL nor half a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class AnswerRow:
    industry: str
    question: str
    assistant: str
    text: str
    model: str
    asked_at: datetime | None
    run: str
    citations: tuple[tuple[str, str], ...]  # (url, title)
    searched: bool | None
    where: str


def read_answers(path: Path, *, required: Collection[str] = REQUIRED) -> list[AnswerRow]:
    """The answers in file order, or one UserError that lists what is wrong.

    A caller that requires less than a whole answer is held up by nothing else: any other field that
    cannot be read is left empty.
    """
    text = decode(read_bytes(path, limit=MAX_FILE_BYTES), str(path))
    whole = set(REQUIRED) <= set(required)
    answers = []
    with Problems() as problems:
        records = list(islice(read_records(text, str(path), problems), MAX_ANSWERS + 1))
        if len(records) > MAX_ANSWERS:
            raise UserError(f"{path}: more than the limit of {MAX_ANSWERS:,} answers. Split it.")
        readers = _readers(DateColumn(_date_text(record) for record, _ in records))
        for record, where in records:
            with problems.at(where):
                answers.append(AnswerRow(**_fields(record, readers, required, whole), where=where))
    if not answers:
        raise UserError(f"{path}: there are no answers in the file.")
    return answers


def _readers(dates: DateColumn) -> dict[str, Callable[[Any], Any]]:
    """How each field is read. Given None, each returns its empty value."""
    return {
        "industry": lambda value: _line(value, "industry"),
        "question": lambda value: _line(value, "question", MAX_QUESTION),
        "assistant": lambda value: _line(value, "assistant"),
        "text": _text,
        "model": lambda value: _optional(value, "model"),
        "asked_at": lambda value: None if is_blank(text := _scalar(value, "asked_at")) else dates.read(text),
        "run": _run,
        "citations": _citations,
        "searched": _searched,
    }


def _fields(
    record: Record, readers: dict[str, Callable[[Any], Any]], required: Collection[str], whole: bool
) -> dict[str, Any]:
    if missing := [f'"{name}"' for name in required if record.get(name) is None]:
        raise ValueError(f"the answer has no {' or '.join(missing)}. Each needs {', '.join(required)}.")
    fields = {}
    for name, read in readers.items():
        try:
            fields[name] = read(record.get(name))
        except ValueError:
            if whole or name in required:
                raise
            fields[name] = read(None)
        if name in required and name != "text" and fields[name] == "":
            raise ValueError(f"the {name} is empty.")
    return fields


def _date_text(record: Record) -> str:
    with suppress(ValueError):  # reported with its own answer
        return _scalar(record.get("asked_at"), "asked_at")
    return ""


def _scalar(value: Any, name: str) -> str:
    if isinstance(value, bool | list | Record) or value in (math.inf, -math.inf):
        raise ValueError(f'"{name}" must be text or a number, not {shown(value)}.')
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def _line(value: Any, name: str, limit: int = MAX_NAME) -> str:
    return one_line(_scalar(value, name), name, limit=limit, required=False)


def _optional(value: Any, name: str) -> str:
    text = _line(value, name)
    return "" if is_blank(text) else text


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def _text(value: Any) -> str:
    if not isinstance(value, str | None):
        raise ValueError(f'"text" must be a string, not {shown(value)}.')
    if value and len(value) > MAX_ANSWER_CHARACTERS:
        raise ValueError(f"the text has {len(value):,} characters; the limit is {MAX_ANSWER_CHARACTERS:,}.")
    return _storable(value or "")


def _run(value: Any) -> str:
    run = _optional(value, "run")
    if number := re.fullmatch(r"([0-9]+)(\.0+)?", run):
        return str(int(number[1]))
    return run


def _searched(value: Any) -> bool | None:
    if isinstance(value, bool):
        return value
    word = _scalar(value, "searched").strip().lower()
    if word not in _TRUTHS and not is_blank(word):
        raise ValueError(f'"searched" must be true, false or null, not {shown(value)}.')
    return _TRUTHS.get(word)


def _citations(value: Any) -> tuple[tuple[str, str], ...]:
    items = value if isinstance(value, list) else [value]
    if len(items) > MAX_CITATIONS:
        raise ValueError(f"the answer has {len(items):,} citations; the limit is {MAX_CITATIONS:,}.")
    return tuple(
        _citation(item) for item in items if not (item is None or (isinstance(item, str) and is_blank(item)))
    )


def _citation(item: Any) -> tuple[str, str]:
    url, title = item, ""
    if isinstance(item, Record):
        url = item.get("url") or item.get("uri") or item.get("link")
        title = _scalar(item.get("title"), "title")
    if not isinstance(url, str):
        raise ValueError('each citation must be an address, or an object like {"url": "…", "title": "…"}.')
    return _storable(url.strip()), _storable(title.strip())
