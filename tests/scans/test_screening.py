"""Replies that come with HTTP 200 but are not answers, and a clock that is wrong."""

import json
from dataclasses import replace
from decimal import Decimal
from http.server import BaseHTTPRequestHandler

import pytest
from django.utils import timezone

from index.errors import UserError
from index.method.verify import verify
from index.models import Assistant, Window
from index.windows import habits, publishing
from index.windows.bundles import bundle_json
from index.windows.withdrawing import withdraw
from scans import screening, settling
from scans.models import Alert, Attempt
from tests.data import shared
from tests.scans.unattended import CANNED, DAY, HOUR, WEEK

SPANISH = "Lo siento, no puedo ayudar con eso."


@pytest.fixture
def vendors(world, monkeypatch):
    """Schedules an industry. `vendors(change)` passes each reply through `change(provider, question, reply)`."""
    world.schedule(questions=10)

    def install(change):
        def ask(provider, credentials, request):
            return change(provider, request.turns[-1].text, world.ask(provider, credentials, request))

        monkeypatch.setattr("scans.assistants.ask", ask)

    return install


def saying(text, *providers):
    def change(provider, question, reply):
        said = text.format(question)
        return replace(reply, text=said, raw={"text": said}) if provider in providers else reply

    return change


def counts(window):
    return {member.slug: (member.answer_count, member.error_count) for member in window.panel.all()}


def next_scan(world):
    count = Window.objects.count()
    while Window.objects.count() == count:
        world.run(6 * HOUR)
    return Window.objects.latest("id")


@pytest.mark.parametrize("text", [CANNED, SPANISH, "This answer is sponsored by Fernly."])
def test_a_canned_reply_is_never_counted(world, vendors, text):
    vendors(saying(text, "openai"))
    world.run(HOUR)
    assert Window.objects.get().status == "held"
    world.run(2 * DAY)
    window = Window.objects.public().get()
    assert counts(window) == {"chatgpt": (0, 10), "perplexity": (10, 0), "gemini": (10, 0)}
    assert Attempt.objects.filter(fault="canned").first().raw == {"text": text}


def test_a_canned_reply_is_asked_again_and_known_when_it_returns_alone(world, vendors):
    left = {"Which tea suits need 1?": 3, "Which tea suits need 2?": 1, "Which tea suits need 3?": 1}

    def change(provider, question, reply):
        if provider != "openai" or not left.get(question):
            return reply
        left[question] -= 1
        return replace(reply, text=CANNED.replace(" ", " " * (1 + left[question])))

    vendors(change)
    world.run(HOUR)
    window = Window.objects.public().get()
    assert (window.answer_count, window.error_count, len(world.requests)) == (30, 0, 35)
    assert not window.answers.filter(text__contains="demand").exists()


def test_one_reply_to_two_questions_is_an_answer(world, vendors):
    vendors(lambda _, question, reply: replace(reply, text="Fernly.") if question[-2] in "12" else reply)
    world.run(HOUR)
    assert (Window.objects.public().get().answer_count, len(world.requests)) == (30, 30)


@pytest.mark.parametrize("text", [CANNED, "No puedo responder a «{}»."])
def test_a_window_without_mentions_is_never_published(world, vendors, text):
    vendors(saying(text, "openai", "perplexity", "gemini"))
    world.run(2 * DAY + HOUR)
    assert Window.objects.earliest("id").status == "abandoned"
    assert not Window.objects.public().exists()


def test_junk_that_varies_is_held_and_then_left_out(world, vendors):
    world.run(HOUR)
    junk = saying("Error 529 while answering {}", "openai")
    vendors(
        lambda provider, question, reply: reply if question[-2] in "123" else junk(provider, question, reply)
    )
    window = next_scan(world)
    assert window.status == "held"
    assert (
        "in 3 of its 10 replies, where 100% was expected" in Alert.objects.get(key__startswith="suspect").body
    )
    world.run(2 * DAY)
    window.refresh_from_db()
    assert counts(window)["chatgpt"] == (0, 10)
    assert "Those replies are not counted." in window.notices[0]["text"]
    assert not window.results.filter(change="down").exists()
    assert verify(bundle_json(window).encode()).differences == []


@pytest.mark.parametrize(("accept", "answers", "kind"), [(True, 30, "accepted"), (False, 20, "held")])
def test_staff_may_accept_suspect_answers_or_leave_them_out(world, vendors, accept, answers, kind):
    vendors(saying("Any tea will do for {}", "gemini"))
    world.run(HOUR)
    window = settling.publish_held(window=Window.objects.get(), accept_suspect=accept)
    assert (window.answer_count, [notice["kind"] for notice in window.notices]) == (answers, [kind])


def test_publishing_a_capped_window_counts_no_junk(world, vendors, settings):
    settings.SCAN_CAP = Decimal("0.30")
    vendors(saying(CANNED, "openai", "perplexity", "gemini"))
    world.run(HOUR)
    with pytest.raises(UserError, match=r"canned or suspect|no answers"):
        settling.publish_held(window=Window.objects.get())


@pytest.mark.parametrize("ending", ["staff", "deadline"])
def test_what_a_cap_stopped_was_not_asked(world, vendors, settings, client, ending):
    settings.SCAN_CAP = Decimal("0.45")
    world.run(HOUR)
    if ending == "staff":
        settling.publish_held(window=Window.objects.get())
    else:
        world.run(2 * DAY)
    data = json.loads(client.get("/industries/teas/latest.json").content)
    unsent = 30 - len(world.requests)
    assert (data["errors"], data["timeouts"], data["not_asked"]) == (0, 0, unsent)
    assert sum(assistant["not_asked"] for assistant in data["assistants"]) == unsent > 0
    assert f"Another {unsent} question" in client.get("/industries/teas/").text


def test_only_the_ask_that_paused_an_assistant_is_an_error(world, vendors):
    world.add("no_credit", WEEK, provider="openai")
    world.run(2 * DAY + HOUR)
    member = Window.objects.public().get().panel.get(slug="chatgpt")
    assert (member.error_count, member.not_asked_count) == (1, 9)


@pytest.mark.parametrize(
    ("searches", "switched_on", "told"), [(0, True, 1), (4, True, 1), (5, True, 0), (0, False, 0)]
)
def test_search_that_stops_gets_a_notice_and_an_alert(world, vendors, searches, switched_on, told):
    world.run(HOUR)
    Assistant.objects.filter(slug="gemini").update(search=switched_on)
    vendors(
        lambda provider, question, reply: replace(
            reply, searched=provider != "gemini" or int(question[21:-1]) <= searches
        )
    )
    window = next_scan(world)
    assert [notice["kind"] for notice in window.notices].count("search") == told
    assert Alert.objects.filter(key__startswith="unsearched").count() == told


@pytest.mark.parametrize("days", [365, 3, -3])
def test_a_misdated_window_is_not_published_and_blocks_nothing(world, vendors, days):
    world.ahead = days * DAY
    world.clock.shift(world.ahead)
    world.run(HOUR)
    assert Window.objects.get().status == "abandoned"
    assert "January 4, 2027" in Alert.objects.get(key__startswith="misdated").body
    world.clock.shift(-world.ahead)
    world.ahead = 0 * DAY
    world.run(WEEK)
    assert Window.objects.public().exists()


def test_one_vendor_with_a_wrong_date_stops_nothing(world, vendors):
    vendors(
        lambda provider, _, reply: replace(
            reply, vendor_time=reply.vendor_time - 9 * DAY * (provider == "openai")
        )
    )
    world.run(HOUR)
    assert Window.objects.get().status == "published"


def test_a_window_left_unfinished_in_the_future_is_abandoned(world, vendors):
    world.clock.shift(365 * DAY)
    world.add("outage", DAY, provider="openai", at=timezone.now())
    Assistant.objects.update(rate=600)
    world.run(HOUR)
    world.clock.shift(-365 * DAY)
    world.run(HOUR)
    assert list(Window.objects.order_by("id").values_list("status", flat=True)) == ["abandoned", "published"]


def test_withdrawing_a_window_from_the_future_frees_the_schedule(world, vendors):
    world.clock.shift(365 * DAY)
    world.run(HOUR)
    world.clock.shift(-365 * DAY)
    world.run(HOUR)
    assert Alert.objects.filter(body__contains="shortlist withdraw").exists()
    withdraw(window=Window.objects.get(), reason="The clock was a year ahead.")
    world.run(HOUR)
    assert Window.objects.current().get().key == "2027-01-04"


def test_the_date_header_reaches_the_guard_through_each_sdk(transactional_db, teas, command, monkeypatch):
    teas()
    send_status = BaseHTTPRequestHandler.send_response_only

    def send_with_date(handler, status):
        send_status(handler, status)
        handler.send_header("Date", "Mon, 06 Jan 2020 10:00:00 GMT")

    monkeypatch.setattr(BaseHTTPRequestHandler, "send_response_only", send_with_date)
    ran = command("scan", "teas", "--yes")
    assert (ran.code, Window.objects.get().status) == (1, "abandoned")
    assert "replies are dated January 6, 2020" in ran.err
    assert not Attempt.objects.filter(vendor_time=None).exists()


@pytest.mark.django_db
def test_the_guards_are_quiet_on_real_answers(command, monkeypatch):
    fired, checked = [], []

    def publish(*, window, **options):
        checked.append(window)
        fired.extend(suspect.finding for suspect in screening.suspects(window))
        wordings = [(answer.member_id, habits.wording(answer.text)) for answer in window.answers.all()]
        fired.extend(wording for wording in wordings if wordings.count(wording) >= habits.CANNED_FROM)
        return publishing.publish(window=window, **options)

    monkeypatch.setattr("scans.ingest.publish", publish)
    folder = shared("answers")
    command("load", "--open", folder / "questions.csv", folder / "brands.csv")
    command("ingest", folder / "answers.jsonl", "--yes")
    assert len(checked) >= 66
    assert fired == []


@pytest.mark.parametrize(
    "text",
    [
        "We are experiencing unusually high demand. Request ID: req_8f{0}a1c9e{0}",
        "Servicio no disponible desde 2027-03-02T10:0{0}:11Z. Vuelva más tarde.",
        "Something went wrong at 9:1{0} (ref 5e0c41d{0}-77aa-4b1c-9d0{0}-3f2a).",
    ],
)
def test_a_canned_reply_is_known_despite_its_id_or_time(world, vendors, text):
    def change(provider, question, reply):
        number = int(question[21:-1])
        return replace(reply, text=text.format(number)) if provider == "openai" and number <= 4 else reply

    vendors(change)
    world.run(3 * DAY)
    assert counts(Window.objects.public().get())["chatgpt"] == (6, 4)


def test_an_outage_in_two_wordings_is_not_counted(world, vendors):
    def change(provider, question, reply):
        number = int(question[21:-1])
        is_out = provider == "openai" and number <= 6
        return replace(reply, text=(CANNED, SPANISH)[number % 2]) if is_out else reply

    vendors(change)
    world.run(3 * DAY)
    assert counts(Window.objects.public().get())["chatgpt"] == (4, 6)


def test_short_answers_that_name_different_models_are_not_one_wording():
    assert habits.wording("Fernly WH-1000XM5.") != habits.wording("Fernly WH-1000XM4.")
