"""The stability pages and a study's downloads. Reports are read from storage, never computed here."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.errors import UserError
from index.windows.exports import to_json
from shortlist.site.data.base import JSON, PLAIN, open_data
from shortlist.site.page import Missing, PageMeta, public_window, show, window_context
from shortlist.site.stability.findings import findings
from stability import report_text, reports, studies
from stability.exporting import COLUMNS, StudyData
from stability.models import Study


@require_safe
def industry(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    """An industry has one report. `key` keeps the reader's date for the other tabs."""
    context = window_context(window := public_window(slug, key), "stability")
    latest = window if key == "latest" else window.industry.windows.public().newest_first().first() or window
    report = reports.stored(latest.industry)
    page = PageMeta(
        f"{latest.industry.name}: how stable are the answers?",
        " ".join(map(report_text.headline, report["assistants"].values()))
        if report
        else "Not calculated yet.",
        reverse("stability", args=[slug]),
        simulated=latest.simulated,
    )
    return show(
        request,
        "stability/industry.html",
        page,
        newest=latest,
        is_behind=bool(report and latest.key not in report["windows"]),
        studies=Study.objects.filter(public=True, waves__industry=latest.industry).distinct(),
        **context | (findings(report) if report else {}),
    )


@open_data
def industry_json(request: HttpRequest, slug: str) -> HttpResponse:
    if not (report := reports.stored(public_window(slug, "latest").industry)):
        raise Missing("This report has not been calculated yet.")
    return HttpResponse(to_json(report), JSON)


def _study(request: HttpRequest, slug: str) -> Study:
    study = Study.objects.filter(slug=slug).first()
    # The user is read only for a private study, and that keeps its page out of the cache.
    if not study or not (study.public or request.user.has_perm("stability.view_study")):
        raise Missing("There is no public study at this URL.")
    return study


@require_safe
def study(request: HttpRequest, slug: str) -> HttpResponse:
    found = _study(request, slug)
    report, about = reports.stored(found), studies.about(found)
    page = PageMeta(
        found.name,
        found.plan["description"] or "A planned study of how consistent AI assistants’ answers are.",
        found.get_absolute_url() if found.public else "",
        simulated=bool(report and report["simulated"]),
    )
    return show(
        request,
        "stability/study.html",
        page,
        study=found,
        about=about,
        is_unfinished=studies.is_unfinished(about),
        has_data=any(wave["state"] == "collected" for wave in about["waves"]),
        **(findings(report) if report and report["answers"] else {}),
    )


@require_safe
def study_plan(request: HttpRequest, slug: str) -> HttpResponse:
    return HttpResponse(_study(request, slug).plan_text, JSON)


def _study_data(request: HttpRequest, slug: str) -> StudyData:
    try:
        return StudyData(_study(request, slug))
    except UserError:
        raise Missing("This study has no data yet.") from None


@open_data
def study_table(request: HttpRequest, slug: str, table: str) -> StreamingHttpResponse:
    if table not in COLUMNS:
        raise Missing("A study has no such table.")
    data = _study_data(request, slug)
    name = f"{'simulated-' if data.simulated else ''}{data.study.slug}-{table}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return StreamingHttpResponse(data.csv(table), "text/csv; charset=utf-8", headers=headers)


@open_data
def study_datasheet(request: HttpRequest, slug: str) -> HttpResponse:
    return HttpResponse(_study_data(request, slug).datasheet(), PLAIN)
