"""The findings across industries, against counts made by hand."""

import csv
import io
import random
from datetime import timedelta

import time_machine
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.test.utils import CaptureQueriesContext

from index import hooks
from index.method.noise import score_interval
from index.method.shares import added, sums_of
from index.models import Assistant, PooledCounts, Window
from index.windows.publishing import publish
from index.windows.purging import purge
from index.windows.withdrawing import withdraw
from shortlist.site.findings import report
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.shared_rows import built_once

NAMES = ("concentration", "disagreement", "cited-sites", "shopify-share")


def citing(*domains):
    return [{"url": f"https://{domain}/best", "title": "", "domain": domain} for domain in domains]


def table(client, name, columns=7):
    rows = list(csv.reader(io.StringIO(client.get(f"/findings/{name}.csv").text)))
    return [row[:columns] for row in rows[1:]]


@built_once
def industries():
    """Teas has 10 mentions: Fernly 5, Oakwell 2, and Mossgrove, Quietcup and Duskpetal 1 each."""
    teas = make_industry(brands=["Fernly", "Oakwell", "Mossgrove", "Quietcup", "Duskpetal"])
    mistake = make_window(teas, {"chatgpt": ["Quietcup"] * 3}, citations=citing("old.example"))
    answers = {
        "chatgpt": ["Fernly, Oakwell", "Fernly, Mossgrove, Oakwell", "Fernly, Duskpetal"],
        "claude": ["Fernly", "Fernly, Quietcup", None],
    }
    verdicts = {"Oakwell": "not_shopify", "Duskpetal": "unreachable"}
    sources = citing("steeped.example", "blog.steeped.example")
    make_window(teas, answers, verdicts=verdicts, citations=sources)
    withdraw(window=mistake, reason="A mistake.")
    socks = make_industry("socks", brands=["Woolly"], open=True)
    make_window(socks, {"chatgpt": ["Woolly"], "gemini": ["Woolly"]}, citations=citing("knit.example"))
    Assistant.objects.filter(slug="claude").update(public=True)


def test_each_finding_has_its_sentence_chart_and_data(read, client, industries, monkeypatch):
    monkeypatch.setattr(report, "FEW_MENTIONS", 2)
    page = read("/findings/")
    for sentence in (
        "take 83% of its mentions, on average (90% interval: ",
        "That ranges from 80.0% in Teas to 100.0% in Socks.",
        "leaves it out 40% of the time (90% interval: ",
        "That ranges from 0.0% in Socks to 50.0% in Teas.",
        "Oakwell: 2 of 3 by ChatGPT, 0 of 2 by Claude",
        "(tied with 2 more)",
        "The most cited site is steeped.example, in 5 of 6 answers (90% interval: ",
        "The interval of knit.example overlaps with that",
        "Shopify stores get 70% of all mentions",
        "7 of 10 mentions, with 1 awaiting",
        "dated March 2, 2026, to March 9, 2026",
    ):
        assert sentence in page.text
    assert len(page.all("svg")) == 7
    assert {f"/findings/{name}.csv" for name in NAMES} <= set(page.links)
    teas = ["teas", "2026-03-09", "2026-03-09"]
    assert table(client, "concentration")[1] == [*teas, "8", "10", "80.0", "false"]
    assert table(client, "disagreement")[0] == [*teas, "4", "8", "50.0", "false"]
    assert table(client, "shopify-share") == [[*teas, "7", "10", "70.0", "false"]]
    assert table(client, "cited-sites") == [
        ["steeped.example", "2026-03-09", "5", "6", "83.3", "1", "false"],
        ["knit.example", "2026-03-09", "1", "6", "16.7", "1", "false"],
    ]
    assert client.get("/findings/other.csv").status_code == 404


def test_a_share_of_few_mentions_is_marked_and_not_named_as_an_extreme(read, industries, monkeypatch):
    monkeypatch.setattr(report, "FEW_MENTIONS", 3)
    page = read("/findings/")
    assert page.row("Socks")[0].startswith("Socks Few mentions")
    assert "Few mentions" not in page.row("Teas")[0]
    assert "in Socks." not in page.text


def test_withheld_and_purged_answers_cite_nothing(read, client, industries):
    Assistant.objects.filter(slug="claude").update(public=False)
    assert table(client, "cited-sites")[0][:4] == ["steeped.example", "2026-03-09", "3", "4"]
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    assert table(client, "cited-sites") == []
    text = read("/findings/").text
    assert "No answer that we may show cites a site." in text
    assert "leaves it out 40% of the time" in text


def test_simulated_rankings_are_never_pooled_with_real_ones(read, client, industries):
    before = [table(client, name) for name in NAMES]
    window = make_window(make_industry("hats", brands=["Brim"]), {"chatgpt": ["Brim"]}, published=False)
    Window.objects.filter(pk=window.pk).update(simulated=True)
    publish(window=window)
    assert [table(client, name) for name in NAMES] == before
    assert "Simulated rankings are left out: Hats." in read("/findings/").text


def test_findings_without_the_data_for_them_say_so(read, client):
    assert "No ranking has been published yet" in read("/findings/").text
    assert [table(client, name) for name in NAMES] == [[]] * 4
    make_window(make_industry(), {"chatgpt": ["Nobody."]})
    text = read("/findings/").text
    for words in ("No answer names a brand", "This needs two assistants", "We cannot say"):
        assert words in text


def publish_week(industry, week):
    """Week 0 is 2026-W10. Its three answers cite week0.example and steady.example."""
    at = FIRST_DAY + timedelta(weeks=week)
    with time_machine.travel(at):
        sources = citing(f"week{week}.example", "steady.example")
        return make_window(
            industry, {"chatgpt": ["Fernly", "Fernly, Oakwell", "No."]}, at=at, citations=sources
        )


def sites(client, week=""):
    return {row[0].removesuffix(".example"): int(row[2]) for row in table(client, f"{week}cited-sites")}


def test_the_last_four_windows_are_pooled_and_a_week_keeps_its_findings(read, client, db):
    teas = make_industry()
    windows = [publish_week(teas, week) for week in range(2)]
    cited = client.get("/findings/2026-W11/cited-sites.csv").text
    windows += [publish_week(teas, week) for week in range(2, 5)]
    assert client.get("/findings/2026-W11/cited-sites.csv").text == cited
    assert sites(client, "2026-W11/") == {"steady": 6, "week0": 3, "week1": 3}
    assert sites(client) == {"steady": 12, "week1": 3, "week2": 3, "week3": 3, "week4": 3}
    low, high = score_interval([4, 8], [4, 8])
    assert table(client, "shopify-share", None) == [
        [
            *("teas", "2026-03-30", "2026-03-30", "12", "12", "100.0", "false"),
            str(low),
            str(high),
            "4",
            "2026-03-09",
        ]
    ]
    page = read("/findings/2026-W11/")
    assert "6 answers by AI assistants, in 2 recent rankings of 1 industry" in page.text
    assert {"/findings/2026-W10/", "/findings/2026-W12/", "/findings/2026-W11/cited-sites.csv"} <= set(
        page.links
    )

    withdraw(window=windows[1], reason="A mistake.")
    assert sites(client, "2026-W11/") == {"steady": 3, "week0": 3}
    assert sites(client) == {"steady": 12, "week0": 3, "week2": 3, "week3": 3, "week4": 3}
    purge(assistant=Assistant.objects.get(slug="chatgpt"), before=windows[2].date)
    assert sites(client, "2026-W12/") == {"steady": 3, "week2": 3}
    assert "week0" not in str(list(PooledCounts.objects.values_list("counts")))


def test_only_a_week_that_has_ended_has_a_page(read, db):
    publish_week(make_industry(), 0)
    with time_machine.travel(FIRST_DAY + timedelta(weeks=1)):
        assert "/findings/2026-W10/" in read("/findings/").links
        for key in ("2026-W09", "2026-W11", "2026-W99", "0000-W01", "0001-W01", "9999-W52"):
            read(f"/findings/{key}/", 404)
            read(f"/findings/{key}/cited-sites.csv", 404)


def test_stored_counts_spare_the_answers_and_are_filled_in_unasked(client, db):
    def reads_answers(address):
        with CaptureQueriesContext(connection) as queries:
            assert "steady.example" in client.get(address).text
        return any("index_answer" in query["sql"] for query in queries)

    teas = make_industry()
    for week in range(2):
        publish_week(teas, week)
    addresses = ("/findings/", "/findings/2026-W10/")
    assert [reads_answers(address) for address in addresses] == [False, False]
    PooledCounts.objects.all().delete()
    assert [reads_answers(address) for address in addresses] == [True, True]
    emit_post_migrate_signal(0, False, "default")
    assert [reads_answers(address) for address in addresses] == [False, True]
    hooks.schedule_ticked()
    assert [reads_answers(address) for address in addresses] == [False, False]


def test_an_interval_from_sums_is_that_of_a_score():
    rng = random.Random(1)
    for _ in range(100):
        totals = [rng.randint(1, 12) for _ in range(rng.randint(2, 30))]
        questions = [(rng.randint(0, total), total) for total in totals]
        pooled = added([sums_of(questions[:1]), sums_of(questions[1:])])
        assert pooled.interval == score_interval([part for part, _ in questions], totals)


def test_an_import_anywhere_in_the_pool_is_disclosed(read, db):
    teas = make_industry()
    make_window(teas, {"chatgpt": ["Fernly"]})
    assert "imported answers" not in read("/findings/").text
    for kind in (Window.Kind.IMPORT, Window.Kind.SCAN):
        make_window(teas, {"chatgpt": ["Fernly"]}, kind=kind)
    assert "They include imported answers" in read("/findings/").text
