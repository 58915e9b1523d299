"""Writes a release's `postgresql.sql.gz`: the rows of `database.sql.gz`, in the release's PostgreSQL tables.

Run it after `write_fixtures.py`, with the same Python.
"""

import gzip
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
from harness import FIXTURES, Install
from write_fixtures import COMMIT, write

sys.path.append(str(Path(__file__).parents[1] / "production"))
from servers import Postgres, program


def copy_rows(source, target):
    target.execute("SET session_replication_role = replica; SET timezone = 'UTC'")  # no triggers
    listed = target.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    tables = [name for (name,) in listed]
    target.execute(f"TRUNCATE {', '.join(tables)}")
    for table in tables:
        rows = source.execute(f"SELECT * FROM {table}")
        columns = ", ".join(f'"{column[0]}"' for column in rows.description)
        with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    numbered = "SELECT table_name, column_name FROM information_schema.columns WHERE is_identity = 'YES'"
    for table, column in target.execute(numbered).fetchall():
        target.execute(
            f"SELECT setval(pg_get_serial_sequence('{table}', '{column}'), max({column})) FROM {table}"
        )


def main():
    source = sqlite3.connect(":memory:")
    source.executescript(gzip.decompress((FIXTURES / COMMIT / "database.sql.gz").read_bytes()).decode())
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        Install(Path(folder), DATABASE_URL=postgres.url()).run("migrate")
        with psycopg.connect(postgres.url()) as target:
            copy_rows(source, target)
        dump = subprocess.check_output([program("pg_dump"), "--no-owner", postgres.url()], text=True)
    # An older psql does not know these commands.
    kept = [line for line in dump.split("\n") if not line.startswith(("\\restrict ", "\\unrestrict "))]
    write("postgresql.sql.gz", "\n".join(kept))


if __name__ == "__main__":
    main()
