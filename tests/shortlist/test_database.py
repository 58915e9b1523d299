"""What every start checks and repairs, and who may read the files."""

import stat
import subprocess
import sys

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.core.management.sql import emit_pre_migrate_signal
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from index.errors import UserError
from shortlist.cli.up_options import is_unconfigured
from shortlist.database import ensure_database
from shortlist.environment import make_home
from tests.shortlist.backups.test_backups import assert_guarded


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("damage", ["an interrupted migrate", "one trigger", "the group"])
def test_a_start_repairs_the_triggers_and_the_editors(transactional_db, damage, caplog):
    ensure_database()
    assert not caplog.records
    if damage == "one trigger":
        with connection.cursor() as cursor:
            cursor.execute(
                "DROP TRIGGER guard_index_result_update"
                if connection.vendor == "sqlite"
                else "ALTER TABLE index_result DISABLE TRIGGER guard_index_result_update"
            )
    else:
        Group.objects.all().delete()
    if damage == "an interrupted migrate":
        emit_pre_migrate_signal(0, False, "default")
    ensure_database()
    assert_guarded()
    assert Group.objects.get(name="Editors").permissions.filter(codename="change_brand").exists()


@pytest.mark.parametrize("app", ["index", "a_later_app"])
def test_a_database_that_a_newer_release_migrated_is_refused(transactional_db, command, app):
    recorder = MigrationRecorder(connection)
    recorder.record_applied(app, "9999_later")
    try:
        for start in (ensure_database, lambda: call_command("migrate", verbosity=0)):
            with pytest.raises(UserError, match="A newer release"):
                start()
        ran = command("doctor")
        assert (ran.code, "A newer release" in ran.out) == (1, True)
        assert_guarded()
    finally:
        recorder.record_unapplied(app, "9999_later")


def test_the_demos_folder_does_not_open_the_one_around_it(tmp_path):
    make_home(tmp_path / "home" / "demo")
    assert mode(tmp_path / "home") == 0o700


def test_a_folder_with_other_things_in_it_keeps_its_mode(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    make_home(tmp_path)
    assert mode(tmp_path) == 0o755


def test_files_that_were_left_open_are_closed_and_so_is_a_redirected_backup(db, shell):
    home = shell.with_tables().folder / "home"
    (shell.folder / "brands.csv").write_text("industry,brand\nteas,Fernly\n")
    assert shell("load", "brands.csv").code == 0
    assert (mode(home), mode(home / "shortlist.sqlite3")) == (0o700, 0o600)
    with (shell.folder / "b").open("wb") as file:
        (shell.folder / "b").chmod(0o644)
        subprocess.run(
            [sys.executable, "-m", "shortlist", "backup", "-"], stdout=file, env=shell.env, check=True
        )
    assert mode(shell.folder / "b") == 0o600


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, "0 True"),
        ({"SHORTLIST_SITE_URL": "http://localhost:9000"}, "0 True"),
        ({"SHORTLIST_SITE_URL": "https://index.example"}, "1 False"),
        ({"SHORTLIST_SITE_URL": "https://index.example", "SHORTLIST_TRUSTED_PROXIES": "0"}, "0 False"),
        ({"SHORTLIST_ALLOWED_HOSTS": "index.example"}, "0 False"),
    ],
)
def test_a_public_site_expects_a_proxy_and_is_never_the_demo(shell, given, expected):
    script = (
        f"from django.conf import settings; from {is_unconfigured.__module__} import is_unconfigured;"
        " print(settings.TRUSTED_PROXIES, is_unconfigured())"
    )
    env = shell.env | given | {"DJANGO_SETTINGS_MODULE": "shortlist.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True).strip() == expected
