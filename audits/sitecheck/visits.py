"""One site's pages, each fetched at most once and only when a check asks for it."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from urllib.parse import urljoin, urlsplit

from audits.sitecheck.documents import Document, Link
from audits.sitecheck.reports import Site, UnavailableError
from audits.sitecheck.services import Services
from index.text.domains import registrable, site_of
from verification import destinations, obstacles, signs
from verification.fetcher import Fetcher, FetchError
from verification.markup import Markup

PAGE_TIMEOUT = 10.0
PAGE_BYTES = 3_000_000
MAX_TIMEOUTS = 2  # after which a host is left alone, so that the services still get their turn
_GUESSED_PATHS = DOCS_PATH, PRICING_PATH = "/docs", "/pricing"  # tried even if nothing links to them
NO_SUCH_PAGE = "/no-such-page-7f3a9c"
WALL_FIX = (
    "In your bot protection, allow OAI-SearchBot, ChatGPT-User, Claude-SearchBot, Claude-User, PerplexityBot and"
    " Googlebot. It turned our check away, and its logs will show whether it does the same to them."
)
HOME_FIX = "Make the homepage readable, then run the check again."

_DOCS = re.compile(r"docs?|documentation|developers?|(developer|api) (docs|documentation)")
_HELP = re.compile(r"help|help cent(er|re)|knowledge base|guides?")
_PRICING = re.compile(r"pricing|prices|plans|plans (and|&) pricing|pricing (and|&) plans")
_INSTALL = re.compile(r"\b(install|quick.?start|get(ting)?.started|embed|set.?up)")
_SIGN_IN = re.compile(r"/(log-?in|sign[-_]?(in|up)|register|password)\b", re.IGNORECASE)


def key_of(text: str) -> str:
    """Return only the letters and digits, as a name is spelled in a domain or an account."""
    return "".join(filter(str.isalnum, text.casefold()))


def needs_account(document: Document) -> bool:
    return bool(document.page.redirects and _SIGN_IN.search(urlsplit(document.url).path))


class Visit:
    def __init__(self, site: Site, fetcher: Fetcher, services: Services, deadline: float) -> None:
        self.site = site
        self.services = services
        self.deadline = deadline
        self._fetcher = fetcher
        self._fetched: dict[str, Document | FetchError] = {}
        self._timeouts: list[str] = []
        # Not a cached_property: Python 3.11 locks those across instances, so one slow site would hold up all.
        self.landing = self._fetch_landing_page()

    # The homepage

    def _fetch_landing_page(self) -> Document | FetchError:
        """Fetch the bare domain's homepage, or that of www. if only that one answers."""
        domain = self.site.domain
        bare = self._fetch(f"https://{domain}/")
        failed = isinstance(bare, FetchError) or bare.page.status == 404 or bare.page.status >= 500
        if failed and domain == registrable(domain):
            www = self._fetch(f"https://www.{domain}/")
            if isinstance(www, Document) and www.page.ok:
                return www
        return bare

    @cached_property
    def has_moved_away(self) -> bool:
        """Whether the homepage leads to a site that may be someone else's."""
        landing, domain = self.landing, self.site.domain
        if isinstance(landing, FetchError) or destinations.same_owner(domain, site_of(landing.url)):
            return False
        return destinations.is_marketplace(site_of(landing.url)) or not destinations.is_rebrand(
            domain, self.site.name, landing.url, landing.markup
        )

    @cached_property
    def is_walled(self) -> bool:
        landing = self.landing
        return isinstance(landing, Document) and obstacles.is_bot_wall(landing.page, landing.markup)

    @cached_property
    def is_shopify(self) -> bool:
        """Whether the homepage shows Shopify's headers or a theme, so that a fix can say where to go in Shopify."""
        landing = self.landing
        return isinstance(landing, Document) and bool(
            signs.header_signs(landing.page, "homepage")
            or signs.theme_signs(landing.markup, self.site.domain)[1:]
        )

    @cached_property
    def obstacle(self) -> str:
        """Why the homepage shows nothing of the product, or ""."""
        landing = self.landing
        if isinstance(landing, FetchError):
            return landing.cause
        if reason := obstacles.closed(landing.page, landing.markup):
            return reason
        if reason := obstacles.unreadable(landing.page, landing.markup):
            return reason
        if self.has_moved_away:
            return f"The homepage redirects to {site_of(landing.url)}, which may be someone else’s site."
        return "The homepage asks for a password or an account." if needs_account(landing) else ""

    def home(self) -> Document:
        if self.obstacle or isinstance(self.landing, FetchError):
            raise UnavailableError(self.obstacle, WALL_FIX if self.is_walled else HOME_FIX)
        return self.landing

    def url_of(self, path: str) -> str:
        """Return a path's URL, even behind a bot wall, which often lets files such as robots.txt through."""
        base = self.landing if self.is_walled and not self.has_moved_away else self.home()
        return urljoin(base.url, path)

    # Ownership

    @cached_property
    def domains(self) -> set[str]:
        moved = [] if self.obstacle else [site_of(self.home().url)]
        return {registrable(host) for host in (self.site.domain, *moved)}

    @cached_property
    def label(self) -> str:
        return registrable(self.site.domain).partition(".")[0]

    @property
    def name(self) -> str:
        return self.site.name or self.label

    def owns(self, url: object) -> bool:
        return isinstance(url, str) and bool(site_of(url)) and registrable(site_of(url)) in self.domains

    def resembles(self, text: str) -> bool:
        """Whether the text has the product's name in it. Alone, that is never ownership."""
        words = {key_of(text), *map(key_of, re.split(r"[\W_]+", text))}
        names = filter(None, (key_of(self.label), key_of(self.site.name)))
        return any(name in words or (len(name) >= 5 and name in key_of(text)) for name in names)

    # Other pages

    def get(self, url: str, max_bytes: int = PAGE_BYTES) -> Document | None:
        """Return the page, or None if it does not exist. Raises UnavailableError if that is unclear."""
        found = self._fetch(url, max_bytes)
        if isinstance(found, FetchError):
            raise UnavailableError(f"{url} could not be fetched. {found.cause}")
        page = found.page
        if obstacles.is_bot_wall(page, found.markup if found.is_html else Markup()):
            raise UnavailableError(f"{url} is behind a check that turns robots away.", WALL_FIX)
        if page.ok:
            return found
        if page.status in (400, 404, 405, 410) and not self.is_walled:
            return None
        raise UnavailableError(f"{url} answered with HTTP {page.status}.")

    def web_page(self, url: str) -> Document | None:
        """Return the page, or None if it is the homepage again or the host's reply to any URL."""
        found = self.get(url)
        if not found or needs_account(found):
            return found
        if not found.is_html or found.is_like(self.home()):
            return None
        # A docs host may show its front page at any URL, so a front page is compared with the site's.
        host = self.home() if urlsplit(found.url).path == "/" else found
        anything = self._fetch(urljoin(host.url, NO_SUCH_PAGE))
        if isinstance(anything, FetchError):
            raise UnavailableError(f"{url} could not be distinguished from an error page. {anything.cause}")
        if not anything.page.ok:
            return found
        if anything.page.redirects:
            return found if found.url != anything.url or found.url.startswith(url) else None
        is_guess = url in map(self.url_of, _GUESSED_PATHS) and not any(
            link.url.startswith(url) for link in self.home().links
        )
        return None if found.is_like(anything) or (is_guess and not found.page.redirects) else found

    def first_page(self, urls: Iterable[str]) -> Document | None:
        return first(self.web_page, urls)

    def docs(self) -> Document | None:
        docs, help_pages = self._linked(_DOCS), self._linked(_HELP)
        return self.first_page([*docs[:2], self.url_of(DOCS_PATH), *help_pages[:1]])

    def pricing(self) -> Document | None:
        return self.first_page([*self._linked(_PRICING)[:2], self.url_of(PRICING_PATH)])

    def install_guide(self) -> Document | None:
        links = [link for page in (self.docs(), self.home()) if page for link in page.links]
        guides = [
            link.url
            for link in links
            if self._is_ours(link)
            and _INSTALL.search(f"{link.text} {link.path.lower()}")
            and not _SIGN_IN.search(link.path)
        ]
        return self.first_page(list(dict.fromkeys(guides))[:2])

    def pages(self, *, complete: bool = False) -> list[Document]:
        """Return the main pages that could be read. With `complete`, an unavailable one raises."""
        found = []
        for read in (self.home, self.docs, self.install_guide, self.pricing):
            with suppress(*(() if complete else (UnavailableError,))):
                found.append(read())
        return list({page.url: page for page in found if page and not needs_account(page)}.values())

    def links(self) -> list[Link]:
        return [link for page in self.pages() for link in page.links]

    def searched(self) -> str:
        """List the pages that were searched. Raises UnavailableError if any could not be read in full."""
        pages = self.pages(complete=True)
        for page in pages:
            require_whole(page)
        return ", ".join(page.url for page in pages)

    def _linked(self, words: re.Pattern[str]) -> list[str]:
        """The homepage's links whose text, subdomain or start of path is one of the words; shortest first."""
        urls = {
            link.url: None
            for link in self.home().links
            if self._is_ours(link)
            and any(map(words.fullmatch, (link.text, link.site.partition(".")[0], *link.segments[:2])))
        }
        return sorted(urls, key=len)

    def _is_ours(self, link: Link) -> bool:
        """Hosted docs count, as in fernly.docshost.example, when the product's own site links to them."""
        return self.owns(link.url) or self.resembles(link.site)

    def _fetch(self, url: str, max_bytes: int = PAGE_BYTES) -> Document | FetchError:
        if url in self._fetched:
            return self._fetched[url]
        host, left = site_of(url), self.deadline - time.monotonic()
        if left <= 0 or self._timeouts.count(host) >= MAX_TIMEOUTS:
            return FetchError("timeout", f"{host} took too long to answer.")
        try:
            page = self._fetcher.get(url, max_bytes=max_bytes, timeout=min(PAGE_TIMEOUT, left))
            self._fetched[url] = Document(page)
        except FetchError as error:
            self._fetched[url] = error
            if error.kind == "timeout":
                self._timeouts.append(host)
        return self._fetched[url]


def first(read: Callable[[str], Document | None], urls: Iterable[str]) -> Document | None:
    """Return the first page that exists. Returns None only if every URL got a clear answer."""
    failures = []
    for url in dict.fromkeys(urls):
        try:
            if found := read(url):
                return found
        except UnavailableError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return None


def require_whole(document: Document) -> None:
    """Raise UnavailableError for a truncated page, whose unread part may hold what a check looks for."""
    if document.page.truncated:
        raise UnavailableError(
            f"{document.url} is larger than the {len(document.page.body) / 1e6:g} MB that were read.",
            "Make the page smaller: assistants cut long pages short too.",
        )
