"""Which texts are the same question. A fix of capitals, spacing or quotes does not make a new one."""

import unicodedata
from collections.abc import Iterable

_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


def plain_typing(text: str) -> str:
    """Undo what word processors and spreadsheets do to quotes and spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES).split())


def question_key(text: str) -> str:
    """Normalize a question, so that case, spacing and the kind of quotes make no difference."""
    return plain_typing(text).casefold()


def latest_spellings(oldest_first: Iterable[str]) -> dict[str, str]:
    """Map each text to the last one that is the same question."""
    keys = {text: question_key(text) for text in dict.fromkeys(reversed(list(oldest_first)))}
    latest: dict[str, str] = {}
    return {text: latest.setdefault(key, text) for text, key in keys.items()}
