"""The four coding agents, made from the assistants whose providers call tools."""

from dataclasses import dataclass
from decimal import Decimal

from django.utils import timezone

from index.models import Assistant
from scans.assistants import Usage, prices
from scans.calls.keys import missing_setting

# Assumptions, not measurements: each step sends the whole conversation again.
TYPICAL_STEPS = 5
TYPICAL_STEP = Usage(input_tokens=3000, output_tokens=600)
TYPICAL_SEARCHING_STEP = Usage(input_tokens=10_000, output_tokens=600, searches=1)


@dataclass(frozen=True)
class Kind:
    slug: str
    name: str
    provider: str
    fast: bool = False  # uses the assistant's small model
    pages: bool = True
    search: bool = True


KINDS = (
    Kind("coding-gpt-fast", "Fast GPT, opening pages", "openai", fast=True, search=False),
    Kind("coding-gpt-search", "GPT with search", "openai"),
    Kind("coding-gpt-no-web", "GPT with no web", "openai", pages=False, search=False),
    Kind("coding-claude-search", "Claude with search", "anthropic"),
)
# The same model, so that the web is the only difference.
WITH_WEB, WITHOUT_WEB = "coding-gpt-search", "coding-gpt-no-web"


@dataclass(frozen=True)
class CodingAgent:
    kind: Kind
    assistant: Assistant
    model: str

    def step_price(self) -> Decimal | None:
        usage = TYPICAL_SEARCHING_STEP if self.kind.search else TYPICAL_STEP
        return prices.cost(self.assistant.provider, self.model, usage, timezone.now())


def coding_agents() -> list[CodingAgent]:
    """Return the coding agents whose key and model are set."""
    agents = []
    for kind in KINDS:
        assistant = Assistant.objects.filter(provider=kind.provider).first()
        model = assistant and (assistant.small_model if kind.fast else assistant.model)
        if assistant and model and not missing_setting(kind.provider):
            agents.append(CodingAgent(kind, assistant, model))
    return agents
