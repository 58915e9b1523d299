"""Phrases that several pages share."""

from django.utils.dateformat import format as format_date

from index.catalogue_rules import USUAL_QUESTIONS
from index.models import Window
from index.wording import counted


def dated(window: Window, pattern: str = "j F Y") -> str:
    """A second window of one day is "2 March 2026 (run 2)"."""
    day = format_date(window.date, pattern)
    return f"{day} (run {window.sequence})" if window.sequence > 1 else day


def caveats(window: Window, question_count: int) -> list[tuple[str, str]]:
    """What sets a window apart from an ordinary scan, as a label and a sentence each."""
    found = []
    if window.kind == Window.Kind.IMPORT:
        found.append(("Imported", "These answers were recorded elsewhere; we did not ask for them."))
    if window.open:
        found.append(("Open industry", "Every listed brand is ranked, on Shopify or not."))
    if question_count != USUAL_QUESTIONS:
        found.append((counted(question_count, "question"), f"The usual number is {USUAL_QUESTIONS}."))
    return found + [("Incomplete", each["text"]) for each in window.notices if each["kind"] == "held"]
