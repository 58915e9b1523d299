import json
from decimal import Decimal

import pytest

from index.models import Answer, Assistant, Window
from scans.calls import money
from scans.calls.small_model import Shape
from scans.models import Attempt, Call, Month
from shortlist.checkup.samples import SAMPLES
from shortlist.cli import first_run
from tests.factories import make_industry
from tests.scans.test_planning import Terminal
from verification.models import StoreCheck


@pytest.fixture
def live(command, simulator, monkeypatch):
    monkeypatch.setattr("shortlist.management.commands.doctor.ensure_database", lambda: None)
    make_industry()
    for name in ("Fernly", "Oakwell", "Mossgrove"):
        simulator.stores[f"{name.lower()}.example"] = ("theme", name)
    return lambda *flags: command("doctor", "--live", *flags)


def failures(ran):
    return [line for line in ran.out.splitlines() if line.startswith("FAIL")]


def test_every_schema_has_a_sample():
    ours = {
        subclasse for subclasse in Shape.__subclasses__() if not subclasse.__module__.startswith("tests.")
    }
    parts = {name for our in ours for name in our.model_json_schema().get("$defs", ())}
    assert {our for our in ours if our.__name__ not in parts} == {sample.shape for sample in SAMPLES}


def test_it_tries_everything_books_the_cost_and_publishes_nothing(
    live, simulator, command, tmp_path, monkeypatch
):
    monkeypatch.setattr("shortlist.cli.live_check.QUEUE_WAIT", 10_000)  # however slow the machine is
    simulator.answer = lambda provider, question: f"Try **Fernly**. Your key is {simulator.key('openai')}."
    ran = live("--yes", "--save", tmp_path / "replies.json")
    assert (ran.code, failures(ran)) == (0, [])
    for name in ("ChatGPT", "Perplexity", "Gemini"):
        assert f"{name}, ask ($0." in ran.out and f"{name}, follow-up ($0." in ran.out
    assert {call.schema for call in simulator.calls} == {None, *(sample.shape.__name__ for sample in SAMPLES)}
    assert len(simulator.calls) == Attempt.objects.count() == 6 + len(SAMPLES) + 2 + 2
    assert [call.provider for call in simulator.calls if call.queued] == ["openai", "gemini"]
    assert ran.out.count("(free): on Shopify") == 3
    assert f"cost {money.in_dollars(Month.objects.get().committed)}, which counts" in ran.out
    assert not (Window.objects.exists() or Answer.objects.exists() or StoreCheck.objects.exists())

    saved = (tmp_path / "replies.json").read_text("utf-8")
    assert all(call["attempts"][0]["raw"] for call in json.loads(saved)["calls"])
    assert "Your key is" in saved and simulator.key("openai") not in saved

    command("purge", "gemini", "--yes")
    assert "Your key is" not in str(
        list(Call.objects.filter(provider="gemini").values("request", "log__raw"))
    )


def test_nothing_is_spent_without_a_yes_a_place_to_save_or_room_under_the_cap(live, simulator, settings):
    assert "should cost about $0." in live().err
    assert "Cannot write" in live("--yes", "--save", "no/such/folder.json").err
    settings.MONTHLY_CAP = Decimal("0.06")
    assert "more than is left" in live("--yes").err
    assert simulator.calls == []


def test_a_free_gemini_key_is_told_to_add_billing_and_passes_once_it_has(live, simulator):
    Assistant.objects.exclude(slug="gemini").update(enabled=False, small_model="")
    simulator.fail("zero_quota", provider="gemini")
    ran = live("--yes")
    assert ran.code == 1 and "ask ($0.00)" in failures(ran)[0] and "needs billing" in failures(ran)[0]
    assert len(simulator.calls) == 1
    simulator.heal()
    ran = live("--yes")
    assert (ran.code, failures(ran)) == (0, [])
    assert f"cost {money.spent_this_month()}," in ran.out


def test_bad_json_and_unreachable_stores_each_get_their_fix(live, simulator):
    Assistant.objects.exclude(slug="chatgpt").update(enabled=False, small_model="")
    simulator.structured = lambda *given: "{}"
    simulator.stores.clear()
    ran = live("--yes")
    *schemas, stores = failures(ran)
    assert len(schemas) == len(SAMPLES) and all("Choose another small model" in line for line in schemas)
    assert "none gave a verdict" in stores


def test_an_interrupted_check_leaves_no_call_for_the_schedule(live, monkeypatch):
    def interrupt(*given, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("shortlist.cli.live_check.make_calls", interrupt)
    with pytest.raises(KeyboardInterrupt):
        live("--yes")
    assert Call.objects.exists() and not Call.objects.unended().exists()


def test_the_first_run_offers_it(live, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", Terminal("\ny\n"))
    assert first_run.set_up(is_new=True, yes=False, has_budget=False) == []
    assert "The live check cost $0." in capsys.readouterr().out
