"""The registries and app stores that list the invented widgets. Every entry is simulated."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, unquote

from simulator.sites import (
    CATEGORY,
    CHATTERWICK,
    HELPWREN,
    MURMURDESK,
    PARLO,
    WIDGETS,
    Reply,
    json_ld,
    page,
    reply,
)

CONTEXT7_KEY = "simulated-context7-key"
NPM_PATH, NPM_DOWNLOADS_PATH = "/npm", "/npm-downloads"  # on the simulator's own origin

Query = Mapping[str, str]

_DAYS_SINCE_RELEASE = {PARLO: 540, CHATTERWICK: 9, HELPWREN: 48, MURMURDESK: 130}
_DAYS_SINCE_PUSH = {CHATTERWICK: 2, HELPWREN: 30, MURMURDESK: 470}
_DOWNLOADS = {PARLO: 140, CHATTERWICK: 48_200, HELPWREN: 9_600, MURMURDESK: 2_100}
_RATINGS = {PARLO: (4.6, 38), CHATTERWICK: (4.8, 2_140), HELPWREN: (4.7, 615), MURMURDESK: (3.8, 92)}
_PLUGIN_PLACES = {2: CHATTERWICK, 7: MURMURDESK, 14: HELPWREN, 37: PARLO}
_LIBRARY_STATES = {CHATTERWICK: "finalized", HELPWREN: "finalized", MURMURDESK: "error"}
_SERVERS = ("example.chatterwick/inbox", "io.github.simulated-hobbyist/parlochat-unofficial")


def respond(host: str, target: str, headers: Mapping[str, str]) -> Reply | None:
    """Answer a request to a simulated service, or return None. `host` is "" for the simulator itself."""
    path, _, query = target.partition("?")
    if host == "context7.com" and headers.get("authorization") != f"Bearer {CONTEXT7_KEY}":
        return _json({"error": "invalid_api_key"}, 401)
    for (name, prefix), answer in _ROUTES.items():
        if host == name and path.startswith(prefix):
            return answer(unquote(path.removeprefix(prefix)), dict(parse_qsl(query)))
    return None


def _json(content: object, status: int = 200) -> Reply:
    return reply(json.dumps(content), "application/json", status)


def _days_ago(days: int) -> str:
    return f"{datetime.now(UTC) - timedelta(days):%Y-%m-%d}T12:00:00Z"


def _mcp_servers(rest: str, query: Query) -> Reply:
    servers = [{"server": {"name": name}} for name in _SERVERS if query.get("search", "").lower() in name]
    return _json({"servers": servers, "metadata": {"count": len(servers)}})


def _npm_search(rest: str, query: Query) -> Reply:
    found = [
        {"package": {"name": widget.package, "links": {"homepage": f"https://{widget.domain}/"}}}
        for widget in WIDGETS
        if query.get("text", "").lower() in (widget.name.lower(), widget.handle)
    ]
    return _json({"objects": found, "total": len(found)})


def _npm_package(name: str, query: Query) -> Reply:
    for widget, days in _DAYS_SINCE_RELEASE.items():
        if widget.package == name:
            release = {"dist-tags": {"latest": "2.4.0"}, "time": {"2.4.0": _days_ago(days)}}
            return _json({"name": name, "homepage": f"https://{widget.domain}/", **release})
    return _json({"error": "Not found"}, 404)


def _npm_downloads(name: str, query: Query) -> Reply:
    for widget, downloads in _DOWNLOADS.items():
        if widget.package == name:
            return _json({"package": name, "downloads": downloads})
    return _json({"error": "Not found"}, 404)


def _repositories(rest: str, query: Query) -> Reply:
    for widget, days in _DAYS_SINCE_PUSH.items():
        if rest == f"{widget.handle}/repos":
            return _json([{"name": "widget", "fork": False, "archived": False, "pushed_at": _days_ago(days)}])
    return _json({"message": "Not Found"}, 404)


def _libraries(rest: str, query: Query) -> Reply:
    for widget, state in _LIBRARY_STATES.items():
        if query.get("libraryName", "").lower() == widget.name.lower():
            return _json(
                {"results": [{"id": f"/{widget.handle}/widget", "title": widget.name, "state": state}]}
            )
    return _json({"error": "no_libraries_found"}, 404)


def _plugins(rest: str, query: Query) -> Reply:
    plugins = []
    for place in range(1, 41) if "chat" in query.get("request[search]", "").lower() else ():
        widget = _PLUGIN_PLACES.get(place)
        slug = widget.handle if widget else f"simulated-{place}"
        name = widget.name if widget else f"Simulated {CATEGORY} {place}"
        installs = 1000 * (80 // place)
        plugins.append(
            {"name": name, "slug": slug, "homepage": f"https://{slug}.example/", "active_installs": installs}
        )
    return _json({"info": {"page": 1, "pages": 1, "results": len(plugins)}, "plugins": plugins})


def _app_listing(handle: str, query: Query) -> Reply:
    for widget, (stars, reviews) in _RATINGS.items():
        if widget.handle == handle:
            rating = {"@type": "AggregateRating", "ratingValue": stars, "ratingCount": reviews}
            head = json_ld("SoftwareApplication", widget.name, aggregateRating=rating)
            return page(widget.name, head, f'<a href="https://{widget.domain}/">Website</a>')
    return page("App not found", status=404)


_ROUTES: dict[tuple[str, str], Callable[[str, Query], Reply]] = {
    ("", f"{NPM_PATH}/-/v1/search"): _npm_search,
    ("", f"{NPM_PATH}/"): _npm_package,
    ("", f"{NPM_DOWNLOADS_PATH}/downloads/point/last-week/"): _npm_downloads,
    ("registry.modelcontextprotocol.io", "/v0.1/servers"): _mcp_servers,
    ("api.github.com", "/users/"): _repositories,
    ("context7.com", "/api/v2/libs/search"): _libraries,
    ("api.wordpress.org", "/plugins/info/1.2/"): _plugins,
    ("apps.shopify.com", "/"): _app_listing,
}
