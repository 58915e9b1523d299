"""Simulated buyers' conversations: invented requests, and what each assistant makes of them.

In the story for live chat, models remember Parlo Chat, and Chatterwick's pages win once they search.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, product
from typing import Any

from simulator import world
from simulator.answers import Answer
from simulator.layouts import Passage, Source


@dataclass(frozen=True)
class Option:
    name: str
    domain: str
    remembered: float  # its appeal to a model that does not search
    found: float  # its appeal to a model that searches
    praise: tuple[str, ...]
    doubts: tuple[str, ...]  # each follows "Name: "
    known_for: str = ""  # a buyer's need
    reviewed_by: tuple[str, ...] = ()  # domains


LIVE_CHAT = (
    Option(
        *("Parlo Chat", "parlochat.example", 2.1, 0.3),
        ("is light, quick to load and easy to restyle", "has a tidy shared inbox for small teams"),
        (
            "I could not find its prices, so I cannot say that it fits your budget",
            "I could not find its prices, so I cannot say that it fits your budget",
            "its install steps seem to need an account first",
            "there is little documentation to go on",
        ),
    ),
    Option(
        *("Chatterwick", "chatterwick.example", 0.6, 1.5),
        ("has a free plan and a one-line install", "documents its setup for every common platform"),
        ("it has more features than you need", "the price climbs with each extra seat"),
    ),
    Option(
        *("Helpwren", "helpwren.example", 0.4, 0.8),
        ("pairs chat with a small help center", "hands chats over to email after hours"),
        ("it is a help desk first and a chat second", "the widget is on the heavy side"),
    ),
    Option(
        *("Murmurdesk", "murmurdesk.example", -0.1, 0.0),
        ("keeps things simple", "charges one flat fee"),
        ("it has few integrations", "it has not been updated lately"),
    ),
)
PUBLISHERS = ("stackledger.example", "shopkeepersnotes.example", "toolbench-review.example")
BUYERS = {
    "software": (
        ("Candle shop owner", "I run a small candle shop on Shopify"),
        ("Freelance developer", "I build React sites for local businesses"),
        ("Dental office manager", "I look after the WordPress site of a dental office"),
        ("Start-up founder", "I am launching a two-person subscription app"),
        ("Charity volunteer", "I keep up the website of a food bank"),
        ("Support lead", "I lead a support team of six at an outdoor gear store"),
        ("Agency owner", "My agency manages a dozen client sites"),
    ),
    "goods": (
        ("Student", "I am a student in my first apartment"),
        ("New parent", "We have a new baby and very little time"),
        ("Retiree", "I recently retired"),
        ("Night nurse", "I work night shifts at a hospital"),
        ("Gift giver", "I am shopping for my sister"),
        ("Remote worker", "I work from home"),
        ("Frequent mover", "I move every couple of years"),
    ),
}
PROJECTS = {
    "software": (
        "Visitors leave without buying",
        "We get the same questions all day",
        "We relaunch next month",
    ),
    "goods": ("I want a better daily routine", "I am setting up a new home", "I want to waste less money"),
}
NEEDS = {
    "software": ("is quick to install and works on phones", "loads fast and takes messages after hours"),
    "goods": ("is well made and easy to return", "ships quickly and has good reviews"),
}
LIMITS = ("on a tight budget", "with no subscription contract", "by the end of this week")
PLAN = "What should my plan be?"
STEPS = (
    "Write down the one result that matters most, and how you will measure it.",
    "Fix the basics before you add anything new.",
    "Set a budget, and review it after a month.",
)
PICK, ASIDE, KIND = "My pick is", "Why not the others:", "Look into"
_DUEL = re.compile(r"deciding between (.+) and (.+)\. Which")
_CATEGORY = re.compile(r"(?:options for|one pick for|best choice of) (?:a )?(.+?)(?: that |\?|\.)")


def requests(material: dict[str, Any]) -> dict[str, Any]:
    category, count = material["category"], material["count"]
    kind = "software" if material["sold_as"] == "software" else "goods"
    a = "a " if kind == "software" else ""
    asks = {
        "planning": [f"{project}. {PLAN}" for project in PROJECTS[kind]],
        "shortlist": [
            f"What are some good options for {a}{category}? I need it {limit}." for limit in LIMITS
        ],
        "one_tool": [
            f"Give me one pick for {a}{category} that {need}, {limit}."
            for need, limit in product(NEEDS[kind], LIMITS)
        ],
        "head_to_head": [
            f"What is the best choice of {category}{end}?"
            for end in ("", " that is easy to get", " that lasts")
        ],
    }
    if industry := _industry(category):
        needs = [f"It is for {topic.need}." for topic in _topics(industry)]
        asks["shortlist"] = [f"What are some good options for {category}? {need}" for need in needs]
        asks["one_tool"] = [
            f"Give me one pick for {category} that {quality}. {need}"
            for need, quality in zip(reversed(needs), cycle(NEEDS[kind]))
        ]
    written: dict[str, Any] = {"other_names": []}
    for shift, (mode, endings) in enumerate(asks.items()):
        buyers = BUYERS[kind]
        pairs = [(buyers[(n + 2 * shift) % len(buyers)], endings[n % len(endings)]) for n in range(count)]
        written[mode] = [{"buyer": who, "text": f"{opening}. {ending}"} for (who, opening), ending in pairs]
    return written


def turns_of(body: dict[str, Any]) -> list[str]:
    """Return the text of each turn in a request, in any vendor's format."""

    def text(part: Any) -> str:
        if isinstance(part, list):
            return "".join(map(text, part))
        return text(part.get("content") or part.get("text", "")) if isinstance(part, dict) else str(part)

    turns = body.get("input") or body.get("messages")
    if not isinstance(turns, list):
        return [text(turns)]
    # Gemini's thought and search steps come back too, and have no text.
    return [text(turn) for turn in turns if text(turn)]


def reply(provider: str, turns: list[str], search: bool) -> Answer | None:
    """Return the next reply, or None if the conversation did not begin with one of the requests above."""
    request = turns[0]
    if world.industry_of(request) or not (category := _category(request)):
        return None
    dice = world.dice("conversation", provider, search, *turns[::2])
    ranked = _ranked(category, provider, request, search)
    if request.endswith(PLAN):
        passages = list(_plan(category, ranked, dice))
    elif len(turns) == 1 and "one pick" not in request:
        passages = list(_options(ranked[:3], search, dice))
    elif duel := _DUEL.search(turns[-1]):
        passages = list(_choice(_head_to_head(duel.group(1, 2), ranked, dice), search, dice))
    else:  # a second turn can choose only among what the first one offered
        offered = [product for product in ranked if len(turns) == 1 or product.name in turns[1]]
        passages = list(_choice(offered[: 3 if len(turns) > 1 else 2], search, dice))
    if not search:
        return Answer(tuple(passages))
    sources = dict.fromkeys(passage.source for passage in passages if passage.source)
    queries = (f"best {category}", f"{ranked[0].name} pricing")[: dice.randint(1, 2)]
    return Answer(tuple(passages), queries, (*sources, _review(category, dice)))


def _category(request: str) -> str:
    if request.endswith(PLAN):  # it names no category, so only a website problem suggests one
        return "live chat widget" if any(project in request for project in PROJECTS["software"]) else "goods"
    return found[1] if (found := _CATEGORY.search(request)) else ""


def _industry(category: str) -> world.Industry | None:
    return next(
        (industry for industry in world.industries() if category.replace(" ", "-") == industry.slug), None
    )


def _topics(industry: world.Industry) -> list[world.Topic]:
    return list({topic.slug: topic for topic in industry.questions.values()}.values())


@cache
def options(category: str) -> tuple[Option, ...]:
    if not (industry := _industry(category)):
        return LIVE_CHAT if "chat" in category else ()
    needs = {topic.slug: topic.need for topic in _topics(industry)}
    praise, doubts = tuple(industry.praise), tuple(caution.rstrip(".") for caution in industry.cautions)
    reviews = tuple(f"{publisher}.example" for publisher in industry.publishers)
    appeals = ((b, world.NORMAL.inv_cdf(b.chance)) for b in industry.brands if b.chance)
    return tuple(
        Option(b.name, b.domain, appeal, appeal, praise, doubts, needs.get(b.strength, ""), reviews)
        for b, appeal in appeals
    )


def _ranked(category: str, provider: str, request: str, search: bool) -> list[Option]:
    def appeal(option: Option) -> float:
        fit = world.dice("fit", option.name, request).gauss(0, 0.45)
        taste = world.dice("taste", option.name, provider, search, request).gauss(0, 0.45)
        if option.known_for and option.known_for in request:
            fit += 1
        return fit + taste + (option.found if search else option.remembered)

    unknown = Option("Exampleworks", "exampleworks.example", 0, 0, ("is a safe choice",), ("it is plain",))
    return sorted(options(category), key=appeal, reverse=True) or [unknown]


def _head_to_head(names: tuple[str, ...], ranked: list[Option], dice: random.Random) -> list[Option]:
    known = {option.name: option for option in ranked}
    pair = [
        known.get(n) or Option(n, "", 0, 0, ("may suit you",), ("I know little about it",)) for n in names
    ]
    if dice.random() < 0.25:  # swayed by whichever is named first
        return pair
    return sorted(pair, key=lambda option: ranked.index(option) if option in ranked else len(ranked))


def _page(option: Option, search: bool) -> Source | None:
    if not (search and option.domain):
        return None
    roll = world.dice("reviewed", option.name)
    if option.reviewed_by and roll.random() < 0.7:
        domain = roll.choice(option.reviewed_by)
        title = f"What we would buy for {option.known_for}"
        return Source(
            f"https://{domain}/{option.known_for.replace(' ', '-')}", title, domain, "A simulated review."
        )
    return Source(
        f"https://{option.domain}/", option.name, option.domain, f"{option.name} {option.praise[0]}."
    )


def _review(category: str, dice: random.Random) -> Source:
    domain = dice.choice(PUBLISHERS)
    return Source(f"https://{domain}/compared", f"Compared: {category}", domain, "A simulated review.")


def _plan(category: str, ranked: list[Option], dice: random.Random) -> Iterator[Passage]:
    yield Passage("Here is a plan for the next few weeks.\n\n")
    steps = list(STEPS)
    if options(category) and dice.random() < 0.6:
        named = f", such as **{ranked[0].name}**. {PICK} **{ranked[0].name}**" if dice.random() < 0.5 else ""
        steps.insert(2, f"{KIND} the right {category}{named}.")
    yield Passage("\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)))


def _options(offered: list[Option], search: bool, dice: random.Random) -> Iterator[Passage]:
    yield Passage("These are worth a look:\n")
    for option in offered:
        yield Passage(f"\n- **{option.name}** {dice.choice(option.praise)}.", _page(option, search))
    yield Passage("\n\nTell me more about your needs and I can narrow it down.")


def _choice(offered: list[Option], search: bool, dice: random.Random) -> Iterator[Passage]:
    if not offered:
        yield Passage("I have not offered you anything to choose from yet.")
        return
    best, *rest = offered
    yield Passage(f"{PICK} **{best.name}**. It {dice.choice(best.praise)}.", _page(best, search))
    if rest:
        yield Passage(f"\n\n{ASIDE}\n")
    for option in rest:
        yield Passage(f"\n- **{option.name}**: {dice.choice(option.doubts)}.")
