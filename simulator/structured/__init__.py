"""Simulates a small model.

The title of a request's JSON Schema selects the function that writes the reply.
"""

import json
from collections.abc import Callable
from typing import Any

from simulator import coding, conversations, reputation
from simulator.structured import audits, discovery, stability

# Title of the schema -> a function from the request's material to the reply.
WRITERS: dict[str, Callable[[Any], Any]] = {
    "BrandOpinions": reputation.read_opinions,
    "BuyerRequests": conversations.requests,
    "CodingRequests": coding.requests,
    "CodingStatement": coding.read_statement,
    "ConversationReading": audits.read_conversation,
    "IndustryDraft": discovery.industry_draft,
    "MentionLabels": stability.label_mentions,
    "DraftedUseCases": stability.draft_use_cases,
    "SortedPhrases": stability.sort_phrases,
    "NewNames": discovery.new_names,
}


def schema_title(body: dict[str, Any]) -> str | None:
    """Return the title of the request's JSON Schema, in any vendor's format, or None if it has none."""
    holder: Any = body.get("text") or body.get("output_config") or body.get("response_format")
    for step in ("format", "json_schema", "schema"):
        if isinstance(holder, dict) and step in holder:
            holder = holder[step]
    return str(holder.get("title", "")) if isinstance(holder, dict) and "properties" in holder else None


def write(title: str, prompt: str) -> str:
    """Write the JSON reply for a schema. The input data is the last line of the prompt."""
    if title not in WRITERS:
        return "{}"
    return json.dumps(WRITERS[title](json.loads(prompt.rpartition("\n")[2])), ensure_ascii=False)
