"""Reads CSV, TSV and XLSX tables by the columns that the caller wants."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path

from index.errors import UserError
from index.files.grids import MAX_ROWS, Line, Sheet, text_lines
from index.files.headers import Column, Header, Layout, fitting, near_miss, read_header
from index.files.problems import Problems, shown
from index.files.source import MEGABYTE, ZIP_SIGNATURE, decode, read_bytes
from index.files.values import key
from index.files.workbooks import workbook_sheets

__all__ = ["Column", "Layout", "Row", "Table", "read_all_columns", "read_table"]

MAX_TABLE_BYTES = 20 * MEGABYTE
MAX_ROWS_ABOVE_HEADER = 50

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)', re.IGNORECASE)
_SWALLOWED_ROW = re.compile(r"\n[^\n,;\t]++[,;\t]\S")
SPREADSHEET_ERRORS = {"#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A", "#ERROR!"}


@dataclass(frozen=True)
class Row:
    layout: Layout
    cells: dict[str, str]  # every column of the layout, "" where the file lacks it
    where: str


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_table(path: Path, layouts: Sequence[Layout], problems: Problems) -> Table:
    """Return the rows of a file, each under the layout that its header fits.

    A bad row is left out and added to `problems`. A file that cannot be read at all is a UserError.
    """
    name = str(path)
    data = read_bytes(path, limit=MAX_TABLE_BYTES)
    if data.startswith(ZIP_SIGNATURE):
        sheets = [sheet for sheet in workbook_sheets(data, name) if sheet.lines]
    else:
        sheets = [_text_sheet(decode(data, name), name, layouts)]

    table = Table()
    tables_found = 0
    for sheet in sheets:
        start = _header_index(sheet.lines, layouts)
        if sheet.hidden:
            table.warnings.append(f"{sheet.where}: skipped, because it is hidden.")
        elif start is not None:
            tables_found += 1
            table.warnings.extend(_rows_above_header(sheet.lines[:start]))
            for heading, body in _sections(sheet.lines[start:], layouts):
                with problems.at(heading.where):
                    header = read_header(heading.cells, fitting(heading.cells, layouts))
                    table.rows.extend(_rows(header, body, problems))
                    table.warnings.extend(_unread_columns(header, body, heading.where))
                    table.warnings.extend(_suspect_quotes(body))
                    if not body:
                        table.warnings.append(f"{heading.where}: there are no rows under the header.")
        else:
            likeness, message = _nearest_header(sheet.lines, layouts)
            if likeness > 1:
                raise UserError(f"{message} {_needs(layouts)}")
            table.warnings.append(f"{sheet.where}: skipped, because it has no header.")
    if not tables_found:
        raise UserError(f"{name}: {_no_header(sheets)} {_needs(layouts)}")
    return table


def read_all_columns(
    content: str | bytes, name: str, layout: Layout, problems: Problems, warnings: list[str]
) -> Iterator[tuple[list[tuple[str, str]], str]]:
    """Yield each row of delimited text or of a workbook's bytes as (heading, cell) pairs, with its place.

    This is for tables whose cells hold paragraphs, and whose columns the caller chooses afterward. The header
    is the line that names the most columns of the layout.
    """
    if isinstance(content, bytes):
        sheets = [sheet for sheet in workbook_sheets(content, name) if sheet.lines]
    else:
        tops = _first_lines(content, name)
        delimiter = max(tops, key=lambda top: _likeliest_header(tops[top], layout)[0])
        sheets = [_split_text(content, delimiter, name, long_text=True)]
    headers = [_likeliest_header(sheet.lines, layout) for sheet in sheets]
    visible = [score[0] for sheet, (score, _) in zip(sheets, headers, strict=True) if not sheet.hidden]
    if not any(visible):
        raise UserError(f"{name}: {_no_header(sheets)} Name a column of {layout.name} with --column.")
    for sheet, ((named, *_), start) in zip(sheets, headers, strict=True):
        if sheet.hidden or 2 * named <= max(visible):
            cause = "it is hidden" if sheet.hidden else f"it has no header for {layout.name}"
            warnings.append(f"{sheet.where}: skipped, because {cause}.")
            continue
        warnings.extend(_rows_above_header(sheet.lines[:start]))
        yield from _rows_by_heading(sheet.lines[start:], layout, problems, warnings)


def _likeliest_header(lines: list[Line], layout: Layout) -> tuple[tuple[int, bool, int], int]:
    """Return the best line's score, which begins with the number of columns that it names, and its index."""
    scores = []
    for line in lines[: MAX_ROWS_ABOVE_HEADER + 1]:
        named = 0 if line.error else len(layout.named_by([key(cell) for cell in line.cells]))
        scores.append((named, not _is_comment(line)))
    if not scores:
        return (0, False, 0), 0
    start = scores.index(max(scores))
    return (*scores[start], len(lines[start].cells)), start


def _rows_by_heading(
    lines: list[Line], layout: Layout, problems: Problems, warnings: list[str]
) -> Iterator[tuple[list[tuple[str, str]], str]]:
    headings, body = lines[0].cells, lines[1:]
    heading_keys = {key(heading) for heading in headings} - {""}
    width = Header(layout, headings, {}).width
    usual_width = max(len(headings), min((len(line.cells) for line in body), default=0))
    for line in body:
        if {key(cell) for cell in line.cells} - {""} == heading_keys:  # joined files repeat their header
            headings = line.cells
            width = Header(layout, headings, {}).width
        elif width > 1 and _is_comment(line) and not any(line.cells[1:]):
            warnings.append(f"{line.where}: skipped {shown(line.cells[0])}, because it looks like a comment.")
        else:
            with problems.at(line.where):
                _check_width(line, width, shifted=len(line.cells) > usual_width)
                cells = zip_longest(headings[:width], line.cells[:width], fillvalue="")
                yield [(heading, cell) for heading, cell in cells if heading], line.where


def _first_lines(text: str, name: str) -> dict[str, list[Line]]:
    """Return the lines among which the header must be, for each delimiter that the text may use."""
    declared = _SEP_LINE.match(text)
    return {
        delimiter: list(islice(text_lines(text, delimiter, name), MAX_ROWS_ABOVE_HEADER + 1))
        for delimiter in (declared[1] if declared else "") + _DELIMITERS
    }


def _split_text(text: str, delimiter: str, name: str, *, long_text: bool = False) -> Sheet:
    lines = list(islice(text_lines(text, delimiter, name, long_text=long_text), MAX_ROWS + 1))
    if len(lines) > MAX_ROWS:
        raise UserError(f"{name}: more than the limit of {MAX_ROWS:,} rows. Split it.")
    return Sheet(name, lines)


def _text_sheet(text: str, name: str, layouts: Sequence[Layout]) -> Sheet:
    """Split at the delimiter that gives a header, or else the nearest thing to one."""
    tops = _first_lines(text, name)
    headers = {
        delimiter: top[index]
        for delimiter, top in tops.items()
        if (index := _header_index(top, layouts)) is not None
    }
    if not headers:
        return Sheet(name, max(tops.values(), key=lambda top: _nearest_header(top, layouts)[0]))
    delimiter = min(headers, key=lambda header: _is_comment(headers[header]))
    return _split_text(text, delimiter, name)


def _header_index(lines: list[Line], layouts: Sequence[Layout]) -> int | None:
    """Find the header. A comment that lists the columns serves as the header only where there is no other."""
    found = [i for i, line in enumerate(lines[: MAX_ROWS_ABOVE_HEADER + 1]) if _is_header(line, layouts)]
    return min(found, key=lambda i: _is_comment(lines[i]), default=None)


def _is_header(line: Line, layouts: Sequence[Layout]) -> bool:
    return not line.error and bool(fitting(line.cells, layouts))


def _is_comment(line: Line) -> bool:
    first = line.cells[0] if line.cells else ""
    # "#1 Coffee" beside other cells is a name.
    return first.startswith(("# ", "##", "```")) or (first.startswith("#") and not any(line.cells[1:]))


def _sections(lines: list[Line], layouts: Sequence[Layout]) -> list[tuple[Line, list[Line]]]:
    """Return each header with the lines under it. Joined files repeat theirs, perhaps in another order."""
    sections: list[tuple[Line, list[Line]]] = [(lines[0], [])]
    for line in lines[1:]:
        if _is_comment(line) or line.cells == sections[-1][0].cells:
            continue
        if _is_header(line, layouts) and not _is_row_under(sections[-1][0], line, layouts):
            sections.append((line, []))
        else:
            sections[-1][1].append(line)
    return sections


def _is_row_under(header: Line, line: Line, layouts: Sequence[Layout]) -> bool:
    """Whether a line that could be a header is a row, such as a question whose form is "brand".

    In such a row, only one cell spells a column's name, and it is in no required column.
    """
    layout = fitting(header.cells, layouts)[0]
    named = [i for i, cell in enumerate(line.cells) if any(key(cell) in other.spellings for other in layouts)]
    required = [
        i for i, cell in enumerate(header.cells) if layout.spellings.get(key(cell)) in layout.required
    ]
    return len(named) == 1 and named[0] not in required


def _rows(header: Header, body: list[Line], problems: Problems) -> Iterator[Row]:
    # Some exports end every row, but not the header, with a delimiter.
    usual_width = max(len(header.headings), min((len(line.cells) for line in body), default=0))
    for line in body:
        with problems.at(line.where):
            yield _row(header, line, usual_width)


def _row(header: Header, line: Line, usual_width: int) -> Row:
    layout = header.layout
    cells = dict.fromkeys((column.name for column in layout.columns), "")
    cells.update({name: line.cells[i] for name, i in header.positions.items() if i < len(line.cells)})
    # Even an empty surplus cell may mean that a stray delimiter moved values into the wrong columns.
    shifted = len(line.cells) > usual_width and sum(map(bool, line.cells)) > len(layout.required)
    _check_width(line, header.width, shifted=shifted)
    for name, cell in cells.items():
        if cell in SPREADSHEET_ERRORS:
            raise ValueError(f'the column "{name}" holds the spreadsheet error {cell}.')
    return Row(layout, cells, line.where)


def _check_width(line: Line, width: int, *, shifted: bool = False) -> None:
    """Raise a ValueError if the line could not be split, or has more cells than its header."""
    if line.error:
        raise ValueError(line.error)
    surplus = [cell for cell in line.cells[width:] if cell]
    if surplus or shifted:
        extra = f" ({shown(surplus[0])} has no column)" if surplus else ""
        raise ValueError(
            f"the row has more cells than the header's {width}{extra}. "
            "Put quotes around a value that holds the separator, or remove the extra cell."
        )


def _rows_above_header(lines: list[Line]) -> Iterator[str]:
    """Warn of skipped rows: sorting a sheet can move its header down among them."""
    for line in lines:
        if sum(map(bool, line.cells)) > 1 and not _is_comment(line):
            yield f"{line.where}: skipped {shown(', '.join(line.cells))}, because it is above the header."


def _unread_columns(header: Header, body: list[Line], where: str) -> Iterator[str]:
    filled = {position for line in body for position, cell in enumerate(line.cells[: header.width]) if cell}
    for position in sorted(filled - set(header.positions.values())):
        heading = header.headings[position]
        yield f"{where}: ignored column {shown(heading) if heading else f'{position + 1} (no heading)'}."


def _suspect_quotes(body: list[Line]) -> Iterator[str]:
    """Warn of cells that seem to hold rows. A forgotten quote that meets a stray one is still valid CSV."""
    for line in body:
        for cell in line.cells:
            if _SWALLOWED_ROW.search(cell):
                yield f"{line.where}: {shown(cell)} was read as one cell. If it is not, check its quotes."


def _nearest_header(lines: Iterable[Line], layouts: Sequence[Layout]) -> tuple[int, str]:
    best = (0, "")
    for line in islice(lines, MAX_ROWS_ABOVE_HEADER + 1):
        likeness, cause = near_miss(line.cells[:50], layouts)
        if likeness > best[0]:
            best = (likeness, f"{line.where}: {cause}")
    return best


def _no_header(sheets: list[Sheet]) -> str:
    lines = next((sheet.lines for sheet in sheets if sheet.lines and not sheet.hidden), None)
    if not lines:
        return "there are no rows to read."
    return f"found no header; the first row reads {shown(', '.join(lines[0].cells))}."


def _needs(layouts: Sequence[Layout]) -> str:
    return " ".join(
        f"A table of {layout.name} needs the columns {', '.join(layout.required)}." for layout in layouts
    )
