"""Chooses the assistants that a scan asks."""

from collections.abc import Sequence

from index.errors import UserError
from index.models import Assistant, Industry, Window
from scans.assistants import PROVIDERS
from scans.calls.keys import missing_setting


def askable() -> list[Assistant]:
    """The enabled assistants that have keys."""
    enabled = Assistant.objects.filter(enabled=True, provider__in=PROVIDERS)
    return [assistant for assistant in enabled if not missing_setting(assistant.provider)]


def choose_panel(industry: Industry, named: Sequence[str] = ()) -> list[Assistant]:
    if named:
        return list(dict.fromkeys(map(_named, named)))
    panel = askable()
    enabled = Assistant.objects.filter(enabled=True, provider__in=PROVIDERS)
    if not panel:
        keys = list(dict.fromkeys(missing_setting(assistant.provider) for assistant in enabled))
        if not keys:
            raise UserError(
                "No assistant is enabled. Enable one in the admin, or name one with --assistants."
            )
        raise UserError(f"No assistant has a key. Set {' or '.join(keys)}, in the environment or in .env.")
    last = industry.windows.public().filter(kind=Window.Kind.SCAN).newest_first().first()
    for assistant in enabled.filter(memberships__window=last) if last else ():
        if assistant not in panel:
            raise UserError(
                f"{assistant.name} was asked in {last}, but {missing_setting(assistant.provider)} is not set."
                f" Set it, disable {assistant.name} in the admin, or name the panel with --assistants."
            )
    return panel


def _named(slug: str) -> Assistant:
    possible = Assistant.objects.filter(provider__in=PROVIDERS)
    assistant = possible.filter(slug=slug.lower()).first()
    if not assistant:
        slugs = ", ".join(possible.values_list("slug", flat=True))
        raise UserError(f"There is no assistant called {slug!r} to ask. There are: {slugs}.")
    if setting := missing_setting(assistant.provider):
        raise UserError(f"{assistant.name} needs {setting}. Set it in the environment or in .env.")
    if not assistant.model:
        raise UserError(f"{assistant.name} has no model. Give it one in the admin.")
    return assistant
