import html
import re

import pytest
import time_machine

from shortlist.theme import Theme
from tests.browser.test_every_page import PHONE
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.shortlist.site.pages import TEAS, make_teas


@pytest.mark.slow
def test_axe_finds_nothing_on_an_edition_or_the_publishers_pages(open_page, violations, settings):
    about = "# About\n\nWe [count](/methodology/).\n\n## Who pays\n\n- Nobody"
    cookies = "| Cookie | Policy |\n|-|-|\n| _visitor_identifier | https://analytics.example.com/legal/privacy/cookies |"
    settings.THEME = Theme(pages={"about": f"{about}\n\n{cookies}\n\n{cookies}"})
    with time_machine.travel(FIRST_DAY):
        make_teas()
    page = open_page(viewport=PHONE)
    for address in ("/weekly/2026-W10/", "/weekly/2026-W11/", "/privacy/", "/about/"):
        assert page.goto(address).status == 200
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_pasted_top_ten_fits_its_frame_on_a_phone(open_page, client, live_server, settings):
    settings.SITE_URL, settings.SIMULATED, settings.PUBLISHER = live_server.url, True, "The Tea Desk"
    names = [f"Brewhouse Teas {letter}x" for letter in "ABCDEFGHIJKL"]
    make_window(make_industry(brands=names), {"chatgpt": [", ".join(names)]})
    [snippet] = re.findall("<iframe.*</iframe>", html.unescape(client.get(TEAS).text))
    page = open_page(viewport=PHONE)
    host = f"{live_server.url}/a-blog"  # a page without our security policy
    page.route(host, lambda route: route.fulfill(content_type="text/html", body=snippet))
    page.goto(host)
    frame = page.frame_locator("iframe")
    assert frame.get_by_text("2 more brands tie for 1st").is_visible()
    assert frame.locator("html").evaluate("root => root.scrollHeight <= innerHeight")
    assert (
        frame.locator("th").evaluate_all("all => all.map(th => th.scrollWidth <= th.clientWidth)")
        == [True] * 10
    )
