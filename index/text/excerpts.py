"""Builds excerpts as a reader would see them: of an answer around a match, or of the start of any text."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from index.method.citations import markers
from index.method.offsets import covered
from index.method.rendering import render
from index.method.spelling import BREAK, CUT, SKIP

_BLOCK_END = re.compile(BREAK)
_RUN_TOGETHER = (
    rf"(?<=[a-z]{{3}}[.!?]){SKIP}*(?=[A-Z])"  # text copied from a page often loses its line breaks
)
_SENTENCE_END = re.compile(rf"{BREAK}|(?<=\w[\w)\]”\"][.!?]){SKIP}*(?:\s|$)|{_RUN_TOGETHER}")
_CELL_BORDER = re.compile(rf"{BREAK}[\s{BREAK}{CUT}{SKIP}]*")


@dataclass(frozen=True)
class Sentence:
    before: str
    match: str
    after: str


class Excerpts:
    """Cuts excerpts from one answer, which it renders once. Offsets are in the Markdown, as in a mention."""

    def __init__(self, markdown: str) -> None:
        self._markdown, self._page = markdown, render(markdown)
        cited = covered(len(self._page.text), markers(self._page))
        self._text = "".join(
            SKIP if is_marker else letter for letter, is_marker in zip(self._page.text, cited, strict=True)
        )

    def sentence_at(self, start: int, end: int) -> Sentence:
        """Returns the sentence around a match."""
        return _excerpt(*self._slices(0, start, end, len(self._markdown)), _SENTENCE_END, 160, 160)

    def passage_at(self, start: int, end: int) -> Sentence:
        """Returns the words around a match, within its paragraph, list item or table row."""
        markdown = self._markdown
        line_start = markdown.rfind("\n", 0, start) + 1
        line_end = f"{markdown}\n".index("\n", end)
        if "|" in markdown[line_start:line_end]:  # a table row, whose other cells say why the brand is there
            slices = self._slices(line_start, start, end, line_end)
            before, match, after = (_CELL_BORDER.sub(" · ", piece) for piece in slices)
            before, after = before.lstrip(" ·"), after.rstrip(" ·")
        else:
            before, match, after = self._slices(0, start, end, len(markdown))
        return _excerpt(before, match, after, _BLOCK_END, 70, 150)

    def _slices(self, *offsets: int) -> tuple[str, str, str]:
        """Cuts the rendered text, which has no citation markers, at four offsets in the source."""
        text, source = self._text, self._page.trace.source
        begin, first, last, stop = (
            bisect_left(range(len(text)), offset, key=lambda place: source(place, place + 1)[0])
            for offset in offsets
        )
        while first < last - 1 and text[first] in (BREAK, CUT, SKIP):
            first += 1
        return text[begin:first], text[first:last], text[last:stop]


def sentence_at(markdown: str, start: int, end: int) -> Sentence:
    return Excerpts(markdown).sentence_at(start, end)


def passage_at(markdown: str, start: int, end: int) -> Sentence:
    return Excerpts(markdown).passage_at(start, end)


def quoted(text: str, most: int = 120) -> str:
    """Returns the start of any outside text in quotation marks, on one line and cut between words."""
    line = " ".join(text[: most * 4].split())
    return f"“{_cut_after(line, most)}”"


def _excerpt(
    before: str, match: str, after: str, boundary: re.Pattern[str], most_before: int, most_after: int
) -> Sentence:
    """Trims each side to the nearest boundary, and then to a length, cutting between words."""
    ending = boundary.search(match + after, len(match))
    before = _tidy(boundary.split(before)[-1]).lstrip()
    after = _tidy(after[: ending.start() - len(match)] if ending else after).rstrip()
    if len(before) > most_before:
        before = "…" + before[-most_before:].split(" ", 1)[-1]
    return Sentence(before, _tidy(match), _cut_after(after, most_after))


def _cut_after(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + "…"


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", re.sub(f"[{BREAK}{CUT}{SKIP}]", "", text))
