"""Recognizes a table's header among the ways in which people write it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from index.files.problems import shown
from index.files.values import key


@dataclass(frozen=True)
class Column:
    """A wanted column. `required` is about the header; whether a cell may be empty is the caller's rule."""

    name: str
    synonyms: tuple[str, ...] = ()
    required: bool = False
    unrelated: tuple[str, ...] = ()  # headings that contain one of these are not misspellings of it


INDUSTRY = Column("industry", ("industries", "industry name", "industry slug", "category"), required=True)
QUESTION = Column(
    "question", ("questions", "question text", "prompt", "prompt text", "query", "query text"), required=True
)


@dataclass(frozen=True)
class Layout:
    """One kind of table, such as "brands"."""

    name: str
    columns: tuple[Column, ...]

    def with_optional(self, name: str) -> "Layout":
        """Return this layout with one column no longer required."""
        columns = (
            replace(column, required=False) if column.name == name else column for column in self.columns
        )
        return replace(self, columns=tuple(columns))

    @cached_property
    def required(self) -> list[str]:
        return [column.name for column in self.columns if column.required]

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {key(word): column.name for column in self.columns for word in (column.name, *column.synonyms)}

    def named_by(self, keys: Sequence[str]) -> set[str]:
        return {self.spellings[heading] for heading in keys if heading in self.spellings}

    def resembled_by(self, heading: str) -> str:
        """Return the column that a heading spells or misspells, or ""."""
        close = get_close_matches(key(heading), self.spellings, n=1, cutoff=0.75)
        if not close:
            return ""
        column = next(column for column in self.columns if column.name == self.spellings[close[0]])
        return "" if any(word in key(heading) for word in column.unrelated) else column.name


@dataclass(frozen=True)
class Header:
    layout: Layout
    headings: list[str]
    positions: dict[str, int]

    @cached_property
    def width(self) -> int:
        """The number of columns up to the last heading, since spreadsheets pad a header with empty cells."""
        return max(position for position, heading in enumerate(self.headings) if heading) + 1


def fitting(cells: Sequence[str], layouts: Sequence[Layout]) -> list[Layout]:
    """Return the layouts whose required columns are all named by these cells."""
    keys = [key(cell) for cell in cells]
    return [layout for layout in layouts if layout.named_by(keys).issuperset(layout.required)]


def read_header(cells: list[str], layouts: Sequence[Layout]) -> Header:
    """Match the cells to the columns of the layout that fits. Raise a ValueError instead of guessing."""
    if len(layouts) > 1:
        kinds = " and ".join(layout.name for layout in layouts)
        raise ValueError(f"the header has the columns of both {kinds}. Give each its own file or sheet.")
    layout = layouts[0]
    positions = {}
    for column in layout.columns:
        found = [i for i, cell in enumerate(cells) if layout.spellings.get(key(cell)) == column.name]
        found = [i for i in found if key(cells[i]) == key(column.name)] or found
        if len(found) > 1:
            both = " and ".join(shown(cells[i]) for i in found[:2])
            raise ValueError(f'the columns {both} both mean "{column.name}". Keep one.')
        if found:
            positions[column.name] = found[0]
    for cell in cells:
        meant = layout.resembled_by(cell)
        if meant and meant not in positions:
            raise ValueError(
                f'the column {shown(cell)} looks like "{meant}". Correct the spelling, or rename it.'
            )
    return Header(layout, cells, positions)


def near_miss(cells: Sequence[str], layouts: Sequence[Layout]) -> tuple[int, str]:
    """For cells that fit no layout, return how many columns of the nearest they resemble, and what is missing."""
    candidates = []
    for layout in layouts:
        resembled = {layout.resembled_by(cell): cell for cell in cells}
        resembled.pop("", None)
        named = layout.named_by([key(cell) for cell in cells])
        lacks = [
            f'"{name}" (is {shown(resembled[name])} meant?)' if name in resembled else f'"{name}"'
            for name in layout.required
            if name not in named
        ]
        candidates.append((len(resembled), f"the header has no column {' or '.join(lacks)}."))
    return max(candidates, key=lambda candidate: candidate[0])
