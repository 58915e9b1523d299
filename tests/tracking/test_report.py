"""The monthly report, as a store owner reads it."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from index.files.records import BrandRow
from index.models import Assistant, CitedPage, NamedProduct, Window
from index.sources.readings import key_of
from index.windows.purging import purge
from index.windows.withdrawing import withdraw
from tests.factories import make_industry, make_private, make_window
from tests.shortlist.site.pages import SOURCES, Html
from tests.tracking.building import at, naming, opening, read, scan, scan_month, url_of
from verification.cited_pages import PageReads, Reading

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def july(time_machine):
    time_machine.move_to(at(7, 15))


@pytest.fixture
def teas():
    return make_private(questions=10)


def add_alias(slug="teas"):
    make_industry(
        slug, brands=[BrandRow(slug, "Fernly", "fernly.example", ("Green Frond",), (), "test")], questions=10
    )


def test_a_first_month(client, teas):
    scan_month(teas, 3, naming(3))
    assert opening(client, teas, 3) == (
        "In March 2026, Fernly was named in 6 of 20 AI answers to shoppers’ questions, or 30.0%."
        " That puts it 2nd among the 3 brands we track; Oakwell led with 100.0%."
        " There is no earlier month to compare with."
    )


@pytest.mark.parametrize(
    ("before", "after", "ending"),
    [
        (3, 3, "In March, Fernly was named in 30.0%."),
        (3, 4, "In March, Fernly was named in 30.0%. The difference could be chance."),
        (1, 9, "In March, Fernly was named in 10.0%. The gain is more than chance explains."),
        (9, 1, "In March, Fernly was named in 90.0%. The drop is more than chance explains."),
        (0, 0, "Of the 3 brands we track, Oakwell led with 100.0%. Fernly was not named in March either."),
        (
            10,
            10,
            "That ties it with Oakwell for first among the 3 brands we track. In March, Fernly was named in 100.0%.",
        ),
    ],
)
def test_the_opening_says_whether_a_change_is_real(client, teas, before, after, ending):
    scan_month(teas, 3, naming(before))
    scan_month(teas, 4, naming(after))
    assert opening(client, teas, 4).endswith(ending)
    assert ("Real gain" in read(client, teas, 4).text) == (after - before == 8)


def test_a_gain_from_one_ranking_or_a_new_model_says_so(client, teas):
    scan_month(teas, 3, naming(0), weeks=3)
    scan(teas, 4, 6, naming(10), model="model-2")
    assert opening(client, teas, 4).endswith(
        "but most of that comes from a single ranking. An assistant also changed in that time, which may be part of"
        " the reason."
    )
    assert "model changed from model-1 to model-2" in read(client, teas, 4).text


def test_few_questions_prove_nothing(client):
    industry = make_private(questions=3)
    scan_month(industry, 3, naming(0, of=3))
    scan_month(industry, 4, naming(3, of=3))
    assert opening(client, industry, 4).endswith(
        "With so few questions, we cannot tell any change from chance."
    )
    assert ["Fernly", "100.0", "+100.0 Too few questions to test"] in read(client, industry, 4).rows


def test_a_month_under_way_in_which_nobody_is_named(client, teas):
    scan(teas, 7, 6, ["Any tea."] * 10)
    assert opening(client, teas, 7).startswith(
        "So far in July 2026, Fernly was not named in any of 10 AI answers to shoppers’ questions."
        " Nor was any other of the 3 brands we track."
    )


def test_a_new_assistant_is_not_a_gain(client, teas):
    scan_month(teas, 3, naming(2))
    make_window(teas, {"chatgpt": naming(2), "gemini": naming(10)}, at=at(4, 6))
    assert opening(client, teas, 4).endswith(
        "both months share, Fernly was named in 20.0% in March and 20.0% in April."
    )


def test_a_wholly_new_panel_cannot_be_compared(client, teas):
    scan_month(teas, 3, naming(2))
    make_window(teas, {"gemini": naming(10)}, at=at(5, 4))
    assert opening(client, teas, 5).endswith("have all changed since March, so the two cannot be compared.")


@pytest.mark.parametrize(
    ("is_purged", "ending"),
    [(False, "was named in 100.0%."), (True, "so the two months cannot be compared.")],
)
def test_a_new_alias_is_not_a_gain(client, is_purged, ending):
    industry = make_industry(questions=10)
    scan_month(industry, 3, ["Green Frond."] * 10)
    if is_purged:
        purge(assistant=Assistant.objects.get(slug="chatgpt"), before=None)
    add_alias()
    scan_month(industry, 4, ["Green Frond."] * 10)
    assert opening(client, industry, 4).endswith(ending)


def test_a_brand_that_is_not_on_shopify_gets_no_place(client):
    industry = make_industry(questions=10)
    for month, count in ((3, 1), (4, 9)):
        scan_month(industry, month, naming(count), verdicts={"Fernly": "not_shopify"})
    assert opening(client, industry, 4).endswith(
        "or 90.0%. Its store was not on Shopify, so it has no score or rank. In March, Fernly was named in 10.0%."
        " The gain is more than chance explains."
    )
    assert "first among the 2 Shopify brands we rank." in opening(client, industry, 4, "oakwell")


def test_imported_and_simulated_answers_are_called_that(client):
    industry = make_industry(questions=10)
    industry.simulated = True
    industry.save()
    scan(industry, 3, 2, naming(3), kind=Window.Kind.IMPORT)
    text = read(client, industry, 3).text
    assert "3 of 10 simulated AI answers" in text and "These answers were recorded elsewhere" in text


def test_a_withdrawn_ranking_does_not_count(client, teas):
    scan(teas, 3, 2, naming(3))
    withdraw(window=scan(teas, 3, 9, naming(10)), reason="A vendor's fault.")
    withdraw(window=scan(teas, 4, 6, naming(10)), reason="A vendor's fault.")
    assert "named in 3 of 10" in opening(client, teas, 3)
    assert client.get(url_of(teas, 4)).status_code == 404


def read_cited_page(industry, clock, when, *names):
    clock.move_to(when)
    key, brands = key_of(SOURCES[0]["url"]), dict(industry.own_brands.values_list("name", "pk"))
    CitedPage.objects.update_or_create(
        industry=industry,
        key=key,
        defaults={"url": SOURCES[0]["url"], "requested_at": when, "due_at": when, "state": "pending"},
    )
    job = CitedPage.objects.get(key=key)
    PageReads().record(job, Reading("", False, list(brands.values()), [brands[name] for name in names]))


def test_the_sections_and_three_steps_and_nothing_later_changes_them(client, teas, time_machine):
    texts = ["Fernly."] * 2 + naming(3, of=8)
    window = scan_month(teas, 3, texts, citations=SOURCES)[-1]
    NamedProduct.objects.create(
        window=window,
        answer=window.answers.order_by("pk")[0],
        entry=window.roster.get(slug="fernly"),
        start=0,
        source="text",
        title="Dawn Blend",
        product="Dawn Blend",
        problem="sold_out",
        feed_read_at=at(3, 9),
    )
    read_cited_page(teas, time_machine, at(3, 10), "Oakwell")
    time_machine.move_to(at(7, 15))
    march = read(client, teas, 3).text
    assert "Won: 5 of 10" in march and "Lost: 5 of 10" in march
    assert "It was sold out at the store on March 9, 2026." in march
    assert "It named Oakwell, but not Fernly, on March 10, 2026." in march
    assert [step.title for step in client.get(url_of(teas, 3)).context["steps"]] == [
        "Restock Dawn Blend, or point its page to a replacement.",
        "Write a page that answers “Which tea suits need 6?”",
        "Write to the editors of steeped.example.",
    ]

    scan_month(teas, 4, naming(10, rival="Mossgrove"), model="model-2")
    teas.actions.create(date=at(4, 1).date(), text="Later work")
    read_cited_page(teas, time_machine, at(7, 16), "Fernly")
    assert read(client, teas, 3).text.replace(" April 2026 →", "") == march


def test_a_page_about_one_rival_is_not_one_to_get_onto(client):
    industry = make_private(brands=["Fernly", "Oakwell Tea", "Moss & Grove"], questions=10)
    open_to_it = [
        "https://steeped.example/oakwell-alternatives",
        "https://steeped.example/oakwell-vs-moss-and-grove-review",
        "https://teastore.example/collections/green",
    ]
    closed = [
        "https://moonmarl.example/",
        "https://steeped.example/shopping/oakwell-sencha-review",
        "https://teastore.example/products/the-moss-grove-sampler",
    ]
    cited = [{"url": url, "title": "", "domain": url.split("/")[2]} for url in (*closed, *open_to_it)]
    scan(industry, 3, 2, naming(3, rival="Oakwell Tea"), citations=cited)
    pages = client.get(url_of(industry, 3)).context["pages"]
    assert sorted(reading.page.url for reading in pages) == open_to_it


def test_a_change_of_model_is_noted_while_the_chart_shows_it(client, teas):
    scan(teas, 3, 2, naming(9))
    for month in (3, 4, 5):
        scan(teas, month, 20, naming(2), model="model-2")
    assert "from model-1 to model-2" in read(client, teas, 5).text


def test_a_tie_is_not_called_a_lead(client, teas):
    scan(teas, 3, 2, ["Fernly."] * 9 + naming(1, of=1))
    assert [step.title for step in client.get(url_of(teas, 3)).context["steps"]][:2] == [
        "Pull ahead on “Which tea suits need 10?”",
        "Protect the lead on “Which tea suits need 1?”",
    ]


def test_withheld_answers_give_no_pages(client):
    industry = make_industry(questions=10)
    scan(industry, 3, 2, naming(3), citations=SOURCES)
    assert "steeped.example" in read(client, industry, 3).source
    Assistant.objects.update(public=False)
    assert "steeped.example" not in read(client, industry, 3).source


def test_links_lead_only_to_months_that_have_a_report(client):
    industry = make_industry(questions=10)
    for month in (3, 5, 6):
        scan_month(industry, month, naming(3), weeks=1)
    assert "/brands/fernly/report/2026-06/?industry=teas" in Html(client.get("/brands/fernly/").text).links
    may = read(client, industry, 5)
    assert [link for link in may.links if "/report/" in link] == [
        f"/brands/fernly/report/2026-0{month}/?industry=teas" for month in (3, 6)
    ]
    assert may.all("meta", name="robots", content="noindex")
    assert "Disallow: /brands/*/report/\n" in client.get("/robots.txt").text


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("fernly/report/2026-04/", "Fernly is in no ranking from April 2026"),
        ("fernly/report/2026-03/?industry=client-teas", "in no ranking of that industry"),
        ("nobody/report/2026-03/", "There is no brand"),
        *(
            (f"fernly/report/{bad}/", "such as 2026-12")
            for bad in ("2026-13", "2026-3", "0000-01", "9999-12", "x")
        ),
    ],
)
def test_a_bad_or_empty_month_is_a_clear_404(client, teas, path, reason):
    scan(make_industry(questions=10), 3, 2, naming(3))
    scan(teas, 3, 2, naming(3)), scan(teas, 4, 6, naming(3))
    response = client.get(f"/brands/{path}")
    assert response.status_code == 404 and reason in response.text


def test_a_brand_in_two_industries_has_a_report_for_each(client):
    scan(make_industry("teas", questions=10), 3, 2, naming(3))
    scan(make_industry("tisanes", questions=10), 3, 2, ["Fernly."] * 10)
    assert "10 of 10" in client.get("/brands/fernly/report/2026-03/").context["opening"]
    assert "3 of 10" in client.get("/brands/fernly/report/2026-03/?industry=teas").context["opening"]


def test_more_rankings_and_actions_take_no_more_queries(client, teas):
    def queries(month):
        url = url_of(teas, month)
        with CaptureQueriesContext(connection) as captured:
            assert "in the" in client.get(url).context["judgments"][0].evidence
        return len(captured)

    scan_month(teas, 3, naming(3), weeks=1)
    scan_month(teas, 4, naming(3))
    teas.actions.create(date=at(3, 5).date(), text="First")
    few = queries(4)
    for month in (5, 6):
        scan_month(teas, month, naming(4), weeks=4)
        teas.actions.create(date=at(month, 2).date(), text="More").questions.set(teas.questions.all()[:5])
    assert queries(6) == few
