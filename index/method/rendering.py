"""Renders an answer's Markdown as plain text, and records where its links, lists and headings are."""

import html
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pyromark

from index.method.offsets import Span, Trace
from index.method.spelling import BREAK, CUT, SKIP

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_STRIKETHROUGH
)
# [Label][1] is a link even if the answer's reference definitions are missing.
_PARSER = pyromark.Markdown(
    options=_OPTIONS,
    broken_link_callback=lambda link: (
        ("", "") if link["link_type"] == "Reference" and link["reference"].isdigit() else None
    ),
)
_STARTS_A_CHARACTER = bytes(byte & 0xC0 != 0x80 for byte in range(256))
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_EMPHASIS = frozenset({"Emphasis", "Strong", "Strikethrough"})
_LINE = re.compile(r"\S[^\r\n]*")

_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z) | <[!?][^<>]*+> | (?P<entity>&\#?\w{1,32};)
      | <(?P<closing>/?)(?P<tag>[a-zA-Z][\w-]*+)(?P<attributes>(?>(?:"[^"<]*+"|[^<>])*))>""",
    re.VERBOSE | re.DOTALL,
)
_TARGET = re.compile(r"""\s(?:href|src)\s*+=\s*+(?:"([^"]*+)|'([^']*+)|(\S++))""", re.IGNORECASE)
_HIDDEN_TAGS = frozenset({"script", "style", "template", "title"})
_INLINE_TAG = re.compile(r"abbr|b|big|code|del|em|font|i|ins|kbd|mark|s|small|span|strike|strong|sub|u|wbr")
_TAG_KINDS = {"a": "Link", "ul": "List", "ol": "List", "table": "Table"} | {
    f"h{n}": "Heading" for n in "123456"
}
_PLACEHOLDERS = {"sup": SKIP, "cite": SKIP, "img": CUT}


@dataclass(frozen=True, slots=True)
class RenderedText:
    """A rendered answer. Spans are offsets in `text`, and `trace` maps them back to the Markdown."""

    markdown: str
    text: str
    trace: Trace
    spans: dict[str, list[Span]]  # of each outermost Link, Image, List, Table, Heading, FootnoteDefinition
    targets: list[tuple[int, str]]  # the URL of each link and image, with its offset in the Markdown


def render(markdown: str) -> RenderedText:
    renderer = _Renderer(_encodable(markdown))
    renderer.read(0, len(markdown))
    return RenderedText(markdown, renderer.trace.text(), renderer.trace, renderer.spans, renderer.targets)


def defined_targets(markdown: str) -> list[tuple[int, str]]:
    """Return the offset and URL of each reference definition, whether or not a link uses it."""
    markdown = _encodable(markdown)
    index = _character_indices(markdown)
    return [(index[d["span"]["start"]], d["dest"]) for d in _PARSER.reference_definitions(markdown).values()]


def _encodable(markdown: str) -> str:
    """Replace a byte-order mark and lone surrogates, which the parser cannot read. Offsets stay the same."""
    return _SURROGATE.sub("\ufffd", " " + markdown[1:] if markdown.startswith("\ufeff") else markdown)


def _character_indices(text: str, first: int = 0) -> list[int] | range:
    """Map each UTF-8 byte offset to a character index, because the parser counts bytes."""
    if text.isascii():
        return range(first, first + len(text) + 1)
    return list(accumulate(text.encode().translate(_STARTS_A_CHARACTER), initial=first))


class _Renderer:
    def __init__(self, markdown: str) -> None:
        self.markdown = markdown
        self.trace = Trace()
        self.targets: list[tuple[int, str]] = []
        kinds = ("Link", "Image", "List", "Table", "Heading", "FootnoteDefinition")
        self.spans: dict[str, list[Span]] = {kind: [] for kind in kinds}
        self._opened: dict[str, list[int]] = {kind: [] for kind in kinds}
        self._hidden_tag = ""  # the script or style that is open

    def read(self, first: int, last: int, *, nested: bool = False) -> None:
        source = self.markdown[first:last]
        index = _character_indices(source, first)
        verbatim = False  # inside a code or HTML block, which is read whole at its start
        event: Any  # a name, or {name: value}; so is the value of a Start or End
        value: Any
        detail: Any
        for event, place in _PARSER.events_with_range(source):
            start, end = index[place["start"]], index[place["end"]]
            kind, value = (event, "") if isinstance(event, str) else event.popitem()
            if kind == "Text":
                if not verbatim:
                    self._text(value, start, end)
            elif kind == "Start":
                name, detail = (value, {}) if isinstance(value, str) else value.popitem()
                if name not in _EMPHASIS:
                    self._open(name, start, detail["dest_url"] if name in ("Link", "Image") else "")
                    if name == "HtmlBlock":
                        self._html(start, end)
                    elif name == "CodeBlock":
                        self._code_block(start, end, fenced=detail != "Indented", nested=nested)
                    verbatim = name in ("HtmlBlock", "CodeBlock")
            elif kind == "End":
                verbatim = False
                name = value if isinstance(value, str) else next(iter(value))
                if name not in _EMPHASIS:
                    self._close(name, end)
                    if name not in ("Link", "Image"):
                        self._hidden_tag = ""
            elif kind == "Code":
                code = self.markdown[start:end].strip("`")
                start += (end - start - len(code)) // 2
                self._text(code, start, start + len(code))
            elif kind == "InlineHtml":
                self._html(start, end)
            elif kind == "SoftBreak":
                self.trace.add("\n", start, end)
            elif kind == "FootnoteReference":
                self.trace.add(SKIP, start, end)
            elif kind in ("HardBreak", "Rule"):
                self._break(start)

    def _text(self, text: str, start: int, end: int) -> None:
        if not self._hidden_tag:
            links = self.spans["Link"]
            if links and links[-1][1] == self.trace.length and text[:1].isupper():
                self._end_word(start)
            self.trace.add(text, start, end)

    def _end_word(self, at: int) -> None:
        """End the current word at a link's edge, because a reader sees the link as separate from its neighbors."""
        if self.trace.last().isalnum():
            self.trace.add(SKIP, at, at)

    def _break(self, at: int) -> None:
        if self.trace.last() != BREAK:
            self.trace.add(BREAK, at, at)

    def _open(self, kind: str, at: int, target: str) -> None:
        if target:
            self.targets.append((at, target))
        if kind == "Link":
            self._end_word(at)
        elif kind != "Image":
            self._break(at)
        if kind in self._opened:
            self._opened[kind].append(self.trace.length)

    def _close(self, kind: str, at: int) -> None:
        if kind == "Image":
            self.trace.add(CUT, at, at)
        if opened := self._opened.get(kind):
            start = opened.pop()
            if not opened:
                self.spans[kind].append((start, self.trace.length))
        if kind not in ("Link", "Image"):
            self._opened["Link"].clear()  # an <a> that was never closed
            self._break(at)

    def _code_block(self, start: int, end: int, *, fenced: bool, nested: bool) -> None:
        lines = [line.span() for line in _LINE.finditer(self.markdown, start, end)]
        for first, last in lines[1:] if fenced else lines:
            if fenced or nested:
                self._text(self.markdown[first:last], first, last)
                self._break(last)
            else:  # in an answer, indented text is nearly always Markdown that was indented too far
                self.read(first, last, nested=True)

    def _html(self, start: int, end: int) -> None:
        for found in _MARKUP.finditer(self.markdown, start, end):
            self._text(self.markdown[start : found.start()], start, found.start())
            start = found.end()
            if found["entity"]:
                self._text(html.unescape(found[0]), *found.span())
            elif found["tag"]:
                self._tag(found)
        self._text(self.markdown[start:end], start, end)

    def _tag(self, found: re.Match[str]) -> None:
        tag, at = found["tag"].lower(), found.start()
        if self._hidden_tag:
            if found["closing"] and tag == self._hidden_tag:
                self._hidden_tag = ""
        elif tag in _HIDDEN_TAGS:
            self._hidden_tag = "" if found["closing"] else tag
        elif not _INLINE_TAG.fullmatch(tag):
            written = _TARGET.search(found["attributes"])
            target = html.unescape("".join(written.groups(""))).strip() if written else ""
            if tag in _PLACEHOLDERS:
                self.trace.add(_PLACEHOLDERS[tag], at, at)
                self.targets.append((at, target))
            elif found["closing"]:
                self._close(_TAG_KINDS.get(tag, "Block"), at)
            else:
                self._open(_TAG_KINDS.get(tag, "Block"), at, target)
