"""The shape of a bundle, how one is read, and its SHA-256."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, NoReturn, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from index.errors import UserError
from index.method.noise import METHOD_VERSION
from index.method.trends import EARLIER_WINDOWS

FORMAT = 1
Slug = Annotated[str, Field(pattern=r"^[-\w]{1,120}$")]
Flags = Annotated[str, Field(pattern=r"^[01]*$")]
Count = Annotated[int, Field(ge=0)]
T = TypeVar("T")
# Only the first error is shown, and collecting those of a long list could take gigabytes.
Items = Annotated[list[T], Field(fail_fast=True)]
BySlug = Annotated[dict[Slug, T], Field(fail_fast=True)]


class Record(BaseModel):
    model_config = ConfigDict(strict=True)


class AliasRecord(Record):
    text: str
    case_sensitive: bool | None
    strict: bool = False  # absent before matcher 2


class EntryRecord(Record):
    slug: Slug
    name: str
    verdict: Literal["shopify", "not_shopify", "unreachable"] | None
    aliases: Items[AliasRecord] = Field(min_length=1)
    exceptions: Items[str]
    absorbed: Items[Slug]


class QuestionRecord(Record):
    number: Count
    text: str


class AssistantRecord(Record):
    slug: Slug
    errors: Count
    timeouts: Count


class AskRecord(Record):
    question: Count
    assistant: Slug

    @property
    def ask(self) -> tuple[int, str]:
        return self.question, self.assistant


class AnswerRecord(AskRecord):
    model: str | None
    searched: bool | None
    sha256: str
    text: str | None


class MentionRecord(AskRecord):
    slug: Slug
    position: Count
    text: str | None
    start: Count
    end: Count
    doubtful: bool


class EarlierEntry(EntryRecord):
    rank: Count | None


class EarlierAnswer(Record):
    question: str
    assistant: Slug
    brands: Items[Slug]


class EarlierWindow(Record):
    window: Slug
    open: bool
    matcher: Count
    roster: Items[EarlierEntry]
    answers: Items[EarlierAnswer]


class CountedAssistant(Record):
    answered: Flags
    named: BySlug[Flags]
    unknown: Items[Slug]


class CountedWindow(Record):
    window: Slug
    assistants: BySlug[CountedAssistant]


class History(Record):
    """The earlier windows that trends use, oldest first. See index.method.trends_format."""

    questions: Items[str]
    windows: Items[CountedWindow] = Field(max_length=EARLIER_WINDOWS)


class Bundle(Record):
    """What the figures are computed from. The figures themselves are compared as they stand in the file."""

    industry: Slug
    window: Slug
    simulated: bool
    open: bool
    matcher: Count
    method: Annotated[int, Field(ge=1)] = 1  # absent in method 1, like `history`
    assistants: Items[AssistantRecord]
    roster: Items[EntryRecord]
    questions: Items[QuestionRecord]
    answer_records: Items[AnswerRecord] = Field(min_length=1)
    mentions: Items[MentionRecord]
    previous_window: EarlierWindow | None
    history: History | None = None
    sha256: str


def digest(data: Mapping[str, object]) -> str:
    """Hash a bundle's content rather than its bytes, so that a copy saved by another tool hashes the same."""
    content = _plain({key: value for key, value in data.items() if key != "sha256"})
    canonical = json.dumps(content, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _plain(value: Any) -> Any:
    """JSON has one kind of number: jq and JavaScript write 50.0 as 50, and other tools do the reverse."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def shown(value: object) -> str:
    """Format a value for a message: on one line, with control characters escaped."""
    text = json.dumps(value, ensure_ascii=False)
    text = text if len(text) <= 90 else f"{text[:89]}…"
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def read(content: bytes) -> tuple[Bundle, dict[str, Any]]:
    """Parse a bundle, and return it with its plain JSON data. An error's message follows "The file …"."""
    data = _parse(content)
    if not isinstance(data, dict) or "format" not in data:
        raise UserError("is not a bundle. `shortlist export INDUSTRY --format bundle` writes one.")
    if data["format"] != FORMAT or data["format"] is True:
        raise UserError(f"has format {shown(data['format'])}, and this Shortlist reads format {FORMAT}.")
    if "ranking" in data and not data.keys() & {"roster", "answer_records", "sha256"}:
        raise UserError("holds a window’s figures without its answers. Get its .bundle.json instead.")
    try:
        bundle = Bundle.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        cause = "should be an object" if first["type"] == "model_type" else first["msg"].lower()
        raise UserError(f"is malformed at {where[1:]}: {cause}.") from None
    _once("the roster", (entry.slug for entry in bundle.roster))
    _once("assistants", (assistant.slug for assistant in bundle.assistants))
    _once("questions", (question.number for question in bundle.questions))
    _once("questions", (question.text for question in bundle.questions))
    _once("answer_records", (answer.ask for answer in bundle.answer_records))
    if previous := bundle.previous_window:
        _once("the previous roster", (entry.slug for entry in previous.roster))
        _once("the previous answers", ((answer.question, answer.assistant) for answer in previous.answers))
    _check_history(bundle)
    return bundle, data


def _check_history(bundle: Bundle) -> None:
    if bundle.method > METHOD_VERSION:
        raise UserError(
            f"uses method version {bundle.method}, and this Shortlist knows up to {METHOD_VERSION}."
            " Upgrade Shortlist to verify it."
        )
    if not (history := bundle.history):
        if bundle.method > 1:
            raise UserError("is malformed at history: field required.")
        return
    _once("the history’s questions", history.questions)
    _once("the history", (window.window for window in history.windows))
    keys = [*(window.window for window in history.windows), bundle.window]
    if any(earlier[:10] > later[:10] for earlier, later in pairwise(keys)):
        raise UserError("is malformed at history: its windows must be earlier ones, oldest first.")
    for window in history.windows:
        for record in window.assistants.values():
            if any(len(row) != len(history.questions) for row in (record.answered, *record.named.values())):
                raise UserError(f"is malformed at history, {window.window}: it needs a digit per question.")


def _parse(content: bytes) -> Any:
    if not content.strip():
        raise UserError("is empty.")
    try:
        # Given bytes, json tells UTF-8, -16 and -32 apart, with or without a byte order mark.
        data = _plain(json.loads(content, object_pairs_hook=_object, parse_constant=_refuse))
        json.dumps(data, ensure_ascii=False).encode()  # half a surrogate pair is valid JSON, but not text
    except json.JSONDecodeError as error:
        raise UserError(
            f"is not JSON, or is cut short (line {error.lineno}, column {error.colno}). Get a fresh copy."
        ) from None
    except UnicodeError:
        raise UserError("is not UTF-8 or UTF-16 text, or is cut short. Get a fresh copy.") from None
    except (RecursionError, ValueError):
        raise UserError(
            "is not a bundle: it is nested too deeply, or has a number that is too long."
        ) from None
    return data


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, refusing repeated keys: a reader might see one value while we check the other."""
    if len(found := dict(pairs)) < len(pairs):
        _once("one object", (key for key, _ in pairs))
    return found


def _refuse(constant: str) -> NoReturn:
    raise UserError(f"holds {constant}, which is not a JSON number.")


def _once(where: str, keys: Iterable[Hashable]) -> None:
    for key, times in Counter(keys).items():
        if times > 1:
            raise UserError(f"is malformed: {shown(key)} appears {times} times in {where}.")
