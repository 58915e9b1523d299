"""Runs the checks on several sites side by side, each within its time."""

import logging
import threading
import time
from collections.abc import Iterable
from dataclasses import replace

from audits.sitecheck import store_pages
from audits.sitecheck.homepage import kind_of
from audits.sitecheck.reports import Check, Kind, PageList, Site, SiteReport, SkipError
from audits.sitecheck.services import Services
from audits.sitecheck.table import CHECKS, Definition
from audits.sitecheck.visits import Visit
from index.text.domains import clean_domain
from verification.fetcher import Fetcher

log = logging.getLogger(__name__)
TIME_LIMIT = 120.0  # seconds for a site
AT_ONCE = 8
KIND_NAMES = {"store": "a store", "software": "software"}


def check_sites(
    sites: Iterable[Site], fetcher: Fetcher, *, time_limit: float = TIME_LIMIT
) -> list[SiteReport]:
    """Return a report for each site, in order. Nothing that a site or service does makes this raise.

    Up to eight sites share one `time_limit`. What is unfinished by then is skipped.
    """
    waiting, services = list(sites), Services(fetcher)
    reports: list[SiteReport] = []
    for start in range(0, len(waiting), AT_ONCE):
        runs = [_Run(site, fetcher, services, time_limit) for site in waiting[start : start + AT_ONCE]]
        reports += [run.report() for run in runs]
    return reports


class _Run:
    """One site's checks, on a thread that can be abandoned, because pacing ignores the deadline."""

    def __init__(self, site: Site, fetcher: Fetcher, services: Services, time_limit: float) -> None:
        self._site = site
        self._deadline = time.monotonic() + time_limit
        self._kind: tuple[Kind, str] = (site.kind, "")
        self._done: dict[str, Check] = {}
        self._page_list: PageList | None = None
        self._unfinished = SkipError(
            f"The site’s {time_limit:g} seconds ran out.", "Run the check again later."
        )
        self._thread = threading.Thread(target=self._work, args=(fetcher, services), daemon=True)
        self._thread.start()

    def report(self) -> SiteReport:
        self._thread.join(max(0.0, self._deadline - time.monotonic()))
        checks = tuple(
            self._done.get(check.id) or _skipped(check, self._reason_to_skip(check) or self._unfinished)
            for check in CHECKS
            if (check.only_for, self._kind[0]) != ("store", "software")
        )
        page_list = (
            (self._page_list or PageList(cause=self._unfinished.cause)) if self._site.list_pages else None
        )
        return SiteReport(self._site.domain, self._kind[0], checks, self._kind[1], page_list)

    def _work(self, fetcher: Fetcher, services: Services) -> None:
        try:
            domain = clean_domain(self._site.domain)
        except ValueError as error:
            self._unfinished = SkipError(f"{error}.", "Correct the domain.")
            return
        if not domain:
            self._unfinished = SkipError("There is no domain to check.", "Give the product’s domain.")
            return
        self._site = replace(self._site, domain=domain)
        visit = Visit(self._site, fetcher, services, self._deadline)
        for definition in CHECKS:
            if time.monotonic() < self._deadline:
                self._done[definition.id] = self._check(definition, visit)
        if self._site.list_pages and time.monotonic() < self._deadline:
            self._page_list = self._list_pages(visit)  # last, since a long feed may get the client throttled

    def _list_pages(self, visit: Visit) -> PageList:
        try:
            page_list = store_pages.list_pages(visit)
        except SkipError as error:
            return PageList(cause=_printable(error.cause))
        except Exception:
            log.exception("site=%s pages could not be listed", self._site.domain)
            return PageList(cause="The store’s pages could not be listed.")
        pages = (
            replace(page, url=_printable(page.url), title=_printable(page.title)) for page in page_list.pages
        )
        return replace(page_list, pages=tuple(pages))

    def _check(self, definition: Definition, visit: Visit) -> Check:
        try:
            if not any(self._kind):
                self._kind = kind_of(visit)
            if reason := self._reason_to_skip(definition):
                raise reason
            grade = definition.run(visit)
        except SkipError as error:
            return _skipped(definition, error)
        except Exception:
            # One odd page must not cost the other checks, or the audit that waits for them.
            log.exception("site=%s check=%s failed", self._site.domain, definition.id)
            return _skipped(definition, SkipError("The check could not be completed."))
        return Check(definition.id, grade.result, _printable(grade.evidence), _printable(grade.fix))

    def _reason_to_skip(self, definition: Definition) -> SkipError | None:
        kind, evidence = self._kind
        if not definition.only_for or definition.only_for == kind:
            return None
        wanted = KIND_NAMES[definition.only_for]
        if kind:
            return SkipError(f"This check is for {wanted}, and the site is {KIND_NAMES[kind]}.")
        if evidence:
            return SkipError(
                f"{evidence} So it is not known whether this is {wanted}.", "Give the site’s kind."
            )
        return None


def _skipped(definition: Definition, error: SkipError) -> Check:
    return Check(definition.id, "skipped", _printable(error.cause), _printable(error.fix))


def _printable(text: str) -> str:
    """Replace control characters, which could steer a terminal or be refused by a database."""
    return "".join(character if character.isprintable() else " " for character in text)
