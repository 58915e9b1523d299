"""The coding agents: four made from the assistants whose providers call tools, and the app builder v0."""

from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings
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
    starters: tuple[str, ...] = ()  # the only ones that it is given; empty for all


KINDS = (
    Kind("coding-gpt-fast", "Fast GPT, opening pages", "openai", fast=True, search=False),
    Kind("coding-gpt-search", "GPT with search", "openai"),
    Kind("coding-gpt-no-web", "GPT with no web", "openai", pages=False, search=False),
    Kind("coding-claude-search", "Claude with search", "anthropic"),
)
V0 = Kind("coding-v0", "v0", "v0", starters=("react", "nextjs"))
V0_MODEL = "v0-pro"
# The same model, so that the web is the only difference.
WITH_WEB, WITHOUT_WEB = "coding-gpt-search", "coding-gpt-no-web"


@dataclass(frozen=True)
class CodingAgent:
    kind: Kind
    assistant: Assistant
    model: str

    def suits(self, starter: str) -> bool:
        return not self.kind.starters or starter in self.kind.starters

    def run_prices(self) -> list[Decimal | None]:
        return [self.step_price()] * (1 if self.kind is V0 else TYPICAL_STEPS)

    def step_price(self) -> Decimal | None:
        if self.kind is V0:
            return Decimal(settings.CODING_CAP)  # no typical price is known, so a run reserves its whole cap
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
    if not missing_setting(V0.provider):
        # Its assistant is saved by its first run, so that a site without the key never lists it.
        new = Assistant(slug=V0.slug, name=V0.name, provider=V0.provider, model=V0_MODEL, concurrency=2)
        assistant = Assistant.objects.filter(provider=V0.provider).first() or new
        if assistant.model:
            agents.append(CodingAgent(V0, assistant, assistant.model))
    return agents
