"""Simulated stores: a synthetic site for each kind that the store check must tell apart."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from simulator import shops, sites
from simulator.sites import Reply

_FEED = "/products.json"
_SHOPIFY = {"powered-by": "Shopify", "set-cookie": "_shopify_essential=simulated; Path=/"}
# How Shopify answers a client that it throttles. Nothing in it proves that the site is a Shopify store.
THROTTLED: Reply = (429, {"content-type": "text/plain", "retry-after": "60"}, b"local_rate_limited")


@dataclass(frozen=True)
class _Request:
    domain: str
    name: str
    host: str
    path: str
    query: str

    @property
    def shop(self) -> str:
        return self.domain.partition(".")[0] + ".myshopify.com"

    @property
    def product_id(self) -> int:
        return zlib.crc32(self.domain.encode())


def respond(kind: str, domain: str, name: str, host: str, path: str) -> Reply:
    """The status, headers and body with which a store of this kind answers a GET.

    `host` is the Host header: `domain` or a subdomain of it. `path` may have a query.
    """
    host = host.lower().partition(":")[0].removeprefix("www.")
    path, _, query = path.partition("?")
    return _SITES[kind][1](_Request(domain, name, host, path, query))


def is_served_by_shopify(kind: str) -> bool:
    return KINDS[kind] == "shopify" or kind == "frozen"


def _html(
    title: str, head: str = "", body: str = "", status: int = 200, headers: dict[str, str] | None = None
) -> Reply:
    status, usual, page = sites.page(title, head, body, status)
    return status, usual | (headers or {}), page


def _home_only(
    request: _Request, head: str = "", body: str = "", headers: dict[str, str] | None = None
) -> Reply:
    where = request.domain, request.name, request.path
    if file := sites.store_file(*where) or shops.page(*where):
        return file
    if request.path != "/":
        return _html(f"Page not found | {request.name}", status=404, headers=headers)
    more_head, more_body = sites.store_extras(request.domain, request.name)
    return _html(request.name, head + more_head, body + more_body, headers=headers)


def _theme(request: _Request) -> Reply:
    if request.path == _FEED:
        feed = shops.feed(request.domain, request.name, request.query)
        return 200, {"content-type": "application/json", **_SHOPIFY}, feed
    if request.path == "/cart.js":
        return sites.reply(json.dumps({"items": [], "currency": "USD"}), "application/json")
    if file := shops.agent_file(request.domain, request.path):
        return file
    head = (
        '<meta id="shopify-digital-wallet" name="shopify-digital-wallet" content="/1/digital_wallets/dialog">'
        '<link rel="stylesheet" href="/cdn/shop/t/1/assets/base.css">'
        f'<script>var Shopify = Shopify || {{}}; Shopify.shop = "{request.shop}";</script>'
    )
    return _home_only(request, head, '<div class="shopify-section">New this week</div>', _SHOPIFY)


def _hydrogen(request: _Request) -> Reply:
    head = '<link rel="modulepreload" href="https://cdn.shopify.com/oxygen-v2/1/1/1/assets/entry.js">'
    return _home_only(request, head, headers={"powered-by": "Shopify, Oxygen, Hydrogen"})


def _headless(request: _Request) -> Reply:
    data = json.dumps({"props": {"product": {"id": f"gid://shopify/Product/{request.product_id}"}}})
    body = (
        f'<img src="{shops.IMAGE}" alt=""><script id="__NEXT_DATA__" type="application/json">{data}</script>'
    )
    return _home_only(request, body=body, headers={"x-powered-by": "Next.js"})


def _shop_subdomain(request: _Request) -> Reply:
    if request.host == f"shop.{request.domain}":
        return _theme(request)
    return _home_only(request, body=f'<a href="https://shop.{request.domain}/">Shop</a>')


def _password(request: _Request) -> Reply:
    if request.path == _FEED:
        return 401, dict(_SHOPIFY), b""
    if request.path != "/password":
        return 302, {"location": "/password", **_SHOPIFY}, b""
    headers = {"server-timing": 'pageType;desc="password"', **_SHOPIFY}
    return _html(request.name, body="<p>Opening soon.</p>", headers=headers)


def _woocommerce(request: _Request) -> Reply:
    return _home_only(request, '<link rel="stylesheet" href="/wp-content/plugins/woocommerce/shop.css">')


def _wordpress_cdn_image(request: _Request) -> Reply:
    head = '<link rel="stylesheet" href="/wp-content/themes/plain/style.css">'
    return _home_only(request, head, f'<img src="{shops.IMAGE}" alt="">')


def _buy_button(request: _Request) -> Reply:
    body = (
        '<script src="https://sdks.shopifycdn.com/buy-button/latest/buy-button-storefront.min.js"></script>'
        f'<script>ShopifyBuy.buildClient({{domain: "{request.shop}"}});</script>'
    )
    return _home_only(request, body=body)


def _bot_wall(request: _Request) -> Reply:
    head = "<script>window._cf_chl_opt = {};</script>"
    return _html("Just a moment...", head, status=403, headers={"cf-mitigated": "challenge"})


def _parked(request: _Request) -> Reply:
    return _html(request.domain, body="<p>This domain is for sale.</p>")


def _frozen(request: _Request) -> Reply:
    return _html("Store unavailable", status=402, headers=_SHOPIFY)


def _down(request: _Request) -> Reply:
    return _html("Service unavailable", status=503)


_SITES: dict[str, tuple[str, Callable[[_Request], Reply]]] = {
    "theme": ("shopify", _theme),
    "hydrogen": ("shopify", _hydrogen),
    "headless": ("shopify", _headless),
    "shop_subdomain": ("shopify", _shop_subdomain),
    "password": ("shopify", _password),
    "woocommerce": ("not_shopify", _woocommerce),
    "wordpress_cdn_image": ("not_shopify", _wordpress_cdn_image),
    "buy_button": ("not_shopify", _buy_button),
    "bot_wall": ("unreachable", _bot_wall),
    "parked": ("unreachable", _parked),
    "frozen": ("unreachable", _frozen),
    "down": ("unreachable", _down),
}

# The verdict that each kind should get. The pages never see it.
KINDS: dict[str, str] = {kind: verdict for kind, (verdict, _) in _SITES.items()}
