import pytest

from index.catalog import edits
from index.models import Assistant, Brand
from index.windows.purging import purge
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import FIRST, LATEST, TEAS


def lasting(window, number=1):
    return f"{TEAS}questions/{window.question_set.questions()[number - 1].pk}/"


def canonical(page):
    return page.all("link", rel="canonical")[0]["href"]


def test_it_pools_answers_and_quotes_a_sentence_with_links_to_it_and_the_store(read, latest, question_ids):
    page = read(lasting(latest))
    assert "ChatGPT and Gemini named Fernly most often: in 4 of 4 answers." in page.text
    assert "Oakwell Named in 1 of 4 answers “Oakwell is strong.” ChatGPT, March 9, 2026" in page.text
    assert "Brightleaf Not on Shopify Named in 1 of 4 answers “Brightleaf · Cheap”" in page.text
    assert f"{LATEST}answers/{question_ids[0]}/chatgpt/#match-oakwell" in page.links
    assert page.all("a", href="https://oakwell.example/", rel="nofollow noopener")


def test_its_url_lasts_and_is_the_one_that_search_engines_get(read, client, latest, question_ids, settings):
    path = f"{lasting(latest)}which-tea-suits-need-1/"
    make_window(latest.industry, {"chatgpt": ["Fernly"]})
    for url in (path, lasting(latest), *(f"{base}questions/{question_ids[0]}/" for base in (FIRST, LATEST))):
        assert canonical(read(url)) == settings.SITE_URL + path
    assert client.get(f"{lasting(latest)}other-words/")["Location"] == path
    assert path in read(f"{TEAS}questions/").links
    sitemap = client.get("/sitemap.xml").text
    assert f"{path}</loc>" in sitemap
    assert sitemap.count(f"questions/{question_ids[0]}/") == 1


def test_only_the_last_four_windows_count_and_a_new_brand_only_in_its_own(read):
    industry = make_industry(questions=1)
    for text in ("Mossgrove", "Fernly and Newleaf", "Fernly", "Oakwell"):
        make_window(industry, {"chatgpt": [text]})
    make_industry(brands=["Newleaf"], questions=1)
    text = read(lasting(make_window(industry, {"chatgpt": ["Newleaf"]}))).text
    assert "Fernly Named in 2 of 4 answers " in text
    assert "Newleaf Named in 1 of 1 answer*" in text
    assert "Mossgrove" not in text


def test_a_sentence_that_says_something_is_preferred_to_a_newer_heading(read):
    industry = make_industry(questions=1)
    make_window(industry, {"chatgpt": ["Hello. Fernly brews a mild cup for the evening. Goodbye."]})
    page = read(
        lasting(make_window(industry, {"chatgpt": ["## 1. Fernly Green 50 Bag Box\n## 2. Oakwell Tin"]}))
    )
    assert "“Oakwell Tin”" in page.text
    assert "“Fernly brews a mild cup for the evening.” ChatGPT, March 2, 2026" in page.text


def test_a_whole_sentence_is_preferred_to_a_newer_piece_of_one(read):
    industry = make_industry(questions=1)
    make_window(industry, {"chatgpt": ["Fernly brews a mild cup for the evening."]})
    prices = "Green Tea Box$9.99 4.8(2k+)" * 8
    text = f"{prices} Fernly and Oakwell both have a loyal following."
    page = read(lasting(make_window(industry, {"chatgpt": [text]})))
    assert "“Fernly brews a mild cup for the evening.”" in page.text
    assert "4.8(2k+) Fernly and Oakwell both have a loyal following.”" in page.text  # Oakwell has no other


def test_sentences_that_run_together_are_quoted_apart(read):
    text = (
        "Think of price.Try Fernly for a mild cup.Mrs.Grey says that Oakwell is the best of all.TEA is good."
    )
    page = read(lasting(make_window(make_industry(questions=1), {"chatgpt": [text]})))
    assert "“Try Fernly for a mild cup.”" in page.text
    assert "“Mrs.Grey says that Oakwell is the best of all.”" in page.text


@pytest.mark.parametrize("how", ["withheld", "purged"])
def test_text_that_is_not_public_is_counted_but_never_quoted(read, latest, how):
    assert "is mild" in read(lasting(latest)).text
    if how == "purged":
        purge(assistant=Assistant.objects.get(slug="chatgpt"))
    else:
        Assistant.objects.filter(slug="chatgpt").update(public=False)
    page = read(lasting(latest))
    assert "Fernly Named in 4 of 4 answers The text of the answers that named it is not public." in page.text
    assert [
        words for words in ("is mild", "is strong", "Confidentially", "fERNLY") if words in page.source
    ] == []


def test_merged_brands_count_once_in_an_answer(read, latest):
    edit_catalog(
        edits.Merge(brands=[Brand.objects.get(slug="mossgrove")], into=Brand.objects.get(slug="fernly"))
    )
    text = read(lasting(latest, 9)).text
    assert "Fernly Named in 2 of 4 answers" in text
    assert "Mossgrove Named" not in text


def test_a_renamed_or_merged_brand_has_one_name(read, latest):
    Brand.objects.filter(slug="oakwell").update(name="Acornwell")
    edit_catalog(
        edits.Merge(brands=[Brand.objects.get(slug="fernly")], into=Brand.objects.get(slug="oakwell"))
    )
    Assistant.objects.update(public=False)  # a quote keeps the answer's own words
    text = read(lasting(latest)).text
    assert [name in text for name in ("Acornwell", "Oakwell", "Fernly")] == [True, False, False]


def test_a_retired_question_keeps_its_page_and_an_unpublished_one_has_none(read, latest):
    industry = make_industry(questions=["Which tea is new?"])
    new = f"{TEAS}questions/{industry.current_questions().questions()[0].pk}/"
    read(new, 404)
    assert "is not in the index" in read("/search/?q=new").text
    make_window(industry, {"chatgpt": ["Fernly"]})
    read(new)
    assert "No longer asked. It was last asked on March 9, 2026." in read(lasting(latest)).text
    read(f"{TEAS}questions/{2**63}/", 404)


def test_a_question_without_latin_letters_or_answers_has_a_page(read):
    window = make_window(make_industry(questions=["Which tea?", "おすすめのお茶は"]), {"chatgpt": ["Fernly"]})
    page = read(lasting(window, 2))
    assert canonical(page).endswith(lasting(window, 2))
    assert "No assistant has answered this question recently." in page.text


def test_a_date_shows_the_same_page_as_it_stood_then(read, latest, question_ids):
    dated = f"questions/{question_ids[0]}/"
    assert read(LATEST + dated).text == read(TEAS + dated).text
    text = read(FIRST + dated).text
    assert "Fernly Named in 2 of 2 answers" in text
    assert "Oakwell" not in text


def test_a_clean_sentence_is_preferred_to_one_that_opens_with_rivals_or_prices(read):
    text = (
        "Fernly Green$9.99 and also the new Oakwell Black$12.50 are in stock today.\n\n"
        "Fernly is milder than most, and so is Oakwell.\n\nOakwell brews a strong cup for the morning."
    )
    page = read(lasting(make_window(make_industry(questions=1), {"chatgpt": [text]})))
    assert "“Fernly is milder than most, and so is Oakwell.”" in page.text
    assert "“Oakwell brews a strong cup for the morning.”" in page.text


def test_every_link_works_after_a_questions_capitals_change(read, client):
    first = make_window(make_industry(questions=["best tea?"]), {"chatgpt": ["Fernly"]})
    second = make_window(make_industry(questions=["Best tea?"]), {"chatgpt": ["Oakwell"]})
    old, new = (window.question_set.questions()[0].pk for window in (first, second))
    assert old != new
    for url in (lasting(second), f"{LATEST}answers/{new}/chatgpt/", f"{LATEST}answers/?question={new}"):
        earlier = [link for link in read(url).links if link.startswith(FIRST)]
        assert earlier
        assert not any("was not asked" in read(link).text for link in earlier)
    assert "Fernly" in read(f"{FIRST}questions/{new}/").text


def test_a_pool_says_which_of_its_windows_were_imported(read):
    industry = make_industry(questions=1)
    make_window(industry, {"chatgpt": ["Fernly"]}, kind="import")
    text = read(lasting(make_window(industry, {"chatgpt": ["Fernly"]}))).text
    assert "Imported. For March 2, 2026: These answers were recorded elsewhere" in text
