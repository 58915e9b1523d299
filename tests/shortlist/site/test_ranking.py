import gzip
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from index.models import Alias, Assistant, Brand
from index.windows.publishing import publish
from index.windows.purging import purge
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import FIRST, LATEST, TEAS


def names(page):
    return [link["href"].split("/")[2] for link in page.all("a", **{"class": "name"})]


def test_it_opens_with_a_sentence_and_its_date(read, latest):
    assert "Teas · March 9, 2026 Named in 16 of 19 answers, Fernly leads" in read(TEAS).text


@pytest.mark.parametrize(("last", "is_ahead"), [("Oakwell", True), ("Fernly", False)])
def test_the_opening_admits_an_unranked_brand_that_was_named_more(read, last, is_ahead):
    answers = {"chatgpt": ["Fernly", "Oakwell", last]}
    make_window(make_industry(), answers, verdicts={"Oakwell": "not_shopify"})
    text = read(TEAS).text
    assert "Fernly leads" in text
    assert "and ranked the Shopify stores." in text
    assert ("Outside the ranking, Oakwell came up even more often" in text) == is_ahead


def test_a_row_holds_the_published_figures(read, latest):
    low, high = latest.results.get(entry__slug="oakwell").interval
    row = read(TEAS).row("Oakwell")
    assert row[1:] == ["New", "Oakwell Real gain", f"57.9 {low}–{high}", "90.0", "22.2", "1.7", "9"]


def test_movement_within_noise_is_gray_and_stands_beside_notices(read, latest):
    page = read(TEAS)
    assert page.all("span", title="Down 1, which could be chance")[0]["class"] == "move"
    assert page.all("span", title="Newly ranked")[0]["class"] == "move real"
    assert "ChatGPT’s model changed from model-1 to model-2." in page.text


def test_a_move_opens_the_answers_of_the_window_before(read, latest):
    earlier = [link for link in read(TEAS).links if link.startswith(f"{FIRST}answers/?brand=wren")]
    assert "2 of 20 answers name Wren & Alder" in read(earlier[0]).text


@pytest.mark.parametrize(("questions", "change"), [(4, "noise"), (5, "up")])
def test_it_says_when_there_are_too_few_questions_for_any_change_to_be_real(read, questions, change):
    industry = make_industry(brands=["Fernly"], questions=questions)
    make_window(industry, {"chatgpt": ["None"] * questions})
    window = make_window(industry, {"chatgpt": ["Fernly"] * questions})
    assert window.results.get().change == change
    assert ("cannot be told from chance" in read(TEAS).text) == (change == "noise")


def test_a_brand_that_could_not_be_counted_again_is_not_said_to_be_within_noise(read):
    industry = make_industry()
    make_window(industry, {"chatgpt": ["Fernly", "Fernly", "Oakwell"]})
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    Alias.objects.create(brand=Brand.objects.get(slug="oakwell"), text="Oaky")
    make_window(industry, {"chatgpt": ["Fernly", "Oaky", "Oakwell"]})
    page = read(TEAS)
    assert page.all("span", title="Up 1, not comparable")
    assert "* Not tested, because" in page.text


def test_brands_without_a_rank_are_listed_by_reason(read, latest):
    page = read(TEAS)
    assert names(page) == ["fernly", "oakwell", "wren-and-alder"]
    assert "Named, but not on Shopify Counted, but given no score or rank. Brightleaf 1 answer" in page.text
    assert "store runs on. Duskpetal 1 answer" in page.text
    assert "score of 0.0 and no rank. Mossgrove, Quietcup" in page.text
    assert "New since March 2, 2026 Oakwell now 2nd Dropped out Mossgrove was 2nd" in page.text


def test_completeness_is_given_per_assistant(read, latest):
    assert read(TEAS).rows[-1] == ["Gemini", "model-2", "9 of 10", "1", "0", "100% (9 of 9)"]


@pytest.mark.parametrize(
    ("stored", "shown"), [(" Gemini was down.", "Gemini was down."), ("", "Some answers are missing.")]
)
def test_a_notice_says_incomplete_once(read, stored, shown):
    window = make_window(make_industry(), {"chatgpt": ["Fernly"]}, published=False)
    publish(window=window, note=f"Published incomplete.{stored}")
    assert f"Incomplete. {shown}" in read(TEAS).text


def test_an_assistant_without_answers_shows_no_data(read):
    industry = make_industry(questions=30)
    texts = ["Fernly"] * 12 + ["None"] * 18
    answers = {"chatgpt": texts, "perplexity": texts, "gemini": [None] * 30}
    publish(window=make_window(industry, answers, published=False), note="Gemini was down.")
    page = read(TEAS)
    assert "Named in 24 of 60 answers" in page.text
    assert "Incomplete. Gemini was down." in page.text
    assert page.row("Fernly")[2].startswith("40.0 ")
    assert page.row("Fernly")[3:6] == ["40.0", "40.0", "no data"]
    assert "The usual number" not in page.text
    assert "Gemini: no data" in read(f"{TEAS}?assistant=gemini&sort=position").text
    assert read("/brands/fernly/").row("Gemini") == ["Gemini", "no data"]


def test_a_tab_ranks_by_one_assistant(read, latest):
    page = read(f"{TEAS}?assistant=gemini")
    assert page.row("Oakwell") == ["2", "New", "Oakwell", "22.2", "2", "1.0", "2"]
    assert names(page) == ["fernly", "oakwell"]


@pytest.mark.parametrize(
    ("query", "want"),
    [
        ("sort=-score", ["wren-and-alder", "oakwell", "fernly"]),
        ("sort=-brand&q=l", ["wren-and-alder", "oakwell", "fernly"]),
        ("sort=-score-chatgpt", ["wren-and-alder", "fernly", "oakwell"]),
        ("q=green+frond", ["fernly"]),
        ("q=wren+and", ["wren-and-alder"]),
        ("q=oakwell.example", ["oakwell"]),
        ("q=%25", []),
    ],
)
def test_sorting_and_filtering_are_in_the_address(read, latest, query, want):
    assert names(read(f"{TEAS}?{query}")) == want


def test_an_old_window_keeps_its_names_and_its_own_history(read, latest):
    Brand.objects.filter(slug="fernly").update(name="Renamed")
    page = read(FIRST)
    assert "Fernly leads" in page.text
    assert "Renamed" not in page.source
    assert "An earlier ranking. The latest is March 9, 2026" in page.text
    assert "Over time" not in page.text
    assert LATEST in page.links


def test_the_chart_has_a_table_of_the_same_figures(read, latest):
    page = read(TEAS)
    assert page.row("Mar 9") == ["Mar 9", "84.2", "57.9", "5.3"]
    assert page.row("Mar 2") == ["Mar 2", "90.0", "0.0", "10.0"]


def test_the_date_is_the_same_in_denver(read, latest, settings):
    settings.TIME_ZONE = "America/Denver"
    assert "Teas · March 2, 2026" in read(FIRST).text


def test_a_stored_notice_is_shown_in_a_shoppers_words(read, client, latest):
    make_industry(brands=["Newleaf"], questions=10)
    window = make_window(latest.industry, {"chatgpt": ["Fernly."] * 10})
    assert "Newleaf joined the roster." in [notice["text"] for notice in window.notices]
    for text in (read(TEAS).text, client.get("/feed.xml").text):
        assert "Newleaf joined the brands we track." in text
        assert "Gemini answered for the previous ranking, but not for this one." in text


def test_tied_leaders_share_the_headline(read):
    make_window(make_industry(open=True), {"chatgpt": ["Fernly", "Oakwell", "None"]})
    text = read(TEAS).text
    assert "Named in 1 of 3 answers each, Fernly and Oakwell share the lead" in text
    assert "Open industry." in text
    assert "3 questions. The usual number is 30." in text


def test_a_window_that_names_nobody_says_so(read):
    industry = make_industry()
    for _ in range(2):
        make_window(industry, {"chatgpt": ["None"] * 3})
    assert "No brand is ranked on this date" in read(TEAS).text
    assert "No brand is ranked on this date" in read("/").text


def test_it_can_be_cited_by_its_permanent_address(read, latest, settings):
    settings.SITE_URL = "https://index.example"
    page = read(f"{TEAS}latest/?sort=brand")
    assert f"March 9, 2026. https://index.example{LATEST}" in page.text
    assert page.all("link", rel="canonical")[0]["href"] == f"https://index.example{TEAS}"
    assert page.all("meta", property="og:image")[0]["content"] == f"https://index.example{TEAS}2026-03-09.png"
    assert page.data[0]["url"] == f"https://index.example{LATEST}"
    assert page.data[0]["license"] == settings.DATA_LICENCE_URL


def test_a_ranking_of_100_brands_with_all_it_loads_is_under_100_kb(read):
    brands = [f"Tealeaf{n}" for n in range(100)]
    industry = make_industry(brands=brands, questions=30)
    texts = [", ".join(brands[n :: n % 7 + 1]) for n in range(30)]
    for _ in range(2):
        make_window(industry, {"chatgpt": texts, "perplexity": texts[::-1], "gemini": texts})
    page = read(TEAS)
    loaded = [tag["href"] for tag in page.all("link", rel="stylesheet")]
    loaded += [tag["src"] for tag in page.all("script") if "src" in tag]
    loaded.append("/static/fonts/source-serif-4-600.woff2")
    bodies = [Path(finders.find(each.removeprefix("/static/"))).read_bytes() for each in loaded]
    assert len(names(page)) == 100
    assert sum(len(gzip.compress(body)) for body in [page.source.encode(), *bodies]) < 100_000
