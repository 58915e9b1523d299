"""What the report says once coding runs are in it."""

from django.utils.html import strip_tags

from audits.exports import audit_data
from tests.audits.building import PARLO, add_coding_run, full_audit, made_audit

OURS, THEIRS = (
    f'<script src="https://{name}.example/w.js"></script>' for name in ("parlochat", "chatterwick")
)


def test_its_sentences_keep_chat_and_coding_apart(db, client):
    audit = full_audit()
    assert "coding" not in strip_tags(client.get(audit.path).text).lower()
    add_coding_run(audit, 0, OURS)
    add_coding_run(audit, 1, THEIRS)
    page = strip_tags(client.get(audit.path).text)
    for expected in (
        "Assistants and coding agents picked Parlo Chat in 6 of 14 runs, and Chatterwick in 7.",
        "We put 7 requests from fictional buyers to 3 chat agents",
        "We also gave 2 requests to 1 coding agent,",
        "GPT with search (coding)",
        "No coding agent finished a request both with and without the web",
        "A model read each chat for its pick",
        "These runs had no second reading.",
        "Failed to use write_file on ../chat.html",
        f"Chose {PARLO}. The code loads it.",
    ):
        assert expected in page


def test_the_nearest_thing_measured_was_measured(db):
    audit = made_audit()
    add_coding_run(audit, 0, OURS, starter="shopify")
    add_coding_run(audit, 0, OURS, "coding-claude-search", starter="shopify", status="failed")
    assert {each["name"]: each["nearest"] for each in audit_data(audit)["coding"]["not_run"]} == {
        "v0": None,
        "Lovable, Bolt and Replit": None,
        "Claude Code": None,
        "Copilot and Cursor": "GPT with search",
        "The platforms’ built-in assistants": "the Shopify theme project",
    }


def test_losing_to_a_rival_in_code_is_something_to_fix(db):
    audit = made_audit()
    add_coding_run(audit, 0, THEIRS)
    assert [fix["evidence"] for fix in audit_data(audit)["fixes"]] == [
        "Coding agents chose Chatterwick in 1 of 1 run, and Parlo Chat in none."
    ]
    add_coding_run(audit, 1, OURS)
    assert audit_data(audit)["fixes"] == []
