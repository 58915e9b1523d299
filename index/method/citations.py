"""The parts of a rendered answer that cite a source and so are not its text."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from index.method.addresses import address_spans
from index.method.offsets import Span, covered
from index.method.rendering import RenderedText
from index.method.spelling import BREAK, SKIP, TYPED_TRADEMARK

_NUMBERS = r"\d++(?:[,;\s–-]++\d++)*"
_INSIDE = r"[^\[\]\x00]*+"
_MARKER_LABEL = rf"""(?: {_NUMBERS} | \^[^\[\]\s\x00]++ | [a-z_]++:\ ?{_NUMBERS} | \d++†{_INSIDE}
    | cite_(?:start|end)
    | (?i:web|cite|citation|oaicite|oai_citation|sources?|ref|doc)(?::{_INSIDE}|\ ?{_NUMBERS}) )"""
_MARKER = re.compile(
    rf"""
    # Definitions and link targets that the parser left as text, as when no blank line comes first.
    \[(?<![^\n\x00]\[){_INSIDE}\]:\ *+<?https?://\S[^\n\x00]*+ | \]\(https?://[^()\[\x00]*+\)
    | \[{_MARKER_LABEL}\] (?:\{{index=\d++\}})? | :contentReference(?=\[)
    | 【(?:\d|[^【】†\x00]*+†)[^【】\x00]*+】
    # ChatGPT's private-use tokens. An entity token is shown as its name, so only the rest of it goes.
    | \ue200entity\ue202\["[^"\ue200]*+",\ ?"(?P<entity>[^"\ue200]*+)[^\ue200\ue201]*+\ue201
    | \ue200[^\ue200\ue201\x00]*+\ue201 | citeturn\d[a-z\d]*+
    # Trademark signs typed out, and what <sup> holds.
    | {TYPED_TRADEMARK} | {SKIP}(?:TM|{_NUMBERS}){SKIP}
    """,
    re.VERBOSE,
)
_PRODUCT = re.compile(r'"turn\d++product\d++", ?"(?P<name>[^\ue201]{0,300}?)"(?=\]|, ?["{\[n])')
_CHIP_COUNT = re.compile(r"\+(?<=[\n\x00]\+)\d{1,2} *+(?![^\n\x00])")
_CHIP_LABEL = re.compile(r"(?<=[\n\x00])[^\n\x00]{0,39}[^\s\x00.!?:] *+[\n\x00]++\Z")
_LINKED_MARKER = re.compile(rf"\[?{_MARKER_LABEL}\]?", re.VERBOSE)
_BETWEEN_LINKS = re.compile(rf"[\s,;|·•/{SKIP}]*+")
_CLOSING = re.compile(rf"[\s.,;{SKIP}]*+\)")

_TITLE = r"""(?:(?:key|main|my|our|selected|cited|additional|helpful|useful|related)\ )?
    (?:sources?|references?|citations?|footnotes|bibliography|works\ cited|further\ reading|resources|links
      |(?:learn|read)\ more)(?:\ (?:used|cited|consulted|list|links))?"""
_SOURCES_TITLE = re.compile(
    rf"""[\n\x00] [^\w\n\x00]{{0,8}}+ (?:\d{{1,2}}[.)]\ )? {_TITLE} (?:\ ?(?:and|&|/)\ ?(?:{_TITLE}|notes))?
    (?:\ \([^()\n\x00]{{1,30}}\))? (?: \ *+[:：] | [^\w\n\x00]{{0,8}}+(?=[\n\x00]) )""",
    re.VERBOSE | re.IGNORECASE,
)
_LINE = re.compile(r"[^\s\x00][^\n\x00]*+")
_END_OF_LINE = re.compile(r" *+[\n\x00]")
_NUMBER_OR_BULLET = re.compile(rf"\[\^?\d++\]|\(?\d++[.)]\s|[•·▪–*{SKIP}-]")


def markers(page: RenderedText, *, keep_products: bool = True) -> Iterator[Span]:
    """Find citation markers, such as [1] and 【1†source】, and the hidden parts of ChatGPT's tokens."""
    for found in _MARKER.finditer(page.text):
        if found["entity"]:
            yield found.start(), found.start("entity")
            yield found.end("entity"), found.end()
        elif keep_products and found[0].startswith("\ue200product"):
            start = found.start()
            for product in _PRODUCT.finditer(page.text, *found.span()):
                yield start, product.start("name")
                start = product.end("name")
            yield start, found.end()
        else:
            yield found.span()
    yield from (link for link in page.spans["Link"] if _LINKED_MARKER.fullmatch(page.text, *link))


def source_chips(page: RenderedText) -> Iterator[Span]:
    """Find scraped source chips: a site's name on a short line, then a line such as "+2"."""
    for count in _CHIP_COUNT.finditer(page.text):
        at = page.trace.source(count.start(), count.end())[0]
        if not page.markdown[max(at - 8, 0) : at].rstrip(" ").endswith(("\n", "\r")):
            continue  # a table cell or a list item
        if label := _CHIP_LABEL.search(page.text, max(count.start() - 50, 0), count.start()):
            yield label.start(), count.end()


def links_in_parentheses(page: RenderedText) -> Iterator[Span]:
    """Each run of links that has a pair of parentheses to itself."""
    text = page.text
    opening = None
    previous_end = 0
    for start, end in page.spans["Link"]:
        if opening is None or not _BETWEEN_LINKS.fullmatch(text, previous_end, start):
            before = text[previous_end:start].rstrip(f" \n\xa0{SKIP}")
            opening = previous_end + len(before) - 1 if before.endswith("(") else None
        if opening is not None and (closing := _CLOSING.match(text, end)):
            yield opening, closing.end()
        previous_end = end


def closing_sources(page: RenderedText, text: str) -> Iterator[Span]:
    """The lists under titles such as Sources that end `text`, which is the page without its footnotes."""
    titles = list(_SOURCES_TITLE.finditer(text))
    if not titles:
        return
    listed = covered(len(text), page.spans["List"])
    lists = [start for start, _ in page.spans["List"]]
    tabled = covered(len(text), page.spans["Table"])
    headed = covered(len(text), page.spans["Heading"])
    linked = covered(len(text), [*page.spans["Link"], *address_spans(text)])

    def is_entry(start: int, end: int) -> bool:
        if listed[start] or tabled[start]:
            return True
        ends_in_link = linked[end - 1] and text.count(". ", start, end) == 0
        return not headed[start] and bool(
            linked[start] or ends_in_link or _NUMBER_OR_BULLET.match(text, start)
        )

    limit = len(text)
    taken = set()
    for title in reversed(titles):
        start, end = title.start() + 1, title.end()
        stands_alone = _END_OF_LINE.match(text, end)
        if tabled[start] or (listed[start] and not (stands_alone and _is_bold_at_margin(page, start))):
            continue
        # A title that recurs belongs to one item of the answer, and the next item follows its list.
        wording = "".join(filter(str.isalpha, title[0])).lower().removesuffix("s")
        if wording in taken:
            return
        # Sources that begin on their title's line end with its paragraph.
        stop = limit if stands_alone or (edge := text.find(BREAK, end, limit)) < 0 else edge
        # A second list is the answer going on.
        if (second := bisect_left(lists, start) + 1) < len(lists):
            stop = min(stop, lists[second])
        for line in _LINE.finditer(text, end, stop):
            if not is_entry(*line.span()):
                break
            end = line.end()
        if end == title.end():
            continue
        # A sign-off may follow a list of links. Another section may not.
        rest = _LINE.search(text, end, limit)
        if rest and (
            1 not in linked[start:end]
            or any(1 in kind[rest.start() : limit] for kind in (listed, tabled, headed))
        ):
            return
        yield start, end
        limit = start
        taken.add(wording)


def _is_bold_at_margin(page: RenderedText, start: int) -> bool:
    """With no blank line above it, Markdown takes such a line into the last item of a list."""
    return page.markdown.endswith(("\n**", "\n__"), 0, page.trace.source(start, start + 1)[0])
