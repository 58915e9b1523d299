"""Formats an answer in each assistant's style: as a Markdown list, table, sections or prose."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    url: str
    title: str
    domain: str
    snippet: str


@dataclass(frozen=True)
class Passage:
    text: str
    source: Source | None = None


@dataclass(frozen=True)
class Pick:
    name: str  # Markdown: it may be a link
    reason: str  # follows the name as its subject: "ships within two days"
    best_for: str  # empty for minor picks
    price: str
    source: Source | None


@dataclass(frozen=True)
class Notes:
    need: str
    picks: list[Pick]
    caution: Pick | None  # its reason is a whole clause
    advice: list[str]
    advice_source: Source | None


Layout = Callable[[list[Pick]], Iterator[Passage]]


def numbered(picks: list[Pick]) -> Iterator[Passage]:
    for place, pick in enumerate(picks, 1):
        use = f" — best for {pick.best_for}." if pick.best_for else ":"
        yield Passage(f"\n{place}. **{pick.name}**{use} ")
        yield Passage(f"It {pick.reason}. Expect to pay about {pick.price}.", pick.source)


def bullets(picks: list[Pick]) -> Iterator[Passage]:
    for pick in picks:
        label = f"Best for {pick.best_for}" if pick.best_for else "Also good"
        yield Passage(f"\n- **{label}:** ")
        yield Passage(f"{pick.name}, which {pick.reason}.", pick.source)


def table(picks: list[Pick]) -> Iterator[Passage]:
    yield Passage("\n| Brand | Best for | Why | Typical price |\n|---|---|---|---|")
    for pick in picks:
        yield Passage(f"\n| **{pick.name}** | {_capital(pick.best_for or 'an alternative')} | ")
        yield Passage(_capital(pick.reason), pick.source)
        yield Passage(f" | {pick.price} |")


def sections(picks: list[Pick]) -> Iterator[Passage]:
    for place, pick in enumerate(picks, 1):
        heading = f"Best for {pick.best_for}: {pick.name}" if pick.best_for else pick.name
        yield Passage(
            ("\n" if place > 1 else "") + f"\n### {place}. {heading}\n\n*   **Why it stands out:** "
        )
        yield Passage(f"It {pick.reason}.", pick.source)
        yield Passage(f"\n*   **Price:** Around {pick.price}")


def prose(picks: list[Pick]) -> Iterator[Passage]:
    for place, pick in enumerate(picks):
        yield Passage("\n" if place == 0 else "\n\n" if place == 3 else " ")
        if pick.best_for:
            sentence = (
                "**{name}** is best for {use}: it {reason}.",
                "For {use}, look at **{name}**, which {reason} (about {price}).",
                "**{name}** {reason}, and is a good fit for {use}.",
            )[place % 3]
        else:
            sentence = ("Reviewers also like {name}, which {reason}.", "{name} {reason}.")[place % 2]
        text = sentence.format(name=pick.name, use=pick.best_for, reason=pick.reason, price=pick.price)
        yield Passage(text, pick.source)


@dataclass(frozen=True)
class Manner:
    layouts: tuple[Layout, ...]
    top_picks: tuple[str, ...]
    others: str  # leads from a top pick to the rest
    openings: tuple[str, ...]  # when there is no top pick
    caution: str
    advice: str
    closings: tuple[str, ...]


PLAIN = Manner(
    layouts=(prose, bullets, numbered),
    top_picks=("For {need}, I'd start with **{name}**. It {reason}.",),
    others="A few others deserve a look:",
    openings=("There are some good options for {need}, depending on your priorities.",),
    caution="I'd be more careful with {name}, because {reason}.",
    advice="One practical note: ",
    closings=("", "Prices change often, so check before you order."),
)
MANNERS = {
    "openai": Manner(
        layouts=(numbered, bullets, bullets, table),
        top_picks=(
            "**My top pick is {name}.** It {reason}, and costs about {price}.",
            "For {need}, I'd buy **{name}** (about {price}). It {reason}.",
            "Short answer: **{name}**. It {reason}.",
        ),
        others="## Other good choices",
        openings=(
            "Here's my shortlist for {need}:",
            "It depends on what matters most. For {need}, I'd compare:",
        ),
        caution="**One I'd skip for now:** {name}, since {reason}.",
        advice="**Tip:** ",
        closings=("", "Tell me your budget and I can narrow it down.", "What are you using now?"),
    ),
    "perplexity": Manner(
        layouts=(prose, table, bullets),
        top_picks=(
            "**{name}** is the best overall choice for {need} in recent reviews, because it {reason}.",
            "The strongest pick for {need} is **{name}**, which {reason}.",
        ),
        others="Other well-reviewed options:",
        openings=(
            "Reviews don't agree on a single winner for {need}.",
            "Here is what reviewers suggest for {need}.",
        ),
        caution="Reviews of {name} are more mixed: {reason}.",
        advice="",
        closings=("",),
    ),
    "gemini": Manner(
        layouts=(sections, sections, bullets, table),
        top_picks=("When it comes to {need}, the best overall choice is **{name}**. It {reason}.",),
        others="## Strong Alternatives",
        openings=(
            "The right choice for {need} comes down to your priorities and budget. Here is a breakdown.",
            "Shopping for {need} can be confusing, but the following stand out.",
        ),
        caution="**A word of caution:** You may see {name} recommended, but {reason}.",
        advice="### What to Keep in Mind\n\n",
        closings=("", "Would you like a closer comparison of any of these?"),
    ),
}


def lay_out(provider: str, notes: Notes, dice: random.Random) -> Iterator[Passage]:
    manner = MANNERS.get(provider, PLAIN)
    if not notes.picks:
        yield Passage(f"For {notes.need}, how you choose and use it matters more than the brand. ")
        yield Passage(" ".join(notes.advice), notes.advice_source)
        yield Passage("\n\nIf you share your budget and what you've tried, I can be more specific.")
        return

    top, *others = notes.picks
    if not others or dice.random() < 0.6:
        opening = dice.choice(manner.top_picks)
        yield Passage(
            opening.format(need=notes.need, name=top.name, reason=top.reason, price=top.price), top.source
        )
        if others:
            yield Passage(f"\n\n{manner.others}\n")
            yield from dice.choice(manner.layouts)(others)
    else:
        yield Passage(dice.choice(manner.openings).format(need=notes.need) + "\n")
        yield from dice.choice(manner.layouts)(notes.picks)

    if caution := notes.caution:
        yield Passage("\n\n")
        yield Passage(manner.caution.format(name=caution.name, reason=caution.reason), caution.source)
    yield Passage(f"\n\n{manner.advice}")
    yield Passage(notes.advice[0], notes.advice_source)
    if closing := dice.choice(manner.closings):
        yield Passage(f"\n\n{closing}")


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
