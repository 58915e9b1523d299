"""What each release wrote and offered, as `write_fixtures.py` recorded it."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.release.harness import FIXTURES, SUFFIXES, Install, rows_of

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
    "index_brand": "id, slug, name, domain, verdict_override",
}


def with_inputs(folder, **settings):
    """Returns an install with the release's input files, and no database yet."""
    shutil.copytree(FIXTURES / "inputs", folder, dirs_exist_ok=True)
    return Install(folder, **settings)


class Release:
    def __init__(self, commit):
        self.commit = commit
        self.folder = FIXTURES / commit
        self.surface = json.loads((self.folder / "surface.json").read_text("utf-8"))
        self.windows = [tuple(window) for window in self.surface["windows"]]

    def unpacked(self, name):
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes())

    def export(self, industry, key, kind):
        return self.unpacked(f"exports/{industry}/{key}{SUFFIXES[kind]}")

    def with_database(self, folder, **settings):
        """Returns an install whose database is as the release left it. The first command upgrades it."""
        install = with_inputs(folder, **settings)
        with closing(sqlite3.connect(install.database)) as connection:
            connection.executescript(self.unpacked("database.sql").decode())
        return install


RELEASES = {commit: Release(commit) for commit in ("7adb650", "63dc3b4")}


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return RELEASES[request.param]


def parsed(kind, data):
    return json.loads(data) if kind in ("json", "bundle") else rows_of(data.decode())


def without_additions(new, old):
    """Drops the keys that `old` lacks, at any depth, since a later release may add fields."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [without_additions(*pair) for pair in zip(new, old, strict=True)]
    return new
