from itertools import islice
from typing import Any

from django.db import migrations

CHUNK = 200  # raw replies in memory at once


# The next three functions read replies as they were stored at the time. They must not follow the adapters.
def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def objects(value: Any, kind: str | None = None) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict) and kind in (None, item.get("type"))]


def queries_in(provider: str, raw: Any) -> list[str]:
    lists = []
    if provider == "openai":
        for call in objects(at(raw, "output"), "web_search_call"):
            if call.get("status") != "failed" and at(call, "action", "type") not in (
                "open_page",
                "find_in_page",
            ):
                lists.append(at(call, "action", "queries") or [at(call, "action", "query")])
    elif provider == "perplexity":
        lists = [search.get("queries") for search in objects(at(raw, "output"), "search_results")]
    elif provider == "gemini":
        steps = at(raw, "steps")
        failed = [
            step.get("call_id") for step in objects(steps, "google_search_result") if step.get("is_error")
        ]
        calls = [call for call in objects(steps, "google_search_call") if call.get("id") not in failed]
        lists = [at(call, "arguments", "queries") for call in calls]
        lists += [
            at(first, "groundingMetadata", "webSearchQueries") for first in objects(at(raw, "candidates"))[:1]
        ]
    elif provider == "anthropic":
        for reply in objects(at(raw, "rounds") or [raw]):
            lists.append(
                [at(block, "input", "query") for block in objects(reply.get("content"), "server_tool_use")]
            )
    elif provider.startswith("dataforseo_"):
        for task in objects(at(raw, "tasks"))[:1]:
            lists = [result.get("fan_out_queries") for result in objects(task.get("result"))[:1]]
    queries = [query for found in lists if isinstance(found, list) for query in found]
    return list(dict.fromkeys(query for query in queries if isinstance(query, str) and query.strip()))


def read_searches(apps: Any, schema_editor: Any) -> None:
    """Copy the searches out of each raw reply, so that no page has to load one."""
    Answer, Searches = apps.get_model("index", "Answer"), apps.get_model("index", "Searches")
    ids = iter(list(Answer.objects.filter(raw__isnull=False, searches=None).values_list("pk", flat=True)))
    while chunk := list(islice(ids, CHUNK)):
        rows = Answer.objects.filter(pk__in=chunk).values_list("pk", "member__provider", "raw")
        Searches.objects.bulk_create(
            Searches(answer_id=pk, queries=queries)
            for pk, provider, raw in rows
            if (queries := queries_in(provider, raw))
        )


class Migration(migrations.Migration):
    dependencies = [("index", "0009_sources"), ("scans", "0005_healing_and_budget")]

    operations = [migrations.RunPython(read_searches, migrations.RunPython.noop)]
