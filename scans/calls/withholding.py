"""Whose text is withheld, and who may be sent it: only the vendor that wrote it."""

import re

from index.models import Answer, Assistant
from scans.models import Call

# Google's models and search products, as files of answers name them.
_GOOGLE = re.compile(r"gemini|google|vertex|(?<![a-z])(bard|aio|sge|ai.?mode|ai.?overviews?)(?![a-z])", re.I)
# A scraper only carries the text.
_WRITERS = {"dataforseo_chatgpt": "openai", "dataforseo_gemini": "gemini", "dataforseo_ai_mode": "gemini"}


def is_googles(*names: str) -> bool:
    """Whether any of these names of an assistant or its model is Google's, whose terms forbid showing the text."""
    return any(_GOOGLE.search(name) for name in names)


def may_read(provider: str, author: Assistant) -> bool:
    """Whether this provider's models may be sent the author's text, or phrases from it."""
    if author.public:
        return True
    writer = _WRITERS.get(author.provider, author.provider)
    if not writer and is_googles(author.slug, author.name, *_imported_models(author)):
        writer = "gemini"
    return provider == writer


def quotes_withheld_text(call: Call) -> bool:
    """Whether the call holds text that its vendor may no longer be sent. Its subject's "quotes" lists the authors."""
    authors = Assistant.objects.filter(pk__in=call.subject.get("quotes", ()), public=False)
    return not all(may_read(call.provider, author) for author in authors)


def _imported_models(author: Assistant) -> list[str]:
    return list(Answer.objects.filter(member__assistant=author).values_list("model", flat=True).distinct())
