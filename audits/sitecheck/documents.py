"""A fetched page with the parts of it that the checks read."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urljoin, urlsplit

from index.text.domains import site_of
from verification.guard import MAX_URL_LENGTH
from verification.markup import Markup, PageParser, read_markup
from verification.replies import FetchedPage

MAX_LINKS = 3000
_URL_ATTRIBUTES = ("href", "spec-url", "data-url")  # the last two are API reference viewers'


@dataclass(frozen=True)
class Link:
    url: str
    text: str  # in lowercase

    @cached_property
    def site(self) -> str:
        return site_of(self.url)

    @cached_property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.lower().split("/") if segment]


@dataclass
class Parts:
    """What `Markup` leaves out or puts in lowercase. Each list of strings is one element's text."""

    links: list[tuple[str, list[str]]] = field(default_factory=list)
    metas: dict[str, str] = field(default_factory=dict)
    json_ld: list[list[str]] = field(default_factory=list)
    samples: list[list[str]] = field(default_factory=list)  # code shown to the reader


class Document:
    def __init__(self, page: FetchedPage) -> None:
        self.page = page
        self.url = page.url

    @cached_property
    def is_html(self) -> bool:
        """Judged by the body, because servers label text files as HTML and the other way around."""
        start = self.page.text[:4000].lstrip().lower()
        tags = ("<!doctype html", "<html", "<head", "<body", "<title", "<div", "<h1", "<p>", "<script")
        return start.startswith("<") and any(tag in start for tag in tags)

    @cached_property
    def markup(self) -> Markup:
        return read_markup(self.page.text)

    @cached_property
    def parts(self) -> Parts:
        return _PartsParser().parse(self.page.text).parts

    @cached_property
    def links(self) -> list[Link]:
        """The links that lead to another web page."""
        found = []
        for href, pieces in self.parts.links[:MAX_LINKS]:
            url = absolute(href, self.url)
            if url and url != self.url:
                found.append(Link(url, " ".join("".join(pieces)[:200].lower().split())))
        return found

    @cached_property
    def samples(self) -> list[str]:
        return [text for pieces in self.parts.samples if (text := "".join(pieces).strip())]

    @cached_property
    def structured(self) -> tuple[list[dict[str, Any]], int]:
        """Every JSON-LD object that has a type, and the number of blocks that are not JSON."""
        waiting: list[Any] = []
        broken = 0
        for pieces in self.parts.json_ld:
            try:
                waiting.append(json.loads("".join(pieces), strict=False))
            except (ValueError, RecursionError):
                broken += 1
        entities = []
        for value in waiting:  # grows as it is walked
            if isinstance(value, list):
                waiting.extend(value)
            elif isinstance(value, dict):
                waiting.extend(value.values())
                if types_of(value):
                    entities.append(value)
        return entities, broken

    def is_like(self, other: "Document") -> bool:
        """Return whether the two are the same page, apart from an echoed URL or a date."""
        mine, theirs = set(self.markup.text.split()), set(other.markup.text.split())
        return len(mine ^ theirs) <= max(2, len(mine) // 20)


def types_of(entity: dict[str, Any]) -> list[str]:
    given = entity.get("@type")
    names = given if isinstance(given, list) else [given]
    return [
        name.rpartition("/")[2].rpartition(":")[2][:60] for name in names if isinstance(name, str) and name
    ]


def absolute(href: str, base: str) -> str:
    """Return the http(s) URL that a link leads to, without its fragment, or ""."""
    try:
        url = urljoin(base, href.strip()).partition("#")[0]
    except ValueError:
        return ""
    return url if len(url) <= MAX_URL_LENGTH and site_of(url) else ""


def json_object(page: FetchedPage) -> dict[str, Any] | None:
    try:
        content = json.loads(page.text)
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None


class _PartsParser(PageParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts = Parts()
        self._open: dict[str, list[str]] = {}  # by tag, where its text goes

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value for name, value in attrs if value}
        if href := next((given[name] for name in _URL_ATTRIBUTES if name in given), ""):
            # Other link tags are styles, fonts and the like.
            if tag != "link" or given.get("rel") == "service-desc":
                label = [given.get("aria-label", ""), " "]
                self.parts.links.append((href, label))
                if tag == "a":
                    self._open[tag] = label
        elif tag == "meta" and given.get("content", "").strip():
            name = given.get("name") or given.get("property", "")
            self.parts.metas.setdefault(name.lower(), " ".join(given["content"].split()))
        elif tag == "script" and given.get("type", "").strip().lower().startswith("application/ld+json"):
            self.parts.json_ld.append(self._open.setdefault(tag, []))
        elif tag in ("pre", "code", "textarea") and not self._open.keys() & {"pre", "code", "textarea"}:
            self.parts.samples.append(self._open.setdefault(tag, []))

    def handle_endtag(self, tag: str) -> None:
        self._open.pop(tag, None)

    def handle_data(self, data: str) -> None:
        for pieces in self._open.values():
            pieces.append(data)
