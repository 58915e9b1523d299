"""Cuts delimited text and workbooks into numbered lines of cells, before anything is known of the columns."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from index.errors import UserError
from index.files.problems import shown
from index.files.source import MEGABYTE
from index.files.values import trim

MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_WORKBOOK_CELLS = 5_000_000
MAX_UNPACKED_BYTES = 50 * MEGABYTE

_UNCLOSED = 'a quote (") opens a cell and is not closed. Close it, and double any quote inside the cell.'
_TOO_WIDE = f"the row has more than the limit of {MAX_COLUMNS:,} columns."
_UNCALCULATED = "a formula has no saved result. Open the workbook in a spreadsheet and save it again."


@dataclass(frozen=True)
class Line:
    where: str
    cells: list[str]
    fault: str = ""


@dataclass(frozen=True)
class Sheet:
    where: str
    lines: list[Line]
    hidden: bool = False


def text_lines(text: str, delimiter: str, name: str) -> Iterator[Line]:
    """The lines that are not empty.

    The csv module either swallows the rows after an unclosed quote or, when strict, refuses a space
    after a closing one, so the cells are cut here.
    """
    stop = re.escape(delimiter)
    space = rf"[^\S\n{stop}]*+"
    quoted = rf'{space}"(?P<quoted>(?:[^"]++|"")*+)"{space}'
    # Typed by hand, a cell may merely begin with a quoted word: "Quiet" fans
    opening = rf'{space}(?:"[^"\n{stop}]*+"[^"\n{stop}]*+)++'
    cell = re.compile(rf'(?:{quoted}|(?P<plain>{opening}|(?!{space}")[^\n{stop}]*+))(?P<end>{stop}|\n|\Z)')
    # Spreadsheets can export a million empty rows.
    empty_rows = re.compile(rf"(?:[ {stop}]*+\n)++")
    start, row, line = 0, 1, 1
    while start < len(text):
        if empty := empty_rows.match(text, start):
            count = empty[0].count("\n")
            row, line, start = row + count, line + count, empty.end()
            continue
        # A spreadsheet counts rows and an editor lines; they part after a cell with a line break.
        where = f"{name}, row {row}" if row == line else f"{name}, row {row} (line {line})"
        cells, fault, end = _cut(text, start, cell, delimiter)
        if fault or any(cells):
            yield Line(where, cells, fault)
        row, line, start = row + 1, line + text.count("\n", start, end), end


def _cut(text: str, start: int, cell: re.Pattern[str], delimiter: str) -> tuple[list[str], str, int]:
    """One row's cells, its fault if any, and where the next row starts."""
    cells: list[str] = []
    position = start
    while len(cells) < MAX_COLUMNS:
        found = cell.match(text, position)
        if not found:
            break
        value = found["plain"] if found["quoted"] is None else found["quoted"].replace('""', '"')
        # An unclosed quote can meet a stray one further down (55"), with whole rows in between.
        if cells and cells[0] and f"\n{cells[0]}{delimiter}" in value:
            break
        cells.append(trim(value))
        position = found.end()
        if found["end"] != delimiter:
            return cells, "", position
    fault = _UNCLOSED if len(cells) < MAX_COLUMNS else _TOO_WIDE
    return cells, fault, text.find("\n", position) + 1 or len(text)


def workbook_sheets(data: bytes, name: str) -> list[Sheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile reads no more than a member's declared size, so the sum can be trusted.
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // MEGABYTE
            raise UserError(f"{name}: unpacks to more than the limit of {limit} MB. Save it as CSV.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            return list(_sheets(data, name))
    except UserError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise UserError(f"{name}: damaged, or not an XLSX workbook. Save it as .xlsx or CSV.") from error


def _sheets(data: bytes, name: str) -> Iterator[Sheet]:
    import openpyxl  # slow to import, and most runs read no workbook

    # Only the formulas tell a cell that was never calculated from an empty one.
    results, formulas = (
        openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only, keep_links=False)
        for data_only in (True, False)
    )
    cells_seen = 0
    for sheet, twin in zip(results.worksheets, formulas.worksheets, strict=True):
        where = f"{name}, sheet {shown(sheet.title)}"
        lines = []
        for number, (row, typed) in enumerate(zip(_rows(sheet), _rows(twin), strict=True), start=1):
            cells_seen += len(row) or 1
            if cells_seen > MAX_WORKBOOK_CELLS:
                raise UserError(f"{name}: more than the limit of {MAX_WORKBOOK_CELLS:,} cells. Split it.")
            cells = [_cell_text(cell) for cell in row]
            uncalculated = any(
                cell.value is None and cell.data_type == "n" and source.data_type == "f"
                for cell, source in zip(row, typed, strict=True)
            )
            while cells and not cells[-1]:
                cells.pop()
            if cells or uncalculated:
                lines.append(Line(f"{where}, row {number}", cells, _UNCALCULATED if uncalculated else ""))
        yield Sheet(where, lines, hidden=sheet.sheet_state != "visible")


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some writers declare too small a range, which would lose rows
    yield from sheet.iter_rows()


def _cell_text(cell: Any) -> str:
    """A cell as the spreadsheet shows it: brands are called 1800 and 100%."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if cell.number_format.endswith("%"):
            return f"{value * 100:.15g}%"
        return f"{value:.15g}".zfill(len(cell.number_format) if not cell.number_format.strip("0") else 0)
    return trim(str(value).replace("_x000D_", ""))
