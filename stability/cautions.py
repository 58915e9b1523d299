"""Sorts the reason for a caution into a kind, by keyword. It uses no model, so it also works on older labels."""

import re

OTHER = "other"
# The first kind with a matching word wins, so the more specific kinds come first. Words match as prefixes ("leaks").
WORDS = {
    "safety or health": (
        "safety|unsafe|recall|toxic|hazard|allerg|irritat|contamina|heavy metal|pfas|side effect|rash|breakout"
    ),
    "service or shipping": (
        "customer (?:service|support)|support team|shipping|deliver(?:y|ies)|refund|returns|return polic"
        "|warrant|cancel|billing"
    ),
    "availability": "out of stock|sold out|sells out|discontinued|unavailable|availability|hard to find",
    "price": r"pric|expensive|cost|fees?\b|afford|markup|for the money|poor value",
    "quality": (
        r"quality|durab|break|broke|wears? out|leak|rust|flimsy|defect|inconsisten|unreliab|reliability|stale"
        r"|falls? apart|cheaply|pilling|fad(?:e|ing)"
    ),
    "reputation": "review|complain|lawsuit|controvers|reputation|mislead|claims|evidence|transparen",
    "poor fit": (
        r"too \w+|not (?:ideal|suit|designed|meant|made|right|a good fit|for\b)|unsuit|overkill|lacks|limited"
        r"|sizing|runs? (?:small|large|narrow)"
    ),
}
_PATTERNS = {kind: re.compile(rf"\b(?:{words})", re.IGNORECASE) for kind, words in WORDS.items()}


def kind_of(reason: str) -> str:
    """Return the kind of a caution, or an empty string if it gives no reason."""
    for kind, pattern in _PATTERNS.items():
        if pattern.search(reason):
            return kind
    return OTHER if reason else ""
