"""An audit's findings in words that claim no more than its figures do."""

from datetime import date

from audits.coding.agents import KINDS, V0
from audits.coding.driver import planned_runs
from audits.conversations import RUNS, modes_asked
from audits.lifecycle import Plan
from audits.models import Mode
from audits.report_types import AuditReport, RateData, SearchComparison
from index.text.phrases import count_of, listed, long_date, percent_of

SEARCH_VERDICTS = {
    "too_few": "Too few requests were answered both ways to say whether searching makes a difference.",
    "worse_with_search": "{name} is picked less often when the assistant searches, by more than chance explains."
    " The model knows it, but what the assistant finds on the web favors it less.",
    "better_with_search": "{name} is picked more often when the assistant searches, by more than chance explains."
    " What is on the web favors it more than what the model learned in training.",
    "little_known": "{name} trails the leading competitor with and without search. Without search, it is"
    " considered far less often than the best-known one, and searching does not make up for that.",
    "loses_both_ways": "{name} trails the leading competitor with and without search, with no clear difference"
    " between the two. Nothing here shows that the model does not know it.",
    "no_clear_difference": "Any gap here could be chance, in a sample of this size. That does not show that"
    " searching makes no difference.",
}
WEB_VERDICTS = {
    "too_few": "Too few coding requests were finished both ways to say whether the web makes a difference.",
    "worse_with_search": "{name} is chosen less often when the agent has the web, by more than chance explains."
    " The model knows it, but what the agent finds on the web favors it less.",
    "better_with_search": "{name} is chosen more often when the agent has the web, by more than chance explains.",
    "little_known": "{name} trails the leading competitor with and without the web. Without the web, it is"
    " considered far less often than the best-known one.",
    "loses_both_ways": "{name} trails the leading competitor with and without the web, with no clear difference"
    " between the two.",
    "no_clear_difference": "Any gap here could be chance, in a sample of this size. That does not show that"
    " the web makes no difference.",
}
CHANGES = {
    "up": "Real gain",
    "down": "Real loss",
    "noise": "Too small to tell from chance",
    None: "Not comparable",
}


def percent(rate: RateData) -> str:
    """Returns the rate as a whole percentage, since the samples are too small for decimals."""
    return percent_of(rate["count"], rate["runs"]) if rate["runs"] else "no data"


def brief(rate: RateData) -> str:
    return f"{rate['count']} of {rate['runs']}" if rate["runs"] else "no data"


def finding(data: AuditReport) -> str:
    name, picked = data["product"], data["picked"]
    if not picked["runs"]:
        return f"No run that counts was finished, so {name} has no pick rate."
    count = picked["count"]
    coded = data["coding"]["picked"]["runs"] if data["coding"] else 0
    if coded == picked["runs"]:
        who = "Coding agents"
    elif coded:
        who = "Assistants and coding agents"
    else:
        who = "Assistants"
    own = f"{who} picked {name} in {count or 'none'} of {picked['runs']} runs"
    others = [rival for rival in data["field"] if rival["name"] != name and rival["picked"]["count"]]
    if not others:
        return f"{own}, and picked nothing else."
    most = others[0]["picked"]["count"]
    leaders = [other["name"] for other in others if other["picked"]["count"] == most]
    rivals = listed(leaders) if len(leaders) <= 3 else f"{len(leaders)} others"
    apiece = " each" if len(leaders) > 1 else ""
    if data["leads"]:
        return f"{own}, ahead of {rivals} with {most}{apiece}."
    return f"{own}, as often as {rivals}." if most == count else f"{own}, and {rivals} in {most}{apiece}."


def lead_caveat(data: AuditReport) -> str:
    """Warns that the most picks are not a proven lead. Returns "" if there is nothing to warn of."""
    others = [rival["picked"]["count"] for rival in data["field"] if rival["name"] != data["product"]]
    if not data["leads"] and 0 < max(others, default=0) < data["picked"]["count"]:
        return f"{data['product']} had the most picks, but a lead of this size could be chance."
    return ""


def change_summary(data: AuditReport) -> str:
    """Says how the pick rate has moved since the last audit. Returns "" for a first audit."""
    if not (change := data["change"]):
        return ""
    since = f"the audit of {long_date(date.fromisoformat(change['since']))}"
    if change["not_comparable"]:
        return f"This audit cannot be compared with {since}. {change['not_comparable']}"
    before, now = change["picked"]["before"], change["picked"]["now"]
    runs = f"of the {now['runs']} runs that both audits finished"
    if before["count"] == now["count"]:
        return f"Since {since}, its picks are unchanged, at {now['count']} {runs}."
    moved = "rose" if now["count"] > before["count"] else "fell"
    verdict = "could be chance" if change["picked"]["verdict"] == "noise" else "is more than chance explains"
    return (
        f"Since {since}, its picks {moved} from {before['count']} to {now['count']} {runs}. That {verdict}."
    )


def set_aside(data: AuditReport) -> str:
    """Says how often the product was set aside, keeping head-to-heads apart as the rates do."""
    name, considered, rejected = data["product"], data["considered"]["count"], data["rejected"]
    sentences = []
    if rejected["in_runs"]:
        sentences.append(
            f"{name} was considered in {count_of(considered, 'run')}, and set aside in {rejected['in_runs']} of them."
        )
    if rejected["in_head_to_heads"]:
        duels = count_of(data["head_to_head"]["won"]["runs"], "head-to-head")
        who = "It was also" if sentences else f"{name} was"
        sentences.append(
            f"{who} set aside in {rejected['in_head_to_heads']} of {duels}, where the buyer named it."
        )
    return " ".join(sentences)


def search_verdict(compared: SearchComparison | None, name: str) -> str:
    if not compared:
        return "No assistant answered both with and without search, so the two cannot be compared."
    return SEARCH_VERDICTS[compared["verdict"]].format(name=name)


def web_verdict(compared: SearchComparison | None, name: str) -> str:
    if not compared:
        return (
            "No coding agent finished a request both with and without the web, so the two cannot be compared."
        )
    return WEB_VERDICTS[compared["verdict"]].format(name=name)


def agent_label(slug: str, name: str) -> str:
    """Marks a coding agent as one, since “Claude with search” could be mistaken for a chat assistant."""
    return f"{name} (coding)" if slug in {kind.slug for kind in (*KINDS, V0)} else name


def plan_lines(plan: Plan) -> list[str]:
    """What a new audit would do, for whoever is about to pay for it."""
    subject, modes = plan.subject, modes_asked(plan.subject, plan.repeated)
    coding = len(planned_runs(subject, plan.repeated))
    rivals = (
        f", against {listed([competitor.name for competitor in subject.competitors])}"
        if subject.competitors
        else ""
    )
    left_out = [competitor.name for competitor in subject.competitors[modes.count(Mode.HEAD_TO_HEAD) :]]
    names = [f"“{alias.text}”" for alias in subject.product.aliases]
    return [
        f"Audit of {subject.product.name} ({subject.category}){rivals}.",
        f"Counted as the product: {listed(names, most=len(names))}.",
        *([f"It is compared with the ranking of {plan.standing.window.industry}."] if plan.standing else []),
        f"{len(modes)} {'stored' if plan.repeated else 'new'} requests go to {listed([a.name for a in plan.agents])}:"
        f" {sum(RUNS[mode] for mode in modes) * len(plan.agents)} conversations.",
        *([f"{coding} more runs go to coding agents."] if coding else []),
        *(
            [f"No head-to-head request is left for {listed(left_out, most=len(left_out))}."]
            if left_out
            else []
        ),
        *(f"Not run: {skipped['name']}, as {skipped['reason']}." for skipped in plan.not_run),
        *(f"{name} is paused. The audit will be held until it answers." for name in plan.paused),
        *(["Whoever last asked for an audit of it will be emailed the report."] if plan.emails_owner else []),
    ]
