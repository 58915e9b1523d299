"""Restores a backup into an empty database.

The tables are built as the backup's release had them, filled, and then upgraded like any other database.
All of that is one transaction, so a failure at any point leaves the database as it was.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.core.management.sql import emit_pre_migrate_signal
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from index.errors import UserError
from shortlist import environment
from shortlist.backups import tables
from shortlist.backups.format import DamagedError, Header, Migration, Reader
from shortlist.backups.recovery import Recovery, recover
from shortlist.database import erase_freed_pages, migration_lock


def restore(backup: Reader, *, beside: Path | None = None) -> Recovery:
    loader = MigrationLoader(None)
    _require_known_migrations(backup.header, loader)
    migrations = set(backup.header.migrations)
    if not settings.DATABASE_URL:
        environment.make_home(settings.HOME)
    with migration_lock(), _one_transaction():
        _require_empty()
        emit_pre_migrate_signal(
            0, False, connection.alias
        )  # removes the triggers, which would refuse the rows
        _build_tables(migrations)
        _fill(backup, tables.models_at(loader, migrations))
        _migrate(set(loader.graph.nodes))
        # Nothing is left to apply, but triggers and permissions are installed after migrating.
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        recovery = recover(backed_up_at=backup.header.created_at, beside=beside)
        if backup.header.secret_key and not environment.text("SHORTLIST_SECRET_KEY"):
            environment.replace_secret_key(settings.HOME, backup.header.secret_key)
    if recovery.repeated:
        erase_freed_pages()
    return recovery


def _require_known_migrations(header: Header, loader: MigrationLoader) -> None:
    migrations = set(header.migrations)
    if unknown := sorted(migrations - set(loader.graph.nodes)):
        raise UserError(
            f"The backup is from a newer release: this one lacks the migration {'.'.join(unknown[0])!r}."
            " Upgrade Shortlist, then restore it."
        )
    if not migrations or _parents(migrations, loader) - migrations:
        raise DamagedError("its list of migrations has gaps")


def _parents(migrations: set[Migration], loader: MigrationLoader) -> set[Migration]:
    return {parent.key for migration in migrations for parent in loader.graph.node_map[migration].parents}


@contextmanager
def _one_transaction() -> Iterator[None]:
    # SQLite can alter tables in a transaction only if foreign keys were turned off before it began.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def _require_empty() -> None:
    present = connection.introspection.table_names()
    _refuse_data(present)  # before locking, so that a mistaken restore never holds up a live site
    if present and connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {', '.join(map(tables.quoted, present))}")
        _refuse_data(present)


def _refuse_data(present: list[str]) -> None:
    if used := tables.first_with_data(present):
        raise UserError(
            f"The database already has data (in {used}), so nothing was restored."
            " Point DATABASE_URL or SHORTLIST_HOME at an empty one."
        )


def _build_tables(migrations: set[Migration]) -> None:
    """Leave the database with exactly these migrations applied."""
    executor = MigrationExecutor(connection)
    applied = set(executor.loader.applied_migrations)
    if applied - set(executor.loader.graph.nodes):
        raise UserError("A newer release set up this database. Restore with that release, or into a new one.")
    if applied - migrations:
        with connection.schema_editor() as editor:
            for name in tables.models_at(executor.loader, applied):
                editor.execute(editor.sql_delete_table % {"table": tables.quoted(name)})
        executor.recorder.flush()
    _migrate(migrations)


def _migrate(migrations: set[Migration]) -> None:
    executor = MigrationExecutor(connection)
    if missing := migrations - set(executor.loader.applied_migrations):
        _check_foreign_keys("IMMEDIATE")  # PostgreSQL alters no table that has checks waiting
        # Naming a migration that an earlier target has brought in would undo the ones after it.
        executor.migrate(sorted(missing - _parents(missing, executor.loader)))
        _check_foreign_keys("DEFERRED")


def _check_foreign_keys(when: Literal["IMMEDIATE", "DEFERRED"]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET CONSTRAINTS ALL {when}")


def _fill(backup: Reader, models: dict[str, tables.Model]) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models)))
    waiting = {name: model for name, model in models.items() if name not in tables.NOT_BACKED_UP}
    for table, rows in backup.tables():
        model = waiting.pop(table.table, None)
        if not model or sorted(table.columns) != sorted(tables.fields_of(model)):
            raise DamagedError("a table does not match its migrations")
        with _naming_bad_rows(table.table):
            tables.insert_rows(model, table.columns, rows)
            tables.continue_ids(model, after=table.last_id)
    if waiting:
        raise DamagedError(f"it lacks the table {min(waiting)}")
    with _naming_bad_rows("a table"):
        connection.check_constraints()


@contextmanager
def _naming_bad_rows(where: str) -> Iterator[None]:
    try:
        yield
    except (
        *(DataError, IntegrityError, ProgrammingError),
        *(ValidationError, ValueError, TypeError, ArithmeticError),
    ) as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise UserError(
            f"The backup is damaged, or {where} has a row that {connection.display_name} cannot hold ({cause})."
            " Nothing was restored."
        ) from None
