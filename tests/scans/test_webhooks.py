import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import time_machine
from django.utils import timezone

from scans import schedule, status, webhooks
from scans.alerts import alert, send_alerts, write_to
from scans.models import Alert
from tests.factories import free_port

SECRET_PATH = "/hooks/a-made-up-token/"


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, json.loads(body) if body else None))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *args):
        pass


@pytest.fixture
def service(db, monkeypatch):
    monkeypatch.setattr(webhooks, "_resting_until", {})
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.seen, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}{SECRET_PATH}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def subjects(service):
    return [message["subject"] for _, _, message in service.seen]


def later(**time):
    return time_machine.travel(timezone.now() + timedelta(**time))


def test_staffs_recent_alerts_are_posted_once_as_plain_text(service, settings):
    settings.ALERT_WEBHOOK = service.url
    with later(days=-8):
        alert(key="old", subject="Old", body="")
    write_to(address="pat@shopper.example", key="private", subject="Your report", body="A private link.")
    alert(key="held", subject="Held", body="It said <!channel> & @everyone.")
    send_alerts()
    send_alerts()
    [(method, path, message)] = service.seen
    assert (method, path, message["body"]) == ("POST", SECRET_PATH, "It said <!channel> & @everyone.")
    assert message["text"].startswith("[Shortlist] Held\n\nIt said &lt;!channel&gt; &amp; @\u200beveryone.")
    assert Alert.objects.get(key="held").sent_at is None  # mail still gets it
    assert "held" not in [alert.key for alert in status.gather().unsent_alerts]


def test_a_failed_post_is_retried_and_a_refused_one_holds_up_no_other(service, settings, caplog):
    settings.ALERT_WEBHOOK, service.statuses = service.url, [503, 400]
    for name in ("First", "Second"):
        alert(key=name, subject=name, body="")
    send_alerts()
    send_alerts()
    assert subjects(service) == ["First"]
    for seconds in (61, 122, 183):
        with later(seconds=seconds):
            send_alerts()
    assert subjects(service) == ["First", "First", "Second", "First"]
    assert "HTTP 503" in caplog.text and SECRET_PATH not in caplog.text


def test_the_schedule_pings_once_a_minute_and_only_when_it_works(service, settings, monkeypatch):
    settings.PING_URL = service.url
    schedule.tick()
    schedule.tick()
    with later(seconds=61):
        schedule.tick()
    monkeypatch.setattr(schedule, "_open_due", lambda: 1 / 0)
    with later(seconds=122), pytest.raises(ZeroDivisionError):
        schedule.tick()
    assert service.seen == [("GET", SECRET_PATH, None)] * 2


def test_services_that_are_down_do_not_stop_the_schedule(service, settings, caplog):
    settings.ALERT_WEBHOOK = settings.PING_URL = f"http://127.0.0.1:{free_port()}{SECRET_PATH}"
    alert(key="held", subject="Held", body="")
    schedule.tick()
    assert Alert.objects.get().posted_at is None and caplog.text.count("ConnectError") == 2
