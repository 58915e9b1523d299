"""The findings page, and each finding's data."""

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from index.windows.exports import to_csv
from shortlist.site.data.base import open_data
from shortlist.site.data.files import CSV
from shortlist.site.findings.report import FINDINGS, Findings
from shortlist.site.page import PageMeta, show

DESCRIPTION = (
    "How much the top brands take, where AI assistants disagree, which sites they cite, and Shopify stores’"
    " share of mentions."
)


@require_safe
def findings(request: HttpRequest) -> HttpResponse:
    latest = Findings()
    dates = [window.date for window in latest.windows]
    return show(
        request,
        "findings/page.html",
        PageMeta("Findings across industries", DESCRIPTION, reverse("findings"), simulated=latest.simulated),
        findings={name: find(latest) for name, find in FINDINGS.items()} if latest.windows else {},
        windows=latest.windows,
        left_out=latest.left_out,
        answer_count=sum(window.answer_count for window in latest.windows),
        oldest=min(dates, default=None),
        newest=max(dates, default=None),
    )


@open_data
def finding_file(request: HttpRequest, name: str) -> HttpResponse:
    if name not in FINDINGS:
        raise Http404
    latest = Findings()
    finding = FINDINGS[name](latest)
    disposition = content_disposition_header(True, f"{'simulated-' * latest.simulated}{name}.csv")
    return HttpResponse(
        to_csv(finding.columns, finding.rows), CSV, headers={"Content-Disposition": disposition}
    )
