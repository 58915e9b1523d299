import datetime
import hashlib
import json
import re

import pytest
from django.utils import timezone

from index.models import Assistant, Window
from scans import schedule, settling, windows
from scans.models import Batch
from stability import reports
from stability.models import OffRosterLabel, Study, UseCases, Wave
from tests.factories import make_industry
from tests.stability.conftest import KINDS, USES, collect, day, days_later, text_for, work


def log():
    return [deviation.text for deviation in Study.objects.get().deviations.all()]


def test_freezing_shows_the_estimate_and_asks(freeze):
    refused = freeze(days=(0, 1))
    assert "4 answers with their labels, estimated at $" in refused.err
    assert "No two waves are 27 days apart" in refused.err
    assert (refused.code, freeze("--dry-run").code, Study.objects.count()) == (1, 0, 0)
    assert freeze("--yes").code == 0
    assert (Wave.objects.count(), Batch.objects.count()) == (3, 0)
    assert "already frozen" in freeze("--yes").err


def test_the_estimate_uses_the_queues_unless_the_hour_is_fixed(freeze, settings):
    def estimate(**changes):
        return float(re.search(r"estimated at \$([0-9]+\.[0-9]+)", freeze(**changes).err)[1])

    settings.ECONOMY = False
    at_once = estimate()
    settings.ECONOMY = True
    assert estimate() < estimate(hour=14) == at_once


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"days": (-1, 5)}, "is in the past"),
        ({"days": (1, 1)}, "listed twice"),
        ({"days": (1,)}, "must list 2 to 60 dates"),
        ({"waves": '["01/02/2090", "03/04/2090"]'}, "could be 2090-02-01 or 2090-01-02"),
        ({"industries": '["coffee"]'}, "coffee"),
        ({"panel": "[]"}, '"panel" is missing or empty'),
        ({"panel": '["nobody"]'}, "no assistant called 'nobody'"),
        ({"pannel": "1"}, 'Did you mean "panel"?'),
        ({"classifier": '"claude"'}, "not an assistant with a small model and a key"),
        ({"more": "[margins]\nband = 5"}, "between 0 and 1"),
        ({"more": "[margins]\npublic = true"}, "Move it above"),
        ({"name": "Spring"}, "not valid TOML"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(freeze, changes, cause):
    ran = freeze("--yes", **changes)
    assert (ran.code, Study.objects.count()) == (1, 0)
    assert cause in ran.err


def test_a_wave_does_not_count_a_refusal_as_an_answer(freeze, simulator):
    freeze("--yes")
    simulator.answer = lambda provider, question: (
        "I can't help with that." if "1" in question else f"Fernly. {question}"
    )
    collect(0, 0)
    assert [answer.text for answer in Window.objects.get().answers.all()] == [
        "Fernly. Which tea suits need 2?"
    ]


def test_the_schedule_collects_the_plan_whatever_is_edited_since(
    freeze, command, simulator, settings, tmp_path
):
    settings.FOLLOW_UPS = ["discovery"]
    freeze("--yes", more="[margins]\nband = 0.04")
    make_industry(brands=["Occasion"], questions=["Which tea is new?"], open=True)
    Assistant.objects.filter(slug="chatgpt").update(model="gpt-other", small_model="gpt-small", enabled=False)
    collect(0, 0, 1, 2, 28)

    assert [(w.roster.count(), w.answer_count, w.previous) for w in Window.objects.all()] == [
        (3, 2, None)
    ] * 3
    assert set(Batch.objects.values_list("purpose", flat=True)) == {"scan", "labels"}
    report = json.loads(command("study", "report", "spring", "--format", "json").out)
    assert (report["deviations"], report["band"], report["classifiers"][0]["model"]) == (
        [],
        0.04,
        "gpt-6-luna",
    )
    found = report["assistants"]["chatgpt"]
    assert (found["drift"]["difference"], "gpt-other" in found["by_model"]) == (0, False)
    assert report["plan"]["sha256"] in command("study", "report", "spring").out

    assert command("study", "export", "spring", "-o", tmp_path / "open").code == 0
    assert hashlib.sha256((tmp_path / "open/plan.json").read_bytes()).hexdigest() == report["plan"]["sha256"]
    again = json.loads(
        command("stability", "--table", tmp_path / "open/mentions.csv", "--format", "json").out
    )
    # The brand that was listed after the plan was frozen counts only here, and the table has no row for it.
    assert found["robustness"]["all_brands"]["repeat"]["position"]["rate"] == 1
    found["robustness"]["all_brands"] = None
    assert again["assistants"]["chatgpt"] == found | {"name": "chatgpt"}


def test_waves_and_scans_do_not_meet(freeze, teas, command, client):
    freeze("--yes")
    scan = windows.open_window(industry=teas, panel=[Assistant.objects.get(slug="perplexity")])
    collect(0)
    with days_later(1):
        schedule.tick()  # a wave is running when the next scan begins
        assert command("scan", "teas", "--assistants", "perplexity", "--yes").code == 0
        work()
    assert list(Window.objects.public().order_by("id").values_list("key", "previous")) == [
        (str(day(0)), None),
        (str(day(1)), scan.pk),
    ]
    waves = Window.objects.filter(kind="study")
    assert list(waves.values_list("status", "previous")) == [("published", None)] * 2
    assert client.get(waves[0].get_absolute_url()).status_code == 404
    assert list(client.get("/industries/teas/stability.json").json()["assistants"]) == ["perplexity"]


def test_a_missed_or_late_wave_and_a_new_model_are_logged_once(freeze, simulator):
    freeze("--yes", days=(0, 1, 28))
    collect(1)
    simulator.week = 5
    collect(30, 30)
    model = Assistant.objects.get(slug="chatgpt").model
    assert log() == [
        f"Wave 1 of Teas, planned for {day(0)}, was missed. The schedule was not running.",
        f"Wave 3 of Teas, planned for {day(28)}, began late, on {day(30)}. The schedule was not running.",
        f"Wave 3 of Teas: ChatGPT reported the model {model}-2026-12-15, after {model}.",
        "Wave 3 of Teas: The classifier reported the model gpt-6-luna-2026-12-15, after gpt-6-luna.",
    ]


def test_a_held_wave_is_logged_and_holds_up_no_other(freeze, simulator):
    freeze("--yes")
    simulator.fail("refusal")
    collect(0)
    simulator.heal()
    collect(1)
    settling.abandon(window=Window.objects.get(status="held"))
    assert [wave.state for wave in Wave.objects.all()] == ["abandoned", "collected", "planned"]
    assert log() == [
        "Wave 1 of Teas was held. ChatGPT answered 0 of 2 questions.",
        "Wave 1 of Teas was abandoned, and its answers are left out.",
    ]


def test_a_wave_waits_under_the_monthly_cap_and_the_log_says_why(freeze, settings, simulator):
    settings.MONTHLY_CAP = 0
    assert "monthly cap" in freeze("--yes", days=(0, 28)).err
    collect(0, 4)
    assert not simulator.calls
    assert "was missed. It needed more than was left under the monthly cap." in log()[0]


def test_an_altered_plan_collects_nothing_and_its_report_says_so(freeze, command):
    freeze("--yes")
    Study.objects.update(plan_text=Study.objects.get().plan_text.replace("0.05", "0.5"))
    collect(0)
    assert not Window.objects.exists()
    assert "no longer matches" in command("study", "report", "spring").out


def test_a_stopped_study_spends_no_more(freeze, command, simulator):
    freeze("--yes")
    assert command("study", "stop", "spring", "Out of money.").code == 0
    collect(0)
    assert (simulator.calls, log()) == ([], ["Stopped early; waves canceled: 3. Out of money."])
    assert "0 of 3" in command("study", "list").out


@pytest.mark.parametrize("wording", ["canceled", "called off"])  # the second is the first release's
def test_the_waves_that_a_stop_cancels_are_not_shown_as_missed(freeze, command, admin_client, wording):
    freeze("--yes")
    Wave.objects.filter(number=1).update(missed=True, last_chance=day(-1))
    command("study", "stop", "spring", "Out of money.")
    Study.objects.get().deviations.update(text=f"Stopped early; waves {wording}: 2. Out of money.")
    assert [wave.state for wave in Wave.objects.all()] == ["missed", "canceled", "canceled"]
    page = admin_client.get(Study.objects.get().get_absolute_url()).text
    assert (page.count("<td>Missed"), page.count("<td>Canceled")) == (1, 2)


def test_an_export_in_codes_names_no_brand_and_gives_the_same_rates(freeze, teas, command, tmp_path):
    UseCases.objects.create(industry=teas, names=USES)
    freeze("--yes")
    assert "no collected wave" in command("study", "export", "spring").err
    collect(0, 1)
    command("study", "deviate", "spring", "Fernly changed its name.")
    command("study", "export", "spring", "--codes", "-o", tmp_path / "coded")
    everything = "".join(path.read_text() for path in (tmp_path / "coded").iterdir()).lower()
    assert [word for word in ("fernly", "oakwell", "occasion", "b0003") if word in everything] == ["b0003"]
    again = json.loads(
        command("stability", "--table", tmp_path / "coded/mentions.csv", "--format", "json").out
    )
    assert {rate["rate"] for rate in again["assistants"]["chatgpt"]["repeat"].values()} == {1}

    Assistant.objects.update(public=False)
    command("study", "export", "spring", "-o", tmp_path / "open")
    files = {path.name: path.read_text() for path in (tmp_path / "open").iterdir()}
    assert set(files) == {"answers.csv", "mentions.csv", "use-cases.csv", "datasheet.md", "plan.json"}
    assert "occasion" not in "".join(files.values())
    assert "reveal the brands" in command("study", "export", "spring", "--codes", "-o", tmp_path / "open").err


def test_a_study_is_private_until_staff_say_otherwise(freeze, client, admin_client, command):
    freeze("--yes")
    collect(0, 1)
    study = Study.objects.get()
    assert "Not public" in admin_client.get("/studies/spring/").text
    assert (
        client.get("/studies/spring/").status_code
        == client.get("/studies/spring/plan.json").status_code
        == 404
    )

    assert study.sha256 in admin_client.get(f"/admin/stability/study/{study.pk}/change/").text
    action = {
        "action": "deviate",
        "_selected_action": study.pk,
        "confirmed": "1",
        "text": "A <b>late</b> start.",
    }
    admin_client.post("/admin/stability/study/", action)
    Study.objects.update(public=True)
    page = client.get("/studies/spring/").text
    for expected in (study.sha256, "A &lt;b&gt;late", "Provisional", "shortlisted again roughly 100 times"):
        assert expected in page
    assert hashlib.sha256(client.get("/studies/spring/plan.json").content).hexdigest() == study.sha256


def collect_at(number, hour):
    moment = datetime.datetime.combine(day(number), datetime.time(hour, 5), datetime.UTC)
    with days_later((moment - timezone.now()) / datetime.timedelta(days=1)):
        schedule.tick()
        work()
    return Window.objects.count()


def test_a_plan_can_fix_the_hour_of_its_waves(freeze):
    assert "from 0 to 23" in freeze("--yes", days=(1, 2), hour="24").err
    ran = freeze("--yes", days=(1, 10, 20, 21), hour="15")
    assert "15:00 UTC" in ran.out + ran.err
    assert [collect_at(1, hour) for hour in (0, 14, 15)] == [0, 0, 1]
    assert [collect_at(*moment) for moment in ((10, 16), (11, 3), (11, 15))] == [1, 1, 2]
    assert collect_at(20, 18) == 3  # the next wave leaves it no other day
    assert [window.started_at.hour for window in Window.objects.order_by("id")] == [15, 15, 18]
    late, off_the_hour = Study.objects.get().deviations.values_list("text", flat=True)
    assert "began late" in late and "planned for 15:00 UTC, began at 18:05" in off_the_hour


def test_brands_off_the_roster_are_labeled_so_that_the_check_measures_shortlisting(
    freeze, simulator, command, client, monkeypatch
):
    monkeypatch.setitem(KINDS, "Newleaf", "one_of_many")
    freeze("--yes", days=(0, 1, 8), public="true")
    simulator.answer = lambda _, question: f"{text_for(question[-2])} Newleaf is good, unlike Quillon."
    collect(0)
    make_industry(brands=["Newleaf", "Quillon"], questions=2, open=True)  # found after the first wave
    simulator.answer = lambda _, question: f"{text_for(question[-2])} It is not like Quillon."
    collect(1)

    def repeat():
        found = reports.compute(Study.objects.get())["assistants"]["chatgpt"]
        return found["repeat"]["shortlist"]["rate"], found["robustness"]["all_brands"]["repeat"]["shortlist"]

    on_roster, everyone = repeat()
    assert (on_roster, everyone["rate"]) == (1, 4 / 5)  # Fernly and Oakwell twice, Newleaf once
    OffRosterLabel.objects.last().delete()
    assert repeat() == (1, None)
    collect(8)
    assert repeat()[1]["rate"] == pytest.approx(12 / 14, abs=1e-4)
    paid = len(simulator.calls)
    assert command("label", "--study", "spring", "--yes").code == 0 and len(simulator.calls) == paid

    page = client.get("/studies/spring/").text
    assert page.count('<g class="shortlist">') == page.count('<g class="top_choice">') == 1
    assert "Top choice, by days apart" in command("study", "report", "spring").out
