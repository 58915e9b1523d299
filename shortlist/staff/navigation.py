"""The admin's menu, arranged by the work and not by app."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse


@dataclass(frozen=True)
class Page:
    """A page that is not a model's list."""

    label: str
    route: str
    permission: str


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    is_current: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    links: list[Link]
    is_folded: bool

    def is_current(self) -> bool:
        return any(link.is_current for link in self.links)


# A string names a model's list. One that is named nowhere, such as that of calls, is reached by links.
MENU: dict[str, list[str | Page]] = {
    "Needs attention": [
        "corrections.Correction",
        "discovery.Candidate",
        Page("Doubtful matches", "doubtful_matches", "index.change_brand"),
        Page("Questions that yield no brands", "questions_without_brands", "index.view_industry"),
        "discovery.Draft",
    ],
    "Catalog": [
        "index.Industry",
        "index.Brand",
        "verification.Store",
        "index.SiteLabel",
        "discovery.ReadableWindow",
        "corrections.Change",
        "admin.LogEntry",
    ],
    "Clients": ["shortlist.Client", "tracking.Action", "tracking.Recipient"],
    "Scans and money": ["index.Window", "index.Assistant", "scans.Batch", "scans.Alert"],
    "Audits and leads": [
        *("audits.AuditRequest", "audits.Audit", "audits.Product", "audits.DailyAllowance"),
        *("coding.Signature", "coding.Trial", "audits.PickCheck"),
        Page("Remove an email address", "remove_address", "scans.delete_alert"),
    ],
    "Research": ["stability.Study", "stability.Sample"],
    "Accounts": ["auth.User", "auth.Group"],
}
FOLDED = ("Research", "Accounts")


def sections(request: HttpRequest, apps: list[dict[str, Any]]) -> list[Section]:
    """Return the pages that the user may open. `apps` is Django's own list of their models."""
    lists = {
        model["model"]._meta.label: Link(model["name"], model["admin_url"])
        for app in apps
        for model in app["models"]
        if model["admin_url"]
    }
    links: dict[str, list[Link]] = {title: [] for title in MENU}
    for title, entries in MENU.items():
        for entry in entries:
            if isinstance(entry, str):
                if entry in lists:
                    links[title].append(lists[entry])
            elif request.user.has_perm(entry.permission):
                links[title].append(Link(entry.label, reverse(f"admin:{entry.route}")))

    above = [link.url for group in links.values() for link in group if request.path.startswith(link.url)]
    current = max(above, key=len, default="")
    return [
        Section(title, [Link(link.label, link.url, link.url == current) for link in group], title in FOLDED)
        for title, group in links.items()
        if group
    ]
