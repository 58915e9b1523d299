from typing import Any

from django.db import migrations

# Google's terms are why its text is not public, whatever the route.
APPS = [
    # slug, name, provider, public
    ("chatgpt-app", "ChatGPT app", "dataforseo_chatgpt", True),
    ("gemini-app", "Gemini app", "dataforseo_gemini", False),
    ("google-ai-mode", "Google AI Mode", "dataforseo_ai_mode", False),
]


def add_apps(apps: Any, schema_editor: Any) -> None:
    assistants = apps.get_model("index", "Assistant").objects
    for slug, name, provider, public in APPS:
        route = {"provider": provider, "model": "app"}
        assistants.get_or_create(slug=slug, defaults={"name": name, "public": public, **route})
        assistants.filter(slug=slug, provider="").update(**route)  # known until now only from imports


class Migration(migrations.Migration):
    dependencies = [("index", "0014_apps_and_panels")]
    operations = [migrations.RunPython(add_apps, migrations.RunPython.noop)]
