"""Checks a few stores, to show that this machine can reach them. No verdict is stored."""

from index.files.catalog import read_catalog, starter_files
from index.models import Industry
from shortlist.checkup.results import Diagnosis
from verification.stores import domains_of, fetcher

STORES = 3
THROTTLED = (
    "Shopify limits unsigned requests most. Set SHORTLIST_SITE_URL to the site’s public https:// URL, so that"
    " they are signed, and try again in a few minutes."
)


def findings() -> list[Diagnosis]:
    from verification.shopify import check_store  # imports the HTTP client, which is slow

    found = []
    for domain in _domains():
        check = check_store(domain, fetcher())
        subject, evidence = f"Store {domain} (free)", " ".join(check.evidence)
        if check.verdict == "unreachable":
            fix = (
                THROTTLED
                if check.throttled_until
                else "Check the domain, or override its verdict in the admin."
            )
            found.append(Diagnosis("note", subject, f"no verdict. {evidence} {fix}"))
        else:
            verdict = "on Shopify" if check.verdict == "shopify" else "not on Shopify"
            found.append(Diagnosis("ok", subject, f"{verdict}. {evidence}"))
    if found and all(finding.level != "ok" for finding in found):
        advice = "none gave a verdict, and a scan needs them. Check that this machine can reach other sites."
        found.append(Diagnosis("FAIL", "Stores", advice))
    return found


def _domains() -> list[str]:
    """A few of the catalog's domains, or of the starter catalog's while nothing is loaded."""
    if industries := list(Industry.objects.all()):
        domains = domains_of(industries)
    else:
        domains = {brand.domain for brand in read_catalog(starter_files()).brands if brand.domain}
    return sorted(domains)[:: max(len(domains) // STORES, 1)][:STORES]
