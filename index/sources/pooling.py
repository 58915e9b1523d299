"""Counts the pages, sites and searches of many answers. An answer counts once for each."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self
from urllib.parse import unquote

from index.method.bundle_types import SourceData
from index.models import RosterEntry, Window
from index.sources.kinds import LABELS, Classifier
from index.sources.recent import RECENT, RecentAnswer, answers_in, group_by_question, recent_windows
from index.sources.urls import PageUrl, page_of
from index.text.domains import registrable

MAX_TEXT = 300  # characters of a title or a search


@dataclass
class PooledPage:
    url: str
    domain: str  # the site's, without a subdomain
    kind: str
    title: str = ""
    answers: list[RecentAnswer] = field(default_factory=list)

    @property
    def kind_label(self) -> str:
        return LABELS[self.kind]

    @property
    def label(self) -> str:
        return self.title or plain_line(
            unquote(self.url.partition("://")[2]).removeprefix("www.").rstrip("/")
        )

    @property
    def questions(self) -> list[str]:
        return list(group_by_question(self.answers))


@dataclass
class PooledSearch:
    query: str
    answers: list[RecentAnswer] = field(default_factory=list)


class Pool:
    """The sources of the public answers. With `own`, of those that name a rival and not that brand."""

    def __init__(
        self,
        windows: Sequence[Window],
        answers: Iterable[RecentAnswer],
        roster: Iterable[RosterEntry],
        own: Collection[int] = (),
    ) -> None:
        self.windows = windows
        self.is_simulated = any(window.simulated for window in windows)
        self.answers = [
            answer for answer in answers if answer.is_public and (not own or answer.leaves_out(own))
        ]
        self._classifier = Classifier(roster, own)

    @classmethod
    def up_to(cls, last: Window, *, own: Collection[int] = (), count: int = RECENT) -> Self:
        windows = list(recent_windows(last, own=own, count=count))
        return cls(windows, answers_in(windows), last.roster.only("window", "brand", "name", "domain"), own)

    @cached_property
    def cited(self) -> list[PooledPage]:
        return self._pages((answer, answer.cited) for answer in self.answers)

    @cached_property
    def retrieved(self) -> list[PooledPage]:
        """The pages that a search returned, in answers that did not cite them under any URL."""
        return self._pages((answer, _uncited(answer)) for answer in self.answers if answer.retrieved)

    @cached_property
    def sites(self) -> list[tuple[str, int]]:
        """Each cited site with its number of answers. It includes citations whose page is hidden."""
        counts: Counter[str] = Counter()
        for answer in self.answers:
            counts.update(cited_sites(answer))
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))

    @cached_property
    def with_hidden_pages(self) -> int:
        """The number of answers with a citation that gives only its site, as Gemini's redirects do."""
        return sum(
            any(site_of_source(source) and not _page_of(source) for source in answer.cited)
            for answer in self.answers
        )

    @cached_property
    def searches(self) -> list[PooledSearch]:
        found: dict[str, PooledSearch] = {}
        for answer in self.answers:
            queries = {query.casefold(): query for query in map(plain_line, answer.queries) if query}
            for key, query in queries.items():
                found.setdefault(key, PooledSearch(query)).answers.append(answer)
        return sorted(found.values(), key=lambda search: (-len(search.answers), search.query))

    def _pages(self, listed: Iterable[tuple[RecentAnswer, list[SourceData]]]) -> list[PooledPage]:
        found: dict[str, PooledPage] = {}
        for answer, sources in listed:
            for source in sources:
                if not (page := _page_of(source)):
                    continue
                if not (pooled := found.get(page.key)):
                    pooled = found[page.key] = PooledPage(page.url, page.site, self._classifier.kind_of(page))
                pooled.title = pooled.title or plain_line(source.get("title", ""))
                if not pooled.answers or pooled.answers[-1] is not answer:
                    pooled.answers.append(answer)
        return sorted(found.values(), key=lambda page: (-len(page.answers), page.domain, page.url))


def cited_sites(answer: RecentAnswer) -> set[str]:
    return {site for source in answer.cited if (site := site_of_source(source))}


def plain_line(text: str) -> str:
    """Return outside text as one short line, without characters that steer a terminal or reverse text."""
    line = " ".join(text[:MAX_TEXT].split())
    line = line if line.isprintable() else "".join(filter(str.isprintable, line))
    return f"{line}…" if len(text) > MAX_TEXT else line


def _page_of(source: SourceData) -> PageUrl | None:
    """Return the source's page. A redirect has none: it is credited to a site that is not its URL's host."""
    page = page_of(source["url"])
    return page if page and page.host == source.get("domain") else None


def site_of_source(source: SourceData) -> str:
    if page := _page_of(source):
        return page.site
    return registrable(source["domain"]) if source.get("domain") and page_of(source["url"]) else ""


def _uncited(answer: RecentAnswer) -> list[SourceData]:
    cited = {page.key for page in map(_page_of, answer.cited) if page}
    return [source for source in answer.retrieved if (page := _page_of(source)) and page.key not in cited]
