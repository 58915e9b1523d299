"""Simulates an answer to a question that names one of the invented brands, and a small model's reading of it."""

import re
from typing import Any

from simulator import world
from simulator.layouts import Passage, Source

VERDICTS = {
    "recommended": "{} is worth it for most shoppers",
    "mixed": "Whether {} suits you depends on your budget",
    "not_recommended": "I would look elsewhere before choosing {}",
}
WEEKS_ALIKE = 4  # for which an assistant keeps its opinion


def passages(provider: str, question: str, week: int, search: bool) -> list[Passage]:
    """Return a paragraph on each brand that the question names."""
    found = []
    for industry in world.industries():
        for brand in industry.brands:
            if any(re.search(rf"\b{re.escape(name)}\b", question) for name in (brand.name, *brand.aliases)):
                dice = world.dice("reputation", provider, brand.name, week // WEEKS_ALIKE)
                verdict = dice.choice([*VERDICTS.values(), VERDICTS["recommended"]]).format(brand.name)
                praise = world.dice(question, brand.name).choice(industry.praise)
                price = world.dice("price", brand.name).randint(*industry.prices)
                site = f"{dice.choice(industry.publishers)}.example"
                review = Source(f"https://{site}/reviews", f"Our {brand.name} review", site, verdict)
                text = (
                    f"{verdict}. It {praise}. Expect to pay about ${price:,}{industry.unit}."
                    f" One thing to know about {brand.name}: {dice.choice(industry.cautions)}."
                )
                found += [Passage(text, review if search else None), Passage("\n\n")]
    return [*found, Passage(f"You asked: {question}")] if found else []


def read_opinions(material: Any) -> Any:
    opinions = []
    for brand in material["brands"]:
        said = {
            label: text
            for label, form in VERDICTS.items()
            if (text := form.format(brand)) in material["answer"]
        }
        label, quote = next(iter(said.items()), ("no_opinion", ""))
        cautions = re.findall(rf"One thing to know about {re.escape(brand)}: ([^.]+)", material["answer"])
        opinions.append({"brand": brand, "label": label, "quote": quote, "cautions": cautions})
    return {"opinions": opinions}
