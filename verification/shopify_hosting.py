"""Recognizes Shopify's own servers, by their IP addresses and by the way they throttle."""

from collections.abc import Iterable
from ipaddress import ip_address, ip_network

from verification.replies import FetchedPage
from verification.signs import header_signs

# A CNAME of shops.myshopify.com resolves into these networks too.
NETWORKS = (ip_network("23.227.38.0/24"), ip_network("2620:127:f00f::/48"))
THROTTLE_STATUSES = (429, 430)
DEFAULT_PAUSE = 60.0  # seconds, for a throttle that names no wait


def has_shopify_ip(ip_addresses: Iterable[str]) -> bool:
    return any(ip_address(address) in network for address in ip_addresses for network in NETWORKS)


def looks_like_shopify_throttle(page: FetchedPage) -> bool:
    """Return whether a throttled reply is Shopify's, which also shows behind a store's own proxy."""
    return page.status == 430 or b"local_rate_limited" in page.body[:200] or bool(header_signs(page, "page"))
