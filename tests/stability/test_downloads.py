import csv
import io
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from index.models import Assistant
from index.windows.purging import purge
from stability import reports
from stability.models import Report, Study, UseCases
from tests.stability.conftest import USES, collect, days_later, text_for

TABLES = ("answers", "mentions", "use-cases")
URLS = [*(reverse("study_table", args=["spring", table]) for table in TABLES), "/studies/spring/datasheet.md"]


@pytest.fixture
def study(freeze, teas, simulator):
    UseCases.objects.create(industry=teas, names=USES)
    simulator.answer = lambda provider, question: "=1+1\n\n" + text_for("=7").replace("occasion ", "")
    Assistant.objects.update(public=True)
    freeze("--yes", public="true")


def rows(client, table):
    response = client.get(reverse("study_table", args=["spring", table]))
    assert (response.streaming, response["Content-Type"]) == (True, "text/csv; charset=utf-8")
    return list(csv.DictReader(io.StringIO(response.getvalue().decode())))


def test_a_public_study_offers_its_tables_and_a_private_one_does_not(study, client, admin_client):
    assert {client.get(url).status_code for url in URLS} == {404}
    assert URLS[0] not in client.get("/studies/spring/").text
    collect(0)
    page = client.get("/studies/spring/").text
    assert [url for url in URLS if url not in page] == []

    answers, mentions, use_cases = (rows(client, table) for table in TABLES)
    assert (len(answers), len(mentions)) == (2, 6)
    assert (answers[0]["text"][:6], answers[0]["brands"], answers[0]["text_status"]) == (
        "'=1+1\n",
        "3",
        "public",
    )
    assert [(row["brand"], row["phrase"], row["caution_kind"], row["capped"]) for row in mentions[:3]] == [
        ("fernly", "", "", "false"),
        ("oakwell", "'=7", "", "false"),
        ("mossgrove", "", "quality", "false"),
    ]
    assert [list(row.values()) for row in use_cases] == [
        ["teas", "Travel", "oakwell", "chatgpt", "1", "2", "false"]
    ]
    datasheet = client.get(URLS[-1]).text
    assert [name for name in {*answers[0], *mentions[0], *use_cases[0]} if f"`{name}`" not in datasheet] == []
    assert client.get("/studies/spring/secrets.csv").status_code == 404

    Study.objects.update(public=False)
    assert {client.get(url).status_code for url in URLS} == {404}
    assert len(rows(admin_client, "answers")) == 2


def test_withheld_or_purged_words_are_in_no_download(study, client):
    collect(0, 1)

    def shown():
        statuses = [(row["text_status"], bool(row["text"])) for row in rows(client, "answers")]
        return statuses[::2], {row["phrase"] for row in rows(client, "mentions")} - {""}

    assert shown() == ([("public", True)] * 2, {"'=7"})
    Assistant.objects.update(public=False)
    assert shown() == ([("withheld", False)] * 2, {"p0001"})
    Assistant.objects.update(public=True)
    with days_later(2):
        purge(assistant=Assistant.objects.get(slug="chatgpt"), before=timezone.now().date() - timedelta(1))
    assert shown() == ([("purged", False), ("public", True)], {"p0001"})


def test_a_study_analyzed_under_the_earlier_rules_logs_the_change_and_keeps_its_hash(study, client):
    collect(0)
    before = Study.objects.values("plan_text", "sha256").get()
    assert not Study.objects.get().deviations.exists()
    Report.objects.update(format=1)
    collect(0)
    assert [deviation.text for deviation in Study.objects.get().deviations.all()] == [reports.NEW_RULES]
    assert Study.objects.values("plan_text", "sha256").get() == before
