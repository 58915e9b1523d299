"""Chooses the cited pages that a report tells a brand to get onto."""

from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from index.catalog.name_forms import shortened
from index.method.names import parse
from index.sources.kinds import Kind
from index.sources.pooling import PooledPage
from index.sources.readings import PageReading
from tracking.months import Month

LONGEST_NAME = 5  # words


def within_reach(month: Month, readings: Iterable[PageReading]) -> Iterator[PageReading]:
    """Leaves out the pages that name the brand already, homepages, and those with room for only one rival."""
    rivals = [set(shortened(entry.name)) for entry in month.roster if entry.brand_id not in month.own]
    for reading in readings:
        url = urlsplit(reading.page.url)
        is_home = not url.path.strip("/") and not url.query
        if (
            reading.verdict != "names the brand"
            and not is_home
            and not _is_about_one_of(rivals, reading.page)
        ):
            yield reading


def _is_about_one_of(brands: list[set[str]], page: PooledPage) -> bool:
    """Whether its URL shows it to be a store's listing of one brand, or a review of one."""
    words = parse(unquote(urlsplit(page.url).path).replace("/", " ").replace("-", " ")).words
    if page.kind != Kind.RETAILER and not (page.kind == Kind.EDITORIAL and "review" in words):
        return False
    runs = {
        joint.join(words[start : start + length])
        for start in range(len(words))
        for length in range(1, LONGEST_NAME + 1)
        for joint in ("", "and")  # a URL drops an ampersand
    }
    return sum(bool(forms & runs) for forms in brands) == 1
