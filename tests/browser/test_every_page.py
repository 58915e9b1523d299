import pytest

from tests.factories import make_industry, make_private
from tests.shortlist.site.pages import SOURCES, TEAS, addresses, make_hostile, make_teas
from tests.tracking.building import naming, scan_month, url_of

PHONE = {"width": 375, "height": 700}


@pytest.mark.slow
def test_axe_finds_nothing_in_light_or_dark(open_page, violations, settings):
    settings.SIMULATED = True
    pages = addresses(make_teas())
    make_industry("socks", brands=["Woolly"])
    pages += ["/industries/socks/", "/search/?q=zzyzx", "/compare/?brands=fernly,woolly", "/nowhere/"]
    pages += ["/search/?q=tea+need", "/search/?q=zzyzx+tea", "/compare/?brands=fernly"]
    page = open_page()
    found = []
    for address in pages:
        page.goto(address)
        page.evaluate("document.querySelectorAll('.chart details').forEach(each => each.open = true)")
        # The second pass is on a phone, whose layout differs, so that each page is checked only twice.
        for scheme, size in (("light", {"width": 1280, "height": 800}), ("dark", PHONE)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            found += violations(page)
    assert found == []


def test_no_page_scrolls_sideways_on_a_phone_or_runs_hostile_text(open_page):
    make_teas()
    pages = [TEAS, *addresses(make_hostile())]
    page = open_page(viewport=PHONE)
    widths = {}
    for address in pages:
        page.goto(address)
        widths[address] = page.evaluate("document.documentElement.scrollWidth")
    assert {address: width for address, width in widths.items() if width > PHONE["width"]} == {}


def test_a_printed_ranking_keeps_its_columns_and_drops_its_controls(open_page):
    make_teas()
    page = open_page(viewport={"width": 700, "height": 900}, color_scheme="dark")
    page.goto(TEAS)
    page.emulate_media(media="print")
    assert page.locator("#sort-position").is_visible()
    assert not page.get_by_role("searchbox").is_visible()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_a_report_saved_as_a_pdf_does_not_hold_the_secret_link(open_page):
    industry = make_private(questions=14)
    scan_month(industry, 3, naming(7, of=14), citations=SOURCES)
    address = url_of(industry, 3)
    page = open_page()
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    saved = page.pdf()
    assert SOURCES[0]["url"].encode() in saved and industry.secret.encode() not in saved
