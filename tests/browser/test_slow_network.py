"""A ranking's controls, when responses are slow, out of order or lost."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from playwright.sync_api import expect

from shortlist.site.rankings import views
from tests.factories import make_window
from tests.shortlist.site.pages import LATEST, TEAS, make_teas

SLOW = 0.6  # seconds; longer than the pause after typing
ABANDONED = ("htmx:sendAbort", "htmx:afterRequest")  # htmx logs these when a newer request replaces one


@pytest.fixture(autouse=True)
def latest(transactional_db):
    return make_teas()


@pytest.fixture
def delays(monkeypatch):
    """Maps part of a query string to the seconds that the server waits before it answers."""
    seconds, render = {}, views._ranking

    def delayed(request, *arguments):
        response = render(request, *arguments)
        time.sleep(
            max((wait for part, wait in seconds.items() if part in request.get_full_path()), default=0)
        )
        return response

    monkeypatch.setattr(views, "_ranking", delayed)
    return seconds


def settle(page):
    """Waits until even an abandoned request would have been answered."""
    page.wait_for_timeout(1000 * SLOW + 200)
    expect(page.locator(".htmx-request")).to_have_count(0)


def test_a_page_keeps_to_its_window_when_a_newer_one_is_published(open_page, latest, delays):
    def publish():
        make_window(latest.industry, {"chatgpt": ["Quietcup"] * 10})
        connections.close_all()

    page = open_page()
    page.goto(TEAS)
    with ThreadPoolExecutor() as thread:  # Django refuses queries from Playwright's
        thread.submit(publish).result()
    delays["sort="] = SLOW
    page.locator("#sort-rank").click()
    expect(page.locator(".ranking .name")).to_have_text(["Wren & Alder", "Oakwell", "Fernly"])
    expect(page).to_have_url(f"{LATEST}?sort=-rank")
    expect(page.locator("h1")).to_contain_text("March 9, 2026 Named in 16 of 19 answers")
    expect(page.locator(".box.anywhere")).to_contain_text(LATEST)
    expect(page.get_by_text("The latest is March 16, 2026")).to_be_visible()


@pytest.mark.parametrize("types_first", [True, False])
def test_typing_and_a_tab_click_both_count_in_the_view_and_the_url(open_page, delays, types_first):
    page = open_page(expected_errors=ABANDONED)
    page.goto(TEAS)
    delays["?"] = SLOW
    steps = [lambda: page.get_by_role("searchbox").fill("oak"), page.locator("#tab-gemini").click]
    for step in steps if types_first else reversed(steps):
        step()
    expect(page.locator(".ranking .name")).to_have_text(["Oakwell"])
    settle(page)
    expect(page).to_have_url(f"{LATEST}?assistant=gemini&q=oak")
    expect(page.locator(".ranking .name")).to_have_text(["Oakwell"])
    expect(page.get_by_role("searchbox")).to_have_value("oak")
    expect(page.locator("#tab-gemini")).to_have_attribute("aria-current", "true")
    expect(page.locator("h1")).to_contain_text("Gemini’s 9 answers")


def test_two_quick_tab_clicks_end_on_the_second(open_page, delays):
    page = open_page(expected_errors=ABANDONED)
    page.goto(TEAS)
    delays["chatgpt"] = SLOW
    page.locator("#tab-chatgpt").click()
    page.locator("#tab-gemini").click()
    settle(page)
    expect(page).to_have_url(f"{LATEST}?assistant=gemini")
    expect(page.locator("#tab-gemini")).to_have_attribute("aria-current", "true")
    expect(page.locator("h1")).to_contain_text("Gemini’s 9 answers")


@pytest.mark.parametrize(
    ("links", "query"),
    [
        (["#tab-gemini", "#sort-brand"], "assistant=gemini&sort=brand"),
        (["#sort-brand", "#tab-gemini"], "sort=brand&assistant=gemini"),
        (["#tab-gemini", "#view-all"], "assistant=gemini&view=all"),
        (["#view-all", "#tab-gemini", "#view-ranked"], "assistant=gemini"),
    ],
)
def test_quick_clicks_on_different_controls_all_count(open_page, delays, links, query):
    page = open_page(expected_errors=ABANDONED)
    page.goto(TEAS)
    delays["?"] = SLOW
    # In one step, so that no response can arrive between two clicks on a busy machine.
    page.evaluate("links => links.forEach(link => document.querySelector(link).click())", links)
    expect(page).to_have_url(f"{LATEST}?{query}")
    expect(page.locator("#tab-gemini")).to_have_attribute("aria-current", "true")


@pytest.mark.parametrize("fail", [lambda route: route.abort(), lambda route: route.fulfill(status=503)])
def test_a_failed_request_says_so_and_can_be_tried_again(open_page, violations, fail):
    page = open_page(expected_errors=("Failed to load resource", "htmx:", "Status Error Code 503"))
    page.goto(TEAS)
    page.route("**/*assistant=gemini", fail, times=1)
    page.locator("#tab-gemini").click()
    expect(page.get_by_role("alert")).to_contain_text("We could not load that", use_inner_text=True)
    expect(page).to_have_url(TEAS)
    assert violations(page) == []
    page.get_by_role("link", name="Try again").click()
    expect(page.locator("h1")).to_contain_text("Gemini’s 9 answers")
    expect(page.locator("#failure")).to_be_hidden()
