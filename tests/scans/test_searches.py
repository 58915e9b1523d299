from importlib import import_module

from django.apps import apps

from index.models import Answer, Searches
from scans.assistants.providers import PROVIDERS

MIGRATION = import_module("scans.migrations.0006_searches_of_old_answers")


def test_a_scan_stores_searches_and_an_upgrade_reads_the_same_from_raw_replies(teas, simulator, command):
    teas()
    command("scan", "teas", "--yes")
    stored = dict(Searches.objects.values_list("answer", "queries"))
    assert set(stored) == set(Answer.objects.filter(searched=True).values_list("pk", flat=True))
    assert Searches.objects.values("answer__member").distinct().count() == 3
    Searches.objects.all().delete()
    MIGRATION.read_searches(apps, None)
    assert dict(Searches.objects.values_list("answer", "queries")) == stored


def test_a_reply_in_rounds_is_read_and_an_unreadable_one_has_no_searches():
    search = {"type": "server_tool_use", "input": {"query": "best tea"}}
    last = {"stop_reason": "end_turn", "content": [{"type": "text", "text": "Fernly."}]}
    assert MIGRATION.queries_in("anthropic", {"rounds": [{"content": [search]}, last]}) == ["best tea"]
    for provider in [*PROVIDERS, ""]:
        assert [MIGRATION.queries_in(provider, raw) for raw in ({}, "text", {"output": 1})] == [[]] * 3
