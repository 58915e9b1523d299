"""The admin's self-refreshing pages, and its queues on a phone."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from audits.models import AuditRequest
from index.catalog.corrections.models import Correction
from index.models import Brand
from scans.discovery import name_extraction
from scans.discovery.models import Candidate
from tests.factories import make_industry, make_window
from verification.models import Store
from verification.stores import recheck


@pytest.fixture
def staff_page(transactional_db, admin_client, live_server, open_page):
    def opened(**options):
        page = open_page(**options)
        session = admin_client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        return page

    return opened


def finish_the_check():
    store = Store.objects.get()
    check = store.checks.create(checked_at=timezone.now(), verdict="shopify", evidence=["A cart was found."])
    Store.objects.update(latest=check, latest_definite=check, due_at=None)


def test_waiting_pages_update_and_keep_what_was_typed_or_ticked(staff_page, violations):
    make_window(make_industry(), {"chatgpt": ["Fernly"]})
    brand, store = Brand.objects.get(slug="fernly"), recheck(domains=["fernly.example"]).get()
    ticked, typed, untouched, restored = (staff_page() for _ in range(4))
    ticked.goto("/admin/verification/store/")
    ticked.locator(".action-select").check()
    typed.goto(f"/admin/index/brand/{brand.pk}/change/")
    typed.fill("#id_name", "Fernly Teas")
    restored.goto(f"/admin/index/brand/{brand.pk}/change/")
    restored.select_option("#id_case_sensitive", "True")
    restored.get_by_role("button", name="Save", exact=True).click()
    restored.locator("#confirmation").wait_for()
    restored.go_back()
    untouched.goto(f"/admin/verification/store/{store.pk}/change/")
    expect(ticked.get_by_role("status")).to_contain_text("this page updates itself")
    assert "\n".join(found for page in (ticked, typed, untouched) for found in violations(page)) == ""

    in_a_thread(finish_the_check)
    for page in (ticked, typed, untouched):
        expect(page.locator("#content")).to_contain_text("A cart was found.")
    expect(untouched.locator("#waiting")).to_have_count(0)
    for page in (ticked, typed, restored):
        expect(page.locator("#waiting")).to_contain_text("The work has ended")
    expect(restored.locator("#id_case_sensitive")).to_have_value("True")
    expect(ticked.locator(".action-select")).to_be_checked()
    expect(typed.locator("#id_name")).to_have_value("Fernly Teas")


def in_a_thread(change):
    """Django refuses queries from Playwright's thread."""

    def run():
        change()
        connection.close()

    with ThreadPoolExecutor() as thread:
        thread.submit(run).result()


def test_the_first_page_keeps_its_queues_and_launch_steps_current(staff_page):
    industry, page = make_industry(), staff_page()
    page.clock.install()
    page.goto("/admin/")
    expect(page.get_by_role("link", name="Publish the first ranking")).to_be_visible()
    in_a_thread(lambda: make_window(industry, {"chatgpt": ["Fernly"]}))
    in_a_thread(lambda: Correction.objects.create(kind="other"))
    page.clock.fast_forward(30_000)
    expect(page.get_by_role("link", name="1 Corrections")).to_be_visible()
    expect(page.locator(".launch")).to_contain_text("Publish the first ranking done")


def test_the_queues_are_worked_on_a_phone_without_scrolling_sideways(staff_page, violations):
    answer = "- **Quillby**: a good green tea, from an-unusually-long-address-for-a-shop.example/green/teas"
    name_extraction.read_structure(window=make_window(make_industry(), {"chatgpt": [answer]}))
    email = "someone.with.a.very.long.name@an-unusually-long-address.example"
    Correction.objects.create(kind="alias", brand_name="Fernly", text="Fernly Tea Company", email=email)
    AuditRequest.objects.create(name="Talktern", domain="talktern.example", email=email)
    assert Candidate.objects.awaiting_review().count() == 1
    page = staff_page(viewport={"width": 375, "height": 800})
    scrolling = """[...document.querySelectorAll('html, main, main div')]
        .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.className)"""
    for url in ("", "corrections/correction/", "audits/auditrequest/", "discovery/candidate/"):
        page.goto(f"/admin/{url}")
        assert page.evaluate(scrolling) == [], url
        if not url:
            assert violations(page) == []
    page.locator(".action-select").check()
    page.select_option("[name=action]", "reject")
    page.locator(".actions button").click()
    expect(page.locator(".success")).to_contain_text("Quillby is rejected.")
