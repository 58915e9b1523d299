"""Searching for products, and for brands among other words."""

from urllib.parse import quote

import pytest

from index.models import Industry
from index.text.search_words import terms_of
from tests.factories import make_industry, make_window
from tests.shared_rows import built_once

CATALOG = {
    "coffee": (["Brew", "Larkhollow Coffee Co."], ["Best beans for cold brew?", "Is any decaf good cold?"]),
    "pet-food": (["Wagwell"], ["What food do older dogs like?", "best pâté for puppies"]),
    "skincare": (["Dewlark", "Voltaro"], ["What helps dry skin?", "best sun screen"]),
    "mattresses": (["Sprawl", "Voltaro"], ["Which mattress sleeps cool?"]),
}


@built_once
def shop():
    for slug, (brands, questions) in CATALOG.items():
        make_window(make_industry(slug, brands=brands, questions=questions), {"chatgpt": brands[:1]})
    Industry.objects.filter(slug="pet-food").update(
        description="Meals, éclairs and treats for dogs and cats."
    )


@pytest.fixture
def found(read, shop):
    """The last part of the URL of each industry, question and brand in the results."""

    def search(text):
        links = read(f"/search/?q={quote(text)}").links
        wanted = [link for link in links if link.startswith(("/industries/", "/brands/")) and "?" not in link]
        return list(dict.fromkeys(link.split("/")[-2] for link in wanted))

    return search


def test_a_product_finds_its_questions_and_industries(found):
    cases = {
        "cold brew": ["coffee", "best-beans-for-cold-brew"],
        "What’s the best cold-brew coffee?": ["coffee", "best-beans-for-cold-brew"],
        "dog food": ["pet-food", "what-food-do-older-dogs-like"],
        "cat treats": ["pet-food"],
        "puppy pâté": ["pet-food", "best-pate-for-puppies"],
        "pate": ["pet-food", "best-pate-for-puppies"],
        "PÂTÉ": ["pet-food", "best-pate-for-puppies"],
        "eclairs": ["pet-food"],
        "skin care": ["skincare", "what-helps-dry-skin"],
        "sunscreen": ["skincare", "best-sun-screen"],
        "MATTRESSES": ["mattresses", "which-mattress-sleeps-cool"],
        "bean": ["coffee", "best-beans-for-cold-brew"],
        "old": [],
    }
    assert {text: found(text) for text in cases} == cases


def test_a_word_and_its_plural_are_one_term():
    singulars = "watch headache mousse glass box axe tomato shoe lens knife scarf shelf curve hoodie puppy"
    plurals = (
        "watches headaches mousses glasses boxes axes tomatoes shoes lenses knives scarves shelves curves"
    )
    for one, many in zip(singulars.split(), f"{plurals} hoodies puppies".split(), strict=True):
        assert terms_of(one) == terms_of(many) != []
    assert len(terms_of("shoe show toe tea tease")) == 5


def test_a_brand_is_found_among_other_words(found):
    cases = {
        "Voltaro Electronics": "voltaro",
        "Sprawl mattress": "sprawl",
        "is a mattress from sprawl any good?": "sprawl",
        "Larkhollow espresso": "larkhollow-coffee-co",
    }
    assert {text: found(text)[0] for text in cases} == cases


def test_the_other_words_choose_among_a_brands_industries(read, shop):
    assert "/brands/voltaro/?industry=skincare" in read("/search/?q=voltaro+skin+care").links
    assert "/brands/voltaro/?industry=mattresses" in read("/search/?q=voltaro+mattress").links


def test_an_unknown_brand_gets_the_nearest_industry_and_is_still_said_to_be_missing(read, shop):
    text = read("/search/?q=Zzyzx+mattress").text
    assert "The nearest that we cover Industry: Mattresses" in text
    assert "“Zzyzx mattress” is not in the index" in text
    assert "is not in the index" not in read("/search/?q=cold+brew").text
