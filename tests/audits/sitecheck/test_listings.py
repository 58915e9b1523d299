import pytest

from tests.audits.sitecheck.synthetic import (
    APP,
    CONTEXT7,
    DOWN,
    GITHUB,
    MCP,
    WORDPRESS,
    cases,
    data,
    days_ago,
    home,
    html,
    json_ld,
    link,
)

SITE = "https://fernly.example/"
LINKED = {"/": home(link("https://github.com/fernly/sdk"))}
SHOWN = {"/": home("<code>npm install --save @fernly/widget@2</code>")}
PACKAGE, SEARCH = "npm/@fernly%2Fwidget", "npm/-/v1/search"
LISTED = {"/": home(link("https://apps.shopify.com/fernly?from=site"))}
RETIRED = {"_meta": {"io.modelcontextprotocol.registry/official": {"status": "deprecated"}}}


def servers(name=None, cursor=None, more=None, **fields):
    entries = [{"server": {"name": name, **fields}, **(more or {})}] if name else []
    return data({"servers": entries, "metadata": {"nextCursor": cursor}})


def record(days=10, **more):
    return data({"dist-tags": {"latest": "2.0.0"}, "time": {"2.0.0": days_ago(days)}, **more})


def results(name=None, total=1, **links):
    return data({"objects": [{"package": {"name": name, "links": links}}] if name else [], "total": total})


def repositories(days=10, **more):
    return data([{"name": "sdk", "pushed_at": days_ago(days), **more}])


def library(identifier, state="finalized"):
    return data({"results": [{"id": identifier, "state": state}]})


def plugins(before, own=None, pages=1):
    listed = [{"slug": f"other-{number}", "homepage": "https://other.example"} for number in range(before)]
    return data(
        {"info": {"pages": pages}, "plugins": listed + ([{"name": "Fernly &amp; Co", **own}] if own else [])}
    )


def listing(name="Fernly Chat", **rating):
    return html(json_ld({"@type": "SoftwareApplication", "name": name, "aggregateRating": rating}))


@cases(
    ({MCP: servers("example.fernly/mcp")}, "pass", "namespace"),
    ({**LINKED, MCP: servers("io.github.Fernly/mcp")}, "pass", "GitHub account"),
    ({MCP: servers("io.github.fernly-inc/mcp", websiteUrl=SITE)}, "pass", "homepage"),
    ({MCP: [servers("example.other/fernly", "2"), servers("example.fernly.api/mcp")]}, "pass", "fernly.api"),
    ({MCP: servers("example.fernly/mcp", more=RETIRED)}, "weak", "deprecated"),
    ({"/": home("Connect our MCP server."), MCP: servers()}, "weak", "mentions an MCP server"),
    ({MCP: servers()}, "fail", "has no server"),
    (
        {MCP: servers("io.github.fernly/mcp")},
        "fail",
        "Nothing ties these to the product: io.github.fernly/mcp",
    ),
    ({MCP: servers("example.fernlyfan/mcp")}, "fail", "Nothing ties"),
    ({MCP: servers("io.github.stranger/fernly", websiteUrl=SITE)}, "fail", "Nothing ties"),
    ({MCP: servers("example.other/fernly", "again")}, "skipped", "after 5 pages"),
    ({MCP: [servers("example.other/fernly", "2"), DOWN]}, "skipped", "HTTP 503"),
)
def test_mcp_server(expect, pages, result, evidence):
    expect("mcp_server", pages, result, evidence)


def test_the_next_page_is_asked_for_by_its_cursor_or_place(checks, web):
    checks({MCP: [servers("a.b/c", "x&y"), servers()], SEARCH: [results("a", 2), results("b", 2)]})
    assert f"{MCP}?search=fernly&version=latest&limit=100&cursor=x%26y" in web.asked
    assert f"{web.address}/{SEARCH}?text=Fernly&size=250&from=1" in web.asked


COUNT = {
    "downloads/downloads/point/last-week/@fernly/widget": data(
        {"package": "@fernly/widget", "downloads": 1200}
    )
}


@cases(
    ({**SHOWN, **COUNT, PACKAGE: record()}, "pass", "1,200 downloads"),
    ({**SHOWN, PACKAGE: record()}, "pass", "Downloads were not checked"),
    (
        {SEARCH: [results("fernly", 2), results("@fernly/widget", 2, homepage=SITE)], PACKAGE: record()},
        "pass",
        "homepage",
    ),
    (
        {
            **LINKED,
            SEARCH: results("kit", repository="git+ssh://git@github.com/fernly/kit.git"),
            "npm/kit": record(),
        },
        "pass",
        "GitHub",
    ),
    ({**SHOWN, PACKAGE: record(400)}, "weak", "Version 2.0.0"),
    ({**SHOWN, PACKAGE: record(versions={"2.0.0": {"deprecated": "Gone"}})}, "weak", "deprecated"),
    (SHOWN, "fail", "no package named @fernly/widget"),
    ({**SHOWN, PACKAGE: data({"time": {"unpublished": {"time": days_ago(1)}}})}, "fail", "no package named"),
    (
        {**SHOWN, PACKAGE: record(homepage="https://github.com/stranger/fernly"), SEARCH: results()},
        "fail",
        "none",
    ),
    ({SEARCH: results(total=0)}, "fail", "found none"),
    (
        {SEARCH: results("fernly", homepage=f"https://other.example/{SITE}"), "npm/fernly": record()},
        "fail",
        "Nothing ties",
    ),
    ({"/": home("<code>npm i react</code>"), "npm/react": record(), SEARCH: results()}, "fail", "found none"),
    ({**SHOWN, PACKAGE: record(time={})}, "skipped", "no release date"),
    ({**SHOWN, PACKAGE: (404, {}, "<html>No such site")}, "skipped", "usual form"),
    ({**SHOWN, PACKAGE: DOWN}, "skipped", "HTTP 503"),
)
def test_npm_package(expect, pages, result, evidence):
    expect("npm_package", pages, result, evidence)


@pytest.mark.parametrize(
    ("name", "result", "evidence"), [("kit", "pass", "given"), ("../a?b", "skipped", "not an npm")]
)
def test_a_package_that_staff_name_needs_no_other_proof(expect, name, result, evidence):
    expect("npm_package", {"npm/kit": record()}, result, evidence, packages=(name,))


@cases(
    ({**LINKED, GITHUB: repositories()}, "pass", "latest push was to “sdk”"),
    (
        {
            "/": home(link("https://github.com/leafco", "GitHub")),
            "api.github.com/users/leafco/repos": repositories(),
        },
        "pass",
        "leafco",
    ),
    ({**LINKED, GITHUB: repositories(400)}, "weak", "latest push"),
    ({**LINKED, GITHUB: repositories(fork=True)}, "weak", "forks"),
    ({**LINKED, GITHUB: data([])}, "weak", "no public repository"),
    ({GITHUB: repositories()}, "fail", "No GitHub account"),
    ({"/": home(link("https://github.com/stranger/fernly"))}, "fail", "No GitHub account"),
    ({**LINKED, GITHUB: data({"message": "Not Found"}, 404)}, "fail", "does not exist"),
    ({**LINKED, GITHUB: data({"message": "Rate limit"}, 403)}, "skipped", "HTTP 403"),
)
def test_github(expect, pages, result, evidence):
    expect("github", pages, result, evidence)


@cases(
    ({**LINKED, CONTEXT7: library("/fernly/sdk")}, "pass", "/fernly/sdk"),
    ({CONTEXT7: library("/websites/docs_fernly_example_v2")}, "pass", "/websites/"),
    ({**LINKED, CONTEXT7: library("/fernly/sdk", "error")}, "weak", "error"),
    ({CONTEXT7: data({"error": "no_libraries_found"}, 404)}, "fail", "0 results"),
    ({CONTEXT7: library("/fernly/sdk")}, "fail", "Nothing ties"),
    ({CONTEXT7: library("/websites/not_fernly_example")}, "fail", "Nothing ties"),
    ({CONTEXT7: library("/websites/fernly")}, "pass", "/websites/fernly"),
    ({CONTEXT7: library("/websites/docs_fernly")}, "pass", "/websites/docs_fernly"),
    ({CONTEXT7: library("/websites/fernly_dev")}, "fail", "Nothing ties"),
    ({CONTEXT7: library("/websites/fernlyish")}, "fail", "Nothing ties"),
    ({CONTEXT7: data({}, 402)}, "skipped", "HTTP 402"),
    ({}, "skipped", "HTTP 404"),
)
def test_context7(expect, pages, result, evidence):
    expect("context7", pages, result, evidence)


def test_context7_is_not_asked_without_a_key(expect, settings, web):
    settings.CONTEXT7_API_KEY = ""
    expect("context7", {}, "skipped", "only with a key")
    assert not any("context7" in address for address in web.asked)


def test_the_key_goes_to_context7_alone(checks, web):
    checks(LINKED)
    sent = {
        request.host: request.headers["authorization"]
        for request in web.requests
        if "authorization" in request.headers
    }
    assert sent == {"context7.com": "Bearer synthetic-context7-key"}


@cases(
    (
        {WORDPRESS: plugins(9, {"homepage": SITE, "active_installs": 3000})},
        "pass",
        "“Fernly & Co” is number 10",
    ),
    (
        {"/": home(link("https://wordpress.org/plugins/fernly/")), WORDPRESS: plugins(0, {"slug": "fernly"})},
        "pass",
        "number 1 ",
    ),
    ({WORDPRESS: [plugins(10, pages=2), plugins(0, {"homepage": SITE}, pages=2)]}, "weak", "number 11"),
    ({WORDPRESS: plugins(100, {"homepage": SITE})}, "fail", "100 results"),
    ({WORDPRESS: plugins(0)}, "fail", "0 results"),
    ({WORDPRESS: plugins(0, {"slug": "fernly"})}, "fail", "Nothing ties"),
    ({WORDPRESS: plugins(1, pages=99)}, "skipped", "in 5 pages"),
    ({WORDPRESS: DOWN}, "skipped", "HTTP 503"),
)
def test_wordpress_rank(expect, pages, result, evidence):
    expect("wordpress_rank", pages, result, evidence, platforms=("WordPress",))


@cases(
    ({**LISTED, APP: listing(ratingValue="4.7", ratingCount="1,204")}, "pass", "4.7 of 5 from 1,204 reviews"),
    ({**LISTED, APP: listing(ratingValue=3.9, ratingCount=50)}, "weak", "3.9"),
    ({**LISTED, APP: listing(ratingValue=5, ratingCount=1)}, "weak", "1 review"),
    ({**LISTED, APP: listing(ratingValue="NaN", ratingCount="Infinity")}, "weak", "no rating"),
    ({**LISTED, APP: html(link(SITE))}, "weak", "no rating"),
    (LISTED, "fail", "does not exist"),
    ({APP: listing(ratingValue=5, ratingCount=50)}, "fail", "No listing"),
    ({**LISTED, APP: listing("Other", ratingValue=5, ratingCount=50)}, "fail", "someone else’s"),
    ({**LISTED, APP: DOWN}, "skipped", "HTTP 503"),
)
def test_shopify_app(expect, pages, result, evidence):
    expect("shopify_app", pages, result, evidence, platforms=("shopify",))


def test_the_app_stores_search_is_never_fetched(expect, web):
    expect(
        "shopify_app",
        {"/": home(link("https://apps.shopify.com/search?q=fernly", "Shopify"))},
        "fail",
        "No listing",
    )
    assert not any("apps.shopify.com" in address for address in web.asked)


@pytest.mark.parametrize(
    ("name", "site", "evidence"),
    [
        ("shopify_app", {"platforms": ("Wix",)}, "not among the product’s platforms"),
        ("shopify_app", {}, "not mentioned"),
        ("wordpress_rank", {"platforms": ("Shopify",)}, "not among the product’s platforms"),
        ("wordpress_rank", {"platforms": ("WooCommerce",), "category": ""}, "no category"),
    ],
)
def test_a_marketplace_that_does_not_apply_is_skipped(expect, name, site, evidence):
    expect(name, {}, "skipped", evidence, **site)
