"""Decides whether a domain is a Shopify store. The first rule that applies gives the verdict."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal
from urllib.parse import urljoin, urlsplit

from index.text.domains import clean_domain, registrable, site_of
from verification import destinations, naming, obstacles, signs
from verification.fetcher import FetchedPage, Fetcher, FetchError
from verification.markup import Markup, read_markup

Verdict = Literal["shopify", "not_shopify", "unreachable"]

MAX_SHOP_HOSTS = 2


@dataclass(frozen=True)
class Detection:
    verdict: Verdict
    evidence: tuple[str, ...]  # short sentences, with no text from the site but host names
    final_url: str  # where the homepage led; "" if the domain is malformed
    shop_host: str = ""  # the host that runs on Shopify, where that is not the domain itself
    # Set only on an unreachable verdict that a throttle caused: when it is worth checking again.
    throttled_until: datetime | None = None
    is_doubtful: bool = False  # the site may not be the brand's, so there is no verdict
    site_mark: str = ""  # stands for the site and its own name; "" if the homepage did not show whose it is
    moved_to: str = ""  # the brand's new domain


@dataclass(frozen=True)
class _Reply:
    """A page with its markup, or the error in its place."""

    url: str
    markup: Markup
    page: FetchedPage | None = None
    error: FetchError | None = None

    @property
    def site(self) -> str:
        return site_of(self.url)

    @property
    def failed_for_now(self) -> bool:
        """Whether it failed in a way that may pass by itself."""
        if self.page:
            return self.page.status in (429, 430) or self.page.status >= 500
        return bool(self.error and self.error.kind in ("timeout", "throttled", "connection"))

    @property
    def throttled_until(self) -> datetime | None:
        outcome = self.page or self.error
        return outcome.throttled_until if outcome else None

    @property
    def turned_away(self) -> bool:
        """Whether a throttle or a bot wall kept us from a site that may well be open."""
        if self.page:
            return self.page.status in (403, 429, 430) or obstacles.is_bot_wall(self.page, self.markup)
        return bool(self.error and self.error.kind == "throttled")

    @property
    def is_readable(self) -> bool:
        page, markup = self.page, self.markup
        return bool(page and not obstacles.closed(page, markup) and not obstacles.unreadable(page, markup))

    @property
    def mark(self) -> str:
        own_name = self.markup.site_name or self.markup.title if self.is_readable else ""
        return hashlib.sha256(f"{self.site} {own_name}".encode(errors="replace")).hexdigest()

    def finding(self, verdict: Verdict, *evidence: str) -> Detection:
        return Detection(verdict, evidence, self.url)


def check_store(
    domain: str, fetcher: Fetcher, *, name: str = "", aliases: Sequence[str] = (), accepted: str = ""
) -> Detection:
    """Return the verdict on a domain, with its evidence. Nothing that a site does makes this raise.

    `name` and `aliases` are the brand's. The site must show one of them, unless its mark is the `accepted` one.
    """
    try:
        domain = clean_domain(domain)
    except ValueError as error:
        return Detection("unreachable", (f"{error}.",), "")
    if not domain:
        return Detection("unreachable", ("There is no domain to check.",), "")

    # The homepage goes first, because where it leads decides whose feed to ask for.
    home = _homepage(domain, fetcher)
    moved = () if home.site == domain else (f"The homepage redirects to {home.site}.",)
    if destinations.is_marketplace(home.site):
        finding = home.finding("not_shopify", *moved, "That is a marketplace or social network, not a store.")
        return replace(finding, site_mark=home.mark)
    names = [name, *aliases] if name else []
    if home.mark != accepted and (doubt := _doubt(domain, names, home)):
        finding = _with_pause(home.finding("unreachable", *moved, doubt), home)
        return finding if home.failed_for_now else replace(finding, is_doubtful=True, site_mark=home.mark)

    feed = _feed(home.url, fetcher)
    finding = _judge_host(home, feed, fetcher) or _judge_by_shop_hosts(home, feed, fetcher, names)
    if finding.verdict == "shopify" and moved and not finding.shop_host:
        finding = replace(finding, shop_host=home.site)
    if home.is_readable or home.mark == accepted:
        finding = replace(finding, site_mark=home.mark)
    has_moved = home.is_readable and not destinations.same_owner(domain, home.site)
    if has_moved and naming.is_titled_as(home.markup, names, home.site):
        finding = replace(finding, moved_to=home.site)
    return replace(finding, evidence=(*moved, *finding.evidence))


def _doubt(domain: str, names: list[str], home: _Reply) -> str:
    """Return why the homepage may not be the brand's own, or ""."""
    if not (
        destinations.same_owner(domain, home.site)
        or any(destinations.is_rebrand(domain, name, home.url, home.markup) for name in names or [""])
    ):
        return "That may be a parent company or a retailer, so it needs a review."
    if names and home.is_readable and not naming.names_brand(home.markup, names, home.site):
        return "The homepage does not name the brand, so it needs a review."
    return ""


def _fetch(url: str, fetcher: Fetcher) -> _Reply:
    try:
        page = fetcher.get(url)
    except FetchError as error:
        return _Reply(error.url or url, Markup(), error=error)
    return _Reply(page.url, read_markup(page.text), page)


def _homepage(domain: str, fetcher: Fetcher) -> _Reply:
    """Return the bare domain's homepage, or that of www. where only that one answers."""
    bare = _fetch(f"https://{domain}/", fetcher)
    if bare.url != f"https://{domain}/" or domain != registrable(domain) or domain.endswith(".myshopify.com"):
        return bare
    if bare.error and bare.error.kind not in ("refused", "throttled"):
        www = _fetch(f"https://www.{domain}/", fetcher)
        return www if www.site != domain or (www.page and www.page.status != 404) else bare
    if bare.page and (bare.page.status == 404 or bare.page.status >= 500):
        www = _fetch(f"https://www.{domain}/", fetcher)
        return www if www.page and www.page.ok else bare
    return bare


def _feed(home_url: str, fetcher: Fetcher) -> _Reply:
    url = urljoin(home_url, "/products.json?limit=1")
    feed = _fetch(url, fetcher)
    # A feed that leads to someone else's site says nothing about this one.
    return feed if destinations.same_owner(site_of(url), feed.site) else _Reply(url, Markup())


def _with_pause(finding: Detection, *replies: _Reply) -> Detection:
    """Return an unreachable finding with the end of the longest pause that its replies met."""
    ends = [reply.throttled_until for reply in replies if reply.throttled_until]
    return replace(finding, throttled_until=max(ends, default=None))


def _judge_host(home: _Reply, feed: _Reply, fetcher: Fetcher) -> Detection | None:
    """Judge one host by its pages, or by other evidence if it turns us away."""
    finding = _judge(home, feed)
    if finding is None or finding.verdict != "unreachable":
        return finding
    is_closed = any(reply.page and obstacles.closed(reply.page, reply.markup) for reply in (home, feed))
    if home.turned_away and not is_closed and (sign := _sign_without_pages(home, fetcher)):
        return home.finding("shopify", *finding.evidence, sign)
    return _with_pause(finding, home, feed)


def _sign_without_pages(home: _Reply, fetcher: Fetcher) -> str:
    """Return evidence from DNS or the UCP profile, or "". A closed store may keep both."""
    host = urlsplit(home.url).hostname or ""
    if fetcher.resolves_to_shopify(host):
        return f"The DNS records of {host} point to Shopify's servers."
    profile = _fetch(urljoin(home.url, "/.well-known/ucp"), fetcher)
    if profile.page and profile.site == home.site and signs.has_shopify_ucp_endpoint(profile.page):
        return "The site's /.well-known/ucp profile names a myshopify.com endpoint."
    return ""


def _judge(home: _Reply, feed: _Reply) -> Detection | None:
    """Return the verdict from one host's two replies; None if the homepage was read and proves nothing."""
    if home.error and home.error.kind == "refused":
        return home.finding("unreachable", home.error.cause)
    front = home if home.page else feed
    if front.page and (reason := obstacles.closed(front.page, front.markup)):
        return home.finding("unreachable", reason)
    if evidence := _served_by_shopify(home, feed):
        return home.finding("shopify", *evidence)
    if home.error:
        return home.finding("unreachable", home.error.cause)
    if home.page and (reason := obstacles.unreadable(home.page, home.markup)):
        return home.finding("unreachable", reason)
    if evidence := _built_on_shopify(home, feed):
        return home.finding("shopify", *evidence)
    return None


def _served_by_shopify(home: _Reply, feed: _Reply) -> list[str]:
    """Return proof from the feed, the headers and the cookies."""
    headers = signs.header_signs(home.page, "homepage") if home.page else []
    if not feed.page:
        return headers
    headers = headers or signs.header_signs(feed.page, "product feed")
    products = signs.feed_products(feed.page) or []
    if any(map(signs.has_cdn_image, products)):
        return ["The product feed has Shopify's shape, with images on Shopify's CDN.", *headers]
    if products and headers:
        return ["The product feed has Shopify's shape.", *headers]
    return headers


def _built_on_shopify(home: _Reply, feed: _Reply) -> list[str]:
    """Return proof from the homepage's markup: a theme, Hydrogen, or another headless storefront."""
    markup = home.markup
    theme = signs.theme_signs(markup, home.site)
    if len(theme) >= 2:
        return theme
    if signs.has_oxygen_assets(markup):
        return ["The homepage loads its code from Oxygen, Shopify's hosting for headless stores."]
    if (
        signs.has_shopify_ids(markup)
        and not signs.other_platform(markup)
        and not signs.has_buy_button(markup)
    ):
        weak = _weak_signs(home, feed)
        return ["The homepage carries Shopify's ids, as a headless store does.", *weak] if weak else []
    return []


def _weak_signs(home: _Reply, feed: _Reply) -> list[str]:
    weak = signs.weak_signs(home.markup) + signs.theme_signs(home.markup, home.site)
    if feed.page and signs.feed_products(feed.page) == []:
        weak.append("The product feed is an empty list.")
    return weak


def _judge_by_shop_hosts(home: _Reply, feed: _Reply, fetcher: Fetcher, names: list[str]) -> Detection:
    """Return the verdict on a readable homepage that is not itself Shopify's."""
    failed_host = ""
    shops = []
    app_shops = signs.app_shops(home.markup)
    for host in [*signs.shop_hosts(home.markup, home.site), *app_shops][:MAX_SHOP_HOSTS]:
        url = f"https://{host}/"
        shop = _fetch(url, fetcher)
        if host in app_shops:
            if shop.site == home.site:
                sign = f"An app's script names {host}, and Shopify sends that shop's visitors to this site."
                return Detection("shopify", (sign,), home.url, host)
            is_named = not (names and shop.is_readable) or naming.names_brand(shop.markup, names, host)
            if shop.site != host or not is_named:
                continue  # it is someone else's shop
        if shop.site == home.site or not destinations.same_owner(host, shop.site):
            shop = _Reply(url, Markup())  # a checkout host may send visitors away, yet serve the feed
        shops.append(shop)
        finding = _judge_host(shop, _feed(shop.url, fetcher), fetcher)
        if finding and finding.verdict == "shopify":
            evidence = (f"The homepage names its own shop at {host}, which was checked.", *finding.evidence)
            return Detection("shopify", evidence, home.url, host)
        if shop.failed_for_now:
            failed_host = host
    if failed_host:
        reason = f"The homepage names its own shop at {failed_host}, which did not answer."
        return _with_pause(home.finding("unreachable", reason), *shops)

    weak = _weak_signs(home, feed)
    if weak and feed.failed_for_now:
        reason = "The product feed, which could settle it, did not answer."
        return _with_pause(home.finding("unreachable", *weak, reason), feed)
    platform = signs.other_platform(home.markup)
    return home.finding(
        "not_shopify",
        *([f"The homepage is built on {platform}."] if platform else []),
        *weak,
        "Nothing in the product feed, headers or markup shows a Shopify store.",
    )
