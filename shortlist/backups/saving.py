"""Writes a backup of one moment, without holding up the site or a scan."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import connection, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper as SQLite
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from index.errors import UserError
from shortlist import environment
from shortlist.backups import format, tables

NO_DATABASE = "There is no Shortlist database to back up. Check DATABASE_URL or SHORTLIST_HOME."


def back_up_to(path: Path) -> int:
    """Write a backup that only its owner can read, and give it its name once it is whole. Returns its rows."""
    try:
        target = path.resolve()
        if target.exists() and not _may_replace(target):
            raise UserError(f"{path} exists and is not a backup. Choose another name.")
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".shortlist-", suffix=".partial")
        try:
            with os.fdopen(handle, "wb") as file:
                rows = back_up(file)
                file.flush()
                os.fsync(handle)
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


def back_up(file: IO[bytes]) -> int:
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
        header = format.Header(
            release=version("shortlist"),
            created_at=timezone.now(),
            migrations=sorted(applied),
            secret_key="" if environment.text("SHORTLIST_SECRET_KEY") else str(settings.SECRET_KEY),
        )
        with format.writing(file, header) as writer:
            for name, model in sorted(tables.models_at(loader, applied).items()):
                if name not in tables.NOT_BACKED_UP:
                    columns = list(tables.fields_of(model))
                    writer.write(format.Table(table=name, columns=columns, last_id=tables.last_id(model)))
                    for row in tables.read_rows(model):
                        writer.write_row(row)
    return writer.rows


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one moment, and lets others write meanwhile."""
    with connection.cursor() as cursor:
        database = cursor.db
        if isinstance(database, SQLite):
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
