"""What commit 7adb650 wrote and offered, as `write_fixtures.py` recorded it."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

from tests.release.harness import FIXTURES, SUFFIXES, Install, rows_of

SURFACE = json.loads((FIXTURES / "surface.json").read_text("utf-8"))
WINDOWS = [tuple(window) for window in SURFACE["windows"]]
# Rows that cost money or that people wrote, with the columns whose values code relies on.
KEPT = {
    "index_window": "id, key, kind, status, matcher_version",
    "index_answer": "id, window_id, sha256, text",
    "index_mention": "id, answer_id, entry_id, position",
    "scans_batch": "id, purpose, committed",
    "scans_call": "id, state, provider, request, subject, fault",
    "scans_attempt": "id, cost, fault",
    "stability_label": "id",
    "stability_study": "id, sha256",
    "audits_audit": "id, token, status",
    "audits_run": "id, mode, status",
    "audits_auditrequest": "id, token, domain",
    "corrections_correction": "id, kind, text, status",
}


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
