"""The fuller and shorter forms of a brand's name."""

import re

from index.method.names import is_case_sensitive, parse

LEGAL_FORMS = frozenset({"inc", "llc", "ltd", "co", "corp", "company", "gmbh"})
# Words that a brand may put after its name, or leave off, and still be itself. Model-written.
TRADE_WORDS = frozenset(
    """
    and apparel beauty bedding beds bikinis care clothing coffee collective cookware cosmetics foods footwear
    goods hair haircare herbs home labs luggage mattress naturals nutrition official online organics pet pets
    roasters roastery roasting running shoes shop site skin skincare sleep store swim swimwear tea us usa website
    """.split()  # noqa: SIM905
)
_LEGAL_ENDING = re.compile(rf"(?:[\s,]+(?:&|and|{'|'.join(sorted(LEGAL_FORMS))})\.?)+$", re.IGNORECASE)


def core_words(name: str) -> tuple[str, ...]:
    """Return the name's words in lower case, without a leading article or a legal suffix."""
    words = parse(name).words
    while len(words) > 1 and words[-1] in LEGAL_FORMS | {"and"}:
        words = words[:-1]
    return words[1:] if len(words) > 1 and words[0] == "the" else words


def shortened(name: str) -> list[str]:
    """Return the name's letters, then what is left as each trade word is dropped from its end."""
    words = core_words(name)
    forms = ["".join(words)]
    while len(words) > 1 and words[-1] in TRADE_WORDS:
        words = words[:-1]
        forms.append("".join(words))
    return forms


def everyday_names(name: str) -> list[str]:
    """Return "Fernly Tea" for "Fernly Tea Co.", since answers leave off a legal suffix.

    Returns nothing if there is no suffix, or if only ordinary words would be left.
    """
    short = _LEGAL_ENDING.sub("", name)
    return [short] if short != name and parse(short).words and not is_case_sensitive(short) else []
