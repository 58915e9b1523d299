"""The checks that read the homepage alone, and what kind of product it is for."""

import re

from audits.sitecheck.documents import Document, types_of
from audits.sitecheck.reports import Grade, Kind, UnavailableError
from audits.sitecheck.visits import WALL_FIX, Visit, needs_account, require_whole
from index.text.excerpts import quoted
from index.text.phrases import count_of
from verification import signs
from verification.replies import FetchError

FAST, SLOW = 1.5, 4.0  # seconds
ENOUGH_WORDS, FEW_WORDS = 100, 30
SHORTEST_DESCRIPTION = 50

_SOFTWARE_TYPES = {"SoftwareApplication", "WebApplication", "MobileApplication", "WebAPI"}
_WANTED_TYPES = {
    "software": {*_SOFTWARE_TYPES, "Product", "Service"},
    "store": {"OnlineStore", "OnlineBusiness", "Store", "Organization", "Corporation", "Brand", "Product"},
}
_SITE_BUILDERS = ("", "WordPress", "Wix", "Squarespace")  # these say nothing of what a site sells
_SHOP_PATHS = {"cart", "basket", "collections"}
_SOFTWARE_WORDS = re.compile(r"docs|documentation|developers?|api|pricing")


def kind_of(visit: Visit) -> tuple[Kind, str]:
    if visit.site.kind:
        return visit.site.kind, ""
    if visit.site.packages:
        return "software", "It has npm packages."
    landing = visit.landing
    if isinstance(landing, Document) and not visit.has_moved_away:
        found = signs.header_signs(landing.page, "homepage")
        if found := found or signs.theme_signs(landing.markup, visit.site.domain)[1:]:
            return "store", found[0]
    if visit.obstacle:
        return "", visit.obstacle
    home = visit.home()
    if any(_SOFTWARE_TYPES.intersection(types_of(entity)) for entity in home.structured[0]):
        return "software", "The homepage’s structured data describes an application."
    own = [link for link in home.links if visit.owns(link.url)]
    if any(_SOFTWARE_WORDS.fullmatch(word) for link in own for word in (link.text, *link.segments[:1])):
        return "software", "The homepage links to docs or pricing."
    if (platform := signs.other_platform(home.markup)) not in _SITE_BUILDERS:
        return "store", f"The homepage is built on {platform}."
    if (
        any(_SHOP_PATHS.intersection(link.segments[:2]) for link in own)
        or signs.has_shopify_ids(home.markup)
        or signs.has_oxygen_assets(home.markup)
        or signs.has_buy_button(home.markup)
        or signs.shop_hosts(home.markup, visit.site.domain)
    ):
        return "store", "The homepage has a cart, a shop or a storefront’s code."
    return "software", "The homepage shows no sign of a shop."


def reachable(visit: Visit) -> Grade:
    landing, bare = visit.landing, f"https://{visit.site.domain}/"
    if visit.is_walled:
        return Grade("fail", f"Fetched {bare}. {visit.obstacle}", WALL_FIX)
    if isinstance(landing, FetchError):
        says_nothing = landing.kind in ("refused", "throttled")
    else:
        says_nothing = landing.page.status in (429, 430)
    if says_nothing:
        raise UnavailableError(visit.obstacle)
    if visit.has_moved_away:
        return Grade(
            "weak", visit.obstacle, f"Serve the product’s own homepage at {bare}, or check its new domain."
        )
    if visit.obstacle:
        return Grade("fail", f"Asked for {bare}. {visit.obstacle}", _homepage_fix(visit, bare))
    page = visit.home().page
    seen = f"{page.url} answered with HTTP {page.status}"
    if bare not in (page.url, *page.redirects):
        return Grade("weak", f"{seen}, but {bare} did not.", f"Redirect {bare} to {page.url}.")
    if page.url.startswith("http:"):
        return Grade("weak", f"{seen}, after a redirect away from HTTPS.", f"Serve {page.url} over HTTPS.")
    return Grade("pass", f"{seen}.")


def _homepage_fix(visit: Visit, url: str) -> str:
    landing = visit.landing
    if isinstance(landing, FetchError):
        return f"Ask your host why {url} cannot be fetched. {landing.cause}"
    if needs_account(landing):
        fix = f"Remove the password from {url}, since no assistant can read a page behind it."
        return f"{fix} On Shopify, it is under Online Store, Preferences." if visit.is_shopify else fix
    if landing.page.status in (401, 403):
        return f"{url} refused us with HTTP {landing.page.status}. {WALL_FIX}"
    return f"Open {url}, and if it does not show your homepage, take that up with your host. {visit.obstacle}"


def fast(visit: Visit) -> Grade:
    page = visit.home().page
    size = f"{'over ' if page.truncated else ''}{max(1, len(page.body) // 1000):,} kB"
    seen = f"{page.url} sent {size} of HTML in {page.elapsed:.1f} s, timed once."
    fix = f"Cache {page.url} at a CDN and trim its HTML, so that it arrives within {FAST:g} s."
    if page.elapsed > SLOW:
        return Grade("fail", seen, fix)
    return Grade("weak", seen, fix) if page.elapsed > FAST or page.truncated else Grade("pass", seen)


def no_javascript(visit: Visit) -> Grade:
    home = visit.home()
    words = home.markup.words
    seen = f"{home.url} shows {count_of(words, 'word')} before any script runs."
    if words >= ENOUGH_WORDS:
        return Grade("pass", seen)
    require_whole(home)
    fix = (
        f"Put at least {ENOUGH_WORDS} words in the HTML of {home.url}, rendered on the server: what you offer, "
        "to whom and at what price. Most assistants’ crawlers run no JavaScript."
    )
    return Grade("weak" if words >= FEW_WORDS else "fail", seen, fix)


def description(visit: Visit) -> Grade:
    home = visit.home()
    plain, social = (home.parts.metas.get(name, "") for name in ("description", "og:description"))
    fix = (
        f'Give {home.url} a <title> and a <meta name="description"> of {SHORTEST_DESCRIPTION} to 160 '
        f"characters that says what {visit.name} offers and to whom."
    )
    if plain:
        seen = f"{home.url} describes itself as {quoted(plain, 160)} ({count_of(len(plain), 'character')})"
        if not home.markup.title:
            return Grade("weak", f"{seen}, but has no title.", fix)
        return (
            Grade("pass", f"{seen}.")
            if len(plain) >= SHORTEST_DESCRIPTION
            else Grade("weak", f"{seen}.", fix)
        )
    require_whole(home)
    if social:
        return Grade("weak", f"{home.url} has only a description for social networks: {quoted(social)}.", fix)
    return Grade("fail", f"{home.url} has no meta description.", fix)


def structured_data(visit: Visit) -> Grade:
    home = visit.home()
    entities, broken = home.structured
    kind = kind_of(visit)[0]
    types = list(dict.fromkeys(name for entity in entities for name in types_of(entity)))
    describes = any(
        entity.get("name") and _WANTED_TYPES[kind].intersection(types_of(entity)) for entity in entities
    )
    seen = (
        f"{home.url} has JSON-LD for {', '.join(types[:6])}" if types else f"{home.url} has no usable JSON-LD"
    )
    if describes and not broken:
        return Grade("pass", f"{seen}.")
    require_whole(home)
    if broken:
        fix = f"Fix the JSON in each application/ld+json script on {home.url}; a parser drops a broken block whole."
        seen += f"; {count_of(broken, 'block')} could not be read as JSON."
        return Grade("weak" if types else "fail", seen, fix)
    wanted = (
        "OnlineStore with its name, url and logo"
        if kind == "store"
        else "SoftwareApplication with its name and offers"
    )
    fix = f"Add a JSON-LD block to {home.url}: a schema.org {wanted}."
    if types:
        return Grade(
            "weak", f"{seen}, but none that names the {'store' if kind == 'store' else 'product'}.", fix
        )
    return Grade("fail", f"{seen}.", fix)
