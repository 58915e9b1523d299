"""The review and draft pages in Chromium."""

from scans.discovery import drafting
from scans.discovery.models import Candidate
from tests.scans.discovery.conftest import discover, model_says, named, tea_catalog, teas  # noqa: F401  (fixtures)
from tests.scans.discovery.test_admin import DRAFTS, QUEUE, WINDOWS, make_calls


def test_the_pages_fit_and_pass_axe(simulator, discover, admin_client, live_server, open_page, violations):  # noqa: F811
    draft = drafting.start_draft(name="Kettles", description="Kettles for the home.")
    make_calls()
    draft.refresh_from_db()
    draft.switch_questions += f"\nWhat beats {draft.brands.split()[0]}?"
    draft.save()
    discover(
        [
            "For green tea, try **Quillby**, which ships within two days. Pipwick is good too.",
            "Mistleaf, or Quillby.",
        ],
        named("Quillby", domain="bigshop.example"),
        named("Pipwick", domain="pipwick.example"),
        named("Mistleaf", "product_line", parent="Oakwell"),
    )
    review = f"{QUEUE}{Candidate.objects.get(name='Quillby').pk}/change/"
    session = {"name": "sessionid", "value": admin_client.cookies["sessionid"].value, "url": live_server.url}
    found = []
    for width, scheme in ((1280, "light"), (375, "dark")):
        page = open_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        page.context.add_cookies([session])
        for url in (review, f"{DRAFTS}add/", f"{DRAFTS}{draft.pk}/change/", QUEUE, WINDOWS):
            assert page.goto(url).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= width, url
            # Axe is slow, so the dark scheme is checked on the three pages that have colors of our own.
            if scheme == "light" or url not in (f"{DRAFTS}add/", WINDOWS):
                found += violations(page)
    assert found == []
