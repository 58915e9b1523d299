from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from playwright.sync_api import expect

from scans import windows
from scans.panel import choose_panel
from tests.factories import make_industry, make_window
from tests.staff import PASSWORD, make_editor

ANSWERS = {"chatgpt": ["Try Frondly at night.", "Oakwell is bold.", "Oakwell, or else Fernly."]}


def aside(work):
    """Django refuses queries from the thread in which Playwright runs."""

    def run():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def log_in(page):
    page.goto("/admin/")
    page.get_by_label("Username").fill("edith")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()


def mentions(page, brand):
    ranking = page.request.get("/industries/teas/latest.json").json()["ranking"]
    return next(row["mentions"] for row in ranking if row["slug"] == brand)


def test_a_reported_alias_counts_from_the_next_window(open_page, violations, settings, mailoutbox):
    settings.SENDS_MAIL = True
    teas = make_industry()
    first = make_window(teas, ANSWERS)
    make_editor()
    bundle = f"/industries/teas/{first.key}.bundle.json"

    visitor = open_page(java_script_enabled=False, viewport={"width": 375, "height": 800})
    published = visitor.request.get(bundle).body()
    assert b'"sha256"' in published
    visitor.goto("/corrections/")
    visitor.get_by_label("A brand goes by another name too").check()
    visitor.get_by_label("Brand", exact=True).fill("Fernly")
    visitor.get_by_label("The name or words").fill("Frondly")
    visitor.get_by_label("Your email address").fill("sam@fernly.example")
    expect(visitor.get_by_label("Leave this empty")).to_be_hidden()
    visitor.get_by_role("button", name="Send the report").click()
    expect(visitor.get_by_role("heading", name="Thank you")).to_be_visible()

    editor = open_page()
    log_in(editor)
    editor.get_by_role("link", name="1 Corrections").click()
    editor.locator("#result_list tbody a").click()
    editor.get_by_label("Why").fill("The brand sells under both names.")
    editor.get_by_role("button", name="Preview").click()
    expect(editor.get_by_role("heading", name="Teas: 1 mention gained, 0 lost")).to_be_visible()
    expect(editor.locator(".sentences")).to_contain_text("Try Frondly at night.")
    assert violations(editor) == []
    editor.get_by_role("button", name="Accept").click()
    expect(editor.get_by_role("link", name="0 Corrections")).to_be_visible()
    assert [letter.to for letter in mailoutbox] == [["sam@fernly.example"]]
    assert (visitor.request.get(bundle).body(), mentions(visitor, "fernly")) == (published, 1)

    aside(lambda: make_window(teas, ANSWERS))
    assert (visitor.request.get(bundle).body(), mentions(visitor, "fernly")) == (published, 2)
    editor.goto("/corrections/")
    expect(editor.locator("#log")).to_contain_text("Teas: from the ranking of March 9, 2026")
    assert "sam@" not in editor.content()
    assert violations(editor) == []


def test_the_first_page_follows_a_running_window(open_page, violations, settings):
    settings.VENDOR_KEYS = settings.VENDOR_KEYS | {"OPENAI_API_KEY": "never sent"}
    teas = make_industry(open=True)
    window = windows.open_window(industry=teas, panel=choose_panel(teas))
    make_editor()
    page = open_page()
    log_in(page)
    expect(page.locator("#progress")).to_contain_text("0 of 3 answered")
    aside(lambda: windows.asks_of(window).calls.update(state="done", due_at=None))
    expect(page.locator("#progress")).to_contain_text("3 of 3 answered", timeout=20_000)
    assert violations(page) == []
