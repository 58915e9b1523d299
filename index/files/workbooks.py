"""Reads the sheets of an XLSX workbook as lines of cells.

A workbook is compressed and can reuse its strings, so its size says little about the work of reading it.
Everything that grows is counted: first in a quick pass over the XML, then while the cells are read.
"""

import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import Any, NoReturn
from xml.parsers import expat

from index.errors import UserError
from index.files.grids import MAX_CELLS, MAX_ROWS, Line, Sheet
from index.files.problems import shown
from index.files.source import MEGABYTE
from index.files.values import trim

MAX_UNPACKED_BYTES = 50 * MEGABYTE
LIMITS = {
    "sheets": 250,
    "rows": MAX_ROWS,
    "rows, counting empty ones": 2_100_000,  # two sheets that were formatted down to the last row
    "cells": MAX_CELLS,
    "characters": 50_000_000,
    "shared strings": 1_000_000,
    "styles and other settings": 250_000,
}

_NEVER_LOADED = re.compile(r"xl/(calcChain|pivotCache/\w+)\.xml")
_UNCALCULATED = "a formula has no saved result. Open the workbook in a spreadsheet and save it again."


class _Tally:
    """Counts what a workbook holds, and raises a UserError as soon as a count passes its limit."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.counts: Counter[str] = Counter()

    def add(self, what: str, number: int = 1) -> None:
        self.counts[what] += number
        if self.counts[what] > LIMITS[what]:
            raise UserError(f"{self.name}: more than the limit of {LIMITS[what]:,} {what}. Split it.")


def workbook_sheets(data: bytes, name: str) -> list[Sheet]:
    try:
        _check_archive(data, name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            return list(_sheets(data, name))
    except UserError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise UserError(f"{name}: damaged, or not an XLSX workbook. Save it as .xlsx or CSV.") from error


def _check_archive(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile returns no more than a member's declared size, so the sum can be trusted.
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // MEGABYTE
            raise UserError(f"{name}: unpacks to more than the limit of {limit} MB. Save it as CSV.")
        tally = _Tally(name)
        for member in archive.infolist():
            if _NEVER_LOADED.fullmatch(member.filename):
                continue
            # An image is not XML. If a part that matters is damaged, openpyxl says so.
            with archive.open(member) as part, suppress(expat.ExpatError):
                _PartCounter(tally).parser.ParseFile(part)


class _PartCounter:
    """Counts the elements of one XML part, many times faster than openpyxl would read them."""

    _ENTRIES = {"row": "rows, counting empty ones", "si": "shared strings"}
    _MAX_ELEMENTS_IN_AN_ENTRY = 100_000

    def __init__(self, tally: _Tally) -> None:
        self.tally = tally
        self.entry = ""  # the row or shared string that is open
        self.elements_in_entry = 0
        self.has_value = False
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.EntityDeclHandler = self.refuse

    def start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if self.entry:
            self.elements_in_entry += 1
            if self.elements_in_entry > self._MAX_ELEMENTS_IN_AN_ENTRY:
                self.refuse()
            if tag == "c":
                self.tally.add("cells")
            elif self.entry == "row" and not self.has_value:
                self.has_value = True
                self.tally.add("rows")
        elif tag in self._ENTRIES:
            self.entry, self.elements_in_entry, self.has_value = tag, 0, False
            self.tally.add(self._ENTRIES[tag])
        else:
            self.tally.add("sheets" if tag == "sheet" else "styles and other settings")

    def end(self, name: str) -> None:
        if name.rpartition(":")[2] == self.entry:
            self.entry = ""

    def refuse(self, *details: object) -> NoReturn:
        raise ValueError("no spreadsheet writes this")


def _sheets(data: bytes, name: str) -> Iterator[Sheet]:
    import openpyxl  # slow to import, and most runs read no workbook

    # The workbook is opened twice, because only the formulas tell an uncalculated cell from an empty one.
    results, formulas = (
        openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only, keep_links=False)
        for data_only in (True, False)
    )
    tally = _Tally(name)
    for sheet, formula_sheet in zip(results.worksheets, formulas.worksheets, strict=True):
        where = f"{name}, sheet {shown(sheet.title)}"
        lines = []
        rows = zip(_rows(sheet), _rows(formula_sheet), strict=True)
        for number, (row, formula_row) in enumerate(rows, start=1):
            tally.add("rows, counting empty ones")
            if not row:
                continue
            cells = _row_texts(row, tally)
            uncalculated = any(
                cell.value is None and cell.data_type == "n" and source.data_type == "f"
                for cell, source in zip(row, formula_row, strict=True)
            )
            if cells or uncalculated:
                tally.add("rows")
                lines.append(Line(f"{where}, row {number}", cells, _UNCALCULATED if uncalculated else ""))
        yield Sheet(where, lines, hidden=sheet.sheet_state != "visible")


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some writers declare too small a range, which would lose rows
    yield from sheet.iter_rows()


def _row_texts(row: tuple[Any, ...], tally: _Tally) -> list[str]:
    """Return the row's cells as text, without the empty ones at its end."""
    tally.add("cells", len(row))
    cells = [""] * len(row)
    for position, cell in enumerate(row):
        if cell.value is not None:
            text = _cell_text(cell)
            tally.add("characters", len(text))
            cells[position] = trim(text.replace("_x000D_", ""))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _cell_text(cell: Any) -> str:
    """Return a cell as the spreadsheet shows it, since brands have names like 1800 and 100%."""
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if cell.number_format.endswith("%"):
            return f"{value * 100:.15g}%"
        is_zero_padded = not cell.number_format.strip("0")
        return f"{value:.15g}".zfill(len(cell.number_format) if is_zero_padded else 0)
    return str(value)
