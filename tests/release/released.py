"""What commit 7adb650 wrote and offered, as `write_fixtures.py` recorded it."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

from tests.release.harness import FIXTURES, SUFFIXES, Install, rows_of

SURFACE = json.loads((FIXTURES / "surface.json").read_text("utf-8"))
WINDOWS = [tuple(window) for window in SURFACE["windows"]]


def unpacked(name):
    return gzip.decompress((FIXTURES / f"{name}.gz").read_bytes())


def export(industry, key, kind):
    return unpacked(f"exports/{industry}/{key}{SUFFIXES[kind]}")


def with_inputs(folder, **settings):
    """Returns an install with the release's input files, and no database yet."""
    shutil.copytree(FIXTURES / "inputs", folder, dirs_exist_ok=True)
    return Install(folder, **settings)


def with_database(folder, **settings):
    """Returns an install whose database is as the release left it. The first command upgrades it."""
    install = with_inputs(folder, **settings)
    with closing(sqlite3.connect(install.database)) as connection:
        connection.executescript(unpacked("database.sql").decode())
    return install


def parsed(kind, data):
    return json.loads(data) if kind in ("json", "bundle") else rows_of(data.decode())


def without_additions(new, old):
    """Drops the keys that `old` lacks, at any depth, since a later release may add fields."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [without_additions(*pair) for pair in zip(new, old, strict=True)]
    return new
