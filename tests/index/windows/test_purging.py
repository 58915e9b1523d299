import json
from datetime import timedelta

import pytest

from index.method.verify import verify
from index.models import Answer, Assistant
from index.windows.bundles import bundle_json
from index.windows.exports import window_json
from index.windows.publishing import publish
from scans.models import Attempt, Batch, Call
from tests.factories import FIRST_DAY, make_industry, make_window

TEXTS = {"chatgpt": ["Fernly is lovely.", "Oakwell."], "perplexity": ["Mossgrove."]}
KEPT = {
    "citations": [{"url": "https://blog.example/", "title": "", "domain": "blog.example"}],
    "raw": {"a": 1},
}


@pytest.fixture
def windows(db):
    teas = make_industry()
    return [make_window(teas, TEXTS, **KEPT) for _ in range(2)]


def attempt(slug, window, at=FIRST_DAY):
    batch, _ = Batch.objects.get_or_create(purpose="scan", window=window, cap=1)
    assistant = Assistant.objects.get(slug=slug)
    call = Call.objects.create(
        batch=batch, key=f"{slug}{at}", assistant=assistant, request={}, attempt_limit=1
    )
    return Attempt.objects.create(call=call, number=1, started_at=at, reserved=0, raw={"cut": "off"}).pk


def test_a_purge_erases_one_assistant_and_keeps_hashes_and_figures(command, windows):
    figures, hashes = window_json(windows[1]), set(Answer.objects.values_list("id", "sha256"))
    assert command("purge", "chatgpt", "--yes").out == "Purged 4 answers and 0 other attempts of ChatGPT.\n"
    left = Answer.objects.order_by("member__slug").values_list("text", "citations", "raw")
    assert list(left) == [("", [], None)] * 4 + [("Mossgrove.", *KEPT.values())] * 2
    assert (window_json(windows[1]), set(Answer.objects.values_list("id", "sha256"))) == (figures, hashes)
    bundle = bundle_json(windows[1], private=True)
    report = verify(bundle.encode())
    assert (report.differences, report.withheld) == ([], [(1, "chatgpt"), (2, "chatgpt")])
    assert [mention["text"] for mention in json.loads(bundle)["mentions"]] == [None, "Mossgrove", None]
    assert "nothing to purge" in command("purge", "chatgpt").out


def test_before_spares_that_day_and_later_in_answers_and_attempts(command, windows):
    attempt("chatgpt", windows[0])
    attempt("chatgpt", None)
    later = FIRST_DAY + timedelta(weeks=1)
    spared = {
        attempt("chatgpt", windows[1]),
        attempt("perplexity", windows[0]),
        attempt("chatgpt", None, later),
    }
    assert command("purge", "chatgpt", "--before", "2026-03-09", typed="y\n").code == 0
    assert {answer.window for answer in Answer.objects.filter(text="")} == {windows[0]}
    assert set(Attempt.objects.filter(raw__isnull=False).values_list("pk", flat=True)) == spared


def test_an_unfinished_window_keeps_the_text_that_it_has_yet_to_count(command, windows):
    running = make_window(windows[0].industry, TEXTS, published=False)
    assert "teas/2026-03-16 is unfinished" in command("purge", "chatgpt", "--yes").err
    assert publish(window=running).results.get(entry__slug="fernly").mentions == 1


@pytest.mark.parametrize(
    ("assistant", "typed", "message"),
    [
        ("chatgpt", "", "Not confirmed"),
        ("chatgpt", "n\n", "Not confirmed"),
        ("bard", "y\n", "There are: chatgpt"),
    ],
)
def test_nothing_is_erased_unconfirmed_or_by_a_wrong_name(command, windows, assistant, typed, message):
    ran = command("purge", assistant, typed=typed)
    assert ran.code == 1
    assert message in ran.err
    assert not Answer.objects.filter(text="").exists()
