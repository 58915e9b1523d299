"""Shopify's throttle, and the evidence that needs no page. DNS is a table, and every socket is loopback."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from tests.verification.sites import AGENT, redirect
from tests.verification.synthetic import IMAGE, POWERED, THEME, WORDPRESS, page, says
from verification.fetcher import Fetcher
from verification.shared_pause import DatabasePause
from verification.shopify import check_store

NOW = datetime(2027, 1, 4, tzinfo=UTC)
IN_A_MINUTE = NOW + timedelta(seconds=60)
THROTTLE = (429, {"Retry-After": "60"}, "local_rate_limited")
WALL = page(status=403, title="Just a moment...")
ON_SHOPIFY = {"fernly.example": ["23.227.38.65"], "teasel.example": ["2620:127:f00f:5::"]}


@pytest.fixture(autouse=True)
def stopped_clock(time_machine):
    time_machine.move_to(NOW, tick=False)


@pytest.fixture
def fetcher_with_dns(sites):
    return Fetcher(
        user_agent=AGENT,
        resolver=lambda host: ON_SHOPIFY.get(host, ["93.184.216.34"]),
        connect=sites.connect,
        tls=SimpleNamespace(wrap_socket=lambda sock, server_hostname: sock.dup()),
        interval=0,
    )


def ucp_profile(endpoint):
    services = {"dev.ucp.shopping": [{"transport": "mcp", "endpoint": endpoint}]}
    return 200, {}, json.dumps({"ucp": {"version": "2026-04-08", "services": services}})


@pytest.mark.parametrize("throttle", [THROTTLE, (429, {}, "local_rate_limited"), (430, {}, "")])
def test_one_throttled_store_pauses_the_others_until_the_time_it_names(sites, time_machine, throttle):
    sites.otherwise = lambda host, path: throttle
    fetcher = sites.fetcher()
    for domain in ("fernly.example", "teasel.example"):
        finding = check_store(domain, fetcher)
        assert (finding.verdict, finding.throttled_until) == ("unreachable", IN_A_MINUTE)
    assert sites.asked == ["fernly.example/"]

    time_machine.move_to(IN_A_MINUTE, tick=False)
    sites.otherwise = lambda host, path: page(THEME)
    finding = check_store("teasel.example", fetcher)
    assert (finding.verdict, finding.throttled_until) == ("shopify", None)


def test_fetchers_on_other_machines_share_the_pause(sites, db, time_machine):
    sites.pages = {"fernly.example/": THROTTLE, "teasel.example/": page(THEME)}
    first, second = (sites.fetcher(shared_pause=DatabasePause("")) for _ in range(2))
    check_store("fernly.example", first)
    assert check_store("teasel.example", second).throttled_until == IN_A_MINUTE
    assert sites.asked == ["fernly.example/"]
    time_machine.move_to(IN_A_MINUTE, tick=False)
    assert check_store("teasel.example", second).verdict == "shopify"


def test_dns_settles_throttled_stores_and_other_sites_are_not_paused(sites, fetcher_with_dns):
    sites.pages = {"fernly.example/": THROTTLE, "oakwell.example/": page(WORDPRESS)}
    for domain in ON_SHOPIFY:
        assert says(check_store(domain, fetcher_with_dns), "shopify", f"DNS records of {domain}")
    assert sites.asked == ["fernly.example/"]
    assert check_store("oakwell.example", fetcher_with_dns).verdict == "not_shopify"


def test_another_platforms_throttle_pauses_only_that_site(sites, fetcher_with_dns):
    sites.pages = {"oakwell.example/": (429, {"Retry-After": "60"}, ""), "fernly.example/": page(THEME)}
    assert check_store("oakwell.example", fetcher_with_dns).throttled_until == IN_A_MINUTE
    assert says(check_store("fernly.example", fetcher_with_dns), "shopify", "wallet")


@pytest.mark.parametrize(
    ("home", "feed", "verdict"),
    [
        (WALL, WALL, "shopify"),
        (WALL, (402, {}, ""), "unreachable"),
        ((402, POWERED, ""), None, "unreachable"),
        (page(status=500), None, "unreachable"),
        (page(WORDPRESS), None, "not_shopify"),
    ],
)
def test_dns_counts_only_when_the_homepage_turns_us_away(sites, fetcher_with_dns, home, feed, verdict):
    sites.pages = {"fernly.example/": home, "fernly.example/products.json": feed}
    assert check_store("fernly.example", fetcher_with_dns).verdict == verdict


@pytest.mark.parametrize(
    ("profile", "verdict"),
    [
        (ucp_profile("https://fernly-2.myshopify.com/api/ucp/mcp"), "shopify"),
        (ucp_profile("https://fernly.example/api/ucp/mcp"), "unreachable"),
        (ucp_profile("https://a.myshopify.com.fernly.example/"), "unreachable"),
        (redirect("https://oakwell.example/.well-known/ucp"), "unreachable"),
        ((200, {}, '{"ucp": []}'), "unreachable"),
        (WALL, "unreachable"),
    ],
)
def test_a_ucp_profile_counts_only_with_a_myshopify_endpoint(sites, check, profile, verdict):
    sites.pages["fernly.example/.well-known/ucp"] = profile
    sites.pages["oakwell.example/.well-known/ucp"] = ucp_profile("https://oakwell.myshopify.com/api/ucp/mcp")
    assert check(WALL, WALL).verdict == verdict


def test_a_throttled_feed_or_shop_host_says_when_to_check_again(sites, check):
    assert check(page(IMAGE), THROTTLE).throttled_until == IN_A_MINUTE
    sites.pages["shop.fernly.example/"] = THROTTLE
    assert check(page('<a href="//shop.fernly.example">Shop</a>')).throttled_until == IN_A_MINUTE
