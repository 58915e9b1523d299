from urllib.parse import quote

import pytest

from index.models import Brand, Listing
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import LATEST, record_verdict


def test_a_brand_page_has_its_figures_history_names_and_verdict(read, latest):
    page = read("/brands/fernly/")
    assert (
        "Ranked 1st in Teas, with a score of 84.2. Named in 16 of 19 answers on March 9, 2026." in page.text
    )
    assert page.row("Gemini") == ["Gemini", "77.8", "1", "7 of 9", "1.0"]
    assert [row for row in page.rows if row[0] == "Mar 9"] == [
        ["Mar 9", "84.2", "90.0", "77.8"],
        ["Mar 9", "1", "1", "1"],
    ]
    assert "Fernly Green Frond But not in “Fernly Road”" in page.text
    assert "The homepage sets Shopify's cookies." in page.text
    assert page.all("img", src="/brands/fernly/badge.svg?industry=teas&window=2026-03-09")


def test_it_shows_the_questions_lost_and_what_was_cited_instead(read, latest):
    page = read("/brands/fernly/")
    assert page.row("Which tea suits need 8?")[1:] == ["1", "–"]
    assert page.row("Which tea suits need 10?")[1:] == ["1", "no data"]
    assert "Lost in" not in page.text  # it lost question 9 only once
    link = f"{LATEST}answers/?source=steeped.example&without=fernly"
    assert "1 of 19 answers cites steeped.example and names a rival but not Fernly" in read(link).text
    assert "The best teas Editorial We haven’t checked it for Fernly. Cited in 1 answer" in page.text


def test_a_brand_that_is_not_ranked_on_has_no_score_or_badge(read, latest):
    page = read("/brands/brightleaf/")
    assert "of 19; no score or rank" in page.text
    assert "Visibility Score" not in page.text
    assert "badge.svg" not in page.source


def test_an_override_wins_and_gives_its_reason(read, latest):
    Brand.objects.filter(slug="brightleaf").update(
        verdict_override="shopify", override_reason="Seen at checkout."
    )
    text = read("/brands/brightleaf/").text
    assert "On Shopify, as decided by our staff: Seen at checkout." in text
    assert "Joining the next ranking." in text


def test_a_brand_in_two_industries_has_a_view_of_each(read, latest):
    make_window(make_industry("tisanes", brands=["Fernly"]), {"chatgpt": ["Fernly", "None", "None"]})
    assert "in Tisanes, with a score of 33.3" in read("/brands/fernly/").text
    assert read("/brands/fernly/?industry=tisanes").row("ChatGPT")[1] == "33.3"
    assert "/brands/fernly/?industry=tisanes" in read("/industries/tisanes/").links
    assert {"/brands/fernly/?industry=teas", "/brands/oakwell/"} <= set(read(LATEST).links)


def test_a_merged_brand_redirects_to_its_survivor_whose_history_includes_it(read, client, latest):
    Brand.objects.filter(slug="mossgrove").update(merged_into=Brand.objects.get(slug="quietcup"))
    Brand.objects.filter(slug="quietcup").update(merged_into=Brand.objects.get(slug="oakwell"))
    response = client.get("/brands/mossgrove/")
    assert (response.status_code, response["Location"]) == (301, "/brands/oakwell/")
    page = read("/brands/oakwell/")
    column = page.row("Date").index("As Mossgrove")
    assert page.row("Mar 2")[column] == "10.0"
    assert "/brands/oakwell/" in read("/search/?q=mossgrove").links


def test_a_brand_that_left_its_industry_keeps_its_history(read, latest):
    Listing.objects.filter(brand__slug="oakwell").delete()
    make_window(latest.industry, {"chatgpt": ["Fernly"]})
    page = read("/brands/oakwell/")
    assert "No longer tracked in Teas" in page.text
    assert "Teas, March 9, 2026" in page.text
    assert not page.all("form", action="/compare/")


@pytest.mark.parametrize("query", ["brands=oakwell,fernly", "brands=oakwell&brands=fernly&industry=teas"])
def test_brands_are_compared_question_by_question(read, latest, query):
    page = read(f"/compare/?{query}")
    assert page.row("Which tea suits need 1?") == ["Which tea suits need 1?", "1", "2"]
    assert page.row("Oakwell")[2].startswith("57.9")
    assert "model changed from model-1 to model-2" in page.text


def test_brands_of_different_industries_are_not_compared(read, latest):
    make_window(make_industry("socks", brands=["Woolly"]), {"chatgpt": ["Woolly"]})
    assert "cannot be compared" in read("/compare/?brands=fernly,woolly").text


def test_search_says_why_each_brand_is_missing(read, latest):
    make_industry(brands=["Newcomer", "Hopeful"], questions=10)
    record_verdict("newcomer.example", "shopify")
    Brand.objects.create(slug="nameless", name="Nameless").listings.create(industry=latest.industry)
    for query, state, step in [
        ("fernly", "Ranked 1st", "16 of 19 answers"),
        ("quietcup", "Never mentioned", "tell us the other name"),
        ("brightleaf", "Not on Shopify", "ask for another check"),
        ("duskpetal", "Awaiting a check", "we will try again"),
        ("nameless", "Awaiting a check", "Send us the domain"),
        ("newcomer", "Joining the next ranking", "scored starting with the next ranking. You"),
        ("hopeful", "Joining the next ranking", "if its store passes"),
        ("zzyzx", "is not in the index", "Suggest the brand"),
    ]:
        text = read(f"/search/?q={query}").text
        assert state in text, query
        assert step in text, query


def test_each_next_step_opens_the_form_filled_in(read, latest):
    Brand.objects.create(slug="stray", name="Stray")
    for address, name, kind in [
        ("/search/?q=quietcup", "Quietcup", "alias"),
        ("/search/?q=brightleaf", "Brightleaf", "verdict"),
        ("/search/?q=duskpetal", "Duskpetal", "domain"),
        ("/search/?q=stray", "Stray", "brand"),
        ("/search/?q=zzyzx", None, "brand"),
        ("/brands/fernly/", "Fernly", "verdict"),
    ]:
        form = read(next(link for link in read(address).links if link.startswith("/corrections/?")))
        assert form.all("input", name="brand_name")[0].get("value") == name, address
        assert [each["value"] for each in form.all("input", name="kind") if "checked" in each] == [kind]


def test_search_takes_names_aliases_domains_and_typos(read, latest):
    for query, slug in [
        *((each, "fernly") for each in ("FERNLY®", "green frond", "https://shop.fernly.example/tea?x=1")),
        *(
            (each, "fernly")
            for each in ("frenly", "fernyl", "vernly", "fenly", "gren frond", "frenly.example")
        ),
        *((each, "wren-and-alder") for each in ("wren and alder", "alder", "wren & adler")),
    ]:
        found = [link for link in read(f"/search/?q={quote(query)}").links if link.startswith("/brands/")]
        assert found == [f"/brands/{slug}/"], query


def test_a_typo_is_found_among_many_brands_of_one_letter(read, db):
    make_industry(brands=[*(f"Fa{n}" for n in range(60)), "Fernly Teas", "Fika"])
    assert "/brands/fernly-teas/" in read("/search/?q=fernyl").links
    assert "/brands/fika/" in read("/search/?q=fkia").links


def test_search_finds_an_industry(read, latest):
    assert "Industry: Teas" in read("/search/?q=teas").text


def test_an_unranked_brand_has_a_feed_and_one_without_a_domain_says_why_it_has_no_link(read, latest):
    assert "/brands/quietcup/feed.xml" in read("/brands/quietcup/").links
    Brand.objects.filter(slug="fernly").update(domain="")
    assert "There is no link to its store, since we don’t know its domain" in read("/brands/fernly/").text


def test_a_removed_brand_says_so(read, latest):
    assert "No longer tracked" not in read("/brands/fernly/").text
    Brand.objects.get(slug="fernly").listings.all().delete()
    assert "No longer tracked in Teas." in read("/brands/fernly/").text


def test_the_stability_tab_keeps_the_date(read, latest):
    tab = "/industries/teas/2026-03-02/stability/"
    assert tab in read("/industries/teas/2026-03-02/").links
    assert "/industries/teas/2026-03-02/questions/" in read(tab).links
