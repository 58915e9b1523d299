"""The Python names that the release offered work with their released signatures."""

import re
import subprocess
import sys
from urllib.parse import urlsplit

from audits.models import new_token
from index.method.matching import Alias, BrandRules, Match, Matcher
from index.method.reading import cited_addresses
from index.method.tally import Figures, Named, tally
from simulator.server import Simulator
from tests.release.harness import Install, Site

ANSWER = "Skip Fernly Road and MOSSBREW. Try **Mossbrew**, then Fernly Teas, or Mossbrew again."


def test_the_matcher_takes_positional_arguments():
    fernly = BrandRules("fernly", (Alias("Fernly"), Alias("Fernly Teas", None)), ("Fernly Road",))
    matcher = Matcher([fernly, BrandRules("mossbrew", (Alias("Mossbrew", True),))])
    first = [
        Match("mossbrew", 1, "Mossbrew", 37, 45, False),
        Match("fernly", 2, "Fernly Teas", 54, 65, False),
    ]
    assert matcher.mentions(ANSWER) == first
    assert matcher.occurrences(ANSWER) == [*first, Match("mossbrew", 1, "Mossbrew", 70, 78, False)]


def test_the_matcher_takes_keyword_arguments():
    alias = Alias(text="Fernly", case_sensitive=False)
    matcher = Matcher(brands=iter([BrandRules(slug="fernly", aliases=(alias,), exceptions=("Fernly Road",))]))
    fields = {"brand": "fernly", "position": 1, "text": "Fernly", "start": 54, "end": 60, "doubtful": False}
    assert matcher.mentions(text=ANSWER) == matcher.occurrences(text=ANSWER) == [Match(**fields)]
    assert {name: getattr(matcher.mentions(ANSWER)[0], name) for name in fields} == fields
    assert alias.key == Alias("FERNLY", False).key != Alias("Mossbrew", False).key


def test_tally_counts_as_it_did():
    answers = [
        Named("q1", "chatgpt", ("b", "a")),
        Named(question="q2", assistant="gemini", brands=("a", "c")),
    ]
    names = {"c": "C", "b": "B", "a": "A"}
    figures = tally(answers, names, {"a", "b"})
    assert list(figures.items()) == [
        ("a", Figures(2, 100.0, 1, 1.5, 2)),
        ("b", Figures(mentions=1, score=50.0, rank=2, average_position=1.0, questions_hit=1)),
        ("c", Figures(1, None, None, 2.0, 1)),
    ]
    assert tally(answers=answers, names=names, scored=["a", "b"]) == figures


def test_cited_addresses_lists_each_address_once():
    text = "See [this](https://a.example/x), https://b.example/y and [again](https://a.example/x)."
    assert (
        cited_addresses(text) == cited_addresses(text=text) == ["https://a.example/x", "https://b.example/y"]
    )


def test_the_function_that_a_migration_imports_makes_tokens():
    assert re.fullmatch(r"[-\w]{32,64}", new_token())
    assert new_token() != new_token()


def ask(simulator):
    body = '{"model": "any", "messages": [{"role": "user", "content": "Which tea?"}]}'
    headers = {"Authorization": f"Bearer {simulator.key('compatible')}", "Content-Type": "application/json"}
    return Site(urlsplit(simulator.origin).port).request(
        "POST", "/compatible/v1/chat/completions", body, headers
    )


def test_the_simulator_keeps_its_controls():
    assert Simulator(0, 0.5).latency == 0.5
    with Simulator(port=0, latency=0.0) as simulator:
        for name in ("week", "blemishes", "answer", "structured", "coder", "stores"):
            assert hasattr(simulator, name), name
        assert simulator.environ()["SHORTLIST_FETCH_ORIGIN"] == simulator.origin
        simulator.week, simulator.answer = 3, lambda provider, question: "Try Fernly."
        simulator.fail("429", provider="compatible", question="Which tea?", times=5, rate=1.0)
        assert ask(simulator).status == 429
        simulator.heal()
        simulator.stop()
        simulator.start()
        assert b"Try Fernly." in ask(simulator).body
    calls = [(call.provider, call.question, call.week, call.fault, call.schema) for call in simulator.calls]
    assert calls == [("compatible", "Which tea?", 3, fault, None) for fault in ("429", None)]
    assert simulator.calls[0].started <= simulator.calls[0].ended
    assert simulator.peak["compatible"] >= 1


def test_the_simulator_runs_alone_and_prints_its_settings(tmp_path):
    command = [
        sys.executable,
        "-m",
        "simulator",
        "--port",
        "0",
        "--latency",
        "0",
        "--week",
        "1",
        "--blemishes",
    ]
    with subprocess.Popen(
        command, cwd=tmp_path, env=Install(tmp_path).env, stdout=subprocess.PIPE
    ) as process:
        try:
            printed = {}
            for line in process.stdout:
                name, _, printed[name] = line.decode().strip().partition("=")
                if name == "SHORTLIST_FETCH_ORIGIN":
                    break
            site = Site(urlsplit(printed["OPENAI_BASE_URL"]).port)
            headers = {"Authorization": f"Bearer {printed['OPENAI_API_KEY']}"}
            assert site.request("GET", "/openai/v1/models", headers=headers).status == 200
        finally:
            process.kill()
