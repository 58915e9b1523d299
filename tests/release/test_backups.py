"""A backup made before an upgrade restores after it."""

import sqlite3

import pytest

from tests.release import released
from tests.release.harness import Install
from tests.release.released import WINDOWS

MIGRATIONS = "SELECT app, name FROM django_migrations ORDER BY 1, 2"


@pytest.mark.slow
def test_a_backup_of_the_releases_database_restores_over_newer_empty_tables(tmp_path):
    old, new = released.with_database(tmp_path / "old"), Install(tmp_path)
    applied = old.sql(MIGRATIONS)
    (tmp_path / "old.backup").write_bytes(old.run("backup", "-"))
    assert old.sql(MIGRATIONS) == applied

    new.run("migrate")
    new.run("restore", "old.backup")
    lines = {each: "export {} --window {} --format bundle".format(*each) for each in WINDOWS}
    printed = new.run_together(["migrate --check", *lines.values()])
    for window, line in lines.items():
        assert printed[line].encode() == released.export(*window, "bundle")
    with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
        new.sql("UPDATE index_result SET mentions = 99")
