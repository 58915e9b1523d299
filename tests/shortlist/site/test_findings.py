"""The findings across industries, against counts made by hand."""

import csv
import io

from index.models import Assistant, Window
from index.windows.publishing import publish
from index.windows.purging import purge
from shortlist.site.findings import report
from tests.factories import make_industry, make_window
from tests.shared_rows import built_once

NAMES = ("concentration", "disagreement", "cited-sites", "shopify-share")


def citing(*domains):
    return [{"url": f"https://{domain}/best", "title": "", "domain": domain} for domain in domains]


def table(client, name):
    return list(csv.reader(io.StringIO(client.get(f"/findings/{name}.csv").text)))[1:]


@built_once
def industries():
    """Teas has 10 mentions: Fernly 5, Oakwell 2, and Mossgrove, Quietcup and Duskpetal 1 each."""
    teas = make_industry(brands=["Fernly", "Oakwell", "Mossgrove", "Quietcup", "Duskpetal"])
    make_window(teas, {"chatgpt": ["Quietcup"] * 3}, citations=citing("old.example"))
    answers = {
        "chatgpt": ["Fernly, Oakwell", "Fernly, Mossgrove, Oakwell", "Fernly, Duskpetal"],
        "claude": ["Fernly", "Fernly, Quietcup", None],
    }
    verdicts = {"Oakwell": "not_shopify", "Duskpetal": "unreachable"}
    sources = citing("steeped.example", "blog.steeped.example")
    make_window(teas, answers, verdicts=verdicts, citations=sources)
    socks = make_industry("socks", brands=["Woolly"], open=True)
    make_window(socks, {"chatgpt": ["Woolly"], "gemini": ["Woolly"]}, citations=citing("knit.example"))
    Assistant.objects.filter(slug="claude").update(public=True)


def test_each_finding_has_its_sentence_chart_and_data(read, client, industries, monkeypatch):
    monkeypatch.setattr(report, "FEW_MENTIONS", 2)
    page = read("/findings/")
    for sentence in (
        "take 83% of its mentions, on average. That ranges from 80.0% in Teas to 100.0% in Socks.",
        "leaves it out 40% of the time. That ranges from 0.0% in Socks to 50.0% in Teas.",
        "Oakwell: 2 of 3 by ChatGPT, 0 of 2 by Claude",
        "(tied with 2 more)",
        "The most cited site is steeped.example, in 5 of 6 answers.",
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
