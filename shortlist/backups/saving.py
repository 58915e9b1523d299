"""Writes a backup of one moment, without holding up the site or a scan."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import connection, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper as SQLite
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from index.errors import UserError
from index.text.phrases import count_of
from shortlist import environment
from shortlist.backups import format, history, tables

NO_DATABASE = "There is no Shortlist database to back up. Check DATABASE_URL or SHORTLIST_HOME."
NO_DATA = (
    "The database is empty, so no backup was written. Check DATABASE_URL or SHORTLIST_HOME, and that this is the"
    " folder with your .env file."
)
STALE_AFTER = 3600  # seconds without a write, after which a draft's process is taken for dead
ROWS_BETWEEN_LOOKS = 100  # at the disk's free space


def back_up_to(path: Path, *, state: str = "", erasure: int = 0, leave_free: int = 0) -> int:
    """Write a backup that only its owner can read, and give it its name once it is whole. Returns its rows.

    It fails rather than leave fewer than `leave_free` bytes on the disk.
    """

    def require_room() -> None:
        if shutil.disk_usage(target.parent).free < leave_free:
            raise OSError(errno.ENOSPC, "the disk is nearly full")

    try:
        target = path.resolve()
        if target.exists() and not _may_replace(target):
            raise UserError(f"{path} exists and is not a backup. Choose another name.")
        _remove_stale_drafts(target.parent)
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".shortlist-", suffix=".partial")
        try:
            with os.fdopen(handle, "wb") as file:
                rows = back_up(file, state=state, erasure=erasure, meanwhile=require_room)
                file.flush()
                os.fsync(handle)
            if target.exists() and target.stat().st_size:
                _refuse_loss(path)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    return rows


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not path.stat().st_size or format.is_backup(file)


def _refuse_loss(path: Path) -> None:
    old, new = history.of_backup(path), history.of_database()
    if not new.covers(old):
        lost = new.lacks(old)
        raise UserError(
            f"{path} holds {count_of(lost, 'published window') if lost else 'changes'} that this database lacks, so"
            " it was not replaced. Check DATABASE_URL or SHORTLIST_HOME, or choose another name."
        )


def _remove_stale_drafts(folder: Path) -> None:
    """A backup that was killed leaves its draft behind."""
    for draft in folder.glob(".shortlist-*.partial"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > STALE_AFTER:
                draft.unlink()


def back_up(
    file: IO[bytes], *, state: str = "", erasure: int = 0, meanwhile: Callable[[], None] = lambda: None
) -> int:
    """Write the database as it is, without upgrading it first. Returns the number of rows."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        raise UserError(NO_DATABASE)
    with _snapshot():
        loader = MigrationLoader(connection)
        applied = set(loader.applied_migrations)
        if not applied:
            raise UserError(NO_DATABASE)
        if applied - set(loader.graph.nodes):
            raise UserError("A newer release has upgraded this database. Back it up with that release.")
        if not tables.has_data():
            raise UserError(NO_DATA)
        header = format.Header(
            release=version("shortlist"),
            created_at=timezone.now(),
            migrations=sorted(applied),
            secret_key="" if environment.text("SHORTLIST_SECRET_KEY") else str(settings.SECRET_KEY),
            origin=history.origin(),
            state=state,
            erasure=erasure,
        )
        with format.writing(file, header) as writer:
            for name, model in sorted(tables.models_at(loader, applied).items()):
                if name not in tables.NOT_BACKED_UP:
                    columns = list(tables.fields_of(model))
                    writer.write(format.Table(table=name, columns=columns, last_id=tables.last_id(model)))
                    for row in tables.read_rows(model):
                        if writer.rows % ROWS_BETWEEN_LOOKS == 0:
                            meanwhile()
                        writer.write_row(row)
    return writer.rows


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one moment, and lets others write meanwhile."""
    with connection.cursor() as cursor:
        database = cursor.db
        if database.in_atomic_block:
            yield
        elif isinstance(database, SQLite):
            usual = database.transaction_mode  # type: ignore[attr-defined]
            database.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
            try:
                with transaction.atomic():
                    yield
            finally:
                database.transaction_mode = usual  # type: ignore[attr-defined]
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
