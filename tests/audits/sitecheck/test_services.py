import logging
import os

import pytest

from audits.sitecheck import npm_config
from audits.sitecheck.services import npm_check_advice
from shortlist.demo import OUTSIDE
from shortlist.logs import SecretHidingFormatter
from tests.audits.sitecheck.synthetic import data
from tests.verification.sites import redirect, serving

NOTHING = {"npm/-/v1/search": data({"objects": []})}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder, home and PATH with nothing of this machine's npm in them."""
    for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_registry_is_found_in_npms_own_order(folder, monkeypatch):
    assert npm_config.registry() == ""
    (folder / "npm").write_text(
        '#!/bin/sh\n[ "$*" = "config get registry" ] && echo https://command.example/\n'
    )
    (folder / "npm").chmod(0o700)
    assert npm_config.registry() == "https://command.example"
    (folder / "home/.npmrc").write_text(
        "@a:registry=https://scope.example\nregistry = 'https://user.example'\n"
    )
    assert npm_config.registry() == "https://user.example"
    monkeypatch.setenv("MIRROR", "folder.example")
    (folder / ".npmrc").write_text("registry=https://${MIRROR}/npm/\n; registry=https://old.example\n")
    assert npm_config.registry() == "https://folder.example/npm"
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "https://variable.example")
    assert npm_config.registry() == "https://variable.example"
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "undefined")
    assert npm_config.registry() == ""


@pytest.mark.parametrize(
    ("registry", "downloads"),
    [
        ("https://registry.packages.example", "https://api.packages.example"),
        ("https://registry.corp.packages.example", ""),
        ("https://registry.packages.example/npm", ""),
        ("https://registry.packages.example:8443", ""),
        ("http://registry.packages.example", ""),
        ("https://mirror.example", ""),
    ],
)
def test_the_downloads_url_is_derived_only_from_a_plain_public_one(registry, downloads):
    assert npm_config.downloads_url(registry) == downloads


@pytest.mark.parametrize(
    ("origin", "simulated", "result", "evidence"),
    [
        (False, False, "fail", "found none"),
        (True, False, "skipped", "no URL"),
        (False, True, "skipped", "no URL"),
    ],
)
def test_npms_configuration_stands_in_for_the_setting_but_never_in_a_simulated_run(
    expect, web, folder, settings, origin, simulated, result, evidence
):
    (folder / ".npmrc").write_text(f"registry=http://{web.address}/npm/")
    settings.SERVICE_URLS = dict.fromkeys(settings.SERVICE_URLS, "")
    settings.FETCH_ORIGIN, settings.SIMULATED = settings.FETCH_ORIGIN if origin else "", simulated
    expect("npm_package", NOTHING, result, evidence)


def test_a_configured_address_may_be_private_and_hold_a_password(checks, settings):
    with serving() as mirror:
        host = f"127.0.0.1:{mirror.server_port}"
        mirror.pages[f"{host}/mcp/v0.1/servers"] = redirect("/moved")
        mirror.pages[f"{host}/moved"] = data({"servers": [{"server": {"name": "example.fernly/mcp"}}]})
        settings.SERVICE_URLS["SHORTLIST_MCP_REGISTRY_URL"] = f"http://me:secret@{host}/mcp"
        assert checks()["mcp_server"].result == "pass"
        assert [request.headers["authorization"] for request in mirror.requests] == ["Basic bWU6c2VjcmV0"] * 2


def test_the_trust_does_not_follow_a_redirect_to_another_origin(expect):
    with serving() as other:
        pages = {"npm/-/v1/search": redirect(f"http://127.0.0.1:{other.server_port}/")}
        expect("npm_package", pages, "skipped", "redirects")
        assert other.asked == []


def test_the_log_hides_the_context7_key(settings):
    settings.CONTEXT7_API_KEY = "synthetic-context7-key"
    record = logging.makeLogRecord({"msg": "sent Bearer synthetic-context7-key"})
    assert SecretHidingFormatter().format(record).endswith("sent Bearer [hidden]")


def test_the_demo_takes_no_key_or_address_from_outside(settings):
    names = (*settings.SERVICE_URLS, "CONTEXT7_API_KEY", "NPM_CONFIG_REGISTRY")
    assert [name for name in names if not name.startswith(OUTSIDE)] == []


def test_without_npm_the_advice_names_the_setting(folder, settings, monkeypatch):
    settings.FETCH_ORIGIN = ""
    settings.SERVICE_URLS = settings.SERVICE_URLS | {"SHORTLIST_NPM_REGISTRY_URL": ""}
    assert "Set SHORTLIST_NPM_REGISTRY_URL" in npm_check_advice()
    (folder / ".npmrc").write_text("registry=https://mirror.example\n")
    assert npm_check_advice() == ""
    (folder / ".npmrc").unlink()
    settings.SERVICE_URLS["SHORTLIST_NPM_REGISTRY_URL"] = "https://mirror.example"
    assert npm_check_advice() == ""
