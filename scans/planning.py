"""Works out what the schedule costs in a month, and which industries, cadence and panel a budget can pay for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from django.conf import settings
from django.db import transaction

from index.models import Assistant, Industry
from index.text.phrases import listed
from scans import follow_ups
from scans.assistants import PROVIDERS
from scans.calls import money
from scans.calls.keys import missing_setting
from scans.panel import askable

DAYS = 31  # a budget has to last the longest month
CADENCES = (7, 14, 28)
SCRAPERS = {"openai": "dataforseo_chatgpt", "gemini": "dataforseo_gemini"}
SCRAPER_MODEL = "app"


@dataclass(frozen=True)
class Member:
    """An assistant as a plan would ask it."""

    slug: str
    name: str
    provider: str
    model: str
    search: bool


@dataclass(frozen=True)
class Panel:
    name: str
    members: tuple[Member, ...]
    gives_up: str = ""

    @property
    def needs(self) -> list[str]:
        """The keys that it lacks."""
        return sorted({missing_setting(member.provider) for member in self.members} - {""})


@dataclass(frozen=True)
class Option:
    """A panel at a cadence, with the industries that a budget then covers."""

    panel: Panel
    cadence_days: int
    industries: list[Industry]
    cost: Decimal  # a month, for those industries


@dataclass
class Pricer:
    """Prices months of scans with one panel. A model without a known price counts as it does against the cap."""

    panel: Panel
    _sizes: dict[int, int] = field(default_factory=dict)
    _follow_ups: dict[int, Decimal] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._asks = [
            money.typical_ask(member.provider, member.model, member.search) for member in self.panel.members
        ]

    @property
    def has_unknown_prices(self) -> bool:
        return any(ask.price is None for ask in self._asks)

    def monthly_cost(self, industries: Sequence[Industry], cadence_days: int | None = None) -> Decimal:
        """The cost of scanning these industries for a month, each at its own cadence unless one is given."""
        questions = cost = Decimal(0)
        for industry in industries:
            scans = Decimal(DAYS) / (cadence_days or industry.cadence_days)
            size = self._size(industry)
            questions += scans * size
            cost += scans * self._follow_up_cost(size * len(self._asks))
        free_searches = Decimal(settings.GEMINI_FREE_SEARCHES)
        for ask in self._asks:
            free = min(questions * ask.searches, free_searches)
            free_searches -= free
            cost += questions * money.Spend.of([ask.price]).against_cap - free * ask.search_price
        return cost.quantize(Decimal("0.01"))

    def _size(self, industry: Industry) -> int:
        if industry.pk not in self._sizes:
            questions = industry.current_questions()
            self._sizes[industry.pk] = questions.items.count() if questions else 0
        return self._sizes[industry.pk]

    def _follow_up_cost(self, answers: int) -> Decimal:
        if answers not in self._follow_ups:
            self._follow_ups[answers] = follow_ups.estimate(answers).against_cap
        return self._follow_ups[answers]


def _assistants() -> list[Assistant]:
    """The assistants that a scan would ask, or before any key is set, all that are enabled."""
    return askable() or list(Assistant.objects.filter(enabled=True, provider__in=PROVIDERS))


def current_panel() -> Panel:
    members = [
        Member(assistant.slug, assistant.name, assistant.provider, assistant.model, assistant.search)
        for assistant in _assistants()
    ]
    return Panel("Current panel", tuple(members))


def panels() -> list[Panel]:
    """The current panel, then each cheaper one that can be made from it."""
    current = current_panel()
    found = [current, _with_small_models(current), _through_dataforseo(current), _without_costliest(current)]
    return [panel for panel in found if panel and panel.members]


def _price(member: Member) -> Decimal:
    return money.Spend.of([money.estimate_ask(member.provider, member.model, member.search)]).against_cap


def _with_small_models(panel: Panel) -> Panel | None:
    small_models = {assistant.slug: assistant.small_model for assistant in _assistants()}
    members, changes = [], []
    for member in panel.members:
        smaller = replace(member, model=small_models[member.slug] or member.model)
        if _price(smaller) < _price(member):
            changes.append(f"{member.name} uses {smaller.model}")
            member = smaller
        members.append(member)
    if not changes:
        return None
    gives_up = (
        f"{listed(changes)}. Smaller models may name other brands than the ones that shoppers are shown."
    )
    return Panel("Cheaper models", tuple(members), gives_up)


def _through_dataforseo(panel: Panel) -> Panel | None:
    members, names = [], []
    for member in panel.members:
        if scraper := SCRAPERS.get(member.provider):
            names.append(member.name)
            member = Member(f"{member.slug}-app", f"{member.name} app", scraper, SCRAPER_MODEL, search=True)
        members.append(member)
    if not names:
        return None
    gives_up = (
        f"A third party scrapes the answers of {listed(names)} from the consumer apps, so you cannot choose the"
        " model. Check that the apps’ terms allow it."
    )
    return Panel("DataForSEO", tuple(members), gives_up)


def _without_costliest(panel: Panel) -> Panel | None:
    if len(panel.members) < 2:
        return None
    costliest = max(panel.members, key=_price)
    others = tuple(member for member in panel.members if member != costliest)
    gives_up = f"Rankings leave out {costliest.name}, and rest on fewer answers, so they are noisier."
    return Panel(f"Without {costliest.name}", others, gives_up)


def scannable() -> list[Industry]:
    return list(Industry.objects.filter(question_sets__isnull=False, listings__isnull=False).distinct())


def options(industries: Sequence[Industry], budget: Decimal) -> list[Option]:
    """For each panel, how many of the industries fit the budget at each cadence, up to one that fits them all."""
    found = []
    for panel in panels():
        pricer = Pricer(panel)
        for days in CADENCES:
            covered = list(industries)
            while covered and pricer.monthly_cost(covered, days) > budget:
                covered.pop()
            if covered:
                found.append(Option(panel, days, covered, pricer.monthly_cost(covered, days)))
            if len(covered) == len(industries):
                break
    return found


@transaction.atomic
def adopt(*, option: Option, industries: Sequence[Industry]) -> None:
    """Give the assistants the option's panel, and these industries its cadence."""
    before = {member.slug for member in current_panel().members}
    for member in option.panel.members:
        facts = {"provider": member.provider, "model": member.model, "enabled": True}
        # Google's terms are why Gemini's text is not public by default, whatever the route.
        new = facts | {"name": member.name, "public": "gemini" not in member.provider}
        Assistant.objects.update_or_create(slug=member.slug, defaults=facts, create_defaults=new)
    dropped = before - {member.slug for member in option.panel.members}
    Assistant.objects.filter(slug__in=dropped).update(enabled=False)
    Industry.objects.filter(pk__in=[industry.pk for industry in industries]).update(
        cadence_days=option.cadence_days
    )


def scheduled() -> list[Industry]:
    return list(Industry.objects.filter(scheduled=True))


def over_cap_warning(industries: Sequence[Industry] | None = None) -> str:
    """A warning if the schedule, or a schedule of these industries, would exceed the monthly cap; else empty."""
    industries = scheduled() if industries is None else industries
    if not industries:
        return ""
    cost, cap = Pricer(current_panel()).monthly_cost(industries), money.monthly_cap()
    if cost <= cap:
        return ""
    return (
        f"The schedule should cost about {money.in_dollars(cost)} a month, more than the cap of"
        f" {money.in_dollars(cap)}, so once a month’s cap is used up, scans wait for the next."
        " `shortlist plan` shows what fits."
    )
