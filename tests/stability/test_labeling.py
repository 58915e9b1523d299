import json

import pytest

from index.models import Assistant, Window
from index.windows.exports import window_json
from scans.models import Alert, Attempt, Call
from stability import recommendations, reports
from stability.models import Classifier, Label, UseCases
from tests.factories import make_industry, make_window
from tests.stability.conftest import USES, text_for

TEXTS = [text_for(number) for number in range(2)]


@pytest.fixture(autouse=True)
def two_phrases_are_enough_for_a_draft(monkeypatch):
    monkeypatch.setattr("stability.use_cases.LEAST_PHRASES", 2)


@pytest.fixture
def imported(teas):
    return [make_window(teas, {"gemini": TEXTS}) for _ in range(2)]


def test_a_scan_is_labeled_in_a_few_calls_and_its_report_is_stored(teas, reader, command, settings):
    settings.FOLLOW_UPS = ["labels"]
    for _ in range(2):
        assert command("scan", "teas", "--assistants", "chatgpt,perplexity", "--yes").code == 0
    # The second window has no new wording, so nothing is sorted again.
    assert reader.asked == [
        *["MentionLabels"] * 2,
        "DraftedUseCases",
        "SortedPhrases",
        *["MentionLabels"] * 2,
    ]
    assert set(Label.objects.values_list("mention__text", "kind", "use_case", "caution")) == {
        ("Fernly", "top_choice", "", ""),
        ("Oakwell", "one_of_many", "Travel", ""),
        ("Mossgrove", "cautioned_against", "", "its tins <b>rust</b>"),
    }
    assert set(Label.objects.values_list("model", "classifier__prompt_version")) == {("gpt-6-luna", 1)}
    assert [call.request for call in Call.objects.filter(batch__purpose="labels")] == [{}] * 6
    report = reports.stored(teas)
    assert (report["labelled"], report["use_cases"]) == (8, {"teas": USES})
    assert {each["rate"] for each in report["assistants"]["perplexity"]["repeat"].values()} == {1}


def test_labeling_asks_first_changes_no_figure_and_is_paid_for_once(imported, reader, command):
    before = [window_json(window) for window in imported]
    refused = command("label", "teas")
    assert (refused.code, "Estimated at $" in refused.err) == (1, True)
    assert command("label", "teas", "--dry-run").code == 0
    assert (reader.asked, Classifier.objects.count()) == ([], 0)

    assert command("label", "teas", typed="y\n").out == "teas: 4 of 4 answers labeled.\n"
    assert not Label.objects.filter(use_case=None).exists()
    calls = len(reader.asked)
    assert command("label", "--all").code == 0
    assert len(reader.asked) == calls
    assert [window_json(window) for window in Window.objects.order_by("id")] == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda labels: [*labels, labels[0] | {"mention": 999}], "there is no mention 999"),
        (lambda labels: [*labels, labels[0]], "labeled twice"),
        (lambda labels: labels[3:], "an answer has no label"),
        (lambda labels: [label | {"label": "great"} for label in labels], "invalid"),
    ],
)
def test_an_invalid_reply_stores_nothing_and_can_be_retried(teas, reader, command, spoil, cause):
    make_window(teas, {"chatgpt": TEXTS[:2]})
    reader.edit = lambda title, reply: {"labels": spoil(reply["labels"])}
    ran = command("label", "teas", "--yes")
    assert (ran.code, cause in ran.err, Label.objects.count()) == (1, True, 0)
    reader.edit = lambda title, reply: reply
    assert (command("label", "teas", "--yes").code, Label.objects.count()) == (0, 6)


def test_a_skipped_mention_has_no_label_and_invented_words_are_dropped(teas, reader, command):
    make_window(teas, {"chatgpt": TEXTS[:1]})
    invented = {"best_for": "occasion", "caution": "its owner is a crook"}
    reader.edit = lambda title, reply: {"labels": [label | invented for label in reply["labels"][1:]]}
    command("label", "teas", "--yes")
    assert list(Label.objects.order_by("mention").values_list("kind", "phrase", "caution")) == [
        ("", "", ""),
        ("one_of_many", "occasion", ""),
        ("cautioned_against", "", ""),
    ]


def test_the_top_choice_cap_is_recorded_and_reported(teas, reader, command):
    make_window(teas, {"chatgpt": [TEXTS[0], "Nothing."]})
    reader.edit = lambda title, reply: {
        "labels": [label | {"label": "top_choice"} for label in reply["labels"]]
    }
    command("label", "teas", "--yes")
    assert set(Label.objects.values_list("kind", "capped")) == {("one_of_many", True)}
    assert reports.stored(teas)["assistants"]["chatgpt"]["labels"]["top_choice_capped"]["rate"] == 0.5
    Label.objects.update(capped=None)  # as stored by the first release
    assert reports.compute(teas)["assistants"]["chatgpt"]["labels"]["top_choice_capped"] is None


def test_many_answers_are_split_between_calls(imported, reader, command, monkeypatch):
    monkeypatch.setattr(recommendations, "MENTIONS_PER_CALL", 5)
    command("label", "teas", "--yes")
    assert (reader.asked.count("MentionLabels"), Label.objects.count()) == (4, 12)


def test_use_cases_wait_for_enough_phrases_and_are_then_frozen(teas, reader, command):
    make_window(teas, {"chatgpt": TEXTS[:1]})
    command("label", "teas", "--yes")
    assert not UseCases.objects.exists()
    for first in (1, 3):
        make_window(teas, {"chatgpt": [text_for(first + n) for n in range(2)]})
        command("label", "teas", "--yes")
    assert reader.asked.count("DraftedUseCases") == 1
    assert set(Label.objects.exclude(phrase="").values_list("use_case", flat=True)) == {"Travel"}


def test_six_use_cases_are_refused_and_the_labels_are_kept(imported, reader, command):
    reader.edit = lambda title, reply: {"use_cases": USES[:6]} if "use_cases" in reply else reply
    assert "seven or eight" in command("label", "teas", "--yes").err
    repeat = reports.stored(imported[0].industry)["assistants"]["gemini"]["repeat"]
    assert (repeat["shortlist"]["rate"], repeat["use_case"]) == (1, None)


def test_the_model_stays_pinned_until_it_is_changed_on_purpose(imported, teas, command):
    Assistant.objects.update(public=True)
    command("label", "teas", "--yes")
    Assistant.objects.filter(slug="chatgpt").update(small_model="gpt-other")
    make_window(teas, {"gemini": TEXTS})
    command("label", "teas", "--yes")
    assert set(Label.objects.values_list("model", flat=True)) == {"gpt-6-luna"}

    assert command("label", "teas", "--pin", "chatgpt", "--yes").code == 0
    assert [classifier["labels"] for classifier in reports.stored(teas)["classifiers"]] == [18, 18]
    assert "It was gpt-6-luna (prompt 1), then gpt-other" in command("stability", "teas").out


def test_without_the_pinned_key_no_other_model_steps_in(imported, reader, command, settings):
    command("label", "teas", "--yes")
    settings.VENDOR_KEYS |= {"OPENAI_API_KEY": ""}
    settings.FOLLOW_UPS = ["labels"]
    assert command("scan", "teas", "--assistants", "perplexity", "--yes").code == 0
    assert Label.objects.count() == 12
    assert "OPENAI_API_KEY" in Alert.objects.get().body
    assert "come from 4 of the 6 answers" in command("stability", "teas").out


@pytest.mark.django_db
def test_without_a_key_the_command_says_so(command):
    make_window(make_industry(), {"chatgpt": TEXTS})
    assert "needs an assistant with a small model and a key" in command("label", "teas", "--yes").err


def test_the_budget_stops_it_and_it_can_be_resumed(imported, reader, command):
    ran = command("label", "teas", "--budget", "0", "--yes")
    assert (ran.code, "A cap was reached" in ran.err, reader.asked) == (1, True, [])
    assert command("label", "teas", "--yes").out == "teas: 4 of 4 answers labeled.\n"


def test_the_retest_labels_a_tenth_again_and_keeps_the_first_labels(imported, teas, reader, command):
    assert "no labels to retest" in command("label", "teas", "--retest", "--yes").err
    command("label", "teas", "--yes")
    first = list(Label.objects.order_by("id").values_list("kind", "use_case"))

    def demote(title, reply):
        for each in reply.get("labels", ()):
            each["label"] = each["label"].replace("top_choice", "one_of_many")
        return reply

    reader.edit = demote
    assert (
        "66.7% of 3 mentions came out the same (kappa 0.50)"
        in command("label", "teas", "--retest", "--yes").out
    )
    report = reports.stored(teas)
    assert report["retest"]["use_case"]["agreement"] == 1
    assert report["retest"]["answers"] == {"items": 1, "same_shortlist": 1, "same_top_choice": 0}
    (swapped,) = filter(
        None, (assistant["robustness"]["second_pass"] for assistant in report["assistants"].values())
    )
    rates = {name: swapped["repeat"][name]["rate"] for name in ("shortlist", "top_choice", "use_case")}
    assert rates == {"shortlist": 1, "top_choice": pytest.approx(2 / 3), "use_case": 1}
    assert list(Label.objects.order_by("id").values_list("kind", "use_case")) == first
    calls = len(reader.asked)
    assert (command("label", "teas", "--retest").code, len(reader.asked)) == (0, calls)


def test_a_purge_takes_the_words_from_labels_and_calls_and_leaves_the_rates(teas, command):
    secret = [text.replace("occasion", "secret") for text in TEXTS]
    for _ in range(2):
        make_window(teas, {"chatgpt": TEXTS, "gemini": secret})
    command("label", "teas", "--yes")
    command("label", "teas", "--retest", "--yes")

    def kept():
        rows = [model.objects.values() for model in (Label, Call, Attempt)]
        return json.dumps([list(row) for row in rows], default=str)

    before = reports.compute(teas)
    assert "secret" in kept()
    assert command("purge", "gemini", "--yes").code == 0
    assert ("secret" in kept(), "occasion 1" in kept()) == (False, True)
    assert not Label.objects.filter(mention__answer__member__slug="gemini").exclude(caution="").exists()
    assert reports.compute(teas) == before
    assert before["assistants"]["gemini"]["labels"]["cautions"] == {"quality": 4}
