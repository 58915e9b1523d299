"""A small model that looks for new brands in answers, and drafts an industry."""

import re
from typing import Any

from simulator import world

_ACRONYM = re.compile(r"\b[A-Z]{3}\b")
_STEMS = ("Alder", "Bram", "Corrow", "Dimble", "Elver", "Farrow", "Gannet", "Hollin", "Isling", "Jessop")
_ENDINGS = ("wick", "mere", "loft", "gale", "by")
_BUYERS = (
    *("a beginner", "a tight budget", "a small apartment", "a gift", "everyday use"),
    *("travel", "a big family", "a student", "an older parent", "someone hard to please"),
)


def new_names(material: dict[str, Any]) -> dict[str, Any]:
    """Return the simulated brands that appear in the answers but not in the index."""
    text = "\n".join(material["answers"])
    brands = [brand for industry in world.industries() for brand in industry.brands if not brand.listed]
    # The model does not know a recent brand's domain, so only a link in an answer leads to its store.
    names = {brand.name: "" if brand.first_week else brand.domain for brand in brands if brand.name in text}
    # Like a real model, it makes mistakes: it reports an ingredient's initials as a brand.
    names |= dict.fromkeys(_ACRONYM.findall(text), "")
    return {
        "names": [
            {"name": name, "kind": "brand", "parent": "", "domain": domain}
            for name, domain in names.items()
            if name not in material["known"]
        ]
    }


def industry_draft(material: dict[str, Any]) -> dict[str, Any]:
    goods = material["industry"].lower()
    names = world.dice("draft", goods).sample([stem + ending for stem in _STEMS for ending in _ENDINGS], 12)
    return {
        "need": [f"What should I buy in {goods} for {buyer}?" for buyer in _BUYERS],
        "brand": [f"Which brand makes the best {goods} for {buyer}?" for buyer in _BUYERS],
        "switch": [
            f"I'm unhappy with my {goods}. What should I switch to, for {buyer}?" for buyer in _BUYERS
        ],
        "brands": [{"name": name, "domain": f"{name.lower()}.example"} for name in names],
    }
