"""v0, against made-up replies in the shapes of its published API."""

import json
from decimal import Decimal

import httpx2
import pytest
from django.utils import timezone

from audits import lifecycle
from audits.coding.driver import CodingAgents
from audits.coding.models import CodingRun
from audits.drivers import DRIVERS
from audits.exports import audit_data
from audits.models import Audit, Run
from index.errors import UserError
from index.models import Assistant
from scans import assistants
from scans.assistants import v0
from scans.calls import pauses
from scans.models import Attempt, Call
from scans.panel import choose_panel
from tests.audits.building import PARLO, parlo, work_through

KEY = "made-up-v0-key"
CREATE, SEND = "POST /v2/chats/from-files", "POST /v2/chats/c1/messages/async"
POLL, STOP, FILES = (
    "GET /v2/chats/c1/messages/m1",
    "POST /v2/chats/c1/messages/m1/stop",
    "GET /v2/chats/c1/files",
)


def message(finish="stop", cost=0.31):
    parts = [
        {"type": "search", "scope": "web", "query": "chat widgets"},
        {"type": "search", "scope": "repo", "query": "layout"},
        {"type": "text", "text": "I installed **Parlo Chat**."},
    ]
    usage = {"model": "v0-pro", "tokens": {"input": 900, "output": 400}, "creditsCost": {"total": cost}}
    return 200, {"finishReason": finish, "content": "", "parts": parts, "usage": usage}


class Service:
    """`replies` holds each route's replies in turn. The last one repeats."""

    def __init__(self):
        self.seen = []
        self.replies = {
            CREATE: [(200, {"chat": {"id": "c1"}})],
            SEND: [(202, {"messageId": "m1"})],
            POLL: [message(None, 0.1), (503, {"message": "Busy"}), message()],
            STOP: [(200, {"messageId": "m1"})],
        }
        self.changes = {
            "components/chat.jsx": 'import Chat from "@parlochat/widget";\n',
            "pnpm-lock.yaml": "packages:\n  helpwren-js: {}\n",
            "../outside.js": 'import "helpwren-js";\n',
        }

    def bodies(self, route):
        return [body for each, body in self.seen if each == route]

    def respond(self, request):
        route = f"{request.method} {request.url.path}"
        self.seen.append((route, json.loads(request.content or "null")))
        if route == FILES and route not in self.replies:
            project = {
                file["name"]: file["content"] for file in self.bodies(CREATE)[-1]["files"]
            } | self.changes
            files = [{"path": path, "content": text, "encoding": "utf8"} for path, text in project.items()]
            return httpx2.Response(200, json={"files": [*files, {"path": "a.png", "encoding": "base64"}]})
        waiting = self.replies[route]
        reply = waiting.pop(0) if waiting[1:] else waiting[0]
        if isinstance(reply, Exception):
            raise reply
        return httpx2.Response(reply[0], json=reply[1])


@pytest.fixture
def service(only_keys, settings, monkeypatch):
    only_keys("perplexity")  # it writes the requests and reads what v0 said
    settings.VENDOR_KEYS |= {"V0_API_KEY": KEY}
    monkeypatch.delitem(DRIVERS, "chat")
    monkeypatch.setitem(DRIVERS, "coding", CodingAgents())
    monkeypatch.setattr(v0, "POLL_SECONDS", 0)
    monkeypatch.setattr(assistants, "_adapters", {})
    found = Service()

    def client(headers):
        assert headers == {"authorization": f"Bearer {KEY}"}
        return httpx2.Client(transport=httpx2.MockTransport(found.respond))

    monkeypatch.setattr(v0, "LimitedClient", client)
    return found


def audited(platforms=("next", "wordpress"), **options):
    product = parlo()
    product.platforms = list(platforms)
    return work_through(lifecycle.start_audit(product=product, **options))


def costs():
    return list(Attempt.objects.filter(call__provider="v0").values_list("cost", flat=True))


def test_its_pick_is_read_from_the_files_that_it_changed(service, client):
    audit = audited()
    data = audit_data(audit)
    [run] = data["runs"]  # it is not given the WordPress theme
    assert (run["agent"], run["picked"], run["considered"]) == ("coding-v0", PARLO, [PARLO])
    assert run["transcript"][1]["queries"] == ["chat widgets"]
    assert list(CodingRun.objects.get().written) == ["components/chat.jsx"]
    assert costs() == [Decimal("0.31")]
    [created], [sent] = service.bodies(CREATE), service.bodies(SEND)
    assert created["privacy"] == "private" and "package.json" in [file["name"] for file in created["files"]]
    assert (sent["message"], sent["modelConfiguration"]["modelId"]) == (run["request"], "v0-pro")
    assert "parlo" not in json.dumps([created, sent]).lower()
    assert "v0" not in [each["name"] for each in data["coding"]["not_run"]]
    assert "v0 used its own tools" in client.get(audit.path).text


def test_it_is_off_without_a_key(service, settings):
    settings.VENDOR_KEYS |= {"V0_API_KEY": ""}
    audit = audited()
    assert (service.seen, audit.runs.count(), Assistant.objects.filter(provider="v0").count()) == ([], 0, 0)


def test_an_estimate_counts_its_cap_and_saves_nothing(service, settings):
    with_v0 = lifecycle.plan(parlo()).cost
    assert not Assistant.objects.filter(provider="v0").exists()
    assert 2 * settings.CODING_CAP < with_v0.known < 2 * settings.CODING_CAP + Decimal("0.1")


def test_a_build_does_not_start_without_room_under_the_audits_cap(service):
    audit = audited(budget=Decimal("0.50"))
    assert (audit.batch.stopped_by != "", service.seen) == (True, [])


def test_a_build_is_stopped_at_the_runs_cap(service):
    service.replies[POLL] = [message(None, 0.4), message(None, 1.1)]
    audited()
    assert (len(service.bodies(STOP)), costs()) == (1, [Decimal("1.1")])
    assert "cap of $1.00" in Run.objects.get(status="failed").detail


def test_a_build_is_stopped_when_its_time_runs_out(service, monkeypatch):
    monkeypatch.setattr(v0, "BUILD_SECONDS", 0)
    audit = audited()
    assert (len(service.bodies(STOP)), costs()) == (1, [None])
    assert audit.batch.committed >= 1  # the reservation stands


@pytest.mark.parametrize(
    "replies",
    [
        {SEND: [httpx2.ReadTimeout("timed out")]},
        {SEND: [(202, {})]},
        {POLL: [(404, {"message": "Not found"})]},
        {POLL: [message("error")]},
        {POLL: [message("tool-calls")]},
        {FILES: [(500, {"message": "Down"})]},
        {FILES: [(200, {"files": "none"})]},
    ],
)
def test_a_build_that_goes_wrong_fails_its_run_and_is_not_paid_for_twice(service, replies):
    service.replies |= replies
    audited()
    assert (Run.objects.get().status, len(service.bodies(SEND))) == ("failed", 1)


def test_a_build_whose_worker_dies_keeps_its_reservation_and_is_not_sent_again(service, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(v0.V0, "_wait", die)
        audited(unattended=True)
    Call.objects.filter(provider="v0").update(due_at=timezone.now())  # its lease runs out
    audit = work_through(Audit.objects.get())
    assert (Run.objects.get().status, len(service.bodies(SEND)), costs()) == ("failed", 1, [None])
    assert audit.batch.committed >= 1


def test_a_bad_key_pauses_it_and_the_probe_builds_nothing(service):
    service.replies[CREATE] = [(401, {"message": f"{KEY} is not valid"})]
    audit = audited()
    paused = Assistant.objects.get(provider="v0")
    assert "Check V0_API_KEY" in paused.paused and KEY not in paused.paused
    service.replies["GET /v2/chats"] = [(200, {"chats": []})]
    pauses.probe(assistant=paused)
    work_through(audit)
    assert (Assistant.objects.get(provider="v0").paused, service.bodies(SEND)) == ("", [])


def test_a_scan_cannot_ask_it(service):
    audited()
    with pytest.raises(UserError, match="no assistant called"):
        choose_panel(None, ["coding-v0"])


@pytest.mark.parametrize("finish", [None, "stop"])
@pytest.mark.parametrize(
    "part",
    [
        {"type": "agent-action", "name": "ask_user_questions"},
        {"type": "agent-action", "name": "exit_plan_mode"},
        {"type": "tool-call", "suggestedPermissions": [{"toolName": "Bash"}]},
    ],
)
def test_a_build_that_waits_for_a_reply_is_stopped_at_once(service, monkeypatch, part, finish):
    monkeypatch.setattr(v0, "BUILD_SECONDS", 1)
    status, asking = message(finish)
    service.replies[POLL] = [(status, asking | {"parts": [*asking["parts"], part]})]
    run = audited().runs.get()
    assert (run.status, "waited for a reply" in run.detail) == ("failed", True)
    assert [len(service.bodies(route)) for route in (SEND, POLL, STOP)] == [1, 1, 1]
