"""The sentence of an answer in which a match stands, as a reader sees it."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from index.method.citations import markers
from index.method.offsets import covered
from index.method.rendering import render
from index.method.spelling import BREAK, CUT, SKIP

REACH = 160  # characters on either side
_END = re.compile(rf"{BREAK}|(?<=\w[\w)\]”\"][.!?]){SKIP}*(?:\s|$)")


@dataclass(frozen=True)
class Sentence:
    before: str
    match: str
    after: str


def sentence_at(markdown: str, start: int, end: int) -> Sentence:
    """`start` and `end` are places in the Markdown, as a mention has them."""
    page = render(markdown)
    cited = covered(len(page.text), markers(page))
    text = "".join(SKIP if is_marker else letter for letter, is_marker in zip(page.text, cited, strict=True))
    places = range(len(text))
    first, last = (
        bisect_left(places, at, key=lambda place: page.trace.source(place, place + 1)[0])
        for at in (start, end)
    )
    while first < last - 1 and text[first] in (BREAK, CUT, SKIP):
        first += 1
    ending = _END.search(text, last)
    before = _tidy(_END.split(text[:first])[-1]).lstrip()
    after = _tidy(text[last : ending.start() if ending else None]).rstrip()
    return Sentence(
        before if len(before) <= REACH else "…" + before[-REACH:].split(" ", 1)[-1],
        _tidy(text[first:last]),
        after if len(after) <= REACH else after[:REACH].rsplit(" ", 1)[0] + "…",
    )


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", re.sub(f"[{BREAK}{CUT}{SKIP}]", "", text))
