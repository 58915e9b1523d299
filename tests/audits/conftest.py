import pytest

from audits.drivers import DRIVERS


@pytest.fixture
def all_keys(simulator, settings, monkeypatch):
    """The simulator with Claude too, and one request for each mode."""
    settings.VENDOR_KEYS = settings.VENDOR_KEYS | {"ANTHROPIC_API_KEY": simulator.key("anthropic")}
    settings.VENDOR_URLS = settings.VENDOR_URLS | {"ANTHROPIC_BASE_URL": f"{simulator.origin}/anthropic"}
    settings.AUDIT_REQUESTS = 1
    monkeypatch.delitem(DRIVERS, "coding")  # coding agents have tests of their own
    return simulator


@pytest.fixture
def only_keys(all_keys, settings, monkeypatch):
    """Keeps the keys of the named vendors. It leaves out the site check, which has tests of its own."""

    def keep(*vendors, sites=False):
        keys = settings.VENDOR_KEYS.items()
        settings.VENDOR_KEYS = {name: key * name.lower().startswith(vendors) for name, key in keys}
        if not sites:
            monkeypatch.setattr("audits.closing.sites_to_check", lambda audit: [])
        return all_keys

    return keep
