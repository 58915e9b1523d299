"""An answer's Markdown as safe HTML, highlighted from its stored mentions; and plain text as safe Markdown.

Every tag comes from this file and all else is escaped, so HTML in an answer shows as text.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyromark
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from index.models import Mention
from index.text.excerpts import passage_at
from shortlist.site.links import web_address

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_STRIKETHROUGH
)
_TAGS = {
    "Paragraph": ("<p>", "</p>"),
    # An answer's headings come at any level, and are no part of the page's outline.
    "Heading": ('<p class="heading">', "</p>"),
    "BlockQuote": ("<blockquote>", "</blockquote>"),
    "CodeBlock": ("<pre>", "</pre>"),
    "HtmlBlock": ("<pre>", "</pre>"),
    "Item": ("<li>", "</li>"),
    "Emphasis": ("<em>", "</em>"),
    "Strong": ("<strong>", "</strong>"),
    "Strikethrough": ("<del>", "</del>"),
    "Image": ('<span class="quiet">[image: ', "]</span>"),
    "Table": ('<div class="scroll" tabindex="0"><table>', "</table></div>"),
    "TableHead": ('<tr class="heading">', "</tr>"),
    "TableRow": ("<tr>", "</tr>"),
    "TableCell": ("<td>", "</td>"),
}
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_EMPTY_LINK = re.compile(r"<a [^>]*>(\s*)</a>")
_MARKUP = re.compile(
    r"[\\`*_\[\]<>#|~]|&(?=#?\w+;)"
    r"|^[-+]|!$"  # a list, and an image if a link follows
    r"|:(?=//)|(?<=www)\."  # a bare URL, which many readers turn into a link
    r"|[{}]"  # a newsletter tool's merge tags
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")

Piece = tuple[str, Mention | None]


def _events(markdown: str, mentions: Sequence[Mention]) -> Iterator[tuple[str, Any]]:
    """The parser's events, with all text cut into ("Piece", (text, its mention))."""
    markdown = re.sub("^\ufeff", " ", markdown)
    source = markdown.encode()
    # The parser counts bytes, and a mention counts characters.
    spans = sorted(
        (
            (len(markdown[: mention.start].encode()), len(markdown[: mention.end].encode()), mention)
            for mention in mentions
        ),
        key=lambda span: span[0],
    )
    event: Any
    for event, place in pyromark.events_with_range(markdown, options=_OPTIONS):
        kind, value = (event, "") if isinstance(event, str) else event.popitem()
        if kind == "InlineHtml" and _LINE_BREAK.fullmatch(value):
            yield "HardBreak", ""
        elif kind in ("Text", "Code", "Html", "InlineHtml"):
            for piece in _pieces(value, source, place["start"], place["end"], spans):
                yield "Piece", piece
        elif kind in ("Start", "End"):
            yield kind, (value, None) if isinstance(value, str) else value.popitem()
        else:
            yield kind, value


def _pieces(
    text: str, source: bytes, start: int, end: int, spans: list[tuple[int, int, Mention]]
) -> Iterator[Piece]:
    inside = [span for span in spans if span[0] < end and span[1] > start]
    at = source.find(text.encode(), start, end)
    if not inside or at < 0:  # such as an entity, which is not written as it reads
        yield text, inside[0][2] if inside else None
        return
    end = at + len(text.encode())
    for first, last, mention in inside:
        first, last = max(first, at), min(last, end)
        if first < last:
            yield source[at:first].decode(), None
            yield source[first:last].decode(), mention
            at = last
    yield source[at:end].decode(), None


def _tags(name: str, detail: Any) -> tuple[str, str]:
    if name == "List":
        return ("<ul>", "</ul>") if detail is None else (f'<ol start="{int(detail)}">', "</ol>")
    if name == "Link" and (url := web_address(detail["dest_url"])):
        return format_html('<a href="{}" rel="nofollow noopener">', url), "</a>"
    if name == "FootnoteDefinition":
        return format_html('<div class="footnote"><sup>{}</sup>', detail), "</div>"
    return _TAGS.get(name, ("", ""))


def highlighted(markdown: str, mentions: Sequence[Mention]) -> SafeString:
    """Each mention's first <mark> has the id match-SLUG."""
    html, closing, marked = [], [], set()
    for kind, value in _events(markdown, mentions):
        if kind == "Piece":
            text, mention = value
            if not mention:
                html.append(escape(text))
            elif mention.position in marked:
                html.append(format_html("<mark>{}</mark>", text))
            else:
                marked.add(mention.position)
                first = '<mark id="match-{}" data-position="{}">{}</mark>'
                html.append(format_html(first, mention.entry.slug, mention.position, text))
        elif kind == "Start":
            opening, close = _tags(*value)
            html.append(mark_safe(opening))
            closing.append(close)
        elif kind == "End":
            html.append(mark_safe(closing.pop()))
        elif kind == "FootnoteReference":
            html.append(format_html("<sup>{}</sup>", value))
        else:
            html.append(mark_safe("<hr>" if kind == "Rule" else "<br>"))
    return mark_safe(_EMPTY_LINK.sub(r"\1", "".join(html)))


def escape_markdown(text: str) -> str:
    """Escapes text as one line that Markdown reads as plain words."""
    line = re.sub(" +", " ", "".join(character if character.isprintable() else " " for character in text))
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def excerpt(markdown: str, mention: Mention) -> SafeString:
    """The words around one mention, within its paragraph, list item or table row."""
    passage = passage_at(markdown, mention.start, mention.end)
    return format_html("{}<mark>{}</mark>{}", passage.before, passage.match, passage.after)
