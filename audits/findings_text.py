"""An audit's findings in words that claim no more than its figures do."""

from audits.coding import requests
from audits.coding.agents import KINDS, coding_agents
from audits.conversations import RUNS, modes_asked
from audits.lifecycle import Plan
from audits.report_types import AuditReport, RateData, SearchComparison
from index.text.phrases import listed, percent_of

SEARCH_VERDICTS = {
    "too_few": "Too few requests were answered both ways to say whether searching makes a difference.",
    "worse_with_search": "{name} is picked less often when the assistant searches, by more than chance explains."
    " The model knows it, and competitors’ pages serve the assistant better than its own.",
    "better_with_search": "{name} is picked more often when the assistant searches, by more than chance explains."
    " What is on the web favors it more than what the model learned in training.",
    "little_known": "{name} loses both ways, and is rarely even named without search. The model hardly knows it,"
    " and searching does not make up for that.",
    "loses_both_ways": "{name} loses most requests both ways, with no clear difference between them. Nothing here"
    " shows that the model does not know it, so look at the reasons given against it.",
    "no_clear_difference": "Any gap here could be chance, in a sample of this size. That does not show that"
    " searching makes no difference.",
}
WEB_VERDICTS = {
    "too_few": "Too few coding requests were finished both ways to say whether the web makes a difference.",
    "worse_with_search": "{name} is chosen less often when the agent has the web, by more than chance explains."
    " The model knows it, and competitors’ pages serve the agent better than its own.",
    "better_with_search": "{name} is chosen more often when the agent has the web, by more than chance explains.",
    "little_known": "{name} loses both ways, and is rarely even considered without the web.",
    "loses_both_ways": "{name} loses most coding requests both ways, with no clear difference between them.",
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
    others = [each for each in data["field"] if each["name"] != name and each["picked"]["count"]]
    if not others:
        return f"{own}, and picked nothing else."
    most = others[0]["picked"]["count"]
    leaders = [each["name"] for each in others if each["picked"]["count"] == most]
    rivals = listed(leaders) if len(leaders) <= 3 else f"{len(leaders)} others"
    each = " each" if len(leaders) > 1 else ""
    if most > count:
        return f"{own}, and {rivals} in {most}{each}."
    return (
        f"{own}, as often as {rivals}." if most == count else f"{own}, ahead of {rivals} with {most}{each}."
    )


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
    return f"{name} (coding)" if slug in {kind.slug for kind in KINDS} else name


def plan_lines(plan: Plan) -> list[str]:
    """What a new audit would do, for whoever is about to pay for it."""
    subject, modes = plan.subject, modes_asked(plan.subject, plan.repeated)
    coding = len(requests.stored(plan.repeated) or requests.spread(subject)) * len(coding_agents())
    rivals = f", against {listed([each.name for each in subject.competitors])}" if subject.competitors else ""
    return [
        f"Audit of {subject.product.name} ({subject.category}){rivals}.",
        f"{len(modes)} {'stored' if plan.repeated else 'new'} requests go to {listed([a.name for a in plan.agents])}:"
        f" {sum(RUNS[mode] for mode in modes) * len(plan.agents)} conversations.",
        *([f"{coding} more runs go to coding agents."] if coding else []),
        *(f"Not run: {each['name']}, as {each['reason']}." for each in plan.not_run),
    ]
