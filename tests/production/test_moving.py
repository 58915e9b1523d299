"""`backup` and `restore` between SQLite and PostgreSQL."""

import sqlite3

import psycopg
import pytest

from simulator.server import Simulator
from tests.production.conftest import ASKS, COFFEE
from tests.production.installation import Installation, Scan, succeeds
from tests.production.servers import Postgres

pytestmark = pytest.mark.servers


def folder(parent, name):
    (parent / name).mkdir()
    return parent / name


def bundle(site, key, industry="coffee"):
    site.run("export", industry, "--window", key, "--format", "bundle", "--private", "-o", "bundle.json")
    return (site.folder / "bundle.json").read_bytes()


def test_a_backup_in_mid_scan_moves_to_postgresql_finishes_there_and_moves_back(tmp_path, undisturbed):
    with (
        Postgres() as postgres,
        Simulator() as simulator,
        Installation(folder(tmp_path, "old"), simulator, SHORTLIST_LEASE="2") as old,
        Installation(folder(tmp_path, "new"), simulator, DATABASE_URL=postgres.url()) as new,
        Installation(folder(tmp_path, "back"), simulator) as back,
    ):
        old.run("load", COFFEE)
        old.run("scan", "coffee", "--yes")
        first = old.value("SELECT key FROM index_window")

        scan = Scan(old)
        simulator.fail("hang", provider="gemini")  # so that the scan cannot end before the backup does
        scanning = old.start("scan", "coffee", "--yes")
        scan.wait_for_calls(ASKS // 3)
        old.run("backup", tmp_path / "first.backup")
        assert scanning.poll() is None
        scanning.kill()
        simulator.heal()

        new.run("restore", tmp_path / "first.backup")
        assert bundle(new, first) == bundle(old, first)
        assert (new.folder / "secret-key").read_text() == (old.folder / "secret-key").read_text()
        scan.site = new
        assert scan.statuses() == ["running"] and 0 < len(scan.answers()) < ASKS
        scan.remember()
        before = len(simulator.calls)
        new.run("scan", "coffee", "--yes")
        assert scan.statuses() == ["published"] and scan.figures() == undisturbed
        assert len(simulator.calls) - before == ASKS - len(scan.kept)
        with pytest.raises(psycopg.IntegrityError, match="cannot be changed"):
            new.query("UPDATE index_result SET mentions = 99")

        new.run("backup", tmp_path / "second.backup")
        back.run("restore", tmp_path / "second.backup")
        for (key,) in new.query("SELECT key FROM index_window"):
            assert bundle(back, key) == bundle(new, key)
        back.run("verify", "bundle.json")
        with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
            back.query("UPDATE index_result SET mentions = 99")


def test_a_backup_of_an_earlier_release_is_upgraded_or_leaves_nothing(release, tmp_path):
    old, file = release.with_database(folder(tmp_path, "old")), tmp_path / "old.backup"
    if (written := release.folder / "database.backup").exists():
        file = written
    else:  # that release had no `backup`
        old.run("backup", file)
    (tmp_path / "cut.backup").write_bytes(file.read_bytes()[:-100])
    with (
        Postgres() as postgres,
        Simulator() as simulator,
        Installation(folder(tmp_path, "new"), simulator, DATABASE_URL=postgres.url()) as new,
    ):
        refused = new.start("restore", tmp_path / "cut.backup")
        assert refused.wait(120) == 1 and "cut off" in refused.output()
        assert new.value("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 0

        new.run("migrate")  # as Compose does, so the tables are newer than the backup's
        succeeds(new.start("restore", file))
        new.run("migrate", "--check")
        for industry, key in release.windows:
            new.run("export", industry, "--window", key, "--format", "bundle", "-o", "bundle.json")
            assert (new.folder / "bundle.json").read_bytes() == release.export(industry, key, "bundle")
