import json
import re
from datetime import timedelta
from html import unescape
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from index.models import Alias, Assistant, Brand, Recount
from index.windows.publishing import publish
from index.windows.purging import purge
from shortlist.site.changes import change_text, views
from shortlist.site.window_labels import notice_text
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.shared_rows import built_once
from tests.shortlist.site.pages import TEAS, make_hostile

CHANGES = f"{TEAS}changes/"
MARCH = "before=2026-03-01..2026-03-09&after=2026-03-16..2026-03-31"


def week(industry, oakwell, **options):
    """ChatGPT names Oakwell in its first `oakwell` answers. Gemini never changes."""
    chatgpt = ["Oakwell."] * oakwell + ["Mossy."] * (12 - oakwell)
    return make_window(
        industry, {"chatgpt": chatgpt, "gemini": ["Fernly."] * 6 + ["Oakwell."] * 6}, **options
    )


@built_once
def teas():
    """Oakwell climbs over four weeks, never by enough in one. The model changes in the third."""
    industry = make_industry(questions=12)
    for count, model in ((0, "old"), (3, "old"), (7, "new"), (10, "new")):
        week(industry, count, model=model)
    return industry


def permanent_url(page):
    return unescape(next(link for link in page.links if "?before=" in link))


def test_a_slow_climb_shows_on_the_home_ranking_and_brand_pages(read, teas):
    assert set(Brand.objects.get(slug="oakwell").entries.values_list("result__change", flat=True)) == {
        "",
        "noise",
    }
    assert "Oakwell is up 29 points over the last two weeks in Teas." in read("/").text
    assert "may explain some of them: ChatGPT’s model changed from old to new." in read("/").text
    ranking = read(TEAS)
    sentence = "Up 29 points over the last two weeks, more than chance explains"
    assert ranking.all("span", title=sentence)[0]["class"] == "move real"
    assert ranking.all("svg", **{"aria-label": "Scores, oldest first: 25.0, 37.5, 54.2, 66.7"})
    text = read("/brands/oakwell/").text
    assert f"Oakwell {sentence}." in text
    assert (
        "From March 16, 2026 to March 23, 2026, its score went from 54.2 to 66.7. That could be chance."
    ) in text
    assert "ChatGPT +29.2, Gemini 0.0. It gained on 10 of 12 questions." in text
    assert "between March 9, 2026 and March 16, 2026, when ChatGPT’s model changed from old to new" in text
    assert "This is about the change over the last two weeks." in text
    assert "That may explain it." in text


def test_a_spike_is_not_shown_as_a_lasting_change(read):
    industry = make_industry(questions=12)
    for count in (0, 0, 0, 12):
        week(industry, count)
    home, brand = read("/").text, read("/brands/oakwell/").text
    assert "too early to say whether this will last" in home
    assert "two weeks" not in home
    assert "more than chance explains, but most of that comes from a single ranking." in brand

    week(industry, 0)
    assert "Oakwell Real loss" in read("/").text
    assert "more than chance explains, but the change has since faded." in read("/brands/oakwell/").text
    assert "The change had faded by the end of the later period." in read(CHANGES).text


def test_lasting_changes_do_not_crowd_a_fresh_jump_off_the_home_page(read, teas, monkeypatch):
    monkeypatch.setattr("shortlist.site.home.MOVERS", 1)
    coffees = make_industry("coffees", questions=12)
    for count in (0, 12):
        week(coffees, count)
    movers = read("/").text.partition("Real movers")[2].partition("Industries")[0]
    assert ("Coffees" in movers, "Teas" in movers, "of 2 changes" in movers) == (True, False, True)


def test_the_home_page_shows_a_fresh_loss_instead_of_the_gain_before_it(read):
    industry = make_industry(questions=12)
    for count in (0, 0, 0, 12, 12, 3):
        window = week(industry, count)
    result = window.results.get(entry__slug="oakwell")
    assert (result.trend["change"], result.trend["course"], result.change) == ("up", "lasting", "down")
    assert "Oakwell Real loss" in read("/").text


def test_a_change_between_distant_periods_gets_no_single_date(read, teas):
    week(teas, 10, model="new")
    text = read(f"{CHANGES}?before=2026-03-02&after=2026-03-23..2026-03-30").text
    assert "between March 2, 2026 and March 23, 2026, when ChatGPT’s model changed" in text


def test_switching_search_off_is_offered_as_an_explanation(read):
    industry = make_industry(questions=12)
    for count, search in ((12, True), (0, False)):
        window = week(industry, count, published=False)
        window.panel.filter(slug="chatgpt").update(search=search)
        publish(window=window)
    assert "when ChatGPT’s web search was switched off. That may explain it." in read(CHANGES).text


def test_the_page_counts_the_answers_of_a_new_assistant_as_left_out(read, teas):
    assert "We left out" not in read(CHANGES).text
    make_window(teas, {"chatgpt": ["Oakwell."] * 12, "gemini": ["No."] * 12, "perplexity": ["Fernly."] * 12})
    assert "We left out 12 answers, because" in read(CHANGES).text


def test_the_form_on_an_old_link_can_reach_later_rankings(read, teas):
    assert read(f"{TEAS}2026-03-09/changes/").all("form", action=CHANGES)


def test_a_new_model_is_not_blamed_for_another_assistants_change(read):
    industry = make_industry(questions=12)
    for text, model in (("None.", "old"), ("Oakwell.", "new")):
        window = make_window(industry, {"chatgpt": ["None."] * 12, "gemini": [text] * 12}, published=False)
        window.answers.filter(member__slug="chatgpt").update(model=model)
        publish(window=window)
    assert "old to new. But most of the change came from other assistants." in read(CHANGES).text


def test_an_assistants_tab_has_its_own_movement_and_trend(read, teas):
    make_window(teas, {"chatgpt": ["Oakwell."] * 12, "gemini": ["Fernly."] * 12})
    assert read(f"{TEAS}?assistant=chatgpt").row("Oakwell")[:2] == ["1", "–"]
    assert read(f"{TEAS}?assistant=chatgpt&sort=trend").row("Oakwell")[4] == "+50.0"
    assert read(f"{TEAS}?assistant=gemini").row("Fernly")[2] == "Fernly Real gain"
    assert read(TEAS + "?assistant=gemini").text.count("Real loss") == 1


def test_an_assistants_tab_leaves_out_other_assistants_model_changes(read, teas):
    window = week(teas, 10, model="new", published=False)
    window.answers.filter(member__slug="chatgpt").update(model="newer")
    publish(window=window)
    shown = ["model changed" in read(f"{TEAS}?assistant={slug}").text for slug in ("", "chatgpt", "gemini")]
    assert shown == [True, True, False]


def test_the_stability_page_has_the_same_tabs_as_the_ranking(read, teas):
    tabs = "Ranking Changes Questions Answers Products Sources Stability"
    assert tabs in read(TEAS).text
    assert tabs in read(f"{TEAS}stability/").text


def test_a_brands_page_does_not_pass_off_a_new_alias_as_a_move(read, teas):
    Alias.objects.create(brand=Brand.objects.get(slug="mossgrove"), text="Mossy")
    week(teas, 10)
    text = read("/brands/mossgrove/").text
    assert "went from 0.0 to 8.3. Counting the same questions, assistants and names both times" in text
    assert "it went from 8.3 to 8.3." in text


def test_the_page_opens_on_the_trend_and_says_what_it_could_show(read, teas):
    page = read(CHANGES)
    assert "Oakwell gained more than chance explains" in page.text
    assert page.row("Oakwell")[1:4] == ["31.3", "60.4", "+29.1"]
    assert page.row("Fernly")[-1] == "Could be chance"
    assert "would usually show a gain of about" in page.text
    assert "change, not cause" in page.text
    form = "before_from=2026-03-02&before_to=2026-03-09&after_from=2026-03-16&after_to=2026-03-23"
    assert read(f"{CHANGES}?{form}").rows == read(f"{CHANGES}?{MARCH}").rows == page.rows


def test_the_permanent_url_outlasts_new_windows_new_aliases_and_a_purge(read, teas):
    page = read(f"{CHANGES}?{MARCH}")
    Alias.objects.create(brand=Brand.objects.get(slug="mossgrove"), text="Mossy")
    week(teas, 0, at=FIRST_DAY + timedelta(weeks=3, hours=1))  # a second run on the last day
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    assert read(permanent_url(page)).rows == page.rows != read(f"{CHANGES}?{MARCH}").rows
    same_day = read(f"{CHANGES}?last=1")
    assert read(permanent_url(same_day)).rows == same_day.rows


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("before=2026-03-02", "The later period needs a first and a last date"),
        ("before_from=2026-03-02&after=2026-03-23", "The earlier period needs"),
        ("before=2026-02-30..2026-03-09&after=2026-03-23", "a date that does not exist: 2026-02-30"),
        ("before=2026-03-09..2026-03-02&after=2026-03-23", "ends before it begins"),
        ("before=0001-01-01..2026-01-01&after=2026-03-23", "The rankings run from March 2, 2026"),
        ("before=2026-03-02..2026-03-16&after=2026-03-16..9999-12-31", "must end before the later one"),
        ("last=3", "up to the last 2 rankings"),
        ("last=<b>", "up to the last 2 rankings"),
    ],
)
def test_a_bad_range_gets_a_message_and_the_form(read, teas, query, message):
    page = read(f"{CHANGES}?{query}", 400)
    assert message in page.text
    assert len(page.all("select")) == 4


def test_one_window_has_nothing_to_compare(read):
    week(make_industry(questions=12), 0)
    assert "There is nothing to compare yet" in read(CHANGES).text
    assert "is the first, so there is no move to test yet" in read("/brands/oakwell/").text


def test_outside_text_stays_text(read):
    make_hostile()
    assert not read("/industries/traps/changes/").all("img", src="x")


def test_a_visitor_cannot_ask_for_unlimited_work(read, teas, monkeypatch):
    monkeypatch.setattr(views, "RECOUNTS_PER_HOUR", 0)
    read(CHANGES)  # publishing counted these windows already
    monkeypatch.setattr(views, "MAX_WINDOWS", 1)
    assert "one of these holds 2" in read(f"{CHANGES}?{MARCH}", 400).text
    monkeypatch.setattr("index.windows.recounts.EARLIER_WINDOWS", 1)
    Alias.objects.create(brand=Brand.objects.get(slug="mossgrove"), text="Mossy")
    week(teas, 10)
    far_back, stored = f"{CHANGES}?before=2026-03-02&after=2026-03-30", Recount.objects.count()
    assert "try again in an hour" in read(far_back, 429).text
    monkeypatch.setattr(views, "RECOUNTS_PER_HOUR", 1)
    assert read(far_back).row("Mossgrove")[1:3] == read(far_back).row("Mossgrove")[1:3] == ["50.0", "8.3"]
    assert Recount.objects.count() == stored + 1


def test_queries_do_not_grow_with_the_history(read, teas):
    def counts():
        for url in ("/", TEAS, f"{TEAS}?assistant=chatgpt", CHANGES, "/brands/oakwell/"):
            with CaptureQueriesContext(connection) as queries:
                read(url)
            yield len(queries)

    before = list(counts())
    for _ in range(4):
        week(teas, 12)
    assert list(counts()) == before


def test_the_command_gives_the_pages_figures(command, teas):
    periods = ("--before", "2026-03-01..2026-03-09", "--after", "2026-03-16..2026-03-31")
    first = json.loads(command("compare", "teas", *periods, "--format", "json").out)["brands"][0]
    trend = teas.windows.newest_first().first().results.get(entry__slug="oakwell").trend
    assert first | {"windows": 2, "course": "lasting"} == {"brand": "Oakwell", "slug": "oakwell", **trend}
    assert command("compare", "teas", *periods).out.startswith("Oakwell gained more than chance explains.")


@pytest.mark.parametrize(
    ("days", "words"),
    [(0, "two rankings"), (2, "two days"), (7, "one week"), (29, "four weeks"), (91, "13 weeks")],
)
def test_durations(days, words):
    assert change_text.duration(days, 2) == words


@pytest.mark.parametrize("query", ["", "?last=1", "?before=2026-03-02-2&after=2026-03-02-3"])
def test_the_prefilled_form_compares_the_same_windows_when_they_share_a_day(read, query):
    industry = make_industry(questions=12)
    for hour, count in enumerate((0, 3, 7, 10)):
        week(industry, count, at=FIRST_DAY + timedelta(hours=hour))
    page = read(CHANGES + query)
    chosen = re.findall(r'<select name="(\w+)">.*?value="([\d-]+)"\s+selected', page.source, re.DOTALL)
    assert len(chosen) == 4
    assert permanent_url(read(f"{CHANGES}?{urlencode(chosen)}")) == permanent_url(page)


def test_the_caveats_are_those_of_the_periods_compared(read, command):
    industry = make_industry(questions=12)
    for kind in ("import", "import", "scan", "scan"):
        week(industry, 3, kind=kind)
    assert "Imported. These answers" in read(f"{CHANGES}?before=2026-03-02&after=2026-03-09").text
    assert "Imported. For March 2, 2026 and March 9, 2026: These" in read(CHANGES).text
    week(industry, 3, kind="import")
    assert "Imported" not in read(f"{CHANGES}?before=2026-03-16&after=2026-03-23").text
    assert "Imported." in command("compare", "teas", "--before", "2026-03-02", "--after", "2026-03-16").out


def test_a_brand_that_left_shopify_or_the_list_is_accounted_for(read, teas):
    assert "Left out" not in read(CHANGES).text
    Brand.objects.get(slug="fernly").listings.all().delete()
    week(teas, 10, verdicts={"Oakwell": "not_shopify"})
    text = read(CHANGES).text
    assert "Oakwell had a score earlier, but by the end was not on Shopify." in text
    assert "Fernly had a score earlier, but by the end was no longer tracked." in text


def test_a_large_change_on_few_questions_is_not_called_small(read):
    industry = make_industry(questions=4)
    for count in (4, 0):
        make_window(industry, {"chatgpt": ["Oakwell."] * count + ["Fernly."] * (4 - count)})
    assert read(CHANGES).row("Oakwell")[-1] == "Too few questions to test"
    assert (
        "100.0 to 0.0. With 4 questions, we cannot test a change of any size."
        in read("/brands/oakwell/").text
    )
    for url in (CHANGES, TEAS, "/brands/oakwell/", "/brands/oakwell/feed.xml"):
        assert "too small" not in read(url).source.lower()


def test_a_notice_names_a_provider_as_readers_know_it():
    stored = {"kind": "panel", "text": "The source of ChatGPT’s answers changed from an import to openai."}
    assert notice_text(stored) == "The source of ChatGPT’s answers changed from imported files to OpenAI."
