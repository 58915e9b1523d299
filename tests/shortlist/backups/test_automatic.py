"""Backups that nobody asked for, backups that are never made worse, and what a restore allows for."""

import gzip
import json
import os
import stat
import subprocess
import time
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connection

from audits.models import Audit, AuditRequest
from index.errors import UserError
from index.models import Answer, Assistant, Industry, Window, Withdrawal
from scans.calls import money
from scans.models import Alert, Month
from shortlist import disk
from shortlist.backups import automatic
from shortlist.models import Erasure
from shortlist.senders import delete_request, forget
from tests.audits.building import add_run, made_audit
from tests.factories import advising, make_industry, make_window
from tests.shortlist.backups.test_backups import empty_the_database
from tests.shortlist.staff.test_senders import send_both, tables_holding

pytestmark = pytest.mark.usefixtures("transactional_db")
DAY = timedelta(days=1)


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME = tmp_path / "home"


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(datetime(2027, 3, 2, 9, tzinfo=UTC))
    return time_machine


@pytest.fixture
def teas():
    industry = make_industry()
    make_window(industry, {"chatgpt": ["Fernly, says the oracle"]})
    return industry


def is_backed_up(text):
    return any(text.encode() in gzip.decompress(backup.path.read_bytes()) for backup in automatic.kept())


def a_day_of_work(clock):
    clock.shift(DAY)
    Alert.objects.create(key=str(time.time()))
    automatic.keep_up()


def leave_free(monkeypatch, free):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=free()))


def test_an_idle_site_leaves_its_backups_alone_until_something_is_spent_or_erased(clock, teas):
    watch = automatic.Watch()
    assert watch.look()
    [note] = automatic.folder().glob(".spending-*.json")
    note.unlink()
    clock.shift(automatic.LOOK_EVERY)
    assert watch.look()
    assert not note.exists()

    Month.objects.create(pk=date(2027, 3, 1), committed=7)
    watch.look()
    assert Decimal(json.loads(note.read_text())["committed"]) == 7

    [before] = automatic.kept()
    Erasure.objects.create()
    watch.look()
    assert not before.path.exists()

    Alert.objects.create(key="a change that no page shows")
    clock.shift(DAY + timedelta(minutes=1))
    watch.look()
    assert len(automatic.kept()) == 2


def test_a_backup_is_taken_daily_but_only_when_something_changed(clock):
    automatic.keep_up()
    assert automatic.kept() == []
    make_industry()
    automatic.keep_up()
    clock.shift(3 * DAY)
    automatic.keep_up()
    assert len(automatic.kept()) == 1
    for name in ("Tisanes", "Infusions"):
        Industry.objects.update(name=name)
        automatic.keep_up()
    assert len(automatic.kept()) == 2
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (automatic.folder(), automatic.latest().path)]
    assert modes == [0o700, 0o600]


def test_the_set_is_bounded_reaches_back_weeks_and_spares_other_files(clock, teas, command):
    automatic.keep_up()
    command("backup", automatic.folder() / "mine.backup")
    for _ in range(40):
        a_day_of_work(clock)
    backups = automatic.kept()
    assert len(backups) == 11 and backups[0].at - backups[-1].at > 21 * DAY
    assert (automatic.folder() / "mine.backup").exists()


def test_a_new_database_never_rotates_out_the_lost_ones_last_backup(clock, teas, monkeypatch):
    monkeypatch.setattr(automatic, "RECENT", 1)
    monkeypatch.setattr(automatic, "WEEKS", 0)
    a_day_of_work(clock)
    empty_the_database()
    make_industry("soaps")
    for _ in range(3):
        a_day_of_work(clock)
    assert len(automatic.kept()) == 2 and is_backed_up("oracle")


def test_a_backup_from_a_wrong_clock_does_not_stop_later_ones(clock, teas):
    clock.shift(365 * DAY)
    automatic.keep_up()
    clock.shift(-365 * DAY)
    a_day_of_work(clock)
    assert len(automatic.kept()) == 2


def test_on_a_filling_disk_old_backups_go_first_and_then_staff_are_told(clock, teas, monkeypatch, client):
    for _ in range(4):
        a_day_of_work(clock)
    size = automatic.latest().size
    leave_free(monkeypatch, lambda: disk.RESERVE + (4 - len(automatic.kept())) * (size + 9))
    a_day_of_work(clock)
    assert len(automatic.kept()) == 3
    assert client.get("/healthz").status_code == 200

    last = automatic.latest()
    leave_free(monkeypatch, lambda: 0)
    clock.shift(DAY)
    Industry.objects.update(name="Tisanes")
    assert not automatic.keep_up_or_alert()
    assert automatic.kept() == [last] and not list(automatic.folder().glob(".*.partial"))
    assert "nearly full" in Alert.objects.get(subject="The automatic backup failed").body
    response = client.get("/healthz")
    assert (response.status_code, response.json()["disk"]) == (503, "full")


def test_a_migration_waits_for_a_backup(teas, monkeypatch):
    call_command("migrate", verbosity=0)
    assert automatic.kept() == []
    with monkeypatch.context() as patch:
        leave_free(patch, lambda: 0)
        with pytest.raises(UserError, match="not upgraded"):
            call_command("migrate", "shortlist", "zero", verbosity=0)
    assert "shortlist_erasure" in connection.introspection.table_names()
    call_command("migrate", "shortlist", "zero", verbosity=0)
    call_command("migrate", verbosity=0)
    assert [("shortlist", "0001_initial") in backup.header.migrations for backup in automatic.kept()] == [
        False,
        True,
    ]


def test_a_purge_reaches_the_backups(clock, teas, command):
    a_day_of_work(clock)
    automatic.back_up_before_upgrade()
    assert is_backed_up("oracle")
    assert command("purge", "chatgpt", "--yes").code == 0
    assert len(automatic.kept()) == 1 and not is_backed_up("oracle")
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        search = ["grep", "-l", "oracle", *database.parent.glob(f"{database.name}*")]
        # In another process, since closing the file here would release SQLite's locks.
        assert subprocess.run(search, capture_output=True, check=False).stdout == b""


def test_it_reaches_those_from_before_a_restore_too(teas, command, tmp_path):
    command("backup", tmp_path / "b")
    Erasure.objects.create()
    automatic.keep_up()
    restore(command, tmp_path / "b")
    command("purge", "chatgpt", "--yes")
    assert automatic.kept() and not is_backed_up("oracle")


def test_so_does_removing_an_email_address(teas):
    Alert.objects.create(key="reply", to="ann@shop.example")
    automatic.keep_up()
    forget(address="ann@shop.example")
    automatic.keep_up()
    assert is_backed_up("oracle") and not is_backed_up("ann@shop.example")


def test_the_admin_and_doctor_show_the_last_backup(clock, teas, admin_client, command):
    assert "There is no backup" in admin_client.get("/admin/").text
    automatic.keep_up()
    for text in (admin_client.get("/admin/").text, command("doctor").out):
        assert "March 2, 2027, at 09:00 UTC" in text and "another machine" in text
    clock.shift(3 * DAY)
    Industry.objects.update(name="Tisanes")
    assert "lacks later changes" in admin_client.get("/admin/").text


@pytest.mark.parametrize("database", ["empty", "another site's", "older"])
def test_a_backup_is_never_replaced_by_a_worse_one(database, teas, command, tmp_path):
    older, good = tmp_path / "older", tmp_path / "good"
    command("backup", older)
    make_window(teas, {"chatgpt": ["Oakwell"]})
    command("backup", good)
    saved = good.read_bytes()
    empty_the_database()
    if database == "older":
        assert command("restore", older).code == 0
    elif database == "another site's":
        make_window(make_industry(), {"chatgpt": ["Fernly"]})
    ran = command("backup", good)
    assert (ran.code, good.read_bytes()) == (1, saved)
    assert ("is empty" if database == "empty" else "that this database lacks") in ran.err


def test_stale_drafts_are_removed_and_one_being_written_is_not(teas, command, tmp_path):
    stale, live = (tmp_path / f".shortlist-{name}.partial" for name in ("stale", "live"))
    stale.touch()
    live.touch()
    os.utime(stale, (0, 0))
    command("backup", tmp_path / "b")
    assert list(tmp_path.glob(".*.partial")) == [live]


@pytest.fixture
def simulator(simulator):
    simulator.answer = advising("Try Fernly.")
    return simulator


def scan(command, *options):
    command("scan", "teas", "--yes", "--assistants", "chatgpt", *options)
    return Window.objects.latest("id")


def restore(command, path):
    empty_the_database()
    ran = command("restore", path)
    assert ran.code == 0, ran.err
    return ran


@pytest.mark.parametrize("unfinished", [False, True])
def test_an_id_published_after_the_backup_is_never_used_again(
    unfinished, clock, simulator, command, tmp_path
):
    make_industry(open=True)
    if unfinished:
        simulator.fail("bad_key")
        assert scan(command).status != "published"
        simulator.heal()
    command("backup", tmp_path / "b")
    public = []
    for _ in range(3):  # on the old site, and then after each of two restores
        window = scan(command, *["--retry"] * unfinished)
        assert window.status == "published"
        public.append(window.key)
        clock.shift(timedelta(minutes=5))
        restore(command, tmp_path / "b")
    assert len(set(public)) == 3
    if not unfinished:
        clock.shift(DAY)
        assert scan(command).key == "2027-03-03"


def test_a_restore_on_the_same_machine_keeps_the_months_spending(clock, simulator, command, tmp_path):
    make_industry(open=True)
    command("backup", tmp_path / "b")
    scan(command)
    automatic.keep_up()
    left = money.left_this_month()
    assert "The old site spent" in restore(command, tmp_path / "b").err
    assert money.left_this_month() == left < money.monthly_cap()


@pytest.mark.parametrize(("days", "scans"), [(0, 0), (22, 3), (29, 0)])
def test_elsewhere_it_counts_the_scans_that_came_due_this_month(
    days, scans, clock, simulator, command, tmp_path
):
    make_industry(open=True)
    Industry.objects.update(scheduled=True)
    scan(command)
    cost = money.monthly_cap() - money.left_this_month()
    command("backup", tmp_path / "b")
    clock.shift(days * DAY + (timedelta(hours=15, seconds=9) if days == 29 else timedelta(0)))
    before = money.left_this_month()
    restore(command, tmp_path / "b")
    assert abs(before - money.left_this_month() - scans * cost) < Decimal("0.0001") < cost


def test_the_lost_calls_show_as_spent(clock, simulator, command, tmp_path):
    make_industry(open=True)
    command("backup", tmp_path / "b")
    scan(command)
    automatic.keep_up()
    spent = money.spent_this_month()
    restore(command, tmp_path / "b")
    assert money.spent_this_month() == spent != money.Spend()


def test_a_restore_removes_addresses_again_without_having_kept_them(clock, command, tmp_path):
    send_both("ann@shop.example"), send_both("kept@shop.example")
    request = AuditRequest.objects.create(name="Parlo", domain="parlo.example", email="bo@shop.example")
    command("backup", tmp_path / "b")
    clock.shift(DAY)
    forget(address="Ann@shop.example")
    delete_request(request=request)
    automatic.keep_up()
    assert not any(b"@shop" in path.read_bytes() for path in automatic.folder().glob(".*.json"))
    for _ in range(2):
        assert restore(command, tmp_path / "b").err.count("Removed a sender’s email address again") == 2
        automatic.keep_up()
        assert tables_holding("ann@shop") == tables_holding("bo@shop") == set()
        assert tables_holding("kept@shop") == {"Alert", "Correction", "AuditRequest"}


def test_a_restore_purges_a_window_that_was_unfinished_in_the_backup(clock, simulator, command, tmp_path):
    make_industry(open=True)
    simulator.fail("bad_key", question="Which tea suits need 3?")
    assert scan(command).status == "held"
    command("backup", tmp_path / "b")
    simulator.heal()
    assert scan(command, "--retry").status == "published"
    command("purge", "chatgpt", "--yes")
    automatic.keep_up()
    said = restore(command, tmp_path / "b").err
    assert "Abandoned teas" in said and "continues as" not in said
    assert list(Answer.objects.values_list("text", flat=True)) == ["", ""]


def test_a_restore_purges_an_audit_that_was_running_in_the_backup(clock, command, tmp_path):
    audit = made_audit()
    add_run(audit, 0, text="The oracle says so.")
    Audit.objects.update(status=Audit.Status.RUNNING)
    command("backup", tmp_path / "b")
    clock.shift(DAY)
    Audit.objects.update(status=Audit.Status.FINISHED)
    command("purge", "chatgpt", "--yes")
    said = restore(command, tmp_path / "b").err
    assert tables_holding("oracle") == set()
    assert f"Abandoned {audit}" in said


@pytest.mark.parametrize("new_home", [False, True])
def test_a_restore_repeats_later_purges_and_withdrawals(teas, clock, command, settings, new_home):
    automatic.keep_up()
    command("backup", old := automatic.folder() / "own.backup")
    clock.shift(DAY)
    command("purge", "chatgpt", "--yes")
    make_window(teas, {"chatgpt": ["Fernly, says the sibyl"]})
    first = Window.objects.earliest("id")
    command("withdraw", "teas", "--window", first.key, "--reason", "Wrong file.", "--yes")
    Assistant.objects.filter(slug="perplexity").update(public=False)
    clock.shift(DAY)
    automatic.keep_up()
    newer = automatic.latest().path
    if new_home:
        settings.HOME = settings.HOME.with_name("other")

    clock.shift(DAY)
    assert "Withdrew teas" in restore(command, old).err
    assert list(Answer.objects.values_list("text", flat=True)) == [""]
    assert list(Withdrawal.objects.values_list("reason", "date__day")) == [("Wrong file.", 3)]
    assert not Assistant.objects.get(slug="perplexity").public
    automatic.keep_up()
    restore(command, newer)  # it is still there, and what came after the purge is kept
    assert set(Answer.objects.values_list("text", flat=True)) == {"", "Fernly, says the sibyl"}
