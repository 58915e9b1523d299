"""Where a brand stands in each of its industries, and so why it is or is not ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from index.models import Brand, Industry, Listing, Result, Verdict, Window


@dataclass(frozen=True)
class Standing:
    brand: Brand
    industry: Industry
    result: Result | None  # in the industry's latest window
    verdict: str  # today's, which may be newer than that window's
    is_listed: bool  # today, and so in the next window

    @property
    def state(self) -> str:
        if self.industry.retired_on:
            return "retired"
        if self.result and self.result.score is not None:
            return "ranked" if self.result.rank else "never_mentioned"
        if self.industry.open or self.verdict == Verdict.SHOPIFY:
            return "joining"
        verdict = self.verdict or (self.result.entry.verdict if self.result else "")
        if verdict == Verdict.NOT_SHOPIFY:
            return "not_shopify"
        # A scan checks new stores before it locks its roster.
        return "awaiting" if verdict or self.result or not self.brand.domain else "joining"


def standings(brands: Sequence[Brand], verdicts: Mapping[str, str]) -> dict[Brand, list[Standing]]:
    """Each brand's standings, best rank first and retired industries last. `verdicts` is by domain."""
    latest = Window.objects.latest_of_each(Industry.objects.visible()).filter(roster__brand__in=brands)
    results = Result.objects.filter(window__in=latest, entry__brand__in=brands)
    places: dict[int, dict[Industry, Result | None]] = {brand.pk: {} for brand in brands}
    for listing in Listing.objects.filter(brand__in=brands).select_related("industry"):
        places[listing.brand_id][listing.industry] = None
    listed = {(brand, industry) for brand, own in places.items() for industry in own}
    for result in results.select_related("entry", "window__industry"):
        places[result.entry.brand_id][result.window.industry] = result

    def best_first(standing: Standing) -> tuple[bool, bool, float, str]:
        result = standing.result
        is_retired = bool(standing.industry.retired_on)
        return is_retired, not result, (result and result.rank) or float("inf"), standing.industry.name

    return {
        brand: sorted(
            (
                Standing(
                    brand,
                    industry,
                    result,
                    brand.verdict_override or verdicts.get(brand.domain, ""),
                    is_listed=(brand.pk, industry) in listed,
                )
                for industry, result in places[brand.pk].items()
            ),
            key=best_first,
        )
        for brand in brands
    }
