import re
from typing import Any

from django.db import migrations

# A frozen copy of the pattern in scans.calls.withholding.
GOOGLE = re.compile(r"gemini|google|vertex|(?<![a-z])(bard|aio|sge|ai.?mode|ai.?overviews?)(?![a-z])", re.I)


def withhold(apps: Any, schema_editor: Any) -> None:
    """Imports made these assistants public. One that staff have edited keeps their choice."""
    edited = apps.get_model("admin", "LogEntry").objects.filter(
        content_type__model="assistant", change_message__icontains="public: no → yes"
    )
    chosen = set(edited.values_list("object_id", flat=True))
    answers = apps.get_model("index", "Answer").objects
    for assistant in apps.get_model("index", "Assistant").objects.filter(provider="", public=True):
        models = answers.filter(member__assistant=assistant).values_list("model", flat=True).distinct()
        if str(assistant.pk) not in chosen and any(map(GOOGLE.search, [assistant.name, *models])):
            assistant.public = False
            assistant.save(update_fields=["public"])


class Migration(migrations.Migration):
    dependencies = [("index", "0011_withdrawals"), ("admin", "0001_initial")]
    operations = [migrations.RunPython(withhold, migrations.RunPython.noop)]
