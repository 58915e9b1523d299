"""An audit as data: what the report page shows, and its JSON and CSV."""

from functools import partial
from typing import Any, cast

from audits import figures
from audits.cited_sites import cited_sites
from audits.coding import report as coding
from audits.fixes import fixes_for
from audits.lost_questions import lost_questions
from audits.models import Audit, Kind, Mode, Run
from audits.report_types import (
    AuditReport,
    CheckedSite,
    CheckResult,
    RunData,
    SiteResult,
    Standing,
    TranscriptEntry,
)
from index.catalog.lookup import survivor
from index.models import Result, SiteLabel, Verdict
from index.products.recent import brand_problems
from index.sources.readings import pages_naming_rivals
from index.windows.exports import in_order, to_csv, to_json

FORMAT = 1
CSV_COLUMNS = (
    *("number", "agent", "model", "mode", "web", "request", "rival", "swapped", "status", "error"),
    *("picked", "considered", "rejected", "product", "date", "simulated"),
)


def may_quote(run: Run, *, private: bool) -> bool:
    return not run.purged and (private or run.assistant.public)


def audit_data(audit: Audit, *, private: bool = False) -> AuditReport:
    """Builds an audit's report. Unless `private`, it quotes nothing from an assistant that is not public."""
    subject, name = audit.subject, audit.subject.product.name
    runs = list(audit.runs.select_related("assistant", "request", "coding"))
    competitors = [competitor.name for competitor in subject.competitors]
    is_store = subject.kind == Kind.STORE
    own_site: dict[str, Any] = next(iter(audit.closing.sites), {})
    overall = figures.rates(runs, name)
    run_data = [_run(number, run, private) for number, run in enumerate(runs, 1)]
    data: AuditReport = {
        "format": FORMAT,
        "product": name,
        "domain": subject.product.domain or None,
        "kind": subject.kind,
        "category": subject.category,
        "competitors": competitors,
        "date": audit.started_at.date().isoformat(),
        "status": audit.status,
        "simulated": audit.simulated,
        "pick_rate": overall["picked"]["rate"],
        "considered_rate": overall["considered"]["rate"],
        **overall,
        "by_mode": figures.split(runs, name, lambda run: (run.mode, Mode(run.mode).label)),
        "by_agent": figures.split(runs, name, lambda run: (run.agent, run.agent_name)),
        "by_web": figures.split(runs, name, _web),
        "search": figures.search([run for run in runs if run.mode != Mode.CODING], name),
        "coding": coding.coding_data(audit, runs),
        "trials": coding.trials_data(audit),
        "planning": figures.planning(runs, name),
        "head_to_head": figures.head_to_head(runs, name, competitors),
        "field": figures.field(runs, name),
        "leads": figures.leads(runs, name),
        "rejected": figures.reasons(runs, name, partial(may_quote, private=private)),
        "cited": cited_sites(run_data, subject),
        "lost_questions": lost_questions(runs, name, own_site.get("nearest", {})) if is_store else [],
        "pages_searched": own_site.get("searched"),
        "change": figures.change(audit, runs),
        "second_reading": figures.agreement(runs, name),
        "index": _standing(audit),
        "sites": [_site(site) for site in audit.closing.sites],
        "not_run": [{"name": skipped["name"], "reason": skipped["reason"]} for skipped in audit.not_run],
        "requests_written_by": audit.request_set.writer if audit.request_set else None,
        "runs": run_data,
        "fixes": [],  # worked out below, from the rest of the report
        "unknown_in_code": coding.unknown_in(run_data),
    }
    data["fixes"] = fixes_for(data)
    return data


def _web(run: Run) -> tuple[str, str]:
    return ("web", "With the web") if run.web else ("no_web", "Without the web")


def _site(site: CheckedSite) -> SiteResult:
    checks = cast(list[CheckResult], in_order(site["checks"], "id", "result", "evidence", "fix"))
    return {
        "name": site["name"],
        "domain": site["domain"],
        "passed": sum(check["result"] == "pass" for check in checks),
        "counted": sum(check["result"] != "skipped" for check in checks),
        "checks": checks,
    }


def _standing(audit: Audit) -> Standing | None:
    if not (result := audit.standing):
        return None
    window, brand = result.window, survivor(result.entry.brand)
    return {
        "industry": window.industry.name,
        "window": window.key,
        "date": window.date.isoformat(),
        "path": window.get_absolute_url(),
        "rank": result.rank,
        "unranked_because": _why_unranked(result),
        "tied": result.is_tied,
        "ranked": window.results.exclude(rank=None).count(),
        "score": result.score,
        "mentions": result.mentions,
        "answers": window.answer_count,
        "problems": [
            {
                "problem": seen.problem,
                "product": seen.product,
                "url": seen.store_url,
                "evidence": seen.problem_text,
            }
            for seen in brand_problems(brand, window)
        ],
        "missed_pages": [
            {"url": read.page.url, "rivals": read.rivals, "read_on": read.read_at.date().isoformat()}
            for read in pages_naming_rivals(brand, window)
            if read.read_at and read.page.kind == SiteLabel.Kind.EDITORIAL
        ],
    }


def _why_unranked(result: Result) -> str | None:
    if result.rank:
        return None
    if result.score is not None:
        return "no answer named it"
    if result.entry.verdict == Verdict.NOT_SHOPIFY:
        return "the index ranks only Shopify stores, and our check did not find Shopify on its site"
    return "the index ranks only Shopify stores, and we had not been able to confirm that it is one"


def _run(number: int, run: Run, private: bool) -> RunData:
    quoted = may_quote(run, private=private)
    return {
        "number": number,
        "agent": run.agent,
        "agent_name": run.agent_name,
        "model": run.model,
        "mode": run.mode,
        "web": run.web,
        "buyer": run.request.buyer,
        "request": run.request.text,
        "rival": run.rival or None,
        "swapped": run.swapped,
        "status": run.status,
        "error": run.error or None,
        "picked": run.picked or None,
        "considered": run.considered,
        "rejected": [{"name": e["name"], "reason": e["reason"] if quoted else None} for e in run.rejected],
        "came_up": run.came_up,
        "mentioned": run.mentioned,
        "withheld": None if quoted else "purged" if run.purged else "not_public",
        "coding": coding.run_data(run, quoted=quoted),
        "transcript": [_turn(turn, quoted) for turn in run.transcript],
    }


def _turn(turn: dict[str, Any], quoted: bool) -> TranscriptEntry:
    if turn["role"] != "user" and not quoted:
        return {"role": turn["role"], "text": None}
    return {"role": turn["role"], "text": turn["text"]} | dict(sorted(turn.items()))


def audit_json(audit: Audit, *, private: bool = False) -> str:
    return to_json(audit_data(audit, private=private))


def audit_csv(audit: Audit, *, private: bool = False) -> str:
    """Returns the audit as CSV, with a row for each run."""
    data = audit_data(audit, private=private)
    rows = []
    for run in data["runs"]:
        rejected = [
            ": ".join(filter(None, (rejection["name"], rejection["reason"]))) for rejection in run["rejected"]
        ]
        cells = {**data, **run, "considered": "|".join(run["considered"]), "rejected": "|".join(rejected)}
        rows.append([cells[column] for column in CSV_COLUMNS])
    return to_csv(CSV_COLUMNS, rows)
