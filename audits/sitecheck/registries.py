"""The listings that coding agents search: the MCP registry, GitHub and Context7."""

import json
import re
from typing import Any

from django.conf import settings

from audits.sitecheck import ownership
from audits.sitecheck.documents import json_object
from audits.sitecheck.reports import Grade, SkipError, UnavailableError
from audits.sitecheck.services import CONTEXT7, GITHUB, MCP, dig, listed, text_at, unexpected
from audits.sitecheck.visits import Visit, key_of
from index.text.excerpts import quoted
from index.text.phrases import count_of, long_date

MAX_PAGES = 5

_DOCS_WORDS = ("www", "docs", "developer", "developers", "help", "api")
_OWN_SERVER = re.compile(r"\bmcp server\b")


def mcp_server(visit: Visit) -> Grade:
    namespace = ".".join(reversed(visit.site.domain.split(".")))
    fix = f"Publish an MCP server to the official registry under {namespace}/, which proves the domain is yours."
    # The registry searches names only, and a name begins with a domain or a GitHub account.
    accounts = [account for account in ownership.github_accounts(visit) if visit.label not in account]
    terms = [visit.label, *accounts[:1]]
    others: list[str] = []
    retired = ""
    for term in terms:
        query: dict[str, str | int] = {"search": term, "version": "latest", "limit": 100}
        for _ in range(MAX_PAGES):
            entries, reply = visit.services.search(MCP, "/v0.1/servers", query, "servers")
            for entry in entries:
                name = text_at(entry, "server", "name")
                status = text_at(entry, "_meta", "io.modelcontextprotocol.registry/official", "status")
                if not (proof := _server_proof(visit, entry.get("server"))):
                    others.append(name)
                elif status in ("deprecated", "deleted"):
                    retired = f"{MCP.title} lists {quoted(name)} as {status}."
                else:
                    return Grade("pass", f"{MCP.title} lists {quoted(name)}, and {proof}.")
            if not (cursor := text_at(reply, "metadata", "nextCursor")):
                break
            query["cursor"] = cursor
        else:
            raise UnavailableError(f"{MCP.title} still had more for “{term}” after {MAX_PAGES} pages.", "")
    if retired:
        return Grade("weak", retired, fix)
    visit.searched()
    seen = f"{MCP.title} has no server of the product’s under “{'” or “'.join(terms)}”.{ownership.namesakes(others)}"
    for page in visit.pages():
        if _OWN_SERVER.search(page.markup.text):
            return Grade("weak", f"{page.url} mentions an MCP server. {seen}", fix)
    return Grade("fail", seen, fix)


def _server_proof(visit: Visit, server: Any) -> str:
    """The registry verifies the namespace. The other fields are the publisher's word."""
    namespace = text_at(server, "name").partition("/")[0].lower()
    if namespace.startswith("io.github."):
        repository = f"github:{namespace.removeprefix('io.github.')}"
        return ownership.proof(visit, homepage=text_at(server, "websiteUrl"), repository=repository)
    if visit.owns(f"https://{'.'.join(reversed(namespace.split('.')))}/"):
        return "its namespace is the product’s domain"
    return ""


def github(visit: Visit) -> Grade:
    fix = "Keep an SDK or working examples in a public GitHub repository, and link to it from the homepage."
    accounts = ownership.github_accounts(visit)
    if not accounts:
        return Grade("fail", f"No GitHub account of the product’s is linked from {visit.searched()}.", fix)
    account = accounts[0]
    seen = f"The site links to github.com/{account}"
    page = visit.services.get(GITHUB, f"/users/{account}/repos", {"sort": "pushed", "per_page": 100}).page
    if page.status == 404 and json_object(page) is not None:
        return Grade("fail", f"{seen}, which does not exist.", fix)
    try:
        repositories = json.loads(page.text)
    except (ValueError, RecursionError):
        repositories = None
    if not (
        page.ok
        and isinstance(repositories, list)
        and all(text_at(repository, "name") for repository in repositories)
    ):
        raise unexpected(GITHUB, page)
    pushes = [
        (when, text_at(repository, "name"))
        for repository in repositories
        if not (dig(repository, "fork") or dig(repository, "archived"))
        and (when := ownership.date_of(text_at(repository, "pushed_at")))
    ]
    if not pushes:
        return Grade("weak", f"{seen}, which has no public repository but forks and archives.", fix)
    when, name = max(pushes)
    seen += f", whose latest push was to {quoted(name)} on {long_date(when)}."
    if ownership.is_stale(when):
        return Grade("weak", seen, "Bring the repository and its README up to date with the product.")
    return Grade("pass", seen)


def context7(visit: Visit) -> Grade:
    if not settings.CONTEXT7_API_KEY:
        raise SkipError(
            "Context7 is searched only with a key.", "Set CONTEXT7_API_KEY, then run the check again."
        )
    query = {"libraryName": visit.name, "query": f"How to install {visit.name}"}
    page = visit.services.get(CONTEXT7, "/api/v2/libs/search", query, key=settings.CONTEXT7_API_KEY).page
    is_empty = page.status == 404 and "no_libraries_found" in page.text
    libraries = [] if is_empty else listed(CONTEXT7, page, "results")[0]
    own = [library for library in libraries if _is_own_library(visit, text_at(library, "id"))]
    for library in own:
        if library.get("state") == "finalized":
            return Grade(
                "pass",
                f"Context7 has indexed {quoted(library['id'])}, from the product’s site or GitHub account.",
            )
    if own:
        seen = (
            f"Context7 lists {quoted(own[0]['id'])}, but its state is {quoted(text_at(own[0], 'state'), 30)}."
        )
        return Grade("weak", seen, "Refresh the library on Context7, and fix whatever stops its indexing.")
    visit.searched()
    others = ownership.namesakes([text_at(library, "id") for library in libraries])
    results = count_of(len(libraries), "result")
    seen = f"Context7 gave {results} for {quoted(visit.name)}, and none is the product’s.{others}"
    return Grade(
        "fail", seen, "Add your docs site or repository to Context7, where coding agents look up docs."
    )


def _is_own_library(visit: Visit, identifier: str) -> bool:
    """Return whether a Context7 id is the product's.

    An id is /ACCOUNT/REPOSITORY, or spells the URL that was indexed: /websites/docs_fernly_example.
    A website's id may also drop the domain's ending: /websites/fernly.
    """
    source, _, rest = identifier.lower().strip("/").partition("/")
    if source not in ("websites", "llmstxt"):
        return source in ownership.github_accounts(visit)
    words = re.split(r"[^a-z0-9]+", rest)
    starts = (0, 1) if words[0] in _DOCS_WORDS else (0,)
    spelled = {"".join(words[start:end]) for start in starts for end in range(start + 2, start + 7)}
    if any(key_of(domain) in spelled for domain in visit.domains):
        return True
    # The name must then stand alone, since "fernly_dev" may be another company's fernly.dev.
    name = "".join(word for word in words if word not in _DOCS_WORDS)
    return any(name == key_of(domain.partition(".")[0]) for domain in visit.domains)
