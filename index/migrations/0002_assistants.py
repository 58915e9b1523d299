from typing import Any

from django.db import migrations

# Starting values only: staff edit the rows. Google's terms are why Gemini's text is not public.
ASSISTANTS = [
    # slug, name, provider, model, enabled, public
    ("chatgpt", "ChatGPT", "openai", "gpt-6.2-sol", True, True),
    ("perplexity", "Perplexity", "perplexity", "perplexity/sonar", True, True),
    ("gemini", "Gemini", "gemini", "gemini-3.8-flash", True, False),
    ("claude", "Claude", "anthropic", "claude-sonnet-5-5", False, True),
]


def add_assistants(apps: Any, schema_editor: Any) -> None:
    for slug, *values in ASSISTANTS:
        fields = dict(zip(("name", "provider", "model", "enabled", "public"), values, strict=True))
        apps.get_model("index", "Assistant").objects.get_or_create(slug=slug, defaults=fields)


class Migration(migrations.Migration):
    dependencies = [("index", "0001_initial")]
    operations = [migrations.RunPython(add_assistants, migrations.RunPython.noop)]
