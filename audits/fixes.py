"""What to do about an audit's findings, the most promising first. The order is a judgment."""

from audits.findings_text import set_aside
from audits.report_types import AuditReport, Fix, SiteResult
from index.models import SiteLabel
from index.text.excerpts import quoted
from index.text.phrases import count_of, listed

# Fixes drawn from the runs sort right after the checks that keep an assistant from reading the site at all.
AFTER_BLOCKERS = 3.5
NAMED_SITES = 3


def fixes_for(data: AuditReport) -> list[Fix]:
    ranked = [*((AFTER_BLOCKERS, run) for run in _from_runs(data)), *_from_site(data["sites"])]
    return [fix for _, fix in sorted(ranked, key=lambda pair: pair[0])]


def _fix(key: str, title: str, fix: str, evidence: str, done_by: list[str] | None = None) -> Fix:
    return {"id": key, "title": title, "fix": fix, "evidence": evidence, "done_by": done_by or []}


def _from_runs(data: AuditReport) -> list[Fix]:
    name, search, found = data["product"], data["search"], []
    if data["rejected"]["reasons"]:
        found.append(
            _fix(
                "objections",
                "Answer the objections",
                "On a public page, correct what assistants get wrong and state what they could not find."
                f" Start with {quoted(data['rejected']['reasons'][0]['reason'], 200)}",
                set_aside(data),
            )
        )
    lost, searched = data["lost_questions"], data["pages_searched"]
    if lost and searched and not searched["skipped"]:
        matched = sum(bool(question["page"]) for question in lost)
        steps = {
            "Answer each lost question in plain words on its nearest page.": matched,
            "Where no page comes near and you sell what the buyer wants, add a collection or guide for that need.": (
                len(lost) - matched
            ),
        }
        found.append(
            _fix(
                "lost_questions",
                "Cover the lost questions",
                " ".join(step for step, count in steps.items() if count),
                f"{name} lost {count_of(len(lost), 'question')}. We found a related page for {matched or 'none'}.",
            )
        )
    outside = [cited for cited in data["cited"] if cited["kind"] == SiteLabel.Kind.EDITORIAL][:NAMED_SITES]
    sites = listed([cited["site"] for cited in outside])
    if search and search["verdict"] == "little_known":
        considered = search["without"]["considered"]
        found.append(
            _fix(
                "known",
                "Being known",
                f"Get reviewed and listed by independent sites that cover {data['category']}."
                f"{f' Start by looking at {sites}, which assistants cited.' if sites else ''}"
                " Searches can find a new review soon; models learn of it only when they are next trained.",
                f"Without search, {name} was considered in {considered['count']} of {considered['runs']} runs.",
            )
        )
    elif outside:
        cited_in = len({number for cited in outside for number in cited["runs"]})
        found.append(
            _fix(
                "cited",
                "Reach the sites that assistants cite",
                f"See what {sites} {'say' if len(outside) > 1 else 'says'} about {name}. If a site publishes"
                " reviews and has left it out or is out of date, send its editors current facts.",
                f"Cited in {count_of(cited_in, 'run')} that picked another product.",
            )
        )
    coding = data["coding"]
    if coding and (leader := coding["field"][0])["picked"]["count"] > coding["picked"]["count"]:
        found.append(
            _fix(
                "coding",
                "Being the one that coding agents install",
                "Publish a guide for each platform where it lost, in plain HTML, with code that works as pasted."
                " The coding runs show which pages the agents opened, and what they wrote instead.",
                f"Coding agents chose {leader['name']} in {leader['picked']['count']} of"
                f" {count_of(coding['picked']['runs'], 'run')}, and {name} in {coding['picked']['count'] or 'none'}.",
            )
        )
    return found


def _from_site(sites: list[SiteResult]) -> list[tuple[float, Fix]]:
    from audits.sitecheck import CHECKS  # it brings the HTTP client, which is slow to import

    known, found = {check.id: check for check in CHECKS}, []
    for check in sites[0]["checks"] if sites else ():
        if check["result"] in ("fail", "weak") and (definition := known.get(check["id"])):
            done_by = [
                site["name"]
                for site in sites[1:]
                if any(other["id"] == check["id"] and other["result"] == "pass" for other in site["checks"])
            ]
            fix = _fix(check["id"], definition.title, check["fix"], check["evidence"], done_by)
            found.append((float(definition.effect), fix))
    return found
