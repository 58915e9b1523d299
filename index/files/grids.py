"""Splits delimited text into numbered lines of cells, before anything is known about the columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from index.errors import UserError
from index.files.values import trim

MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_CELLS = 5_000_000

_UNCLOSED = 'a quote (") opens a cell and is not closed. Close it, and double any quote inside the cell.'
_TOO_WIDE = f"the row has more than the limit of {MAX_COLUMNS:,} columns."


@dataclass(frozen=True)
class Line:
    where: str
    cells: list[str]
    error: str = ""


@dataclass(frozen=True)
class Sheet:
    where: str
    lines: list[Line]
    hidden: bool = False


def text_lines(text: str, delimiter: str, name: str, *, long_text: bool = False) -> Iterator[Line]:
    """Yield the lines that are not empty.

    The csv module either swallows the rows after an unclosed quote or, when strict, refuses a space
    after a closing one, so the cells are split here. `long_text` says that cells may hold paragraphs.
    """
    stop = re.escape(delimiter)
    space = rf"[^\S\n{stop}]*+"
    quoted = rf'{space}"(?P<quoted>(?:[^"]++|"")*+)"{space}'
    # Typed by hand, a cell may merely begin with a quoted word: "Quiet" fans
    opening = rf'{space}(?:"[^"\n{stop}]*+"[^"\n{stop}]*+)++'
    cell = re.compile(rf'(?:{quoted}|(?P<plain>{opening}|(?!{space}")[^\n{stop}]*+))(?P<end>{stop}|\n|\Z)')
    # Spreadsheets can export a million empty rows.
    empty_rows = re.compile(rf"(?:[ {stop}]*+\n)++")
    start, row, line, cell_count = 0, 1, 1, 0
    while start < len(text):
        if empty := empty_rows.match(text, start):
            count = empty[0].count("\n")
            row, line, start = row + count, line + count, empty.end()
            continue
        # A spreadsheet counts rows and an editor lines; they differ after a cell with a line break.
        where = f"{name}, row {row}" if row == line else f"{name}, row {row} (line {line})"
        cells, error, end = _split_row(text, start, cell, delimiter, long_text)
        cell_count += len(cells)
        if cell_count > MAX_CELLS:
            raise UserError(f"{name}: more than the limit of {MAX_CELLS:,} cells. Split it.")
        if error or any(cells):
            yield Line(where, cells, error)
        row, line, start = row + 1, line + text.count("\n", start, end), end


def _split_row(
    text: str, start: int, cell: re.Pattern[str], delimiter: str, long_text: bool
) -> tuple[list[str], str, int]:
    """Return one row's cells, its error if any, and where the next row starts."""
    cells: list[str] = []
    position = start
    while len(cells) < MAX_COLUMNS:
        found = cell.match(text, position)
        if not found:
            break
        value = found["plain"] if found["quoted"] is None else found["quoted"].replace('""', '"')
        if cells and cells[0] and _holds_a_row(value, cells[0] + delimiter, long_text):
            break
        cells.append(trim(value))
        position = found.end()
        if found["end"] != delimiter:
            return cells, "", position
    error = _UNCLOSED if len(cells) < MAX_COLUMNS else _TOO_WIDE
    return cells, error, text.find("\n", position) + 1 or len(text)


def _holds_a_row(value: str, row_start: str, long_text: bool) -> bool:
    """Whether an unclosed quote seems to have met a stray one further down (55"), with rows in between."""
    _, found, rest = value.partition(f"\n{row_start}")
    # A line of a paragraph can begin the same way: "tea, brewed cold" or "1,000 reviews".
    return bool(found) and not (long_text and re.match(r"\s|\d{3}\b", rest))
