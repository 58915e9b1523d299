"""A web page read as flat lists: its tags, its scripts and the words that a visitor sees."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from html.parser import HTMLParser
from typing import Self


class PageParser(HTMLParser):
    """An HTMLParser that is safe for untrusted and truncated pages. Subclasses define the handlers.

    No tree is built. Tree builders take quadratic time on deep nesting, so a hostile page well within the size
    limit would hold a worker for many minutes.
    """

    def parse(self, html: str) -> Self:
        # Older versions of the parser fail on "<![", and take quadratic time in close(), so that is not
        # called. The end tag flushes a script or text that the size limit cut short.
        with suppress(ValueError):  # a character reference of thousands of digits: keep what came before
            self.feed(html.replace("<![", "<! [") + "</script>")
        return self


_ESCAPED_SLASH = re.compile(r"\\{1,3}(?:/|u002f)|%2f")


@dataclass
class Markup:
    """Everything but the title, site name and prose is in lowercase."""

    title: str = ""
    site_name: str = ""
    tags: int = 0
    names: set[str] = field(default_factory=set)  # ids, classes, meta names and script types
    assets: list[str] = field(default_factory=list)  # URLs of scripts, styles and other link tags
    images: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)  # of every attribute
    code: list[str] = field(default_factory=list)  # scripts that run
    data: list[str] = field(default_factory=list)  # other scripts: JSON and templates
    prose: list[str] = field(default_factory=list)
    refreshes: bool = False

    @cached_property
    def text(self) -> str:
        return " ".join(" ".join(self.prose).lower().split())

    @cached_property
    def words(self) -> int:
        return len(self.text.split())

    @cached_property
    def scripts(self) -> str:
        return "\n".join(self.code)

    @cached_property
    def source(self) -> str:
        """What a visitor does not see (attributes and scripts), with escapes in URLs undone."""
        joined = "\n".join([*self.values, *self.code, *self.data])
        return _ESCAPED_SLASH.sub("/", joined).replace("%3a", ":")


def read_markup(html: str) -> Markup:
    return _MarkupParser().parse(html).markup


class _MarkupParser(PageParser):
    def __init__(self) -> None:
        super().__init__()
        self.markup = Markup()
        self._into: list[str] | None = self.markup.prose
        self._in_title = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        markup = self.markup
        given = {name: value.strip().lower() for name, value in attrs if value}
        markup.tags += 1
        markup.values.extend(given.values())
        markup.names.update(f"{given.get('id', '')} {given.get('class', '')}".split())
        self._in_title = tag == "title"
        if tag == "script":
            kind = given.get("type", "module")
            markup.names.add(kind)
            self._into = markup.code if kind == "module" or "javascript" in kind else markup.data
            markup.assets.append(given.get("src", ""))
        elif tag == "style":
            self._into = None
        elif tag == "link" and given.get("as") != "image" and "icon" not in given.get("rel", ""):
            markup.assets.append(given.get("href", ""))
        elif tag == "img":
            markup.images.append(given.get("src", ""))
        elif tag == "meta":
            markup.names.add(given.get("name", ""))
            markup.refreshes |= given.get("http-equiv") == "refresh"
            if given.get("property") == "og:site_name":
                markup.site_name = dict(attrs).get("content") or ""

    def handle_endtag(self, tag: str) -> None:
        self._into = self.markup.prose
        self._in_title = False

    def handle_data(self, data: str) -> None:
        if self._in_title:
            # Only the first: inline SVG has titles too.
            self.markup.title = self.markup.title or " ".join(data[:500].split())
        elif self._into is not None:
            self._into.append(data if self._into is self.markup.prose else data.lower())
