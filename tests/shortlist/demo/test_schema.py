import sqlite3
from contextlib import closing

import pytest


def describe(path):
    """Each table's columns, indexes and rows, and every trigger. Column order and random values are left out."""
    with closing(sqlite3.connect(path)) as database:
        query = lambda sql, *values: database.execute(sql, values).fetchall()  # noqa: E731
        found = {"triggers": sorted(query("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"))}
        for name, sql in query("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
            columns = sorted(query('SELECT name, type, "notnull", pk FROM pragma_table_info(?)', name))
            indexes = sorted(
                (query("SELECT name FROM pragma_index_info(?)", index), unique)
                for index, unique in query('SELECT name, "unique" FROM pragma_index_list(?)', name)
            )
            rows = query(f'SELECT count(*) FROM "{name}"') if name != "sqlite_sequence" else None
            found[name] = columns, indexes, sql.count("CHECK"), sql.count("REFERENCES"), rows
        found["assistants"] = query("SELECT slug, model, small_model, enabled FROM index_assistant")
        return found


@pytest.mark.slow
def test_the_demos_database_equals_a_migrated_one(shell):
    for flags in ((), ("--demo",)):
        assert shell("changepassword", "nobody", *flags).code == 1  # it creates the database first
    home = shell.folder / "home"
    migrated = describe(home / "shortlist.sqlite3")
    assert migrated["triggers"] and migrated["assistants"]
    assert describe(home / "demo" / "shortlist.sqlite3") == migrated
