from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from shortlist.site.evidence.answer_grid import Evidence, cited, retrieved
from shortlist.site.links import canonical_url
from shortlist.site.page import public_window, show, window_context, window_page

SHOWN = 20


@require_safe
def sources(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    evidence = Evidence(window)
    public = [cell for cell in evidence.answered if cell.is_public]
    columns = []
    for member in evidence.panel:
        own = [cell for cell in public if cell.member == member]
        found = cited(own)
        columns.append(
            {
                "member": member,
                "answers": len(own),
                "sources": found[:SHOWN],
                "domains": len(found),
                "retrieved": retrieved(own)[:SHOWN],
            }
        )
    page = window_page(
        window,
        f"{window.industry.name}: the sources that AI assistants cite",
        "The sites that each assistant cited most in its answers to shoppers’ questions.",
        canonical_url("sources", window, key),
    )
    return show(
        request,
        "sources.html",
        page,
        **window_context(window, "sources", len(evidence.questions)),
        columns=[column for column in columns if column["answers"]],
        withheld=[column["member"] for column in columns if not column["answers"]],
        public_count=len(public),
        leader=next(iter(cited(public)), None),
        has_retrieved=any(column["retrieved"] for column in columns),
        stores={entry.domain: entry for entry in evidence.roster.values() if entry.domain},
    )
