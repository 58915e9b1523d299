"""Reads recorded answers from JSON Lines, JSON, CSV or XLSX."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from index.errors import UserError
from index.files.answer_failures import marks_failure
from index.files.answer_fields import FieldMap, choose_fields, layout_for, list_fields
from index.files.answer_records import Expand, FlatRecord, read_flat_file
from index.files.dates import DateColumn
from index.files.json_records import Record, parse_json
from index.files.problems import Problems, shown
from index.files.tables import SPREADSHEET_ERRORS
from index.files.values import MAX_NAME, MAX_QUESTION, is_blank, key, one_line
from index.method.bundle_types import CardData
from index.method.products.cards import MAX_CARDS, card_of

MAX_ANSWER_CHARACTERS = 200_000
MAX_CITATIONS = 1_000
FULL_SPREADSHEET_CELL = 32_767  # characters; a spreadsheet drops the rest
REQUIRED = ("industry", "question", "assistant", "text")

# PostgreSQL stores neither NUL nor half a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_BETWEEN_URLS = re.compile(r"(?<![\s|;,])[\s|;,]++(?=https?://)")
_QUOTED_URL = re.compile(r"""'(https?://[^']*+)'""")
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n")
_SURELY_A_BREAK = re.compile(r"\\n(?![a-z])")  # unlike the one in C:\new
_OPTIONS = {"industry": "--industry NAME", "assistant": "--assistant NAME"}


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
    failure: str = ""  # what in the file says that this is not an answer
    # Which of "run" and "asked_at" the record calls by those names. The first release read no others.
    own_names: tuple[str, ...] = field(default=(), compare=False)
    cards: tuple[CardData, ...] = field(default=(), hash=False)
    retrieved: tuple[tuple[str, str], ...] = ()  # search results that it does not cite
    searches: tuple[str, ...] = ()
    # The text before its escaped line breaks were read, which is how earlier releases stored it.
    escaped_text: str = field(default="", compare=False)


@dataclass(frozen=True)
class AnswerFile:
    rows: list[AnswerRow]
    used: dict[str, list[str]]  # the file's names for each of our fields
    ignored: list[str]
    unused_dates: list[str]  # fields that look like dates, if some answer has none
    warnings: list[str]


def read_answers(
    path: Path,
    *,
    required: Collection[str] = REQUIRED,
    columns: Mapping[str, str] | None = None,
    defaults: Mapping[str, str] | None = None,
    expand: Expand = lambda record: None,
) -> AnswerFile:
    """Read the answers in file order, or raise one UserError that lists what is wrong.

    `columns` gives the file's name for any of our fields, and `defaults` a value for records that have none.
    If less than a whole answer is required, any other field that cannot be read is left empty.
    """
    columns, defaults = columns or {}, defaults or {}
    try:
        with Problems() as problems:
            file = read_flat_file(path, layout_for(columns), problems, expand)
        if not file.records:
            raise UserError(f"{path}: there are no answers in the file.")
        reader = _RowReader(choose_fields(file, columns, defaults), required, columns, defaults)
        reader.check_fields()
        rows = []
        with Problems() as problems:
            for record in file.records:
                with problems.at(record.where):
                    rows.append(reader.read(record))
    except MemoryError:
        raise UserError(f"{path}: there is not enough memory to read it. Split it.") from None
    fields = reader.fields
    needs_date = reader.is_whole and "asked_at" not in columns and not all(row.asked_at for row in rows)
    unused_dates = fields.unused_dates() if needs_date else []
    return AnswerFile(rows, fields.used(), fields.ignored(), unused_dates, file.warnings)


class _RowReader:
    def __init__(
        self,
        fields: FieldMap,
        required: Collection[str],
        chosen: Collection[str],
        defaults: Mapping[str, str],
    ) -> None:
        self.fields, self.required, self.defaults = fields, required, defaults
        self.is_whole = set(REQUIRED) <= set(required)
        self.readers = _readers(DateColumn(self._date_text(record) for record in fields.file.records))
        self.has_escaped_breaks = _has_escaped_breaks(fields)
        # An unreadable value stops the import, unless it is a detail that was only found under another name.
        self.strict = set(required)
        if self.is_whole:
            self.strict |= {"asked_at", "run", *chosen}
            self.strict |= {name for name in self.readers if key(name) in fields.keys[name]}

    def check_fields(self) -> None:
        """Raise a UserError if the whole file lacks a required field, or is unclear about one."""
        file = self.fields.file
        messages = [text for name, text in self.fields.disagreements.items() if name in self.strict]
        missing = [name for name in self.required if not self.fields.keys[name] and name not in self.defaults]
        for name in missing:
            option = f", or give {_OPTIONS[name]}" if name in _OPTIONS else ""
            messages.append(
                f'{file.records[0].where}: the answer has no "{name}".'
                f" Name its field with --column {name}=NAME{option}."
            )
        if messages:
            raise UserError("\n".join([*messages, list_fields(file)]))

    def read(self, record: FlatRecord) -> AnswerRow:
        failure = self._failure(record)
        values = {}
        for name, read in self.readers.items():
            try:
                values[name] = self._value(record, name, may_be_absent=bool(failure) and name == "text")
            except ValueError:
                if name in self.strict:
                    raise
                values[name] = read(None)
        if self.fields.file.is_table and len(values["text"]) == FULL_SPREADSHEET_CELL:
            failure = failure or "its text fills a spreadsheet cell, so it was cut off"
        if self.has_escaped_breaks:
            values["escaped_text"] = values["text"]
            values["text"] = _ESCAPED_BREAK.sub("\n", values["text"])
        own_names = tuple(name for name in ("run", "asked_at") if key(name) in record.values)
        return AnswerRow(
            **values,
            where=record.where,
            failure=failure,
            own_names=own_names,
            retrieved=record.retrieved,
            searches=record.searches,
        )

    def _value(self, record: FlatRecord, name: str, *, may_be_absent: bool) -> Any:
        value = self.fields.value(record, name)
        if self.fields.file.is_table and isinstance(value, str) and value in SPREADSHEET_ERRORS:
            raise ValueError(f"the {name} is the spreadsheet error {value}.")
        if self.fields.file.is_table and name == "text" and is_blank(value or ""):
            value = ""  # such as NULL or NaN, which is how an export writes a missing answer
        if name in self.defaults and (value is None or is_blank(str(value))):
            value = self.defaults[name]
        if value is None and name in self.required and not may_be_absent:
            raise ValueError(f'the answer has no "{name}". Each needs {", ".join(self.required)}.')
        result = self.readers[name](value)
        if result == "" and name in self.required and name != "text":
            raise ValueError(f"the {name} is empty.")
        return result

    def _failure(self, record: FlatRecord) -> str:
        for field_key in self.fields.failure_keys:
            name, value = self.fields.file.spellings[field_key], record.values.get(field_key)
            if marks_failure(name, value):
                return f"{shown(name)} is {shown(str(value).lower() if isinstance(value, bool) else value)}"
        return ""

    def _date_text(self, record: FlatRecord) -> str:
        with suppress(ValueError):  # reported when its record is read
            return _scalar(self.fields.value(record, "asked_at"), "asked_at")
        return ""


def _has_escaped_breaks(fields: FieldMap) -> bool:
    r"""Whether the file was saved with \n in place of its line breaks. If so, no answer has a real one."""
    values = (value for heading in fields.keys["text"] for value in fields.file.values_of(heading))
    texts = [value.strip() for value in values if isinstance(value, str)]
    return not any("\n" in text for text in texts) and any(map(_SURELY_A_BREAK.search, texts))


def _readers(dates: DateColumn) -> dict[str, Callable[[Any], Any]]:
    """Return the function that reads each field. Given None, each returns its empty value."""
    return {
        "industry": lambda value: _line(value, "industry"),
        "question": lambda value: _line(value, "question", MAX_QUESTION),
        "assistant": lambda value: _line(value, "assistant"),
        "text": _text,
        "model": lambda value: _optional(value, "model"),
        "asked_at": lambda value: None if is_blank(text := _scalar(value, "asked_at")) else dates.read(text),
        "run": _run,
        "citations": _citations,
        "cards": _cards,
        "searched": _searched,
    }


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
    if number := re.fullmatch(r"(\d+)(\.0+)?", run):
        return str(int(number[1]))
    return run


def _searched(value: Any) -> bool | None:
    if isinstance(value, bool):
        return value
    word = _scalar(value, "searched").strip().lower()
    if word not in _BOOLEANS and not is_blank(word):
        raise ValueError(f'"searched" must be true, false or null, not {shown(value)}.')
    return _BOOLEANS.get(word)


def _cards(value: Any) -> tuple[CardData, ...]:
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = parse_json(value)
    if not isinstance(value, list) and (not isinstance(value, str) or is_blank(value) or value.isdecimal()):
        return ()  # nothing, or a count
    if len(value) > MAX_CARDS and isinstance(value, list):
        raise ValueError(f"the answer has {len(value):,} cards; the limit is {MAX_CARDS}.")
    cards = [
        card_of(*map(item.get, CardData.__annotations__)) if isinstance(item, Record) else None
        for item in value
    ]
    if not all(cards):
        raise ValueError('"cards" must be a list of objects like {"title": "…", "seller": "…", "price": 95}.')
    return tuple(filter(None, cards))


def _citations(value: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(value, str):
        items = _citations_in_text(value.strip())
    elif isinstance(value, int | float):
        items = []  # a count
    else:
        items = value if isinstance(value, list) else [value]
    if len(items) > MAX_CITATIONS:
        raise ValueError(f"the answer has {len(items):,} citations; the limit is {MAX_CITATIONS:,}.")
    given = [item for item in items if item is not None and not (isinstance(item, str) and is_blank(item))]
    return tuple(map(_citation, given))


def _citations_in_text(text: str) -> list[Any]:
    """Split a cell that holds a count, a JSON or Python list, or URLs with any usual separator."""
    if len(text) > MAX_ANSWER_CHARACTERS:
        raise ValueError(f"the citations have more than the limit of {MAX_ANSWER_CHARACTERS:,} characters.")
    if text.isdecimal():
        return []
    if not text.startswith("["):
        return _BETWEEN_URLS.split(text)
    try:
        return list(parse_json(text))
    except (ValueError, RecursionError):
        return _QUOTED_URL.findall(text)


def _citation(item: Any) -> tuple[str, str]:
    url, title = item, ""
    if isinstance(item, Record):
        url = item.get("url") or item.get("uri") or item.get("link")
        title = _scalar(item.get("title"), "title")
    if not isinstance(url, str):
        raise ValueError('each citation must be a URL, or an object like {"url": "…", "title": "…"}.')
    return _storable(url.strip()), _storable(title.strip())
