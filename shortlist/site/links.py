"""Builds the URLs of windows' and brands' pages, and checks that an outside URL is safe to link to."""

import datetime
from collections.abc import Callable, Collection
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils.text import slugify

from index.models import Brand, Industry, Listing, Question, Window
from index.text.domains import site_of

SLUG_WORDS = 10


def with_query(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=",")
    return f"{path}?{query}" if query else path


def url_maker(route: str, arguments: int) -> Callable[..., str]:
    """Returns a quicker `reverse` for a route that is needed many times. Its arguments must be slugs."""
    return reverse(route, args=["_SLUG_"] * arguments).replace("_SLUG_", "{}").format


def window_url(route: str, window: Window, *rest: object) -> str:
    """The permanent URL of one of a window's pages or files. `rest` is the route's other arguments."""
    return reverse(route, args=[window.industry.slug, window.key, *rest])


def canonical_url(route: str, window: Window, key: str) -> str:
    """The canonical URL of a page that was requested with this key, which may be "latest"."""
    return reverse(route, args=[window.industry.slug]) if key == "latest" else window_url(route, window)


def answers_url(window: Window, **filters: object) -> str:
    return with_query(window_url("answers", window), **filters)


def report_url(brand: Brand, month: datetime.date, industry: str = "") -> str:
    return with_query(reverse("report", args=[brand.slug, f"{month:%Y-%m}"]), industry=industry)


def question_slug(question: Question) -> str:
    """The first words of a question, for its URL. It is empty if the question has no Latin letter."""
    return "-".join(slugify(question.text).split("-")[:SLUG_WORDS])[:80].strip("-_")


def question_url(industry: Industry, question: Question) -> str:
    """The URL of a question's lasting page."""
    return reverse(
        "lasting_question",
        args=[industry.slug, question.lasting_id, *filter(None, [question_slug(question)])],
    )


def web_address(url: str) -> str:
    """Returns the URL if it is HTTP or HTTPS and has a host name, and otherwise an empty string."""
    return url if url.lower().startswith(("http://", "https://")) and site_of(url) else ""


class BrandLinks:
    """Names the industry in a link unless it is the brand's only one, so that most links are canonical."""

    def __init__(self, industries: Collection[int], brands: Collection[int] | None = None) -> None:
        """`brands` narrows it, for a page that links to only a few of those industries' brands."""
        elsewhere = Listing.objects.filter(brand=OuterRef("brand")).exclude(pk=OuterRef("pk"))
        sole = Listing.objects.filter(~Exists(elsewhere))
        sole = sole.filter(industry__in=industries) if brands is None else sole.filter(brand__in=brands)
        self._path = url_maker("brand", 1)
        self._sole = set(sole.values_list("brand__slug", "industry"))

    def url(self, slug: str, industry: Industry) -> str:
        path = self._path(slug)
        return path if (slug, industry.pk) in self._sole else with_query(path, industry=industry.slug)
