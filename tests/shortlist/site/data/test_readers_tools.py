"""What a reader's own tools get: labels, searches, one industry, a brand's history, feeds and MCP."""

import asyncio
import csv
import io
import json
from datetime import timedelta

import feedparser
import frictionless
import pytest
import time_machine
from django.utils import timezone
from mcp import Client

from index.jobs.work import drain
from index.models import Assistant, Brand, Mention, Searches
from index.windows.purging import purge
from index.windows.withdrawing import withdraw
from stability import reports
from stability.models import Classifier, Label
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import make_hostile

KINDS = {"fernly": "top_choice", "oakwell": "cautioned_against"}


def labeled_window(industry):
    """Fernly is always the top choice and Oakwell cautioned against, by the newer of two classifiers."""
    answers = {"chatgpt": ["Oakwell, Fernly.", "Oakwell.", "Oakwell."], "gemini": ["Secretly, Fernly."]}
    window = make_window(industry, answers)
    pinned = {"assistant": Assistant.objects.get(slug="chatgpt"), "model": "small", "prompt_version": 1}
    old, new = (Classifier.objects.create(industry=industry, **pinned) for _ in range(2))
    for mention in Mention.objects.filter(answer__window=window):
        words = f"words of {mention.answer.member.slug}"
        Label.objects.create(mention=mention, classifier=old, kind="generic_mention", use_case="")
        kind = KINDS[mention.entry.slug]
        Label.objects.create(
            mention=mention, classifier=new, kind=kind, phrase=words, caution=words, use_case=""
        )
    for answer in window.answers.all():
        Searches.objects.create(answer=answer, queries=[f"=words of {answer.member.slug}"])
    return window


@pytest.fixture
def labeled(db):
    return labeled_window(make_industry())


def rows(client, address):
    response = client.get(address)
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(response.getvalue().decode())))


def test_labels_and_searches_leave_out_withheld_purged_and_withdrawn_text(client, labeled):
    def quoted():
        labels, searches = rows(client, "/data/labels.csv"), rows(client, "/data/searches.csv")
        words = {row[column] for row in labels for column in ("best_for", "caution")}
        return len(labels), (words | {row["query"] for row in searches}) - {""}

    assert {row["slug"]: row["label"] for row in rows(client, "/data/labels.csv")} == KINDS
    assert quoted() == (5, {"words of chatgpt", "'=words of chatgpt"})
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    assert quoted() == (5, set())
    Assistant.objects.update(public=True)
    assert quoted() == (5, {"words of gemini", "'=words of gemini"})
    withdraw(window=labeled, reason="A mistake.")
    assert quoted() == (0, set())


def test_an_export_with_fewer_tables_is_replaced_but_no_file_beside_it(command, labeled, tmp_path):
    earlier = {"resources": [{"name": name} for name in ("windows", "scores", "answers")]}
    (tmp_path / "datapackage.json").write_text(json.dumps(earlier))
    (tmp_path / "scores.csv").write_text("old")
    (tmp_path / "labels.csv").write_text("mine")
    assert "labels.csv is not from an earlier export" in command("export", "--all", "-o", tmp_path).err
    (tmp_path / "labels.csv").unlink()
    assert command("export", "--all", "-o", tmp_path).code == 0
    assert frictionless.validate(tmp_path / "datapackage.json").flatten(["message"]) == []


def test_every_table_takes_an_industry(client, labeled):
    labeled_window(make_industry("socks"))
    for table in client.get("/data/datapackage.json").json()["resources"]:
        address = f"/data/{table['path']}"
        socks = [row for row in rows(client, address) if row["industry"] == "socks"]
        assert rows(client, f"{address}?industry=socks") == socks
        assert client.get(f"{address}?industry=hats").status_code == 404


def test_a_brands_history_is_its_rows_of_the_scores_table(client, labeled):
    mistake = make_window(labeled.industry, {"chatgpt": ["Fernly"]})
    make_window(labeled.industry, {"chatgpt": ["Fernly", "No."]})
    make_window(make_industry("socks"), {"chatgpt": ["No."]})
    withdraw(window=mistake, reason="A mistake.")
    scores = [row for row in rows(client, "/data/scores.csv") if row["window"] != mistake.key]
    assert rows(client, "/brands/fernly.csv") == [row for row in scores if row["slug"] == "fernly"]
    history = client.get("/brands/fernly.json?industry=teas").json()["history"]
    assert [(row["date"], row["mentions"], row["score"]) for row in history] == [
        ("2026-03-02", 2, 50.0),
        ("2026-03-16", 1, 50.0),
    ]
    for address in ("/brands/nobody.json", "/brands/fernly.csv?industry=hats"):
        assert client.get(address).status_code == 404

    Brand.objects.filter(slug="oakwell").update(merged_into=Brand.objects.get(slug="fernly"))
    assert client.get("/brands/oakwell.csv?industry=teas").url == "/brands/fernly.csv?industry=teas"
    assert {row["slug"] for row in rows(client, "/brands/fernly.csv")} == {"fernly", "oakwell"}


def test_the_most_named_brand_need_not_be_the_most_recommended(read, labeled):
    address = "/industries/teas/2026-03-02/?view=recommended"
    assert address in read("/industries/teas/").links
    page = read(address)
    assert "Model-labeled" in page.text
    assert (page.row("Fernly")[2:], page.row("Oakwell")[2:]) == (list("2220"), list("3003"))
    assert read(f"{address}&assistant=gemini").row("Fernly")[2:] == list("1110")
    Label.objects.filter(mention__answer__member__slug="gemini").delete()
    assert read(address).row("Fernly") == ["Fernly 1 of 2 labeled", "25", *"2110"]

    drain(reports.Reports(), "all", stop=lambda: False)
    sentence = "Of 3 answers that named Oakwell, 0 shortlisted it, 0 of them as a top choice, and 3 cautioned"
    assert sentence in read("/brands/oakwell/").text
    make_window(labeled.industry, {"chatgpt": ["Oakwell"]})
    assert not any("view=recommended" in link for link in read("/industries/teas/").links)
    withdraw(window=labeled, reason="A mistake.")
    assert "shortlisted it" not in read("/brands/oakwell/").text
    assert "No model’s labels are available" in read(address).text


def test_a_feed_reader_reads_every_feed(client, db):
    brand = make_hostile().results.all()[0].entry.slug
    feeds = {
        "/feed.xml": 2,
        "/industries/traps/feed.xml": 2,
        f"/brands/{brand}/feed.xml": 2,
        "/weekly/feed.xml": 1,
    }
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        for address, count in feeds.items():
            response = client.get(address)
            feed = feedparser.parse(
                response.content, response_headers={"content-type": response["Content-Type"]}
            )
            assert (feed.bozo, feed.version, bool(feed.feed.title)) == (False, "atom10", True)
            assert len({entry.id for entry in feed.entries}) == count
            for entry in feed.entries:
                assert entry.title and entry.updated_parsed
                assert client.get(entry.link).status_code == 200


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_and_calls_each_tool(live_server, client, mode):
    teas = make_industry()
    mistake = make_window(teas, {"chatgpt": ["Mossgrove"]})
    window = labeled_window(teas)
    withdraw(window=mistake, reason="A mistake.")
    question = window.question_set.questions()[0].pk
    calls = {
        "search": {"query": "fernly tea"},
        "ranking": {"industry": "teas"},
        "brand": {"brand": "fernly"},
        "question": {"industry": "teas", "question_id": question},
        "compare": {"brands": ["fernly", "oakwell"]},
    }
    refused = [
        ("ranking", {"industry": "teas", "window": mistake.key}, "withdrawn: A mistake."),
        ("ranking", {"industry": "hats"}, "no published ranking"),
        ("brand", {"brand": "a\x00"}, "brand"),
        ("search", {"query": "a\x00"}, "not text"),
        ("search", {"query": "a" * 301}, "300"),
        ("question", {"industry": "teas", "question_id": 2**50}, "No published ranking asked"),
        ("compare", {"brands": ["fernly", "fernly"]}, "same brand"),
    ]

    async def use():
        async with Client(f"http://127.0.0.1:{live_server.thread.port}/mcp", mode=mode) as mcp:
            tools = (await mcp.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
                calls, True
            )
            for name, arguments, message in refused:
                result = await mcp.call_tool(name, arguments)
                assert result.is_error and message in result.content[0].text
            return {
                name: (await mcp.call_tool(name, given)).structured_content for name, given in calls.items()
            }

    found = asyncio.run(use())
    assert [industry["slug"] for industry in found["search"]["industries"]] == ["teas"]
    assert [(row["slug"], row["score"]) for row in found["ranking"]["ranking"][:2]] == [
        ("oakwell", 75.0),
        ("fernly", 50.0),
    ]
    [standing] = found["brand"]["industries"]
    assert (standing["rank"], standing["model_labeled"]["top_choice"]) == (2, 2)
    assert {row["slug"]: row["mentions"] for row in found["question"]["brands"]} == {
        "fernly": 2,
        "oakwell": 1,
    }
    assert found["compare"]["industries"][0]["questions"][0]["mentions"] == {"fernly": 2, "oakwell": 1}
    assert "Secretly" not in json.dumps(found) and "words of" not in json.dumps(found)
    for data in found.values():
        assert client.get(data["url"]).status_code == 200
