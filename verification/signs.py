"""What replies and markup say about the platform behind a site. Each sign is a sentence of evidence."""

import json
import re
from typing import Any

from index.text.domains import registrable, site_of
from verification.markup import Markup
from verification.replies import FetchedPage

CDN = "cdn.shopify.com"

_HEADERS = (
    "shopify-complexity-score",
    "shopify-complexity-score-v2",
    "x-shopid",
    "x-shardid",
    "x-sorting-hat-shopid",
    "x-sorting-hat-podid",
)
_SHOP_VARIABLE = re.compile(r"\bshopify\.shop\s{0,9}=\s{0,9}[\"']")
_OXYGEN = re.compile(r"(?:https?:)?//cdn\.shopify\.com/oxygen-v2/")
_BUY_BUTTON = re.compile(
    r"sdks\.shopifycdn\.com/buy-button|buy-button-storefront|shopifybuy\.ui|shopifybuyinit"
)
_UCP_ENDPOINT = re.compile(r'"endpoint": "https://[a-z0-9-]+\.myshopify\.com/')
_ID = "gid://shopify/"
_HOST = re.compile(r"//([a-z0-9.-]{4,253})")
_APP_SHOP = re.compile(r"[?&]shop=([a-z0-9][a-z0-9-]{0,60}\.myshopify\.com)\b")
_SHOP_LABELS = {"shop", "store", "checkout"}

# Each platform's traces in the URLs of scripts and styles, in ids and classes, and in scripts.
_PLATFORMS = {
    "WooCommerce": r"/plugins/woocommerce/|\bwoocommerce-(?:page|js|no-js)\b",
    "BigCommerce": r"\.bigcommerce\.com/",
    "Salesforce Commerce": r"/on/demandware\.",
    "Magento": r"text/x-magento-init",
    "Shopline": r"\.myshopline\.com/|window\.shopline\b",
    "Shoplazza": r"window\.shoplazza\b",
    "Haravan": r"\.hstatic\.net/",
    "Big Cartel": r"\.bigcartel\.com/",
    "Squarespace": r"\.squarespace\.com/",
    "Wix": r"\.parastorage\.com/",
    "WordPress": r"/wp-content/(?:themes|plugins)/|/wp-includes/",
}


def header_signs(page: FetchedPage, what: str) -> list[str]:
    """Return the strong signs in the headers and cookies of a reply, which the evidence calls `what`."""
    signs = []
    powered_by = {token.strip() for token in page.headers.get("powered-by", "").lower().split(",")}
    if "shopify" in powered_by:
        platform = "Shopify and Hydrogen" if "hydrogen" in powered_by else "Shopify"
        signs.append(f"The {what}'s powered-by header names {platform}.")
    if header := next((name for name in _HEADERS if name in page.headers), None):
        signs.append(f"The {what} comes with Shopify's {header} header.")
    if any(name.startswith("_shopify_") for name in page.cookies):
        signs.append(f"The {what} sets Shopify's cookies.")
    return signs


def feed_items(feed: FetchedPage) -> list[Any] | None:
    """Return a feed's items, whatever their shape, or None for any other body."""
    try:
        content = json.loads(feed.text) if feed.ok else None
    except (ValueError, RecursionError):
        return None
    products = content.get("products") if isinstance(content, dict) else None
    return products if isinstance(products, list) else None


def feed_products(feed: FetchedPage) -> list[dict[str, object]] | None:
    """Return the products of a feed that has Shopify's shape, or None for any other body."""
    items = feed_items(feed)
    return items if items is not None and all(map(is_product, items)) else None


def has_shopify_ucp_endpoint(profile: FetchedPage) -> bool:
    """Return whether a UCP profile lists a service at myshopify.com. Other platforms serve profiles too."""
    try:
        services = json.dumps(json.loads(profile.text)["ucp"]["services"])
    except (ValueError, RecursionError, LookupError, TypeError):
        return False
    return profile.ok and bool(_UCP_ENDPOINT.search(services))


def is_product(product: object) -> bool:
    match product:
        case {"id": int(), "handle": str(), "variants": [{"price": str()}, *_]}:
            return True
    return False


def has_cdn_image(product: dict[str, object]) -> bool:
    match product:
        case {"images": [{"src": str(url)}, *_]}:
            return site_of(_absolute(url)) == CDN
    return False


def theme_signs(markup: Markup, site: str) -> list[str]:
    """Return the markers of a Shopify theme. One alone may be a leftover; two are proof."""
    own_paths = "\n".join(
        url
        for url in {*markup.assets, *markup.images}
        if "/cdn/shop" in url and (re.match(r"/cdn/", url) or site_of(_absolute(url)) == site)
    )
    found = {
        "The homepage has Shopify's digital wallet tag.": "shopify-digital-wallet" in markup.names,
        "The homepage has Shopify's features script.": "shopify-features" in markup.names,
        "The homepage is built of Shopify theme sections.": "shopify-section" in markup.names,
        "A script on the homepage sets Shopify.shop.": _SHOP_VARIABLE.search(markup.scripts),
        "The site serves Shopify theme files from its own host.": "/cdn/shop/t/" in own_paths,
        "The site serves Shopify's own scripts from its own host.": "/cdn/shopifycloud/" in own_paths,
    }
    return [sign for sign, seen in found.items() if seen]


def has_oxygen_assets(markup: Markup) -> bool:
    return any(_OXYGEN.match(url) for url in markup.assets)


def has_shopify_ids(markup: Markup) -> bool:
    # A page that shows such an id to its readers is writing about Shopify.
    return _ID in markup.source and _ID not in markup.text


def has_buy_button(markup: Markup) -> bool:
    return bool(_BUY_BUTTON.search(markup.source))


def weak_signs(markup: Markup) -> list[str]:
    """Return the traces of Shopify that sites on other platforms have too."""
    found = {
        "The homepage uses files on Shopify's CDN.": f"//{CDN}" in markup.source,
        "The homepage names a myshopify.com domain.": ".myshopify.com" in markup.source,
        "The homepage embeds a Shopify Buy Button.": has_buy_button(markup),
    }
    signs = [sign for sign, seen in found.items() if seen]
    if not signs and ("shopify" in markup.text or "shopify" in markup.source.replace(_ID, "")):
        return ["The homepage has the word Shopify in it."]
    return signs


def other_platform(markup: Markup) -> str:
    """Return the name of another platform that the page is built on, or ""."""
    traces = "\n".join([*markup.assets, *markup.names, markup.scripts])
    return next((name for name, pattern in _PLATFORMS.items() if re.search(pattern, traces)), "")


def shop_hosts(markup: Markup, site: str) -> list[str]:
    """Return the site's own shop., store. and checkout. hosts that the page names, in order of appearance."""
    suffix = "." + registrable(site)
    named = (site_of(f"https://{host}") for host in dict.fromkeys(_HOST.findall(markup.source)))
    return [
        host
        for host in dict.fromkeys(named)
        if host != site and host.endswith(suffix) and _SHOP_LABELS & set(host.removesuffix(suffix).split("."))
    ]


def app_shops(markup: Markup) -> list[str]:
    """Return the shops that apps' scripts are loaded for. On another platform, such a script is a leftover."""
    found = _APP_SHOP.findall("\n".join([*markup.assets, markup.scripts]))
    if not found or other_platform(markup) or has_buy_button(markup):
        return []
    return list(dict.fromkeys(found))


def _absolute(url: str) -> str:
    return f"https:{url}" if url.startswith("//") else url
