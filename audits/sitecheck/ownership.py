"""Decides whether a listing belongs to the product. Anyone can register a name, so a name never decides."""

import re
from datetime import UTC, datetime

from audits.sitecheck.visits import Visit

STALE_DAYS = 365

_ACCOUNT = re.compile(
    r"(?:^github:|(?:^|[/@])(?:www\.)?github\.com[/:])(?:orgs/)?([a-z0-9-]{1,39})(?:[/?#]|$)"
)
_NOT_ACCOUNTS = {"about", "apps", "features", "login", "marketplace", "sponsors", "topics"}


def account_in(url: str) -> str:
    """Return the GitHub account in a page's or a repository's URL, or ""."""
    match = _ACCOUNT.search(url.lower())
    return match[1] if match and match[1] not in _NOT_ACCOUNTS else ""


def github_accounts(visit: Visit) -> list[str]:
    """Return the accounts that the site links to as its own: named like it, or labeled "GitHub" on the homepage."""
    linked = [account_in(link.url) for link in visit.links() if link.site == "github.com"]
    named = [account for account in linked if visit.resembles(account)]
    if not named and not visit.obstacle:
        links = visit.home().links
        named = [
            account_in(link.url) for link in links if link.site == "github.com" and link.text == "github"
        ]
    return list(dict.fromkeys(filter(None, named)))


def proof(visit: Visit, *, homepage: str, repository: str) -> str:
    """Return a clause that says why a listing with these URLs is the product's, or ""."""
    account, own = account_in(repository), github_accounts(visit)
    if account in own:
        return f"its code is in the GitHub account that the site links to, {account}"
    # Someone else's wrapper may give the product's site as its homepage.
    if visit.owns(homepage) and not (account and (own or not visit.resembles(account))):
        return "its homepage is on the product’s domain"
    return ""


def namesakes(names: list[str]) -> str:
    if not names:
        return ""
    return f" Nothing ties these to the product: {', '.join(name[:80] for name in names[:3])}."


def date_of(text: str) -> datetime | None:
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        return None
    return when.replace(tzinfo=when.tzinfo or UTC)


def is_stale(when: datetime) -> bool:
    return (datetime.now(UTC) - when).days > STALE_DAYS
