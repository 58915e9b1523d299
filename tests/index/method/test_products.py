import json
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.method.matching import Alias, BrandRules, Matcher
from index.method.products.cards import card_line
from index.method.products.feed import listing_of, merge_colors
from index.method.products.matching import ProductMatcher
from index.method.products.shelf import Shelf
from tests.data import shared
from tests.factories import domain_of

ABOUT, *CASES = map(json.loads, Path(__file__).with_name("product_cases.jsonl").read_text().splitlines())
TODAY = timedelta(0)


def item(title, *prices, available=True, **fields):
    variants = [
        {"id": n, "price": str(price), "available": available} for n, price in enumerate(prices or [100])
    ]
    return {"id": 1, "title": title, "handle": title.lower().replace(" ", "-"), "variants": variants} | fields


def products_of(items):
    return merge_colors(filter(None, map(listing_of, items)))


def matcher_of(feeds, *, retailers=(), currency="USD", complete=True, cards=()):
    return ProductMatcher(
        Matcher(BrandRules(name, (Alias(name),)) for name in feeds),
        {name: domain_of(name) for name in feeds},
        {
            name: Shelf(products_of(items), [name], currency=currency, complete=complete)
            for name, items in feeds.items()
        },
        frozenset(retailers),
        cards,
    )


def card(title, price=None, seller=None, url=None, currency="USD"):
    return {"title": title, "seller": seller, "price": price, "currency": currency, "url": url}


def named(matcher, text):
    return [[f.brand, f.product["title"], f.quote and f.quote.price] for f in matcher.products(text)]


STORES = matcher_of({name: list(map(item, titles)) for name, titles in ABOUT["stores"].items()})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:60])
def test_text_names_its_products_with_their_prices(case):
    assert named(STORES, case["text"]) == case["want"]


def test_the_recorded_cases():
    feeds = {
        name: json.loads(shared(f"products/{domain_of(name)}.json").read_text())["products"]
        for name in ("Fernly", "Mossvale")
    }
    cases = list(map(json.loads, shared("products/cases.jsonl").read_text().splitlines()))
    assert {case["text"]: named(matcher_of(feeds), case["text"]) for case in cases} == {
        case["text"]: [list(want.values()) for want in case["want"]] for case in cases
    }


@pytest.mark.parametrize(
    ("titles", "products"),
    [
        (["Tote in Jet Black", "Tote in Coast", "Tote - Navy"], ["Tote"]),
        (["Tote (Black)", "Tote (Set of 2)", "Tote - Strap"], ["Tote", "Tote (Set of 2)", "Tote - Strap"]),
        (["Tote - 35L - Black", "Tote - 45L - Black"], ["Tote - 35L", "Tote - 45L"]),
        (["Leave in Cream", "Sampler - Black Tea"], ["Leave in Cream", "Sampler - Black Tea"]),
    ],
)
def test_only_colors_are_one_product(titles, products):
    assert [product["title"] for product in products_of(map(item, titles))] == products


def test_a_color_option_names_the_color():
    listed = item("Tote - Dune", options=[{"name": "Color", "values": ["Dune"]}])
    assert listing_of(listed)["title"] == "Tote"


@pytest.mark.parametrize("broken", [item("Tote", "0.00"), item("Tote", "NaN"), item("Tote") | {"title": 5}])
def test_an_item_with_no_title_or_price_is_left_out(broken):
    assert listing_of(broken) is None


FERNLY = [
    item("Weekender", 100, 150),
    item("Daypack", available=False),
    item("Sling - Coast", 40, available=False),
    item("Sling - Dune", 60),
]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Fernly Weekender ($89)", "price"),
        ("Fernly Weekender ($90)", ""),
        ("Fernly Weekender ($165)", ""),
        ("Fernly Weekender ($125)", "price"),
        ("Fernly Weekender ($50–$200)", ""),
        ("Fernly Weekender ($50+)", ""),
        ("Fernly Weekender ($50 and up)", ""),
        ("Fernly Weekender ($50 at Bagmart)", ""),
        ("Fernly Weekender at Bagmart for $50", ""),
        ("Fernly Weekender ($50 at Fernly)", "price"),
        ("[Fernly Weekender](https://bagmart.example/products/a): $50", ""),
        ("[Fernly Weekender](https://fernly.example/products/a): $50", "price"),
        ("[Fernly Weekender](https://guide.example/best-bags): $50", "price"),
        ("Fernly Weekender (C$200)", ""),
        ("Fernly Weekender ($200 AUD)", ""),
        ("Fernly Daypack", "sold_out"),
        ("Fernly Sling Coast ($60)", ""),
    ],
)
def test_problems(text, problem):
    matcher = matcher_of({"Fernly": FERNLY})
    (found,) = matcher.products(text)
    assert matcher.compare(found, TODAY)[1] == problem


@pytest.mark.parametrize(
    ("feed", "days", "problems"),
    [
        ({}, 3, ["price", "sold_out"]),
        ({}, 3.1, ["", ""]),
        ({}, -3.1, ["", ""]),
        ({"complete": False}, 0, ["", ""]),
        ({"currency": ""}, 0, ["", "sold_out"]),
        ({"currency": "CAD"}, 0, ["", "sold_out"]),
    ],
)
def test_a_problem_needs_a_fresh_whole_feed_in_the_same_currency(feed, days, problems):
    matcher = matcher_of({"Fernly": FERNLY}, **feed)
    found = matcher.products("Fernly Weekender ($50) and Fernly Daypack")
    assert [matcher.compare(product, timedelta(days))[1] for product in found] == problems


@pytest.mark.parametrize(
    ("shown", "want"),
    [
        (card("A bag", url="https://shop.fernly.example/products/daypack"), ("Fernly", "Daypack", True)),
        (card("A bag", url="https://fernly.example/products/old?variant=1"), ("Fernly", "Weekender", True)),
        (card("Weekender", seller="Fernly: Made well"), ("Fernly", "Weekender", True)),
        (card("Weekender", seller="fernly.example"), ("Fernly", "Weekender", True)),
        (card("Weekender", seller="eBay - Fernly"), ("", None, None)),
        (card("Fernly Weekender", seller="Fernly Fans Resale"), ("Fernly", "Weekender", False)),
        (card("Fernly Weekender - Navy"), ("Fernly", "Weekender", None)),
        (card("Fernly Weekender Pro"), ("Fernly", None, None)),
        (card("Fernly Weekender", url="https://oakwell.example/products/x"), ("Fernly", "Weekender", False)),
        (card("Daypack", url="https://oakwell.example/products/daypack"), ("Fernly", "Daypack", False)),
        (card("Norvik Roller", url="https://oakwell.example/products/norvik-roller"), ("", None, None)),
        (card("Norvik Roller", seller="Bagmart"), ("", None, None)),
        (card("Bagmart Basics Tote", seller="Bagmart"), ("Bagmart", None, True)),
    ],
)
def test_whose_card_it_is(shown, want):
    resold = [item("Norvik Roller", vendor="Norvik"), item("Daypack", vendor="Fernly")]
    matcher = matcher_of({"Fernly": FERNLY, "Oakwell": resold, "Bagmart": []}, retailers=["Bagmart"])
    (found,) = matcher.products(card_line(shown), [shown])
    assert (found.brand, found.product and found.product["title"], found.own_store) == want


@pytest.mark.parametrize("sold", [{"seller": "Oakwell"}, {"url": "https://oakwell.example/p/1"}])
def test_a_store_seen_selling_another_brand_owns_only_what_is_known_to_be_its_own(sold):
    cards = [card(title, **sold) for title in ("Fernly Daypack", "Norvik Roller", "Oakwell Tote", "Zephyr")]

    def owners(feed, window):
        matcher = matcher_of({"Fernly": FERNLY, "Oakwell": feed}, cards=window)
        return [found.brand for found in matcher.products("", cards)]

    assert owners([], cards) == ["Fernly", "", "Oakwell", ""]
    assert owners([item("Zephyr")], cards) == ["Fernly", "", "Oakwell", "Oakwell"]
    assert owners([], cards[1:])[-1] == "Oakwell"


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("Fernly Weekender: ~~$425~~ $100", 100),
        ("The Fernly Weekender bag costs $100.", 100),
        ("The Fernly Weekender currently costs $100.", 100),
        ("The Fernly Weekender weighs little and costs $100.", 100),
        ("The Fernly Weekender is $100 for a small.", 100),
        ("Go for the Fernly Weekender ($100).", 100),
        ("A used Fernly Weekender goes for $40.", None),
        ("Fernly Weekender: $40 (open box)", None),
        ("Fernly Weekender ($40 on Black Friday)", None),
        ("The Fernly Weekender is $249 in Canada.", None),
        ("In Australia, the Fernly Weekender is $249.", None),
        ("A replacement strap for the Fernly Weekender is $18.", None),
        ("Monogramming on the Fernly Weekender costs $18.", None),
        ("Fernly Weekender inserts cost $12.", None),
        ("Fernly Weekender rain covers ($12)", None),
        ("The Fernly Weekender and pouch together cost $180.", None),
        ("A pair of Fernly Weekenders costs $200.", None),
        ("Fernly Weekender ($270 for a 3-pack)", None),
        ("Fernly Weekender: returns are $19.", None),
        ("The Fernly Weekender comes with a plan that costs $19.", None),
        ("The Fernly Weekender, which costs $100, is roomy.", 100),
        ("Fernly Weekender\n- Price: $25 x 4 installments", None),
        ("The Fernly Weekender is $70 for members.", None),
        ("Fernly Weekender ($78 with student discount)", None),
        ("The Fernly Weekender launched at $68.", None),
        ("| Bag | Price (CAD) |\n|---|---|\n| Fernly Weekender | $249 |", None),
        ("| Bag | Repair cost | Approx. price |\n|---|---|---|\n| Fernly Weekender | $12 | $100 |", 100),
    ],
)
def test_the_price_of_a_part_a_pack_or_other_terms_is_not_the_products(text, price):
    assert named(matcher_of({"Fernly": FERNLY}), text) == [["Fernly", "Weekender", price]]


def test_a_product_on_a_card_is_not_counted_again_in_the_text():
    shown = card("Fernly Weekender", 100)
    text = f"Fernly Daypack, or the Fernly Weekender.\n\n{card_line(shown)}"
    found = matcher_of({"Fernly": FERNLY}).products(text, [shown])
    assert [(f.source, f.product["title"]) for f in found] == [("text", "Daypack"), ("card", "Weekender")]


PIECES = [
    "Tarnwick",
    "Voyager",
    "Pro",
    "'s",
    " by ",
    "its ",
    " ",
    "\n",
    "|",
    "$5",
    "**",
    "- ",
    "2.0",
    '"',
    "ß",
    "[",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_and_a_price_is_one_that_it_shows(text):
    for found in STORES.products(text):
        assert "Voyager" in found.title
        assert not found.quote or "$5" in text


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("At launch in 2019, the Tarnwick Voyager cost $195.", None),
        ("On eBay, the Tarnwick Voyager sells for $140.", None),
        ("Students can get the Tarnwick Voyager for $99.", None),
        ("It is sturdy. With code SAVE20, the Tarnwick Voyager is $116.", None),
        ("Subscribers pay less: the Tarnwick Voyager is $36.", None),
        ("For most people, the Tarnwick Voyager is $265.", 265),
        ("Best for students: Tarnwick Voyager ($265)", 265),
    ],
)
def test_a_price_that_comes_with_a_condition_is_not_the_products_price(text, price):
    assert named(STORES, text) == [["Tarnwick", "The Voyager", price]]
