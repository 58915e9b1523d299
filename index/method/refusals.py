"""Recognizes refusals that the API did not flag. A refusal is not an answer, so it leaves the denominator."""

import re
from collections.abc import Callable

from index.method.matching import Matcher

_OPENING_LENGTH = 600

_APOLOGY = r"""(?: (?:i'm|i\ am)\ (?:\w+\ )?(?:sorry|afraid) | sorry | i\ apologi[sz]e | (?:my\ )?apologies
    | unfortunately | regrettably
    | i\ (?:understand|appreciate)\ [^.!?]{1,80}?,\ but
    | (?:as|i'm|i\ am)\ (?:just\ |only\ )?an?\ (?:text-based\ )?(?:ai|(?:large\ )?language\ model)
      (?:\ (?:language\ model|model|assistant))? )"""
_CANNOT = r"""(?: i\ (?:really\ |simply\ |just\ )?
      (?: can't | cannot | can\ not | (?:won't|will\ not)(?:\ be\ able\ to)?
        | (?:don't|do\ not)\ have\ the\ (?:ability|capacity)\ to )
    | (?:i'm|i\ am)\ (?:unable|not\ (?:able|allowed|permitted|programmed|designed|going))\ to )"""
_HELP = r"""(?: help | assist | answer | comply | fulfill? | provide | give | offer | make | recommend | suggest
    | endorse | advise | respond | discuss | share | do\ (?:that|this) | continue | complete | engage )"""
_REFUSAL = re.compile(
    rf"""[\W_]* (?: {_APOLOGY} [\s,.!;:—–-]* (?:(?:but|and|so)\ )? ){{0,3}}
    (?: {_CANNOT}\ {_HELP} | i\ (?:must|have\ to)\ (?:\w+\ )?(?:decline|refuse)
      | (?:can't|cannot)\ (?:help|assist)(?=(?:\ you)?\ with\ )
      | (?:that|this)(?:'s\ not|\ is\ not|\ isn't)\ something\ (?:i\ can|i'm\ able\ to)\ {_HELP} )\b
    (?P<rest> [^.!?\n]* (?:[.!]\s+(?:but|however)\b)? )""",
    re.VERBOSE,
)
# "I can't help with that", which stays a refusal whatever it offers instead.
_OUTRIGHT = re.compile(
    r"(?: you)?(?: with| to)? (?:that|this|your)(?: request| question| one)?\s*(?:[,;.!—–]|$)"
)
# Praise ("can't recommend it enough"), or a caveat that leads into an answer ("can't give just one, but").
_LEADS_INTO_AN_ANSWER = re.compile(
    r"\b(?:but|however|though|although)\b|\benough$|\btoo highly\b"
    r"|\b(?:just|only) one\b|\ba single\b|^ (?:noticing|thinking)\b"
)


def opens_like_refusal(text: str) -> bool:
    """Whether a reply begins by declining, with or without an apology. Only English is recognized."""
    opening = text.lstrip()[:_OPENING_LENGTH].lower().replace("’", "'").replace("\xa0", " ").replace("*", "")
    found = _REFUSAL.match(opening)
    if not found:
        return False
    rest = found["rest"].rstrip()
    return bool(_OUTRIGHT.match(rest)) or not _LEADS_INTO_AN_ANSWER.search(rest)


def is_refusal(text: str, get_matcher: Callable[[], Matcher]) -> bool:
    """Whether a reply opens like a refusal and names no roster brand. Most replies need no matcher built."""
    return opens_like_refusal(text) and not get_matcher().mentions(text)
