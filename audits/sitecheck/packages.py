"""The product's package on npm."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from audits.sitecheck import ownership
from audits.sitecheck.documents import json_object
from audits.sitecheck.reports import Grade, SkipError
from audits.sitecheck.services import NPM, NPM_DOWNLOADS, dig, text_at, unexpected
from audits.sitecheck.visits import Visit
from index.text.domains import site_of
from index.text.phrases import count_of, long_date

MAX_PACKAGES = 3
PAGE_SIZE = 250
MAX_PAGES = 3

_NAME = r"(?:@[a-z0-9][\w.-]{0,100}/)?[a-z0-9][\w.-]{0,100}"
_INSTALLED = re.compile(
    rf"\b(?:npm (?:install|i)|(?:yarn|pnpm|bun) add)(?: +-[\w-]{{1,20}}){{0,3}} +({_NAME})"
)
_FIX = "Publish a package to npm with your site as its homepage, and show its install command in the docs."


def npm_package(visit: Visit) -> Grade:
    """Grade the best of the packages that staff name, or else of those that the site shows or a search finds."""
    others: list[str] = []
    missing: list[str] = []
    for candidates in (_given(visit), _shown(visit), _searched(visit, others)):
        grades = []
        for name, proof in candidates:
            record = _record(visit, name)
            if record is None:
                missing += [name] if proof else []
            elif proof := proof or _record_proof(visit, record):
                grades.append(_grade(visit, name, record, proof))
                if grades[-1].result == "pass":
                    return grades[-1]
        if grades:
            return grades[0]
        if missing:
            return Grade("fail", f"{NPM.title} has no package named {' or '.join(missing)}.", _FIX)
    visit.searched()
    seen = f"The site shows no package of its own, and a search of npm for “{visit.name}” found none."
    return Grade("fail", seen + ownership.namesakes(others), _FIX)


def _given(visit: Visit) -> Iterator[tuple[str, str]]:
    for name in visit.site.packages[:MAX_PACKAGES]:
        if not re.fullmatch(_NAME, name, re.IGNORECASE | re.ASCII):
            raise SkipError(
                f"{name[:80]!r} is not an npm package’s name.", "Correct the product’s list of packages."
            )
        yield name, "it was given as the product’s"


def _shown(visit: Visit) -> Iterator[tuple[str, str]]:
    """Yield the packages in the site's install commands. One with another name or home needs more proof."""
    samples = "\n".join(sample for page in visit.pages() for sample in page.samples)
    names = sorted(dict.fromkeys(_INSTALLED.findall(samples)), key=lambda name: not visit.resembles(name))
    for name in names[:MAX_PACKAGES]:
        homepage = text_at(_record(visit, name), "homepage")
        home = ownership.account_in(homepage) or site_of(homepage)
        is_own = visit.resembles(name) and (not home or visit.resembles(home))
        yield name, "the site shows how to install it" if is_own else ""


def _searched(visit: Visit, others: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the product's packages from a search, and add those that only share its name to `others`."""
    read = 0
    for _ in range(MAX_PAGES):
        query: dict[str, str | int] = {"text": visit.name, "size": PAGE_SIZE, "from": read}
        results, reply = visit.services.search(NPM, "/-/v1/search", query, "objects")
        own = []
        for result in results:
            name, links = text_at(result, "package", "name"), dig(result, "package", "links")
            proof = ownership.proof(
                visit, homepage=text_at(links, "homepage"), repository=text_at(links, "repository")
            )
            if proof and re.fullmatch(_NAME, name):
                own.append((name, proof))
            elif visit.resembles(name):
                others.append(name)
        yield from own[:MAX_PACKAGES]
        read += len(results)
        total = reply.get("total")
        if own or not results or not isinstance(total, int) or read >= total:
            return


def _record(visit: Visit, name: str) -> dict[str, Any] | None:
    found = visit.services.get(NPM, f"/{quote(name, safe='@')}")
    page, record = found.page, json_object(found.page)
    if (page.status == 404 and not found.is_html) or dig(record, "time", "unpublished"):
        return None
    if not text_at(record, "dist-tags", "latest"):
        raise unexpected(NPM, page)
    return record


def _record_proof(visit: Visit, record: dict[str, Any]) -> str:
    repository = text_at(record, "repository", "url") or text_at(record, "repository")
    return ownership.proof(visit, homepage=text_at(record, "homepage"), repository=repository)


def _grade(visit: Visit, name: str, record: dict[str, Any], proof: str) -> Grade:
    version = text_at(record, "dist-tags", "latest")
    released = ownership.date_of(text_at(record, "time", version))
    if not released:
        raise SkipError(
            f"{NPM.title} has {name}, but gives no release date.", f"Set {NPM.setting} to a full registry."
        )
    seen = f"{name} is on npm, and {proof}. Version {version[:40]} came out on {long_date(released)}. "
    seen += _downloads(visit, name)
    if dig(record, "versions", version, "deprecated"):
        return Grade(
            "weak",
            f"{seen} It is marked deprecated.",
            "Publish a supported package, and point the docs to it.",
        )
    if ownership.is_stale(released):
        return Grade("weak", seen, f"Release a current version of {name}: after a year it looks abandoned.")
    return Grade("pass", seen)


def _downloads(visit: Visit, name: str) -> str:
    try:
        page = visit.services.get(NPM_DOWNLOADS, f"/downloads/point/last-week/{name}").page
        reply = json_object(page)
        if dig(reply, "package") != name or not isinstance(dig(reply, "downloads"), int):
            raise unexpected(NPM_DOWNLOADS, page)
    except SkipError as error:
        return f"Downloads were not checked: {error.cause}"
    return f"It had {count_of(dig(reply, 'downloads'), 'download')} last week."
