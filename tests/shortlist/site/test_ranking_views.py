"""An assistant's tab, the list of every named brand, and lists that cut through a tie."""

from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import LATEST, TEAS


def sorted_by(page):
    at = next(n for n, (_, attributes) in enumerate(page.tags) if "aria-sort" in attributes)
    return page.tags[at + 1][1]["id"], page.tags[at][1]["aria-sort"]


def test_a_tab_has_its_own_headline(read, latest):
    text = read(f"{TEAS}?assistant=gemini").text
    assert "Named in 7 of Gemini’s 9 answers, Fernly leads We counted what Gemini said" in text


def test_a_table_is_sorted_only_by_a_column_that_it_shows(read, latest):
    for query, want in [
        ("assistant=gemini&sort=-score-chatgpt", ("sort-rank", "ascending")),
        ("assistant=gemini&sort=-score-gemini", ("sort-score", "ascending")),
        ("sort=-trend", ("sort-rank", "ascending")),
    ]:
        assert sorted_by(read(f"{TEAS}?{query}")) == want, query
    page = read(f"{TEAS}?sort=score-chatgpt")
    assert page.all("a", id="tab-gemini")[0]["href"] == f"{LATEST}?assistant=gemini"


def test_every_named_brand_is_listed_by_mentions_but_only_shopify_stores_are_scored(read):
    answers = {"chatgpt": ["Oakwell, Fernly", "Oakwell, Fernly", "Oakwell"], "gemini": ["Mossgrove"]}
    industry = make_industry(brands=["Fernly", "Oakwell", "Mossgrove", "Quietcup"])
    make_window(industry, answers, verdicts={"Oakwell": "not_shopify", "Mossgrove": "unreachable"})
    page = read(read(TEAS).all("a", id="view-all")[0]["href"])
    assert "Named in 3 of 4 answers, Oakwell comes up most" in page.text
    assert [row[:4] for row in page.rows[1:4]] == [
        ["Oakwell Not on Shopify", "3", "–", "–"],
        ["Fernly", "2", "50.0", "1"],
        ["Mossgrove Awaiting a check", "1", "–", "–"],
    ]
    assert "Quietcup" not in page.text
    assert read(f"{TEAS}?view=all&assistant=gemini").rows[1][:2] == ["Mossgrove Awaiting a check", "1"]
    assert "No named brand matches “quiet.”" in read(f"{TEAS}?view=all&q=quiet").text


def test_a_list_that_cuts_through_a_tie_says_so(read):
    brands = [f"Tealeaf{n}" for n in range(6)]
    industry = make_industry(brands=[*brands, "Quietcup"], questions=1)
    for _ in range(2):
        make_window(industry, {"chatgpt": [", ".join(brands)]})
    assert "3 more brands are tied for 1st." in read("/").text
    assert "The chart leaves out 1 brand tied with its last." in read(TEAS).text
    assert read("/brands/quietcup/").text.count("and 3 more named as often") == 1
