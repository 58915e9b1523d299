"""The dates, notices and caveats that describe a window to readers."""

import re
from collections import defaultdict
from collections.abc import Sequence

from django.utils.dateformat import format as format_date

from index.catalog.catalog_rules import USUAL_QUESTIONS
from index.method.noise import FALSE_DISCOVERY_RATE
from index.models import Window, audience
from index.text.phrases import count_of, listed
from scans.assistants import ALL_PROVIDERS

ASSISTANT_NOTICES = ("model", "panel", "search")
_SOURCES = re.compile(r"(?<=’s answers changed from )(an import|\w+) to (an import|\w+)(?=\.$)")

# A notice is stored with its window and exported, so its text never changes. Pages reword these phrases.
READERS_WORDS = {
    " joined the roster.": " joined the brands we track.",
    " left the roster.": " left the brands we track.",
    "From this window, ": "Starting with this ranking, ",
    " answered in this window, ": " answered for this ranking, ",
    " answered in the previous window, ": " answered for the previous ranking, ",
    "but not in the previous one.": "but not for the previous one.",
    "but not in this one.": "but not for this one.",
    "The store verdict of ": "The Shopify status of ",
}


def dated(window: Window, pattern: str = "F j, Y") -> str:
    """Returns a window's date for readers. The second window on one day is "March 2, 2026 (run 2)"."""
    day = format_date(window.date, pattern)
    return f"{day} (run {window.sequence})" if window.sequence > 1 else day


def too_few_to_test(question_count: int) -> bool:
    """Checks whether no change could be significant: a gain on all n questions has a p-value of 2 in 2ⁿ."""
    return FALSE_DISCOVERY_RATE * (1 << question_count) < 2


def notice_text(notice: dict[str, str]) -> str:
    """Returns a stored notice in a shopper's words."""
    text = notice["text"]
    for stored, shown in READERS_WORDS.items():
        text = text.replace(stored, shown)
    return _SOURCES.sub(lambda found: " to ".join(map(_source_name, found.groups())), text)


def _source_name(provider: str) -> str:
    if provider in ALL_PROVIDERS:
        return ALL_PROVIDERS[provider].label
    return "imported files" if provider == "an import" else provider


def movement_notices(window: Window, assistant_name: str = "") -> list[str]:
    """What else changed since the previous ranking. With a name, other assistants' changes are left out."""
    found = []
    for notice in window.notices:
        is_about_others = notice["kind"] in ASSISTANT_NOTICES and assistant_name not in notice["text"]
        if notice["kind"] != "held" and not is_about_others:
            found.append(notice_text(notice))
    return found


def caveats(window: Window, question_count: int = USUAL_QUESTIONS) -> list[tuple[str, str]]:
    """Returns a label and a sentence for each way in which a window differs from an ordinary scan.

    A page about one question leaves out `question_count`, which matters only to a ranking.
    """
    found = []
    if window.kind == Window.Kind.IMPORT:
        found.append(("Imported", "These answers were recorded elsewhere; we did not ask for them."))
    if window.open and not audience.private_industry():
        found.append(("Open industry", "Every listed brand is ranked, on Shopify or not."))
    if question_count != USUAL_QUESTIONS:
        sentence = f"The usual number is {USUAL_QUESTIONS}."
        if too_few_to_test(question_count):
            sentence += " With so few, even a large change cannot be told from chance."
        found.append((count_of(question_count, "question"), sentence))
    for notice in window.notices:
        if notice["kind"] == "held":  # the label says what the stored text opens with
            sentence = notice_text(notice).removeprefix("Published incomplete.").strip()
            found.append(("Incomplete", sentence or "Some answers are missing."))
    return found


def caveats_over(windows: Sequence[Window], question_count: int = USUAL_QUESTIONS) -> list[tuple[str, str]]:
    """Returns the caveats of all these windows. One that holds for only some of them says for which."""
    carried = defaultdict(list)
    for window in windows:
        for caveat in caveats(window, question_count):
            carried[caveat].append(dated(window))
    return [
        (label, sentence if len(dates) == len(windows) else f"For {listed(dates, most=3)}: {sentence}")
        for (label, sentence), dates in carried.items()
    ]
