"""Chooses the assistants that a scan asks."""

from collections.abc import Iterable, Sequence

from index.errors import UserError
from index.models import Assistant, Industry, Window
from scans.assistants import PROVIDERS
from scans.assistants.providers import APPS
from scans.calls.keys import missing_setting

APP_SLUGS = ("chatgpt-app", "gemini-app", "google-ai-mode")


def apps() -> list[Assistant]:
    """The ChatGPT app, the Gemini app and Google AI Mode."""
    return list(Assistant.objects.filter(slug__in=APP_SLUGS, provider__in=APPS).exclude(model=""))


def _with_keys(assistants: Iterable[Assistant]) -> list[Assistant]:
    return [assistant for assistant in assistants if not missing_setting(assistant.provider)]


def askable() -> list[Assistant]:
    """The default panel: the enabled assistants that have keys or, if none of them has one, the apps."""
    enabled = list(Assistant.objects.filter(enabled=True, provider__in=PROVIDERS))
    return (_with_keys(enabled) or _with_keys(apps())) if enabled else []


def chosen_by_industries() -> list[Assistant]:
    chosen = Assistant.objects.filter(provider__in=PROVIDERS, industries__in=Industry.objects.active())
    return list(chosen.distinct())


def in_use() -> list[Assistant]:
    """The assistants with keys that any industry's scan would ask."""
    return list(dict.fromkeys([*askable(), *_with_keys(chosen_by_industries())]))


def choose_panel(industry: Industry, named: Sequence[str] = ()) -> list[Assistant]:
    """The assistants that are named, or else the industry's own panel, or else the default one."""
    if slugs := named or [assistant.slug for assistant in industry.panel.all()]:
        return list(dict.fromkeys(map(_named, slugs)))
    return usual_panel(industry)


def usual_panel(industry: Industry) -> list[Assistant]:
    """The default panel, unless it would lose one of the industry's assistants for want of a key."""
    panel = askable()
    enabled = Assistant.objects.filter(enabled=True, provider__in=PROVIDERS)
    if not panel:
        keys = list(dict.fromkeys(missing_setting(assistant.provider) for assistant in enabled))
        if not keys:
            raise UserError(
                "No assistant is enabled. Enable one in the admin, or name one with --assistants."
            )
        raise UserError(f"No assistant has a key. Set {' or '.join(keys)}, in the environment or in .env.")
    last = industry.windows.in_use().filter(kind=Window.Kind.SCAN).newest_first().first()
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
