from itertools import islice
from typing import Any

from django.db import migrations

from scans.assistants.stored_replies import queries_in

CHUNK = 200  # raw replies in memory at once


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
