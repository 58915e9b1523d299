"""Withheld text stays out of public pages, and goes only to the vendor that wrote it."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from audits import lifecycle, pick_extraction
from index.method.bundle_types import CardData
from index.models import Assistant, Window
from scans import follow_ups
from scans.calls.sending import FINISHING, Calls
from scans.calls.withholding import may_read
from scans.models import Call
from stability.models import Label
from tests.audits.building import parlo, work_through
from tests.factories import make_industry, make_window

SECRET = "moonlit picnics"


def ingest(command, tmp_path, assistant, model=""):
    make_industry(open=True)
    row = {"industry": "teas", "question": "Which tea suits need 1?", "text": f"Fernly, for {SECRET}."}
    (file := tmp_path / "answers.jsonl").write_text(
        json.dumps(row | {"assistant": assistant, "model": model})
    )
    assert command("ingest", file).code == 0


@pytest.mark.parametrize(
    ("assistant", "model", "is_public"),
    [
        ("Google Gemini", "", False),
        ("gemini-3.8-flash", "", False),
        ("AI Overviews", "", False),
        ("Engine B", "models/gemini-3.8-flash", False),
        ("Lombard", "gpt-6.2-sol", True),
    ],
)
def test_an_import_of_googles_text_is_withheld_under_any_name(
    db, command, client, tmp_path, assistant, model, is_public
):
    ingest(command, tmp_path, assistant, model)
    assert (SECRET in client.get("/industries/teas/latest.bundle.json").text) == is_public


def test_an_upgrade_withholds_earlier_imports_unless_staff_chose_otherwise(db):
    Assistant.objects.create(slug="google-gemini", name="Google Gemini")
    chosen = Assistant.objects.create(slug="bard", name="Bard", public=False)
    chosen.public = True
    chosen.save()
    import_module("index.migrations.0012_withhold_imported_gemini").withhold(apps, None)
    assert dict(Assistant.objects.filter(provider="").values_list("slug", "public")) == {
        "google-gemini": False,
        "bard": True,
    }


def readers_of_secret(simulator):
    return {call.provider for call in simulator.calls if call.schema and SECRET in call.question}


@pytest.mark.parametrize("purpose", ["discovery", "labels"])
@pytest.mark.parametrize("author", ["gemini", "perplexity"])
def test_a_scans_follow_ups_send_it_only_to_its_vendor(simulator, settings, command, purpose, author):
    settings.FOLLOW_UPS = [purpose]
    Assistant.objects.filter(slug=author).update(public=False)
    make_industry(open=True)
    simulator.answer = lambda provider, question: (
        f"{question} **Fernly** is best for {SECRET if provider == author else 'work'}."
    )
    assert command("scan", "teas", "--yes").code == 0
    assert readers_of_secret(simulator) == {author}
    if purpose == "labels":
        assert Label.objects.count() == Window.objects.get().answer_count


@pytest.mark.parametrize(("key", "readers"), [("set", {"gemini"}), ("", set())])
def test_an_import_is_read_by_google_or_by_nobody(simulator, settings, command, tmp_path, key, readers):
    if not key:
        settings.VENDOR_KEYS["GEMINI_API_KEY"] = ""
    ingest(command, tmp_path, "Engine B", "gemini-3.8-flash")
    assert command("discover", "teas", "--yes").code == 0
    command("label", "teas", "--yes")
    command("label", "teas", "--retest", "--yes")
    assert readers_of_secret(simulator) == readers


def test_its_phrases_are_drafted_and_sorted_by_its_vendor(simulator, command):
    texts = {
        slug: [f"**Fernly** is best for {use} in spot {number}." for number in range(14)]
        for slug, use in (("chatgpt", "work"), ("gemini", SECRET))
    }
    make_window(make_industry(questions=14, open=True), texts)

    def label_with_phrase(title, prompt):
        if title != "MentionLabels":
            return written(title, prompt)
        answers = json.loads(prompt.splitlines()[-1])["answers"]
        labels = [
            {
                "mention": number,
                "label": "top_choice",
                "best_for": answer["text"].partition("for ")[2],
                "caution": "",
            }
            for number, answer in enumerate(answers, 1)
        ]
        return json.dumps({"labels": labels})

    written, simulator.structured = simulator.structured, label_with_phrase
    command("label", "teas", "--yes")
    assert readers_of_secret(simulator) == {"gemini"}
    assert set(Call.objects.filter(subject__step="sort").values_list("provider", flat=True)) == {
        "openai",
        "gemini",
    }


def test_an_audit_has_geminis_conversations_read_twice_by_gemini(simulator, settings):
    settings.AUDIT_REQUESTS = 1
    audit = work_through(lifecycle.start_audit(product=parlo()))
    runs = audit.runs.filter(agent="gemini")
    own = {run.pk for run in runs}
    assert {call.provider for call in audit.batch.calls.all() if own & set(call.subject.get("runs", ()))} == {
        "gemini"
    }
    assert {(run.status, bool(run.second_reading)) for run in runs} == {("finished", True)}


@pytest.mark.parametrize("command_name", ["discover", "label"])
def test_waiting_calls_are_not_sent_once_the_text_is_withheld(simulator, command, command_name):
    make_window(make_industry(open=True), {"perplexity": [f"**Fernly** is best for {SECRET}."]})
    batch = follow_ups.start(
        window=Window.objects.get(), purpose={"discover": "discovery", "label": "labels"}[command_name]
    )
    Calls().step(FINISHING)  # which adds the calls
    assert set(batch.calls.values_list("provider", "state")) == {("openai", "waiting")}
    Assistant.objects.filter(slug="perplexity").update(public=False)
    while Calls().step("chatgpt"):
        pass
    assert readers_of_secret(simulator) == set()
    command(command_name, "teas", "--yes")
    assert readers_of_secret(simulator) == {"perplexity"}


@pytest.mark.parametrize(
    ("name", "provider", "model", "is_public"),
    [
        ("Second", "gemini", "flash", False),
        ("Second", "dataforseo_ai_mode", "", False),
        ("Second", "dataforseo_gemini", "", False),
        ("Google Overviews", "", "", False),
        ("Second", "openai", "gpt-6", True),
    ],
)
def test_googles_assistant_starts_withheld_in_the_admin(admin_client, name, provider, model, is_public):
    fields = {"name": name, "provider": provider, "model": model, "concurrency": 8, "public": "on"}
    page = admin_client.post("/admin/index/assistant/add/", fields | {"slug": "second"}, follow=True)
    added = Assistant.objects.get(slug="second")
    assert added.public == is_public != ("counted but not shown" in page.text)

    url = f"/admin/index/assistant/{added.pk}/change/"
    admin_client.post(url, fields)
    assert Assistant.objects.get(slug="second").public
    admin_client.post(url, fields | {"provider": "gemini"})
    assert Assistant.objects.get(slug="second").public != is_public  # unless staff chose so for Google's text


def test_an_audits_waiting_readings_go_to_the_vendor_once_the_text_is_withheld(
    simulator, settings, monkeypatch
):
    settings.AUDIT_REQUESTS = 1
    reading_call = pick_extraction.reading_call

    def withhold_after_queueing(run, reader, subject):
        Assistant.objects.filter(slug="perplexity", pk=run.assistant_id).update(public=False)
        return reading_call(run, reader, subject)

    monkeypatch.setattr(pick_extraction, "reading_call", withhold_after_queueing)
    audit = work_through(lifecycle.start_audit(product=parlo()))
    runs = audit.runs.filter(assistant__slug="perplexity")
    readings = audit.batch.calls.filter(subject__quotes=[runs[0].assistant_id])
    assert set(readings.exclude(log=None).values_list("provider", flat=True)) == {"perplexity"}
    assert readings.filter(provider="openai", fault="withdrawn").exists()
    assert {run.status for run in runs} == {"finished"}


@pytest.mark.parametrize(
    ("assistant", "is_public"), [("gemini-app", False), ("google-ai-mode", False), ("chatgpt-app", True)]
)
def test_an_apps_product_cards_are_withheld_with_its_text(db, client, assistant, is_public):
    cards = [dict.fromkeys(CardData.__annotations__, "") | {"title": f"Fernly {SECRET}"}]
    make_window(make_industry(open=True), {assistant: [f"Fernly, for {SECRET}."]}, cards=cards)
    assert (SECRET in client.get("/industries/teas/latest.bundle.json").text) == is_public
    author = Assistant.objects.get(slug=assistant)
    assert (may_read("perplexity", author), may_read("gemini", author)) == (is_public, True)
