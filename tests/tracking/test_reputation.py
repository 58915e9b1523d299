import json
from datetime import UTC, datetime, timedelta

import pytest

from index.catalog.edits import SaveBrand, SetQuestions
from index.errors import UserError
from index.method.matching import Alias
from index.models import Assistant, Question, ReputationAnswer, audience
from index.windows import bundles
from index.windows.withdrawing import withdraw
from scans import planning, windows
from scans.calls import money
from scans.models import Call
from tests.catalog import edit_catalog
from tests.factories import advising, make_industry, make_private, make_window
from tests.scans.calls.test_queues import queue, wait  # noqa: F401
from tests.shortlist.staff.test_senders import tables_holding
from tests.tracking.building import read
from tracking.reputation.summary import reputation_at

PLAIN = [f"Which tea suits need {n}?" for n in (1, 2, 3)]
WORTH, EITHER = "Is Fernly worth the price?", "Fernly or Mossgrove?"
OPINION = (
    "Fernly is worth it for most shoppers. A tin costs $24 direct."
    " One thing to know about Fernly: shipping is slow. See [a review](https://steeped.example/fernly)."
)


@pytest.fixture
def teas(db):
    return make_private(questions=[WORTH, *PLAIN, EITHER])


def texts(questions):
    return [question.text for question in questions]


def edit(industry, change):
    with audience.of(industry):
        return edit_catalog(change)


def page(client, industry, key=""):
    return client.get(f"{industry.get_absolute_url()}{key and key + '/'}reputation/")


def test_a_question_that_names_a_brand_stays_out_of_the_question_set(teas):
    assert texts(teas.current_questions().questions()) == PLAIN
    assert texts(teas.all_questions()) == [*PLAIN, WORTH, EITHER]


def test_a_new_brand_takes_the_questions_that_name_it_out_of_the_scores(db):
    teas = make_private(questions=[*PLAIN, "Is Quillon any good?"])
    outcome = edit(teas, SaveBrand(None, Alias("Quillon"), "", None, [], [], [], [teas]))
    assert texts(teas.current_questions().questions()) == PLAIN
    edit(teas, SaveBrand(outcome.brand, Alias("Quillon"), "", None, [], [], [], []))
    assert texts(teas.reputation_questions.all()) == ["Is Quillon any good?"]


def test_changing_only_a_reputation_question_makes_no_new_version(teas):
    before = teas.current_questions()
    outcome = edit(teas, SetQuestions(teas, [(text, "") for text in (*PLAIN, WORTH)]))
    assert teas.current_questions() == before
    assert outcome.lines == [f"{teas}: No longer asks “{EITHER}”"]


def test_every_spelling_of_a_question_is_a_reputation_question_or_none_is(db):
    teas, first = make_private(questions=[*PLAIN, "is it ethical?"]), "is it ethical?"
    for text, form in (("Is it ethical?", "need"), (first, "reputation")):
        edit(teas, SetQuestions(teas, [*((plain, "") for plain in PLAIN), (text, form)]))
    assert texts(teas.reputation_questions.all()) == [first]


def test_an_industry_needs_a_scored_question(teas):
    with pytest.raises(UserError, match="It needs one that names none"):
        edit(teas, SetQuestions(teas, [(WORTH, "")]))


def test_a_public_industry_has_none(db, client):
    industry = make_industry()
    with pytest.raises(UserError, match="only a private industry may ask"):
        edit_catalog(SetQuestions(industry, [("Is it any good?", "reputation")]))
    make_window(industry, {"chatgpt": ["Fernly."]})
    assert page(client, industry).status_code == 404


def test_estimates_count_them(teas, simulator):
    alike = make_private("alike", questions=5)
    panel = list(Assistant.objects.filter(enabled=True))
    assert windows.estimate(teas, panel) == windows.estimate(alike, panel)
    assert planning.Pricer().schedule_cost([teas]) == planning.Pricer().schedule_cost([alike]) > 0


def test_an_open_window_sets_aside_their_cost(teas, simulator):
    panel = list(Assistant.objects.filter(enabled=True))
    windows.open_window(industry=teas, panel=panel)
    promised = money.left_this_month() - windows.unpromised_money()
    assert promised == pytest.approx(windows.estimate(teas, panel).against_cap)


@pytest.fixture
def opinionated(simulator, settings):
    settings.FOLLOW_UPS = ["labels"]
    plain = advising("Try Oakwell.")
    simulator.answer = lambda provider, question: (
        f"{OPINION} You asked: {question}" if "Fernly" in question else plain(provider, question)
    )


@pytest.fixture
def scanned(teas, opinionated, command):
    ran = command("scan", teas.slug, "--yes")
    assert ran.code == 0, ran.err
    return teas.windows.get()


def test_a_scan_asks_and_labels_them_but_scores_none(scanned, client):
    assert scanned.answer_count == 9
    assert scanned.results.get(entry__slug="fernly").mentions == 0
    assert "Fernly is worth" not in bundles.bundle_json(scanned, private=True)
    assert scanned.reputation_answers.count() == 6
    either = scanned.reputation_answers.get(member__slug="chatgpt", question__text=EITHER)
    assert [(opinion["slug"], opinion["label"]) for opinion in either.opinions] == [
        ("fernly", "recommended"),
        ("mossgrove", "no_opinion"),
    ]
    assert either.opinions[0]["cautions"] == [{"kind": "service or shipping", "text": "shipping is slow"}]
    shown = page(client, scanned.industry).text
    for part in (
        "Recommended",
        "“shipping is slow”",
        "A tin costs <mark>$24</mark> direct",
        "steeped.example",
    ):
        assert part in shown


def test_withheld_text_is_not_shown_or_sent_to_another_vendor(scanned, client):
    gemini = Assistant.objects.get(slug="gemini")
    assert not gemini.public
    readings = Call.objects.filter(batch__purpose="reputation", key__startswith="read")
    assert {call.provider for call in readings if call.subject["quotes"] == [gemini.pk]} == {"gemini"}
    Assistant.objects.update(public=False)
    shown = page(client, scanned.industry).text
    assert "Recommended" in shown and "service or shipping" in shown
    assert not any(part in shown for part in ("is worth it", "shipping is slow", "$24", "steeped"))


def test_a_purge_erases_their_words_everywhere(scanned, command):
    for assistant in ("chatgpt", "perplexity", "gemini"):
        assert "Purged 5 answers" in command("purge", assistant, "--yes").out
    stored = repr([*ReputationAnswer.objects.values(), *Call.objects.values("request", "log__raw")])
    assert "recommended" in stored
    assert not any(part in stored for part in ("is worth it", "shipping is slow", "steeped"))


@pytest.fixture
def queued(teas, opinionated, simulator, time_machine, wait):  # noqa: F811
    """Returns a function that works until the reputation calls with such a subject are in the queue."""
    time_machine.move_to(datetime(2027, 1, 4, tzinfo=UTC), tick=False)
    simulator.queue_delay = 5000
    queue(teas, "chatgpt")

    def until(kind):
        calls = Call.objects.filter(batch__purpose="reputation", subject__has_key=kind, state=Call.QUEUED)
        for _ in range(8):
            if not calls.exists():
                wait(1)
        assert calls.count() == 2

    return until


def test_they_wait_in_the_queues_with_their_scan(queued, wait, simulator):  # noqa: F811
    wait(8)
    assert ReputationAnswer.objects.filter(opinions__isnull=False).count() == 2
    assert all(call.queued for call in simulator.calls)


def test_a_purge_warns_of_those_that_are_still_unanswered(queued, command):
    queued("question")
    assert "still waits for answers to reputation questions" in command("purge", "chatgpt", "--yes").err
    assert "still waits" not in command("purge", "gemini", "--yes").err


def test_a_reading_that_is_collected_after_a_purge_is_not_kept(queued, wait, command):  # noqa: F811
    queued("answer")
    wait(1)
    command("purge", "chatgpt", "--yes")
    wait(4)
    assert tables_holding("shipping is slow") == set()


def test_a_purge_finds_a_reading_that_was_withdrawn(teas, opinionated, command, monkeypatch):
    monkeypatch.setattr("scans.calls.sending.quotes_withheld_text", _first_reading_only())
    command("scan", teas.slug, "--yes", "--assistants", "chatgpt")
    assert Call.objects.filter(batch__purpose="reputation", key__startswith="withdrawn").exists()
    command("purge", "chatgpt", "--yes")
    assert tables_holding("shipping is slow") == set()


def _first_reading_only():
    """Bars one reading, as when its author stops being public before it is sent."""
    barred = []

    def is_barred(call):
        if "answer" in call.subject and not barred:
            barred.append(call.pk)
        return call.pk in barred

    return is_barred


def test_words_that_the_answer_lacks_are_not_quoted(teas, simulator, command, settings):
    settings.FOLLOW_UPS, simulator.answer = ["labels"], advising("Fernly is fine.")
    invented = {"brand": "Fernly", "label": "mixed", "quote": "Fernly is a scam", "cautions": ["it has lead"]}
    simulator.structured = lambda title, prompt: json.dumps({"opinions": [invented]})
    command("scan", teas.slug, "--yes", "--assistants", "chatgpt")
    worth, either = (ReputationAnswer.objects.get(question__text=text) for text in (WORTH, EITHER))
    assert worth.opinions == [
        {"slug": "fernly", "name": "Fernly", "label": "mixed", "quote": "", "cautions": []}
    ]
    assert either.opinions is None  # the reply left out Mossgrove


def test_a_canned_reply_is_no_answer(simulator, command):
    teas = make_private(questions=[*PLAIN, WORTH, EITHER, "Is Oakwell safe?"])
    plain = advising("Try Oakwell.")
    simulator.answer = lambda provider, question: plain(provider, question) if question in PLAIN else "Busy."
    assert command("scan", teas.slug, "--yes").code == 0
    assert not ReputationAnswer.objects.exists()


@pytest.mark.parametrize("was_scored", [False, True])
def test_an_import_keeps_them_out_of_the_scores(was_scored, db, simulator, command, tmp_path, client):
    if was_scored:  # under another spelling, before its brand was listed
        teas = make_private(brands=["Oakwell"], questions=[*PLAIN, WORTH.lower()])
        edit(teas, SetQuestions(teas, [(text, "") for text in (*PLAIN, WORTH)]))
        edit(teas, SaveBrand(None, Alias("Fernly"), "", None, [], [], [], [teas]))
    else:
        teas = make_private(questions=[WORTH, *PLAIN])
    rows = [(question, f"Try Oakwell {n}.") for n, question in enumerate(PLAIN)] + [(WORTH, OPINION)]
    common = {"industry": teas.slug, "assistant": "chatgpt", "asked_at": "2026-03-02"}
    file = tmp_path / "answers.jsonl"
    file.write_text("\n".join(json.dumps(common | {"question": asked, "text": text}) for asked, text in rows))
    assert "Published 1 window" in command("ingest", file).out
    assert "1 had been published before" in command("ingest", file).out
    window = teas.windows.get()
    assert (window.answer_count, window.results.get(entry__slug="fernly").mentions) == (3, 0)
    assert "<mark>$24</mark>" in page(client, teas).text


def answer_in(industry, text, label, *kinds, site="steeped.example"):
    """Adds a window a week after the last, with one reputation answer."""
    window = make_window(industry, {"chatgpt": ["Try Oakwell."]})
    cautions = [{"kind": kind, "text": f"<b>{kind}</b>"} for kind in kinds]
    ReputationAnswer.objects.create(
        window=window,
        member=window.panel.get(),
        question=Question.objects.get(text=WORTH),
        text=text,
        citations=[{"url": f"https://{site}/", "title": "", "domain": site}],
        opinions=[{"slug": "fernly", "name": "Fernly", "label": label, "quote": "", "cautions": cautions}],
    )
    return window


def test_the_monthly_report_gives_each_opinion_as_it_stood(teas, client):
    for label in ["mixed"] * 5 + ["recommended"] * 4:
        answer_in(teas, "It is fine.", label, "price")
    march, april = (read(client, teas, month).text for month in (3, 4))
    assert (
        WORTH in march and "Fernly: mixed, with a caution on price." in march and "recommended" not in march
    )
    assert "Since last month: Fernly went from “Mixed” to “Recommended.”" in april
    assert WORTH not in read(client, teas, 4, "oakwell").text


def test_steady_changes_are_listed_and_passing_ones_are_not(teas, client):
    earlier = [answer_in(teas, "It is $20.", "mixed", "quality") for _ in range(5)]
    for _ in range(4):
        answer_in(teas, "It is $24.", "recommended", "price", site="brew.example")
    last = answer_in(
        teas, "It is $24, or $99 a case.", "not_recommended", "price", "availability", site="brew.example"
    )
    assert last.date - earlier[-1].date > timedelta(days=30)

    [said] = reputation_at(last)[0].said
    assert said.changes == [
        "Fernly went from “Mixed” to “Recommended.”",
        "It now cautions about Fernly on price.",
        "It no longer cautions about Fernly on quality.",
        "It now quotes $24.",
        "It no longer quotes $20.",
        "It now cites brew.example.",
        "It no longer cites steeped.example.",
    ]
    shown = page(client, teas).text
    assert "It now quotes $24." in shown and "&lt;b&gt;price" in shown
    then = page(client, teas, earlier[-1].key).text
    assert "$20" in then and "$24" not in then and "Since last month" not in then


def test_a_withdrawn_window_is_passed_over(teas):
    answer_in(teas, "It is $20.", "mixed")
    withdraw(window=answer_in(teas, "It is $99.", "mixed"), reason="Wrong.")
    [said] = reputation_at(make_window(teas, {"chatgpt": ["Try Oakwell."]}))[0].said
    assert [answer.text for answer in said.recent] == ["It is $20."]
