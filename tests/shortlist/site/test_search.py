"""Searching for products, and for brands among other words."""

from urllib.parse import quote

import pytest
from django.core.management.sql import emit_post_migrate_signal

from index.models import Assistant, Industry, SearchWords
from index.search.topics import find_topics
from index.windows.purging import purge
from index.windows.withdrawing import withdraw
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
        "matress": ["mattresses", "which-mattress-sleeps-cool"],
        "sleeping": ["mattresses", "which-mattress-sleeps-cool"],
    }
    assert {text: found(text)[: len(wanted)] for text, wanted in cases.items()} == cases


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


def test_a_match_is_never_said_to_be_missing_and_a_miss_gets_the_nearest_industry(read, shop):
    text = read("/search/?q=Zzyzx+mattress").text
    assert "The nearest that we cover Industry: Mattresses" in text
    assert "is not in the index" not in text
    text = read("/search/?q=toffee").text
    assert "“toffee” is not in the index" in text
    assert "The industry with the nearest name is Coffee." in text


def test_a_domain_or_a_name_two_slips_away_suggests_no_brand(read):
    make_window(make_industry(brands=["Ring"]), {"chatgpt": ["Ring"]})
    assert [
        "/brands/ring/" in read(f"/search/?q={text}").links for text in ("rtings.com", "rtings", "rnig")
    ] == [False, False, True]


@pytest.fixture
def answered(db):
    industry = make_industry(questions=2)
    make_window(industry, {"chatgpt": ["Fernly.", "Oakwell."]})
    answers = {
        "chatgpt": ["Fernly.", "Oakwell soothes during pregnancy."],
        "gemini": ["Confidentially, Fernly."],
    }
    return make_window(industry, answers)


def test_an_answers_words_find_its_question(answered):
    for text in ("soothing", "pregnant", "pregnacy"):
        assert [question.text for question in find_topics(text).questions] == ["Which tea suits need 2?"]


def test_withheld_words_are_neither_found_nor_offered_as_a_spelling(answered):
    assert [find_topics(text).is_match for text in ("confidentially", "confidentialy")] == [False, False]
    Assistant.objects.update(public=True)
    assert find_topics("confidentialy").corrected == {"confidentialy": "confidentially"}


@pytest.mark.parametrize("how", ["withheld", "purged", "withdrawn"])
def test_words_leave_search_with_their_answers(answered, how):
    assert find_topics("soothes").is_match
    if how == "withheld":
        Assistant.objects.update(public=False)
    elif how == "purged":
        purge(assistant=Assistant.objects.get(slug="chatgpt"))
    else:
        withdraw(window=answered, reason="Wrong.")
    assert not find_topics("soothes").is_match
    assert ("soothes" in str(SearchWords.objects.get().questions)) == (how == "withheld")


def test_an_unpublished_window_is_not_searched(answered):
    make_window(answered.industry, {"chatgpt": ["Fernly tingles."]}, published=False)
    assert not find_topics("tingles").is_match


def test_migrating_indexes_an_existing_database(answered):
    SearchWords.objects.all().delete()
    assert not find_topics("soothes").is_match
    emit_post_migrate_signal(0, False, "default")
    assert find_topics("soothes").is_match
