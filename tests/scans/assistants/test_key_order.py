"""A stored request must reach the vendor as the same bytes, whichever database kept it."""

import json

import pytest

from audits.coding.tools import FILE_TOOLS
from audits.pick_extraction import ConversationReading
from index.models import Assistant
from scans.assistants import Request, Step, ToolResult, Turn
from scans.calls import batches
from scans.models import Batch, Call
from stability.recommendations import MentionLabels

from .bodies import ANSWERS, MODEL, QUESTION

TURNS = (Turn("user", QUESTION),)
TOOL_CALL = {"type": "tool_use", "id": "a", "name": "write_file", "input": {"path": "a", "content": "b"}}
STEPS = (Step((TOOL_CALL,), (ToolResult("a", "Written."),)),)
THOUGHT = {"type": "thought", "signature": "YQ==", "summary": [{"type": "text", "text": "Hm."}]}


def in_jsonb_order(value):
    """Order keys as PostgreSQL does, so that the test means something on SQLite too."""
    return json.loads(
        json.dumps(value),
        object_pairs_hook=lambda pairs: dict(sorted(pairs, key=lambda p: (len(p[0]), p[0]))),
    )


def bytes_sent(vendor, provider, request):
    vendor.reply(ANSWERS[provider]()).ask(provider, **vars(request))
    return vendor.received[-1].content


@pytest.mark.parametrize(
    ("provider", "sent"),
    [
        *(
            (provider, Request(MODEL, TURNS, schema=MentionLabels.model_json_schema()))
            for provider in ("openai", "perplexity", "gemini", "anthropic", "openai_compatible")
        ),
        ("openai", Request(MODEL, TURNS, tools=FILE_TOOLS, steps=STEPS)),
        ("anthropic", Request(MODEL, TURNS, tools=FILE_TOOLS, steps=STEPS)),
        ("gemini", Request(MODEL, (*TURNS, Turn("assistant", "Hm.", (THOUGHT,)), *TURNS))),
    ],
)
def test_a_stored_call_sends_the_same_bytes(db, vendor, provider, sent):
    batch = Batch.objects.create(purpose="test", cap=1)
    assistant = Assistant.objects.create(slug="test", name="Test", provider=provider, model=MODEL)
    call = batches.new_call(
        batch=batch, key="a", assistant=assistant, request=sent, estimate=None, subject={}
    )
    call.save()
    expected = bytes_sent(vendor, provider, sent)
    stored = Call.objects.get()
    assert bytes_sent(vendor, provider, batches.request_of(stored)) == expected
    stored.request = in_jsonb_order(stored.request)
    assert bytes_sent(vendor, provider, batches.request_of(stored)) == expected


@pytest.mark.parametrize("shape", [MentionLabels, ConversationReading])
def test_a_call_stored_by_the_first_release_asks_for_fields_in_their_declared_order(vendor, shape):
    def field_order(schema):
        nested = {
            name: list(definition.get("properties", ())) for name, definition in schema["$defs"].items()
        }
        return list(schema["properties"]), nested

    schema = shape.model_json_schema()
    stored = {"turns": [{"role": "user", "text": QUESTION}], "search": False, "schema": schema}
    call = Call(model=MODEL, request=in_jsonb_order(stored | {"instructions": "", "tools": [], "steps": []}))
    assert field_order(call.request["schema"]) != field_order(schema)
    body = json.loads(bytes_sent(vendor, "openai", batches.request_of(call)))
    assert field_order(body["text"]["format"]["schema"]) == field_order(schema)
