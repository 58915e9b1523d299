"""Database triggers that block every change to a published window, except deleting a client's.

They are installed after migrations run, not by a migration. SQLite alters a table by rebuilding it,
which drops that table's triggers and fails on other triggers that refer to it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

FROZEN = "A published window cannot be changed."
ROWS = {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}
FROZEN_ANSWER_COLUMNS = (
    "id",
    "window_id",
    "member_id",
    "question_id",
    "sha256",
    "model",
    "searched",
    "asked_at",
    "usage",
)


class Guard(NamedTuple):
    table: str
    event: str
    condition: str
    message: str

    @property
    def name(self) -> str:
        return f"guard_{self.table}_{self.event.lower()}"


def _is_frozen(window: str, event: str) -> str:
    """A private industry loses its client only while it is being deleted, and its windows then go with it."""
    ending = "SELECT id FROM index_industry WHERE private AND client_id IS NULL"
    return f"{window}.status = 'published'" + f" AND {window}.industry_id NOT IN ({ending})" * (
        event == "DELETE"
    )


def _published(window_id: str, event: str) -> str:
    return f"EXISTS (SELECT 1 FROM index_window w WHERE w.id = {window_id} AND {_is_frozen('w', event)})"


def _guards(vendor: str) -> Iterator[Guard]:
    def changed(*columns: str) -> str:
        differs = "IS NOT" if vendor == "sqlite" else "IS DISTINCT FROM"
        return " OR ".join(f'NEW."{column}" {differs} OLD."{column}"' for column in columns)

    for event in ("UPDATE", "DELETE"):
        yield Guard("index_window", event, _is_frozen("OLD", event), FROZEN)
        yield Guard("index_recount", event, _published("OLD.window_id", event), FROZEN)
    for event, rows in ROWS.items():
        owned = " OR ".join(_published(f"{row}.window_id", event) for row in rows)
        for table in ("index_panelmember", "index_rosterentry", "index_result"):
            yield Guard(table, event, owned, FROZEN)
        if event == "UPDATE":
            # Only a purge is allowed: it erases the text, sources, cards and raw reply, and keeps the hash.
            purge = "NEW.text = '' AND NEW.citations = '[]' AND NEW.raw IS NULL"
            purge += " AND COALESCE(NEW.cards, '[]') = '[]' AND (NEW.cards IS NULL) = (OLD.cards IS NULL)"
            owned = f"({owned}) AND ({changed(*FROZEN_ANSWER_COLUMNS)} OR NOT ({purge}))"
        yield Guard("index_answer", event, owned, FROZEN)
        windows = [f"(SELECT window_id FROM index_answer WHERE id = {row}.answer_id)" for row in rows]
        yield Guard("index_mention", event, " OR ".join(_published(pk, event) for pk in windows), FROZEN)
        used = " OR ".join(
            f"EXISTS (SELECT 1 FROM index_window WHERE question_set_id = {row}.question_set_id)"
            for row in rows
        )
        yield Guard(
            "index_questionsetitem", event, used, "A window uses this question set: make a new version."
        )
    yield Guard("index_questionset", "UPDATE", changed("version", "industry_id"), "A version is permanent.")
    yield Guard(
        "index_question", "UPDATE", changed("text", "industry_id"), "The text of a question is permanent."
    )
    yield Guard(
        "index_industry",
        "UPDATE",
        changed("slug", "private"),
        "A slug is permanent, and so is being private.",
    )
    for table in ("index_brand", "index_assistant"):
        yield Guard(table, "UPDATE", changed("slug"), "A slug is permanent.")


def trigger_names(connection: BaseDatabaseWrapper) -> list[str]:
    return [guard.name for guard in _guards(connection.vendor)]


def _execute(connection: BaseDatabaseWrapper, statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def install(using: str = "default", **kwargs: Any) -> None:
    connection = connections[using]
    tables = connection.introspection.table_names()
    for guard in _guards(connection.vendor):
        if guard.table not in tables:  # migrated back to before it existed
            continue
        head = f"{guard.name} BEFORE {guard.event} ON {guard.table} FOR EACH ROW"
        if connection.vendor == "sqlite":
            body = f"WHEN {guard.condition} BEGIN SELECT RAISE(ABORT, '{guard.message}'); END"
            _execute(connection, [f"CREATE TRIGGER IF NOT EXISTS {head} {body}"])
        else:
            function = (
                f"CREATE OR REPLACE FUNCTION {guard.name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                f" IF {guard.condition} THEN RAISE integrity_constraint_violation"
                f" USING MESSAGE = '{guard.message}'; END IF; RETURN {ROWS[guard.event][-1]}; END $$"
            )
            _execute(
                connection, [function, f"CREATE OR REPLACE TRIGGER {head} EXECUTE FUNCTION {guard.name}()"]
            )


def remove(using: str = "default", **kwargs: Any) -> None:
    connection = connections[using]
    drop = (
        "DROP TRIGGER IF EXISTS {}" if connection.vendor == "sqlite" else "DROP FUNCTION IF EXISTS {} CASCADE"
    )
    _execute(connection, [drop.format(guard.name) for guard in _guards(connection.vendor)])
