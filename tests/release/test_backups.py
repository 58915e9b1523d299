"""A backup made before an upgrade restores after it."""

import json
import sqlite3
from hashlib import sha256

import pytest

from tests.release import released
from tests.release.harness import HERE, Install

MIGRATIONS = "SELECT app, name FROM django_migrations ORDER BY 1, 2"


@pytest.mark.slow
def test_a_backup_of_the_releases_database_restores_over_newer_empty_tables(release, tmp_path):
    old, new = release.with_database(tmp_path / "old"), Install(tmp_path)
    applied = old.sql(MIGRATIONS)
    (tmp_path / "old.backup").write_bytes(old.run("backup", "-"))
    assert old.sql(MIGRATIONS) == applied

    new.run("migrate")
    new.run("restore", "old.backup")
    lines = {window: "export {} --window {} --format bundle".format(*window) for window in release.windows}
    printed = new.run_together(["migrate --check", *lines.values()])
    for window, line in lines.items():
        assert printed[line].encode() == release.export(*window, "bundle")
    with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
        new.sql("UPDATE index_result SET mentions = 99")


@pytest.mark.parametrize("release", ["63dc3b4"], indirect=True)  # the first with `backup`
def test_a_backup_that_the_release_wrote_restores_whole(release, tmp_path):
    old, new = release.with_database(tmp_path / "old"), Install(tmp_path)
    new.run("restore", release.folder / "database.backup")
    for table, columns in released.KEPT.items():
        if table == "index_window":  # a restore gives an unfinished window a new key
            columns = columns.replace("key", "iif(status = 'published', key, '')")
        rows = f"SELECT {columns} FROM {table} ORDER BY id"
        assert comparable(new.sql(rows)) == comparable(old.sql(rows)), table
    lines = {window: "export {} --window {} --format bundle".format(*window) for window in release.windows}
    printed = new.run_together(["migrate --check", *lines.values()])
    for window, line in lines.items():
        assert printed[line].encode() == release.export(*window, "bundle")


def comparable(rows):
    """A restore may write the same JSON with other spacing or another order of keys."""
    return [[json.loads(cell) if str(cell).startswith("{") else cell for cell in row] for row in rows]


@pytest.mark.slow
def test_a_backup_in_format_version_1_restores(tmp_path):
    """The file holds one simulated window of invented brands. Never write it again."""
    new = Install(tmp_path)
    new.run("restore", HERE / "version-1.backup")
    bundle = new.run("export", "teas", "--format", "bundle")
    assert sha256(bundle).hexdigest() == "341bf3ba5bfeee3905e2adb08b77579ab6a3083b5a57585e5bf87f4c18f6f83a"
