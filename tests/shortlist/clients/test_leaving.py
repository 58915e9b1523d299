"""What happens to a client's data: export, deletion, backups and restores."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import pytest
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from index.catalog import edits
from index.errors import UserError
from index.files.records import BrandRow
from index.method.matching import Alias
from index.models import Assistant, Industry, Window, audience
from scans import assistants, schedule, windows
from scans.calls import money
from scans.calls.sending import Calls
from scans.discovery.models import Candidate
from shortlist.backups import automatic, history
from shortlist.clients import deleting
from tests.catalog import edit_catalog
from tests.factories import advising, make_industry, make_private, make_window
from tests.shortlist.backups.test_automatic import is_backed_up, restore
from tests.shortlist.backups.test_backups import contents
from tests.shortlist.staff.test_senders import tables_holding
from tests.staff import confirm
from tracking.models import Action, Recipient

BRANDS = ("Zyxvorlo", "Zyxvormar", "Zyxvortwo", "Zyxvorgone", "Fernly")
QUESTIONS = ["Which zyxvortea is best?", "Which zyxvortea is cheap?", "Is Zyxvorlo worth it?"]
ANSWER = "Try Zyxvorlo or Fernly, or **Zyxvornew**. See [a review](https://zyxvornews.example/best)."
NEW = (Alias("Zyxvorbrief"), "", None, (), (), ())


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME, settings.FOLLOW_UPS = tmp_path / "home", ["discovery", "labels"]


def a_client():
    return make_private("zyxvorteas", brands=BRANDS, questions=QUESTIONS, panel=("chatgpt",))


def others():
    for industry in (make_industry(brands=["Fernly", "Qoppa"]), make_private("qoppa", brands=["Qoppa"])):
        make_window(industry, {"chatgpt": ["Try Fernly or Qoppa."]})


def test_deleting_a_client_leaves_no_word_of_it_and_the_months_spending(simulator, command, admin_client):
    client = a_client()  # first, so that the log's first entry is its own
    others()
    simulator.answer = advising(ANSWER)
    for line in (["scan"], ["scan"], ["discover"], ["label", "--retest"]):
        assert not command(*line, "zyxvorteas", "--yes").code
    command("sources", "zyxvorteas", "--refresh")
    command("products", "zyxvorteas", "--refresh")
    command(
        "withdraw",
        "zyxvorteas",
        "--window",
        client.windows.earliest("id").key,
        "--reason",
        "Zyxvorwhy.",
        "--yes",
    )
    brands = {brand.name: brand for brand in client.own_brands.all()}
    with audience.of(client):
        edit_catalog(edits.Merge([brands["Zyxvortwo"]], brands["Zyxvormar"]))
        added = edit_catalog(edits.SaveBrand(None, *NEW, [client])).brand
        edit_catalog(edits.Delete([added]))
    Recipient.objects.create(industry=client, address="zyxvor@client.example")
    Candidate.objects.create(industry=client, name="Zyxvornew", key="zyxvornew", brand=client.client)
    for text in ("Zyxvorkept", "Zyxvordropped"):
        admin_client.post(
            f"/admin/tracking/action/add/?industry={client.pk}", {"date": "2026-01-05", "text": text}
        )
    admin_client.post(
        f"/admin/tracking/action/{Action.objects.get(text='Zyxvordropped').pk}/delete/", {"post": "yes"}
    )
    simulator.fail("refusal")
    assert command("scan", "zyxvorteas", "--yes").code  # it is held, and staff are alerted
    expected = {"Alert", "LogEntry", "Call", "Candidate", "CitedPage", "Feed", "ReputationAnswer"}
    assert tables_holding("zyxvor") >= expected
    spent, left, origin = money.spent_this_month().against_cap, money.left_this_month(), history.origin()
    kept = tables_holding("qoppa")

    assert command("clients", "delete", "zyxvorteas").code and Industry.objects.count() == 3
    page = admin_client.get(f"/admin/shortlist/client/{client.pk}/delete/")
    assert "nothing was deleted" in confirm(admin_client, page, slug="qoppa").text
    assert "The client is deleted" in confirm(admin_client, page, slug="zyxvorteas").text
    assert tables_holding("zyxvor") == tables_holding(client.secret) == set()
    assert (money.spent_this_month().against_cap, money.left_this_month()) == (spent, left) and spent > 0
    assert (tables_holding("qoppa"), Window.objects.count(), history.origin()) == (kept, 2, origin)
    assert (
        admin_client.get("/admin/admin/logentry/").status_code
        == admin_client.get("/admin/").status_code
        == 200
    )


@pytest.mark.parametrize("economy", [False, True])
def test_a_reply_that_arrives_after_the_deletion_is_not_stored(simulator, monkeypatch, economy):
    client, name = a_client(), "submit" if economy else "ask"
    simulator.answer, send = advising(ANSWER), getattr(assistants, name)

    def delete_meanwhile(*arguments):
        reply = send(*arguments)
        deleting.delete(client)
        return reply

    monkeypatch.setattr(assistants, name, delete_meanwhile)
    windows.open_window(industry=client, panel=client.panel.all(), economy=economy)
    while Calls().step("chatgpt"):
        pass
    schedule.tick()
    assert tables_holding("zyxvor") == set()
    assert money.spent_this_month().known == money.monthly_cap() - money.left_this_month() > 0


def test_a_scan_command_says_that_its_client_was_deleted(simulator, command, monkeypatch):
    client = a_client()
    monkeypatch.setattr("shortlist.cli.watching.make_calls", lambda batches: deleting.delete(client))
    ran = command("scan", "zyxvorteas", "--yes")
    assert ran.code == 1 and "was deleted with its client" in ran.err


def test_the_database_still_guards_every_other_published_window(db):
    others()
    public = Industry.objects.get(private=False)
    with pytest.raises(UserError, match="Only a private industry"):
        deleting.delete(public)
    for window in Window.objects.all():
        for sql in (
            f"DELETE FROM index_window WHERE id = {window.pk}",
            f"DELETE FROM index_result WHERE window_id = {window.pk}",
            f"DELETE FROM index_mention WHERE answer_id = {window.answers.get().pk}",
            f"UPDATE index_industry SET private = true, secret = 'a' WHERE id = {public.pk}",
        ):
            with pytest.raises(DatabaseError, match=r"cannot be changed|permanent"), transaction.atomic():
                connection.cursor().execute(sql)


def test_an_export_holds_the_clients_data_and_nobody_elses(simulator, command, tmp_path):
    others()
    rich = BrandRow(
        "zyxvorteas",
        'Zyxvor "Q" \\ é',
        "zyxvorq.example",
        ("Zyxvorq",),
        ("Zyxvorq Road",),
        "test",
        ("Zyxvorq",),
    )
    client = make_private(
        "zyxvorteas", brands=(*BRANDS, rich), questions=QUESTIONS, panel=("chatgpt", "gemini")
    )
    Assistant.objects.filter(slug="gemini").update(public=False)
    simulator.answer = advising(ANSWER)
    command("scan", "zyxvorteas", "--yes")
    Action.objects.create(industry=client, date=timezone.now().date(), text="=Rewrote the guide")
    path = tmp_path / "out.zip"
    assert not command("clients", "export", "zyxvorteas", "-o", path).code
    assert "File exists" in command("clients", "export", "zyxvorteas", "-o", path).err
    with ZipFile(path) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
        archive.extractall(tmp_path)
    assert not [name for name, text in files.items() if "qoppa" in text.lower() or client.secret in text]
    assert {row["industry"] for row in csv.DictReader(io.StringIO(files["tables/scores.csv"]))} == {
        "zyxvorteas"
    }
    assert {row["assistant"]: bool(row["text"]) for row in json.loads(files["reputation.json"])} == {
        "chatgpt": True,
        "gemini": False,
    }
    assert "'=Rewrote the guide" in files["actions.csv"] and "zyxvornews.example" in files["sources.csv"]
    assert not command("verify", tmp_path / f"bundles/{client.windows.get().key}.json").code
    assert "Nothing changed." in command("load", tmp_path / "industry.toml").out
    command("export", "--all", "-o", tmp_path / "public")
    assert not [file for file in (tmp_path / "public").iterdir() if "zyxvor" in file.read_text().lower()]


def test_every_command_takes_a_private_industry(simulator, command, tmp_path):
    client = a_client()
    simulator.answer = advising(ANSWER)
    row = {
        "industry": "zyxvorteas",
        "question": "Which zyxvortea is green?",
        "assistant": "recorded",
        "text": ANSWER,
    }
    (tmp_path / "answers.jsonl").write_text(json.dumps(row))
    assert not command(
        "ingest", tmp_path / "answers.jsonl", "--add-questions", "--date", "2026-01-05", "--yes"
    ).code
    assert len(client.all_questions()) == 4
    assert not command("scan", "zyxvorteas", "--yes").code
    last = client.windows.latest("id").key
    for line, word in [
        (["export", "zyxvorteas"], "Zyxvorlo"),
        (
            ["compare", "zyxvorteas", "--before", "2026-01-05", "--after", last, "--format", "json"],
            "zyxvorteas",
        ),
        (["products", "zyxvorteas", "--brand", "zyxvorlo", "--format", "json"], "zyxvorlo"),
        (["sources", "zyxvorteas", "--brand", "zyxvormar"], "zyxvornews.example"),
        (["stability", "zyxvorteas"], "Zyxvorteas"),
        (["label", "zyxvorteas", "--yes"], "labeled"),
        (["status"], "private"),
    ]:
        ran = command(*line)
        assert not ran.code and word in ran.out, line
    assert not command("stores").code


@pytest.mark.usefixtures("transactional_db")
def test_a_restore_brings_back_a_client_but_no_replaced_link_or_deleted_client(command, time_machine):
    time_machine.move_to(datetime(2027, 3, 2, 9, tzinfo=UTC))
    make_window(a_client(), {"chatgpt": [ANSWER]})
    others()
    automatic.keep_up()
    before = contents()
    command("backup", old := automatic.folder() / "own.backup")
    restore(command, old)
    assert contents() == before

    time_machine.shift(timedelta(days=1))
    link = command("share", "qoppa", "--revoke").out
    assert is_backed_up("Zyxvorlo")
    assert not command("clients", "delete", "zyxvorteas", "--yes").code
    assert automatic.kept() and not is_backed_up("Zyxvorlo")
    assert not [note for note in automatic.folder().glob(".*.json") if "zyxvor" in note.read_text().lower()]
    newest = automatic.latest().path
    time_machine.shift(timedelta(days=1))
    said = restore(command, old).err
    assert "Deleted a client again" in said and "Replaced the link of qoppa again" in said
    assert tables_holding("zyxvor") == set() and command("share", "qoppa").out == link
    automatic.keep_up()
    assert newest.exists()
    assert not command("backup", old).code  # the windows that it lacks were deleted on purpose


@pytest.mark.usefixtures("transactional_db")
def test_what_a_deleted_client_took_back_is_forgotten(command, time_machine):
    time_machine.move_to(datetime(2027, 3, 2, 9, tzinfo=UTC))
    client = a_client()
    window = make_window(client, {"chatgpt": [ANSWER]})
    client.unsubscriptions.create(digest="0", date=window.date)
    automatic.keep_up()
    command("backup", old := automatic.folder() / "own.backup")
    command("withdraw", "zyxvorteas", "--window", window.key, "--reason", "Zyxvorwhy.", "--yes")
    automatic.keep_up()
    assert "Withdrew zyxvorteas" in restore(command, old).err

    command("clients", "delete", "zyxvorteas", "--yes")
    assert not [note for note in automatic.folder().glob(".*.json") if "zyxvor" in note.read_text().lower()]
    time_machine.shift(timedelta(hours=1))
    assert make_window(a_client(), {"chatgpt": [ANSWER]}).key == window.key
    command("backup", new := old.with_name("new.backup"))
    restore(command, new)
    assert Window.objects.in_use().exists()


@pytest.mark.usefixtures("transactional_db")
def test_without_the_record_a_restore_says_that_old_links_may_work_again(command, tmp_path):
    a_client()
    command("backup", tmp_path / "b")
    assert "replace again any link" in restore(command, tmp_path / "b").err
