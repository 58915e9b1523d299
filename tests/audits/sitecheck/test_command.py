import json

import pytest

from audits.sitecheck import CHECKS, Site, check_sites
from simulator import sites, world
from simulator.server import Simulator
from verification import stores


@pytest.fixture
def simulated(db, settings):
    with Simulator() as running:
        given = running.service_environ()
        settings.FETCH_ORIGIN, settings.CONTEXT7_API_KEY = running.origin, given["CONTEXT7_API_KEY"]
        settings.SERVICE_URLS = {name: given.get(name, "") for name in settings.SERVICE_URLS}
        yield running


@pytest.mark.parametrize(("kind", "count"), [("software", 19), ("store", 15)])
def test_each_check_of_a_kind_has_its_own_id_and_effect(kind, count):
    own = [check for check in CHECKS if check.only_for in ("", kind)]
    assert len({check.id for check in own}) == len({check.effect for check in own}) == count


def test_the_simulated_widgets_differ_and_the_audited_one_has_the_most_faults(simulated):
    wanted = [Site(widget.domain, widget.name, category=sites.CATEGORY) for widget in sites.WIDGETS]
    found = check_sites(wanted, stores.fetcher())
    assert [(each.kind, each.passed, each.checks_run) for each in found] == [
        ("software", 5, 19),
        ("software", 19, 19),
        ("software", 15, 18),
        ("software", 10, 18),
    ]


def test_the_simulated_stores_differ_and_skip_what_is_for_software(simulated):
    domains = [domain for domain, (kind, _) in world.stores().items() if kind in ("theme", "headless")][:12]
    found = check_sites(map(Site, domains), stores.fetcher())
    assert {each.kind for each in found} == {"store"}
    assert max(each.checks_run for each in found) == 15
    assert len({tuple(check.result for check in each.checks) for each in found}) >= 6
    assert all("is a store" in check.evidence for check in found[0].checks[8:19])


def test_the_command_prints_each_check_with_its_fix(command, simulated):
    ran = command("sitecheck", "https://www.ParloChat.example/", "--kind", "store")
    assert ran.out.startswith("parlochat.example: 3 of 11 checks passed, 4 skipped.\nKind: store.\n")
    assert "npm_package" not in ran.out
    assert "fail     ai_crawlers" in ran.out
    assert "Fix: In https://parlochat.example/robots.txt" in ran.out


@pytest.mark.parametrize(("domain", "cause"), [(" ", "cannot be empty"), ("me@fernly.example", "email")])
def test_the_command_refuses_what_is_no_domain(command, web, domain, cause):
    ran = command("sitecheck", domain)
    assert (ran.code, cause in ran.err, web.asked) == (1, True, [])


def test_the_command_needs_no_key_and_writes_nothing(shell, web):
    ran = shell(
        "sitecheck", "fernly.example", "--format", "json", SHORTLIST_FETCH_ORIGIN=f"http://{web.address}"
    )
    found = json.loads(ran.out)
    assert (found["domain"], found["kind"], found["simulated"]) == ("fernly.example", "software", False)
    assert (found["passed"], found["counted"]) == (4, 13)
    assert [list(check) for check in found["checks"]] == [["id", "result", "evidence", "fix"]] * 19
    assert list(shell.folder.iterdir()) == []


def test_the_demo_says_that_it_is_simulated_and_uses_its_own_services(shell, web):
    outside = dict.fromkeys(("SHORTLIST_MCP_REGISTRY_URL", "npm_config_registry"), f"http://{web.address}")
    ran = shell(
        "sitecheck", "chatterwick.example", "--demo", "--category", "chat", CONTEXT7_API_KEY="x", **outside
    )
    assert ran.out.startswith("chatterwick.example (simulated): 19 of 19 checks passed")
    assert web.asked == []
