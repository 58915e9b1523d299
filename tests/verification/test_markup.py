"""What the store check makes of markup, hostile markup included. Every page here is synthetic."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.verification.synthetic import BUY_BUTTON, IDS, IMAGE, THEME, WALLET, WORDPRESS, page, says
from verification.shopify import check_store


def test_a_wordpress_site_with_an_image_from_shopifys_cdn_is_not_shopify(check):
    assert says(check(page(WORDPRESS + IMAGE)), "not_shopify", "WordPress")


@pytest.mark.parametrize(
    "marker",
    [
        '<script id="shopify-features" type="application/json">{}</script>',
        "<section class='hero shopify-section'></section>",
        '<script>Shopify.shop = "fernly.myshopify.com";</script>',
        '<link href="//www.fernly.example/cdn/shop/t/1/a.css">',
        '<script src="/cdn/shopifycloud/a.js"></script>',
    ],
)
def test_two_theme_markers_are_shopify_and_one_is_not(check, marker):
    assert check(page(WALLET + marker)).verdict == "shopify"
    assert check(page(marker * 2)).verdict == "not_shopify"


@pytest.mark.parametrize(
    "body",
    [
        BUY_BUTTON,
        '<a href="https://fernly.myshopify.com">Shop</a> Powered by Shopify',
        f"<!-- {THEME} --><pre>{THEME.replace('<', '&lt;')} Shopify.shop = 'a'</pre>",
        WALLET + '<img src="//oakwell.example/cdn/shop/t/1/a.png"><img src="/a?from=/cdn/shopifycloud/">',
        '<img src="https://cdn.shopify.com/oxygen-v2/1/a.png">',
        IDS,
        IDS + IMAGE + BUY_BUTTON,
        IDS + IMAGE + WORDPRESS,
        IDS + IMAGE + "<script>window.SHOPLAZZA = {}</script>",
        IDS + IMAGE + "<code>gid://shopify/Product/1</code>",
        '<div id="app"></div><script src="/app.js"></script>',
    ],
)
def test_weak_quoted_and_borrowed_signs_are_not_shopify(check, body):
    assert check(page(body)).verdict == "not_shopify"


def test_oxygen_assets_are_shopify(check):
    assert says(
        check(page('<script src="//cdn.shopify.com/oxygen-v2/1/a.js"></script>')), "shopify", "Oxygen"
    )


@pytest.mark.parametrize("slash", ["/", "\\/", "\\u002F", "%2F"])
def test_shopify_ids_with_a_weak_sign_are_a_headless_store(check, slash):
    ids = f'<script>load("gid:{slash}{slash}shopify{slash}Product")</script>'
    assert says(check(page(ids + IMAGE), (403, {}, "")), "shopify", "headless")


def test_a_page_past_the_size_limit_is_judged_by_its_start(check):
    home = page(WALLET + '<script>Shopify.shop = "a";' + " " * 50_000 + "</script>")
    assert check(home, max_bytes=10_000).verdict == "shopify"


@pytest.mark.parametrize("unit", ["<div>", "<a ", "<!--", "<![x", "&#9", "9", "\\", "//a.", "domain "])
def test_a_page_made_to_stall_a_parser_is_still_judged(check, unit):
    assert check(page(THEME + "&#" * (unit == "9") + unit * 100_000)).verdict == "shopify"


PIECES = [
    *"<>\"'/\\&#;:@[]% \x00é",
    "<script>",
    "<title>",
    "<a href=",
    "https://",
    "shop.",
    "xn--",
    IDS,
    IMAGE,
]
NOISE = st.lists(st.sampled_from([*PIECES, "fernly.example", "SECRET"]), max_size=12).map("".join)


@settings(
    derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
@given(status=st.sampled_from([200, 204, 302, 404, 429]), header=NOISE, body=NOISE)
def test_no_reply_raises_or_gets_its_text_into_the_evidence(sites, status, header, body):
    headers = dict.fromkeys(["Location", "Set-Cookie", "Content-Type", "Retry-After", "powered-by"], header)
    sites.otherwise = lambda host, path: (status, headers, body)
    finding = check_store("fernly.example", sites.fetcher())
    assert finding.evidence
    assert not any("SECRET" in sentence or "<" in sentence for sentence in finding.evidence)
