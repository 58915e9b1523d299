"""Reading stores' feeds and cited pages. The real fetcher runs, on replies that each test sets up."""

import json
from datetime import timedelta

import httpx
import pytest
from django.utils import timezone

from audits import products
from audits.exports import audit_data
from index.jobs.work import drain
from index.models import Brand, CitedPage, Extraction, Feed
from index.products import extracting
from index.sources.readings import own_shares, pages_naming_rivals
from tests.audits.building import made_audit
from tests.factories import make_industry, make_window
from tests.index.method.test_products import item
from tests.shortlist.site.pages import Html
from verification import cited_pages, feeds, stores
from verification.connection import Connector
from verification.fetcher import Fetcher
from verification.replies import FetchedPage

pytestmark = pytest.mark.django_db
FEED = "https://fernly.example/products.json?limit=250&page={}"
FILLER = "<p>We tested them for weeks. </p>" * 20


class Web(dict):
    """Each URL's body, or its status, headers and body. Any other is a 404."""

    def __init__(self):
        self.asked = []

    def request(self, url, route, headers, max_bytes, deadline):
        self.asked.append(str(url))
        reply = self.get(str(url), (404, {}, ""))
        status, sent, text = (200, {}, reply) if isinstance(reply, str) else reply
        body = text.encode()
        return FetchedPage(
            str(url), status, httpx.Headers(sent), frozenset(), body[:max_bytes], len(body) > max_bytes
        )


@pytest.fixture
def web(monkeypatch):
    pages, fetcher = Web(), Fetcher(user_agent="test", origin="http://127.0.0.1:9200")
    monkeypatch.setattr(Connector, "request", staticmethod(pages.request))
    monkeypatch.setattr(stores, "fetcher", lambda: fetcher)
    return pages


def feed_page(first, count):
    return json.dumps({"products": [item(f"Bag {n}", id=n) for n in range(first, first + count)]})


def publish(industry, text="Fernly Bag 1 ($50)", **fields):
    window = make_window(industry, {"chatgpt": [text]}, at=timezone.now(), **fields)
    for work in (feeds.FeedReads(), cited_pages.PageReads(), extracting.Extractions()):
        drain(work, "all", stop=lambda: False)
    return window


@pytest.mark.parametrize(
    ("path", "body"),
    [("cart.js", '{"currency": "USD"}'), ("", 'Shopify.currency = {"active":"USD","rate":"1.0"};')],
)
def test_the_feed_of_a_named_shopify_brand_is_read_once_a_week(web, path, body):
    web |= {FEED.format(1): feed_page(0, 250), FEED.format(2): feed_page(250, 3)}
    web[f"https://fernly.example/{path}"] = body
    industry = make_industry(questions=1)
    window = publish(industry, "Fernly Bag 252 ($50), or Oakwell.", verdicts={"Oakwell": "not_shopify"})
    assert window.products.get().problem == "price"
    assert all("fernly" in url for url in web.asked)
    web.asked.clear()
    assert publish(industry).products.get().problem == "price"
    assert web.asked == []
    Feed.objects.update(read_at=timezone.now() - timedelta(weeks=1))
    publish(industry)
    assert FEED.format(1) in web.asked


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 1), ("MAX_BYTES", len(feed_page(0, 250)) + 9)])
def test_a_feed_past_a_limit_names_products_and_claims_nothing(web, monkeypatch, limit, value):
    monkeypatch.setattr(feeds, limit, value)
    web |= {FEED.format(1): feed_page(0, 250), FEED.format(2): feed_page(250, 3)}
    web["https://fernly.example/cart.js"] = '{"currency": "USD"}'
    named = publish(make_industry(questions=1)).products.get()
    assert (named.product, named.problem) == ("Bag 1", "")


@pytest.mark.parametrize(
    ("reply", "is_retried"),
    [
        ((404, {}, ""), False),
        ("<html>Home</html>", False),
        ((301, {"location": "https://buyer.example/products.json"}, ""), False),
        ((429, {"retry-after": "60"}, "local_rate_limited"), True),
        ((503, {}, ""), True),
    ],
)
def test_a_store_with_no_feed_delays_nothing(web, reply, is_retried):
    web |= {FEED.format(1): reply, "https://buyer.example/products.json": feed_page(0, 3)}
    window = publish(make_industry(questions=1))
    feed = Feed.objects.get()
    assert (feed.read_at, bool(feed.failure), bool(feed.due_at)) == (None, True, is_retried)
    assert not Feed.objects.due().exists()
    assert Extraction.objects.get().done_at
    assert not window.products.exists()


def cite(*urls):
    return [{"url": url, "title": "", "domain": httpx.URL(url).host.removeprefix("www.")} for url in urls]


def test_a_brand_is_told_which_pages_name_its_rivals_and_not_it(web, client):
    rivals = f"{FILLER}<p>We like <b>Oakwell</b>.</p><script>Fernly</script>"
    web |= {
        "https://gap.example/a": rivals,
        "https://both.example/a": f"{rivals}<p>Fernly is good too.</p>",
        "https://closed.example/robots.txt": "\ufeffUser-agent: ShortlistBot\nDisallow: /a",
        "https://down.example/robots.txt": (500, {}, ""),
        "https://moved.example/a": (301, {"location": "https://closed.example/a"}, ""),
        "https://empty.example/a": "<div id=app>Oakwell</div>",
        "https://untracked.example/a": (200, {"powered-by": "Shopify"}, rivals),
    }
    names = ("gap", "both", "closed", "down", "moved", "empty", "untracked", "oakwell", "fernly")
    never = ["https://chatgpt.com/?q=tea", "https://oakwell.myshopify.com/a", "https://www.google.com/maps/a"]
    sources = cite(*(f"https://{name}.example/a" for name in names), *never)
    window = publish(make_industry(questions=1), "Oakwell.", citations=sources)

    fernly = Brand.objects.get(slug="fernly")
    assert [(r.page.domain, r.rivals) for r in pages_naming_rivals(fernly, window)] == [
        ("gap.example", ["Oakwell"])
    ]
    product = products.find_product("fernly")
    [fix] = audit_data(made_audit(product, standing=products.standing_of(product)))["fixes"]
    assert "whoever writes https://gap.example/a. That page names your rivals" in fix["fix"]
    assert "https://gap.example/a named Oakwell, and not Fernly." in fix["evidence"]
    assert not {"https://closed.example/a", "https://down.example/a", *never} & set(web.asked)
    assert CitedPage.objects.exclude(failure="").count() == 4
    page = Html(client.get("/brands/fernly/").text)
    assert "It named Oakwell, but not Fernly," in page.text
    assert not {*never, "https://oakwell.example/a", "https://untracked.example/a"} & set(page.links)
    assert own_shares(window, [fernly.pk]) == [(window, 1, 1)]
    assert "1 of 1 public answer cited fernly.example" in page.text


def test_nothing_is_said_of_a_brand_that_was_not_looked_for(web):
    web["https://gap.example/a"] = f"{FILLER} Oakwell and Fernly."
    sources = cite("https://gap.example/a")
    publish(make_industry(brands=["Oakwell"], questions=1), "Oakwell.", citations=sources)
    window = publish(make_industry(brands=["Oakwell", "Fernly"], questions=1), "Oakwell.", citations=sources)
    assert pages_naming_rivals(Brand.objects.get(slug="fernly"), window) == []


def test_pages_are_read_within_a_weekly_limit(web, monkeypatch):
    monkeypatch.setattr(cited_pages, "WEEKLY_LIMIT", 2)
    industry, sources = make_industry(questions=1), cite(*(f"https://guide.example/{n}" for n in range(5)))
    for _ in range(2):
        publish(industry, "Tea.", citations=sources)
    assert CitedPage.objects.count() == 2
    CitedPage.objects.update(requested_at=timezone.now() - timedelta(weeks=1))
    publish(industry, "Tea.", citations=sources)
    assert [url[-1] for url in web.asked if "robots" not in url] == list("0123")


def test_odd_items_do_not_cost_a_store_its_feed(web):
    odd = [
        None,
        item("A", id=2, variants=[]),
        item("B", id=3, handle=None),
        item("C", id=4) | {"title": None},
    ]
    good = item("Salt &amp; Sand <br><em>Tote</em>", vendor=None, options=None)
    web[FEED.format(1)] = json.dumps({"products": [*odd, good]})
    reading = feeds.read_feed("fernly.example", stores.fetcher())
    assert ([product["title"] for product in reading.products], reading.complete) == (
        ["Salt & Sand Tote"],
        True,
    )
