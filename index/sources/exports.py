"""Pooled sources as JSON and CSV."""

from typing import TypedDict

from index.sources.pooling import Pool, PooledPage
from index.windows.exports import to_csv


class PageData(TypedDict):
    url: str
    domain: str
    kind: str
    answers: int
    title: str
    questions: list[str]


class SiteData(TypedDict):
    domain: str
    answers: int


class SearchData(TypedDict):
    query: str
    answers: int


class SourcesData(TypedDict):
    windows: list[str]
    simulated: bool
    answers: int
    pages: list[PageData]
    sites: list[SiteData]
    retrieved: list[PageData]
    searches: list[SearchData]


def sources_data(pool: Pool) -> SourcesData:
    return {
        "windows": [window.key for window in pool.windows],
        "simulated": pool.is_simulated,
        "answers": len(pool.answers),
        "pages": [_page_data(page) for page in pool.cited],
        "sites": [{"domain": domain, "answers": count} for domain, count in pool.sites],
        "retrieved": [_page_data(page) for page in pool.retrieved],
        "searches": [{"query": search.query, "answers": len(search.answers)} for search in pool.searches],
    }


def _page_data(page: PooledPage) -> PageData:
    return {
        "url": page.url,
        "domain": page.domain,
        "kind": str(page.kind),
        "answers": len(page.answers),
        "title": page.title,
        "questions": page.questions,
    }


def sources_csv(pool: Pool) -> str:
    """Return a row for each cited page, most cited first."""
    about = [len(pool.answers), " ".join(window.key for window in pool.windows), pool.is_simulated]
    return to_csv(
        ["url", "domain", "kind", "answers", "title", "questions", "out_of", "windows", "simulated"],
        (
            [
                page.url,
                page.domain,
                page.kind,
                len(page.answers),
                page.title,
                " | ".join(page.questions),
                *about,
            ]
            for page in pool.cited
        ),
    )
