import gzip
import io
import json
import stat
import threading
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import IntegrityError, connection
from django.db.models import JSONField, Value
from django.utils import timezone

from index.models import Assistant, Industry, Result, Window
from index.models.generation import Generation
from index.windows.bundles import bundle_json
from scans.models import Alert, Attempt
from shortlist.backups import format, tables
from shortlist.backups.saving import back_up
from tests import database
from tests.factories import make_industry, make_window

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def saved(command, tmp_path, settings):
    """The backup of a small site, which is still in the database."""
    settings.HOME = tmp_path / "home"
    make_window(make_industry("thés"), {"chatgpt": ["Fernly ☕\u2028or\r\nOakwell", "Fernly", None]})
    User.objects.create_superuser("pat", password="a-made-up-password")
    assert command("backup", tmp_path / "site.backup").code == 0
    return tmp_path / "site.backup"


def empty_the_database():
    database.reset()
    with connection.cursor() as cursor:  # on PostgreSQL, the reset logs the rows that it puts back
        cursor.execute("DELETE FROM django_admin_log")
        cursor.execute("DELETE FROM auth_user")


def contents():
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    return {
        model._meta.db_table: list(model._base_manager.order_by("pk").values_list())
        for model in models
        if model._meta.db_table not in {*tables.NOT_BACKED_UP, "shortlist_restore"}
    }


def lines_of(data):
    return [json.loads(line) for line in gzip.decompress(data).splitlines()]


def packed(lines):
    return gzip.compress("".join(f"{json.dumps(line)}\n" for line in lines).encode())


def assert_guarded():
    window = Window.objects.first() or make_window(make_industry(), {"chatgpt": ["Fernly"]})
    with pytest.raises(IntegrityError, match="cannot be changed"):
        Result.objects.filter(window=window).update(mentions=99)
    before = list(Generation.objects.all())
    Industry.objects.update(name="Renamed")
    assert list(Generation.objects.all()) != before


def test_a_restore_gives_back_every_row_with_its_guards_ids_and_secret_key(saved, command, settings):
    kept, deleted = (Alert.objects.create(key=key) for key in "ab")
    Alert.objects.filter(pk=kept.pk).update(created_at=timezone.now() - timedelta(days=9, microseconds=1))
    Alert.objects.filter(pk=deleted.pk).delete()
    Assistant.objects.filter(slug="claude").delete()
    assert command("backup", saved).code == 0
    before, bundle = contents(), bundle_json(Window.objects.get())
    empty_the_database()
    settings.HOME.mkdir(exist_ok=True)
    (settings.HOME / "secret-key").write_text("another")

    ran = command("restore", saved)
    assert ran.code == 0, ran.err
    assert contents() == before and bundle_json(Window.objects.get()) == bundle
    assert Alert.objects.create(key="c").pk == deleted.pk + 1
    assert_guarded()
    assert (settings.HOME / "secret-key").read_text() == settings.SECRET_KEY
    assert [each.read_text() for each in settings.HOME.glob("secret-key.*")] == ["another"]
    assert {stat.S_IMODE(each.stat().st_mode) for each in (saved, settings.HOME / "secret-key")} == {0o600}


def test_every_table_is_backed_up_and_no_configured_secret(command, tmp_path, monkeypatch):
    monkeypatch.setenv("SHORTLIST_SECRET_KEY", "given-by-the-operator")
    make_industry()
    command("backup", tmp_path / "b")
    header, *lines = lines_of((tmp_path / "b").read_bytes())
    named = {line["table"] for line in lines if isinstance(line, dict) and "table" in line}
    left_out = {"django_migrations", *tables.NOT_BACKED_UP}
    assert named == set(connection.introspection.table_names()) - left_out
    assert (header["version"], header["secret_key"]) == (1, "")
    assert ["index", "0001_initial"] in header["migrations"]


def test_every_kind_of_field_can_be_written():
    """A new kind needs a spelling in format._as_text that its `to_python` reads back."""
    kinds = {
        field.get_internal_type() for model in apps.get_models() for field in model._meta.concrete_fields
    }
    assert not kinds & {"BinaryField", "DurationField", "TimeField", "FileField", "GeneratedField"}


def test_stored_json_keeps_its_text_and_its_two_nulls(simulator, command, tmp_path):
    make_industry(open=True)
    command("scan", "teas", "--yes", "--assistants", "chatgpt")
    values = [None, Value(None, JSONField()), {"zebra": 1.0, "a": ["é"]}]
    for attempt, raw in zip(Attempt.objects.all(), values, strict=True):
        Attempt.objects.filter(pk=attempt.pk).update(raw=raw)
    before = list(tables.read_rows(Attempt))
    command("backup", tmp_path / "b")
    empty_the_database()
    assert command("restore", tmp_path / "b").code == 0
    assert list(tables.read_rows(Attempt)) == before
    assert Attempt.objects.filter(raw__isnull=True).count() == 1


def test_a_backup_sees_one_moment_and_holds_up_no_writer():
    def write():
        Alert.objects.create(key="meanwhile")
        connection.close()

    class Interrupted(io.BytesIO):
        def write(self, data):
            if not self.tell():
                writer = threading.Thread(target=write)
                writer.start()
                writer.join(20)
                assert not writer.is_alive()
            return super().write(data)

    make_industry()
    back_up(file := Interrupted())
    assert Alert.objects.count() == 1 and b"meanwhile" not in gzip.decompress(file.getvalue())


def test_a_database_with_data_is_refused(saved, command):
    before = contents()
    ran = command("restore", saved)
    assert (ran.code, "already has data" in ran.err, contents()) == (1, True, before)


def test_a_damaged_backup_leaves_the_database_as_it_was(saved, command, settings):
    whole = saved.read_bytes()
    lines = lines_of(whole)
    window = (
        next(n for n, line in enumerate(lines) if "table" in line and line["table"] == "index_window") + 1
    )
    without_window = [*lines[:window], *lines[window + 1 : -1], {"rows": lines[-1]["rows"] - 1}]
    empty_the_database()
    before = contents()
    for damaged, cause in [
        (whole[:-3], "ends too soon"),
        (whole[:-8] + bytes(4) + whole[-4:], "checksum"),
        (packed(lines[:-1]), "a line is missing"),
        (packed([*lines[:window], ["too short"], *lines[window + 1 :]]), "index_window has a row"),
        (packed(without_window), "foreign key"),
    ]:
        saved.write_bytes(damaged)
        ran = command("restore", saved)
        assert (ran.code, cause in ran.err, "Nothing was restored" in ran.err) == (1, True, True), ran.err
    assert contents() == before and not (settings.HOME / "secret-key").exists()
    assert_guarded()


def test_a_newer_backup_and_other_files_are_refused(saved, command):
    header, *rest = lines_of(saved.read_bytes())
    later = [*header["migrations"], ["index", "9999_later"]]
    for content, message in [
        (packed([{"format": format.FORMAT, "version": 2}]), "format version 2"),
        (packed([header | {"migrations": later}, *rest]), "newer release"),
        (packed([header | {"migrations": [["index", "0002_assistants"]]}]), "has gaps"),
        (gzip.compress(b"[" * 2_000_000), "not a file from"),
        (b"PGDMP", "not a file from"),
        (b"", "not a file from"),
    ]:
        saved.write_bytes(content)
        assert message in command("restore", saved).err
    assert "No such file" in command("restore", saved.with_name("missing")).err
    assert "Is a directory" in command("restore", saved.parent).err


def test_a_failed_backup_keeps_the_last_one_and_no_other_file_is_replaced(saved, command, monkeypatch):
    def full_disk(writer, row):
        raise OSError(28, "No space left on device")

    notes = saved.with_name("notes.txt")
    notes.write_text("Mine.")
    files = {each: each.read_bytes() for each in saved.parent.iterdir()}
    for target in (notes, saved.parent):
        assert "is not a backup" in command("backup", target).err
    monkeypatch.setattr(format.Writer, "write_row", full_disk)
    assert "No space left" in command("backup", saved).err
    assert {each: each.read_bytes() for each in saved.parent.iterdir()} == files


def test_no_database_is_made_just_to_back_it_up(command, monkeypatch, tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite makes a database on connecting")
    monkeypatch.setitem(connection.settings_dict, "NAME", tmp_path / "absent.sqlite3")
    assert "no Shortlist database" in command("backup", tmp_path / "b").err
    assert list(tmp_path.iterdir()) == []
