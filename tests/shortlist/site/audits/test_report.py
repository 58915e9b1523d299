import csv
import io
import re

import pytest

from audits import lifecycle
from audits.models import Audit, Run
from index.models import Assistant
from scans.models import Call
from tests.audits.building import PARLO, RIVAL, full_audit, made_audit, parlo, work_through

GEMINIS = ("A secret reply", "A secret reason", "gemini query", "gemini source", "gemini-source")


def addresses(audit):
    return [
        audit.path,
        f"{audit.path}?transcripts=open",
        *(f"{audit.path[:-1]}.{end}" for end in ("json", "csv")),
    ]


def test_the_report_has_its_finding_transcripts_and_limits(db, client):
    page = client.get(full_audit().path).text
    for expected in (
        "Assistants picked Parlo Chat in 5 of 12 runs, and Chatterwick in 6.",
        "what the assistant finds on the web favors it less",
        "Take <strong>Chatterwick</strong>.",
        "Searched for “chatgpt query”",
        'href="https://chatgpt-source.example/"',
        "It hides its prices.",
        "Too small to tell from chance",
        "Small sample",
        "1 of the 15 runs failed",
        "differently from the consumer apps",
    ):
        assert expected in page
    assert len(re.findall(r'id="run-\d+"', page)) == 15


def test_every_form_of_it_is_uncached_unindexed_and_gone_once_revoked(db, client):
    audit = full_audit()
    assert len(audit.token) >= 32
    for address in addresses(audit):
        response = client.get(address)
        assert (response.status_code, response["Referrer-Policy"]) == (200, "no-referrer")
        assert "noindex" in response["X-Robots-Tag"] and "no-store" in response["Cache-Control"]
    for public in ("/", "/audits/", "/sitemap.xml", "/llms.txt", "/robots.txt"):
        assert audit.token not in client.get(public).text
    lifecycle.revoke_link(audit=audit)
    assert {client.get(address).status_code for address in [*addresses(audit), "/audits/None/"]} == {404}
    lifecycle.renew_link(audit=audit)
    assert client.get(audit.path).status_code == 404
    assert client.get(Audit.objects.get(pk=audit.pk).path).status_code == 200


def test_text_that_is_not_public_reaches_only_staff(db, client, admin_client):
    audit = full_audit()
    for address in addresses(audit):
        for viewer in (client, admin_client):
            assert [each for each in (*GEMINIS, "org-123") if each in viewer.get(address).text] == []
    staff_copy = f"/admin/audits/audit/{audit.pk}/report/"
    assert all(gemini in admin_client.get(staff_copy).text for gemini in GEMINIS)
    assert client.get(staff_copy).status_code == 302
    Assistant.objects.filter(slug="chatgpt").update(public=False)
    assert "It hides its prices." not in client.get(audit.path).text


def test_the_data_has_the_promised_fields_and_no_formula(db, client):
    audit = full_audit(rival="=Chatterwick")
    data = client.get(f"{audit.path[:-1]}.json").json()
    assert (data["product"], data["pick_rate"], data["considered_rate"]) == (PARLO, 5 / 12, 11 / 12)
    fields = ("agent", "mode", "web", "status", "picked", "considered")
    assert [data["runs"][1][key] for key in fields] == [
        *("chatgpt-no-search", "one_tool", False, "finished", PARLO, [PARLO])
    ]
    rows = list(csv.DictReader(io.StringIO(client.get(f"{audit.path[:-1]}.csv").text)))
    assert (len(rows), rows[0]["picked"]) == (15, "'=Chatterwick")
    assert rows[0]["rejected"] == "Parlo Chat: It hides its prices."


def test_what_models_write_stays_text(db, client):
    hostile = "<script>alert(1)</script>"
    audit = full_audit(
        f"{hostile}\n\n[a](javascript:alert(1)) ![b](https://x.example/b.png)", hostile, hostile
    )
    run = audit.runs.first()
    run.transcript[1]["sources"] = [{"url": "javascript:alert(1)", "title": hostile, "domain": hostile}]
    run.save()
    page = client.get(audit.path).text
    assert [each for each in ("<script>alert", 'href="javascript', "x.example/b.png") if each in page] == []
    assert "&lt;script&gt;alert(1)" in page


@pytest.mark.parametrize(("status", "words"), [("running", "is in progress"), ("failed", "has no result")])
def test_an_unfinished_audit_shows_no_figure_or_vendors_message(db, client, status, words):
    audit = made_audit(status=status, failure="org-123 is over")
    page = client.get(audit.path).text
    assert words in page and "org-123" not in page
    assert client.get(f"{audit.path[:-1]}.json").status_code == 404


def test_an_example_is_listed_until_its_link_is_changed(db, client):
    audit = made_audit()
    lifecycle.list_as_example(audit=audit, listed=True)
    assert 'href="/audits/"' in client.get("/").text
    assert audit.path in client.get("/audits/").text
    lifecycle.renew_link(audit=audit)
    assert f"Audit of {PARLO}" not in client.get("/audits/").text


def test_a_purge_reaches_transcripts_and_every_request_that_quoted_them(only_keys, command, client):
    simulator = only_keys("gemini", "perplexity")
    simulator.answer = lambda provider, question: (
        f"My pick is **{RIVAL}**, says {provider}.\n\n- **{PARLO}**: so thinks {provider}."
    )
    audit = work_through(lifecycle.start_audit(product=parlo()))

    def traces(provider):
        stored = str([*Run.objects.values(), *Call.objects.values("request")])
        return stored.count(f"says {provider}") + stored.count(f"thinks {provider}")

    others, figures = traces("perplexity"), client.get(f"{audit.path[:-1]}.json").json()["field"]
    assert min(traces("gemini"), others) > 0
    assert "nothing to purge" in command("purge", "gemini", "--before", "2020-01-01").out
    assert "5 transcripts of audits" in command("purge", "gemini", "--yes").out
    assert (traces("gemini"), traces("perplexity")) == (0, others)
    assert client.get(f"{audit.path[:-1]}.json").json()["field"] == figures
    assert "This reply has been deleted." in client.get(audit.path).text
