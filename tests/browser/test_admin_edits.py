from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.factories import make_industry
from tests.staff import PASSWORD


def signed_in(page, url):
    page.goto(url)
    page.fill("#id_username", "tester")
    page.fill("#id_password", PASSWORD)
    page.press("#id_password", "Enter")
    page.locator("#industry_form").wait_for()
    return page


def test_two_people_edit_one_industry_and_neither_loses_anything(
    transactional_db, simulator, open_page, violations
):
    url = f"/admin/index/industry/{make_industry(questions=['Best tea?']).pk}/change/"
    User.objects.create_superuser("tester", password=PASSWORD)
    first, second = signed_in(open_page(), url), signed_in(open_page(["a dialog opened"]), url)
    first.get_by_label("Questions").fill("Best tea?\nBest chai?")
    first.get_by_role("button", name="Save", exact=True).click()
    expect(first.locator(".success")).to_contain_text("changed successfully")

    second.get_by_label("Description").fill("Loose leaf")
    second.get_by_role("button", name="Scan now").click()
    expect(second.get_by_role("alert")).to_contain_text("Save your changes first")
    with second.expect_event("dialog"):  # dismissed, so the page stays
        second.get_by_role("link", name="History", exact=True).click(no_wait_after=True)

    second.get_by_role("button", name="Save and continue editing").click()
    expect(second.locator(".success")).to_contain_text("changed successfully")
    second.wait_for_load_state()
    assert violations(second) == []
    expect(second.get_by_label("Description")).to_have_value("Loose leaf")
    expect(second.get_by_label("Questions")).to_have_value("Best tea?\nBest chai?")


def test_edits_are_still_guarded_after_going_back_from_their_preview(transactional_db, simulator, open_page):
    url = f"/admin/index/industry/{make_industry().pk}/change/"
    User.objects.create_superuser("tester", password=PASSWORD)
    page = signed_in(open_page(), url)
    page.get_by_label("Open").check()
    for go_back in (page.go_back, page.get_by_role("button", name="Back to editing").click):
        page.get_by_role("button", name="Save", exact=True).click()
        page.locator("#confirmation").wait_for()
        go_back()
        expect(page.get_by_label("Open")).to_be_checked()
        page.wait_for_load_state()
        expect(page.locator(".errornote")).to_have_count(0)
        page.get_by_role("button", name="Scan now").click()
        expect(page.get_by_role("alert")).to_contain_text("Save your changes first")
