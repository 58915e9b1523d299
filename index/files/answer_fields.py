"""Decides which of a file's fields hold the question, the text, the date and so on."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from index.errors import UserError
from index.files.answer_failures import failure_keys
from index.files.answer_records import GIVEN_TWICE, FlatFile, FlatRecord
from index.files.dates import looks_like_date
from index.files.headers import INDUSTRY, QUESTION, Column, Layout
from index.files.json_records import Record
from index.files.problems import shown
from index.files.values import is_blank, key


def _column(name: str, synonyms: str) -> Column:
    return Column(name, tuple(synonyms.split(",")))


ANSWERS = Layout(
    "answers",
    (
        replace(INDUSTRY, synonyms=(*INDUSTRY.synonyms, "product category", "vertical", "niche")),
        replace(QUESTION, synonyms=(*QUESTION.synonyms, "user prompt", "user query", "search query")),
        _column("assistant", "assistant name, engine, ai engine, platform, provider, chatbot, llm, ai"),
        _column(
            "text",
            "answer, answer text, response, response text, ai response, model response, full response,"
            " raw response, output, output text, completion, reply, content, markdown, markdown text",
        ),
        _column("model", "model name, model id, model version, llm model"),
        _column(
            "asked_at",
            "timestamp, datetime, date, asked on, created at, collected at, captured at, fetched at,"
            " scraped at, queried at, run at, run date, timestamp utc, date utc, created, time, day, ts",
        ),
        _column("run", "run number, run index, run id, repeat, repetition, trial, iteration, round, wave"),
        _column("citations", "sources, cited urls, citation urls, source urls, references, urls, links"),
        _column("cards", "product cards"),
        _column("searched", "web search, used search, search used, used web search"),
        Column("error"),
    ),
)
FIELDS = tuple(column.name for column in ANSWERS.columns)

# Two fields that disagree about one of these would change the figures, so neither is chosen.
_DECISIVE = ("industry", "question", "assistant", "text", "asked_at", "run")
# These also name a duration, a flag or the day of a study.
_VAGUE_DATE_NAMES = ("created", "time", "day", "ts")
_DATE_IN_NAME = re.compile(r"date|day|when|stamp|epoch|(?<![a-z])(at|on|time|ts)$", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\.\d+(\.|$)")
_NUMBERED_CITATION = re.compile(
    r"(?:citation|source|reference|cited|url|link)s?(?:url|link)?\d{1,4}(?:url|link)?"
)
_SAMPLE = 20
_MOST_LISTED = 40


@dataclass
class FieldMap:
    """For each of our fields, the keys of the file's fields that give it. The first that a record has is used."""

    file: FlatFile
    keys: dict[str, list[str]] = field(default_factory=dict)
    failure_keys: list[str] = field(default_factory=list)
    numbered_citations: list[str] = field(default_factory=list)  # citation_1, citation_2 and so on
    disagreements: dict[str, str] = field(default_factory=dict)  # a message for each field that has one

    def value(self, record: FlatRecord, name: str) -> Any:
        for field_key in self.keys[name]:
            if field_key in record.values and not (name == "citations" and self._is_count(record, field_key)):
                if record.values[field_key] is GIVEN_TWICE:
                    raise ValueError(f'"{name}" is given twice, with different values. Keep one.')
                return record.values[field_key]
        if name == "citations" and self.numbered_citations:
            cells = (record.values.get(heading) for heading in self.numbered_citations)
            return [cell for cell in cells if isinstance(cell, str) and "." in cell]
        return None

    def _is_count(self, record: FlatRecord, field_key: str) -> bool:
        """Whether a citations cell only counts the numbered ones, or is empty."""
        text = str(record.values[field_key]).strip()
        return bool(self.numbered_citations) and (text.isdecimal() or is_blank(text))

    def used(self) -> dict[str, list[str]]:
        """Return the file's own names for each field that it gives."""
        keys = self.keys | {
            "error": self.failure_keys,
            "citations": self.keys["citations"] + self.numbered_citations,
        }
        return {
            name: [self.file.spellings[heading] for heading in found] for name, found in keys.items() if found
        }

    def ignored(self) -> list[str]:
        used = [name for names in self.used().values() for name in names]
        inside_used = tuple(f"{name}." for name in used)
        return [
            name for name in _leaf_names(self.file) if name not in used and not name.startswith(inside_used)
        ]

    def unused_dates(self) -> list[str]:
        """Return the fields that look like dates, other than those used for a date, a text or a model."""
        names = [*self.ignored(), *self.used().get("run", ())]
        return [name for name in names if not _LIST_ITEM.search(name) and _holds_dates(self.file, key(name))]


def layout_for(columns: Mapping[str, str]) -> Layout:
    """Return the layout in which the names from --column replace the usual ones."""
    chosen = [Column(name, (source,)) for name, source in columns.items() if source]
    return replace(
        ANSWERS, columns=(*(column for column in ANSWERS.columns if column.name not in columns), *chosen)
    )


def choose_fields(file: FlatFile, columns: Mapping[str, str], defaults: Collection[str] = ()) -> FieldMap:
    """Match the file's fields to ours. `columns` holds the user's choices; an empty one turns a field off.

    `defaults` names the fields that the user gave a value for.
    """
    fields = FieldMap(file)
    columns = {**_chat_roles(file, columns), **columns}
    container = _container(file, columns)
    taken = {key(source) for source in columns.values()}
    for column in ANSWERS.columns:
        if column.name in columns:
            fields.keys[column.name] = _chosen(file, column.name, columns[column.name])
            continue
        candidates = _candidates(file, column)
        if container and not candidates:
            nested = tuple(f"{container}.{name}" for name in column.synonyms)
            candidates = _candidates(file, column, (f"{container}.{column.name}", *nested))
        found = [candidate for candidate in candidates if candidate not in taken]
        fields.keys[column.name] = found
        if column.name in _DECISIVE and (message := _disagreement(file, column.name, found)):
            fields.disagreements[column.name] = message
    if not (fields.keys["assistant"] or "assistant" in columns or "assistant" in defaults):
        fields.keys["assistant"] = fields.keys["model"]
    if "citations" not in columns:
        fields.numbered_citations = _numbered_citations(file, taken)
    if "run" not in columns and not _is_run_believable(fields):
        fields.keys["run"] = [heading for heading in fields.keys["run"] if heading == "run"]
        fields.disagreements.pop("run", None)
    if "error" in columns:
        fields.failure_keys = fields.keys["error"]
    else:
        text_names = [file.spellings[heading] for heading in fields.keys["text"]]
        fields.failure_keys = [
            heading for heading in failure_keys(file.spellings, text_names) if heading not in taken
        ]
    return fields


def list_fields(file: FlatFile) -> str:
    return f"The file’s fields are {list_names(_leaf_names(file))}."


def list_names(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(shown(name) for name in names[:_MOST_LISTED]) + more


def _leaf_names(file: FlatFile) -> list[str]:
    parents = {name.rpartition(".")[0] for name in file.spellings.values()}
    return [name for name in file.spellings.values() if file.is_table or name not in parents]


def _chosen(file: FlatFile, name: str, source: str) -> list[str]:
    if source and key(source) not in file.spellings:
        raise UserError(f"{file.name}: there is no field {shown(source)} for {name}. {list_fields(file)}")
    return [key(source)] if source else []


def _chat_roles(file: FlatFile, columns: Mapping[str, str]) -> dict[str, str]:
    """Read a chat log, where "user" is the question and "assistant" is the text rather than who wrote it."""
    has_roles = {"user", "assistant"} <= file.spellings.keys()
    has_usual_names = any(
        ANSWERS.spellings.get(heading) in ("question", "text") for heading in file.spellings
    )
    if not has_roles or has_usual_names or not columns.keys().isdisjoint(("assistant", "text")):
        return {}
    return {"question": "user", "text": "assistant"}


def _container(file: FlatFile, columns: Mapping[str, str]) -> str:
    """Return the name of the one nested object that holds the text, in records that have none of their own."""
    if columns.get("text"):
        return ""
    parents = set()
    for heading, name in file.spellings.items():
        parent, _, last = name.rpartition(".")
        is_text = ANSWERS.spellings.get(key(last)) == "text" and not _LIST_ITEM.search(name)
        if is_text and any(isinstance(value, str) for value in file.values_of(heading)):
            parents.add(parent)
    return parents.pop() if len(parents) == 1 else ""


def _numbered_citations(file: FlatFile, taken: Collection[str]) -> list[str]:
    """Return the numbered columns that hold URLs. "Source 1" may hold a title instead, beside "URL 1"."""
    found = [
        heading
        for heading in file.spellings
        if _NUMBERED_CITATION.fullmatch(heading)
        and heading not in taken
        and "." not in file.spellings[heading]
        and any(
            str(value).lstrip().lower().startswith(("http://", "https://", "www."))
            for value in file.values_of(heading)
        )
    ]
    return sorted(found, key=lambda heading: int(re.sub(r"\D", "", heading)))


def _candidates(file: FlatFile, column: Column, names: tuple[str, ...] = ()) -> list[str]:
    """Return the keys that may give a field, its own name first. `names` replaces the column's usual names."""
    own = key(column.name)
    present = [
        synonym for synonym in map(key, names or (column.name, *column.synonyms)) if synonym in file.spellings
    ]
    if column.name in ("citations", "cards"):
        return present
    found = []
    for heading in present:
        is_plain = any(not isinstance(value, Record | list) for value in file.values_of(heading))
        if is_plain and (heading not in _VAGUE_DATE_NAMES or _holds_dates(file, heading)):
            found.append(heading)
    # A field with our own name and the wrong kind of value is kept, so that the error names it.
    return found or [heading for heading in present if heading == own]


def _disagreement(file: FlatFile, name: str, keys: list[str]) -> str:
    """Describe the first record in which two other names for a field differ. Our own name always wins."""
    for record in file.records if len(keys) > 1 else ():
        given = {heading: str(record.values[heading]) for heading in keys if heading in record.values}
        if key(name) in given or len(given) < 2:
            continue
        first, *others = given
        for other in others:
            # A timestamp agrees with the date that it begins with.
            is_same_day = name == "asked_at" and given[other] and given[first].startswith(given[other])
            if given[other] != given[first] and not is_same_day:
                one, two = file.spellings[first], file.spellings[other]
                return (
                    f"{record.where}: both {shown(one)} and {shown(two)} could be the {name}, and they differ."
                    f" Choose one, as in --column {shown(f'{name}={one}')}."
                )
    return ""


def _is_run_believable(fields: FieldMap) -> bool:
    """Whether a field such as "run_id" or "trial" numbers the rounds of answers, and not something else."""
    records, keys = fields.file.records, fields.keys

    def values(record: FlatRecord, *names: str) -> tuple[str, ...]:
        return tuple(str(record.values.get(heading, "")) for name in names for heading in keys[name][:1])

    if not set(keys["run"]) - {"run"}:
        return True
    asks = {values(record, "industry", "question", "assistant") for record in records}
    runs = {values(record, "industry", "run") for record in records}
    if len(asks) > 1 and len(runs) == len(records):
        return False  # an id for each answer
    if fields.file.is_table or fields.file.is_wrapped or any(keys[name][:1] != [name] for name in FIELDS[:4]):
        return True
    # A file in our own format has always been split by day, so that stays unless a day repeats a question.
    daily = {(values(record, *FIELDS[:3]), "".join(values(record, "asked_at"))[:10]) for record in records}
    return len(daily) < len(records)


def _holds_dates(file: FlatFile, field_key: str) -> bool:
    name = file.spellings[field_key]
    values = (value for value in file.values_of(field_key) if isinstance(value, str | int | float))
    sample = list(islice((text for text in map(str, values) if not is_blank(text)), _SAMPLE))
    if not _DATE_IN_NAME.search(name):
        # Five digits are a spreadsheet's date only under a name that says so.
        sample = ["" if re.fullmatch(r"\d{5}(\.\d+)?", text) else text for text in sample]
    return 2 * sum(map(looks_like_date, sample)) > len(sample)
