import json
from collections import Counter

import pytest
from django.db import connection

from index.models import Answer, Assistant, Window
from scans import settling
from scans.models import Alert, Attempt, Batch, Call

FIRST, SECOND = "Which tea suits need 1?", "Which tea suits need 2?"


def asked(simulator):
    return Counter(call.provider for call in simulator.calls)


def exported(command):
    return json.loads(command("export", "teas").out)


def test_a_scan_checks_stores_asks_each_question_once_and_publishes(teas, simulator, command):
    teas()
    ran = command("scan", "teas", "--yes")
    data = exported(command)
    assert ran.code == 0
    assert "Fernly" in ran.out
    assert ran.out.endswith(f"/industries/teas/{data['window']}/\n")
    assert "Asking: 15 of 15" in ran.err
    assert len({(call.provider, call.question) for call in simulator.calls}) == len(simulator.calls) == 15
    assert [(row["brand"], row["score"]) for row in data["ranking"]] == [
        ("Fernly", 100.0),
        ("Mossgrove", 0.0),
    ]
    assert data["not_on_shopify"] == [{"brand": "Oakwell", "slug": "oakwell", "mentions": 15}]
    assert all(
        answer.raw and answer.model and answer.usage and answer.searched is not None
        for answer in Answer.objects.all()
    )


def test_assistants_are_asked_side_by_side_each_within_its_concurrency(
    teas, simulator, command, transactional_db
):
    teas(8)
    Assistant.objects.update(concurrency=3)
    simulator.latency = 0.4
    command("scan", "teas", "--yes")
    assert simulator.peak == {"openai": 3, "perplexity": 3, "gemini": 3}
    assert len({call.provider for call in simulator.calls[:12]}) > 1


def test_a_rate_limit_spaces_the_calls(teas, simulator, command):
    teas(4)
    Assistant.objects.update(rate=300)
    command("scan", "teas", "--yes", "--assistants", "chatgpt")
    starts = sorted(Attempt.objects.values_list("started_at", flat=True))
    assert (starts[-1] - starts[0]).total_seconds() >= 0.6
    assert min(attempt.ended_at - attempt.started_at for attempt in Attempt.objects.all()).total_seconds() > 0


@pytest.mark.parametrize(("typed", "calls"), [("", 0), ("n\n", 0), ("y\n", 15)])
def test_nothing_is_spent_without_a_yes(teas, simulator, command, typed, calls):
    teas()
    ran = command("scan", "teas", typed=typed)
    assert "15 requests, estimated at $" in ran.err
    assert (len(simulator.calls), Window.objects.count(), ran.code) == (calls, bool(calls), 0 if calls else 1)


@pytest.mark.parametrize("fault", ["500", "drop", "html", "429"])
def test_an_ask_that_got_no_reply_is_tried_again(teas, simulator, command, fault):
    teas()
    simulator.fail(fault, provider="openai", question=FIRST, times=1)
    command("scan", "teas", "--yes")
    assert (len(simulator.calls), exported(command)["answers"], exported(command)["errors"]) == (16, 15, 0)


def test_retry_after_is_obeyed(teas, simulator, command):
    teas(1)
    simulator.fail("429", times=1)
    command("scan", "teas", "--yes", "--assistants", "chatgpt")
    first, second = simulator.calls
    assert second.started - first.started >= 1


@pytest.mark.parametrize("fault", ["refusal", "incomplete"])
def test_a_refusal_or_cut_off_reply_is_final_and_outside_the_denominator(teas, simulator, command, fault):
    teas()
    simulator.fail(fault, question=FIRST)
    command("scan", "teas", "--yes")
    data = exported(command)
    assert (len(simulator.calls), data["answers"], data["errors"], data["ranking"][0]["score"]) == (
        15,
        12,
        3,
        100.0,
    )
    assert all(attempt.raw for attempt in Attempt.objects.exclude(fault=""))


def test_a_refusal_that_the_api_does_not_flag_is_final_too(teas, simulator, command):
    teas()
    replies = {
        FIRST: "I'm sorry, but I can't help with that.",
        SECOND: "I can't give advice. Some like Fernly.",
    }
    simulator.answer = lambda provider, question: replies.get(question, f"Try Fernly. You asked: {question}")
    command("scan", "teas", "--yes")
    data = exported(command)
    assert (len(simulator.calls), data["answers"], data["errors"]) == (15, 12, 3)
    assert data["ranking"][0]["score"] == 100.0
    refused = Attempt.objects.filter(fault="refusal", call__fault="refusal")
    assert [bool(attempt.raw and attempt.cost) for attempt in refused] == [True] * 3


def test_time_outs_are_counted_apart_from_errors(teas, simulator, command, settings):
    teas()
    settings.CALL_ATTEMPTS, settings.CALL_TIMEOUT = 1, 3
    simulator.fail("hang", provider="gemini", question=FIRST)
    simulator.fail("500", provider="openai", question=FIRST)
    command("scan", "teas", "--yes")
    counts = {
        assistant["slug"]: (assistant["answers"], assistant["errors"], assistant["timeouts"])
        for assistant in exported(command)["assistants"]
    }
    assert counts == {"chatgpt": (4, 1, 0), "perplexity": (5, 0, 0), "gemini": (4, 0, 1)}


def test_when_all_gemini_asks_fail_staff_may_publish_24_of_60(teas, simulator, command, settings):
    teas(30)
    settings.CALL_ATTEMPTS = 1
    simulator.answer = lambda provider, question: (
        f"{question} {'Fernly.' if int(question[21:-1]) <= 12 else 'Any will do.'}"
    )
    simulator.fail("500", provider="gemini")
    held = command("scan", "teas", "--yes")
    assert held.code == 1
    assert "is held. Gemini answered 0 of 30 questions." in held.err
    assert command("export", "teas").code == 1
    assert "is held" in Alert.objects.get().subject

    assert command("scan", "teas", "--publish", "--notice", "Gemini was down.").code == 0
    data = exported(command)
    fernly = data["ranking"][0]
    assert (fernly["mentions"], data["answers"], fernly["score"], data["errors"]) == (24, 60, 40.0, 30)
    assert fernly["by_assistant"]["gemini"]["score"] is None
    assert (
        data["notices"][0]["text"]
        == "Published incomplete. Gemini answered 0 of 30 questions. Gemini was down."
    )


def test_resuming_twice_asks_only_the_two_that_are_missing(teas, simulator, command, settings):
    teas(10)
    settings.HOLD_BELOW, settings.CALL_ATTEMPTS = 100, 2
    simulator.fail("500", provider="openai", question=FIRST)
    simulator.fail("500", provider="openai", question=SECOND)
    command("scan", "teas", "--yes")
    assert Answer.objects.count() == 28
    simulator.calls.clear()
    command("scan", "teas", "--yes")
    command("scan", "teas", "--yes")
    assert Counter(call.question for call in simulator.calls) == {FIRST: 4, SECOND: 4}
    assert Window.objects.get().status == "held"


def test_while_one_provider_is_down_the_others_are_asked_once(teas, simulator, command, settings):
    teas()
    command("scan", "teas", "--yes")
    first = exported(command)
    simulator.calls.clear()
    simulator.fail("500", provider="perplexity")
    command("scan", "teas", "--yes")
    assert exported(command) == first
    simulator.heal()
    assert command("scan", "teas", "--yes").code == 0
    assert asked(simulator) == {"openai": 5, "gemini": 5, "perplexity": 5 * settings.CALL_ATTEMPTS + 5}
    assert (exported(command)["previous"], exported(command)["answers"]) == (first["window"], 15)


def test_a_retry_never_asks_a_refusal_again(teas, simulator, command):
    teas(2)
    simulator.fail("refusal", provider="openai", question=FIRST)
    command("scan", "teas", "--yes")
    simulator.heal()
    assert command("scan", "teas", "--yes").code == 1
    assert len(simulator.calls) == 6


@pytest.mark.parametrize(
    ("fault", "advice"),
    [("bad_key", "OPENAI_API_KEY"), ("no_credit", "Add credit"), ("no_model", "another model")],
)
def test_an_assistant_is_paused_at_its_first_such_reply(teas, simulator, command, fault, advice):
    teas()
    Assistant.objects.update(concurrency=1)
    simulator.fail(fault, provider="openai")
    ran = command("scan", "teas", "--yes")
    assert asked(simulator) == {"openai": 1, "perplexity": 5, "gemini": 5}
    assert ran.err.count(advice) == 1
    assert simulator.key("openai") not in ran.err
    assert Alert.objects.filter(subject="ChatGPT is paused").count() == 1
    simulator.heal()
    assert command("scan", "--all", "--retry", "--yes").code == 0
    assert asked(simulator) == {"openai": 6, "perplexity": 5, "gemini": 5}


def test_an_abandoned_window_shows_nowhere_and_frees_the_industry(teas, simulator, command):
    teas()
    simulator.fail("refusal")
    command("scan", "teas", "--yes")
    assert "no answers to publish" in command("scan", "teas", "--publish").err
    assert "is abandoned" in command("scan", "teas", "--abandon").out
    simulator.heal()
    command("scan", "teas", "--yes")
    assert (exported(command)["previous"], Window.objects.count()) == (None, 2)


def test_a_scan_works_only_on_its_own_windows(teas, simulator, command):
    teas(), teas(slug="soaps")
    command("scan", "soaps", "--yes", "--budget", "0")
    Call.objects.update(due_at="2020-01-01T00:00Z")
    Batch.objects.update(cap=10, stopped_by="")
    command("scan", "teas", "--yes")
    assert len(simulator.calls) == 15


def test_a_first_window_takes_the_assistants_with_keys_and_a_later_one_keeps_them(teas, command, settings):
    teas()
    settings.VENDOR_KEYS["GEMINI_API_KEY"] = ""
    command("scan", "teas", "--yes")
    assert [assistant["slug"] for assistant in exported(command)["assistants"]] == ["chatgpt", "perplexity"]

    settings.VENDOR_KEYS["OPENAI_API_KEY"] = ""
    assert "OPENAI_API_KEY is not set" in command("scan", "teas", "--yes").err
    assert "needs OPENAI_API_KEY" in command("scan", "teas", "--dry-run", "--assistants", "chatgpt").err
    assert command("scan", "teas", "--dry-run", "--assistants", "perplexity").code == 0
    Assistant.objects.filter(slug="chatgpt").update(enabled=False)
    assert command("scan", "teas", "--dry-run").code == 0


def test_an_assistant_named_twice_is_asked_once(teas, command):
    teas()
    assert command("scan", "teas", "--assistants", "ChatGPT,chatgpt", "--yes").code == 0
    assert [assistant["slug"] for assistant in exported(command)["assistants"]] == ["chatgpt"]


def test_no_key_is_one_clear_message(teas, command, settings):
    teas()
    settings.VENDOR_KEYS = dict.fromkeys(settings.VENDOR_KEYS, "")
    assert command("scan", "teas", "--yes").err == (
        "Error: No assistant has a key. Set OPENAI_API_KEY or PERPLEXITY_API_KEY or GEMINI_API_KEY,"
        " in the environment or in .env.\n"
    )


def test_nothing_is_asked_when_no_store_could_be_checked(teas, simulator, command):
    teas()
    simulator.stores.clear()
    assert "No store of teas could be checked" in command("scan", "teas", "--yes").err
    assert (simulator.calls, Window.objects.count()) == ([], 0)


def test_search_can_be_switched_off(teas, command):
    teas()
    Assistant.objects.update(search=False)
    command("scan", "teas", "--yes")
    assert [assistant["searched"] for assistant in exported(command)["assistants"]] == [0, 0, 0]


def test_links_in_the_text_are_kept_as_citations(teas, simulator, command):
    teas(1)
    simulator.answer = lambda provider, question: (
        f"{question} Fernly ([review](https://leaves.example/best))."
    )
    command("scan", "teas", "--yes", "--assistants", "chatgpt")
    assert "leaves.example" in [citation["domain"] for citation in Answer.objects.get().citations]


@pytest.mark.timeout(120)
def test_a_window_that_cannot_be_published_ends_the_command_and_loses_nothing(
    teas, simulator, command, monkeypatch
):
    def broken(**facts):
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM missing_table")  # on SQLite, of the same class as an outage

    teas(1)
    with monkeypatch.context() as patch:
        patch.setattr(settling, "publish", broken)
        ran = command("scan", "teas", "--yes")
    assert ran.code == 1 and "Its replies are stored" in ran.err
    assert command("scan", "teas", "--yes").code == 0
    assert (len(simulator.calls), Window.objects.get().answer_count) == (3, 3)
