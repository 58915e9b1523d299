"""Status, health, mail, and what goes wrong inside a worker."""

import json
import logging
import threading
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from email import message_from_bytes, policy

import pytest
from django.db import connection
from django.utils import timezone

from index.jobs.running import run
from index.models import Answer, Assistant, Industry, Window
from scans import assistants, heartbeats, schedule, settling, windows
from scans.alerts import send_alerts
from scans.calls import batches
from scans.calls.sending import Calls
from scans.models import Alert, Attempt, Batch, Heartbeat, Month
from scans.panel import choose_panel
from tests.factories import advising, free_port, make_industry
from tests.mail import mailbox, send_mail_to_loopback

HEALTHY = {"status": "ok", "database": "ok", "broker": "unused", "schedule": "ok", "worker": "unused"}


@pytest.fixture
def teas(simulator):
    simulator.answer = advising("Try **Fernly**.")
    return make_industry(open=True)


def status(command):
    return json.loads(command("status", "--format", "json").out)


def test_status_says_why_a_window_is_held(teas, simulator, command):
    simulator.fail("no_credit", provider="gemini")
    command("scan", "teas", "--yes")
    found = status(command)
    [window] = found["windows"]
    assert (window["state"], window["asks"], window["answered"], window["failed"]) == ("held", 9, 6, 3)
    assert window["cost"]["usd"] == found["month"]["cost"]["usd"] > 0
    assert [each["assistant"] for each in found["paused"]] == ["gemini"]
    assert len(found["unsent_alerts"]) == 2
    text = command("status").out
    assert "is held: 6 of 9 requests answered, 3 failed" in text and "Add credit" in text


def test_status_shows_a_cap_and_never_an_unknown_cost_as_zero(teas, command):
    Assistant.objects.filter(slug="chatgpt").update(model="gpt-unlisted")
    command("scan", "teas", "--yes", "--assistants", "chatgpt", "--budget", "0.10")
    [window] = status(command)["windows"]
    assert (window["state"], window["cost"]) == ("capped", {"usd": None, "unknown_calls": 2})


def test_status_shows_the_latest_and_next_scan(teas, command):
    command("scan", "teas", "--yes")
    assert status(command)["industries"][0]["next_scan"] is None
    Industry.objects.update(scheduled=True)
    [industry] = status(command)["industries"]
    assert industry["latest"] == Window.objects.get().key
    assert industry["next_scan"] > (timezone.now() + timedelta(days=3)).isoformat()


def test_the_schedule_is_alive_for_a_minute_after_a_tick(db, command):
    assert "has never run" in command("status").out
    schedule.tick()
    assert status(command)["schedule"]["alive"] and command("status", "--check", "schedule").code == 0
    Heartbeat.objects.update(at=timezone.now() - timedelta(seconds=61))
    assert not status(command)["schedule"]["alive"] and command("status", "--check", "schedule").code == 1


def test_a_worker_elsewhere_does_not_make_this_host_healthy(db, command):
    heartbeats.beat(Heartbeat.Role.WORKER)
    assert command("status", "--check", "worker").code == 0
    Heartbeat.objects.update(host="elsewhere")
    assert command("status", "--check", "worker").code == 1


@pytest.mark.parametrize("name", ["worker", "beat"])
def test_workers_and_beat_need_redis(db, command, name):
    assert "needs REDIS_URL" in command(name).err


def test_healthz_names_what_is_down_and_no_secret(db, client, settings):
    assert client.get("/healthz").json() == HEALTHY | {"schedule": "stopped"}
    settings.REDIS_URL = f"redis://:synthetic-password@127.0.0.1:{free_port()}"
    response = client.get("/healthz")
    assert response.status_code == 503
    stopped = {"schedule": "stopped", "worker": "stopped"}
    assert response.json() == {"status": "down", "database": "ok", "broker": "down"} | stopped


def test_healthz_shows_the_schedule_and_workers_without_failing_over_them(db, client, settings, monkeypatch):
    schedule.tick()
    assert client.get("/healthz").json() == HEALTHY
    settings.REDIS_URL = "redis://127.0.0.1:1"
    monkeypatch.setattr("shortlist.site.health.broker", lambda: "ok")
    heartbeats.beat(Heartbeat.Role.WORKER)
    assert client.get("/healthz").json()["worker"] == "ok"
    Heartbeat.objects.update(at=timezone.now() - timedelta(seconds=61))
    response = client.get("/healthz")
    assert response.status_code == 200
    assert response.json() == HEALTHY | {"broker": "ok", "schedule": "stopped", "worker": "stopped"}


@pytest.mark.parametrize(("address", "trusted"), [("https://shortlist.example", "True"), ("", "False")])
def test_the_proxys_header_is_trusted_only_for_an_https_site(shell, address, trusted):
    code = "from django.test import RequestFactory as F; print(F().get('/', HTTP_X_FORWARDED_PROTO='https').is_secure())"
    assert shell("shell", "-v0", "-c", code, SHORTLIST_SITE_URL=address).out.strip() == trusted


def test_alerts_wait_for_the_mail_server_and_arrive_once(teas, simulator, command, settings):
    port = send_mail_to_loopback(settings)
    settings.ALERT_EMAILS = ["staff@shortlist.example"]
    simulator.fail("bad_key", provider="gemini")
    command("scan", "teas", "--yes")
    assert Alert.objects.filter(sent_at=None).count() == 2

    with mailbox(port) as raw:
        send_alerts()
        send_alerts()
    received = [message_from_bytes(message, policy=policy.default) for message in raw]
    assert sorted(message["Subject"].split()[-1] for message in received) == ["held", "paused"]
    for message in received:
        assert message["To"] == "staff@shortlist.example" and "GEMINI_API_KEY" in message.get_content()
        assert simulator.key("gemini") not in message.get_content()


def alter_replies(monkeypatch, change):
    ask = assistants.ask
    monkeypatch.setattr(assistants, "ask", lambda *given: change(ask(*given)))


def test_a_reply_that_cannot_be_stored_is_kept_and_never_asked_again(teas, simulator, command, monkeypatch):
    alter_replies(monkeypatch, lambda reply: replace(reply, text="Half a pair: \ud800"))
    for _ in range(2):
        assert command("scan", "teas", "--yes", "--assistants", "chatgpt").code == 1
    assert len(simulator.calls) == 3 and not Answer.objects.exists()
    assert all("Fernly" in attempt.raw and attempt.cost for attempt in Attempt.objects.all())
    assert Alert.objects.filter(subject__contains="could not be stored").count() == 1


def test_an_absurd_cost_is_unknown_and_loses_no_answer(teas, command, monkeypatch):
    alter_replies(monkeypatch, lambda reply: replace(reply, usage=replace(reply.usage, cost=Decimal("1e40"))))
    assert "cost unknown (3 calls)" in command("scan", "teas", "--yes", "--assistants", "chatgpt").out


def test_an_industry_that_cannot_open_holds_up_no_other(teas, monkeypatch):
    make_industry("tisanes", open=True)
    Industry.objects.update(scheduled=True)
    monkeypatch.setattr(schedule, "choose_panel", lambda each: 1 / 0 if each == teas else choose_panel(each))
    schedule.tick()
    assert Window.objects.get().industry.slug == "tisanes"
    assert "cannot start" in Alert.objects.get().subject


def test_a_raised_monthly_cap_resumes_only_the_windows_that_it_can_pay_for(teas, settings):
    for industry in (teas, make_industry("tisanes", open=True)):
        window = windows.open_window(industry=industry, panel=choose_panel(industry))
        batches.stop(batch=windows.asks_of(window), cap=Batch.Cap.MONTH)
    settings.MONTHLY_CAP = windows.estimate(teas, choose_panel(teas)).known * Decimal("1.5")
    batches.resume_within_monthly_cap()
    assert [batch.stopped_by for batch in Batch.objects.order_by("id")] == ["", "month"]


def test_operators_and_workers_never_deadlock_and_the_books_balance(simulator, transactional_db, caplog):
    """Only PostgreSQL can deadlock; on SQLite this checks the books."""
    caplog.set_level(logging.WARNING, "index.jobs")
    simulator.answer = advising("Try **Fernly**.")
    simulator.fail("500", rate=0.3)
    industry, over = make_industry(open=True, questions=40), threading.Event()

    def work():
        run([Calls()], until=over.is_set, poll=0.02)
        connection.close()

    worker = threading.Thread(target=work)
    worker.start()
    try:
        for _ in range(3):
            window = windows.open_window(industry=industry, panel=choose_panel(industry))
            while window.answers.count() < 15:
                batches.stop(batch=windows.asks_of(window), cap=Batch.Cap.OWN)
                settling.resume_window(window=window)
                over.wait(0.03)
            settling.abandon(window=window)
    finally:
        over.set()
        worker.join()
    assert "deadlock" not in caplog.text
    assert Attempt.objects.count() == len(simulator.calls)
    spent = sum(attempt.cost for attempt in Attempt.objects.all())
    assert sum(batch.committed for batch in Batch.objects.all()) == spent
    assert sum(month.committed for month in Month.objects.all()) == spent
