import json
from datetime import timedelta

import pytest

from index.brands.catalog_rules import get_industry
from index.models import Assistant, Brand
from index.windows.purging import purge
from scans import schedule
from scans.models import Batch
from stability import reports
from stability.models import Report
from stability.observing import windows_of
from tests.data import shared
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.stability.conftest import text_for

pytestmark = pytest.mark.django_db
PAGE = "/industries/teas/stability/"


def twice(first="Fernly, Oakwell", second="Fernly"):
    teas = make_industry()
    for text in (first, second):
        make_window(teas, {"chatgpt": [text] * 3})
    return teas


def test_a_page_serves_what_is_stored_and_computes_nothing(
    client, monkeypatch, django_assert_max_num_queries
):
    teas = twice()
    assert "still being calculated" in client.get(PAGE).text
    reports.compute_due()
    monkeypatch.delattr(reports, "compute")
    with django_assert_max_num_queries(4):
        page = client.get(PAGE).text
    assert "A brand that ChatGPT names is named again roughly 67 times in 100." in page
    assert client.get("/industries/teas/stability.json").json() == reports.stored(teas)

    make_window(teas, {"chatgpt": ["Oakwell"] * 3})
    page = client.get(PAGE).text
    assert ("Being updated" in page, "67 times in 100" in page) == (True, True)


def test_one_window_is_too_early(client):
    make_window(make_industry(), {"chatgpt": ["Fernly"], "gemini": ["Fernly"]})
    reports.compute_due()
    page = client.get(PAGE).text
    assert ("Too early" in page, "times in 100" in page, "ChatGPT and Gemini" in page) == (True, False, True)


def test_answers_that_name_nobody_have_a_page_too(client, command):
    twice("Nothing.", "Nothing.")
    reports.compute_due()
    assert client.get(PAGE).status_code == 200
    assert "ChatGPT named no brand" in command("stability", "teas").out


def test_an_industry_without_a_window_has_no_report(client, command):
    make_industry()
    assert client.get(PAGE).status_code == client.get("/industries/teas/stability.json").status_code == 404
    assert "no published window" in command("stability", "teas").err


def test_a_brand_that_joined_the_roster_later_is_left_out_of_the_comparison(command):
    teas = make_industry()
    make_window(teas, {"chatgpt": ["Newleaf, Fernly"] * 3})
    make_window(make_industry(brands=["Newleaf"]), {"chatgpt": ["Newleaf, Fernly"] * 3})
    report = json.loads(command("stability", "teas", "--format", "json").out)
    assert report["brands"]["newleaf"]["named"] == 3
    assert report["assistants"]["chatgpt"]["repeat"]["position"]["rate"] == 1


@pytest.mark.parametrize(("days", "count", "used"), [(7, 16, 14), (1, 42, 40), (60, 7, 6)])
def test_the_windows_are_bounded_and_the_page_says_which(client, days, count, used):
    teas = make_industry(questions=1)
    made = [
        make_window(teas, {"chatgpt": ["Fernly"]}, at=FIRST_DAY + timedelta(days * n)) for n in range(count)
    ]
    assert windows_of(teas) == made[-used:]
    reports.compute_due()
    assert f"The latest {used} of {count} rankings" in client.get(PAGE).text


def test_a_report_asked_for_in_mid_computation_is_computed_again(monkeypatch):
    teas, compute, results = twice(), reports.compute, []

    def interrupted(subject):
        results.append(compute(subject))
        if len(results) == 1:
            make_window(teas, {"chatgpt": ["Fernly"]})
        return results[-1]

    monkeypatch.setattr(reports, "compute", interrupted)
    reports.compute_due()
    assert len(reports.stored(teas)["windows"]) == 3


def test_a_report_that_fails_leaves_the_last_one_and_is_not_tried_without_end(monkeypatch):
    teas = twice()
    reports.compute_due()
    reports.request(teas)
    monkeypatch.setattr(reports, "compute", lambda subject: 1 / 0)
    reports.compute_due()
    assert (Report.objects.get().state, reports.stored(teas)["answers"]) == ("failed", 6)


def test_the_schedule_makes_a_missing_report_due():
    twice()
    Report.objects.all().delete()
    schedule.tick()
    assert reports.Reports().wanted() == {"all": 1}


def test_the_page_is_linked_and_in_the_sitemap(client):
    twice()
    assert PAGE in client.get("/industries/teas/").text
    assert PAGE in client.get("/sitemap.xml").text


def test_real_answers_give_the_rates_that_need_no_label_and_no_verdict(command, client, tmp_path):
    folder = shared("answers")
    command("load", "--open", folder / "questions.csv", folder / "brands.csv")
    lines = (folder / "answers.jsonl").read_text(encoding="utf-8").strip().split("\n")
    slugs = sorted({json.loads(line)["industry"] for line in lines})[:3]
    some = [line for line in lines if json.loads(line)["industry"] in slugs]
    (tmp_path / "some.jsonl").write_text("\n".join(some), encoding="utf-8")
    assert command("ingest", tmp_path / "some.jsonl").code == 0
    assert not Batch.objects.exists()
    for industry in map(get_industry, slugs):
        for assistant in reports.stored(industry)["assistants"].values():
            assert [name for name, rate in assistant["repeat"].items() if rate] == [
                "named",
                "first",
                "position",
            ]
            assert (assistant["drift"], assistant["margin"]) == (None, None)
        page = client.get(f"{industry.get_absolute_url()}stability/").text
        assert ("Small sample" in page, "No labels" in page, "Supported" in page) == (True, True, False)


@pytest.mark.django_db(transaction=True)
def test_a_brands_page_quotes_an_assistant_only_while_it_is_public(teas, command, client):
    Assistant.objects.update(public=True)
    for _ in range(2):
        make_window(teas, {"gemini": [text_for(number) for number in range(12)]})
    reports.compute_due()
    assert "No classifier has read these answers" in client.get("/brands/oakwell/").text
    command("label", "teas", "--yes")

    def section(slug):
        page = client.get(Brand.objects.get(slug=slug).get_absolute_url()).text
        return page.partition("How the assistants describe it")[2].partition("</section>")[0]

    def quoted():
        return "“occasion 0” (2)" in section("oakwell"), "its tins &lt;b&gt;rust" in section("mossgrove")

    assert quoted() == (True, True)
    Assistant.objects.filter(slug="gemini").update(public=False)
    assert quoted() == (False, False)
    assert "Travel" in section("oakwell")
    assert "occasion" not in client.get("/industries/teas/stability.json").text
    Assistant.objects.filter(slug="gemini").update(public=True)
    assert quoted() == (True, True)
    purge(assistant=Assistant.objects.get(slug="gemini"))
    assert quoted() == (False, False)
