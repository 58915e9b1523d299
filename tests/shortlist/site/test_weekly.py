"""The weekly edition, and each brand's feed."""

from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pyromark
import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from index.catalog import edits
from index.models import Assistant, Brand, Industry, Window
from index.windows.publishing import publish
from index.windows.purging import purge
from shortlist.site.weekly.weeks import Week
from tests.catalog import edit_catalog
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.shared_rows import built_once
from tests.shortlist.site.pages import Html

BEFORE = ["Fernly."] * 8 + ["Fernly or Mossgrove.", "Nobody."]
AFTER = ["Oakwell, Fernly."] * 8 + ["Oakwell, Fernly or Mossgrove.", "Oakwell."]
FEED = "/weekly/feed.xml"


def publish_at(moment, industry, texts, *, at=None, **options):
    with time_machine.travel(moment, tick=False):
        return make_window(industry, {"chatgpt": texts}, at=at or moment, **options)


def entries(client, url):
    response = client.get(url)
    assert response.status_code == 200
    found = ElementTree.fromstring(response.content).iterfind("{*}entry")
    return [{child.tag.partition("}")[2]: child.text for child in entry} for entry in found]


def markdown_as_html(client, url):
    return Html(pyromark.html(client.get(url).text, options=pyromark.Options.ENABLE_STRIKETHROUGH))


@built_once
def teas():
    """Weeks 10 to 14 of 2026. Oakwell arrives in week 12, with a new model, and stays."""
    industry = make_industry(questions=10)
    for week, texts in enumerate([BEFORE, BEFORE, AFTER, AFTER, AFTER]):
        model = "model-2" if texts is AFTER else "model-1"
        publish_at(FIRST_DAY + timedelta(weeks=week), industry, texts, model=model)
    return industry


def test_an_edition_reports_what_changed_and_links_to_the_evidence(read, teas):
    page = read("/weekly/2026-W12/")
    for sentence in (
        "March 16 to 22, 2026 Oakwell jumps in Teas",
        "Oakwell was named in 10 of 10 answers in Teas, a real gain since March 9, 2026.",
        "Oakwell leads Teas, named in 10 of 10 answers. Fernly led before. Its gain is more than chance explains.",
        "Oakwell ranks 1st in Teas",
        "ChatGPT’s model changed from model-1 to model-2. See Teas, March 16, 2026.",
    ):
        assert sentence in page.text
    assert "Lasting movers" not in page.text
    assert "/industries/teas/2026-03-16/answers/?brand=oakwell" in page.links
    for link in {link.partition("#")[0] for link in page.links if link.startswith(("/ind", "/weekly"))}:
        read(link)


def test_a_lasting_change_is_news_once(read, teas):
    page = read("/weekly/2026-W13/")
    assert "Oakwell is up 100 points in Teas" in page.text
    assert "It was named in 100.0% of answers, compared with 0.0% before." in page.text
    assert "/industries/teas/2026-03-23/changes/?last=2" in page.links
    assert not any(words in page.text for words in ("New leaders", "New brands", "earlier trend"))


def test_a_trend_that_goes_on_says_so(read, db):
    industry = make_industry(questions=30)
    for week, named in enumerate([0, 0, 10, 20, 30]):
        texts = ["Fernly, Oakwell"] * named + ["Fernly"] * (30 - named)
        publish_at(FIRST_DAY + timedelta(weeks=week), industry, texts)
    assert "This continues an earlier trend." in read("/weekly/2026-W14/").text


def test_quiet_weeks_say_so(read, client, teas):
    assert "Our first ranking in Teas" in read("/weekly/2026-W10/").text
    quiet = read("/weekly/2026-W11/").text
    assert "A quiet week We published 1 ranking" in quiet
    assert "no change beyond chance" in quiet
    with time_machine.travel(datetime(2026, 5, 1, tzinfo=UTC)):
        assert "We published no ranking this week." in read("/weekly/2026-W15/").text
        assert entries(client, FEED)[0]["id"].endswith("/weekly/2026-W14/")


def test_a_week_gets_its_page_and_feed_entry_only_once_it_has_ended(read, client, teas):
    sunday = datetime(2026, 4, 5, 23, 59, 59, tzinfo=UTC)
    with time_machine.travel(sunday, tick=False):
        assert "The week so far" in read("/weekly/").text
        assert "March 30 to April 5, 2026, so far" in client.get("/weekly/latest.md").text
        assert "once it has ended" in read("/weekly/2026-W14/", 404).text
        assert "2026-W14" not in client.get(FEED).text + client.get("/sitemap.xml").text
    with time_machine.travel(sunday + timedelta(minutes=2)):
        assert "/weekly/2026-W14/" in read("/weekly/").links
        assert "so far" not in read("/weekly/2026-W14/").text
        assert entries(client, FEED)[0]["published"] == "2026-04-06T00:00:00+00:00"
        assert "/weekly/2026-W14/" in client.get("/sitemap.xml").text
    for key in ("2026-W09", "2026-W00", "2025-W53", "0000-W01", "9999-W52", "2026-W1", "2026-w12"):
        read(f"/weekly/{key}/", 404)
        read(f"/weekly/{key}.md", 404)


def test_weeks_are_iso_weeks_in_utc():
    sunday_in_new_york = datetime(2027, 1, 3, 18, 59, tzinfo=timezone(timedelta(hours=-5)))
    week = Week.of(sunday_in_new_york)
    assert (week.key, week.dates) == ("2026-W53", "December 28, 2026, to January 3, 2027")
    assert Week.of(sunday_in_new_york + timedelta(minutes=1)) == Week.from_key("2027-W01")


def test_nothing_that_happens_later_changes_an_edition(read, client, teas):
    def copies():
        keys = [f"2026-W{week}" for week in range(10, 15)]
        return [client.get(f"/weekly/{key}.md").text for key in keys], entries(client, FEED)[-5:]

    with time_machine.travel(datetime(2026, 5, 1, tzinfo=UTC)):
        before = copies()
        later = datetime(2026, 4, 8, tzinfo=UTC)
        Brand.objects.filter(slug="oakwell").update(name="Oakwell Estates")
        edit_catalog(
            edits.Merge(brands=[Brand.objects.get(slug="oakwell")], into=Brand.objects.get(slug="mossgrove"))
        )
        purge(assistant=Assistant.objects.get(slug="chatgpt"))
        publish_at(later, teas, BEFORE, at=FIRST_DAY + timedelta(weeks=4))
        publish_at(later, make_industry("socks", brands=["Woolly"]), ["Woolly"], at=FIRST_DAY)
        assert copies() == before
        for link in markdown_as_html(client, "/weekly/2026-W12.md").links:
            assert client.get(link, follow=True).status_code == 200, link
        text = read("/weekly/2026-W15/").text
        assert "Socks, March 2, 2026: Named in 1 of 1" in text
        assert "Fernly leads Teas (as of March 30, 2026)" in text


def test_a_brand_that_returns_or_absorbs_another_is_not_new(read, db):
    industry = make_industry(brands=["Fernly", "Oakwell", "Mossgrove", "Quietcup"])
    publish_at(FIRST_DAY, industry, ["Fernly, Oakwell", "Fernly, Mossgrove"])
    publish_at(FIRST_DAY + timedelta(weeks=1), industry, ["Fernly", "Fernly"])
    edit_catalog(
        edits.Merge(brands=[Brand.objects.get(slug="mossgrove")], into=Brand.objects.get(slug="quietcup"))
    )
    publish_at(FIRST_DAY + timedelta(weeks=2), industry, ["Fernly, Oakwell", "Fernly, Quietcup"])
    assert "A quiet week" in read("/weekly/2026-W12/").text


def test_a_lead_that_changes_hands_and_back_within_a_week_is_not_news(read, db):
    industry = make_industry()
    one, other = ["Fernly", "Fernly", "Oakwell"], ["Fernly", "Oakwell", "Oakwell"]
    for days, texts in ((0, one), (7, other), (8, one), (14, other)):
        publish_at(FIRST_DAY + timedelta(days=days), industry, texts)
    text = read("/weekly/2026-W11/").text
    assert "A quiet week" in text
    assert "The latest of 2 rankings published this week." in text
    assert "Fernly led before. The change in its score could be chance" in read("/weekly/2026-W12/").text


def test_the_feed_and_the_markdown_hold_the_full_text_with_absolute_links(read, client, teas, settings):
    settings.DISCLOSURE = "We sell tea."
    body = read("/weekly/2026-W12/").text.partition("Sudden moves")[2].partition("Earlier:")[0].strip()
    entry = next(entry for entry in entries(client, FEED) if "W12" in entry["id"])
    for copy in (Html(entry["content"]), markdown_as_html(client, "/weekly/2026-W12.md")):
        assert body in copy.text
        assert "We sell tea." in copy.text
        assert {urlsplit(link).netloc for link in copy.links} == {"127.0.0.1:8000"}
        assert "imulated" not in copy.text


@pytest.mark.parametrize(
    "name", ["<b>A</b> [x](//y) *z* `c` ~~d~~ &amp;", "1. First", "- Dash!", "> {{ q }} www.far.example\x0b"]
)
def test_names_stay_text_in_every_copy(client, db, name):
    industry = make_industry()
    publish_at(FIRST_DAY, industry, ["Fernly"])
    Industry.objects.update(name=name)
    brand = Brand.objects.get(slug="oakwell")
    brand.aliases.create(text="Oakwell")
    Brand.objects.filter(pk=brand.pk).update(name=name)
    publish_at(FIRST_DAY + timedelta(weeks=1), industry, ["Oakwell"])
    shown = name.strip()
    entry = entries(client, FEED)[0]
    for copy in (Html(entry["content"]), markdown_as_html(client, "/weekly/2026-W11.md")):
        assert f"{shown} leads {shown}" in copy.text.replace("\ufffd", "")
        assert {tag for tag, _ in copy.tags} <= {"h1", "h2", "p", "ul", "li", "a"}
        assert len(copy.all("ul")) == len(copy.all("h2"))
    assert not any(raw in client.get("/weekly/2026-W11.md").text for raw in ("{{", "www.far"))
    assert entries(client, "/brands/oakwell/feed.xml")[0]["title"].startswith(shown)


def test_simulated_rankings_say_so_in_every_copy(read, client, db):
    with time_machine.travel(FIRST_DAY):
        window = make_window(make_industry(), {"chatgpt": ["Fernly"]}, published=False)
        Window.objects.update(simulated=True)
        publish(window=window)
    [entry], [own] = entries(client, FEED), entries(client, "/brands/fernly/feed.xml")
    markdown = client.get("/weekly/2026-W10.md").text
    for text in (read("/weekly/").text, markdown, entry["content"], entry["summary"], own["summary"]):
        assert "Simulated data" in text
    assert entry["title"].endswith("(simulated)")
    assert own["title"].endswith("(simulated)")
    publish_at(FIRST_DAY, make_industry("socks", brands=["Woolly"]), ["Woolly"])
    mixed = client.get("/weekly/2026-W10.md").text
    assert "Teas (simulated), March 2" in mixed
    assert "Socks, March 2" in mixed
    assert "Simulated data" not in mixed


def test_an_empty_site_has_an_edition_page_and_an_empty_feed(read, client):
    assert "We published no ranking this week." in read("/weekly/").text
    assert entries(client, FEED) == []
    read("/weekly/2026-W10/", 404)


def test_the_feeds_take_a_fixed_number_of_queries(client, teas):
    for url in (FEED, "/brands/oakwell/feed.xml"):
        with CaptureQueriesContext(connection) as captured:
            assert len(entries(client, url)) == 5
        assert len(captured) <= 4


def test_a_brands_feed_has_its_result_in_each_ranking(read, client, teas):
    url = "/brands/oakwell/feed.xml"
    assert url in read("/brands/oakwell/").links
    found = entries(client, url)
    assert found[2]["title"] == "Oakwell is No. 1 in Teas, March 16, 2026"
    assert found[2]["summary"].startswith("Named in 10 of 10 answers, for a score of 100.0.")
    assert "real gain" in found[2]["summary"]
    assert "model changed from model-1 to model-2" in found[2]["summary"]
    assert found[4]["title"] == "Oakwell is not ranked in Teas, March 2, 2026"
    assert len({entry["id"] for entry in found}) == 5
    read(found[4]["id"])
    assert client.get("/brands/none/feed.xml").status_code == 404


def test_a_brands_feed_tells_ties_and_missing_scores_and_follows_a_merge(client, db):
    make_window(
        make_industry(), {"chatgpt": ["Fernly, Oakwell, Mossgrove"]}, verdicts={"Mossgrove": "not_shopify"}
    )
    [unscored] = entries(client, "/brands/mossgrove/feed.xml")
    assert "no score, because its store is not on Shopify" in unscored["summary"]
    edit_catalog(
        edits.Merge(brands=[Brand.objects.get(slug="mossgrove")], into=Brand.objects.get(slug="fernly"))
    )
    assert client.get("/brands/mossgrove/feed.xml").url == "/brands/fernly/feed.xml"
    own, absorbed = entries(client, "/brands/fernly/feed.xml")
    assert own["title"].startswith("Fernly is tied for No. 1")
    assert absorbed == unscored
