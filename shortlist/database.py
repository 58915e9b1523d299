"""Opens the database safely: private, upgraded after a backup, and with its guards in place."""

import logging
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from index.errors import UserError
from shortlist.environment import make_home

log = logging.getLogger(__name__)
MIGRATION_LOCK = 7_467_854  # an arbitrary advisory lock id


def ensure_database() -> None:
    """Create, upgrade or repair the database if needed."""
    if not settings.DATABASE_URL:
        make_home(settings.HOME)
    try:
        with migration_lock():
            executor = MigrationExecutor(connection)
            _make_private()
            _refuse_newer(executor.loader)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            elif not _is_guarded():
                log.error("The database lacked some of its triggers or its Editors group. Restoring them.")
                with transaction.atomic():
                    emit_post_migrate_signal(0, False, connection.alias)
    except DatabaseError as error:  # such as a file that is not a database
        raise OperationalError(error) from error


def prepare_to_migrate(plan: list[Any] | None = None, **kwargs: Any) -> None:
    """Runs first in every `migrate`, whoever starts it, and so before the triggers are removed."""
    from shortlist.backups.automatic import back_up_before_upgrade  # it needs the models

    _make_private()
    loader = MigrationLoader(connection)
    _refuse_newer(loader)
    if plan and loader.applied_migrations:
        back_up_before_upgrade()


def _refuse_newer(loader: MigrationLoader) -> None:
    if unknown := sorted(set(loader.applied_migrations) - set(loader.graph.nodes)):
        raise UserError(
            f"A newer release has upgraded this database (with the migration {'.'.join(unknown[0])!r}), and this one"
            f" could damage it. Upgrade Shortlist, or restore the backup from before that, in"
            f" {settings.HOME / 'backups'}."
        )


def _is_guarded() -> bool:
    """Whether all that is installed after migrating is there. An interrupted `migrate` leaves none of it."""
    from index.integrity import guards, permissions  # they need the models
    from index.models import generation

    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        else:
            cursor.execute(
                "SELECT tgname FROM pg_trigger WHERE tgenabled != 'D' AND pg_table_is_visible(tgrelid)"
            )
        present = {name for (name,) in cursor.fetchall()}
    longest = connection.ops.max_name_length()
    wanted = {name[:longest] for name in (*guards.trigger_names(connection), *generation.trigger_names())}
    return wanted <= present and permissions.has_editors()


def _make_private() -> None:
    """SQLite makes files that anyone can read. One that a group can write to was shared on purpose."""
    if connection.vendor == "sqlite":
        for suffix in ("", "-wal", "-shm"):
            path = Path(f"{connection.settings_dict['NAME']}{suffix}")
            with suppress(OSError):  # it is missing, or someone else's
                mode = stat.S_IMODE(path.stat().st_mode)
                path.chmod(mode & (0o770 if mode & stat.S_IWGRP else 0o700))


def erase_freed_pages() -> None:
    """Deleted text stays in the database's files until they are rewritten. PostgreSQL only frees it for reuse."""
    if connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        with FileLock(Path(f"{connection.settings_dict['NAME']}.lock")):
            yield
