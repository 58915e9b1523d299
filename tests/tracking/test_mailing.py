"""The monthly email, through a real SMTP server on loopback."""

from concurrent.futures import ThreadPoolExecutor
from email import message_from_bytes, policy

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from index.models import Window
from index.windows.publishing import publish
from scans import schedule
from scans.alerts import send_alerts
from scans.models import Alert
from shortlist.backups import automatic
from shortlist.clients import links
from shortlist.senders import forget
from shortlist.site.reports import mail
from tests.factories import make_private
from tests.mail import mailbox, send_mail_to_loopback
from tests.shortlist.backups.test_automatic import restore
from tests.shortlist.staff.test_senders import tables_holding
from tests.staff import editor_client
from tests.tracking.building import at, naming, opening, scan, scan_month, url_of
from tracking.models import Recipient

pytestmark = pytest.mark.django_db
LIST = "/admin/tracking/recipient/"
ANN, BO = "ann@fernly.example", "bo@fernly.example"


@pytest.fixture
def teas(time_machine, settings, tmp_path):
    settings.HOME = tmp_path / "home"
    time_machine.move_to(at(3, 20))
    industry = make_private(questions=10)
    scan_month(industry, 3, naming(3))
    for address in (ANN, BO):
        industry.recipients.create(address=address)
    return industry


@pytest.fixture
def inbox(settings):
    with mailbox(send_mail_to_loopback(settings)) as received:
        yield received


@pytest.fixture
def mailed_on(time_machine, inbox):
    """Runs the mail step of the schedule twice on a day, and returns who got a message."""

    def run(month, day):
        time_machine.move_to(at(month, day))
        inbox.clear()
        for _ in range(2):
            mail.send_due()
            send_alerts()
        return sorted(message_from_bytes(message)["To"] for message in inbox)

    return run


def stop_url(address=ANN):
    return f"/unsubscribe/{Recipient.objects.get(address=address).token}/"


def test_each_address_gets_one_message_once_the_month_has_ended(
    client, settings, teas, inbox, mailed_on, time_machine
):
    settings.SITE_URL = "https://visibility-reports.a-rather-long-agency-name.example"
    assert mailed_on(3, 31) == []
    time_machine.move_to(at(4, 1))
    schedule.tick()
    first, second = (message_from_bytes(message, policy=policy.default) for message in inbox)
    assert (first["To"], second["To"]) == (ANN, BO)
    assert first["Subject"].endswith("Fernly in AI answers, March 2026")
    body, stop = first.get_content(), settings.SITE_URL + stop_url()
    assert body.startswith(opening(client, teas, 3)) and stop in body
    assert f"{settings.SITE_URL}{url_of(teas, 3)}" in body and teas.secret in body
    assert f"List-Unsubscribe: <{stop}>\r\n".encode() in inbox[0]
    assert first["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert mailed_on(4, 2) == []


def test_it_waits_for_the_months_last_scan(teas, inbox, mailed_on):
    last = scan(teas, 3, 31, naming(3), published=False)
    assert mailed_on(4, 1) == []
    publish(window=last)
    scan(teas, 4, 1, naming(3), published=False)
    assert mailed_on(4, 2) == [ANN, BO] and b"9 of 30" in inbox[0]


def test_no_backlog_and_no_month_without_a_ranking(teas, inbox, mailed_on, time_machine):
    scan_month(teas, 4, naming(3))
    time_machine.move_to(at(5, 1))
    teas.recipients.create(address="new@fernly.example")
    assert mailed_on(5, 2) == [ANN, BO] and all(b"April 2026" in message for message in inbox)
    assert mailed_on(6, 1) == []
    scan_month(teas, 6, naming(3))
    assert mailed_on(7, 1) == [ANN, BO, "new@fernly.example"]


def test_nothing_is_stored_without_a_mail_server(teas, time_machine):
    time_machine.move_to(at(4, 1))
    schedule.tick()
    assert not Alert.objects.exclude(to="").exists()
    assert "no mail server is set up" in editor_client().get(LIST).text


def test_the_admin_tells_clients_apart_by_brand_and_slug(teas):
    make_private("other-teas", brands=("Oakwell",))
    editor, recipient = editor_client(), teas.recipients.first()
    for url in (LIST, f"{LIST}add/", "/admin/tracking/action/", "/admin/tracking/action/add/"):
        page = editor.get(url).text
        assert "Fernly (client-teas)" in page and "Oakwell (other-teas)" in page
    assert "Fernly (client-teas)" in editor.get(f"{LIST}{recipient.pk}/change/").text


def test_an_idle_tick_is_one_query(teas, mailed_on, django_assert_num_queries):
    mailed_on(4, 1)
    with django_assert_num_queries(1):
        mail.send_due()


def test_a_crash_or_a_server_that_is_down_loses_nothing(teas, settings, time_machine, monkeypatch):
    port = send_mail_to_loopback(settings)
    time_machine.move_to(at(4, 1))
    with monkeypatch.context() as patch:
        patch.setattr("tracking.mailing.write_to_subscriber", lambda **message: 1 / 0)
        schedule.tick()
    assert "cannot be mailed" in Alert.objects.get().subject
    schedule.tick()
    Client().post(stop_url(BO))
    with mailbox(port) as received:
        schedule.tick(), schedule.tick()
    assert [message_from_bytes(message)["To"] for message in received] == [ANN]


def test_two_schedules_at_once_send_one_message(transactional_db, teas, inbox, time_machine):
    def run(_):
        try:
            mail.send_due(), send_alerts()
        finally:
            connection.close()

    time_machine.move_to(at(4, 1))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(run, range(3)))
    assert sorted(message_from_bytes(message)["To"] for message in inbox) == [ANN, BO]


def test_only_a_post_unsubscribes_and_the_address_stays_stopped(teas, mailed_on):
    stranger, url = Client(enforce_csrf_checks=True), stop_url()
    page = stranger.get(url)
    assert "Stop the monthly report?" in page.text and "no-store" in page["Cache-Control"]
    assert "ernly" not in page.text and teas.secret not in page.text
    assert mailed_on(4, 1) == [ANN, BO]
    links.replace(teas)
    for _ in range(2):
        assert "You are unsubscribed" in stranger.post(url, {"List-Unsubscribe": "One-Click"}).text
    scan_month(teas, 4, naming(3))
    assert mailed_on(5, 1) == [BO]

    editor = editor_client()
    assert "Unsubscribed on April 1, 2026" in editor.get(LIST).text
    editor.post(f"{LIST}{Recipient.objects.get(address=ANN).pk}/delete/", {"post": "yes"})
    assert stranger.post(url).status_code == 404
    for address, refusal in (
        (ANN.upper(), "It unsubscribed"),
        (BO.upper(), "already gets"),
        ("a@b\nBcc: c", "valid"),
    ):
        assert refusal in editor.post(f"{LIST}add/", {"industry": teas.pk, "address": address}).text


@pytest.mark.parametrize("how", ["admin", "forget"])
def test_a_removed_address_is_in_no_table(teas, mailed_on, how):
    editor, address = editor_client(), "cy@fernly.example"
    editor.post(f"{LIST}add/", {"industry": teas.pk, "address": address})
    assert address in mailed_on(4, 1)
    row = Recipient.objects.get(address=address)
    if how == "admin":
        editor.force_login(User.objects.get(username="edith"))
        editor.post(LIST, {"action": "delete_selected", "_selected_action": [row.pk], "post": "yes"})
    else:
        forget(address=address.upper())
    assert tables_holding(address) == set() and tables_holding(ANN) == {"Alert", "Recipient"}


@pytest.mark.parametrize("is_waiting", [False, True])
def test_a_restore_repeats_no_message_and_undoes_no_stop(
    transactional_db, teas, mailed_on, command, tmp_path, time_machine, is_waiting
):
    teas.recipients.create(address="cy@fernly.example")
    if is_waiting:
        time_machine.move_to(at(4, 1))
        mail.send_due()
    command("backup", tmp_path / "b")
    watch = automatic.Watch()
    time_machine.move_to(at(4, 2))
    watch.look()
    assert len(mailed_on(4, 2)) == 3
    watch.look()
    forget(address="cy@fernly.example")
    watch.look()
    Client().post(stop_url())
    watch.look()
    restore(command, tmp_path / "b")
    assert mailed_on(4, 3) == []
    scan_month(Window.objects.first().industry, 4, naming(3))
    assert mailed_on(5, 1) == [BO]


@pytest.mark.parametrize("has_folder", [True, False])
def test_a_restore_mails_what_the_old_site_is_known_not_to_have(
    transactional_db, teas, mailed_on, command, tmp_path, time_machine, has_folder
):
    command("backup", tmp_path / "b")
    if has_folder:
        automatic.keep_up()
    time_machine.move_to(at(4, 2))
    assert ("may have been emailed" in restore(command, tmp_path / "b").err) != has_folder
    assert mailed_on(4, 2) == ([ANN, BO] if has_folder else [])
