"""The sites that assistants cited in the chats that an audited product lost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import cast

from audits.models import Mode, Run
from audits.names import bare_labels
from audits.report_types import CitedSite, RunData
from audits.subjects import Subject
from index.models import Brand
from index.sources.kinds import Classifier, Kind, name_of, site_names
from index.sources.urls import PageUrl, page_of
from index.text.domains import registrable


def cited_sites(runs: Sequence[RunData], subject: Subject) -> list[CitedSite]:
    """Returns the most cited first. It reads the report's own runs, which hold no withheld source."""
    numbers: dict[str, set[int]] = defaultdict(set)
    pages: dict[str, list[tuple[PageUrl, str]]] = defaultdict(list)
    for run in runs:
        is_chat = run["mode"] not in (Mode.HEAD_TO_HEAD, Mode.CODING)
        if (
            is_chat
            and run["status"] == Run.Status.FINISHED
            and run["picked"] not in (None, subject.product.name)
        ):
            for page, title in _citations(run).values():
                numbers[page.site].add(run["number"])
                pages[page.site].append((page, title))
    # The whole index, since a store outside it has no industry to lend it rivals.
    owners = dict(Brand.objects.filter(domain__in=numbers, merged_into=None).values_list("domain", "name"))
    owners |= {registrable(e.domain): e.name for e in reversed(subject.entrants.values()) if e.domain}
    # A winner that nobody listed has no known domain, and its site must not pass for a reviewer's.
    unlisted = {name for run in runs for name in run["considered"]} - set(owners.values())
    namesakes = {site: name for name in sorted(unlisted) for site in site_names(name)}
    classifier = Classifier(roster=())
    found: list[CitedSite] = []
    for site in sorted(numbers, key=lambda site: (-len(numbers[site]), site)):
        [(key, _)] = Counter(page.key for page, _ in pages[site]).most_common(1)
        page, title = next(cited for cited in pages[site] if cited[0].key == key)
        owner = owners.get(site) or next(filter(None, map(namesakes.get, bare_labels(name_of(site)))), None)
        found.append(
            {
                "site": site,
                "kind": str(Kind.BRAND if owner else classifier.kind_of(page)),
                "owner": owner,
                "runs": sorted(numbers[site]),
                "url": page.url,
                "title": title,
            }
        )
    return found


def _citations(run: RunData) -> dict[str, tuple[PageUrl, str]]:
    """Returns each cited page and its title. A redirect gives only a site, so its homepage stands in."""
    found = {}
    for turn in run["transcript"]:
        for source in cast(list[dict[str, str]], turn.get("sources") or []):
            page, domain = page_of(source["url"]), source.get("domain", "")
            if page and page.host != domain:
                page = page_of(f"https://{domain}/")
            if page and not source.get("retrieved"):
                found[page.key] = page, source.get("title", "")
    return found
