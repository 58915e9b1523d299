from tests.audits.sitecheck.synthetic import DOWN, WALL, cases, data, home, html, link, text, words
from tests.verification.sites import redirect

DOCS = words(90, "doc")
TAG = "<pre><code><span>&lt;script</span> src=&quot;https://widget.fernly.example/A.js&quot;&gt;</code></pre>"
SPEC = {"openapi": "3.1.0", "paths": {"/messages": {}}}
API = home("There is a REST API.")
LOGIN = {"/login": html("Sign in")}


@cases(
    ({"/docs": html(DOCS)}, "pass", "90 words"),
    ({"/": home(link("https://docs.fernly.example/")), "docs.fernly.example/": html(DOCS)}, "pass", "docs."),
    (
        {"/": home(link("//fernly.host.example/a", "Docs")), "fernly.host.example/a": html(DOCS)},
        "pass",
        "host",
    ),
    ({"/docs": html("<div id=app></div>")}, "weak", "0 words"),
    ({}, "fail", "led to docs"),
    ({"/docs": redirect("/")}, "fail", "led to docs"),
    ({"/docs": redirect("/login"), **LOGIN}, "fail", "sign-in"),
    (
        {"/": home(link("https://other.example/docs", "Docs")), "other.example/docs": html(DOCS)},
        "fail",
        "led",
    ),
    ({"/": home(link("http://[broken", "Docs") + link("javascript:open()", "Docs"))}, "fail", "led to docs"),
    ({"/docs": WALL}, "skipped", "turns robots away"),
)
def test_docs(expect, pages, result, evidence):
    expect("docs", pages, result, evidence)


@cases(
    ({"/": home(TAG)}, "pass", '<script src="https://widget.fernly.example/A.js">'),
    (
        {"/docs": html(link("/s", "Quickstart")), "/s": html("<code>pip install fernly</code>")},
        "pass",
        "/s shows",
    ),
    (
        {"/docs": html(link("/docs/install")), "/docs/install": html("Ask us for the code.")},
        "weak",
        "/install",
    ),
    ({"/": home('<script src="/app.js"></script><code>color: red</code>')}, "fail", "No script tag"),
    ({"/": home(link("/signup", "Get started")), "/signup": html("Join")}, "fail", "No script tag"),
    ({"/docs": DOWN}, "skipped", "HTTP 503"),
)
def test_install_snippet(expect, pages, result, evidence):
    expect("install_snippet", pages, result, evidence)


@cases(
    ({"/pricing": html("Free plan, or $1,200.50.")}, "pass", "$1,200.50. It offers a free plan."),
    (
        {"/": home(link("/p", "Plans")), "/p": html("19 € a month. No free plan.")},
        "pass",
        "names no free plan",
    ),
    ({"/pricing": html("Talk to sales.<script>price = '$9'</script>")}, "weak", "no price"),
    ({"/": home(link("#pricing", "Pricing") + " $9")}, "weak", "homepage shows $9"),
    ({}, "fail", "pricing page"),
    ({"/pricing": DOWN}, "skipped", "HTTP 503"),
)
def test_pricing(expect, pages, result, evidence):
    expect("pricing", pages, result, evidence)


@cases(
    ({"/": home("No sign-up required.")}, "pass", "no sign-up required"),
    ({"/docs": html("Try the widget without an account.")}, "pass", "without an account"),
    ({"/": home(link("/playground")), "/playground": html("Type here")}, "pass", "playground"),
    ({"/pricing": html("Start a free trial. No credit card required.")}, "weak", "free trial"),
    ({"/": home("You cannot use it without an account. There is no free trial.")}, "fail", "Nothing on"),
    ({"/": home(link("/playground")), "/playground": redirect("/login"), **LOGIN}, "fail", "Nothing on"),
    ({"/pricing": DOWN}, "skipped", "HTTP 503"),
)
def test_before_signup(expect, pages, result, evidence):
    expect("before_signup", pages, result, evidence)


@cases(
    ({"/openapi.json": data(SPEC)}, "pass", "OpenAPI 3.1.0 description with 1 path"),
    (
        {"/": API, "/openapi.yaml": text("openapi: '3.0.3'\npaths:\n  /a:\n    get: {}\n  /b:\n")},
        "pass",
        "2 paths",
    ),
    ({"/docs": html('<redoc spec-url="/v/openapi.json">'), "/v/openapi.json": data(SPEC)}, "pass", "/v/"),
    ({"/docs": html("<script>ui('/v/swagger.json')</script>"), "/v/swagger.json": data(SPEC)}, "pass", "/v/"),
    ({"/openapi.json": data(SPEC | {"paths": []})}, "weak", "0 paths"),
    ({"/": API}, "fail", "mentions an API"),
    ({"/": API, "/openapi.json": data({"error": "openapi"})}, "fail", "mentions an API"),
    ({}, "skipped", "No public API"),
    ({"/": API, "/openapi.json": DOWN}, "skipped", "HTTP 503"),
    ({"/": API, "/docs": DOWN}, "skipped", "HTTP 503"),
)
def test_api_spec(expect, pages, result, evidence):
    expect("api_spec", pages, result, evidence)
