"""The sentence of an answer in which a match stands, as a reader sees it."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from index.method.rendering import render
from index.method.spelling import BREAK, CUT, SKIP

REACH = 160  # characters on either side
_END = re.compile(rf"{BREAK}|(?<=\w\w[.!?])\s|(?<=[)”\"][.!?])\s")


@dataclass(frozen=True)
class Sentence:
    before: str
    match: str
    after: str


def sentence_at(markdown: str, start: int, end: int) -> Sentence:
    """`start` and `end` are places in the Markdown, as a mention has them."""
    page = render(markdown)
    places = range(len(page.text))
    first, last = (
        bisect_left(places, at, key=lambda place: page.trace.source(place, place + 1)[0])
        for at in (start, end)
    )
    while first < last - 1 and page.text[first] in (BREAK, CUT, SKIP):
        first += 1
    before = _tidy(_END.split(page.text[:first])[-1]).lstrip()
    after = _tidy(_END.split(page.text[last:], maxsplit=1)[0]).rstrip()
    return Sentence(
        before if len(before) <= REACH else "…" + before[-REACH:].split(" ", 1)[-1],
        _tidy(page.text[first:last]),
        after if len(after) <= REACH else after[:REACH].rsplit(" ", 1)[0] + "…",
    )


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", re.sub(f"[{BREAK}{CUT}{SKIP}]", "", text))
