"""The backup file: JSON Lines, compressed with gzip, whose checksum reveals damage.

The first line is a Header. Each table follows, as a Table and then one array per row. The last line is an End.
Later releases must read every version, so raise VERSION with any change that an earlier one would misread.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any, TypeVar
from uuid import UUID

from pydantic import BaseModel, Field, ValidationError

from index.errors import UserError
from index.files.source import MEGABYTE

FORMAT = "shortlist-backup"
VERSION = 1
LONGEST_HEADER = MEGABYTE
LONGEST_ROW = 128 * MEGABYTE
COMPRESSION = 4  # gzip's higher levels take much longer, and save little

Row = list[Any]
Migration = tuple[str, str]  # app label and name
M = TypeVar("M", bound=BaseModel)


class Header(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    release: str
    created_at: datetime
    migrations: list[Migration]  # they define the tables, so a later release can rebuild and upgrade them
    secret_key: str = Field(repr=False)  # empty if it came from SHORTLIST_SECRET_KEY
    origin: str = ""  # which installation it is from; see history.History
    # Only automatic backups have these.
    state: str = ""  # differs once the database has changed
    erasure: int = 0  # stands for the last Erasure before it


class Table(BaseModel):
    table: str
    columns: list[str]
    last_id: int  # the highest id ever given out, so that the id of a deleted row is not used again


class End(BaseModel):
    rows: int


class DamagedError(UserError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The backup is damaged or cut off ({cause}). Nothing was restored.")


class Writer:
    def __init__(self, packed: gzip.GzipFile) -> None:
        self._packed = packed
        self.rows = 0

    def write(self, record: BaseModel) -> None:
        self._packed.write(f"{record.model_dump_json()}\n".encode())

    def write_row(self, row: tuple[Any, ...]) -> None:
        line = f"{_ROW_ENCODER.encode(row)}\n".encode()
        if len(line) > LONGEST_ROW:
            raise UserError(f"A row is over {LONGEST_ROW // MEGABYTE} MB, so it could not be restored.")
        self._packed.write(line)
        self.rows += 1


def _as_text(value: object) -> str:
    """Django's own JSON encoder would drop the microseconds."""
    if isinstance(value, date | Decimal | UUID):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


_ROW_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text)


@contextmanager
def writing(file: IO[bytes], header: Header) -> Iterator[Writer]:
    with gzip.GzipFile(filename="", fileobj=file, mode="wb", compresslevel=COMPRESSION) as packed:
        writer = Writer(packed)
        writer.write(header)
        yield writer
        writer.write(End(rows=writer.rows))


def is_backup(file: IO[bytes]) -> bool:
    return _first_record(gzip.GzipFile(fileobj=file, mode="rb")) is not None


def _first_record(packed: gzip.GzipFile) -> dict[str, Any] | None:
    try:
        record = json.loads(packed.readline(LONGEST_HEADER))
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None


class Reader:
    """Reads a backup once, from start to end. It never seeks, so pipes work."""

    def __init__(self, file: IO[bytes]) -> None:
        self._packed = gzip.GzipFile(fileobj=file, mode="rb")
        self._record: Any = _first_record(self._packed)
        self.rows = 0
        if self._record is None:
            raise UserError("That is not a file from `shortlist backup`, or its start is damaged.")
        if isinstance(version := self._record.get("version"), int) and version > VERSION:
            raise UserError(
                f"The backup has format version {version}, and this release reads up to {VERSION}."
                " Upgrade Shortlist, then restore it."
            )
        self.header = self._record_as(Header)

    def tables(self) -> Iterator[tuple[Table, Iterator[Row]]]:
        """Yield each table with its rows, which must be read before the next table."""
        self._advance()
        while isinstance(self._record, dict) and "table" in self._record:
            yield self._record_as(Table), self._rows()
        # Reading past the last line is what makes gzip test its checksum.
        if self._record_as(End).rows != self.rows or self._line():
            raise DamagedError("its rows do not add up")

    def _rows(self) -> Iterator[Row]:
        while isinstance(self._advance(), list):
            self.rows += 1
            yield self._record

    def _advance(self) -> Any:
        try:
            self._record = json.loads(self._line())
        except (ValueError, RecursionError):
            raise DamagedError("a line is missing or unreadable") from None
        return self._record

    def _line(self) -> bytes:
        try:
            return self._packed.readline(LONGEST_ROW)
        except EOFError:
            raise DamagedError("it ends too soon") from None
        except (gzip.BadGzipFile, zlib.error):
            raise DamagedError("it fails its checksum") from None

    def _record_as(self, kind: type[M]) -> M:
        try:
            return kind.model_validate(self._record)
        except ValidationError:
            raise DamagedError("a line is not what it should be") from None
