import re

import pytest
from playwright.sync_api import expect

from tests.shortlist.site.pages import LATEST, TEAS, make_teas

with_and_without_javascript = pytest.mark.parametrize("javascript", [True, False])


@pytest.fixture(autouse=True)
def teas(transactional_db):
    make_teas()


def click(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


@with_and_without_javascript
def test_a_shopper_reaches_a_highlighted_answer(open_page, javascript):
    page = open_page(java_script_enabled=javascript)
    assert "default-src 'none'" in page.goto("/").headers["content-security-policy"]
    click(page, "Teas")
    click(page, "Questions")
    click(page, "Which tea suits need 1?")
    expect(page.get_by_text("ChatGPT and Gemini named Fernly most often: in 4 of 4 answers.")).to_be_visible()
    expect(page.get_by_role("link", name="Visit fernly.example")).to_be_visible()
    click(page, "ChatGPT, March 9, 2026")
    expect(page.locator("mark[id]")).to_have_text(["Fernly", "Oakwell", "Wren", "Brightleaf"])


@with_and_without_javascript
def test_a_brand_finds_itself_and_the_answers_behind_its_score(open_page, javascript):
    page = open_page(java_script_enabled=javascript, viewport={"width": 375, "height": 700})
    page.goto("/")
    page.get_by_role("searchbox").fill("oakwel tea")
    page.keyboard.press("Enter")
    click(page, "Oakwell")
    click(page, "57.9")
    expect(page.locator("h1")).to_have_text("11 of 19 answers name Oakwell")
    click(page, "ChatGPT’s answer")
    expect(page.locator("mark:target")).to_have_text("Oakwell")
    expect(page.locator("mark:target")).to_be_in_viewport()


@with_and_without_javascript
def test_tabs_sorting_and_filtering_give_an_address_to_share(open_page, javascript):
    page = open_page(java_script_enabled=javascript)
    loads = []
    page.on("request", lambda request: request.is_navigation_request() and loads.append(request.url))
    page.goto(TEAS)
    brands = page.locator(".ranking .name")
    click(page, "Gemini")
    expect(brands).to_have_text(["Fernly", "Oakwell"])
    page.locator("#sort-rank").click()
    expect(brands).to_have_text(["Oakwell", "Fernly"])
    expect(page.locator(".htmx-settling")).to_have_count(0)
    page.get_by_role("searchbox").fill("oak")
    if not javascript:
        page.keyboard.press("Enter")
    expect(brands).to_have_text(["Oakwell"])
    expect(page).to_have_url(re.compile(r"\?assistant=gemini&sort=-rank&q=oak$"))
    expect(page.locator("#tab")).to_have_attribute("href", f"{LATEST}?sort=-rank&q=oak")
    assert len(loads) == (1 if javascript else 4)

    page.reload()
    expect(brands).to_have_text(["Oakwell"])
    page.go_back()
    expect(brands).to_have_count(2)
    page.locator(".picker summary").click()
    click(page, "March 2, 2026")
    expect(page.locator("h1")).to_contain_text("Named in 9 of Gemini’s 10 answers")
