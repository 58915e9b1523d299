"""The sites that assistants cited in the chats that an audited product lost."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import cast

from audits.models import Mode, Run
from audits.report_types import CitedSite, RunData
from audits.subjects import Subject
from index.text.domains import registrable, site_of


def cited_sites(runs: Sequence[RunData], subject: Subject) -> list[CitedSite]:
    """Returns the most cited first. It reads the report's own runs, which hold no withheld source."""
    numbers: dict[str, set[int]] = defaultdict(set)
    pages: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for run in runs:
        is_chat = run["mode"] not in (Mode.HEAD_TO_HEAD, Mode.CODING)
        if (
            is_chat
            and run["status"] == Run.Status.FINISHED
            and run["picked"] not in (None, subject.product.name)
        ):
            for site, url, title in dict.fromkeys(_citations(run)):
                numbers[site].add(run["number"])
                pages[site][url, title] += 1
    owners = {registrable(e.domain): e.name for e in reversed(subject.entrants.values()) if e.domain}
    found: list[CitedSite] = []
    for site in sorted(numbers, key=lambda site: (-len(numbers[site]), site)):
        [((url, title), _)] = pages[site].most_common(1)
        found.append(
            {
                "site": site,
                "owner": owners.get(site),
                "runs": sorted(numbers[site]),
                "url": url,
                "title": title,
            }
        )
    return found


def _citations(run: RunData) -> Iterator[tuple[str, str, str]]:
    for turn in run["transcript"]:
        for source in cast(list[dict[str, str]], turn.get("sources") or []):
            host = site_of(f"https://{source.get('domain', '')}/")  # empty when a redirect hides the site
            if host and not source.get("retrieved"):
                yield registrable(host), source["url"], source.get("title", "")
