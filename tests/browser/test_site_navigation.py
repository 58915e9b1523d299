from tests.shortlist.site.pages import TEAS, make_teas

ROWS = "links => new Set(links.map(link => Math.round(link.getBoundingClientRect().top))).size"


def test_rows_of_links_do_not_wrap_by_accident(open_page):
    make_teas()
    page = open_page()
    page.goto(f"{TEAS}questions/")
    for width in (360, 375, 440, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        for label in ("Site", "This ranking", "About the index"):
            links = page.get_by_role("navigation", name=label).get_by_role("link")
            rows = 2 if label == "This ranking" and width < 1280 else 1  # seven tabs need two on a phone
            assert links.evaluate_all(ROWS) == rows, (width, label)
        assert page.get_by_role("banner").get_by_role("link", name="Audits").is_visible()
        assert page.locator(".masthead").bounding_box()["height"] < 75, width
