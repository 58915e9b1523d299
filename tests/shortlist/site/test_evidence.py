import pytest

from index.models import Alias, Assistant, Brand
from index.windows.purging import purge
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import LATEST, TEAS, addresses


def test_a_figure_leads_to_as_many_answers_as_it_counts(read, latest):
    link = f"{LATEST}answers/?brand=oakwell&assistant=gemini"
    assert link in read(TEAS).links
    page = read(link)
    assert "2 of 9 answers by Gemini name Oakwell" in page.text
    assert len([link for link in page.links if link.endswith("/gemini/")]) == 2


def test_the_list_quotes_the_words_around_the_brand(read, latest, question_ids):
    page = read(f"{LATEST}answers/?brand=wren-and-alder&question={question_ids[0]}")
    assert "1 of 2 answers to one question names Wren & Alder" in page.text
    assert "Wren & Alder · Smoky" in page.text
    assert f"{LATEST}answers/{question_ids[0]}/chatgpt/#match-wren-and-alder" in page.links


def test_a_long_list_is_paged(read):
    make_window(make_industry(questions=125), {"chatgpt": ["Fernly"] * 125})
    (following,) = read(f"{TEAS}answers/?brand=fernly").all("a", rel="next")
    assert len(read(following["href"]).marks) == 5


def test_an_answer_is_highlighted_from_its_stored_mentions(read, latest, question_ids):
    Alias.objects.create(brand=Brand.objects.get(slug="quietcup"), text="Smoky")
    page = read(f"{TEAS}latest/answers/{question_ids[0]}/chatgpt/")
    assert "".join(page.marks) == "FernlyOakwellWren & AlderBrightleaf"
    assert "Model, as reported model-2 Asked March 9, 2026, 1:30 a.m. UTC Searched the web Yes" in page.text
    assert page.all("a", href="https://steeped.example/best", rel="nofollow noopener")


def test_a_private_answer_shows_its_brands_and_why(read, latest, question_ids):
    text = read(f"{LATEST}answers/{question_ids[0]}/gemini/").text
    assert "We do not republish Gemini’s text or sources" in text
    assert "Brands, in order 1 Fernly" in text


@pytest.mark.parametrize("how", ["switched off", "purged"])
def test_nothing_quotes_text_or_sources_that_are_not_public(read, latest, how):
    def everything():
        return " ".join(read(address).source for address in addresses(latest))

    quoted = ("is mild", "steeped.example", "The best teas")
    before = everything()
    assert all(words in before for words in quoted)
    if how == "purged":
        purge(assistant=Assistant.objects.get(slug="chatgpt"))
    else:
        Assistant.objects.filter(slug="chatgpt").update(public=False)
    after = everything()
    assert [words for words in (*quoted, "Confidentially", "fERNLY") if words in after] == []
    read(f"{LATEST}answers/?source=steeped.example", 404)


def test_a_question_shows_each_assistants_brands_and_links_to_stores(read, latest, question_ids):
    page = read(f"{LATEST}questions/{question_ids[0]}/")
    assert "Read ChatGPT’s answer In order: Fernly, Oakwell, Wren & Alder, Brightleaf." in page.text
    assert "About Gemini’s answer In order: Fernly." in page.text
    assert page.all("a", href="https://fernly.example/", rel="nofollow noopener")


def test_one_answer_is_no_agreement(read, latest, question_ids):
    page = read(f"{LATEST}questions/{question_ids[-1]}/")
    assert "Gemini gave no answer." in page.text
    assert "On 9 of them, the assistants agreed" in read(f"{TEAS}questions/").text
    read(f"{LATEST}answers/{question_ids[-1]}/gemini/", 404)


def test_an_assistant_without_sources_is_said_to_have_none_recorded(read, db):
    make_window(make_industry(), {"chatgpt": ["Fernly"] * 3})
    assert "No source was recorded in 3 answers" in read(f"{TEAS}sources/").text


def test_sources_count_answers_by_the_credited_domain(read, db):
    redirect = {"url": "https://redirect.example/1", "title": "fernly.example", "domain": "fernly.example"}
    answers = {"chatgpt": ["Fernly"] * 3, "gemini": ["Fernly"] * 3}
    make_window(make_industry(), answers, citations=[redirect, redirect])
    page = read(f"{TEAS}sources/")
    assert page.rows[1:] == [["fernly.example Brand", "3"]]
    assert "Gemini. Its sources are not public" in page.text
    assert "3 of 6 answers cite fernly.example" in read(f"{TEAS}answers/?source=fernly.example").text
