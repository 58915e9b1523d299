"""The product's place in the WordPress plugin directory and the Shopify App Store."""

import html
import math
import re
from typing import Any

from audits.sitecheck import ownership
from audits.sitecheck.documents import Document, types_of
from audits.sitecheck.reports import Grade, SkipError, UnavailableError
from audits.sitecheck.services import SHOPIFY_APPS, WORDPRESS, dig, text_at, unexpected
from audits.sitecheck.visits import Visit
from index.text.excerpts import quoted
from index.text.phrases import count_of

TOP, DEPTH = 10, 100  # places in the plugin search
MAX_PAGES = 5
GOOD_RATING, ENOUGH_REVIEWS = 4.0, 10
MAX_LISTINGS = 2

_HANDLE = re.compile(r"[a-z0-9][a-z0-9_-]{0,100}")
_NOT_APPS = {"search", "categories", "collections", "partners", "stories", "browse", "login"}


def _require_platform(visit: Visit, *names: str) -> None:
    if visit.site.platforms:
        if not any(name.lower() in platform.lower() for name in names for platform in visit.site.platforms):
            raise SkipError(f"{names[0]} is not among the product’s platforms.")
    elif not any(name.lower() in page.markup.text for name in names for page in visit.pages()):
        raise SkipError(f"{names[0]} is not mentioned on {visit.searched()}.")


def wordpress_rank(visit: Visit) -> Grade:
    linked = {
        link.segments[1]
        for link in visit.links()
        if f".{link.site}".endswith(".wordpress.org")
        and link.segments[:1] == ["plugins"]
        and link.segments[1:]
    }
    slugs = set(filter(visit.resembles, linked))
    if not slugs:
        _require_platform(visit, "WordPress", "WooCommerce")
    if not (category := visit.site.category.strip()):
        raise SkipError(
            "There is no category to search the plugin directory for.", "Give the product’s category."
        )
    plugins = _plugins(visit, category)
    words = f"Use the words “{category}” in the plugin’s title, tags and short description"
    for place, plugin in enumerate(plugins, 1):
        if text_at(plugin, "slug") in slugs or visit.owns(plugin.get("homepage")):
            installs = plugin.get("active_installs")
            name = quoted(html.unescape(text_at(plugin, "name")))
            seen = f"{name} is number {place} for “{category}” on WordPress.org"
            seen += f", with {count_of(installs, 'active install')}." if isinstance(installs, int) else "."
            if place <= TOP:
                return Grade("pass", seen)
            return Grade("weak", seen, f"{words}, and ask users for reviews, to reach the first {TOP}.")
    visit.searched()
    others = ownership.namesakes(
        [slug for plugin in plugins if visit.resembles(slug := text_at(plugin, "slug"))]
    )
    read = count_of(len(plugins), "result")
    seen = f"No plugin of the product’s is among the {read} read for “{category}” on WordPress.org."
    return Grade(
        "fail",
        seen + others,
        f"{words}." if slugs else f"List a plugin with your site as its homepage. {words}.",
    )


def _plugins(visit: Visit, category: str) -> list[dict[str, Any]]:
    plugins: list[dict[str, Any]] = []
    for number in range(1, MAX_PAGES + 1):
        query: dict[str, str | int] = {
            "action": "query_plugins",
            "request[search]": category,
            "request[page]": number,
            "request[per_page]": DEPTH,
        }
        found, reply = visit.services.search(WORDPRESS, "/plugins/info/1.2/", query, "plugins")
        plugins += found
        if not found or len(plugins) >= DEPTH or number >= _number(dig(reply, "info", "pages")):
            return plugins[:DEPTH]
    raise UnavailableError(
        f"{WORDPRESS.title} gave only {count_of(len(plugins), 'result')} in {MAX_PAGES} pages."
    )


def shopify_app(visit: Visit) -> Grade:
    """Grade the listings that the site links to. The app store's robots.txt forbids searching it."""
    linked = [link.segments[0] for link in visit.links() if link.site == "apps.shopify.com" and link.segments]
    handles = [
        handle for handle in dict.fromkeys(linked) if _HANDLE.fullmatch(handle) and handle not in _NOT_APPS
    ]
    problems = []
    for handle in sorted(handles, key=lambda handle: not visit.resembles(handle))[:MAX_LISTINGS]:
        listing = visit.services.get(SHOPIFY_APPS, f"/{handle}")
        where = f"apps.shopify.com/{handle}"
        if listing.page.status == 404:
            problems.append(f"The site links to {where}, which does not exist.")
            continue
        app = next(
            (thing for thing in listing.structured[0] if "SoftwareApplication" in types_of(thing)), None
        )
        if _is_own(visit, listing, app):
            return _grade_listing(where, app)
        if not app:
            raise unexpected(SHOPIFY_APPS, listing.page)
        problems.append(f"The site links to {where}, which is someone else’s app.")
    if not any(map(visit.resembles, handles)):
        _require_platform(visit, "Shopify")
    seen = " ".join([*problems, f"No listing of the product’s is linked from {visit.searched()}."])
    return Grade(
        "fail", seen, "List an app in the Shopify App Store, and link to the listing from the homepage."
    )


def _is_own(visit: Visit, listing: Document, app: dict[str, Any] | None) -> bool:
    """Return whether a linked listing is the product's, since sites also link to partners' apps."""
    return any(visit.owns(link.url) for link in listing.links) or visit.resembles(text_at(app, "name"))


def _grade_listing(where: str, app: dict[str, Any] | None) -> Grade:
    rating = _number(dig(app, "aggregateRating", "ratingValue"))
    reviews = int(_number(dig(app, "aggregateRating", "ratingCount")))
    fix = f"Ask merchants for reviews, to reach at least {GOOD_RATING:g} stars and {ENOUGH_REVIEWS} reviews."
    if not (0 < rating <= 5 and reviews > 0):
        return Grade("weak", f"{where} is listed, and shows no rating.", fix)
    seen = f"{where} is rated {rating:g} of 5 from {count_of(reviews, 'review')}."
    return (
        Grade("pass", seen)
        if rating >= GOOD_RATING and reviews >= ENOUGH_REVIEWS
        else Grade("weak", seen, fix)
    )


def _number(value: object) -> float:
    """Return a number that may be given as text. Anything else counts as 0."""
    try:
        number = float(str(value).replace(",", ""))
    except ValueError:
        return 0.0
    return number if math.isfinite(number) else 0.0
