"""Reads a reply's JSON. The answer must be well formed, but a malformed citation or count is skipped."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from index.method.bundle_types import CardData, SourceData
from index.text.domains import site_of

from .base import AskError, Citation, Fault, Reply, ToolCall, Usage

Json = dict[str, Any]
T = TypeVar("T")

MAX_COUNT = 10**8  # several are added up, and the sum must fit an integer column
MAX_COST = 1000  # dollars for one call; more is a vendor's mistake

_WEB_URL = re.compile(r"https?://[^/\s]", re.IGNORECASE)
_GOOGLE_LINK = re.compile(
    r"https?://(vertexaisearch\.cloud\.google\.com/|(www\.)?google\.com/(search|url)\b)", re.IGNORECASE
)
_DOMAIN = re.compile(r"[\w.-]+")


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def of_type(items: Iterable[Json], kind: str) -> list[Json]:
    return [item for item in items if item.get("type") == kind]


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def strings(value: Any) -> list[str]:
    return [item for item in value if string(item).strip()] if isinstance(value, list) else []


def is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < MAX_COUNT


def count(value: Any) -> int:
    return value if is_count(value) else 0


def dollars(value: Any) -> Decimal | None:
    return Decimal(str(value)) if type(value) in (int, float) and 0 <= value < MAX_COST else None


def citations(sources: Iterable[Json], url_field: str = "url") -> tuple[Citation, ...]:
    """Return each distinct http(s) URL once, in order."""
    found: dict[str, Citation] = {}
    for source in sources:
        url, title = string(source.get(url_field)).strip(), string(source.get("title")).strip()
        if url not in found and _WEB_URL.match(url):
            found[url] = Citation(url, title, _credited_domain(url, title))
    return tuple(found.values())


def source_records(cited: Sequence[Citation], retrieved: Sequence[Citation]) -> list[SourceData]:
    """Return an answer's sources as they are stored: those it cites, then the rest, marked as retrieved."""
    cited_urls = {source.url for source in cited}
    uncited = [source for source in retrieved if source.url not in cited_urls]
    records = [
        SourceData(url=source.url, title=source.title, domain=source.domain) for source in (*cited, *uncited)
    ]
    for record in records[len(cited) :]:
        record["retrieved"] = True
    return records


def annotations(parts: Iterable[Json]) -> list[Json]:
    return [note for part in parts for note in of_type(objects(part.get("annotations")), "url_citation")]


def _credited_domain(url: str, title: str) -> str:
    if not _GOOGLE_LINK.match(url):
        return site_of(url)
    # Google's terms forbid following the redirect, but its title is usually the site's domain.
    named = f"https://{title}/"
    is_domain = _DOMAIN.fullmatch(title) and title.islower() and not _GOOGLE_LINK.match(named)
    return site_of(named) if is_domain else ""


@dataclass(frozen=True)
class ReplyReader:
    """Builds the Reply or the AskError for one response. Both carry its usage, since a refusal is billed too."""

    raw: Any
    model: str
    usage: Usage | None

    def failure(self, fault: Fault, message: str) -> AskError:
        return AskError(fault, message, model=self.model, usage=self.usage, raw=self.raw)

    def answer(
        self,
        text: str,
        *,
        searched: bool,
        cited: tuple[Citation, ...],
        queries: Iterable[str] = (),
        tool_calls: Sequence[ToolCall] = (),
        output: Iterable[Json] = (),
        retrieved: tuple[Citation, ...] = (),
        cards: Sequence[CardData] = (),
    ) -> Reply:
        if not text.strip() and not tool_calls:
            raise self.failure(Fault.INCOMPLETE, "The reply has no text.")
        cited_urls = {page.url for page in cited}
        return Reply(
            text=text,
            model=self.model,
            searched=searched,
            citations=cited,
            queries=tuple(dict.fromkeys(queries)),
            usage=self.usage,
            raw=self.raw,
            tool_calls=tuple(tool_calls),
            output=tuple(output),
            retrieved=tuple(page for page in retrieved if page.url not in cited_urls),
            cards=tuple(cards),
        )

    def require(self, value: Any, kind: type[T], name: str) -> T:
        if not isinstance(value, kind):
            raise self.failure(Fault.UNREADABLE, f"The reply has no readable {name}.")
        return value

    def parts(self, value: Any, name: str) -> list[Json]:
        """Return a list of objects, which may be absent but not malformed."""
        items = [] if value is None else self.require(value, list, name)
        return [self.require(item, dict, name) for item in items]

    def text(self, parts: Iterable[Json]) -> str:
        return "".join(self.require(part.get("text"), str, "text") for part in parts)
