"""Decides who is reading: the public, or the client of one private industry.

`Industry.objects.visible()`, `Window.objects.on_record()`, `public()` and `current()`, and `Brand.objects` hold
only what that reader may see. The reader is the public unless code says otherwise, so forgetting cannot leak.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from django.db.models import Q
from django.urls import get_script_prefix, set_script_prefix

if TYPE_CHECKING:
    from index.models.catalog import Industry

PREFIX = "/private/"  # and then the secret
SECRET_LINK = re.compile(rf"{PREFIX}([0-9A-Za-z]+)(?=/|\Z)")

_opened: ContextVar["Industry | None"] = ContextVar("private industry", default=None)


def private_industry() -> "Industry | None":
    """The industry whose client is reading, or None for the public."""
    return _opened.get()


def may_see(industry: str = "") -> Q:
    """A filter for the reader's rows. `industry` is the path from a row to its industry, such as "industry__"."""
    own = _opened.get()
    return Q(**{f"{industry}pk": own.pk}) if own else Q(**{f"{industry}private": False})


def without_secret_links(text: str) -> str:
    """For logs and webhooks. It hides a link that is mistyped or cut short too."""
    return re.sub(rf"(?i)(?<={PREFIX})[0-9a-z]{{16,}}", "[hidden]", text)


@contextmanager
def of(industry: "Industry | None") -> Iterator[None]:
    """Read, and build URLs, as this industry's readers do. For a public industry, or None, that is the public."""
    own = industry if industry and industry.private else None
    token, prefix = _opened.set(own), get_script_prefix()
    set_script_prefix(f"{PREFIX}{own.secret}/" if own else "/")
    try:
        yield
    finally:
        set_script_prefix(prefix)
        _opened.reset(token)
