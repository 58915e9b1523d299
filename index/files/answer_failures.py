"""Recognizes the rows of an answers file that record a failed request or a cut-off reply."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from index.files.json_records import Record
from index.files.values import is_blank, key


def _keys(names: str) -> frozenset[str]:
    return frozenset(map(key, names.split(",")))


# Fields that are empty or false for a good answer
_ERRORS = _keys(
    "error, errors, error message, error msg, error code, error type, exception, failure, failure reason,"
    " failed, is error, has error, timed out, truncated, is truncated, cut off, incomplete, refused, refusal,"
    " is refusal, blocked"
)
# Fields that are false for a bad one
_SUCCESSES = _keys("success, successful, succeeded, is success, ok, completed, complete")
_STATUSES = _keys("status, state, outcome, status code, http status, response status")
_STOP_REASONS = _keys("finish reason, stop reason, done reason, finish details")

_NO = _keys("false, no, n, f, 0, 0.0")
_NO_ERROR = _NO | _keys("ok, success, no error")
_BAD_STATUS = re.compile(
    r"error|fail|time(d)?out|incomplete|truncat|cutoff|partial|cancel|abort|block|refus|ratelimit|expired"
    r"|pending|queued|inprogress|skipped|length|max(output)?tokens|contentfilter|safety|recitation"
    r"|prohibited|contextwindow|pauseturn|^[45]\d\d(?!\d\d)"
)


def failure_keys(spellings: Mapping[str, str], text_names: Sequence[str]) -> list[str]:
    """Return the keys of the fields that can mark a failure.

    A stop reason counts at any depth. The others count at the top of a record and in the objects around
    its text, since a nested "status" may be about something else, such as a cited page.
    """
    found = []
    for field_key, name in spellings.items():
        parent, _, last = name.rpartition(".")
        is_near_text = not parent or any(text.startswith(f"{parent}.") for text in text_names)
        if key(last) in _STOP_REASONS or (is_near_text and key(last) in _ERRORS | _SUCCESSES | _STATUSES):
            found.append(field_key)
    return found


def marks_failure(name: str, value: Any) -> bool:
    """Whether a field's value says that the row is not an answer. An unknown field is read as an error field."""
    last = key(name.rpartition(".")[2])
    is_status = last in _STATUSES | _STOP_REASONS
    if isinstance(value, Record | list):
        items = [inner for _, inner in value.pairs] if isinstance(value, Record) else value
        return last not in _SUCCESSES and any(marks_failure(name, item) for item in items[:20] if item)
    if value is None or is_blank(str(value)) or not (word := key(str(value))):
        return False
    if last in _SUCCESSES:
        return word in _NO
    if is_status:
        return word not in _NO_ERROR and bool(_BAD_STATUS.search(word))
    return word not in _NO_ERROR
