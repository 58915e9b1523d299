"""Windows as files: the same bytes that `shortlist export` writes."""

from collections.abc import Callable
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from index.models import Window
from index.windows import bundles, exports
from shortlist.site.data.base import JSON, open_data
from shortlist.site.page import public_window

CSV = "text/csv; charset=utf-8"


class Kind(NamedTuple):
    suffix: str
    content_type: str
    write: Callable[[Window], str]
    download: bool


KINDS = {
    "json": Kind(".json", JSON, exports.window_json, download=False),
    "csv": Kind(".csv", CSV, exports.ranking_csv, download=True),
    "mentions": Kind(".mentions.csv", CSV, exports.mentions_csv, download=True),
    "bundle": Kind(".bundle.json", JSON, bundles.bundle_json, download=True),
}


@open_data
def window_file(request: HttpRequest, industry: str, key: str, kind: str) -> HttpResponse:
    window, chosen = public_window(industry, key), KINDS[kind]
    marks = "withdrawn-" * bool(window.withdrawn) + "simulated-" * window.simulated
    name = f"{marks}{window.industry.slug}-{window.key}{chosen.suffix}"
    disposition = content_disposition_header(chosen.download, name)
    return HttpResponse(
        chosen.write(window), chosen.content_type, headers={"Content-Disposition": disposition}
    )
