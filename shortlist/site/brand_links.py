"""Links to brands' pages that open the industry that the reader came from."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef
from django.urls import reverse

from index.models import Industry, Listing
from shortlist.site.links import with_query


class BrandLinks:
    """Names the industry in a link unless it is the brand's only one, so that most links are canonical."""

    def __init__(self, industries: Collection[int]) -> None:
        elsewhere = Listing.objects.filter(brand=OuterRef("brand")).exclude(pk=OuterRef("pk"))
        sole = Listing.objects.filter(~Exists(elsewhere), industry__in=industries)
        self._sole = set(sole.values_list("brand__slug", "industry"))

    def url(self, slug: str, industry: Industry) -> str:
        path = reverse("brand", args=[slug])
        return path if (slug, industry.pk) in self._sole else with_query(path, industry=industry.slug)
