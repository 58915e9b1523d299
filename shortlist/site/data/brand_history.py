"""A brand's results in every public window, as JSON and CSV. The rows are those of the scores table."""

from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.urls import reverse
from django.utils.http import content_disposition_header

from index.models import Brand, Result, Window
from index.opendata.tables import TABLES, score_rows
from index.sources.recent import ids_of
from index.windows.exports import to_csv, to_json
from shortlist.site.brands.views import find_brand
from shortlist.site.data.base import JSON, open_data
from shortlist.site.data.files import CSV
from shortlist.site.links import with_query
from shortlist.site.page import absolute, parameter
from shortlist.site.query import reads


def history_of(brand: Brand, industry: str = "") -> list[dict[str, Any]]:
    """Returns the rows, oldest first. A brand that was merged into this one has rows under its own slug."""
    own = ids_of(brand)
    windows = Window.objects.public().filter(roster__brand__in=own)
    if industry:
        windows = windows.filter(industry__slug=industry)
    results = Result.objects.filter(entry__brand__in=own, window__in=windows)
    names = [column.name for column in TABLES["scores"].columns]
    rows = score_rows(results.order_by("window__date", "window__industry_id", "window__sequence", "order"))
    return [
        {name: None if row[name] == "" else row[name] for name in names} | {"date": str(row["date"])}
        for row in rows
    ]


@reads("industry")
@open_data
def brand_file(request: HttpRequest, slug: str, kind: str) -> HttpResponse:
    brand, industry = find_brand(slug), parameter(request, "industry")
    if brand.slug != slug:
        path = reverse(f"data:brand_{kind}", args=[brand.slug])
        return HttpResponsePermanentRedirect(with_query(path, industry=industry))
    rows = history_of(brand, industry)
    if industry and not rows:
        raise Http404
    if kind == "json":
        about = {"brand": brand.name, "slug": slug, "url": absolute(brand.get_absolute_url())}
        return HttpResponse(to_json({**about, "history": rows}), JSON)
    simulated = settings.SIMULATED or (bool(rows) and all(row["simulated"] for row in rows))
    disposition = content_disposition_header(True, f"{'simulated-' * simulated}{slug}.csv")
    text = to_csv([column.name for column in TABLES["scores"].columns], (list(row.values()) for row in rows))
    return HttpResponse(text, CSV, headers={"Content-Disposition": disposition})
