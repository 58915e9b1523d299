import pytest

from index.models import Assistant
from scans.assistants.retirement import shutdown_note


@pytest.fixture
def doctor(command, simulator, monkeypatch):
    monkeypatch.setattr("shortlist.management.commands.doctor.ensure_database", lambda: None)
    return lambda: command("doctor")


def test_sound_keys_pass_without_a_paid_call_and_googles_terms_are_named(doctor, simulator):
    ran = doctor()
    assert (ran.code, simulator.calls) == (0, [])
    assert "ok    ChatGPT: gpt-6.2-sol" in ran.out
    assert "Google’s terms" in ran.out
    assert "sources are not public" in ran.out


def test_a_rejected_key_says_which_setting_to_mend(doctor, settings):
    settings.VENDOR_KEYS["GEMINI_API_KEY"] = "a-wrong-key-of-some-length"
    ran = doctor()
    (line,) = [line for line in ran.out.splitlines() if line.startswith("FAIL")]
    assert (ran.code, "Check GEMINI_API_KEY" in line, "a-wrong-key" in ran.out) == (1, True, False)


def test_a_retired_model_is_named(doctor):
    Assistant.objects.filter(slug="chatgpt").update(model="gpt-5")
    assert "Choose another model" in doctor().out


def test_no_key_at_all_fails(doctor, settings):
    settings.VENDOR_KEYS = dict.fromkeys(settings.VENDOR_KEYS, "")
    ran = doctor()
    assert (ran.code, "Set OPENAI_API_KEY" in ran.out) == (1, True)


def test_a_broker_that_is_down_is_a_finding(doctor, settings):
    settings.REDIS_URL = "redis://127.0.0.1:1/0"
    assert "FAIL  Broker" in doctor().out


def test_geminis_billing_and_a_skipped_npm_check_are_named(doctor, settings, monkeypatch):
    monkeypatch.setattr("audits.sitecheck.npm_config.registry", lambda: "")
    settings.FETCH_ORIGIN = ""
    settings.SERVICE_URLS = settings.SERVICE_URLS | {"SHORTLIST_NPM_REGISTRY_URL": ""}
    out = doctor().out
    assert "Gemini: Search needs billing" in out
    assert "Set SHORTLIST_NPM_REGISTRY_URL" in out


def test_unsigned_store_checks_are_named(doctor, settings):
    assert "Store checks: they are not signed" in doctor().out
    settings.SITE_URL = "https://shortlist.example"
    assert "not signed" not in doctor().out


def test_a_known_shutdown_date_is_named(doctor, monkeypatch):
    monkeypatch.setattr("scans.assistants.check_model", lambda *facts: shutdown_note(facts[2], "2999-01-31"))
    assert "note  ChatGPT: gpt-6.2-sol: gpt-6.2-sol will be shut down on 2999-01-31" in doctor().out
