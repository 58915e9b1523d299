from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from shortlist import demo
from shortlist.environment import make_home

MIGRATION_LOCK = 7_467_854  # an arbitrary advisory lock id


def ensure_database() -> None:
    """Create or upgrade the database if needed."""
    if not settings.DATABASE_URL:
        make_home(settings.HOME)
    try:
        with migration_lock():
            demo.create_database()
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except DatabaseError as error:  # such as a file that is not a database
        raise OperationalError(error) from error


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
