"""A mark that changes with every write that a public page could show. The page cache watches it.

Triggers keep it, so bulk updates, raw SQL and other machines cannot slip past. Every table counts unless
settings.CACHE_IGNORES names it. Like index.integrity.guards, they are removed for migrating and put back after.
"""

import secrets
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from django.apps import AppConfig, apps
from django.conf import settings
from django.db import connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.signals import post_migrate, pre_migrate
from django.dispatch import receiver

TABLE = "index_generation"
SQLITE_BODY = f"BEGIN DELETE FROM {TABLE}; INSERT INTO {TABLE} (token) VALUES (random()); END"
# Updating one shared row would make writers queue, and could deadlock them. So each transaction adds a
# row of its own, once, and clears away the rows that no other transaction holds.
POSTGRESQL_FUNCTION = f"""
CREATE OR REPLACE FUNCTION new_generation() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF current_setting('shortlist.generation', true) IS DISTINCT FROM 'new' THEN
        PERFORM set_config('shortlist.generation', 'new', true);
        DELETE FROM {TABLE} WHERE token IN (SELECT token FROM {TABLE} FOR UPDATE SKIP LOCKED);
        INSERT INTO {TABLE} (token) VALUES (hashtextextended(gen_random_uuid()::text, 0));
    END IF;
    RETURN NULL;
END $$"""


class Generation(models.Model):
    """The generation is the set of these rows. They are random, so that a restored backup repeats none."""

    token = models.BigIntegerField(primary_key=True)

    def __str__(self) -> str:
        return str(self.token)


def tokens() -> list[int]:
    return sorted(Generation.objects.values_list("token", flat=True))


def rests_until_changed(catch_up: Callable[[], bool]) -> Callable[[], None]:
    """For a search of the whole database for missing rows, which returns whether it found any.

    Once it has found none, it is skipped until the next generation.
    """
    complete_at = None

    @wraps(catch_up)
    def run() -> None:
        nonlocal complete_at
        if (now := tokens()) != complete_at and not catch_up():
            complete_at = now

    return run


def _ignored() -> set[str]:
    return {*settings.CACHE_IGNORES, "index.Generation"}


def _watched() -> Iterator[tuple[type[models.Model], str]]:
    """Each model and event that begins a generation."""
    ignored = _ignored()
    for model in apps.get_models(include_auto_created=True):
        meta = model._meta
        for event in ("insert", "update", "delete"):
            if not meta.proxy and not ignored & {meta.app_label, meta.label, f"{meta.label}:{event}"}:
                yield model, event


def _trigger_name(model: type[models.Model], event: str) -> str:
    return f"generation_{event}_{model._meta.db_table}"


def trigger_names() -> list[str]:
    return [_trigger_name(model, event) for model, event in _watched()]


def _watched_columns(connection: BaseDatabaseWrapper, model: type[models.Model]) -> str:
    meta, ignored = model._meta, _ignored()
    with connection.cursor() as cursor:
        present = {
            column.name for column in connection.introspection.get_table_description(cursor, meta.db_table)
        }
    return ", ".join(
        f'"{field.column}"'
        for field in meta.local_concrete_fields
        if field.column in present and f"{meta.label}.{field.name}" not in ignored
    )


@receiver(pre_migrate)
def remove_triggers(app_config: AppConfig, using: str = "default", **kwargs: Any) -> None:
    if app_config.label != "index":
        return
    with connections[using].cursor() as cursor:
        if connections[using].vendor != "sqlite":
            cursor.execute("DROP FUNCTION IF EXISTS new_generation CASCADE")
            return
        cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'generation_*'")
        for (name,) in cursor.fetchall():
            cursor.execute(f'DROP TRIGGER "{name}"')


@receiver(post_migrate)
def install_triggers(app_config: AppConfig, using: str = "default", **kwargs: Any) -> None:
    connection = connections[using]
    if app_config.label != "index" or TABLE not in connection.introspection.table_names():
        return
    with transaction.atomic(using), connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute(POSTGRESQL_FUNCTION)
        tables = connection.introspection.table_names()
        for model, event in _watched():
            if (table := model._meta.db_table) not in tables:
                continue
            when = f"UPDATE OF {_watched_columns(connection, model)}" if event == "update" else event.upper()
            head = f'"{_trigger_name(model, event)}" AFTER {when} ON "{table}" FOR EACH ROW'
            if connection.vendor == "sqlite":
                cursor.execute(f"CREATE TRIGGER IF NOT EXISTS {head} {SQLITE_BODY}")
            else:
                cursor.execute(f"CREATE OR REPLACE TRIGGER {head} EXECUTE FUNCTION new_generation()")
        # Nothing watched while the migrations ran.
        cursor.execute(f"DELETE FROM {TABLE}")
        cursor.execute(f"INSERT INTO {TABLE} (token) VALUES (%s)", [secrets.randbits(63)])
