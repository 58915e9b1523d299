"""The rules of the store check, in order. Every page and header here is synthetic."""

import json

import pytest

from tests.verification.sites import AGENT, redirect
from tests.verification.synthetic import (
    ARTICLE,
    IMAGE,
    POWERED,
    THEME,
    WORDPRESS,
    hang_up,
    page,
    products,
    says,
    stall,
)
from verification.fetcher import Fetcher
from verification.shopify import check_store


@pytest.mark.parametrize(
    ("addresses", "words"),
    [([], "No IP address"), (["10.0.0.1"], "not public"), (["93.184.216.34"], "secure")],
)
def test_dns_failure_a_refused_address_and_tls_failure_are_unreachable(sites, addresses, words):
    def plain_http(address, timeout):
        sock = sites.connect(address, timeout)
        sock.sendall(b"GET / HTTP/1.1\r\nHost: fernly.example\r\n\r\n")  # so the reply is at once not TLS
        return sock

    fetcher = Fetcher(user_agent=AGENT, resolver=lambda host: addresses, connect=plain_http, interval=0)
    assert says(check_store("fernly.example", fetcher), "unreachable", words)


def test_time_outs_on_both_requests_are_unreachable(sites, check):
    sites.otherwise = lambda host, path: stall
    assert says(check(stall, timeout=0.05), "unreachable", "too long")


def test_a_redirect_to_a_refused_address_is_unreachable_whatever_the_feed(check):
    finding = check(redirect("javascript:alert(1)"), products())
    assert (finding.verdict, finding.final_url) == ("unreachable", "https://fernly.example/")


@pytest.mark.parametrize("domain", ["", "192.0.2.1", "not a domain"])
def test_what_is_no_domain_is_unreachable_without_a_request(sites, domain):
    assert (check_store(domain, sites.fetcher()).verdict, sites.asked) == ("unreachable", [])


@pytest.mark.parametrize("reply", [page(), page(status=503), hang_up])
@pytest.mark.parametrize(
    "place", ["www.amazon.co.uk/stores/fernly", "instagram.com/fernly", "fernly.etsy.com/"]
)
def test_a_redirect_to_a_marketplace_or_profile_is_not_shopify(sites, check, place, reply):
    sites.pages[place] = reply
    finding = check(redirect(f"https://{place}", POWERED), products())
    assert says(finding, "not_shopify", "marketplace")
    assert finding.final_url == f"https://{place}"


@pytest.mark.parametrize(
    ("place", "title", "name"),
    [
        ("fernly.test/", "Welcome", ""),
        ("get-fernly.example/pages/hello", "Welcome", ""),
        ("fernlyplants.example/", "Fernly Plants | Home", ""),
        ("fronds.example/en-us/", "House plants – Fern &amp; Frond™", "Fern and Frond"),
        ("fernly-2.myshopify.com/", "Welcome", ""),
        ("shop.fernly.example/", "Welcome", ""),
    ],
)
@pytest.mark.parametrize(("body", "verdict"), [(THEME, "shopify"), (WORDPRESS, "not_shopify")])
def test_a_brands_new_address_is_judged_in_its_place(sites, check, place, title, name, body, verdict):
    sites.pages[place] = page(body, title=title)
    host = place.partition("/")[0]
    finding = check(redirect(f"https://{place}", {"Set-Cookie": "_shopify_y=1"}), name=name)
    assert says(finding, verdict, f"redirects to {host}")
    assert finding.shop_host == (host if verdict == "shopify" else "")
    assert sites.asked[-1] == f"{host}/products.json?limit=1"


@pytest.mark.parametrize(
    ("place", "title"),
    [
        ("bigretail.example/collections/fernly", "Fernly | Big Retail"),
        ("oakwell.example/", "Oakwell, home of Fernly"),
        ("fernlygroup.example/", "Fernly Group"),
        ("unfernly.example/", "Unfernly"),
        ("amazon.oakwell.example/", "Welcome"),
    ],
)
def test_a_redirect_to_a_parent_or_retailer_is_left_for_review(sites, check, place, title):
    sites.pages[place] = page(THEME, headers=POWERED, title=title)
    assert says(check(redirect(f"https://{place}")), "unreachable", "review")


def test_a_myshopify_address_is_followed_to_its_main_domain(sites):
    sites.pages = {"a1.myshopify.com/": redirect("https://fernly.example/"), "fernly.example/": page(THEME)}
    assert check_store("a1.myshopify.com", sites.fetcher()).shop_host == "fernly.example"


@pytest.mark.parametrize("bare", [hang_up, page(status=404), page(status=522)])
def test_a_store_that_answers_only_on_www_is_found(sites, check, bare):
    sites.pages |= {"www.fernly.example/": page(), "www.fernly.example/products.json": products()}
    finding = check(bare)
    assert (finding.verdict, finding.final_url, finding.shop_host) == (
        "shopify",
        "https://www.fernly.example/",
        "",
    )


def test_the_feed_is_asked_for_where_the_homepage_landed(sites, check):
    sites.pages |= {"www.fernly.example/": page(), "www.fernly.example/products.json": products()}
    assert check(redirect("https://www.fernly.example?from=bare")).verdict == "shopify"


def test_a_store_that_answers_only_its_feed_is_found(check):
    assert check(hang_up, products()).verdict == "shopify"


@pytest.mark.parametrize(
    ("home", "words"),
    [
        ((402, POWERED, ""), "frozen"),
        (page(status=423, headers=POWERED), "locked"),
        (page(status=404, headers=POWERED, title="Store unavailable"), "unavailable"),
    ],
)
def test_a_closed_store_is_unreachable_despite_shopifys_headers(check, home, words):
    assert says(check(home, products()), "unreachable", words)


def test_a_frozen_feed_speaks_for_a_homepage_that_gave_no_reply(check):
    assert says(check(hang_up, (402, POWERED, "")), "unreachable", "frozen")


@pytest.mark.parametrize("feed", [products(), products(image="/a.jpg", headers=POWERED)])
@pytest.mark.parametrize("home", [page(), page(status=403, title="Just a moment...")])
def test_a_feed_of_shopifys_shape_with_its_images_or_header_is_shopify(check, home, feed):
    assert says(check(home, feed), "shopify", "feed has Shopify's shape")


@pytest.mark.parametrize(
    "body",
    [
        products(image="https://product.hstatic.net/a.jpg")[2],
        products(image="https://cdn.shopify.com.oakwell.example/a.jpg")[2],
        products(id="1")[2],
        products(variants=[{"price": 9}])[2],
        products(images=None)[2],
        json.dumps(json.loads(products()[2])["products"]),
        '{"products": []}',
        '{"products": [null]}',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param("9" * 5000, id="long number"),
        page()[2],
    ],
)
def test_a_look_alike_feed_is_not_shopify(check, body):
    assert check(page(), (200, {}, body)).verdict == "not_shopify"


def test_a_feed_that_redirects_to_another_store_does_not_count(sites, check):
    sites.pages["oakwell.example/products.json"] = products(headers=POWERED)
    assert check(page(), redirect("https://oakwell.example/products.json")).verdict == "not_shopify"


@pytest.mark.parametrize(
    "headers",
    [
        {"Powered-By": "Shopify"},
        {"powered-by": "Shopify, Oxygen, Hydrogen"},
        {"shopify-complexity-score-v2": "1"},
        {"X-ShopId": "1"},
        {"x-sorting-hat-podid": "1"},
        {"Set-Cookie": "_shopify_essential=1; Path=/"},
    ],
)
def test_a_strong_header_or_cookie_on_either_reply_is_shopify_without_a_feed(check, headers):
    assert says(check(page(headers=headers)), "shopify", "homepage")
    assert says(check(page(status=403), (401, headers, "")), "shopify", "product feed")


@pytest.mark.parametrize(
    "headers",
    [
        {"server": "cloudflare"},
        {"powered-by": "Not Shopify"},
        {"link": "<https://cdn.shopify.com>; rel=preconnect"},
        {"Set-Cookie": "from=_shopify_y"},
    ],
)
def test_other_headers_prove_nothing(check, headers):
    assert check(page(headers=headers)).verdict == "not_shopify"


def test_no_product_feed_but_a_hydrogen_header_is_shopify(check):
    assert says(check(page(headers={"powered-by": "Shopify, Hydrogen"})), "shopify", "Hydrogen")


def test_a_password_page_is_shopify(sites, check):
    sites.pages["fernly.example/password"] = page(headers=POWERED)
    finding = check(redirect("/password"), (401, {}, ""))
    assert (finding.verdict, finding.final_url) == ("shopify", "https://fernly.example/password")


@pytest.mark.parametrize("status", [401, 403, 404, 429, 430, 500, 503])
def test_a_homepage_with_an_error_status_is_unreachable(check, status):
    assert says(check(page(THEME, status)), "unreachable", str(status))


@pytest.mark.parametrize(
    ("home", "words"),
    [
        (page(headers={"cf-mitigated": "challenge"}), "robots"),
        (page(status=429, headers={"x-vercel-mitigated": "challenge"}), "robots"),
        (page(title="Just a moment..."), "robots"),
        (page("<script>window._cf_chl_opt = {}</script>"), "robots"),
        (page('<div id="sec-if-cpt-container"></div>'), "robots"),
        (page('<div id="px-captcha"></div>'), "robots"),
        (page("This domain is for sale."), "parked"),
        (page(title="fernly.example is for sale"), "parked"),
        (page('<script>location.href = "/lander"</script>'), "parked"),
        (page('<meta http-equiv="refresh" content="0; url=/en">'), "sends browsers on"),
        ((200, {}, ""), "not a web page"),
        ((200, {}, '{"ok": true}'), "not a web page"),
        ((200, {}, "<html></html>"), "empty"),
    ],
)
def test_walls_parked_domains_and_blank_pages_are_unreachable(check, home, words):
    assert says(check(home, home), "unreachable", words)


@pytest.mark.parametrize(
    "extra",
    [
        '<div id="px-captcha"></div>',
        '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
        "<p>No captcha here. Store unavailable? Buy this domain! _cf_chl_opt</p>",
        "<svg><title>Store unavailable</title></svg>",
    ],
)
def test_traces_of_obstacles_on_a_full_page_are_ignored(check, extra):
    assert check(page(THEME + ARTICLE + extra)).verdict == "shopify"


@pytest.mark.parametrize(
    "host", ["shop.fernly.example", "store.fernly.example", "us.checkout.fernly.example"]
)
def test_the_brands_own_shop_host_is_checked_and_recorded(sites, check, host):
    sites.pages[f"{host}/"] = page(THEME)
    finding = check(page(f'{WORDPRESS}<a href="https://{host}/cart">Shop</a>'))
    assert (finding.verdict, finding.shop_host, finding.final_url) == (
        "shopify",
        host,
        "https://fernly.example/",
    )


def test_a_checkout_host_that_sends_visitors_back_is_judged_by_its_feed(sites, check):
    sites.pages["checkout.fernly.example/"] = redirect("https://fernly.example/")
    home = page('<a href="//checkout.fernly.example/">Cart</a>')
    assert check(home).verdict == "not_shopify"
    sites.pages["checkout.fernly.example/products.json"] = products()
    assert check(home).shop_host == "checkout.fernly.example"


def test_only_two_shop_hosts_are_tried_and_only_the_sites_own(sites, check):
    own = ["shop.fernly.example", "store.fernly.example", "checkout.fernly.example"]
    hosts = ["shop.notfernly.example", "shop.fernly.example.oakwell.example", "workshop.fernly.example", *own]
    assert check(page("".join(f'<a href="https://{host}/">a</a>' for host in hosts))).verdict == "not_shopify"
    assert {request.host for request in sites.requests} == {"fernly.example", *own[:2]}


def test_a_shop_host_that_is_down_leaves_the_question_open(sites, check):
    sites.pages["shop.fernly.example/"] = page(status=503)
    assert says(check(page('<a href="//shop.fernly.example">Shop</a>')), "unreachable", "shop.fernly.example")


@pytest.mark.parametrize("feed", [stall, (429, {"Retry-After": "60"}, ""), (503, {}, "")])
def test_a_feed_that_did_not_answer_leaves_only_weak_signs_open(check, feed):
    assert says(check(page(IMAGE), feed, timeout=0.5), "unreachable", "did not answer")
    assert check(page(), feed, timeout=0.5).verdict == "not_shopify"
