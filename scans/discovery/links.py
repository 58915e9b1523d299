"""Finds the sites that a candidate's answers and their product cards link to."""

import re
from collections import Counter

from index.text.domains import clean_domain, registrable, site_of
from scans.discovery.models import Candidate
from scans.discovery.names import resembles
from verification.destinations import is_marketplace

MAX_SIGHTINGS = 60  # sightings whose links are read

_TARGET = re.compile(r"[*_®™]*+\]\(<?(https?://[^\s)>]++)")


def own_domain(text: str) -> str:
    """Return the domain that a brand could own, or "". A subdomain may be a page about the brand on anyone's site."""
    try:
        domain = registrable(clean_domain(text))
    except ValueError:
        return ""
    return "" if is_marketplace(domain) else domain


def linked_domains(candidate: Candidate) -> list[str]:
    """Return the sites named after the brand, then others that its name links to, most linked first."""
    counts: Counter[str] = Counter()
    sightings = candidate.sightings.select_related("answer").defer("answer__raw").order_by("-answer")
    for sighting in sightings[:MAX_SIGHTINGS]:
        answer = sighting.answer
        # Citations include the text's links. A search result that was not cited may be an unrelated company's.
        hosts = [source["domain"] for source in answer.citations if not source.get("retrieved")]
        hosts += [site_of(card["url"]) for card in answer.cards or () if card["url"]]
        domains = {own_domain(host) for host in hosts if host and resembles(host, candidate.name)}
        if target := _TARGET.match(answer.text, sighting.end):
            domains.add(own_domain(site_of(target[1])))
        counts.update(domains - {""})
    return sorted(counts, key=lambda domain: (not resembles(domain, candidate.name), -counts[domain], domain))
