"""Reads a model's shutdown date."""

from datetime import UTC, date, datetime
from typing import Any

from .base import AskError, Fault
from .reply_json import string


def shutdown_note(model: str, announced: Any) -> str:
    """Return a warning of a coming shutdown, or "". Raises AskError if the day has passed."""
    try:
        day = date.fromisoformat(string(announced)[:10])
    except ValueError:
        return ""
    if day < datetime.now(UTC).date():
        raise AskError(Fault.NO_MODEL, f"{model} was shut down on {day}.")
    return f"{model} will be shut down on {day}."
