"""Real recorded replies, replayed through the real SDKs."""

import json
import re
from decimal import Decimal

import pytest

from scans.assistants import Fault, Usage
from scans.assistants.anthropic import MAX_ROUNDS
from tests.data import shared

WIRE = shared("wire")
# The table that comes with the recordings: file, searched, cited, reported model, first 60 characters.
EXPECTED = {
    row[0]: row[1:]
    for row in re.findall(
        r"^\| (\S+\.json) \| (yes|no|–) \| (\S+) \| (\S+) \| (.+) \|$",
        (WIRE / "SOURCES.md").read_text(encoding="utf-8"),
        re.MULTILINE,
    )
}
ANSWERS = [name for name, row in EXPECTED.items() if row[3].startswith("`")]
FAILURES = {
    "openai/error_insufficient_quota.json": (429, Fault.NO_CREDIT),
    "perplexity/error_401.json": (401, Fault.BAD_KEY),
    "anthropic/error_400.json": (400, Fault.BAD_REQUEST),
    "gemini/generate_safety_stop.json": (200, Fault.REFUSAL),
    "anthropic/pause_turn_1.json": (200, Fault.INCOMPLETE),
}


def recording(name):
    return json.loads((WIRE / name).read_bytes())


def replay(vendor, name):
    return vendor.reply((WIRE / name).read_bytes()).ask(name.split("/")[0])


def test_every_recording_is_covered():
    assert {path.relative_to(WIRE).as_posix() for path in WIRE.glob("*/*.json")} == {*ANSWERS, *FAILURES}


@pytest.mark.parametrize("name", ANSWERS)
def test_recorded_answer(vendor, name):
    searched, cited, model, start = EXPECTED[name]
    reply = replay(vendor, name)
    assert (reply.searched, len(reply.citations), reply.model) == (searched == "yes", int(cited), model)
    assert reply.text[:60] == json.loads(start.strip("`"))
    assert bool(reply.queries) == reply.searched
    assert reply.raw == recording(name)
    assert len(vendor.received) == 1


@pytest.mark.parametrize("name", FAILURES)
def test_recorded_failure(vendor, name):
    status, fault = FAILURES[name]
    error = vendor.reply(recording(name), status).error(name.split("/")[0])
    assert error.fault == fault
    assert error.model == EXPECTED[name][2].strip("–")


@pytest.mark.parametrize(
    ("name", "usage"),
    [
        ("openai/web_search_sources.json", Usage(19681, 3712, 3773, 1)),
        ("openai/web_search_final_phase.json", Usage(8576, 0, 52, 1, cache_write_tokens=4418)),
        ("perplexity/agent_preset_search.json", Usage(3007, 1780, 36, 1, Decimal("0.00119"))),
        ("gemini/interactions_search.json", Usage(22, 0, 973 + 249, 2)),
        ("gemini/generate_grounded.json", Usage(17, 0, 201 + 213, 1)),
        ("anthropic/web_search_narration.json", Usage(27118, 0, 600, 2)),
    ],
)
def test_recorded_usage(vendor, name, usage):
    assert replay(vendor, name).usage == usage


def test_gemini_sources_are_never_credited_to_google(vendor):
    reply = replay(vendor, "gemini/generate_grounded.json")
    assert [citation.domain for citation in reply.citations] == ["", "weather.gov", "wunderground.com"]


def test_a_paused_turn_is_resumed_and_both_rounds_are_counted(vendor):
    first, second = recording("anthropic/pause_turn_1.json"), recording("anthropic/pause_turn_2.json")
    reply = vendor.reply(first).reply(second).ask("anthropic")
    assert reply.text.startswith("Perfect! All 15 searches")
    assert len(reply.citations) == reply.usage.searches == 15
    assert reply.usage.input_tokens == first["usage"]["input_tokens"] + second["usage"]["input_tokens"]
    assert reply.raw == {"rounds": [first, second]}
    assert vendor.received[1].body["messages"][1:] == [{"role": "assistant", "content": first["content"]}]


def test_a_turn_that_keeps_pausing_is_given_up(vendor):
    paused = recording("anthropic/pause_turn_1.json")
    error = vendor.reply(paused).error("anthropic")
    assert len(vendor.received) == MAX_ROUNDS
    assert error.usage.output_tokens == MAX_ROUNDS * paused["usage"]["output_tokens"]


def test_a_failed_second_round_still_reports_the_cost_of_the_first(vendor):
    paused = recording("anthropic/pause_turn_1.json")
    error = vendor.reply(paused).reply({}, 529).error("anthropic")
    assert (error.fault, error.usage.input_tokens) == (Fault.SERVER, paused["usage"]["input_tokens"])
