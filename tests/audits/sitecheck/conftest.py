import pytest

from audits.sitecheck import Site, check_sites
from tests.audits.sitecheck.synthetic import HOME, home
from tests.verification.sites import serving


@pytest.fixture
def web(settings, caplog):
    """One loopback server for every site and service. Its npm paths begin with "npm/" and "downloads/"."""
    with serving() as server:
        server.address = f"127.0.0.1:{server.server_port}"
        settings.FETCH_ORIGIN = f"http://{server.address}"
        settings.CONTEXT7_API_KEY = "synthetic-context7-key"
        settings.SERVICE_URLS = settings.SERVICE_URLS | {
            "SHORTLIST_NPM_REGISTRY_URL": f"http://{server.address}/npm",
            "SHORTLIST_NPM_DOWNLOADS_URL": f"http://{server.address}/downloads",
        }
        server.pages[HOME] = home()
        yield server
    assert not caplog.get_records("call"), "a check crashed"


@pytest.fixture
def report(web):
    """Serves these pages ("/path" is Fernly's) and checks the site."""

    def report(pages=None, *, time_limit=30, **site):
        for address, reply in (pages or {}).items():
            if address.startswith(("npm/", "downloads/")):
                address = f"{web.address}/{address}"
            web.pages[f"fernly.example{address}" if address.startswith("/") else address] = reply
        site = {
            "domain": "fernly.example",
            "name": "Fernly",
            "kind": "software",
            "category": "live chat",
        } | site
        [found] = check_sites([Site(**site)], web.fetcher(), time_limit=time_limit)
        for check in found.checks:
            assert check.evidence
            assert check.result == "skipped" or bool(check.fix) == (check.result != "pass")
        return found

    return report


@pytest.fixture
def checks(report):
    return lambda pages=None, **site: {check.id: check for check in report(pages, **site).checks}


@pytest.fixture
def expect(checks):
    """Asserts one check's result, and that its evidence holds these words."""

    def expect(name, pages, result, evidence, **site):
        check = checks(pages, **site)[name]
        assert (check.result, evidence in check.evidence) == (result, True), check

    return expect
