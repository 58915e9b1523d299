import json
from datetime import timedelta

import pytest

from index.catalog.catalog_rules import get_industry
from index.models import Assistant, Brand
from index.windows.purging import purge
from scans import schedule
from scans.discovery.models import Candidate, Sighting
from scans.models import Batch, Call
from stability import reports
from stability.models import Report, UseCases
from stability.observing import windows_of
from tests.data import shared
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.stability.conftest import USES, text_for

pytestmark = pytest.mark.django_db
PAGE = "/industries/teas/stability/"


def twice(first="Fernly, Oakwell", second="Fernly"):
    teas = make_industry()
    for text in (first, second):
        make_window(teas, {"chatgpt": [text] * 3})
    return teas


def test_a_page_serves_what_is_stored_and_computes_nothing(
    client, monkeypatch, django_assert_max_num_queries
):
    teas = twice()
    assert "still being calculated" in client.get(PAGE).text
    reports.compute_due()
    monkeypatch.delattr(reports, "compute")
    with django_assert_max_num_queries(6):
        page = client.get(PAGE).text
    assert "A brand that ChatGPT names is named again roughly 67 times in 100." in page
    assert client.get("/industries/teas/stability.json").json() == reports.stored(teas)

    make_window(teas, {"chatgpt": ["Oakwell"] * 3})
    page = client.get(PAGE).text
    assert ("Being updated" in page, "67 times in 100" in page) == (True, True)


def test_an_interval_without_width_is_not_shown(client, command):
    twice("Fernly", "Fernly")
    reports.compute_due()
    page, printed = client.get(PAGE).text, command("stability", "teas").out
    assert ("100 times in 100" in page, "100–100" in page) == (True, False)
    assert ("1.00" in printed, "1.00–1.00" in printed) == (True, False)


def test_the_drift_chart_is_described_only_when_there_is_one(client):
    teas = make_industry()
    for days, has_chart in (((0, 28), False), ((29,), True)):
        for day in days:
            make_window(teas, {"chatgpt": ["Fernly"] * 3}, at=FIRST_DAY + timedelta(days=day))
        reports.compute_due()
        assert ("The shaded band" in client.get(PAGE).text) == has_chart


def test_one_window_is_too_early(client):
    make_window(make_industry(), {"chatgpt": ["Fernly"], "gemini": ["Fernly"]})
    reports.compute_due()
    page = client.get(PAGE).text
    assert ("Too early" in page, "times in 100" in page, "ChatGPT and Gemini" in page) == (True, False, True)


def test_answers_that_name_nobody_have_a_page_too(client, command):
    twice("Nothing.", "Nothing.")
    reports.compute_due()
    assert client.get(PAGE).status_code == 200
    assert "ChatGPT named no brand" in command("stability", "teas").out


def test_an_industry_without_a_window_has_no_report(client, command):
    make_industry()
    assert client.get(PAGE).status_code == client.get("/industries/teas/stability.json").status_code == 404
    assert "no published window" in command("stability", "teas").err


def test_a_brand_that_joined_the_roster_later_is_left_out_of_the_comparison(command):
    teas = make_industry()
    make_window(teas, {"chatgpt": ["Newleaf, Fernly"] * 3})
    make_window(make_industry(brands=["Newleaf"]), {"chatgpt": ["Newleaf, Fernly"] * 3})
    report = json.loads(command("stability", "teas", "--format", "json").out)
    assert report["brands"]["newleaf"]["named"] == 3
    assert report["assistants"]["chatgpt"]["repeat"]["position"]["rate"] == 1


@pytest.mark.parametrize(("days", "count", "used"), [(45, 4, 3), (1, 5, 4), (100, 3, 2)])
def test_the_windows_are_bounded_and_the_page_says_which(client, monkeypatch, days, count, used):
    monkeypatch.setattr("stability.observing.FEWEST_WINDOWS", 2)
    monkeypatch.setattr("stability.observing.MOST_WINDOWS", 4)
    teas = make_industry(questions=1)
    made = [
        make_window(teas, {"chatgpt": ["Fernly"]}, at=FIRST_DAY + timedelta(days * n)) for n in range(count)
    ]
    assert windows_of(teas) == made[-used:]
    reports.compute_due()
    assert f"The latest {used} of {count} rankings" in client.get(PAGE).text


def test_a_report_asked_for_in_mid_computation_is_computed_again(monkeypatch):
    teas, compute, results = twice(), reports.compute, []

    def interrupted(subject):
        results.append(compute(subject))
        if len(results) == 1:
            make_window(teas, {"chatgpt": ["Fernly"]})
        return results[-1]

    monkeypatch.setattr(reports, "compute", interrupted)
    reports.compute_due()
    assert len(reports.stored(teas)["windows"]) == 3


def test_a_report_that_fails_leaves_the_last_one_and_is_not_tried_without_end(monkeypatch):
    teas = twice()
    reports.compute_due()
    reports.request(teas)
    monkeypatch.setattr(reports, "compute", lambda subject: 1 / 0)
    reports.compute_due()
    assert (Report.objects.get().state, reports.stored(teas)["answers"]) == ("failed", 6)


def test_the_schedule_makes_a_missing_report_due():
    twice()
    Report.objects.all().delete()
    schedule.tick()
    assert reports.Reports().wanted() == {"all": 1}


def test_a_report_in_the_first_format_shows_until_the_schedule_recomputes_it(client):
    teas = twice()
    reports.compute_due()
    old = reports.stored(teas) | {"format": 1, "retest": {"recommendation": None, "use_case": None}}
    assistant = old["assistants"]["chatgpt"]
    del assistant["robustness"], assistant["labels"]
    assistant["halves"]["margin"] = {"first": 0.1, "second": 0.3, "within": 0.1, "agree": False}
    for name in ("brands_in_most_runs", "brands_in_one_run", "fewest_runs"):
        del assistant["core"]["named"][name]
    Report.objects.update(text=json.dumps(old), format=1)

    page = client.get(PAGE).text
    for expected in ("67 times in 100", "Earlier rules", "In every run (up to 2 runs)"):
        assert expected in page
    assert "Disagree" not in page
    assert reports.current(teas)["format"] == 3
    schedule.tick()
    reports.compute_due()
    page = client.get(PAGE).text
    assert ("Earlier rules" in page, "In both runs" in page) == (False, True)
    schedule.tick()
    assert not Report.objects.due().exists()


def test_an_answer_counts_on_the_day_it_was_asked_not_on_its_windows_date():
    teas = make_industry()
    make_window(teas, {"chatgpt": ["Fernly"]})
    make_window(
        teas, {"chatgpt": ["Fernly"]}, at=FIRST_DAY + timedelta(26), asked_at=FIRST_DAY + timedelta(27)
    )
    report = reports.compute(teas)
    assert (report["last_day"], report["assistants"]["chatgpt"]["curve"]["points"][0]["from"]) == (
        "2026-03-29",
        27,
    )


def test_brands_that_discovery_saw_count_in_the_check_of_all_brands():
    teas = make_industry()
    first = make_window(teas, {"chatgpt": ["Newleaf, Fernly, Teamart, Quillon"]})
    second = make_window(make_industry(brands=["Newleaf"]), {"chatgpt": ["Newleaf, Fernly"]})
    seen = {
        "Newleaf": {"status": "joined", "brand": Brand.objects.get(slug="newleaf")},
        "Teamart": {"status": "rejected"},
        "Quillon": {"status": "review"},
    }
    answer = first.answers.get()
    for name, fields in seen.items():
        candidate = Candidate.objects.create(industry=teas, name=name, key=name, kind="brand", **fields)
        start = answer.text.index(name)
        Sighting.objects.create(candidate=candidate, answer=answer, start=start, end=start + len(name))

    def after_reading(window, state="done"):
        batch, _ = Batch.objects.get_or_create(window=window, purpose="discovery", cap=0, settled=True)
        call = {"assistant": answer.member.assistant, "request": {}, "attempt_limit": 1, "state": state}
        Call.objects.update_or_create(batch=batch, key="read", defaults=call)
        return reports.compute(teas)["assistants"]["chatgpt"]["robustness"]["all_brands"]

    assert after_reading(first) is None
    assert after_reading(second, "failed") is None
    repeat = after_reading(second)["repeat"]
    assert (repeat["named"]["rate"], repeat["position"]["rate"]) == (4 / 5, 4 / 5)


def test_the_page_is_linked_and_in_the_sitemap(client):
    twice()
    assert '/stability/">Stability' in client.get("/industries/teas/").text
    assert PAGE in client.get("/sitemap.xml").text


def real_answers(folder):
    """Write the files for one industry of the real answers, and return its slug."""
    source = shared("answers")
    lines = (source / "answers.jsonl").read_text(encoding="utf-8").strip().split("\n")
    slug = min(json.loads(line)["industry"] for line in lines)
    own = [line for line in lines if json.loads(line)["industry"] == slug]
    (folder / "answers.jsonl").write_text("\n".join(own), encoding="utf-8")
    for name in ("questions.csv", "brands.csv"):
        header, *rows = (source / name).read_text(encoding="utf-8").splitlines()
        own = [row for row in rows if row.startswith(f"{slug},")]
        (folder / name).write_text("\n".join([header, *own]), encoding="utf-8")
    return slug


def made_up_answers(folder):
    (folder / "questions.csv").write_text("industry,question\nteas,Which tea is best?\n")
    (folder / "brands.csv").write_text("industry,name\nteas,Fernly\nteas,Oakwell\n")
    facts = {"industry": "teas", "question": "Which tea is best?", "assistant": "chatgpt"}
    texts = ["Try Fernly.Oakwell is good too.", "[Oakwell]() or **Fernly**", "Fernly"]
    lines = [json.dumps(facts | {"run": run, "text": text}) for run, text in enumerate(texts, 1)]
    (folder / "answers.jsonl").write_text("\n".join(lines))
    return "teas"


@pytest.mark.parametrize("write_files", [real_answers, made_up_answers])
def test_imported_answers_give_the_rates_that_need_no_label_and_no_verdict(
    command, client, tmp_path, write_files
):
    slug = write_files(tmp_path)
    assert command("load", "--open", tmp_path / "questions.csv", tmp_path / "brands.csv").code == 0
    assert command("ingest", tmp_path / "answers.jsonl").code == 0
    assert not Batch.objects.exists()
    assistants = reports.stored(get_industry(slug))["assistants"]
    assert "chatgpt" in assistants
    for assistant in assistants.values():
        assert [name for name, rate in assistant["repeat"].items() if rate] == ["named", "first", "position"]
        assert (assistant["drift"], assistant["margin"]) == (None, None)
    page = client.get(f"/industries/{slug}/stability/").text
    assert ("Small sample" in page, "No labels" in page, "Supported" in page) == (True, True, False)


@pytest.mark.django_db(transaction=True)
def test_a_brands_page_quotes_an_assistant_only_while_it_is_public(teas, command, client):
    UseCases.objects.create(industry=teas, names=USES)
    Assistant.objects.update(public=True)
    for _ in range(2):
        make_window(teas, {"gemini": [text_for(number) for number in range(2)]})
    reports.compute_due()
    assert "No classifier has read these answers" in client.get("/brands/oakwell/").text
    command("label", "teas", "--yes")

    def section(slug):
        page = client.get(Brand.objects.get(slug=slug).get_absolute_url()).text
        return page.partition("How the assistants describe it")[2].partition("</section>")[0]

    def quoted():
        return "“occasion 0” (2)" in section("oakwell"), "its tins &lt;b&gt;rust" in section("mossgrove")

    assert quoted() == (True, True)
    Assistant.objects.filter(slug="gemini").update(public=False)
    assert quoted() == (False, False)
    assert "Travel" in section("oakwell")
    assert "occasion" not in client.get("/industries/teas/stability.json").text
    Assistant.objects.filter(slug="gemini").update(public=True)
    assert quoted() == (True, True)
    purge(assistant=Assistant.objects.get(slug="gemini"))
    assert quoted() == (False, False)
