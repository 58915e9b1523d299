"""Recorded pages of real stores, each served at every path of its site."""

from functools import cache

import pytest

from audits.sitecheck import documents
from tests.audits.sitecheck.synthetic import home, link
from tests.data import shared
from tests.verification import made_up_stores
from tests.verification.test_recorded_stores import PAGES


@pytest.fixture(autouse=True, scope="module")
def each_page_parsed_once():
    """The same large page comes back from every path, and would be parsed each time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "read_markup", cache(documents.read_markup))
        yield


@pytest.mark.parametrize("case", [case for case in PAGES if not case.startswith("lookalike")])
def test_a_recorded_store_is_taken_for_a_store(report, web, case):
    [file] = shared(f"stores/{case}").glob("*.html")
    web.otherwise = lambda host, path: (200, {"Content-Type": "text/html"}, file.read_bytes())
    found = report(domain=PAGES[case][0], name="", kind="")
    results = {check.id: check.result for check in found.checks}
    assert found.kind == "store", found.kind_evidence
    assert "skipped" not in list(results.values())[:8]
    assert (results["reachable"], results["llms_txt"], results["sitemap"]) == ("pass", "fail", "fail")


@pytest.mark.parametrize("case", [case for case in made_up_stores.PAGES if not case.startswith("lookalike")])
def test_a_made_up_store_is_taken_for_a_store(report, web, case):
    home = made_up_stores.PAGES[case][0]
    web.otherwise = lambda host, path: home
    found = report({"/": home}, name="", kind="")
    results = {check.id: check.result for check in found.checks}
    assert found.kind == "store", found.kind_evidence
    assert "skipped" not in list(results.values())[:8]
    assert (results["reachable"], results["llms_txt"], results["sitemap"]) == ("pass", "fail", "fail")


@pytest.mark.parametrize(
    ("case", "handle", "results"),
    [
        ("headless-hydrogen", "modern-leather-case-black-iphone-16-pro", "weak pass fail"),  # no price
        ("headless-nextjs", "beatrice-tan-tufted-rug", "fail fail fail"),
        ("headless-nextjs-faint", "gymshark-arrival-t-shirt-black-ss22", "pass fail fail"),
        ("woocommerce", "4oz-joco-cup", "pass weak fail"),
        ("magento", "pan-seared-beef", "weak weak pass"),  # its text has no price
        ("salesforce-with-shopify-image", "moon-silver", "pass fail fail"),
    ],
)
def test_a_recorded_product_page_is_graded_on_what_the_recording_holds(checks, case, handle, results):
    """The recordings were cut down, so these results say nothing about the real stores."""
    page = 200, {"Content-Type": "text/html"}, shared(f"stores/{case}/page.html").read_bytes()
    found = checks({"/": home(link(f"/products/{handle}")), f"/products/{handle}": page}, kind="store")
    own = [found[name] for name in ("product_page", "product_data", "reviews")]
    assert [check.result for check in own] == results.split(), own


def test_a_recorded_feed_is_graded_without_the_alt_text_that_it_leaves_out(checks):
    feed = 200, {}, shared("stores/shopify-products-json/products.json").read_bytes()
    found = checks({"/products.json": feed}, kind="store")["catalog"]
    assert found.result == "fail"
    assert found.evidence.endswith(
        "0 with a description of 20 words or more, 2 with a product type, 2 with an image and 2 with stock."
    )


@pytest.mark.parametrize("case", [case for case in PAGES if not case.startswith("lookalike")])
def test_a_recorded_page_at_every_path_passes_for_no_feed_policy_profile_or_guide(checks, web, case):
    [file] = shared(f"stores/{case}").glob("*.html")
    web.otherwise = lambda host, path: (200, {"Content-Type": "text/html"}, file.read_bytes())
    found = checks(domain=PAGES[case][0], name="", kind="store")
    results = [found[name].result for name in ("catalog", "policies", "agent_commerce", "agent_guide")]
    assert results == ["skipped", "fail", "fail", "fail"]


@pytest.mark.parametrize("case", [case for case in made_up_stores.PAGES if not case.startswith("lookalike")])
def test_a_made_up_page_at_every_path_passes_for_no_feed_policy_profile_or_guide(checks, web, case):
    home = made_up_stores.PAGES[case][0]
    web.otherwise = lambda host, path: home
    found = checks({"/": home}, name="", kind="store")
    results = [found[name].result for name in ("catalog", "policies", "agent_commerce", "agent_guide")]
    assert results == ["skipped", "fail", "fail", "fail"]
