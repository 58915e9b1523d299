"""The edit behind a client's form in the admin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from index.catalog.changes import Outcome
from index.catalog.edits import SaveIndustry, SetDomain, Unlist
from index.catalog.loading import Load, find_brand
from index.files.records import BrandRow, Catalog
from index.models import Brand


@dataclass(frozen=True)
class SaveClient:
    """Save a private industry, and make these its competitors. One that is left out keeps its past results."""

    save: SaveIndustry
    competitors: Sequence[BrandRow]

    def apply(self, outcome: Outcome) -> None:
        industry = self.save.industry
        assert industry and industry.client_id
        kept, added = [industry.client_id], []
        for row in self.competitors:
            if brand := find_brand(replace(row, domain=""), industry):
                kept.append(brand.pk)
                if row.domain and row.domain != brand.domain:
                    SetDomain(brand, row.domain).apply(outcome)
            if not (brand and brand.listings.exists()):
                added.append(replace(row, industry=industry.slug))
        Unlist(list(Brand.objects.listed_in(industry).exclude(pk__in=kept))).apply(outcome)
        Load(Catalog(brands=added)).apply(outcome)
        outcome.brand, outcome.industries = None, []
        self.save.apply(outcome)
