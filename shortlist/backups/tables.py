"""Reads and writes whole tables, in a form that is the same on SQLite and PostgreSQL.

Models come from the migrations, so every app is covered, at whatever version the database or the backup has.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast

from shortlist.backups.format import Migration, Row

ROWS_AT_ONCE = 100
# Logins, heartbeats and the page cache's mark belong to the running site.
NOT_BACKED_UP = {"django_session", "scans_pulse", "index_generation"}
# These have rows in a new installation. Changing one by hand leaves an account and a log entry, which are data.
FILLED_AT_INSTALL = {
    *("django_migrations", "django_content_type", "auth_permission", "auth_group", "auth_group_permissions"),
    *("index_assistant", "coding_signature", *NOT_BACKED_UP),
}

Model = type[models.Model]


def models_at(loader: MigrationLoader, migrations: Iterable[Migration]) -> dict[str, Model]:
    """The models as these migrations leave them, by table name."""
    apps = loader.project_state(sorted(migrations)).apps
    found = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def fields_of(model: Model) -> dict[str, "models.Field[Any, Any]"]:
    return {str(field.column): field for field in model._meta.local_concrete_fields}


def read_rows(model: Model) -> Iterator[tuple[Any, ...]]:
    # JSON is copied as text, which keeps its key order and tells JSON's null from SQL's.
    values = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields_of(model).values()
    ]
    return model._base_manager.order_by(model._meta.pk.attname).values_list(*values).iterator(ROWS_AT_ONCE)


def insert_rows(model: Model, columns: Sequence[str], rows: Iterator[Row]) -> None:
    """Insert with plain SQL, since the ORM would give `auto_now` fields the present time."""
    fields = [fields_of(model)[column] for column in columns]
    names = ", ".join(map(quoted, columns))
    insert = (
        f"INSERT INTO {quoted(model._meta.db_table)} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    with connection.cursor() as cursor:
        database = cursor.db  # `connection` is a proxy, which is slow to use for every value

        def prepared(field: "models.Field[Any, Any]", value: Any) -> Any:
            if isinstance(field, models.JSONField):
                return value
            return field.get_db_prep_save(None if value is None else field.to_python(value), database)

        while some := list(islice(rows, ROWS_AT_ONCE)):
            cursor.executemany(
                insert, [[prepared(*pair) for pair in zip(fields, row, strict=True)] for row in some]
            )


def has_data() -> bool:
    return bool(first_with_data(connection.introspection.table_names()))


def first_with_data(names: Iterable[str]) -> str:
    """The first of these tables that has more than a new installation does, or ""."""
    return next((name for name in names if name not in FILLED_AT_INSTALL and has_rows(name)), "")


def has_rows(table: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {quoted(table)} LIMIT 1")
        return cursor.fetchone() is not None


def last_id(model: Model) -> int:
    """The highest id that the table has ever given out, or 0."""
    if not (key := model._meta.auto_field):
        return 0
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [quoted(table), key.column]
            )
        return int(cursor.fetchone()[0] or 0)


def continue_ids(model: Model, *, after: int) -> None:
    """Make new rows take ids above `after`, and above every row in the table."""
    if not (key := model._meta.auto_field):
        return
    table = model._meta.db_table
    last = max(after, model._base_manager.aggregate(last=models.Max("pk"))["last"] or 0)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s, %s)",
                [quoted(table), key.column, max(last, 1), last > 0],
            )


def quoted(name: str) -> str:
    return connection.ops.quote_name(name)
