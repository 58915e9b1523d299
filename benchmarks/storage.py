"""What a scanned window adds to a SQLite database, and how far real replies compress.

Run `python -m benchmarks.storage`. The replies are the recordings in SHORTLIST_TEST_DATA.
"""

import json
import os
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import django

from benchmarks.site import SHORTLIST, database, run
from simulator import world
from simulator.server import Simulator

WINDOWS = 4  # measured, after a first one that also stores the stores, feeds and report
TABLES = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY tbl_name"
COLUMNS = {"index_answer": ("text", "raw", "citations"), "scans_call": ("request",)}


def sizes(path: Path) -> Counter[str]:
    """The bytes of each table with its indexes, and of the largest columns."""
    with closing(sqlite3.connect(path)) as stored:
        found = Counter(dict(stored.execute(TABLES)))
        found["all"] = found.total()
        for table, columns in COLUMNS.items():
            for column in columns:
                [[size]] = stored.execute(f"SELECT total(length(CAST({column} AS BLOB))) FROM {table}")
                found[f"{table}.{column}"] = size
    return found


def windows() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        database(Path(folder), 1, None) as env,
        Simulator() as simulator,
    ):
        env |= simulator.environ() | {"SHORTLIST_SKIP_AFTER_SCAN": ""}
        run(*SHORTLIST, "load", str(world.catalog_files()[0]), env=env)
        measured = []
        for simulator.week in range(1 + WINDOWS):
            run(*SHORTLIST, "scan", "--all", "--yes", env=env)
            measured.append(sizes(Path(env["SHORTLIST_HOME"]) / "shortlist.sqlite3"))
    for name, size in (measured[-1] - measured[0]).most_common(16):
        print(f"{size / WINDOWS / 1000:6.0f} KB a window: {name}")


def replies() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "shortlist.settings"
    django.setup()
    from index.models.fields import PackedJSONField

    for path in sorted(Path(os.environ.get("SHORTLIST_TEST_DATA", "../shared/data")).glob("wire/*/*.json")):
        reply = json.loads(path.read_bytes())
        plain, packed = (len(json.dumps(form)) for form in (reply, PackedJSONField().get_prep_value(reply)))
        print(f"{plain / 1000:6.1f} KB, stored in {packed / 1000:.1f}: {path.parent.name}/{path.stem}")


if __name__ == "__main__":
    windows()
    replies()
