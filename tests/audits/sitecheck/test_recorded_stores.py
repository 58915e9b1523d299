"""Recorded pages of real stores, each served at every path of its site."""

import pytest

from tests.data import shared
from tests.verification import made_up_stores
from tests.verification.test_recorded_stores import PAGES


@pytest.mark.parametrize("case", [case for case in PAGES if not case.startswith("lookalike")])
def test_a_recorded_store_is_taken_for_a_store(report, web, case):
    [file] = shared(f"stores/{case}").glob("*.html")
    web.otherwise = lambda host, path: (200, {"Content-Type": "text/html"}, file.read_bytes())
    found = report(domain=PAGES[case][0], name="", kind="")
    results = {check.id: check.result for check in found.checks}
    assert (found.kind, found.checks_run) == ("store", 8), found.kind_evidence
    assert (results["reachable"], results["llms_txt"], results["sitemap"]) == ("pass", "fail", "fail")


@pytest.mark.parametrize("case", [case for case in made_up_stores.PAGES if not case.startswith("lookalike")])
def test_a_made_up_store_is_taken_for_a_store(report, web, case):
    home = made_up_stores.PAGES[case][0]
    web.otherwise = lambda host, path: home
    found = report({"/": home}, name="", kind="")
    results = {check.id: check.result for check in found.checks}
    assert (found.kind, found.checks_run) == ("store", 8), found.kind_evidence
    assert (results["reachable"], results["llms_txt"], results["sitemap"]) == ("pass", "fail", "fail")
