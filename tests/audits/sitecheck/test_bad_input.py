import threading
from dataclasses import replace
from itertools import count

import pytest

from audits.sitecheck import CHECKS, Site, check_sites, registries, running, visits
from tests.audits.sitecheck.synthetic import (
    APP,
    CONTEXT7,
    DOWN,
    DRIP,
    GITHUB,
    HOME,
    MCP,
    WALL,
    WORDPRESS,
    data,
    endless,
    hang_up,
    home,
    html,
    link,
    text,
    words,
)
from tests.verification.sites import redirect

SERVICES = {
    "mcp_server": MCP,
    "npm_package": "npm/-/v1/search",
    "github": GITHUB,
    "context7": CONTEXT7,
    "wordpress_rank": WORDPRESS,
    "shopify_app": APP,
}
EMPTY = {
    MCP: data({"servers": []}),
    "npm/-/v1/search": data({"objects": []}),
    CONTEXT7: data({"results": []}),
    WORDPRESS: data({"plugins": []}),
}
LINKS = home(link("https://github.com/fernly") + link("https://apps.shopify.com/fernly") + " WordPress")
TEMPTING = words(150) + "Docs for our REST API. Free plan: $0. Pro: $19."
NAVIGATION = link("/docs", "Docs") + link("/pricing", "Pricing") + link("https://docs.fernly.example/")


def results(checks):
    return {name: check.result for name, check in checks.items() if check.result != "skipped"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (DOWN, "HTTP 503"),
        (hang_up, "broke off"),
        (WALL, "turns robots away"),
        (DRIP, "too long"),
        (redirect("/"), "redirects"),
    ],
)
def test_a_site_that_cannot_be_read_fails_reachable_and_nothing_else(checks, web, monkeypatch, reply, cause):
    monkeypatch.setattr(visits, "PAGE_TIMEOUT", 0.6)
    web.otherwise = lambda host, path: reply
    found = checks({"/": reply, **EMPTY}, platforms=("Shopify", "WordPress"))
    assert results(found) == {"reachable": "fail"}
    assert [name for name, check in found.items() if cause not in check.evidence] == []


def test_a_host_that_keeps_timing_out_is_left_and_the_services_are_still_asked(checks, web, monkeypatch):
    monkeypatch.setattr(visits, "PAGE_TIMEOUT", 0.6)
    web.otherwise = lambda host, path: DRIP if host == "fernly.example" else DOWN
    found = checks({MCP: data({"servers": [{"server": {"name": "example.fernly/mcp"}}]})})
    assert results(found).keys() == {
        "reachable",
        "fast",
        "no_javascript",
        "description",
        "structured_data",
        "mcp_server",
    }
    assert sum(address.startswith(HOME) for address in web.asked) == 1 + visits.MAX_TIMEOUTS


def test_what_is_unfinished_at_the_time_limit_is_skipped(checks):
    found = checks({"/robots.txt": (503, {"Retry-After": "5"}, "")}, time_limit=2)
    assert results(found) == {"reachable": "pass", "fast": "pass", "no_javascript": "pass"}
    assert "seconds ran out" in found["shopify_app"].evidence


def test_nothing_is_missed_for_being_past_the_end_of_a_huge_page(checks):
    found = checks({"/": endless("<html><title>Fernly</title>" + words(200), " " * 65536), **EMPTY})
    assert (found["fast"].result, found["no_javascript"].result) == ("weak", "pass")
    assert [name for name, check in found.items() if check.result == "fail"] == ["llms_txt", "sitemap"]
    assert "larger than the 3 MB" in found["structured_data"].evidence


@pytest.mark.parametrize(
    "manner", ["the homepage", "one page", "an echo", "a redirect", "unlinked and changing"]
)
def test_a_site_that_answers_every_path_passes_nothing_by_it(checks, web, manner):
    turn, front = count(), home("REST API" + NAVIGATION)
    answer = {
        "the homepage": lambda path: html(TEMPTING + NAVIGATION),
        "one page": lambda path: html(words(90, "other") + "$19"),
        "an echo": lambda path: html(
            f"<h1>{path}</h1> {words(90, 'other')} $19 {next(turn)}", f"<title>{path}</title>"
        ),
        "a redirect": lambda path: redirect("https://fernly.example/oops"),
        "unlinked and changing": lambda path: html(words(90, f"turn{next(turn)}x") + "$19"),
    }[manner]
    web.otherwise = lambda host, path: answer(path)
    front = {"the homepage": answer("/"), "unlinked and changing": home("REST API")}.get(manner, front)
    found = results(checks({"/": front, "/oops": html(words(90, "other") + "$19")}))
    assert [found[name] for name in ("llms_txt", "sitemap", "api_spec", "docs")] == ["fail"] * 4
    assert found["pricing"] == ("weak" if manner == "the homepage" else "fail")


def test_real_pages_still_pass_on_a_site_that_answers_every_path(checks, web):
    web.otherwise = lambda host, path: html("Nothing here")
    found = results(
        checks({"/": home(NAVIGATION), "/docs": html(words(90, "doc")), "/pricing": html("Pro is $19")})
    )
    assert (found["docs"], found["pricing"]) == ("pass", "pass")


@pytest.mark.parametrize(
    "reply",
    [
        *(DOWN, WALL, hang_up, (429, {}, ""), html("Maintenance"), text(""), text("[" * 100_000)),
        *(
            data(None),
            data({}),
            data([1]),
            data(dict.fromkeys(("servers", "objects", "results", "plugins"), (1,))),
        ),
    ],
)
def test_a_failing_service_is_skipped(checks, web, reply):
    found = checks({"/": LINKS, **dict.fromkeys(SERVICES.values(), reply)})
    assert {name: found[name].result for name in SERVICES} == dict.fromkeys(SERVICES, "skipped")
    assert web.address not in found["npm_package"].evidence


def test_a_slow_service_costs_only_its_own_check(checks, monkeypatch):
    monkeypatch.setattr(registries, "MCP", replace(registries.MCP, timeout=0.1))
    found = checks({**EMPTY, MCP: DRIP})
    assert (found["mcp_server"].evidence, found["context7"].result) == (
        "The MCP registry took too long to answer.",
        "fail",
    )


def test_an_empty_registry_is_a_fail_but_not_while_a_page_is_missing(checks):
    names = ("mcp_server", "npm_package", "context7", "wordpress_rank", "github", "shopify_app")
    site = {"platforms": ("WordPress", "Shopify")}
    whole, partial = checks(EMPTY, **site), checks({"/docs": DOWN}, **site)
    assert {(whole[name].result, partial[name].result) for name in names} == {("fail", "skipped")}


def test_text_from_a_site_cannot_steer_a_terminal(checks):
    found = checks({"/": home(head='<meta name="description" content="a\x1b[2Jb\x00c\u202ed">')})
    assert "“a [2Jb c d”" in found["description"].evidence


@pytest.mark.parametrize("domain", ["", "not a domain", "fernly.example:8080"])
def test_a_malformed_domain_skips_everything_and_fetches_nothing(report, web, domain):
    found = report(domain=domain)
    assert (len(found.checks), found.checks_run, web.asked) == (19, 0, [])


def test_a_fault_in_one_check_leaves_the_others(web, monkeypatch, caplog):
    monkeypatch.setattr(running, "CHECKS", (replace(CHECKS[0], run=lambda visit: 1 / 0), CHECKS[1]))
    [found] = check_sites([Site("fernly.example")], web.fetcher())
    assert [check.result for check in found.checks] == ["skipped", "pass"]
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()


def test_sites_are_checked_side_by_side_and_reported_in_order(web):
    everyone = threading.Barrier(5, timeout=5)

    def otherwise(host, path):
        if path == "/":
            everyone.wait()
        return home() if path == "/" else (404, {}, "")

    web.otherwise = otherwise
    sites = [Site(f"site{number}.example", platforms=("WordPress",), category="chat") for number in range(5)]
    found = check_sites(sites, web.fetcher())
    assert [(each.domain, each.checks[0].result) for each in found] == [
        (site.domain, "pass") for site in sites
    ]
    assert sum(address.startswith(WORDPRESS) for address in web.asked) == 1
