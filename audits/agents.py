"""Chooses the agents that an audit asks, and the models that write its requests and read its replies."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from index.errors import UserError
from index.models import Assistant
from scans.assistants import PROVIDERS
from scans.calls import small_model
from scans.calls.keys import missing_setting
from scans.calls.withholding import may_read
from scans.models import Call

# These four are asked even if they are disabled for scans. Others must be enabled.
USUAL_PROVIDERS = ("openai", "anthropic", "gemini", "perplexity")
ALSO_WITHOUT_SEARCH = "openai"


@dataclass(frozen=True)
class Agent:
    slug: str
    name: str
    assistant_id: int
    provider: str
    model: str
    web: bool


def chat_agents() -> tuple[list[Agent], list[dict[str, str]]]:
    """Return the agents that can be asked, and a name and reason for each one that cannot."""
    agents, not_run, keys = [], [], []
    for assistant in Assistant.objects.filter(provider__in=PROVIDERS).exclude(model=""):
        # A provider without structured output is a scraper, which cannot hold a conversation.
        if not PROVIDERS[assistant.provider].structured:
            continue
        if assistant.provider not in USUAL_PROVIDERS and not assistant.enabled:
            continue
        if setting := missing_setting(assistant.provider):
            keys.append(setting)
            not_run += [{"name": agent.name, "reason": "no API key was set"} for agent in _agents(assistant)]
        else:
            agents += _agents(assistant)
    if not agents:
        raise UserError(
            f"No assistant has a key that an audit can use. Set one of {', '.join(keys)}, in the environment or"
            " in .env. The apps take no part, since they cannot hold a conversation."
        )
    return agents, not_run


def _agents(assistant: Assistant) -> list[Agent]:
    facts = assistant.pk, assistant.provider, assistant.model
    if assistant.provider != ALSO_WITHOUT_SEARCH:
        return [Agent(assistant.slug, assistant.name, *facts, web=assistant.search)]
    return [
        Agent(assistant.slug, f"{assistant.name} with search", *facts, web=True),
        Agent(f"{assistant.slug}-no-search", f"{assistant.name} without search", *facts, web=False),
    ]


def readers() -> list[Assistant]:
    """Return the assistants whose `small_model` can write or read, best first, one per model.

    Main models come last, so that one key still allows a second reading.
    """
    ready = sorted(small_model.readers(), key=lambda assistant: bool(assistant.paused))
    found = {}
    for assistant in [*ready, *(_with_main_model(agent) for agent in ready if agent.model)]:
        if assistant.small_model not in found:
            found[assistant.small_model] = assistant
    return sorted(found.values(), key=lambda assistant: bool(assistant.paused))


def next_reader(
    tried: Sequence[Call], *, besides: str = "", author: Assistant | None = None
) -> Assistant | None:
    """Return the best model that these failed calls have not tried, other than `besides`.

    With an `author`, it is a model that may be sent that assistant's text.
    Returns None after invalid output, because that call was already repeated once.
    """
    if tried and tried[-1].fault == small_model.INVALID:
        return None
    excluded = {besides, *(call.model for call in tried)}
    allowed = [reader for reader in readers() if not author or may_read(reader.provider, author)]
    return next((reader for reader in allowed if reader.small_model not in excluded), None)


def _with_main_model(assistant: Assistant) -> Assistant:
    twin = copy(assistant)
    twin.small_model = assistant.model
    return twin
