"""What to do about an audit's findings, the most promising first. The order is a judgment."""

import re
from datetime import date
from urllib.parse import urlsplit

from audits.findings_text import set_aside
from audits.models import Kind
from audits.report_types import (
    AuditReport,
    CitedSite,
    Fix,
    LostQuestion,
    MissedPage,
    ProductProblem,
    SiteResult,
)
from index.models import SiteLabel
from index.text.excerpts import quoted
from index.text.phrases import count_of, listed, long_date

# Fixes drawn from the runs sort right after the checks that keep an assistant from reading the site at all.
AFTER_BLOCKERS = 3.5
NAMED_SITES = 3
PRODUCT_STEPS = {
    "price": (
        "Correct the prices that assistants quote",
        "An assistant quoted a price that your store did not have for {pages}. Check that the page, its structured"
        " data and any feed that you send out all give today’s price.",
    ),
    "sold_out": (
        "Restock what assistants name",
        "Assistants named what we found sold out: {pages}. Restock, or link from there to a replacement.",
    ),
}
_ARTICLE = re.compile(
    r"\b(best(?![ -]sell)|top[ -]\d+|review(s|ed)?|tested|vs|versus|compar\w+|ranked|alternatives|would buy)\b",
    re.IGNORECASE,
)


def fixes_for(data: AuditReport) -> list[Fix]:
    ranked = [*((AFTER_BLOCKERS, run) for run in _from_runs(data)), *_from_site(data["sites"])]
    return [fix for _, fix in sorted(ranked, key=lambda pair: pair[0])]


def _fix(key: str, title: str, fix: str, evidence: str, done_by: list[str] | None = None) -> Fix:
    return {"id": key, "title": title, "fix": fix, "evidence": evidence, "done_by": done_by or []}


def _from_runs(data: AuditReport) -> list[Fix]:
    name, search = data["product"], data["search"]
    found = _product_fixes(data["index"]["problems"]) if data["index"] else []
    missed = data["index"]["missed_pages"][:NAMED_SITES] if data["index"] else []
    if data["rejected"]["reasons"]:
        found.append(
            _fix(
                "objections",
                "Answer the objections",
                f"A reason that assistants gave against {name}, in short:"
                f" {quoted(data['rejected']['reasons'][0]['reason'], 200)} Answer it in plain text on"
                f" {_own_pages(data)}: correct what is wrong, and add what is missing.",
                set_aside(data),
            )
        )
    lost, searched = data["lost_questions"], data["pages_searched"]
    if lost and searched and not searched["skipped"]:
        found.append(_lost_questions_fix(name, lost))
    articles = [cited for cited in data["cited"] if _is_article(cited)][:NAMED_SITES]
    pages = listed([page["url"] for page in missed] or [cited["url"] for cited in articles])
    if search and search["verdict"] == "little_known":
        considered = search["without"]["considered"]
        found.append(
            _fix(
                "known",
                "Get reviewed",
                f"Offer {name} to independent sites that review {data['category']}."
                f"{f' Start with {pages}, which assistants cited.' if pages else ''}"
                " Searches can find a new review soon; models learn of it only when they are next trained.",
                f"Without search, {name} was considered in {considered['count']} of {considered['runs']} runs.",
            )
        )
    elif missed:
        found.append(_missed_pages_fix(name, missed))
    elif articles:
        cited_in = len({number for cited in articles for number in cited["runs"]})
        found.append(
            _fix(
                "cited",
                "Get into the articles that assistants cite",
                f"Read {pages}. Where an independent author has left out {name} or is out of date, send them"
                " current facts.",
                f"Cited in {count_of(cited_in, 'run')} that picked another product.",
            )
        )
    coding = data["coding"]
    if coding and (leader := coding["field"][0])["picked"]["count"] > coding["picked"]["count"]:
        starters = [row for row in coding["by_starter"] if row["picked"]["runs"]]
        least = min(row["picked"]["rate"] or 0 for row in starters)
        weakest = [row["name"] for row in starters if row["picked"]["rate"] == least]
        found.append(
            _fix(
                "coding",
                "Make it the easiest to install",
                f"Publish an install guide for {listed(weakest, most=len(weakest))}, as a plain web page with code"
                " that works as pasted. The coding runs show which pages the agents opened, and what they"
                " wrote instead.",
                f"Coding agents chose {leader['name']} in {leader['picked']['count']} of"
                f" {count_of(coding['picked']['runs'], 'run')}, and {name} in {coding['picked']['count'] or 'none'}.",
            )
        )
    return found


def _product_fixes(problems: list[ProductProblem]) -> list[Fix]:
    found = []
    for problem, (title, step) in PRODUCT_STEPS.items():
        # Several assistants may have the same problem with one product.
        by_product: dict[str, ProductProblem] = {}
        for seen in problems:  # newest first
            if seen["problem"] == problem:
                by_product.setdefault(seen["product"], seen)
        if own := list(by_product.values())[:NAMED_SITES]:
            pages = listed([f"{seen['product']} ({seen['url']})" for seen in own])
            evidence = " ".join(["In the index’s answers:", *(seen["evidence"] for seen in own)])
            found.append(_fix(problem, title, step.format(pages=pages), evidence))
    return found


def _missed_pages_fix(name: str, missed: list[MissedPage]) -> Fix:
    readings = (
        f"On {long_date(date.fromisoformat(page['read_on']))}, {page['url']} named {listed(page['rivals'])},"
        f" and not {name}."
        for page in missed
    )
    return _fix(
        "cited",
        "Get into the articles that assistants cite",
        f"Send current facts about {name} to whoever writes {listed([page['url'] for page in missed])}."
        f" {'Those pages name' if missed[1:] else 'That page names'} your rivals and not you.",
        " ".join(["Cited in the index’s answers that left it out.", *readings]),
    )


def _own_pages(data: AuditReport) -> str:
    pages = "product pages" if data["kind"] == Kind.STORE else "homepage and pricing page"
    return f"the {pages} of {data['domain']}" if data["domain"] else f"your {pages}"


def _lost_questions_fix(name: str, lost: list[LostQuestion]) -> Fix:
    answerable = [(question, page) for question in lost if (page := question["page"])]
    if answerable:
        question, page = answerable[0]
        step = f"If {page['url']} has what this buyer wants, say so there in plain words:"
    else:
        question = lost[0]
        step = "If you sell what this buyer wants, add a collection or guide that says so:"
    more = (
        f" Do the same for the {count_of(len(lost) - 1, 'other question')} listed below." if lost[1:] else ""
    )
    return _fix(
        "lost_questions",
        "Answer the questions that you lost",
        f"{step} {quoted(question['request'], 300)}{more}",
        f"{name} lost {count_of(len(lost), 'question')}. We found a related page for {len(answerable) or 'none'}.",
    )


def _is_article(cited: CitedSite) -> bool:
    """Whether the page looks like a review. An unknown site is called editorial, and may well be a rival's shop."""
    path = urlsplit(cited["url"]).path.strip("/")
    is_review = path and _ARTICLE.search(f"{path} {cited['title']}".replace("_", " "))
    return cited["kind"] == SiteLabel.Kind.EDITORIAL and bool(is_review)


def _from_site(sites: list[SiteResult]) -> list[tuple[float, Fix]]:
    from audits.sitecheck.table import ACTIONS, CHECKS  # it brings the HTTP client, which is slow to import

    known, found = {check.id: check for check in CHECKS}, []
    for check in sites[0]["checks"] if sites else ():
        if check["result"] in ("fail", "weak") and (definition := known.get(check["id"])):
            done_by = [
                site["name"]
                for site in sites[1:]
                if any(other["id"] == check["id"] and other["result"] == "pass" for other in site["checks"])
            ]
            fix = _fix(check["id"], ACTIONS[check["id"]], check["fix"], check["evidence"], done_by)
            # A weak result, such as a block on training alone, keeps no assistant from reading the site.
            effect = (
                definition.effect if check["result"] == "fail" else max(definition.effect, AFTER_BLOCKERS)
            )
            found.append((float(effect), fix))
    return found
