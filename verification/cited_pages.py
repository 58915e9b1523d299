"""Reads each industry's most cited pages, as robots.txt allows, to learn which brands they name."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from index.jobs.claiming import JobWork
from index.jobs.database import lend_connection
from index.jobs.models import JobQuerySet
from index.locks import lock_industry
from index.models import CitedPage, Window
from index.sources.kinds import ASSISTANT, Kind
from index.sources.pooling import Pool
from index.sources.readings import key_of
from verification import stores

if TYPE_CHECKING:
    from verification.fetcher import Fetcher

WEEKLY_LIMIT = 30  # pages for each industry
WEEK = timedelta(days=6, hours=12)  # a little short, since a weekly scan does not always take as long
READING_STANDS = 4 * WEEK
FEWEST_WORDS = 50  # a page with fewer was probably to be filled in by a script
MAX_CHARACTERS = 500_000
CRAWLER = "ShortlistBot"

_MARKDOWN = re.compile(r"[<>\[\]#|*_`\\~]")


class UnreadableError(Exception):
    pass


@dataclass(frozen=True)
class Reading:
    failure: str = ""
    is_store: bool = False
    looked_for: list[int] = field(default_factory=list)
    named: list[int] = field(default_factory=list)


def window_published(*, window: Window) -> None:
    is_recent = timezone.now() - window.started_at < READING_STANDS
    if is_recent and window.kind != Window.Kind.STUDY and settings.READ_PAGES:
        request(last=window)


@transaction.atomic
def request(*, last: Window) -> JobQuerySet[CitedPage]:
    """Make the most cited pages due that have no recent reading, up to what is left of the week's limit."""
    now = timezone.now()
    lock_industry(last.industry_id)
    pages = CitedPage.objects.filter(industry=last.industry_id)
    room = WEEKLY_LIMIT - pages.filter(requested_at__gt=now - WEEK).count()
    recent = set(pages.filter(requested_at__gt=now - READING_STANDS).values_list("key", flat=True))
    cited = Pool.up_to(last).cited if room > 0 else []
    wanted = {key_of(page.url): page.url for page in cited if page.kind not in (Kind.BRAND, ASSISTANT)}
    CitedPage.objects.bulk_create(
        [
            CitedPage(industry_id=last.industry_id, key=key, url=wanted[key], requested_at=now, due_at=now)
            for key in [key for key in wanted if key not in recent][:room]
        ],
        update_conflicts=True,
        unique_fields=["industry", "key"],
        update_fields=["url", "requested_at", "due_at", "state"],
    )
    return pages


def read_page(url: str, fetcher: "Fetcher") -> tuple[str, bool]:
    """Return the page's visible text, and whether Shopify served it. Raises UnreadableError or FetchError."""
    from verification.markup import read_markup
    from verification.obstacles import is_bot_wall
    from verification.signs import header_signs

    _require_permission(url, fetcher)
    page = fetcher.get(url, may_be_store=False, before_redirect=lambda to: _require_permission(to, fetcher))
    if not page.ok:
        raise UnreadableError(f"The site answered with HTTP {page.status}.")
    if urlsplit(url).path.strip("/") and not urlsplit(page.url).path.strip("/"):
        raise UnreadableError("The page now redirects to a homepage.")
    if "html" not in page.headers.get("content-type", "html"):
        raise UnreadableError("It is not a web page.")
    markup = read_markup(page.text)
    if is_bot_wall(page, markup) or markup.words < FEWEST_WORDS:
        raise UnreadableError("The page shows robots little or no text.")
    text = " ".join(_MARKDOWN.sub(" ", " ".join([f"{markup.title}.", *markup.prose])).split())
    if page.truncated or len(text) > MAX_CHARACTERS:
        raise UnreadableError("The page is too long.")
    return text, bool(header_signs(page, "page"))


def _require_permission(url: str, fetcher: "Fetcher") -> None:
    """As in RFC 9309, a missing robots.txt allows everything, and one that is out of reach allows nothing."""
    from verification.robots import MAX_BYTES, parse_robots

    file = fetcher.get(urljoin(url, "/robots.txt"), max_bytes=MAX_BYTES, may_be_store=False)
    if file.status in (429, 430) or file.status >= 500:
        raise UnreadableError("The site’s robots.txt could not be read.")
    if file.ok and not parse_robots(file.text, [CRAWLER]).can_fetch(url, f"[{CRAWLER}]"):
        raise UnreadableError("The site’s robots.txt asks us not to read it.")


class PageReads(JobWork[CitedPage, Reading]):
    kind = "pages"
    at_once = 4

    def __init__(self, among: JobQuerySet[CitedPage] | None = None) -> None:
        super().__init__(CitedPage.objects.all() if among is None else among)

    def perform(self, job: CitedPage) -> Reading:
        from verification.fetcher import FetchError

        window = Window.objects.published().filter(industry=job.industry_id).newest_first()[0]
        brands, matcher = dict(window.roster.values_list("slug", "brand")), window.matcher()
        lend_connection()
        try:
            text, is_store = read_page(job.url, stores.fetcher())
        except (FetchError, UnreadableError) as error:
            return Reading(str(error))
        named = [brands[match.brand] for match in matcher.mentions(text)]
        return Reading("", is_store, list(brands.values()), named)

    def record(self, job: CitedPage, result: Reading) -> None:
        job.release(CitedPage.State.DONE, read_at=timezone.now(), earlier=job.all_readings(), **vars(result))

    def give_up(self, job: CitedPage, error: Exception | None) -> None:
        self.record(job, Reading("The page could not be read."))
