"""An audit as data: what the report page shows, and its JSON and CSV."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from audits import figures
from audits.coding import report as coding
from audits.figures import Data
from audits.fixes import fixes_for
from audits.models import Audit, Mode, Run
from index.windows.exports import in_order, to_csv, to_json

FORMAT = 1


def may_quote(run: Run, *, private: bool) -> bool:
    return not run.purged and (private or run.assistant.public)


def audit_data(audit: Audit, *, private: bool = False) -> Data:
    """Unless `private`, it holds no text, search, source or reason of an assistant that is not public."""
    subject, name = audit.subject, audit.subject.product.name
    runs = list(audit.runs.select_related("assistant", "request", "coding"))
    overall = figures.rates(runs, name)
    data: Data = {
        "format": FORMAT,
        "product": name,
        "domain": subject.product.domain or None,
        "kind": subject.kind,
        "category": subject.category,
        "competitors": [each.name for each in subject.competitors],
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
        "head_to_head": figures.head_to_head(runs, name),
        "field": figures.field(runs, name),
        "rejected": figures.reasons(runs, name, partial(may_quote, private=private)),
        "change": figures.change(audit, runs),
        "second_reading": figures.agreement(runs, name),
        "index": _standing(audit),
        "sites": [_site(each) for each in audit.closing.sites],
        "not_run": in_order(audit.not_run, "name", "reason"),
        "requests_written_by": audit.request_set.writer if audit.request_set else None,
        "runs": [_run(number, run, private) for number, run in enumerate(runs, 1)],
    }
    return data | {"fixes": fixes_for(data), "unknown_in_code": coding.unknown_in(data["runs"])}


def _web(run: Run) -> tuple[str, str]:
    return ("web", "With the web") if run.web else ("no_web", "Without the web")


def _site(site: Data) -> Data:
    checks = in_order(site["checks"], "id", "result", "evidence", "fix")
    return {
        "name": site["name"],
        "domain": site["domain"],
        "passed": sum(check["result"] == "pass" for check in checks),
        "counted": sum(check["result"] != "skipped" for check in checks),
        "checks": checks,
    }


def _standing(audit: Audit) -> Data | None:
    if not (result := audit.standing):
        return None
    window = result.window
    return {
        "industry": window.industry.name,
        "window": window.key,
        "date": window.date.isoformat(),
        "path": window.get_absolute_url(),
        "rank": result.rank,
        "ranked": window.results.exclude(rank=None).count(),
        "score": result.score,
        "mentions": result.mentions,
        "answers": window.answer_count,
    }


def _run(number: int, run: Run, private: bool) -> Data:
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


def _turn(turn: dict[str, Any], quoted: bool) -> Data:
    if turn["role"] != "user" and not quoted:
        return {"role": turn["role"], "text": None}
    return {"role": turn["role"], "text": turn["text"]} | dict(sorted(turn.items()))


def audit_json(audit: Audit, *, private: bool = False) -> str:
    return to_json(audit_data(audit, private=private))


def audit_csv(audit: Audit, *, private: bool = False) -> str:
    """A row for each run."""
    data = audit_data(audit, private=private)
    about = ("product", "date", "simulated")
    plain = (
        "number",
        "agent",
        "model",
        "mode",
        "web",
        "request",
        "rival",
        "swapped",
        "status",
        "error",
        "picked",
    )

    def row(run: Data) -> Sequence[object]:
        rejected = (": ".join(filter(None, each.values())) for each in run["rejected"])
        own = [*(run[key] for key in plain), "|".join(run["considered"]), "|".join(rejected)]
        return [*own, *(data[key] for key in about)]

    return to_csv([*plain, "considered", "rejected", *about], map(row, data["runs"]))
