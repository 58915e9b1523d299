"""The coding agents' part of an audit's data."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from audits import figures
from audits.coding import diffs, picks
from audits.coding.agents import V0, WITH_WEB, WITHOUT_WEB
from audits.models import Audit, Mode, Run
from audits.report_types import (
    CodeEvidence,
    CodingFigures,
    CodingRunData,
    RunData,
    TrialData,
    UnknownInCode,
)
from index.text.phrases import listed
from index.windows.exports import in_order

EVIDENCE = ("name", "role", "kind", "value", "file", "line", "code")
# Tools that an audit cannot drive (or, for v0, did not), and the starters or agents that come nearest to them.
NOT_RUN = {
    "v0": ("nextjs",),
    "Lovable, Bolt and Replit": ("react",),
    "Claude Code": ("coding-claude-search",),
    "Copilot and Cursor": (WITH_WEB, "coding-claude-search"),
    "The platforms’ built-in assistants": ("shopify", "wordpress"),
}


def coding_data(audit: Audit, runs: Sequence[Run]) -> CodingFigures | None:
    """Returns the coding agents' figures, or None if no coding agent ran."""
    runs, name = [run for run in runs if run.mode == Mode.CODING], audit.subject.product.name
    if not runs:
        return None
    outcomes = Counter(run.coding.outcome for run in figures.finished(runs))
    by_agent = figures.split(runs, name, lambda run: (run.agent, run.agent_name))
    by_starter = figures.split(runs, name, lambda run: (run.coding.starter, run.coding.starter_name))
    measured = {row["id"]: row["name"] for row in by_agent if row["picked"]["runs"]}
    measured |= {row["id"]: f"the {row['name']} project" for row in by_starter if row["picked"]["runs"]}
    return {
        **figures.rates(runs, name),
        "field": figures.field(runs, name),
        "by_agent": by_agent,
        "by_starter": by_starter,
        "web": figures.search([run for run in runs if run.agent in (WITH_WEB, WITHOUT_WEB)], name),
        "outcomes": [
            {"id": key, "name": label, "runs": outcomes[key]}
            for key, label in picks.OUTCOMES.items()
            if outcomes[key]
        ],
        "not_run": [
            {"name": tool, "nearest": listed([measured[key] for key in near if key in measured]) or None}
            for tool, near in NOT_RUN.items()
            if tool != V0.name or V0.slug not in measured
        ],
    }


def trials_data(audit: Audit) -> list[TrialData]:
    return [
        {
            "tool": trial.tool,
            "date": trial.date.isoformat(),
            "request": trial.request,
            "result": trial.result,
            "notes": trial.notes,
        }
        for trial in audit.product.trials.all()
    ]


def run_data(run: Run, *, quoted: bool) -> CodingRunData | None:
    """Returns a coding run's details. The agent's code is included only if its text may be quoted."""
    if run.mode != Mode.CODING:
        return None
    coding = run.coding
    evidence = cast(list[CodeEvidence], in_order(coding.evidence, *EVIDENCE))
    if not quoted:
        for clue in evidence:
            clue["code"] = None
    return {
        "starter": coding.starter,
        "starter_name": coding.starter_name,
        "steps": coding.steps,
        "outcome": coding.outcome or None,
        "outcome_name": coding.get_outcome_display() or None,
        "reason": coding.reason or None,
        "evidence": evidence,
        "diff": diffs.diff(coding.starter_files, coding.written) if quoted else None,
    }


def unknown_in(runs: Sequence[RunData]) -> list[UnknownInCode]:
    """Lists each package or host that no signature covers, with the runs that used it."""
    found: dict[str, list[int]] = {}
    for run in runs:
        evidence = run["coding"]["evidence"] if run["coding"] else ()
        for value in {clue["value"] for clue in evidence if clue["role"] == "unknown"}:
            found.setdefault(value, []).append(run["number"])
    return [{"value": value, "runs": numbers} for value, numbers in sorted(found.items())]
