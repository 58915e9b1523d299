"""Decides which URLs may be fetched: plain http(s) URLs whose host is on the public internet."""

import socket
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from index.text.domains import ascii_host
from verification.replies import FetchError

Resolver = Callable[[str], Sequence[str]]

MAX_URL_LENGTH = 2000

# Outside this block lie NAT64, IPv4-compatible, site-local and multicast addresses, which pass `is_global`.
_IPV6_UNICAST = ip_network("2000::/3")
# What `is_global` accepts in some or all versions of Python: protocol assignments (Teredo among them),
# 6to4 and its relays, documentation, and the address at which Azure machines reach their own host.
_SPECIAL = tuple(
    map(
        ip_network,
        ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "2002::/16", "3fff::/20"),
    )
)


def checked_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """Return the URL, resolved against `base`. Raises FetchError if its form is not allowed."""
    try:
        url = base.join(text) if base else httpx.URL(text)
        if url.scheme not in ("http", "https"):
            raise FetchError("refused", "Only http and https URLs are fetched.")
        if url.userinfo:
            raise FetchError("refused", "A URL with a username or password is not fetched.")
        if url.port not in (None, 80, 443):
            raise FetchError("refused", "Only ports 80 and 443 are fetched.")
        url = url.copy_with(host=_checked_host(url), fragment=None)
    except (httpx.InvalidURL, ValueError):
        raise FetchError("refused", "The URL is malformed.") from None
    if len(str(url)) > MAX_URL_LENGTH:
        raise FetchError("refused", f"The URL is longer than {MAX_URL_LENGTH} characters.")
    return url


def _checked_host(url: httpx.URL) -> str:
    try:
        return ascii_host(url.raw_host.decode())
    except ValueError as error:
        raise FetchError("refused", f"The URL's host is not a domain: {error}.") from None


def is_public(address: str) -> bool:
    try:
        ip: IPv4Address | IPv6Address = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped:
            ip = ip.ipv4_mapped
        elif ip not in _IPV6_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def system_resolver(host: str) -> list[str]:
    # The closing dot keeps the machine's search domains from completing the name to an internal host.
    return [str(info[4][0]) for info in socket.getaddrinfo(f"{host}.", None, type=socket.SOCK_STREAM)]


def public_addresses(host: str, resolver: Resolver, timeout: float) -> list[str]:
    """Look up the host's IP addresses once. Raises FetchError if any of them is not public."""
    found: Future[Sequence[str]] = Future()

    def look_up() -> None:
        try:
            found.set_result(resolver(host))
        except Exception as error:
            found.set_exception(error)

    # The system's resolver takes no time limit, so it runs in a thread that can be left behind.
    threading.Thread(target=look_up, daemon=True).start()
    try:
        addresses = list(dict.fromkeys(found.result(timeout)))
    except TimeoutError:
        raise FetchError("timeout", f"Looking up {host} took too long.") from None
    except (OSError, UnicodeError):
        addresses = []
    if not addresses:
        raise FetchError("dns", f"No IP address was found for {host}.")
    if not all(map(is_public, addresses)):
        raise FetchError("refused", f"{host} points to an IP address that is not public.")
    return addresses
