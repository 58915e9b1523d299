"""Describes the results of discovery for the terminal."""

from collections.abc import Sequence

from django.conf import settings
from django.urls import reverse

from index.models import Brand, RosterEntry, Verdict, Window
from index.text.phrases import count_of
from scans.discovery.models import Candidate
from verification.stores import verdicts_for


def joining(window: Window) -> list[Brand]:
    """Return the brands discovered in this window that are listed but not yet on the latest roster."""
    joined = Candidate.objects.named_in(window).filter(status=Candidate.Status.JOINED)
    brands = Brand.objects.listed_in(window.industry).filter(pk__in=joined.values("brand"))
    rosters = RosterEntry.objects.filter(window__in=window.industry.windows.current())
    return list(brands.exclude(pk__in=rosters.values("brand")))


def outcome(windows: Sequence[Window]) -> list[str]:
    lines = []
    for window in windows:
        verdicts = verdicts_for(window.industry)
        if brands := [_describe(brand, verdicts) for brand in joining(window)]:
            lines.append(f"Joining {window.industry} from the next window: {', '.join(brands)}")
    if waiting := Candidate.objects.named_in(*windows).awaiting_review().count():
        queue = settings.SITE_URL + reverse("admin:discovery_candidate_changelist")
        lines.append(f"{count_of(waiting, 'name')} to review: {queue}")
    return lines


def _describe(brand: Brand, verdicts: dict[str, str]) -> str:
    verdict = brand.verdict_override or verdicts.get(brand.domain)
    facts = ", ".join(filter(None, [brand.domain, verdict and Verdict(verdict).label]))
    return f"{brand.name} ({facts})" if facts else brand.name
