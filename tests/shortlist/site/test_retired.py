"""Retiring a public industry, and bringing it back."""

from datetime import timedelta

import pytest
from django.utils import timezone

from index.catalog.retiring import BringBack, Retire
from index.errors import UserError
from index.models import Assistant, Industry
from index.text.phrases import long_date
from scans import on_demand, planning, retired_models
from scans.models import ModelCheck
from scans.panel import chosen_by_industries
from shortlist.site.weekly.weeks import Week
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_private, make_window
from tests.stability.conftest import days_later

ADMIN = "/admin/index/industry/"


@pytest.fixture
def teas(db):
    make_window(
        make_industry("soaps", brands=["Sudsby"], questions=["Which soap?"]), {"chatgpt": ["Sudsby."]}
    )
    return make_window(make_industry(), {"chatgpt": ["Fernly.", "Oakwell.", "Fernly."]}).industry


def test_it_leaves_the_listings_and_keeps_its_pages_and_files(client, read, teas):
    files = ["/industries/teas/2026-03-02.bundle.json", "/data/scores.csv", "/brands/fernly/badge.svg"]
    listings = ["/", "/search/?q=tea", "/findings/", "/weekly/", "/llms.txt", "/corrections/"]
    before = [client.get(url).getvalue() for url in files]
    assert all(client.get(url).status_code == 200 for url in files)
    assert all("Teas" in client.get(url).text for url in listings)

    edit_catalog(Retire(teas))
    today = long_date(timezone.now().date())
    assert [client.get(url).getvalue() for url in files] == before
    assert [url for url in listings if "Teas" in client.get(url).text] == []
    assert "1 answer in 1 industry" in read("/").text
    for url in (
        "/industries/teas/",
        "/industries/teas/2026-03-02/",
        "/industries/teas/2026-03-02/stability/",
    ):
        assert f"We retired this industry on {today}." in read(url).text
    assert (
        f"We retired Teas on {today}. In its last ranking, Fernly was named in 2 of 3"
        in read("/brands/fernly/").text
    )

    edit_catalog(BringBack(teas))
    assert all("Teas" in client.get(url).text for url in listings)
    assert "retired" not in read("/industries/teas/").text


def test_weeks_that_have_ended_never_change(client, teas):
    def week(number):
        key = Week.of(published + timedelta(weeks=number)).key
        return [client.get(url).text for url in (f"/findings/{key}/concentration.csv", f"/weekly/{key}.md")]

    published = teas.windows.get().published_at
    with days_later(14):
        first = week(0)
        edit_catalog(Retire(teas))
    with days_later(35):
        retired = week(3)
        assert week(0) == first
        edit_catalog(BringBack(teas))
    with days_later(56):
        assert (week(0), week(3)) == (first, retired)
        assert ["teas" in page.lower() for page in (*first, retired[0], week(6)[0])] == [
            True,
            True,
            False,
            True,
        ]


def test_nothing_scans_it_or_puts_it_back_on_the_schedule(teas, simulator, command):
    Industry.objects.update(scheduled=True)
    [retired] = edit_catalog(Retire(teas)).industries
    planning.switch_on(industries=[teas])
    assert [industry.slug for industry in (*planning.scheduled(), *planning.scannable())] == [
        "soaps",
        "soaps",
    ]
    for start in (
        lambda: on_demand.request_scan(industry=retired),
        lambda: make_window(teas, {"chatgpt": ["Hi."]}),
    ):
        with pytest.raises(UserError, match="Teas is retired"):
            start()
    assert "Teas is retired" in command("scan", "teas", "--yes").err and not simulator.calls
    make_industry(brands=["Newleaf"])  # as an update of the starter catalog would
    assert Industry.objects.get(slug="teas").retired_on


def test_a_private_industry_or_one_being_scanned_cannot_be_retired(teas):
    make_window(teas, {"chatgpt": ["Fernly."]}, published=False)
    for industry, why in ((teas, "is unfinished"), (make_private(), "is private")):
        with pytest.raises(UserError, match=why):
            edit_catalog(Retire(industry))


def test_staff_retire_it_after_confirming_and_bring_it_back(admin_client, teas):
    def act(action, **more):
        page = admin_client.post(
            ADMIN, {"action": action, "_selected_action": teas.pk, **more}, follow=True
        ).text
        return page, Industry.objects.get(pk=teas.pk).retired_on

    page, retired_on = act("retire")
    assert "Teas will leave the home page" in page and not retired_on
    page, retired_on = act("retire", confirmed="1")
    assert "Teas is retired." in page and retired_on
    assert 'name="scheduled"' not in admin_client.get(f"{ADMIN}{teas.pk}/change/").text
    page, retired_on = act("bring_back")
    assert "Teas is back on the site." in page and not retired_on


def test_an_assistant_that_only_it_asks_is_no_longer_checked(teas):
    claude = Assistant.objects.get(slug="claude")
    teas.panel.set([claude])
    ModelCheck.objects.create(provider=claude.provider, model=claude.model, warning="It ends in May.")
    assert chosen_by_industries() == [claude] and retired_models.warnings()
    edit_catalog(Retire(teas))
    assert chosen_by_industries() == retired_models.warnings() == []
