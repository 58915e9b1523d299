"""What a reader has chosen survives a link, another date, a merge and a rename."""

import re

import pytest

from index.catalog import edits
from index.models import Brand
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.shortlist.site.pages import FIRST, LATEST, TEAS, addresses

THIRD = f"{TEAS}2026-03-16/"


def picker(page):
    dates = page.source.partition('<ol id="dates"')[2].partition("</ol>")[0]
    return [link.replace("&amp;", "&") for link in re.findall(r'href="([^"]*)"', dates)]


@pytest.fixture
def merged(latest):
    """Mossgrove is merged into Oakwell, and a third window is published."""
    edit_catalog(
        edits.Merge(brands=[Brand.objects.get(slug="mossgrove")], into=Brand.objects.get(slug="oakwell"))
    )
    make_window(latest.industry, {"chatgpt": ["Mossgrove", "Fernly"]})


def test_every_control_of_the_latest_ranking_names_its_window(read, latest):
    page = read(TEAS)
    controls = [
        each["href"] for each in page.all("a") if each.get("id", "").startswith(("tab", "sort", "view"))
    ]
    assert len(controls) > 10
    assert all(link.startswith(LATEST) for link in controls)
    assert page.all("form", action=LATEST, **{"hx-get": LATEST})


def test_the_date_picker_keeps_the_page_and_its_filters(read, latest, question_ids):
    for rest in (
        "?assistant=gemini&sort=-brand&q=oak",
        "?view=all",
        f"questions/{question_ids[1]}/",
        f"answers/{question_ids[1]}/gemini/",
        f"answers/?brand=oakwell&without=fernly&question={question_ids[8]}&source=steeped.example",
        "sources/?brand=oakwell",
    ):
        assert picker(read(LATEST + rest)) == [LATEST + rest, FIRST + rest]
        read(FIRST + rest)
    assert picker(read(f"{LATEST}changes/?last=1")) == [f"{LATEST}changes/?last=1", f"{FIRST}changes/"]


def test_a_date_that_lacks_what_was_chosen_says_so(read, latest):
    industry = make_industry(brands=["Newleaf"], questions=["Which tea is new?"])
    question = make_window(industry, {"claude": ["Newleaf"]}).answers.get().question_id
    for rest, words in [
        ("?assistant=claude", "Claude was not asked for this ranking"),
        ("?sort=score-claude", "Fernly leads"),
        ("answers/?brand=newleaf", "We did not track Newleaf in this ranking"),
        ("sources/?brand=newleaf", "We did not track Newleaf in this ranking"),
        (f"answers/?question={question}", "“Which tea is new?” was not asked for this ranking"),
        (f"answers/{question}/claude/", "What was asked, and who was named"),
    ]:
        assert words in read(picker(read(THIRD + rest))[-1]).text, rest
    read(f"{FIRST}sources/pages.csv?brand=newleaf", 404)


def test_the_answers_form_keeps_every_filter(read, latest):
    page = read(f"{LATEST}answers/?source=steeped.example&without=fernly")
    kept = {each["name"]: each["value"] for each in page.all("input") if "checked" in each}
    assert kept == {"source": "steeped.example", "without": "fernly"}


def test_every_link_to_a_brand_of_two_industries_names_the_industry(read, latest):
    make_window(make_industry("tisanes", brands=["Fernly", "Oakwell"]), {"chatgpt": ["Fernly, Oakwell"]})
    seen = set()
    for url in addresses(latest):
        if not url.startswith("/search/"):
            seen |= {link for link in read(url).links if re.match(r"/brands/(fernly|oakwell)/(\?|$)", link)}
    assert "/brands/oakwell/?industry=teas" in seen
    assert [link for link in seen if "?industry=" not in link] == []
    text = read("/brands/oakwell/?industry=tisanes").text
    assert text.index("in Tisanes, with a score") < text.index("in Teas, with a score")


def test_a_merged_brands_links_explain_where_they_lead(read, client, merged):
    assert client.get("/brands/mossgrove/?industry=teas")["Location"] == "/brands/oakwell/?industry=teas"
    for url in (
        "/brands/oakwell/",
        f"{THIRD}answers/?brand=mossgrove",
        f"{THIRD}answers/?without=mossgrove",
        f"{THIRD}sources/?brand=mossgrove",
        "/compare/?brands=mossgrove,fernly",
    ):
        assert "Mossgrove was merged into Oakwell" in read(url).text, url
    assert "1 of 2 answers names Oakwell" in read(f"{TEAS}answers/?brand=mossgrove").text
    assert "2 of 20 answers name Mossgrove" in read(f"{FIRST}answers/?brand=mossgrove").text
    assert read("/corrections/?brand=mossgrove").all("input", name="brand_name")[0]["value"] == "Oakwell"


def test_a_renamed_brand_has_one_name_in_a_comparison_and_on_a_rivals_page(read, latest):
    Brand.objects.filter(slug="oakwell").update(name="Acornwell")
    for url in ("/compare/?brands=fernly,oakwell", "/brands/fernly/"):
        text = read(url).text
        assert "Acornwell" in text
        assert "Oakwell" not in text, url


def test_the_filter_finds_a_brand_by_the_name_that_it_has_now(read, latest):
    Brand.objects.filter(slug="oakwell").update(name="Acornwell", folded_name="acornwell")
    Brand.objects.filter(slug="fernly").update(merged_into=Brand.objects.get(slug="oakwell"))
    rows = str(read(f"{latest.get_absolute_url()}?q=acorn").rows)
    assert [name in rows for name in ("Oakwell", "Fernly", "Mossgrove")] == [True, True, False]


def test_too_many_or_too_few_brands_keep_the_form_and_say_why(read, latest):
    slugs = ["fernly", "oakwell", "mossgrove", "quietcup", "brightleaf"]
    page = read(f"/compare/?brands={','.join(slugs)}")
    assert "two to four different brands. This one leaves out Brightleaf." in page.text
    assert {each["value"] for each in page.all("input") if "checked" in each} == set(slugs)
    page = read("/compare/?brands=fernly", 400)
    assert "Choose at least one more." in page.text
    assert page.all("input", name="brands", value="oakwell")
