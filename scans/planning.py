"""Works out what the schedule costs in a month, and which panels and cadences a budget can pay for."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property

from django.conf import settings
from django.db import transaction
from django.db.models import Count, OuterRef, Subquery

from index.errors import UserError
from index.locks import lock_assistants, lock_industries
from index.models import Assistant, Industry, QuestionSet, Window
from index.text.phrases import count_of, listed
from scans import follow_ups
from scans.assistants import PROVIDERS
from scans.assistants.providers import APPS
from scans.calls import money, queues
from scans.calls.keys import missing_setting
from scans.panel import apps, askable

DAYS = 31  # a budget has to last the longest month
WEEKLY = 7
CADENCES = (WEEKLY, 14, 28)
CENT = Decimal("0.01")
APPS_GIVE_UP = (
    "The ChatGPT app, the Gemini app and Google AI Mode, which are what shoppers see. DataForSEO captures them, so"
    " you cannot choose the model, and Perplexity is left out. Google’s text is not shown. Labels and a model’s"
    " search for new brands need an API key too. Check that the apps’ terms allow it."
)

Route = tuple[str, str, bool]  # a provider, a model, and whether it searches


@dataclass(frozen=True, eq=False)
class Panel:
    name: str
    members: tuple[Assistant, ...]  # with the models that a plan would give them
    gives_up: str = ""
    is_default: bool = False  # an industry gets it by having no panel of its own

    @property
    def needs(self) -> list[str]:
        """The keys that it lacks."""
        return sorted({missing_setting(member.provider) for member in self.members} - {""})

    @property
    def description(self) -> str:
        about = self.gives_up or ", ".join(f"{member.name} ({member.model})" for member in self.members) + "."
        return f"{about} It needs {listed(self.needs)}." if self.needs else about


@dataclass(frozen=True)
class Group:
    """Industries that share a panel and a cadence."""

    panel: Panel
    cadence_days: int
    industries: Sequence[Industry]


@dataclass(frozen=True)
class Option:
    """A plan that fits a budget. Its first group has the panel that the most important industries get."""

    groups: tuple[Group, ...]
    cost: Decimal  # a month, with the clients that are on the schedule

    @property
    def name(self) -> str:
        if len(self.groups) == 1:
            return self.groups[0].panel.name
        return ", ".join(f"{group.panel.name} for {len(group.industries)}" for group in self.groups)

    @property
    def cadence_days(self) -> int:
        return self.groups[0].cadence_days

    @property
    def cadence(self) -> str:
        return "weekly" if self.cadence_days == WEEKLY else f"every {self.cadence_days} days"

    @property
    def industries(self) -> list[Industry]:
        return [industry for group in self.groups for industry in group.industries]

    @property
    def needs(self) -> list[str]:
        return sorted({key for group in self.groups for key in group.panel.needs})


class Pricer:
    """Prices months of scans, with discovery and labels. An unknown price counts as it does against the cap."""

    def __init__(self) -> None:
        self.has_unknown_prices = False
        self._ask, self._follow_up_cost = cache(self._typical_ask), cache(self._follow_ups)
        latest = QuestionSet.objects.filter(industry=OuterRef("pk")).order_by("-version")
        size = Subquery(latest.annotate(size=Count("items")).values("size")[:1])
        sizes = Industry.objects.annotate(size=size + Count("reputation_questions"))
        self._sizes = dict(sizes.values_list("pk", "size"))

    @cached_property
    def _clients(self) -> list[Group]:
        return _as_they_are(scheduled_clients())

    @cached_property
    def _clients_excess(self) -> Decimal:
        return self._excess(self._clients)

    def plan_cost(self, groups: Iterable[Group]) -> Decimal:
        """A month of these public industries, and of the scheduled clients, which no plan changes."""
        return self._unlimited([*groups, *self._clients]) - self._clients_excess

    def full_cost(self, industry: Industry) -> Decimal:
        """A month of one industry at its cadence, even if its own budget would not allow that."""
        return self._unlimited(_as_they_are([industry]))

    def _excess(self, groups: Iterable[Group]) -> Decimal:
        """The part of the cost that clients' own budgets keep from being spent."""
        budgets = [(group, group.industries[0].monthly_budget) for group in groups]
        over = (self._unlimited([group]) - budget for group, budget in budgets if budget is not None)
        return sum((amount for amount in over if amount > 0), Decimal(0))

    def _unlimited(self, groups: Iterable[Group]) -> Decimal:
        scans = [
            (group.panel.members, industry, Decimal(DAYS) / group.cadence_days)
            for group in groups
            for industry in group.industries
        ]
        return self._cost(scans, economy=settings.ECONOMY)

    def schedule_cost(self, industries: Sequence[Industry]) -> Decimal:
        """A month of these industries, each with the panel and the cadence that it has now."""
        groups = _as_they_are(industries)
        return self._unlimited(groups) - self._excess(groups)

    def first_scans_extra(self, groups: Iterable[Group]) -> Decimal:
        """What it adds, once, that an industry's first scan does not wait in the queues."""
        scanned = set(
            Window.objects.in_use().filter(kind=Window.Kind.SCAN).values_list("industry", flat=True)
        )
        scans = [
            (group.panel.members, industry, Decimal(1))
            for group in [*groups, *self._clients]
            for industry in group.industries
            if industry.pk not in scanned
        ]
        return self._cost(scans, economy=False) - self._cost(scans, economy=settings.ECONOMY)

    def _cost(
        self, scans: Iterable[tuple[tuple[Assistant, ...], Industry, Decimal]], *, economy: bool
    ) -> Decimal:
        """The cost of scanning each industry so many times, within one month."""
        questions: dict[Route, Decimal] = {}
        cost = Decimal(0)
        for members, industry, times in scans:
            size = self._sizes[industry.pk] or 0
            cost += times * self._follow_up_cost(members, size, economy, industry.private)
            for member in members:
                route = member.provider, member.model, member.search
                questions[route] = questions.get(route, 0) + times * size
        free_searches = Decimal(settings.GEMINI_FREE_SEARCHES)
        for route, count in questions.items():
            ask = self._ask(route, economy)
            free = min(count * ask.searches, free_searches)
            free_searches -= free
            cost += count * money.Spend.of([ask.price]).against_cap - free * ask.search_price
        return cost.quantize(CENT)

    def _typical_ask(self, route: Route, economy: bool) -> money.TypicalAsk:
        ask = money.typical_ask(*route, queued=economy and queues.is_open(*route))
        self.has_unknown_prices |= ask.price is None
        return ask

    def _follow_ups(self, members: tuple[Assistant, ...], size: int, economy: bool, private: bool) -> Decimal:
        return follow_ups.estimate(dict.fromkeys(members, size), economy=economy, private=private).against_cap


def _enabled() -> list[Assistant]:
    """The enabled assistants that have keys or, before any has one, all of them."""
    enabled = list(Assistant.objects.filter(enabled=True, provider__in=PROVIDERS))
    return [assistant for assistant in enabled if not missing_setting(assistant.provider)] or enabled


def _default_members() -> list[Assistant]:
    return askable() or _enabled()


def _own_panels(industries: Sequence[Industry]) -> dict[int, tuple[Assistant, ...]]:
    panels: dict[int, tuple[Assistant, ...]] = {}
    rows = Industry.panel.through.objects.filter(industry__in=industries, assistant__provider__in=PROVIDERS)
    for row in rows.select_related("assistant").order_by("assistant"):
        panels[row.industry_id] = (*panels.get(row.industry_id, ()), row.assistant)
    return panels


def _as_they_are(industries: Sequence[Industry]) -> list[Group]:
    default, own = tuple(_default_members()), _own_panels(industries)
    return [
        Group(Panel("", own.get(industry.pk, default)), industry.cadence_days, [industry])
        for industry in industries
    ]


def panel_of(industry: Industry) -> list[Assistant]:
    """The assistants to price an industry with, whether or not their keys are set."""
    return list(industry.panel.all()) or _default_members()


def apps_panel() -> Panel:
    return Panel("Apps", tuple(apps()), APPS_GIVE_UP)


def default_panel() -> Panel:
    members = _enabled()
    name = "Enabled assistants" if any(member.provider in APPS for member in members) else "APIs"
    return Panel(name, tuple(members), is_default=True)


def _price(member: Assistant) -> Decimal:
    return money.Spend.of([money.estimate_ask(member.provider, member.model, member.search)]).against_cap


def _with_small_models(panel: Panel) -> Panel | None:
    """A model is changed for every industry, so an assistant that a client's scans ask keeps its own."""
    clients = _as_they_are(list(Industry.objects.filter(private=True)))
    kept = {member for group in clients for member in group.panel.members}
    members, changes = [], []
    for member in panel.members:
        smaller = copy(member)
        smaller.model = member.small_model or member.model
        if member not in kept and _price(smaller) < _price(member):
            changes.append(f"{member.name} uses {smaller.model}")
            member = smaller
        members.append(member)
    if not changes:
        return None
    gives_up = (
        f"{listed(changes)}. Smaller models may name other brands than the ones that shoppers are shown."
    )
    return Panel("Cheaper models", tuple(members), gives_up, is_default=True)


def _without_costliest(panel: Panel) -> Panel | None:
    if len(panel.members) < 2:
        return None
    costliest = max(panel.members, key=_price)
    others = tuple(member for member in panel.members if member != costliest)
    gives_up = f"Rankings leave out {costliest.name}, and rest on fewer answers, so they are noisier."
    return Panel(f"Without {costliest.name}", others, gives_up)


def scannable() -> list[Industry]:
    """The industries that a plan may schedule, which are the public ones."""
    asked = Industry.objects.active().filter(private=False, pk__in=QuestionSet.objects.values("industry"))
    return list(asked.filter(listings__isnull=False).distinct())


def options(industries: Sequence[Industry], budget: Decimal) -> list[Option]:
    """The plans that fit the budget, starting with those that need no new key. Earlier industries are served first."""
    pricer, default, app_panel = Pricer(), default_panel(), apps_panel()
    found = _at_each_cadence(default, industries, budget, pricer)
    if default.members and app_panel.members and not set(default.members) & set(app_panel.members):
        found += _mixed(default, app_panel, industries, budget, pricer)
    only_apps = default.needs and not app_panel.needs
    cheaper = [] if only_apps else [_with_small_models(default), _without_costliest(default)]
    for panel in filter(None, [app_panel, *cheaper]):
        found += _at_each_cadence(panel, industries, budget, pricer)
    return sorted(found, key=lambda option: bool(option.needs))


def _at_each_cadence(
    panel: Panel, industries: Sequence[Industry], budget: Decimal, pricer: Pricer
) -> list[Option]:
    """How many of the industries fit at each cadence, up to one that fits them all."""
    found = []
    for days in CADENCES if panel.members else ():
        plans = ((Group(panel, days, industries[:count]),) for count in range(len(industries), 0, -1))
        found += _first_to_fit(plans, budget, pricer)
        if found and len(found[-1].industries) == len(industries):
            break
    return found


def _mixed(
    first: Panel, rest: Panel, industries: Sequence[Industry], budget: Decimal, pricer: Pricer
) -> list[Option]:
    """Every industry weekly, with the first panel for as many as can have it, unless all can."""
    if pricer.plan_cost([Group(first, WEEKLY, industries)]) <= budget:
        return []
    plans = (
        (Group(first, WEEKLY, industries[:count]), Group(rest, WEEKLY, industries[count:]))
        for count in range(len(industries) - 1, 0, -1)
    )
    return _first_to_fit(plans, budget, pricer)


def _first_to_fit(plans: Iterable[tuple[Group, ...]], budget: Decimal, pricer: Pricer) -> list[Option]:
    for groups in plans:
        if (cost := pricer.plan_cost(groups)) <= budget:
            return [Option(groups, cost)]
    return []


def with_first(option: Option, chosen: Sequence[Industry]) -> Option:
    """The same plan with other industries in its first group. In a mixed plan, the rest get the second panel."""
    first, *others = option.groups
    rest = [industry for industry in option.industries if industry not in chosen]
    groups = [Group(first.panel, first.cadence_days, chosen)]
    groups += [Group(group.panel, group.cadence_days, rest) for group in others]
    return Option(tuple(groups), Pricer().plan_cost(groups))


@transaction.atomic
def adopt(*, option: Option, among: Sequence[Industry]) -> None:
    """Schedule the plan's industries, each with its panel and cadence, and take the others `among` off the schedule."""
    if option.needs:
        raise UserError(f"That plan needs {listed(option.needs)}. Set it and restart, or choose another.")
    if client := next((industry for industry in [*among, *option.industries] if industry.private), None):
        raise UserError(
            f"{client.slug} is private, so no plan changes it. `shortlist clients resume` schedules it."
        )
    lock_industries(industry.pk for industry in [*among, *option.industries])
    lock_assistants()
    Industry.objects.filter(pk__in=[industry.pk for industry in among]).update(scheduled=False)
    for group in option.groups:
        for member in group.panel.members:
            Assistant.objects.filter(pk=member.pk).exclude(model=member.model).update(model=member.model)
        for industry in group.industries:
            industry.panel.set([] if group.panel.is_default else group.panel.members)
        Industry.objects.active().filter(pk__in=[industry.pk for industry in group.industries]).update(
            scheduled=True, cadence_days=group.cadence_days
        )


@transaction.atomic
def switch_on(*, industries: Sequence[Industry]) -> None:
    """Schedule these as they are. One that gets the apps for want of other keys keeps them when a key is added."""
    lock_industries(industry.pk for industry in industries)
    Industry.objects.active().filter(pk__in=[industry.pk for industry in industries]).update(scheduled=True)
    if stand_ins := [assistant for assistant in askable() if not assistant.enabled]:
        for industry in industries:
            if not industry.panel.exists():
                industry.panel.set(stand_ins)


def scheduled() -> list[Industry]:
    return list(Industry.objects.filter(scheduled=True))


def scheduled_clients() -> list[Industry]:
    return list(Industry.objects.filter(scheduled=True, private=True))


def clients_note() -> str:
    """What a reader of plans must know about clients, or "" if there are none."""
    clients, paused = scheduled_clients(), Industry.objects.filter(private=True, scheduled=False).count()
    notes = []
    if clients:
        cost = money.in_dollars(Pricer().schedule_cost(clients))
        notes.append(
            f"Each total includes about {cost} for {count_of(len(clients), 'client')}, which no plan changes."
        )
    if paused:
        notes.append(f"Nothing is set aside for {count_of(paused, 'paused client')}.")
    return " ".join(notes)


def over_budget_warnings(clients: Sequence[Industry] | None = None) -> list[str]:
    """A warning for each scheduled client, or each of these, whose budget cannot pay for its cadence."""
    warnings, pricer = [], cache(Pricer)
    for client in scheduled_clients() if clients is None else clients:
        if (budget := client.monthly_budget) is not None and (cost := pricer().full_cost(client)) > budget:
            warnings.append(
                f"{client.slug} should cost about {money.in_dollars(cost)} a month, more than its budget of"
                f" {money.in_dollars(budget)}, so some of its scans will wait for the next month."
            )
    return warnings


def over_cap_warning(industries: Sequence[Industry] | None = None) -> str:
    """A warning if the schedule, or a schedule of these industries, would exceed the monthly cap; else empty."""
    industries = scheduled() if industries is None else industries
    if not industries:
        return ""
    cost, cap = Pricer().schedule_cost(industries), money.monthly_cap()
    if cost <= cap:
        return ""
    return (
        f"The schedule should cost about {money.in_dollars(cost)} a month, more than the cap of"
        f" {money.in_dollars(cap)}, so once a month’s cap is used up, scans wait for the next."
        " `shortlist plan` shows what fits."
    )
