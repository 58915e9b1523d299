"""Recorded pages of real sites, through a loopback server and the real fetcher."""

import pytest

from tests.data import shared
from verification.shopify import check_store

# case: the site, its verdict, and a word of the evidence that shows the right reason
PAGES = {
    "shopify-theme-homepage": ("yogorillamats.com", "shopify", "wallet"),
    "shopify-theme-with-scripts": ("beardbrand.com", "shopify", "Shopify.shop"),
    "headless-hydrogen": ("nomadgoods.com", "shopify", "Oxygen"),
    "headless-nextjs": ("ruggable.com", "shopify", "headless"),
    "headless-nextjs-faint": ("gymshark.com", "shopify", "headless"),
    "woocommerce": ("jococups.com", "not_shopify", "WooCommerce"),
    "bigcommerce": ("lovingpetsproducts.com", "not_shopify", "BigCommerce"),
    "salesforce-with-shopify-image": ("mvmt.com", "not_shopify", "Salesforce"),
    "magento": ("woop.co.nz", "not_shopify", "Magento"),
    "lookalike-buy-button": ("dish.co.nz", "not_shopify", "Buy Button"),
    "lookalike-blog-link": ("lillieeatsandtells.com", "not_shopify", "myshopify"),
}


def test_every_recording_is_covered():
    cases = {path.name for path in shared("stores").iterdir() if path.is_dir()}
    assert cases == {*PAGES, "shopify-products-json"}


@pytest.mark.parametrize("feed", ["missing", "the same page"])
@pytest.mark.parametrize("own_domain", [True, False])
@pytest.mark.parametrize("case", PAGES)
def test_a_recorded_page_gets_its_verdict(sites, case, own_domain, feed):
    site, verdict, reason = PAGES[case]
    domain = site if own_domain else "other.example"
    [file] = shared(f"stores/{case}").glob("*.html")
    sites.pages[f"{domain}/"] = (200, {"Content-Type": "text/html"}, file.read_bytes())
    if feed == "the same page":
        sites.otherwise = lambda host, path: sites.pages[f"{domain}/"]
    finding = check_store(domain, sites.fetcher())
    assert finding.verdict == verdict
    assert reason in " ".join(finding.evidence)


@pytest.mark.parametrize("status", [200, 403, 404, 500])
@pytest.mark.parametrize("domain", ["elsewedyshop.com", "other.example"])
def test_the_recorded_feed_is_enough_whatever_the_synthetic_homepage_says(sites, domain, status):
    sites.pages[f"{domain}/"] = (status, {}, "<p>Welcome</p>")
    sites.pages[f"{domain}/products.json"] = (
        200,
        {},
        shared("stores/shopify-products-json/products.json").read_bytes(),
    )
    finding = check_store(domain, sites.fetcher())
    assert finding.verdict == "shopify"
    assert "product feed" in finding.evidence[0]


# The brands as a catalog would name them, in the order of PAGES.
BRANDS = [
    *("Gorilla Mats", "Beardbrand", "Nomad Goods", "Ruggable", "Gymshark", "JOCO", "Loving Pets Products"),
    *("MVMT Watches", "Woop", "Dish", "Lillie Eats & Tells"),
]


@pytest.mark.parametrize(("case", "name"), list(zip(PAGES, BRANDS, strict=True)))
def test_a_recorded_page_is_taken_for_its_own_brands_and_no_other(sites, case, name):
    site, verdict, _ = PAGES[case]
    [file] = shared(f"stores/{case}").glob("*.html")
    sites.pages[f"{site}/"] = (200, {"Content-Type": "text/html"}, file.read_bytes())
    assert check_store(site, sites.fetcher(), name=name).verdict == verdict
    assert check_store(site, sites.fetcher(), name="Fernly Tea").is_doubtful
