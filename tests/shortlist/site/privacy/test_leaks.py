"""Nothing of a private industry reaches the public or another client, at any URL that the route table has."""

import re
from datetime import timedelta

import pytest
from django.db.models import Max
from django.utils import timezone

from audits.models import AuditRequest
from audits.products import product_of
from index.models import Brand, Question, Window
from index.opendata.tables import TABLES
from shortlist.site.changes.views import DATE_FIELDS
from shortlist.site.findings.report import FINDINGS
from shortlist.site.secret_links import CLIENT_ROUTES
from shortlist.site.weekly.weeks import Week
from stability import reports, studies, waves
from stability.analysis.records import Margins
from stability.exporting import COLUMNS
from stability.plan_file import Draft
from tests.audits.building import add_run, made_audit
from tests.factories import advising
from tests.shortlist.site.privacy.routes import urls
from tests.shortlist.site.privacy.worlds import CLIENT, OTHER, PUBLIC, build, slug_of
from tests.stability.conftest import work

KEY, EARLIER_KEY = "2026-03-09", "2026-03-02"
ONLY_FOR_CLIENTS = {"reputation", "unsubscribe"}
NO_PAGE = {"data:mcp", "key_directory"}  # one takes only POST, and the other needs a signing key
_CSRF_TOKEN = re.compile(rb'name="csrfmiddlewaretoken" value="\w+"')


def values_of(marker, question_id, **others):
    """What someone who knew all about this industry would put in a URL."""
    slug, brands = slug_of(marker), ["fernly", f"{marker}-leaf"]
    return {
        **dict.fromkeys(["slug", "industry", "?industry"], (slug,)),
        **dict.fromkeys(["brands/slug", "?brand", "?without"], brands),
        **dict.fromkeys(["key", "?window", "?after"], (KEY,)),
        **dict.fromkeys(["question_id", "?question"], (question_id,)),
        **dict.fromkeys(["assistant", "?assistant"], (f"{marker}bot",)),
        **dict.fromkeys(["part", "?page", "?last"], (1,)),
        **dict.fromkeys(["token", "suffix", "table", "name"], ("none",)),
        "{slug}/slug": ["privacy"],
        "words": [f"which-tea-suits-a-{marker}ish-mood-1"],
        "month": [KEY[:7]],
        "?before": [EARLIER_KEY],
        **dict.fromkeys([f"?{name}" for name in DATE_FIELDS], (KEY,)),
        "?brands": [",".join(brands)],
        "?q": [marker, marker[:-1] + "x", f"frond+{marker}", f"{marker}leaf.example", "fernly", "tea"],
        "?sort": [f"score-{marker}bot"],
        "?source": [f"{marker}news.example"],
        "?view": ["all", "recommended"],
        **others,
    }


def next_question_id():
    """On PostgreSQL, a sequence goes on from earlier tests, so it is known only once there is a question."""
    return Question.objects.aggregate(last=Max("pk"))["last"] + 1


def fetch(client, url):
    response = client.get(url)
    body = _CSRF_TOKEN.sub(b"", response.getvalue())
    return response.status_code, response.get("Location", ""), body


def visit(client, found, prefix=""):
    return {url: fetch(client, prefix + url) for own in found.values() for url in own}


def assert_unmarked(seen, *markers):
    """A page may repeat what its URL said."""
    marked = {
        (url, marker)
        for url, (_, location, body) in seen.items()
        for marker in markers
        if marker[:-1] not in url and marker.encode() in (location.encode() + body).lower()
    }
    assert not marked


def assert_same(before, after):
    assert [url for url in before if before[url] != after[url]] == []


def opened(found, seen):
    return {route for route, own in found.items() if any(seen[url][0] == 200 for url in own)}


def call_tools(client, question_ids):
    def rpc(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"Accept": "application/json, text/event-stream"}
        return client.post("/mcp", message, "application/json", headers=headers)

    seen = {}
    for tool in rpc("tools/list").json()["result"]["tools"]:
        for marker, question_id in question_ids.items():
            brand = f"{marker}-leaf"
            known = {"query": marker, "industry": slug_of(marker), "question_id": question_id}
            known |= {"brand": brand, "brands": ["fernly", brand]}
            arguments = {name: known[name] for name in tool["inputSchema"]["required"]}
            response = rpc("tools/call", name=tool["name"], arguments=arguments)
            assert bool(response.json()["result"].get("isError")) == (
                marker != PUBLIC and "query" not in arguments
            )
            seen[f"/mcp {tool['name']} {marker}"] = response.status_code, "", response.content
    return seen


def export_all(command, folder):
    assert command("export", "--all", "-o", folder).code == 0
    return {f"export {path.name}": (200, "", path.read_bytes()) for path in folder.iterdir()}


@pytest.fixture
def public_values(transactional_db, simulator, monkeypatch):
    """Builds a public industry with a study, an audit and a week that has ended."""
    industry = build(PUBLIC)
    now = timezone.now()
    days = [now.date(), now.date() + timedelta(days=90)]
    draft = Draft("Spring", "spring", "", [industry.slug], ["chatgpt"], days, "", True, Margins(), None)
    studies.freeze(proposal=studies.propose(draft))
    simulator.answer = advising("Try Fernly.")
    waves.open_due()
    work()
    audit = made_audit(product_of(brand=Brand.objects.get(slug="fernly")), example=True)
    add_run(audit, 1, "Fernly")
    asked = AuditRequest.objects.create(name="Fernly", domain="fernly.example", email="owner@fernly.example")
    week = Week.of(Window.objects.public().last().published_at)
    monkeypatch.setattr(Week, "has_ended", True)
    return values_of(
        PUBLIC,
        industry.current_questions().questions()[0].pk,
        **{f"{start}/key": [week.key] for start in ("weekly", "findings")},
        **{"studies/slug": ["spring"], "data/name": list(TABLES), "findings/name": list(FINDINGS)},
        token=[audit.token, asked.token],
        suffix=["json", "csv"],
        table=list(COLUMNS),
    )


def test_a_private_industry_changes_no_byte_that_the_public_can_get(client, command, tmp_path, public_values):
    question_ids = {PUBLIC: public_values["question_id"][0], CLIENT: next_question_id()}
    found = urls(public_values, values_of(CLIENT, question_ids[CLIENT]))

    def everything(folder):
        return (
            visit(client, found) | call_tools(client, question_ids) | export_all(command, tmp_path / folder)
        )

    before = everything("before")
    unopened = {route for route in found.keys() - opened(found, before) if route[0] not in NO_PAGE}
    assert {name for name, _ in unopened} == ONLY_FOR_CLIENTS, f"No test URL opens these: {unopened}"

    private = build(CLIENT)
    assert private.questions.filter(pk=question_ids[CLIENT]).exists()
    reports.request(Brand.objects.get(slug="fernly").listings.get().industry)
    reports.compute_due()
    # The client reads first, so that anything it could leave in a cache is there.
    own = {route: found[route] for route in found if route[0] in CLIENT_ROUTES}
    visit(
        client,
        {route: [url for url in own[route] if "?" not in url] for route in own},
        f"/private/{private.secret}",
    )
    after = everything("after")
    assert client.get("/")["X-Cache"] == "hit"
    assert_same(before, after)
    after |= visit(client, {"unsubscribe": [f"/unsubscribe/{private.recipients.get().token}/"]})
    assert_unmarked(after, CLIENT, private.secret)


def test_a_client_gets_only_their_own_and_cannot_tell_that_there_are_others(client, transactional_db):
    private = build(CLIENT)
    prefix, first = f"/private/{private.secret}", private.current_questions().questions()[0].pk
    found = urls(
        values_of(CLIENT, first),
        values_of(OTHER, next_question_id()),
        values_of(PUBLIC, next_question_id() + 3),
    )
    before = visit(client, found, prefix)
    assert opened(found, before) == {route for route in found if route[0] in CLIENT_ROUTES}
    shown = b"".join(body for url, (*_, body) in before.items() if "?" not in url).decode()
    for text in (
        "zorvathy days",
        "Zorvath Tin",
        "zorvath lovers",
        "zorvath tea",
        "products/zorvath",
        "zorvathish.",
        "Wrote of zorvath",
    ):
        assert text in shown  # or the other test would prove little

    other, _ = build(OTHER), build(PUBLIC)
    reports.request(private)
    reports.compute_due()
    for url in ("/", "/brands/fernly/", "/methodology/", other.get_absolute_url()):
        assert client.get(url).status_code == 200
    after = visit(client, found, prefix)
    assert_same(before, after)
    assert_unmarked(after, OTHER, PUBLIC, other.secret)
