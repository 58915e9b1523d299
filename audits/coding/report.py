"""The coding agents' part of an audit's data."""

from collections import Counter
from collections.abc import Sequence

from audits import figures
from audits.coding import picks
from audits.coding.agents import WITH_WEB, WITHOUT_WEB
from audits.figures import Data
from audits.models import Audit, Mode, Run
from index.exports import in_order

EVIDENCE = ("name", "role", "kind", "value", "file", "line", "code")
# Tools that an audit cannot drive, and the nearest thing that it measures.
NOT_RUN = (
    ("v0", "the Next.js project"),
    ("Lovable, Bolt and Replit", "the React with Vite project"),
    ("Claude Code", "Claude with search, which here has no shell"),
    ("Copilot and Cursor", "the GPT and Claude agents, which here have no shell or editor"),
    ("The platforms’ built-in assistants", "the Shopify and WordPress themes"),
)


def coding_data(audit: Audit, runs: Sequence[Run]) -> Data | None:
    """None if no coding agent ran."""
    runs, name = [run for run in runs if run.mode == Mode.CODING], audit.subject.product.name
    if not runs:
        return None
    outcomes = Counter(run.coding.outcome for run in figures.finished(runs))
    return {
        **figures.rates(runs, name),
        "by_agent": figures.split(runs, name, lambda run: (run.agent, run.agent_name)),
        "by_starter": figures.split(runs, name, lambda run: (run.coding.starter, run.coding.starter_name)),
        "web": figures.search([run for run in runs if run.agent in (WITH_WEB, WITHOUT_WEB)], name),
        "outcomes": [
            {"id": key, "name": label, "runs": outcomes[key]}
            for key, label in picks.OUTCOMES.items()
            if outcomes[key]
        ],
        "not_run": [{"name": tool, "nearest": nearest} for tool, nearest in NOT_RUN],
    }


def trials_data(audit: Audit) -> list[Data]:
    return [
        {
            "tool": each.tool,
            "date": each.date.isoformat(),
            "request": each.request,
            "result": each.result,
            "notes": each.notes,
        }
        for each in audit.product.trials.all()
    ]


def run_data(run: Run, *, quoted: bool) -> Data | None:
    """An agent's code is its text, so it shows only where that may be quoted."""
    if run.mode != Mode.CODING:
        return None
    coding = run.coding
    return {
        "starter": coding.starter,
        "starter_name": coding.starter_name,
        "steps": coding.steps,
        "outcome": coding.outcome or None,
        "outcome_name": coding.get_outcome_display() or None,
        "reason": coding.reason or None,
        "evidence": [
            each if quoted else each | {"code": None} for each in in_order(coding.evidence, *EVIDENCE)
        ],
        "diff": picks.diff(coding.starter_files, coding.written) if quoted else None,
    }


def unknown_in(runs: Sequence[Data]) -> list[Data]:
    """From the runs' data: each package or host that no signature covers, with the runs that used it."""
    found: dict[str, list[int]] = {}
    for run in runs:
        evidence = run["coding"]["evidence"] if run["coding"] else ()
        for value in {each["value"] for each in evidence if each["role"] == "unknown"}:
            found.setdefault(value, []).append(run["number"])
    return [{"value": value, "runs": numbers} for value, numbers in sorted(found.items())]
