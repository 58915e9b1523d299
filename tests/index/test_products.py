"""Products from end to end: a saved reply or a scan, the store's feed, the command and the pages."""

import csv
import io
import json
from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from audits import products
from audits.exports import audit_data
from index.method.products.cards import card_line, card_of
from index.models import Answer, Assistant, Brand, Feed, NamedProduct, Window
from index.products import extracting
from index.products.recent import brand_problems
from index.products.search import find_products
from index.windows.bundles import bundle_data
from index.windows.purging import purge
from scans.assistants.app_cards import AI_MODE_CARDS, cards_in
from tests.audits.building import made_audit
from tests.data import shared
from tests.factories import make_industry, make_window
from tests.index.method.test_products import item, products_of
from tests.shortlist.site.pages import HOSTILE, Html, record_verdict
from verification.feeds import FeedReading, record_feed

pytestmark = pytest.mark.django_db
CARD = card_of("Fernly Daypack", "Bagmart", 77, "USD", "https://bagmart.example/p/1")


def stock(domain, items, at=None):
    feed, _ = Feed.objects.get_or_create(domain=domain, defaults={"requested_at": timezone.now()})
    reading = FeedReading(products=products_of(items), host=domain, currency="USD", complete=True)
    record_feed(feed=feed, reading=reading, at=at)
    extracting.extract_due()


def rows_of(text, *names):
    return [tuple(row[name] for name in names) for row in csv.DictReader(io.StringIO(text))]


@pytest.fixture
def bags():
    industry = make_industry("bags", questions=1)
    text = f"The Fernly Weekender costs $129.\n\n{card_line(CARD)}"
    window = make_window(industry, {"chatgpt": [text]}, cards=[CARD])
    stock("fernly.example", [item("Weekender", 148), item("Daypack", available=False)], window.started_at)
    return window


@pytest.fixture
def luggage(command, settings):
    settings.READ_FEEDS = False
    assert command("load", shared("products/brands.csv"), shared("products/questions.csv")).code == 0
    for domain in ("fernly.example", "mossvale.example"):
        record_verdict(domain, "shopify")


@pytest.mark.parametrize(
    ("name", "brands", "retrieved", "want"),
    [
        (
            "chatgpt-app",
            ["fernly", "mossvale"],
            ["unread.example"],
            [
                ("fernly", "The Carry-On", "true", "275.0", ""),
                ("mossvale", 'Driftlite® 5 21" Carry-On Spinner', "true", "148.0", "price"),
                ("fernly", "The Weekender", "false", "195.0", "sold_out"),
                ("", "", "", "", ""),
            ],
        ),
        (
            "ai-mode",
            ["mossvale", "fernly"],
            [],
            [
                ("mossvale", "Driftlite® 6 Carry-On Spinner", "true", "199.0", ""),
                ("fernly", "The Bigger Carry-On", "false", "295.0", ""),
                ("", "", "", "", ""),
            ],
        ),
    ],
)
def test_a_saved_reply(luggage, command, name, brands, retrieved, want):
    Assistant.objects.update(public=True)
    ran = command("ingest", shared(f"products/{name}.json"), "--industry", "luggage")
    assert ran.code == 0
    assert "ignored" not in ran.err
    answer = Answer.objects.get()
    for domain in ("fernly.example", "mossvale.example"):
        stock(domain, json.loads(shared(f"products/{domain}.json").read_text())["products"], answer.asked_at)

    assert answer.window.key == "2026-11-12"
    assert [mention.entry.slug for mention in answer.mentions.all()] == brands
    assert [source["domain"] for source in answer.citations] == ["triplab.example", *retrieved]
    assert [answer.text.count(card["title"]) for card in answer.cards] == [1] * len(want)
    assert answer.text.count("Bagmart") == 1
    assert "Holiday" not in answer.text
    assert bundle_data(answer.window)["answer_records"][0]["cards"] == answer.cards
    listed = command("products", "luggage", "--format", "csv").out
    assert rows_of(listed, "slug", "product", "own_store", "store_price", "problem") == want


def test_saved_replies_may_share_a_file_and_a_failed_one_is_an_error(luggage, command, tmp_path):
    good, failed = (json.loads(shared(f"products/{n}.json").read_text()) for n in ("chatgpt-app", "ai-mode"))
    failed["tasks"][0]["status_code"] = 40101
    (tmp_path / "failed.json").write_text(json.dumps(failed))
    assert "Status 40101" in command("ingest", tmp_path / "failed.json", "--industry", "luggage").err
    (tmp_path / "saved.jsonl").write_text(f"{json.dumps(good)}\n{json.dumps(failed)}", encoding="utf-16")
    assert "1 answer, 1 error" in command("ingest", tmp_path / "saved.jsonl", "--industry", "luggage").out
    assert Answer.objects.get().searches.queries == ["best carry on luggage reviews"]


def test_a_saved_reply_with_no_task_is_named(command, tmp_path):
    (tmp_path / "saved.json").write_text('{"status_code": 40100, "tasks": null}')
    assert "has no task. Its status is 40100" in command("ingest", tmp_path / "saved.json").err


def test_any_answers_file_may_give_cards(command, tmp_path):
    make_industry("bags", questions=["Which bag?"], open=True)
    row = {"industry": "bags", "question": "Which bag?", "assistant": "app", "text": "One idea."}
    (tmp_path / "a.json").write_text(json.dumps(row | {"cards": ["Daypack"]}))
    assert '"cards" must be a list of objects' in command("ingest", tmp_path / "a.json").err
    (tmp_path / "a.json").write_text(json.dumps(row | {"cards": [CARD]}))
    assert command("ingest", tmp_path / "a.json").code == 0
    assert Answer.objects.get().text == "One idea.\n\n- Fernly Daypack · $77 · Bagmart"
    assert NamedProduct.objects.get().entry.slug == "fernly"


def test_the_pages_show_products_and_dated_problems(bags, client):
    question = bags.question_set.questions()[0].pk
    answer = f"{bags.get_absolute_url()}answers/{question}/chatgpt/"
    lists = ["/industries/bags/products/", "/brands/fernly/"]
    for path in [*lists, answer, f"/industries/bags/questions/{question}/", "/search/?q=fernly+weekenders"]:
        assert "https://fernly.example/products/weekender" in Html(client.get(path).text).links, path
    for path in lists:
        page = Html(client.get(path).text)
        assert "quoted $129 for Weekender on March 2, 2026. The store’s nearest price on March 2" in page.text
        assert "named Daypack on March 2, 2026. It was sold out at the store on March 2, 2026." in page.text
        assert page.row("Daypack")[-1] == "Bagmart (1)"
        assert answer in page.links
    assert "is not in the index" not in client.get("/search/?q=weekender").text
    assert rows_of(client.get("/findings/own-store.csv").text, "own_store_cards", "cards") == [("0", "1")]
    assert [p.problem for p in brand_problems(Brand.objects.get(slug="fernly"), bags)] == [
        "price",
        "sold_out",
    ]


@pytest.mark.parametrize("how", ["withheld", "purged"])
def test_text_that_is_not_public_shows_no_product(bags, client, command, how):
    if how == "purged":
        purge(assistant=Assistant.objects.get(slug="chatgpt"))
        assert (Answer.objects.get().cards, NamedProduct.objects.count()) == ([], 0)
    else:
        Assistant.objects.update(public=False)
    question = bags.question_set.questions()[0].pk
    paths = [
        *("/industries/bags/products/", "/brands/fernly/", "/search/?q=fernly", "/data/products.csv"),
        *(f"/industries/bags/questions/{question}/", f"{bags.get_absolute_url()}answers/{question}/chatgpt/"),
    ]
    shown = [client.get(path).getvalue().decode() for path in paths]
    shown += [json.dumps(bundle_data(bags)), command("products", "bags", "--format", "json").out]
    assert not [text for text in shown if "Daypack" in text or "Bagmart" in text]


def test_a_card_stays_text(client):
    card = card_of(f"=Fernly {HOSTILE} [a](https://far.example/)", HOSTILE, 5, "USD", "javascript:alert(1)")
    make_window(make_industry("bags", questions=1), {"chatgpt": [card_line(card)]}, cards=[card])
    extracting.extract_due()
    assert card["url"] is None
    for path in ("/industries/bags/products/", "/brands/fernly/"):
        page = Html(client.get(path).text)
        assert HOSTILE in page.text
        assert not page.all("img", src="x")
    assert "'=Fernly" in client.get("/data/products.csv").getvalue().decode()


def test_a_later_feed_does_not_rewrite_what_was_compared(bags):
    stock("fernly.example", [item("Weekender", 129)], bags.started_at + timedelta(weeks=1))
    extracting.request([bags])
    extracting.extract_due()
    assert sorted(bags.products.values_list("problem", flat=True)) == ["price", "sold_out"]


def test_an_old_answer_gets_products_but_no_problem():
    window = make_window(make_industry("bags", questions=1), {"chatgpt": ["Fernly Weekender ($129)"]})
    stock("fernly.example", [item("Weekender", 148, available=False)])
    assert list(window.products.values_list("product", "problem")) == [("Weekender", "")]


@pytest.mark.parametrize("cards", [[], None])
def test_published_cards_never_change(bags, cards):
    with pytest.raises(IntegrityError), transaction.atomic():
        Answer.objects.update(cards=cards)


def test_an_answer_from_before_cards_keeps_its_bundle():
    window = make_window(make_industry(questions=1), {"chatgpt": ["Fernly."]}, cards=None)
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    assert "cards" not in bundle_data(window)["answer_records"][0]


def test_a_scan_of_an_app_finds_products_and_reads_pages(simulator, command, client, settings):
    from simulator import world

    settings.FOLLOW_UPS = []
    command("load", world.HERE / "catalog" / "coffee.toml")
    assert command("scan", "coffee", "--assistants", "chatgpt-app", "--yes").code == 0
    cards = [card for answer in Window.objects.get().answers.all() for card in answer.cards]
    assert len(cards) == NamedProduct.objects.exclude(product="").count() > 30
    assert set(NamedProduct.objects.values_list("problem", flat=True)) == {"", "price", "sold_out"}
    assert "shelfmart" not in client.get("/data/citations.csv").getvalue().decode()
    assert "but not Kettlewick," in client.get("/brands/kettlewick/").text
    assert "problems:" in command("products", "coffee", "--refresh").out


def test_an_audits_fixes_name_the_products_concerned(bags):
    product = products.find_product("fernly")
    price, sold_out = audit_data(made_audit(product, standing=products.standing_of(product)))["fixes"]
    assert "Weekender (https://fernly.example/products/weekender)" in price["fix"]
    assert "quoted $129 for Weekender on March 2, 2026" in price["evidence"]
    assert "sold out: Daypack (https://fernly.example/products/daypack)" in sold_out["fix"]


def test_search_reads_the_names_once_and_follows_a_new_feed(bags, django_assert_num_queries):
    assert [product.latest.name for product in find_products("fernly")] == ["Daypack", "Weekender"]
    with django_assert_num_queries(2) as run:
        assert find_products("kettle") == []
    assert not any("namedproduct" in query["sql"] for query in run.captured_queries)

    extracting.request([bags])
    stock("fernly.example", [item("Weekender Bag")], bags.started_at)
    assert [product.latest.name for product in find_products("weekender bag")] == ["Weekender Bag"]
    Assistant.objects.update(public=False)
    assert find_products("weekender") == []


@pytest.mark.parametrize(
    ("price", "want"),
    [
        ({"current": 58, "displayed_price": "$58.00"}, 58),
        ({"current": 58, "displayed_price": "$58.00/mo"}, None),
        ({"current": 58, "displayed_price": "$58.00 for 24 mo."}, None),
        ({"current": None}, None),
        (None, None),
    ],
)
def test_a_monthly_payment_on_a_card_is_not_a_price(price, want):
    (card,) = cards_in({"type": AI_MODE_CARDS, "items": [{"title": "Fernly Daypack", "price": price}]})
    assert card["price"] == want


def test_an_audits_fix_names_the_newest_problems():
    industry, names = make_industry("bags", questions=1), ["Weekender", "Daypack", "Sling", "Satchel"]
    for week, name in enumerate(names):
        at = timezone.now() - timedelta(weeks=4 - week)
        make_window(industry, {"chatgpt": [f"Try the Fernly {name}."]}, at=at)
        stock("fernly.example", [item(title, available=False) for title in names], at)
    product = products.find_product("fernly")
    (fix,) = audit_data(made_audit(product, standing=products.standing_of(product)))["fixes"]
    assert [name for name in names if name in fix["fix"]] == names[1:]
