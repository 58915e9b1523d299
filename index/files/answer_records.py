"""Turns an answers file of any format into flat records, before anything is known about their fields."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from index.errors import UserError
from index.files.grids import MAX_CELLS, MAX_COLUMNS
from index.files.headers import Layout
from index.files.json_records import Record, check_value_count, looks_like_json, read_records
from index.files.problems import Problems, shown
from index.files.source import MEGABYTE, ZIP_SIGNATURE, decode, read_bytes
from index.files.tables import read_all_columns
from index.files.values import key

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_ANSWERS = 200_000
MAX_DEPTH = 6
LIST_ITEMS_READ = 3  # enough to reach choices.0.message.content or output.2.content.0.text
WRAPPER = "file"  # the fields around a wrapped list are called file.NAME

GIVEN_TWICE = object()  # stands for a field that a record gives twice, with different values
Pairs = Iterable[tuple[str, Any]]


class Expansion(NamedTuple):
    """An answer that was read from a vendor's saved reply: our fields, and what only such a reply has."""

    pairs: Pairs
    retrieved: tuple[tuple[str, str], ...] = ()  # (url, title)
    searches: tuple[str, ...] = ()


Expand = Callable[[Record], list[Expansion] | None]  # None for a record that is no saved reply


@dataclass(frozen=True, slots=True)
class FlatRecord:
    values: dict[str, Any]  # by the key() of each dotted name; nulls are left out
    where: str
    retrieved: tuple[tuple[str, str], ...] = ()
    searches: tuple[str, ...] = ()


@dataclass
class FlatFile:
    name: str
    is_table: bool = False
    is_wrapped: bool = False
    records: list[FlatRecord] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)  # each key's dotted name, as first written
    warnings: list[str] = field(default_factory=list)

    def values_of(self, field_key: str) -> Iterator[Any]:
        return (record.values[field_key] for record in self.records if field_key in record.values)


def read_flat_file(path: Path, layout: Layout, problems: Problems, expand: Expand) -> FlatFile:
    """Read JSON Lines, JSON, CSV, TSV or XLSX. The layout only helps to find the header or the wrapped list."""
    file = FlatFile(str(path))
    value_count = 0
    for (pairs, retrieved, searches), where in _records(path, file, layout, problems, expand):
        values: dict[str, Any] = {}
        for name, value in _flatten(pairs):
            field_key = key(name)
            file.spellings.setdefault(field_key, name)
            if values.setdefault(field_key, value) != value:
                values[field_key] = GIVEN_TWICE
        file.records.append(FlatRecord(values, where, retrieved, searches))
        value_count += len(values)
        if len(file.records) > MAX_ANSWERS:
            raise UserError(f"{path}: more than the limit of {MAX_ANSWERS:,} answers. Split it.")
        if value_count > MAX_CELLS:
            raise UserError(f"{path}: more than the limit of {MAX_CELLS:,} values. Split it.")
    return file


def _records(
    path: Path, file: FlatFile, layout: Layout, problems: Problems, expand: Expand
) -> Iterator[tuple[Expansion, str]]:
    data = read_bytes(path, limit=MAX_FILE_BYTES)
    content = data if data.startswith(ZIP_SIGNATURE) else decode(data, file.name)
    has_json_suffix = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    if isinstance(content, str) and (has_json_suffix or looks_like_json(content)):
        check_value_count(data, file.name)
        return _json_records(content, file, layout, problems, expand)
    file.is_table = True
    rows = read_all_columns(content, file.name, layout, problems, file.warnings)
    return ((Expansion(pairs), where) for pairs, where in rows)


def _json_records(
    text: str, file: FlatFile, layout: Layout, problems: Problems, expand: Expand
) -> Iterator[tuple[Expansion, str]]:
    records = _expanded(read_records(text, file.name, problems), problems, expand)
    first = list(islice(records, 2))
    document = first[0][0] if len(first) == 1 else None
    if not isinstance(document, Record) or not (wrapped := _wrapped_list(document, layout, file.name)):
        for record, where in chain(first, records):
            yield Expansion(record.pairs) if isinstance(record, Record) else record, where
        return

    file.is_wrapped = True
    list_name, items = wrapped
    shared = [(f"{WRAPPER}.{name}", value) for name, value in _leaves(document, list_name)]
    for number, item in enumerate(items, start=1):
        where = f"{file.name}, item {number} of {shown(list_name)}"
        if isinstance(item, Record):
            yield Expansion(chain(item.pairs, shared)), where
        else:
            problems.add(where, f"{shown(item)} is not an object in {{braces}}.")


def _expanded(
    records: Iterable[tuple[Record, str]], problems: Problems, expand: Expand
) -> Iterator[tuple[Record | Expansion, str]]:
    for record, where in records:
        try:
            answers = expand(record)
        except ValueError as error:
            problems.add(where, str(error))
            continue
        if answers is None:
            yield record, where
        for number, answer in enumerate(answers or (), 1):
            yield answer, f"{where}, task {number}"


def _leaves(wrapper: Record, list_name: str) -> list[tuple[str, Any]]:
    """Return the first plain values around a wrapped list, such as the study's date."""
    outside = [(name, value) for name, value in wrapper.pairs if name != list_name]
    plain = (pair for pair in _flatten(outside, list_items=0) if not isinstance(pair[1], Record | list))
    return list(islice(plain, 20))


def _wrapped_list(document: Record, layout: Layout, name: str) -> tuple[str, list[Any]] | None:
    """Find the list of answers in a file that is one object. Return None if the object is itself an answer."""
    lists = {}
    for path, value in _flatten(document.pairs, list_items=0):
        is_detail = layout.spellings.get(key(path)) in ("citations", "cards")
        if isinstance(value, list) and not is_detail and any(isinstance(item, Record) for item in value):
            lists[path] = value
    if not lists or _has_text(document, layout):
        return None
    with_text = [path for path, items in lists.items() if any(_has_text(item, layout) for item in items[:20])]
    first, *others = with_text or lists
    if others:
        raise UserError(
            f"{name}: both {shown(first)} and {shown(others[0])} could be the list of answers."
            " Put the answers in one list, or give each list its own file."
        )
    return first, lists[first]


def _has_text(record: Any, layout: Layout) -> bool:
    pairs = _flatten(record.pairs) if isinstance(record, Record) else ()
    return any(isinstance(value, str) and layout.spellings.get(key(name)) == "text" for name, value in pairs)


def _flatten(pairs: Pairs, *, list_items: int = LIST_ITEMS_READ) -> Iterator[tuple[str, Any]]:
    """Yield every value that is not null under its dotted name: the record's own, then the nested ones."""
    level = [(name, value) for name, value in pairs if value is not None]
    yield from level
    for _ in range(MAX_DEPTH):
        nested = (pair for name, value in level for pair in _children(name[:200], value, list_items))
        level = [(name, value) for name, value in islice(nested, MAX_COLUMNS) if value is not None]
        if not level:
            return
        yield from level


def _children(name: str, value: Any, list_items: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Record):
        yield from ((f"{name}.{inner}", child) for inner, child in value.pairs)
    elif isinstance(value, list):
        items = enumerate(value[:list_items])
        yield from ((f"{name}.{index}", item) for index, item in items if isinstance(item, Record))
