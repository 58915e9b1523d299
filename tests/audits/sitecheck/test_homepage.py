import pytest

from audits.sitecheck import homepage
from tests.audits.sitecheck.synthetic import (
    DOWN,
    WALL,
    cases,
    hang_up,
    home,
    html,
    json_ld,
    late,
    link,
    words,
)
from tests.verification.sites import redirect

LONG = "Fernly is a synthetic live chat widget for small online stores."
APPLICATION = {"@type": "SoftwareApplication", "name": "Fernly"}


@cases(
    ({}, "pass", "HTTP 200"),
    ({"/": redirect("https://getfernly.example/"), "getfernly.example/": home()}, "pass", "getfernly"),
    ({"/": hang_up, "www.fernly.example/": home()}, "weak", "https://fernly.example/ did not"),
    ({"/": redirect("http://www.fernly.example/"), "www.fernly.example/": home()}, "weak", "HTTPS"),
    ({"/": redirect("https://mall.example/brands/f"), "mall.example/brands/f": home()}, "weak", "someone"),
    ({"/": DOWN}, "fail", "HTTP 503"),
    ({"/": WALL}, "fail", "turns robots away"),
    ({"/": html("This domain is for sale.")}, "fail", "parked"),
    ({"/": redirect("/password"), "/password": home()}, "fail", "password"),
    ({"/": (429, {}, "")}, "skipped", "HTTP 429"),
)
def test_reachable(expect, pages, result, evidence):
    expect("reachable", pages, result, evidence)


@cases(({}, "pass", "kB of HTML"), ({"/": DOWN}, "skipped", "HTTP 503"))
def test_fast(expect, pages, result, evidence):
    expect("fast", pages, result, evidence)


@pytest.mark.parametrize(("slow", "result"), [(60, "weak"), (0.04, "fail")])
def test_a_late_homepage_is_not_fast(expect, monkeypatch, slow, result):
    monkeypatch.setattr(homepage, "FAST", 0.02)
    monkeypatch.setattr(homepage, "SLOW", slow)
    expect("fast", {"/": late(0.06, home())}, result, "timed once")


@cases(
    ({"/": html(words(100))}, "pass", "100 words"),
    ({"/": html(words(99))}, "weak", "99 words"),
    ({"/": html(f"<div id=app></div><script>render('{words(300)}')</script>")}, "fail", "0 words"),
    ({"/": WALL}, "skipped", "robots"),
)
def test_no_javascript(expect, pages, result, evidence):
    expect("no_javascript", pages, result, evidence)


@cases(
    ({"/": home(head=f'<META NAME="Description" content="{LONG}">')}, "pass", LONG),
    ({"/": home(head='<meta name="description" content="Welcome">')}, "weak", "7 characters"),
    ({"/": home(head=f'<meta property="og:description" content="{LONG}">')}, "weak", "social"),
    ({"/": html("Hi", f'<meta name="description" content="{LONG}">')}, "weak", "no title"),
    ({"/": home(head='<meta name="description" content=" ">')}, "fail", "no meta description"),
    ({"/": DOWN}, "skipped", "HTTP 503"),
)
def test_description(expect, pages, result, evidence):
    expect("description", pages, result, evidence)


@cases(
    ({"/": home(json_ld(APPLICATION))}, "pass", "SoftwareApplication"),
    ({"/": home(json_ld([{"@graph": [APPLICATION | {"@type": ["schema:Product", 1]}]}]))}, "pass", "Product"),
    ({"/": home(json_ld({"@type": "WebSite", "name": "Fernly"}))}, "weak", "none that names"),
    ({"/": home(json_ld({"@type": "Product"}))}, "weak", "none that names"),
    ({"/": home(json_ld(APPLICATION) + json_ld("{,}"))}, "weak", "1 block could not be read"),
    ({"/": home(json_ld('{"@type": "Product", "name": "Fernly",}'))}, "fail", "1 block could not be read"),
    ({"/": home(json_ld("[" * 100_000))}, "fail", "could not be read"),
    ({"/": home(json_ld("null") + json_ld({"@type": {}}))}, "fail", "no usable"),
    ({"/": home(f"<!-- {json_ld(APPLICATION)} -->")}, "fail", "no usable"),
    ({"/": DOWN}, "skipped", "HTTP 503"),
)
def test_structured_data(expect, pages, result, evidence):
    expect("structured_data", pages, result, evidence)


@pytest.mark.parametrize(("kind", "result"), [("store", "pass"), ("software", "weak")])
def test_an_organization_describes_a_store_but_not_an_application(expect, kind, result):
    pages = {"/": home(json_ld({"@type": "Organization", "name": "Fernly"}))}
    expect("structured_data", pages, result, "Organization", kind=kind)


@pytest.mark.parametrize(
    ("page", "kind", "evidence"),
    [
        ((200, {"powered-by": "Shopify"}, home(link("/pricing"))[2]), "store", "powered-by"),
        (home(head='<link href="/wp-content/plugins/woocommerce/a.css">'), "store", "WooCommerce"),
        (home(link("/cart")), "store", "cart"),
        (home("An app for Shopify stores" + link("/pricing")), "software", "docs or pricing"),
        (home(json_ld(APPLICATION)), "software", "application"),
        (home(), "software", "no sign of a shop"),
        (DOWN, "", "HTTP 503"),
    ],
)
def test_the_kind_is_worked_out_and_explained(report, page, kind, evidence):
    found = report({"/": page}, kind="")
    assert found.kind == kind
    assert evidence in found.kind_evidence
