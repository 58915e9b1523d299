"""An audit's report, and its data."""

from collections import Counter
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from audits import exports, findings_text
from audits.models import Audit, Kind, Mode, Run
from audits.rates import SMALL_BELOW
from audits.report_types import (
    CheckResult,
    ProductRates,
    RunData,
    SearchComparison,
    SiteResult,
)
from shortlist.site.page import Missing, PageMeta, show
from shortlist.site.security import private

FILES = {
    "json": (exports.audit_json, "application/json"),
    "csv": (exports.audit_csv, "text/csv; charset=utf-8"),
}
SHOWN = 8  # products, reasons and cited sites
MODES: dict[str, str] = {
    Mode.PLANNING: "Asks for help with a larger project, and never for this kind of product.",
    Mode.SHORTLIST: "Wants a few candidates first, and then a choice among them.",
    Mode.ONE_TOOL: "Wants a single answer that meets two needs within one constraint.",
    Mode.CODING: "Tells a coding agent to add this kind of product to a project.",
}


@dataclass(frozen=True)
class CheckRow:
    title: str
    own: CheckResult
    all: list[tuple[SiteResult, CheckResult]]


@dataclass(frozen=True)
class RequestRuns:
    text: str
    buyer: str
    mode: str
    runs: list[RunData]


def _shared(token: str) -> Audit:
    if not (audit := Audit.objects.filter(token=token).first()):
        raise Missing("There is no report at this URL. Its link may have been withdrawn.")
    return audit


@private
@require_safe
def report(request: HttpRequest, token: str) -> HttpResponse:
    return report_page(request, _shared(token), for_staff=False)


@private
@require_safe
def download(request: HttpRequest, token: str, suffix: str) -> HttpResponse:
    audit, (write, content_type) = _shared(token), FILES[suffix]
    if audit.status != Audit.Status.FINISHED:
        raise Missing("This audit has not finished.")
    response = HttpResponse(write(audit), content_type)
    disposition = "attachment" if suffix == "csv" else "inline"
    name = f"audit-{audit.product.slug}-{audit.started_at:%Y-%m-%d}.{suffix}"
    response["Content-Disposition"] = f'{disposition}; filename="{name}"'
    return response


def report_page(request: HttpRequest, audit: Audit, *, for_staff: bool) -> HttpResponse:
    title = f"Audit of {audit.subject.product.name}"
    # Link previews show the description, so it gives no result away.
    page = PageMeta(
        title, "Whether AI assistants pick this product, and what to fix.", simulated=audit.simulated
    )
    if audit.status != Audit.Status.FINISHED and not (for_staff and audit.hold == Audit.Hold.NAMES):
        ended = audit.runs.exclude(status=Run.Status.RUNNING).count()
        return show(
            request, "audits/unfinished.html", page, audit=audit, ended=ended, total=audit.runs.count()
        )
    data = exports.audit_data(audit, private=for_staff)
    runs, name = data["runs"], data["product"]
    coding_web = data["coding"]["web"] if data["coding"] else None
    finished = [run for run in runs if run["status"] == Run.Status.FINISHED]  # they report their model
    return show(
        request,
        "audits/report.html",
        page,
        audit=audit,
        data=data,
        name=name,
        for_staff=for_staff,
        finding=findings_text.finding(data),
        lead_caveat=findings_text.lead_caveat(data),
        change_summary=findings_text.change_summary(data),
        set_aside=findings_text.set_aside(data),
        search_verdict=findings_text.search_verdict(data["search"], name),
        search_rows=_sides(data["search"], "search"),
        coding_web_verdict=findings_text.web_verdict(coding_web, name),
        coding_web_rows=_sides(coding_web, "the web"),
        modes=[{**row, "about": MODES.get(row["id"], "")} for row in data["by_mode"]],
        by_agent=[
            {**row, "name": findings_text.agent_label(row["id"], row["name"])} for row in data["by_agent"]
        ],
        field=_leading(data["field"], name),
        coding_field=_leading(data["coding"]["field"], name) if data["coding"] else [],
        chat=_extent([run for run in finished if not run["coding"]]),
        coded=_extent([run for run in finished if run["coding"]]),
        reasons=data["rejected"]["reasons"][:SHOWN],
        cited=data["cited"][:SHOWN],
        checks=_checks(data["sites"], data["kind"]),
        requests=_requests(runs),
        agents={_label(run): run["model"] for run in (*runs, *finished)},
        uncontested=data["planning"]["came_up"]["runs"] - data["planning"]["came_up"]["count"],
        failed=[run for run in runs if run["status"] == Run.Status.FAILED],
        causes=Counter(run["error"] for run in runs if run["error"]).most_common(),
        withheld=sorted({_label(run) for run in runs if run["withheld"]}),
        small_below=SMALL_BELOW,
        unfolded=request.GET.get("transcripts") == "open",
    )


def _label(run: RunData) -> str:
    return findings_text.agent_label(run["agent"], run["agent_name"])


def _leading(field: list[ProductRates], name: str) -> list[ProductRates]:
    return [row for place, row in enumerate(field) if place < SHOWN or row["name"] == name]


def _extent(runs: list[RunData]) -> dict[str, int]:
    return {"requests": len(_requests(runs)), "agents": len({run["agent"] for run in runs})}


def _sides(compared: SearchComparison | None, what: str) -> list[ProductRates]:
    if not compared:
        return []
    return [{"name": f"Without {what}", **compared["without"]}, {"name": f"With {what}", **compared["with"]}]


def _checks(sites: list[SiteResult], kind: str) -> list[CheckRow]:
    """Returns a row for each check, with each site's result. The product's own site comes first."""
    from audits.sitecheck import CHECKS, SOFTWARE_ONLY  # it brings the HTTP client, which is slow to import

    titles = {check.id: check.title for check in CHECKS}
    rows = []
    for results in zip(*(site["checks"] for site in sites), strict=True):
        own = results[0]
        if kind == Kind.STORE and own["id"] in SOFTWARE_ONLY:
            continue
        rows.append(CheckRow(titles.get(own["id"], own["id"]), own, list(zip(sites, results, strict=True))))
    return rows


def _requests(runs: list[RunData]) -> list[RequestRuns]:
    found: dict[tuple[str, str], RequestRuns] = {}
    for run in runs:
        mode = f"Coding · {run['coding']['starter_name']}" if run["coding"] else Mode(run["mode"]).label
        group = found.setdefault((mode, run["request"]), RequestRuns(run["request"], run["buyer"], mode, []))
        group.runs.append(run)
    return list(found.values())
