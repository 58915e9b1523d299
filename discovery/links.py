"""Finds the sentences around a candidate's name, and the sites that its answers link to."""

import re
from bisect import bisect_left
from collections import Counter

from discovery.models import Candidate, Sighting
from discovery.names import resembles
from index.method.reading import Reading
from index.text.domains import clean_domain, registrable, site_of
from verification.destinations import is_marketplace

RECENT = 60  # sightings whose links are read
AROUND = 160  # characters of a sentence on either side of the name

_TARGET = re.compile(r"[*_®™]*+\]\(<?(https?://[^\s)>]++)")
_SENTENCE_END = re.compile(r"\x00|\n|(?<=[a-z)]{2}[.!?]) ?(?=[A-Z])")


def own_domain(text: str) -> str:
    """Return the domain that a brand could own, or "". A subdomain may be a page about the brand on anybody's site."""
    try:
        domain = registrable(clean_domain(text))
    except ValueError:
        return ""
    return "" if is_marketplace(domain) else domain


def linked_domains(candidate: Candidate) -> list[str]:
    """Return the sites named after the brand, then others that its name links to, most linked first."""
    counts: Counter[str] = Counter()
    sightings = candidate.sightings.select_related("answer").defer("answer__raw").order_by("-answer")
    for sighting in sightings[:RECENT]:
        answer = sighting.answer
        # Citations include the text's links. A search result that was not cited may be any namesake's site.
        hosts = [source["domain"] for source in answer.citations if not source.get("retrieved")]
        domains = {own_domain(host) for host in hosts if host and resembles(host, candidate.name)}
        if target := _TARGET.match(answer.text, sighting.end):
            domains.add(own_domain(site_of(target[1])))
        counts.update(domains - {""})
    return sorted(counts, key=lambda domain: (not resembles(domain, candidate.name), -counts[domain], domain))


def sentence(sighting: Sighting) -> tuple[str, str, str] | None:
    """Return the visible words before the name, the name, and the words after it. None once the answer is purged."""
    text, start, end = sighting.answer.text, sighting.start, sighting.end
    reading = Reading(text)
    first, last = (
        bisect_left(range(len(reading.text)), edge, key=lambda at: reading.quote(at, at + 1)[1])
        for edge in (start, end)
    )
    if first == last:
        return None
    since = max((found.end() for found in _SENTENCE_END.finditer(reading.text, 0, first)), default=0)
    following = _SENTENCE_END.search(reading.text, last)
    until = following.start() if following else len(reading.text)

    def words(start: int, end: int) -> str:
        if start >= end:
            return ""
        quoted = reading.quote(start, end)[0].replace("\x02", "").replace("\x00", " ")
        return " " * reading.text[start].isspace() + quoted + " " * reading.text[end - 1].isspace()

    return (
        "…" * (first - since > AROUND) + words(max(since, first - AROUND), first),
        words(first, last),
        words(last, min(until, last + AROUND)) + "…" * (until - last > AROUND),
    )
